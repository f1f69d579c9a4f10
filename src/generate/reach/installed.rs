//! Which exits the installed tables give.

use std::collections::{BTreeSet, HashMap};

use endbase_core::format::codec::Codec;
use endbase_core::probe::Catalog;
use endbase_core::{Layer, Layers, Material, Result, Tablebase};

use crate::solve::single::Origin;

pub(super) struct Installed<'a> {
    layers: HashMap<Material, Layers>,
    /// The files whose blocks can be read.
    catalog: &'a Catalog,
}

/// `ending`, and those without which its `layer` cannot be probed.
fn needed_for(ending: Material, layer: Layer) -> BTreeSet<Material> {
    let mut needed = Material::with_successors([ending]);
    if layer == Layer::Wdl {
        // A probe of WDL tries captures alone, and each of those promotes at most one pawn.
        needed.retain(|next| {
            let captures = ending.piece_count() - next.piece_count();
            *next == ending || (captures > 0 && ending.pawn_count() <= next.pawn_count() + captures)
        });
    }
    needed
}

impl<'a> Installed<'a> {
    pub fn new(tables: &dyn Tablebase, catalog: &'a Catalog) -> Result<Self> {
        let endings = tables.endings()?.into_iter();
        let layers = endings.map(|info| (info.ending, info.layers)).collect();
        Ok(Self { layers, catalog })
    }

    pub fn has(&self, ending: Material, layer: Layer) -> bool {
        let has = |layer| (self.layers.get(&ending)).is_some_and(|layers| layers.contains(layer));
        has(layer) && (has(Layer::Wdl) || self.stands_alone(ending, layer))
    }

    fn has_blocks(&self, ending: Material, layer: Layer) -> bool {
        let has = |layer| self.codecs(ending, layer).next().is_some();
        has(layer) && (has(Layer::Wdl) || self.stands_alone(ending, layer))
    }

    /// Whether its blocks are read with no WDL.
    fn stands_alone(&self, ending: Material, layer: Layer) -> bool {
        layer == Layer::Dtm && self.codecs(ending, layer).any(|it| it == Codec::Standalone)
    }

    /// Whether its blocks take a model to decode.
    pub fn is_modelled(&self, ending: Material, layer: Layer) -> bool {
        (self.codecs(ending, layer)).any(|codec| !matches!(codec, Codec::Lz4 | Codec::Constant))
    }

    fn codecs(&self, ending: Material, layer: Layer) -> impl Iterator<Item = Codec> {
        let table = self.catalog.entry(ending).and_then(|it| it.table(layer));
        (table.into_iter().flat_map(|table| table.streams())).map(|stream| stream.codec)
    }

    /// How the tables give `layer` of `ending`, unless they do not or solving it is quicker.
    pub fn origin(&self, ending: Material, layer: Layer) -> Option<Origin> {
        if !self.has(ending, layer) {
            return None;
        }
        let needed = needed_for(ending, layer);
        // DTZ looks past a capture or promotion for the outcome alone.
        let layer_of = |next| match layer == Layer::Dtz && next != ending {
            true => Layer::Wdl,
            false => layer,
        };
        let has_all = needed.iter().all(|&it| self.has(it, layer_of(it)));
        let has_all_blocks = needed.iter().all(|&it| self.has_blocks(it, layer_of(it)));
        // A modelled distance takes longer to decode than to solve, until the ending has many stages.
        let is_large = ending.piece_count() + ending.pawn_count().min(1) > 5;
        let is_quick = layer == Layer::Dtm && !self.is_modelled(ending, layer);
        match layer {
            Layer::Wdl if self.has_blocks(ending, layer) => Some(Origin::Blocks(layer)),
            Layer::Wdl => has_all.then_some(Origin::Probes(layer)),
            _ if has_all_blocks => (is_large || is_quick).then_some(Origin::Blocks(layer)),
            Layer::Dtm if is_large && needed.iter().all(|&it| self.has(it, Layer::Wdl)) => {
                has_all.then_some(Origin::Probes(layer))
            }
            // A probe's DTZ may be Syzygy's, which is rounded.
            _ => None,
        }
    }
}
