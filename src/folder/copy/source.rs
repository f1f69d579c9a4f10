//! What there is to copy, in folders and on mirrors.

use std::collections::BTreeMap;
use std::sync::Arc;

use endbase_core::format::{Header, syzygy};
use endbase_core::index::MAX_PIECES;
use endbase_core::{Error, Layer, Layers, Material};

use super::origin::{LocalFile, Origin};
use crate::image::Image;
use crate::mirror_index::{EBT, IndexEntry, SYZYGY, ebt_content_id};
use crate::{Folder, Format, OpenedFile};

/// A file that can be copied, whole or in part.
pub struct Offer {
    pub(super) ending: Material,
    pub(super) layers: Layers,
    pub(super) bytes: u64,
    /// Where an index gives it.
    pub(super) sha256: Option<String>,
    pub(super) origin: Arc<dyn Origin>,
    known: Known,
}

/// What else is known of a file before it is read.
enum Known {
    Header(Header),
    /// An index's word on an `.ebt` file.
    Indexed {
        content_id: String,
        layer_bytes: BTreeMap<Layer, u64>,
    },
    Syzygy(Layer),
}

impl Offer {
    fn local(file: &OpenedFile) -> Self {
        let description = file.description();
        Self {
            ending: file.ending(),
            layers: description.layers(),
            bytes: description.file_bytes(),
            sha256: None,
            origin: Arc::new(LocalFile(file.path.clone())),
            known: match &file.format {
                Format::Ebt(header) => Known::Header(header.clone()),
                Format::Syzygy(it) => Known::Syzygy(it.table.layer),
            },
        }
    }

    /// `None` for a format, an ending or layers that this release does not know.
    pub fn indexed(entry: &IndexEntry, origin: Arc<dyn Origin>) -> Option<Self> {
        let ending = entry.ending.parse::<Material>().ok();
        let ending = ending.filter(|it| (3..=MAX_PIECES).contains(&it.piece_count()))?;
        let sized = |layer: Layer| Some((layer, *entry.layers.get(layer.name())?));
        let layer_bytes = BTreeMap::from_iter(Layer::ALL.into_iter().filter_map(sized));
        let layers = Vec::from_iter(layer_bytes.keys().copied());
        let known = match (&*entry.format, &layers[..]) {
            (EBT, [_, ..]) => Known::Indexed {
                content_id: entry.content_id.clone(),
                layer_bytes,
            },
            (SYZYGY, &[layer]) if syzygy::extension(layer).is_some() => Known::Syzygy(layer),
            _ => return None,
        };
        Some(Self {
            ending,
            layers: layers.into_iter().collect(),
            bytes: entry.bytes,
            sha256: Some(entry.sha256.clone()),
            origin,
            known,
        })
    }

    /// A Syzygy file that no index lists.
    pub fn syzygy(ending: Material, layer: Layer, bytes: u64, origin: Arc<dyn Origin>) -> Self {
        Self {
            ending,
            layers: layer.into(),
            bytes,
            sha256: None,
            origin,
            known: Known::Syzygy(layer),
        }
    }

    pub(super) fn is_syzygy(&self) -> bool {
        self.syzygy_name().is_some()
    }

    /// The name that it has to have, if it is a Syzygy file.
    pub(super) fn syzygy_name(&self) -> Option<String> {
        match self.known {
            Known::Syzygy(layer) => syzygy_name(self.ending, layer),
            _ => None,
        }
    }

    /// The size of a file with `layers` of it. By an index, that may be a few pages too much.
    pub(super) fn bytes_of(&self, layers: Layers) -> u64 {
        match &self.known {
            Known::Header(header) => Image::new(header, layers).header().file_bytes(),
            Known::Indexed { layer_bytes, .. } if layers != self.layers => {
                (layers.iter().map(|it| layer_bytes[&it]).sum::<u64>()).min(self.bytes)
            }
            _ => self.bytes,
        }
    }

    /// Whether `header` is that of the file that was offered.
    pub(super) fn has(&self, header: &Header) -> bool {
        match &self.known {
            Known::Header(known) => known.content_id == header.content_id,
            Known::Indexed { content_id, .. } => {
                (header.ending, header.file_bytes()) == (self.ending, self.bytes)
                    && *content_id == ebt_content_id(header.content_id)
            }
            Known::Syzygy(_) => false,
        }
    }
}

/// Such as `KQvKR.rtbw`, if Syzygy has that layer.
pub fn syzygy_name(ending: Material, layer: Layer) -> Option<String> {
    Some(format!("{ending}.{}", syzygy::extension(layer)?))
}

/// All that is on offer. A layer comes from an `.ebt` file if one has it, and else from the file
/// that was added first.
#[derive(Default)]
pub struct Source {
    offers: BTreeMap<Material, Vec<Offer>>,
    /// Why a file that is named after the ending cannot be opened.
    faults: BTreeMap<Material, Error>,
}

impl Source {
    pub fn of(folder: &Folder) -> Self {
        let faults = folder.catalog().unusable();
        let mut source = Self {
            offers: BTreeMap::new(),
            faults: faults.map(|(ending, it)| (ending, it.clone())).collect(),
        };
        (folder.opened()).for_each(|file| source.add(Offer::local(file)));
        source
    }

    pub fn add(&mut self, offer: Offer) {
        let offers = self.offers.entry(offer.ending).or_default();
        let place = offers.partition_point(|it| offer.is_syzygy() || !it.is_syzygy());
        let earlier = offers[..place].iter().flat_map(|it| it.layers.iter());
        if !offer.layers.without(earlier.collect()).is_empty() {
            offers.insert(place, offer);
        }
    }

    /// The preferred first.
    pub(super) fn offers(&self, ending: Material) -> &[Offer] {
        self.offers.get(&ending).map_or(&[], Vec::as_slice)
    }

    pub fn layers(&self, ending: Material) -> Layers {
        let offers = self.offers(ending).iter();
        offers.flat_map(|it| it.layers.iter()).collect()
    }

    pub(super) fn fault(&self, ending: Material) -> Option<&Error> {
        self.faults.get(&ending)
    }

    /// Those that have one of `layers`, or a file that cannot be opened.
    pub fn endings_with(&self, layers: Layers) -> impl Iterator<Item = Material> {
        let offered = self.offers.keys();
        let offered = offered.filter(move |&&it| !(self.layers(it) & layers).is_empty());
        offered.chain(self.faults.keys()).copied()
    }
}
