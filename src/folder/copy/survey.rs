//! What the folder to fill has already.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use endbase_core::format::syzygy;
use endbase_core::{Error, Layer, Layers, Material, Result};

use super::source::Offer;
use crate::{Identity, OpenedFile, has_extension, has_syzygy_name, named_ending};

fn is_table(name: &Path) -> bool {
    has_extension(name, "ebt") || has_syzygy_name(name)
}

/// A table file that the target folder has.
#[derive(Clone, PartialEq)]
pub(super) struct Present {
    pub name: String,
    pub identity: Option<Identity>,
    ending: Option<Material>,
    /// None, if its header cannot be read.
    pub layers: Layers,
}

impl Present {
    /// Our own layer is worth adding to Syzygy's, and not the other way round.
    pub fn is_as_good_as(&self, offer: &Offer) -> bool {
        offer.is_syzygy() || !has_syzygy_name(Path::new(&self.name))
    }

    /// Whether it has one of `layers`, or by its name may have.
    pub fn may_hold(&self, layers: Layers) -> bool {
        let name = Path::new(&self.name);
        let is_named_for = |layer: Layer| match has_syzygy_name(name) {
            true => syzygy::extension(layer).is_some_and(|it| has_extension(name, it)),
            false => true,
        };
        match self.layers.is_empty() {
            true => layers.iter().any(is_named_for),
            false => !(self.layers & layers).is_empty(),
        }
    }
}

/// Those of an ending's `layers` that its files in `held` lack, each with the offer that supplies it.
pub(super) fn shortfall<'a>(
    offers: &'a [Offer],
    mut layers: Layers,
    held: &[&Present],
) -> Vec<(&'a Offer, Layers)> {
    let supply = |offer: &'a Offer| {
        let offered = layers & offer.layers;
        layers = layers.without(offered);
        let as_good = held.iter().filter(|it| it.is_as_good_as(offer));
        let lacking = as_good.fold(offered, |lacking, it| lacking.without(it.layers));
        (!lacking.is_empty()).then_some((offer, lacking))
    };
    offers.iter().filter_map(supply).collect()
}

/// The tables in `folder` whose names a manifest can hold as they are. Those that `known` has
/// unchanged are not opened again.
pub(super) fn survey(folder: &Path, known: &[Present]) -> Result<Vec<Present>> {
    let entries = fs::read_dir(folder).map_err(|error| Error::from(error).at_path(folder))?;
    let names = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let is_listable = |name: &String| {
        is_table(Path::new(name)) && !name.starts_with('.') && !name.contains(['\n', '\r', '\\'])
    };
    let known: BTreeMap<_, _> = known.iter().map(|file| (&file.name, file)).collect();
    let examine = |name: String| {
        let path = folder.join(&name);
        let identity = Identity::of(&path).ok();
        if let Some(&same) = known.get(&name).filter(|file| file.identity == identity) {
            return same.clone();
        }
        let description = OpenedFile::open(&path, &[])
            .ok()
            .map(|file| file.description());
        Present {
            name,
            identity,
            ending: description
                .as_ref()
                .map(|it| it.ending())
                .or(named_ending(&path)),
            layers: description.map_or(Layers::NONE, |it| it.layers()),
        }
    };
    let mut found: Vec<_> = names.filter(is_listable).map(examine).collect();
    found.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(found)
}

pub(super) fn files_of(ending: Material, present: &[Present]) -> Vec<Present> {
    let own = present.iter().filter(|file| file.ending == Some(ending));
    own.cloned().collect()
}
