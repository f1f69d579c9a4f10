//! Our reader of Syzygy files against our own tables. The two share the rules of chess alone.

use endbase::{Folder, Layer, Layers, Material, Position, Setup, Square, Tablebase, Value, Wdl};
use endbase_core::format::{DecodedBlocks, StoredDistance};
use endbase_core::index::BLOCK_CELLS;
use endbase_generate::pack::{ANY, Cells};
use endbase_generate::solve::Stored;
use rayon::prelude::*;

use crate::{reference, tables};

/// The reference's files, and those in `ENDBASE_SYZYGY`.
fn syzygy() -> Folder {
    let more = std::env::var_os("ENDBASE_SYZYGY").map(Into::into);
    let roots: Vec<_> = [reference().join("syzygy")]
        .into_iter()
        .chain(more)
        .collect();
    let tables = Folder::open_all(&roots, 1 << 30).unwrap();
    assert!(tables.skipped().is_empty(), "{:?}", tables.skipped());
    tables
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Positions, and among them those with DTZ, en passant, and a cursed or blessed result.
type Counts = [usize; 4];

fn sum(a: Counts, b: Counts) -> Counts {
    std::array::from_fn(|at| a[at] + b[at])
}

/// The DTZ of the side that Syzygy leaves out takes a search, and only repeats stored values. So it
/// is compared for one in `ENDBASE_SEARCH_ONE_IN` of the positions.
fn layers_to_compare(syzygy: &Folder, position: &Position, is_sampled: bool) -> Layers {
    let found = syzygy
        .catalog()
        .require(position.material(), position.turn())
        .unwrap();
    let (source, blocks) = (syzygy.prober().source, DecodedBlocks::default());
    let table = found.entry.table(Layer::Dtz).unwrap();
    let signs = |_: &_, _| unreachable!("Syzygy files need none");
    match table.distance(
        source,
        &blocks,
        position,
        found.orientation(),
        Wdl::Win,
        &signs,
    ) {
        Ok(StoredDistance::OtherSide) if !is_sampled => Layers::WDL,
        _ => Layers::DTZ,
    }
}

/// Compares a position and, through its double pushes, those with an en passant right.
fn compare(ours: &Folder, syzygy: &Folder, position: &Position, truth: Value) -> Counts {
    let layers = truth.dtz.map_or(Layers::WDL, |_| Layers::DTZ);
    testkit::assert_agrees(position, &syzygy.probe(position, layers).unwrap(), &truth);
    let is_spoiled = matches!(truth.wdl, Wdl::CursedWin | Wdl::BlessedLoss);
    let own = [
        true,
        truth.dtz.is_some(),
        position.en_passant().is_some(),
        is_spoiled,
    ];
    let pushes = (position.material().pawn_count() > 1).then(|| position.successors());
    let pushes = pushes
        .iter()
        .flatten()
        .filter(|it| it.1.en_passant().is_some());
    let pushed = |(_, after): &(_, Position)| {
        compare(ours, syzygy, after, ours.probe(after, Layers::DTZ).unwrap())
    };
    pushes.map(pushed).fold(own.map(usize::from), sum)
}

/// Every position up to symmetry, or the blocks of one in `ENDBASE_ONE_IN` of them. Our values are
/// read in whole blocks.
#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_agree_on_every_position_of_three_and_four_pieces() {
    let (ours, syzygy) = (tables(), syzygy());
    let (one_in, search_one_in) = (
        setting("ENDBASE_ONE_IN", 1),
        setting("ENDBASE_SEARCH_ONE_IN", 101),
    );
    let mut total = Counts::default();
    for ending in Material::all_up_to(4) {
        let layers = [Layer::Wdl, Layer::Dtz]
            .map(|layer| Stored::new(&ours, ending, layer, 1 << 30).unwrap());
        for &side in ending.sides() {
            let layout = layers[0].natural_layout(side);
            let compare_block = |block: u64| {
                let [outcomes, distances] = layers.each_ref().map(|layer| {
                    let mut cells = [0; BLOCK_CELLS];
                    layer.read_block(side, &layout, block, &mut cells).unwrap();
                    cells
                });
                let (outer, mut wanted) = (layout.outer_squares(block), None);
                let compare_cell = |offset: usize| {
                    let mut setup = Setup::new(side);
                    for (&piece, square) in
                        layout.pieces().iter().zip(layout.with_inner(outer, offset))
                    {
                        setup.put(piece, Square::index(square.into()));
                    }
                    let position = Position::try_from(setup).unwrap();
                    let wdl = Wdl::ALL[usize::from(outcomes[offset])];
                    let dtz = match distances[offset] {
                        ANY => i32::from(wdl == Wdl::Win),
                        plies => i32::from(plies) * wdl.signum(),
                    };
                    // The pawns are the same in all of a block, and so is the side that is stored.
                    let layers =
                        *wanted.get_or_insert_with(|| layers_to_compare(&syzygy, &position, false));
                    let has_dtz = layers == Layers::DTZ || offset.is_multiple_of(search_one_in);
                    compare(
                        &ours,
                        &syzygy,
                        &position,
                        Value::new(wdl, has_dtz.then_some(dtz), None, 0),
                    )
                };
                let live = (0..BLOCK_CELLS).filter(|&offset| outcomes[offset] != ANY);
                live.map(compare_cell).fold(Counts::default(), sum)
            };
            let blocks = (0..layout.block_count() as usize)
                .into_par_iter()
                .step_by(one_in);
            total = sum(
                total,
                blocks
                    .map(|it| compare_block(it as u64))
                    .reduce(Counts::default, sum),
            );
        }
    }
    println!("positions, with DTZ, en passant, spoiled: {total:?}");
    assert!(total[0] > 100_000_000 / one_in && total[2] > 0);
}

/// `ENDBASE_POSITIONS` of each larger ending that both have, in both colours.
#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_agree_on_random_positions_of_larger_endings() {
    let (ours, syzygy) = (tables(), syzygy());
    let count = setting("ENDBASE_POSITIONS", 20_000);
    let search_one_in = setting("ENDBASE_SEARCH_ONE_IN", 11);
    let only = std::env::var("ENDBASE_ENDING").ok();
    let is_wanted = |ending: &Material| {
        ending.piece_count() > 4
            && ours.catalog().entry(*ending).is_some()
            && only.as_ref().is_none_or(|it| *it == ending.to_string())
    };
    let endings: Vec<_> = syzygy
        .endings()
        .unwrap()
        .iter()
        .map(|it| it.ending)
        .filter(is_wanted)
        .collect();
    assert!(
        !endings.is_empty(),
        "ENDBASE_TABLES has none of the larger endings"
    );
    for ending in endings {
        let counts = (0..count).into_par_iter().map(|seed| {
            let material = [ending, ending.flipped()][seed % 2];
            let position =
                testkit::random_position(material, &mut fastrand::Rng::with_seed(seed as u64));
            let layers =
                layers_to_compare(&syzygy, &position, (seed / 2).is_multiple_of(search_one_in));
            compare(
                &ours,
                &syzygy,
                &position,
                ours.probe(&position, layers).unwrap(),
            )
        });
        let counts = counts.reduce(Counts::default, sum);
        println!("{ending}: positions, with DTZ, en passant, spoiled: {counts:?}");
        assert!(counts[1] >= count / 3);
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_match_their_checksums() {
    let syzygy = syzygy();
    for file in syzygy.opened() {
        let sealing = endbase_folder::Sealing::open(&file.path).unwrap();
        assert_eq!(sealing.faults(None, |_| {}), [], "{}", file.path.display());
    }
    assert!(syzygy.opened().count() >= 70);
}
