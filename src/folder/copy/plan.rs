//! Which files a copy has to write.

use std::path::Path;

use endbase_core::format::syzygy;
use endbase_core::{Error, ErrorKind, Layers, Material, Result};

use super::image::Image;
use super::survey::{Present, files_of};
use super::transfer::{Content, Transfer};
use super::{OnCopyEvent, check};
use crate::writing::is_taken;
use crate::{Folder, Format, space};

/// What has to be done for one ending.
pub(super) struct Plan {
    pub ending: Material,
    /// The files that are there and intact, with their hashes.
    pub kept: Vec<(Present, String)>,
    pub transfers: Vec<Transfer>,
    /// The target's files of the ending when this was planned.
    found: Vec<Present>,
}

impl Plan {
    /// Checks the ending's files among those `present` in `target`.
    pub fn new(
        source: &Folder,
        ending: Material,
        layers: Layers,
        target: &Path,
        present: &[Present],
        hear: OnCopyEvent,
    ) -> Result<Self> {
        let found = files_of(ending, present);
        let digest = |file: &Present| check(&target.join(&file.name), &file.name, hear);
        let mut checked: Vec<_> = found.iter().map(|file| (file, digest(file))).collect();
        let (mut transfers, mut needed): (Vec<Transfer>, _) = (Vec::new(), layers);
        for file in source.opened().filter(|file| file.ending() == ending) {
            let offered = needed.without(needed.without(file.description().layers()));
            needed = needed.without(offered);
            let intact = checked
                .iter()
                .filter(|(there, digest)| digest.is_ok() && there.is_as_good_as(file));
            let layers = intact.fold(offered, |layers, (there, _)| layers.without(there.layers));
            if layers.is_empty() {
                continue;
            }
            let parts = match &file.format {
                Format::Ebt(header) => {
                    space::split_by_layer(target, layers, |it| header.layer_bytes(it))?
                }
                Format::Syzygy(_) => vec![layers],
            };
            for layers in parts {
                let (content, own_name) = match &file.format {
                    Format::Ebt(header) => {
                        (Content::Ebt(Image::new(&file.path, header, layers)), None)
                    }
                    Format::Syzygy(it) => {
                        let extension = syzygy::extension(it.table.layer).unwrap_or_default();
                        (
                            Content::Syzygy(file.path.clone(), it.table),
                            Some(format!("{ending}.{extension}")),
                        )
                    }
                };
                let is_replaceable = |(there, digest): &(&Present, Result<String>)| {
                    let is_alike = match &own_name {
                        Some(name) => there.name.eq_ignore_ascii_case(name),
                        None => {
                            there.is_as_good_as(file) && there.layers.without(layers).is_empty()
                        }
                    };
                    is_alike
                        && (digest.as_ref())
                            .is_err_and(|error| error.kind() == ErrorKind::CorruptTable)
                };
                let replaced = checked.iter().position(is_replaceable);
                let replaced = replaced.map(|damaged| checked.swap_remove(damaged).0);
                let name = match (replaced, own_name) {
                    (Some(damaged), _) => damaged.name.clone(),
                    (None, Some(name)) if is_taken(&target.join(&name)) => {
                        return Err(in_the_way(&target.join(name)));
                    }
                    (None, Some(name)) => name,
                    (None, None) => free_name(ending, layers, target, &transfers)?,
                };
                transfers.push(Transfer {
                    name,
                    displaces: replaced.is_some_and(|file| file.layers.is_empty()),
                    content,
                });
            }
        }
        let keep = |(there, digest): (&Present, _)| match digest {
            Ok(digest) => Ok((there.clone(), digest)),
            Err::<_, Error>(error) => {
                let message = format!("{error}. Remove it, and copy again");
                Err(Error::new(error.kind(), message).at_path(&target.join(&there.name)))
            }
        };
        let kept = checked.into_iter().map(keep).collect::<Result<_>>()?;
        Ok(Self {
            ending,
            kept,
            transfers,
            found,
        })
    }

    /// Whether no other writer has touched the ending since.
    pub fn holds(&self, present: &[Present]) -> bool {
        self.found == files_of(self.ending, present)
    }
}

fn in_the_way(path: &Path) -> Error {
    Error::unavailable(format!("{} is in the way", path.display()))
}

/// `KQvKR.ebt`, or `KQvKR.dtm.ebt` beside a file with the other layers.
fn free_name(
    ending: Material,
    layers: Layers,
    target: &Path,
    transfers: &[Transfer],
) -> Result<String> {
    let names = [format!("{ending}.ebt"), space::name_beside(ending, layers)];
    let is_free = |name: &&String| {
        !is_taken(&target.join(name)) && transfers.iter().all(|it| it.name != **name)
    };
    let free = names.iter().find(is_free).cloned();
    free.ok_or_else(|| in_the_way(&target.join(&names[1])))
}
