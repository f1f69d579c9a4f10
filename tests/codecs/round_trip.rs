//! Made-up values through the writer and back.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use endbase::{Color, Depths, Layer, Material, Result, SideDepths};
use endbase_core::format::codec::Codec;
use endbase_core::format::{Block, DecodedBlocks, PageSource, Signs, Stream};
use endbase_core::index::{BLOCK_CELLS, Layout, Placement};
use endbase_generate::pack::{
    ANY, Blanking, Cells, Effort, EncodedStream, Packing, Recipe, pack_layer_by, signed,
};

/// The same values for each side, wherever its cells are live.
struct MadeUp {
    layer: Layer,
    layout: Layout,
    values: Vec<u16>,
    depths: Depths,
    reads: AtomicU64,
    recipe: Recipe,
    stands_alone: bool,
}

impl MadeUp {
    fn new(layer: Layer, order: &str, value: impl FnMut(u64) -> u16) -> Self {
        let layout: Layout = order.parse().unwrap();
        let values: Vec<u16> = (0..layout.cell_count()).map(value).collect();
        let mut depths = SideDepths::default();
        for &value in values.iter().filter(|&&value| value != ANY) {
            let (counts, plies) = match (layer, usize::from(value)) {
                (Layer::Wdl, 2) => {
                    depths.draws += 1;
                    continue;
                }
                (Layer::Wdl, outcome @ (0 | 1)) => (&mut depths.losses, 2 + 100 * outcome),
                (Layer::Wdl, outcome) => (&mut depths.wins, 403 - 100 * outcome),
                (Layer::Dtz, plies) => (&mut depths.losses, plies),
                (_, moves) => (&mut depths.losses, 2 * moves),
            };
            counts.resize(counts.len().max(plies + 1), 0);
            counts[plies] += 1;
        }
        Self {
            layer,
            layout,
            values,
            depths: Depths([depths.clone(), depths]),
            reads: AtomicU64::new(0),
            recipe: Recipe::default(),
            stands_alone: false,
        }
    }

    fn with_regions(mut self) -> Self {
        self.recipe.regions = Some(true);
        self
    }

    fn standing_alone(mut self) -> Self {
        self.stands_alone = true;
        self
    }

    /// Every distance is that of a loss.
    fn signs(&self, side: Color, block: u64) -> Signs {
        let (mut signs, mut values) = (Signs::DRAWN, [0; BLOCK_CELLS]);
        self.read_block(side, &self.layout, block, &mut values)
            .unwrap();
        for (at, value) in values.into_iter().enumerate() {
            signs.losses[at / 64] |= u64::from(value != ANY) << (at % 64);
        }
        signs
    }

    fn pack(&self, effort: Effort, memory: u64) -> Vec<EncodedStream> {
        self.pack_in(None, effort, memory)
    }

    /// With a `scratch` folder, the finished steps stay there.
    fn pack_in(&self, scratch: Option<&Path>, effort: Effort, memory: u64) -> Vec<EncodedStream> {
        let heard = Mutex::new(Vec::new());
        let progress = |share| heard.lock().unwrap().push(share);
        let packing = Packing {
            effort,
            stands_alone: self.stands_alone,
            scratch: scratch.unwrap_or(Path::new(env!("CARGO_TARGET_TMPDIR"))),
            resumable: scratch.is_some(),
            memory,
            progress: &progress,
        };
        let streams = pack_layer_by(&self.recipe, self, &packing).unwrap();
        let heard = heard.into_inner().unwrap();
        assert!(heard.is_sorted() && heard.last() == Some(&1.0), "{heard:?}");
        streams
    }

    /// Packs, compares what blocks and single cells decode to, and gives the first stream's codec.
    fn round_trip(&self, effort: Effort, memory: u64) -> Codec {
        let streams = self.pack(effort, memory);
        let (mut wanted, mut decoded) = ([0; BLOCK_CELLS], [0; BLOCK_CELLS]);
        let step = if self.layer == Layer::Wdl {
            101
        } else {
            BLOCK_CELLS
        };
        for encoded in &streams {
            let stream = encoded.stream;
            for block in (0..self.layout.block_count()).step_by(self.values.len() / 100_000 + 1) {
                self.read_block(stream.side, &self.layout, block, &mut wanted)
                    .unwrap();
                let signs = |_: &Stream, block| Ok(self.signs(stream.side, block));
                (DecodedBlocks::default().read_block(
                    encoded,
                    &stream,
                    block,
                    &signs,
                    &mut decoded,
                ))
                .unwrap();
                let stored = || (0..BLOCK_CELLS).filter(|&at| wanted[at] != ANY);
                assert!(
                    stored().all(|at| decoded[at] == wanted[at]),
                    "{stream}, block {block}"
                );
                for at in stored().step_by(step).filter(|_| !stream.codec.is_guided()) {
                    let squares = self.layout.with_inner(self.layout.outer_squares(block), at);
                    let placement = Placement {
                        squares,
                        cell: block * BLOCK_CELLS as u64 + at as u64,
                    };
                    assert_eq!(stream.read_cell(encoded, &placement), Ok(wanted[at]));
                }
            }
        }
        streams[0].stream.codec
    }
}

impl Cells for MadeUp {
    fn ending(&self) -> Material {
        self.layout.material()
    }

    fn layer(&self) -> Layer {
        self.layer
    }

    fn depths(&self) -> &Depths {
        &self.depths
    }

    fn natural_layout(&self, _: Color) -> Layout {
        self.layout
    }

    fn supports(&self, layout: &Layout) -> bool {
        *layout == self.layout
    }

    fn read_block(&self, side: Color, _: &Layout, block: u64, values: &mut Block) -> Result<()> {
        self.reads.fetch_add(1, Relaxed);
        let live = self
            .layout
            .live_cells(&self.layout.outer_squares(block), side);
        for (at, value) in values.iter_mut().enumerate() {
            let is_live = live[at / 64] >> (at % 64) & 1 == 1;
            *value = if is_live {
                self.values[block as usize * BLOCK_CELLS + at]
            } else {
                ANY
            };
        }
        Ok(())
    }

    fn read_signed(
        &self,
        side: Color,
        _: &Layout,
        block: u64,
        _: Blanking,
        cells: &mut Block,
    ) -> Result<()> {
        self.read_block(side, &self.layout, block, cells)?;
        *cells = cells.map(|value| {
            if value == ANY {
                ANY
            } else {
                signed(value, false)
            }
        });
        Ok(())
    }
}

const MEMORY: u64 = 64 << 20;

/// Values below `limit` that follow the squares, with a share of noise and of free cells.
fn patterned(layer: Layer, order: &str, limit: u16, noise: f32, free: f32) -> MadeUp {
    let mut random = fastrand::Rng::with_seed(limit.into());
    MadeUp::new(layer, order, |cell| match random.f32() {
        luck if luck < noise => random.u16(..limit),
        _ if random.f32() < free => ANY,
        _ => ((cell / 512 + cell % 8 / 3) % u64::from(limit)) as u16,
    })
}

#[test]
fn outcomes_come_back_from_order_to_pure_noise() {
    for (order, limit, noise, free) in [
        ("KkQ", 5, 1.0, 0.0),
        ("PKk", 5, 0.2, 0.0),
        ("QkK", 3, 0.01, 0.3),
        ("KkR", 2, 0.0, 0.0),
    ] {
        let cells = patterned(Layer::Wdl, order, limit, noise, free);
        assert_eq!(cells.round_trip(Effort::Quick, MEMORY), Codec::Lz4);
        assert_eq!(cells.round_trip(Effort::Default, MEMORY), Codec::Outcome);
    }
}

#[test]
fn outcomes_come_back_from_the_regions_of_one_lead_pawn_and_of_two() {
    for order in ["PKk", "PPKk"] {
        let cells = patterned(Layer::Wdl, order, 5, 0.002, 0.1).with_regions();
        assert_eq!(cells.round_trip(Effort::Default, MEMORY), Codec::Regional);
    }
}

#[test]
fn distances_come_back_from_order_to_pure_noise() {
    for (layer, order, limit, noise, free) in [
        (Layer::Dtm, "KkQ", 530, 1.0, 0.0),
        (Layer::Dtz, "PKk", 1100, 0.1, 0.1),
        (Layer::Dtz, "QkK", 3, 0.5, 0.5),
        (Layer::Dtm, "KkR", 4096, 0.3, 0.0),
    ] {
        let cells = patterned(layer, order, limit, noise, free);
        assert_eq!(cells.round_trip(Effort::Quick, MEMORY), Codec::Lz4);
        assert_eq!(
            cells.round_trip(Effort::Default, MEMORY),
            Codec::Guided,
            "{order}"
        );
    }
}

#[test]
fn distances_that_stand_alone_come_back_up_to_the_greatest() {
    for (layer, order, limit, noise, free) in [
        (Layer::Dtm, "KkQ", 8192, 1.0, 0.0),
        (Layer::Dtz, "PKk", 16384, 0.1, 0.1),
        (Layer::Dtz, "QkK", 3, 0.5, 0.5),
        (Layer::Dtm, "KkNN", 300, 0.001, 0.99),
    ] {
        let cells = patterned(layer, order, limit, noise, free).standing_alone();
        assert_eq!(
            cells.round_trip(Effort::Quick, MEMORY),
            Codec::Standalone,
            "{order}"
        );
    }
    let too_deep = patterned(Layer::Dtz, "KkQ", 17000, 1.0, 0.0).standing_alone();
    assert_eq!(too_deep.round_trip(Effort::Quick, MEMORY), Codec::Lz4);
}

#[test]
fn streams_that_no_model_suits_get_none() {
    let too_many_values = patterned(Layer::Dtz, "KkQ", ANY, 1.0, 0.0);
    assert_eq!(
        too_many_values.round_trip(Effort::Default, MEMORY),
        Codec::Lz4
    );
    let nearly_empty = MadeUp::new(Layer::Dtm, "KkQ", |cell| if cell == 136 { 9 } else { ANY });
    assert_eq!(nearly_empty.round_trip(Effort::Default, MEMORY), Codec::Lz4);
    for (layer, value) in [(Layer::Wdl, 4), (Layer::Dtm, ANY)] {
        assert_eq!(
            MadeUp::new(layer, "KkQ", |_| value).round_trip(Effort::Max, MEMORY),
            Codec::Constant
        );
    }
}

#[test]
fn rare_exceptions_among_like_pieces_come_back_with_no_memory_to_spare() {
    let cells = MadeUp::new(Layer::Wdl, "PPKk", |cell| {
        if cell % 50_021 == 7 {
            (cell % 5) as u16
        } else {
            4
        }
    });
    cells.round_trip(Effort::Default, 0);
    let cells = MadeUp::new(Layer::Wdl, "KkNN", |cell| {
        if cell % 1009 < 3 {
            (cell % 5) as u16
        } else {
            2
        }
    });
    assert_eq!(cells.round_trip(Effort::Default, 4 << 20), Codec::Outcome);
}

/// The pages, and then the guide.
fn contents(encoded: &EncodedStream) -> Vec<Vec<u8>> {
    let stream = &encoded.stream;
    let pages = stream.pages().map(|page| stream.page_item(page));
    let read = |item| encoded.with_item(item, |bytes| bytes.to_vec()).unwrap();
    let guides = stream.network_items().chain([stream.guide_item()]);
    pages.chain(guides).map(read).collect()
}

#[test]
fn packing_takes_up_the_steps_that_are_whole_and_writes_the_same_bytes() {
    let mut random = fastrand::Rng::with_seed(5);
    let made_up = |layer, order| patterned(layer, order, 3, 0.02, 0.1);
    let alone = made_up(Layer::Dtz, "KkNN").standing_alone();
    for cells in [
        made_up(Layer::Wdl, "KkNN"),
        made_up(Layer::Dtm, "PKk"),
        alone,
    ] {
        let layer = cells.layer;
        let scratch = tempfile::tempdir().unwrap();
        let pack = |scratch| {
            let streams = cells.pack_in(scratch, Effort::Default, 1 << 20);
            let streams: Vec<_> = streams.iter().map(contents).collect();
            (streams, cells.reads.swap(0, Relaxed))
        };
        let (usual, usual_reads) = pack(None);
        assert!(pack(Some(scratch.path())).0 == usual, "{layer}");
        let (resumed, reads) = pack(Some(scratch.path()));
        assert!(resumed == usual && 2 * reads < usual_reads, "{layer}");
        for entry in fs::read_dir(scratch.path()).unwrap() {
            let path = entry.unwrap().path();
            let mut bytes = fs::read(&path).unwrap();
            let at = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes.truncate(at),
                1 => bytes[at] ^= 1,
                _ => {}
            }
            fs::write(path, bytes).unwrap();
        }
        assert!(pack(Some(scratch.path())).0 == usual, "{layer}");
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let noisy = |layer, order| patterned(layer, order, 5, 0.3, 0.1);
    let regional = noisy(Layer::Wdl, "PKk").with_regions();
    for cells in [noisy(Layer::Wdl, "KkQ"), noisy(Layer::Dtm, "KkQ"), regional] {
        let [one, five] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let encoded = pool
                .install(|| cells.pack(Effort::Default, MEMORY))
                .remove(0);
            assert_ne!(encoded.stream.codec, Codec::Lz4);
            contents(&encoded)
        });
        assert!(one == five, "{} of {}", cells.layer, cells.layout);
    }
}
