//! The proof of halved DTM, which searches only where a move can be the best.

use std::path::Path;

use endbase::study::proof::{Proof, prove};
use endbase::{Color, Folder, Layer, Material, Result, Tablebase};
use endbase_core::format::codec::Codec;
use endbase_core::format::{Block, Depths};
use endbase_core::index::Layout;
use endbase_generate::pack::{
    ANY, Blanking, Cells, Effort, Packing, Recipe, pack_layer_by, signed, write_table,
};
use endbase_generate::solve::{Resources, solve};
use tempfile::TempDir;
use testkit::{generate, small_tables};

/// True cells, but that the first mate in `moves` is `error` moves off.
struct Planted<'a> {
    cells: &'a dyn Cells,
    moves: u16,
    error: i16,
}

impl Cells for Planted<'_> {
    fn ending(&self) -> Material {
        self.cells.ending()
    }

    fn layer(&self) -> Layer {
        self.cells.layer()
    }

    fn depths(&self) -> &Depths {
        self.cells.depths()
    }

    fn natural_layout(&self, side: Color) -> Layout {
        self.cells.natural_layout(side)
    }

    fn supports(&self, layout: &Layout) -> bool {
        self.cells.supports(layout)
    }

    fn read_block(&self, side: Color, layout: &Layout, block: u64, to: &mut Block) -> Result<()> {
        self.cells.read_block(side, layout, block, to)
    }

    fn read_signed(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        blanking: Blanking,
        cells: &mut Block,
    ) -> Result<()> {
        let is_chosen = |cell: &u16| *cell != ANY && *cell / 2 == self.moves;
        let mut is_first = true;
        for earlier in 0..block {
            (self.cells).read_signed(side, layout, earlier, blanking, cells)?;
            is_first &= !cells.iter().any(is_chosen);
        }
        (self.cells).read_signed(side, layout, block, blanking, cells)?;
        if let Some(cell) = cells.iter_mut().find(|cell| is_first && is_chosen(cell)) {
            *cell = signed(self.moves.wrapping_add_signed(self.error), *cell % 2 == 1);
        }
        Ok(())
    }
}

/// Adds `cells` to `folder` as halved DTM, and proves all of it.
fn proof_of_halved(cells: &dyn Cells, folder: &Path) -> Proof {
    let packing = Packing {
        effort: Effort::Max,
        stands_alone: false,
        scratch: folder,
        resumable: false,
        memory: 64 << 20,
        progress: &|_| (),
    };
    let recipe = Recipe {
        work: Some(1e6),
        // This keeps the network, even if LZ4 is smaller.
        regions: Some(true),
        ..Recipe::default()
    };
    let streams = pack_layer_by(&recipe, cells, &packing).unwrap();
    assert_eq!(streams[0].stream.codec, Codec::Halved);
    let (ending, quick) = (cells.ending(), Folder::open(small_tables()).unwrap());
    let statistics = quick.statistics(ending).unwrap();
    write_table(&folder.join("mates.ebt"), ending, &streams, &statistics).unwrap();
    prove(
        &Folder::open(folder).unwrap(),
        ending,
        Layer::Dtm,
        None,
        |_, _| {},
    )
    .unwrap()
}

#[test]
fn true_halved_mates_pass_and_one_cell_that_is_a_step_off_does_not() {
    let tables = Folder::open(small_tables()).unwrap();
    for name in ["KRvK", "KPvK"] {
        let (folder, ending) = (TempDir::new().unwrap(), name.parse::<Material>().unwrap());
        for smaller in ending.successors() {
            generate(folder.path(), &[&smaller.to_string(), "--effort", "quick"]);
        }
        generate(
            folder.path(),
            &[name, "--layers", "wdl", "--effort", "quick"],
        );
        let solution = solve(&tables, ending, Layer::Dtm, &Resources::resident()).unwrap();
        let cells = &solution.cells_beside(Layer::Dtm, &tables).unwrap();
        let sound = proof_of_halved(cells, folder.path());
        let whole = prove(&tables, ending, Layer::Dtm, None, |_, _| {}).unwrap();
        assert!(
            sound.wrong == 0 && sound.positions >= whole.positions * 9 / 10,
            "{sound:?}"
        );
        // An odd and an even mate lie at opposite ends of their halves.
        for (moves, error) in [(11, -1), (11, 2), (12, -2), (12, 1)] {
            let proof = proof_of_halved(
                &Planted {
                    cells,
                    moves,
                    error,
                },
                folder.path(),
            );
            assert!(proof.wrong > 0, "{name}: mate in {moves}, {error} off");
        }
    }
}
