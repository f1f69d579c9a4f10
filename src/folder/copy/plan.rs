//! Which files a copy has to write.

use std::path::Path;

use endbase_core::{Error, ErrorKind, Layers, Material, Result};

use super::event::{OnCopyEvent, check};
use super::source::Source;
use super::survey::{Present, files_of, shortfall};
use super::transfer::Transfer;
use crate::space;
use crate::writing::is_taken;

/// What has to be done for one ending.
pub(super) struct Plan<'a> {
    pub ending: Material,
    pub layers: Layers,
    /// The files that are there and intact, with their hashes.
    pub kept: Vec<(Present, String)>,
    pub transfers: Vec<Transfer<'a>>,
    /// The target's files of the ending when this was planned.
    found: Vec<Present>,
}

impl<'a> Plan<'a> {
    /// Checks the ending's files among those `present` in `target`. Those of other layers are not
    /// read, since they may be a large set that the copy only adds to.
    pub fn new(
        source: &'a Source,
        ending: Material,
        layers: Layers,
        target: &Path,
        present: &[Present],
        hear: OnCopyEvent,
    ) -> Result<Self> {
        let found = files_of(ending, present);
        let digest = |file: &Present| check(&target.join(&file.name), &file.name, hear);
        let concerned = found.iter().filter(|file| file.may_hold(layers));
        let mut checked = Vec::from_iter(concerned.map(|file| (file, digest(file))));
        let intact = checked.iter().filter(|(_, digest)| digest.is_ok());
        let intact = Vec::from_iter(intact.map(|&(file, _)| file));
        let mut transfers = Vec::new();
        for (offer, layers) in shortfall(source.offers(ending), layers, &intact) {
            for layers in space::split_by_layer(target, layers, |it| offer.bytes_of(it.into()))? {
                let own_name = offer.syzygy_name();
                let is_replaceable = |(there, digest): &(&Present, Result<String>)| {
                    let is_alike = match &own_name {
                        Some(name) => there.name.eq_ignore_ascii_case(name),
                        None => {
                            there.is_as_good_as(offer) && there.layers.without(layers).is_empty()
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
                    offer,
                    layers,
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
            layers,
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
