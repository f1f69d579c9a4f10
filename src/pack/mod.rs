//! Choosing orders and codecs, training models, and writing tables.

mod cells;
mod encoded;
mod plain;
mod table;

use std::path::Path;

pub use cells::{ANY, Cells};
pub use encoded::{EncodedStream, StreamBuilder};
pub use table::write_table;

use crate::{Color, Result};

/// How hard the writer tries to make a table small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// LZ4, with no training.
    Quick,
    #[default]
    Default,
    Max,
}

impl Effort {
    pub const ALL: [Self; 3] = [Self::Quick, Self::Default, Self::Max];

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
pub struct Job<'a> {
    pub effort: Effort,
    /// Where encoded pages wait until the table is put together.
    pub scratch: &'a Path,
    /// The bytes that samples and buffers may take.
    pub memory: u64,
    /// Hears the share of the layer that is done, from 0 to 1.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

/// Encodes the sides of a layer that are to be stored, and checks that each decodes to `cells`.
pub fn pack_layer(cells: &dyn Cells, job: &Job) -> Result<Vec<EncodedStream>> {
    let sides: Vec<Color> = plain::stored_sides(cells);
    let mut streams = Vec::new();
    for (done, &side) in sides.iter().enumerate() {
        let stream = plain::encode(cells, side, &cells.natural_layout(side), job.scratch)?;
        stream.check_against(cells)?;
        streams.push(stream);
        (job.progress)((done + 1) as f64 / sides.len() as f64);
    }
    Ok(streams)
}
