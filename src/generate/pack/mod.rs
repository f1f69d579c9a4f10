//! Choosing orders and codecs, training models, and writing tables.

mod cells;
mod digests;
mod encoded;
mod encoder;
mod estimate;
mod guided;
mod memo;
mod order;
mod outcome;
mod plain;
mod sample;
mod standalone;
mod table;
mod train;
mod trained;
mod trial;

use std::ops::Range;
use std::path::Path;

pub use cells::{ANY, Blanking, Cells, signed};
use digests::Digests;
pub use encoded::{EncodedStream, StreamBuilder};
use endbase_core::{Layer, Material, Result};
pub use memo::MEMO_EXTENSION;
use order::Candidate;
pub use sample::Total;
use sample::View;
pub use table::write_table;
pub use trained::Recipe;
pub use trial::Trial;

/// How hard the writer tries to make a table small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// No network: LZ4, or for large distance layers the codec that stands alone.
    Quick,
    #[default]
    Default,
    Max,
}

impl Effort {
    pub const ALL: [Self; 3] = [Self::Quick, Self::Default, Self::Max];

    /// How many times the default effort's time goes into choosing and training.
    fn patience(self) -> f64 {
        if self == Self::Max { 8.0 } else { 1.0 }
    }

    /// Whether `layer` is stored at half resolution.
    fn halves(self, layer: Layer) -> bool {
        self == Self::Max && layer == Layer::Dtm
    }

    /// Whether the distances of `ending` get the codec that stands alone. `has_wdl` says whether
    /// it has WDL in our own format: the other codecs are slow to read beside Syzygy's, and larger
    /// endings cannot be solved from them.
    pub fn stands_alone(self, ending: Material, has_wdl: bool) -> bool {
        match self {
            // Smaller tables take little room as they are, and `serve` is waiting for them.
            Self::Quick => !has_wdl || ending.piece_count() >= 5,
            Self::Default => !has_wdl,
            Self::Max => false,
        }
    }

    pub fn name(self) -> &'static str {
        ["quick", "default", "max"][self as usize]
    }
}

impl std::str::FromStr for Effort {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL
            .into_iter()
            .find(|effort| effort.name().eq_ignore_ascii_case(text));
        known.ok_or("the efforts are quick, default and max")
    }
}

/// What packing one layer needs besides its values.
#[derive(Clone, Copy)]
pub struct Packing<'a> {
    pub effort: Effort,
    /// Whether a distance layer gets the codec that [stands alone](Effort::stands_alone).
    pub stands_alone: bool,
    /// Where encoded pages wait until the table is put together.
    pub scratch: &'a Path,
    /// Whether finished steps go there too, and an earlier run's are taken up.
    pub resumable: bool,
    /// The bytes that samples and buffers may take.
    pub memory: u64,
    /// Hears the share of the layer that is done, from 0 to 1.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Packing<'_> {
    /// Runs `work` so that its progress counts as this `share` of the whole.
    fn part<R>(&self, share: Range<f64>, work: impl FnOnce(&Packing) -> R) -> R {
        let progress =
            |done: f64| (self.progress)(share.start + done.min(1.0) * (share.end - share.start));
        work(&Packing {
            progress: &progress,
            ..*self
        })
    }
}

/// Encodes the sides of a layer that are to be stored, and checks that each decodes to `cells`.
pub fn pack_layer(cells: &dyn Cells, packing: &Packing) -> Result<Vec<EncodedStream>> {
    pack_layer_by(&Recipe::default(), cells, packing)
}

/// Likewise, with some choices made in the writer's place.
pub fn pack_layer_by(
    recipe: &Recipe,
    cells: &dyn Cells,
    packing: &Packing,
) -> Result<Vec<EncodedStream>> {
    if (packing.effort != Effort::Quick || packing.stands_alone) && cells.layer() != Layer::Wdl {
        let encode = |packing: &Packing| {
            let chosen = packing.part(0.0..0.15, |packing| order::choose(cells, packing))?;
            packing.part(0.15..1.0, |packing| match packing.stands_alone {
                true => standalone::encode(chosen, recipe, packing),
                false => trained::encode(chosen, recipe, packing),
            })
        };
        return Ok(vec![checked(cells, packing, encode)?]);
    }
    let sides = plain::stored_sides(cells);
    let share = |done: usize| done as f64 / sides.len() as f64;
    let streams = sides.iter().enumerate().map(|(done, &side)| {
        let view = View::natural(cells, side);
        let encode = |packing: &Packing| match packing.effort {
            Effort::Quick => plain::encode(&view, packing),
            _ => trained::encode(Candidate::of(view)?, recipe, packing),
        };
        packing.part(share(done)..share(done + 1), |packing| {
            checked(cells, packing, encode)
        })
    });
    streams.collect()
}

fn checked(
    cells: &dyn Cells,
    packing: &Packing,
    encode: impl FnOnce(&Packing) -> Result<EncodedStream>,
) -> Result<EncodedStream> {
    let stream = packing.part(0.0..0.7, encode)?;
    packing.part(0.7..1.0, |packing| stream.check(cells, packing))?;
    Ok(stream.with_digests(Digests::new(0)))
}
