//! Whether a plan fits the machine, by its estimates.

use std::io;
use std::path::{Path, PathBuf};

use endbase_core::Material;
use endbase_folder::space;

use super::Step;

/// What a plan needs more of.
#[derive(Debug)]
pub enum Shortfall {
    Memory {
        ending: Material,
        needed: u64,
        limit: u64,
    },
    Space {
        folder: PathBuf,
        needed: u64,
        free: u64,
    },
    /// The file system cannot hold a layer of so many bytes.
    LayerSize {
        ending: Material,
        bytes: u64,
        why: io::Error,
    },
    /// The file system cannot hold the ending's scratch file.
    ScratchSize(Material),
    /// The folder's space could not be asked for.
    Unknown(PathBuf, io::Error),
}

pub fn check_memory(steps: &[Step], limit: u64) -> Result<(), Shortfall> {
    let needs = steps.iter().map(|it| (it.ending, it.estimate.least_memory));
    match needs.max_by_key(|&(_, needed)| needed) {
        Some((ending, needed)) if needed > limit => Err(Shortfall::Memory {
            ending,
            needed,
            limit,
        }),
        _ => Ok(()),
    }
}

pub fn check_space(steps: &[Step], folder: &Path, scratch: Option<&Path>) -> Result<(), Shortfall> {
    let tables: u64 = steps.iter().map(|step| step.estimate.bytes).sum();
    let most_scratch = steps
        .iter()
        .map(|it| it.estimate.scratch)
        .max()
        .unwrap_or(0);
    let needs = match scratch {
        Some(scratch) => vec![(folder, tables), (scratch, most_scratch)],
        None => vec![(folder, tables + most_scratch)],
    };
    for (folder, needed) in needs {
        let free =
            space::free_bytes(folder).map_err(|why| Shortfall::Unknown(folder.into(), why))?;
        if needed > free {
            let folder = folder.into();
            return Err(Shortfall::Space {
                folder,
                needed,
                free,
            });
        }
    }
    for step in steps {
        let (ending, bytes) = (step.ending, step.estimate.largest_layer);
        space::check_file_size(folder, bytes).map_err(|why| Shortfall::LayerSize {
            ending,
            bytes,
            why,
        })?;
        space::check_file_size(scratch.unwrap_or(folder), step.estimate.scratch)
            .map_err(|_| Shortfall::ScratchSize(ending))?;
    }
    Ok(())
}
