//! Choosing the most useful endings and layers for the space that there is.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use endbase_core::{Layer, Layers, Material};

use super::source::Source;
use super::survey::{Present, files_of, shortfall};
use crate::{space, usefulness};

/// Layers by ending.
pub type Selection = BTreeMap<Material, Layers>;

/// Left free for the folder's lists and its own entries.
const RESERVE_BYTES: u64 = 4 << 20;
/// A seal has four bytes for each page of its table.
const SEAL_SHARE: u64 = 1000;

/// What may still be written to a folder.
pub(super) struct Allowance<'a> {
    source: &'a Source,
    present: &'a [Present],
    bytes: u64,
    /// A file takes a whole number of these.
    cluster_bytes: u64,
}

impl<'a> Allowance<'a> {
    /// The drive's free space, or less if the folder's tables would outgrow `limit`. The
    /// `begun` bytes of partial files count as free.
    pub fn new(
        source: &'a Source,
        target: &Path,
        present: &'a [Present],
        limit: u64,
        begun: u64,
    ) -> std::io::Result<Self> {
        let size = |path| fs::metadata(path).map_or(0, |it| it.len());
        let held: u64 = present.iter().map(|it| size(target.join(&it.name))).sum();
        let free = (space::free_bytes(target)? + begun).saturating_sub(RESERVE_BYTES);
        Ok(Self {
            source,
            present,
            bytes: free.min(limit.saturating_sub(held)),
            cluster_bytes: fs4::allocation_granularity(target)?.max(1),
        })
    }

    /// Splits `wanted` into what fits and what does not.
    ///
    /// Endings of up to five pieces go first, then six, then seven. Each of these groups gets its
    /// WDL, then DTZ, then DTM, the commonest endings first. A layer comes with that of all the
    /// smaller endings that it leads to, and a distance never comes without its WDL.
    pub fn choose(mut self, wanted: &Selection) -> (Selection, Selection) {
        let mut goals = Vec::new();
        for (&ending, layers) in wanted {
            goals.extend(layers.iter().map(|layer| (ending, layer)));
        }
        goals.sort_by_cached_key(|&(ending, layer)| {
            let (pieces, place) = (ending.piece_count(), usefulness::place(ending));
            (pieces.max(5), layer as u8, pieces, place)
        });
        let mut chosen: Selection = wanted.keys().map(|&it| (it, Layers::NONE)).collect();
        for (goal, layer) in goals {
            let mut chain = Material::with_successors([goal]);
            chain.retain(|it| wanted[it].without(chosen[it]).contains(layer));
            let lacks_wdl = |it: &Material| wanted[it].without(chosen[it]).contains(Layer::Wdl);
            let growth = |it: &Material| {
                let [before, after] = [chosen[it], chosen[it] | layer.into()];
                (self.bytes_to_write(*it, after)).saturating_sub(self.bytes_to_write(*it, before))
            };
            let bytes: u64 = chain.iter().map(growth).sum();
            if bytes <= self.bytes && (layer == Layer::Wdl || !chain.iter().any(lacks_wdl)) {
                self.bytes -= bytes;
                for ending in chain {
                    chosen.insert(ending, chosen[&ending] | layer.into());
                }
            }
        }
        let left_out = wanted
            .iter()
            .map(|(it, all)| (*it, all.without(chosen[it])));
        let left_out = left_out.filter(|(_, layers)| !layers.is_empty()).collect();
        chosen.retain(|_, layers| !layers.is_empty());
        (chosen, left_out)
    }

    /// What those of `layers` that the target lacks would take there.
    fn bytes_to_write(&self, ending: Material, layers: Layers) -> u64 {
        let held = files_of(ending, self.present);
        let on_drive = |bytes: u64| bytes.next_multiple_of(self.cluster_bytes);
        let lacking = shortfall(self.source.offers(ending), layers, &Vec::from_iter(&held));
        let sizes = lacking.into_iter().map(|(offer, layers)| {
            let bytes = offer.bytes_of(layers);
            match offer.is_syzygy() {
                true => on_drive(bytes) + on_drive(bytes / SEAL_SHARE + 1),
                false => on_drive(bytes),
            }
        });
        sizes.fold(0, u64::saturating_add)
    }
}
