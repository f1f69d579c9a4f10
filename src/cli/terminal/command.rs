//! A `generate` command to suggest, with what `plan` says of it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{Layers, Material};

use super::quoted;

/// With more endings than this, a command names their number of pieces.
const MOST_NAMED: usize = 12;

/// It displays as ``"`endbase generate KRvK` (about 1 second and 12.00 KiB)"``.
pub struct GenerateCommand<'a> {
    words: String,
    #[cfg_attr(not(feature = "generate"), allow(dead_code))]
    endings: BTreeSet<Material>,
    layers: Layers,
    /// `None` is the user's data folder.
    folder: Option<&'a Path>,
}

impl<'a> GenerateCommand<'a> {
    /// For every ending of up to so many pieces.
    pub fn of_pieces(pieces: usize) -> Self {
        Self::new(format!("--pieces {pieces}"), Material::all_up_to(pieces))
    }

    /// For an ending that can be made.
    #[cfg(feature = "generate")]
    pub fn of_ending(ending: Material) -> Self {
        Self::new(ending.to_string(), [ending].into())
    }

    /// For those of `endings` that can be made, if any can.
    pub fn of(endings: impl IntoIterator<Item = Material>) -> Option<Self> {
        let mut endings = BTreeSet::from_iter(endings);
        endings.retain(|ending| (3..=MAX_GENERATED_PIECES).contains(&ending.piece_count()));
        let most_pieces = endings.iter().map(|ending| ending.piece_count()).max()?;
        if endings.len() > 1 {
            let implied = Material::with_successors(endings.iter().flat_map(|it| it.successors()));
            endings.retain(|ending| !implied.contains(ending));
        }
        let names = Vec::from_iter(endings.iter().map(Material::to_string));
        Some(match names.len() > MOST_NAMED {
            true => Self::of_pieces(most_pieces),
            false => Self::new(names.join(" "), endings),
        })
    }

    fn new(words: String, endings: BTreeSet<Material>) -> Self {
        Self {
            words,
            endings,
            layers: Layers::ALL,
            folder: None,
        }
    }

    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    pub fn into_folder(self, folder: Option<&'a Path>) -> Self {
        Self { folder, ..self }
    }
}

impl fmt::Display for GenerateCommand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut command = format!("endbase generate {}", self.words);
        if self.layers != Layers::ALL {
            command += &format!(" --layers {}", self.layers);
        }
        if let Some(folder) = self.folder {
            command += &format!(" --dir {}", quoted(folder));
        }
        write!(f, "`{command}`")?;
        #[cfg(feature = "generate")]
        if let Some(cost) = super::cost::of_tables(&self.endings, self.layers, self.folder) {
            write!(f, " ({cost})")?;
        }
        Ok(())
    }
}
