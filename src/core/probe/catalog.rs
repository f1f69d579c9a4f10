//! Which table answers for which material.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasherDefault, Hasher};

use super::EndingInfo;
use crate::chess::{Color, MAX_PIECES, Material, Position};
use crate::format::{Description, FileId, LayerTable, Orientation, StatisticsSection, Stream};
use crate::index::Placement;
use crate::{Error, Layer, Layers, Result};

/// The most pieces for which tables can be made.
pub const MAX_GENERATED_PIECES: usize = 6;

/// One multiplication, since the look-up is part of every probe and the keys are not hostile.
#[derive(Default)]
struct MaterialHasher(u64);

impl Hasher for MaterialHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        self.0 = (self.0 ^ key)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(26);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// The layers of one ending, from one file or several.
#[derive(Clone, Debug)]
pub struct Entry {
    pub ending: Material,
    tables: [Option<LayerTable>; 3],
    /// Where each kind of statistics lies.
    pub statistics: Vec<(FileId, StatisticsSection)>,
}

impl Entry {
    #[inline]
    pub fn table(&self, layer: Layer) -> Option<&LayerTable> {
        self.tables[layer as usize].as_ref()
    }

    pub fn tables(&self) -> impl Iterator<Item = &LayerTable> {
        self.tables.iter().flatten()
    }

    /// For callers that read whole blocks, which only `.ebt` files have.
    #[inline]
    pub fn stream(&self, layer: Layer, side: Color) -> Option<&Stream> {
        self.table(layer)?.stream(side)
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.tables().flat_map(LayerTable::streams)
    }

    #[inline]
    pub fn has(&self, layer: Layer) -> bool {
        self.table(layer).is_some()
    }

    pub fn layers(&self) -> Layers {
        Layer::ALL.into_iter().filter(|&it| self.has(it)).collect()
    }
}

/// An entry as one position sees it.
#[derive(Clone, Copy)]
pub struct Oriented<'a> {
    pub entry: &'a Entry,
    /// Whether the position's colours are exchanged to match the table's.
    pub flip: bool,
    /// The side to move, in the table's colours.
    pub side: Color,
}

impl<'a> Oriented<'a> {
    #[inline]
    pub fn orientation(&self) -> Orientation {
        let (flip, side) = (self.flip, self.side);
        Orientation { flip, side }
    }

    /// The `.ebt` stream of `layer` that holds `position`, and its cell there.
    #[inline]
    pub fn locate(&self, layer: Layer, position: &Position) -> Option<(&'a Stream, Placement)> {
        let stream = self.entry.stream(layer, self.side)?;
        Some((stream, stream.locate(position, self.flip)))
    }
}

/// The layers of a set of files, by material.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    /// Each ending under both colourings.
    places: HashMap<Material, usize, BuildHasherDefault<MaterialHasher>>,
    unusable: HashMap<Material, Error>,
    max_pieces: usize,
}

impl Catalog {
    /// Takes the layers of a file that no earlier one supplied, and returns them.
    pub fn add(&mut self, file: FileId, description: &Description) -> Layers {
        let ending = description.ending();
        let taken = description.layers().without(self.layers(ending));
        if taken.is_empty() {
            return taken;
        }
        let place = *self.places.entry(ending).or_insert(self.entries.len());
        if place == self.entries.len() {
            self.places.insert(ending.flipped(), place);
            self.entries.push(Entry {
                ending,
                tables: Default::default(),
                statistics: Vec::new(),
            });
        }
        let entry = &mut self.entries[place];
        for layer in taken.iter() {
            entry.tables[layer as usize] = Some(description.layer_table(file, layer));
        }
        if taken.contains(Layer::Wdl) {
            self.max_pieces = self.max_pieces.max(ending.piece_count());
        }
        for &section in description.statistics() {
            if entry
                .statistics
                .iter()
                .all(|(_, known)| known.layer != section.layer)
            {
                entry.statistics.push((file, section));
            }
        }
        taken
    }

    /// Makes `error` the answer for `ending` while it has no WDL, in place of `missing-table`.
    pub fn mark_unusable(&mut self, ending: Material, error: Error) {
        self.unusable.entry(ending).or_insert(error);
    }

    /// The endings given to [`Catalog::mark_unusable`].
    pub fn unusable(&self) -> impl Iterator<Item = (Material, &Error)> {
        self.unusable.iter().map(|(&ending, error)| (ending, error))
    }

    #[inline]
    pub fn entry(&self, material: Material) -> Option<&Entry> {
        self.entries.get(*self.places.get(&material)?)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The piece count of the largest ending with WDL, or 0.
    pub fn max_pieces(&self) -> usize {
        self.max_pieces
    }

    /// The layers at hand for `material`.
    pub fn layers(&self, material: Material) -> Layers {
        self.entry(material).map_or(Layers::NONE, Entry::layers)
    }

    /// The entry for `material` with `turn` to move.
    #[inline]
    pub fn orient(&self, material: Material, turn: Color) -> Option<Oriented<'_>> {
        let entry = self.entry(material)?;
        let Orientation { flip, side } = Orientation::of(material, turn, entry.ending);
        Some(Oriented { entry, flip, side })
    }

    /// Like [`Catalog::orient`], if the entry has WDL.
    #[inline]
    pub fn find(&self, material: Material, turn: Color) -> Option<Oriented<'_>> {
        (self.orient(material, turn)).filter(|found| found.entry.has(Layer::Wdl))
    }

    /// Like [`Catalog::find`], with an error that says what to do.
    #[inline]
    pub fn require(&self, material: Material, turn: Color) -> Result<Oriented<'_>> {
        self.find(material, turn)
            .ok_or_else(|| self.why_absent(material))
    }

    /// Why there is no answer for `material`. It allocates nothing, since searches keep asking.
    #[cold]
    pub fn why_absent(&self, material: Material) -> Error {
        let (ending, pieces) = (material.ending(), material.piece_count());
        if pieces > MAX_PIECES {
            return Error::too_many_pieces(pieces, MAX_PIECES);
        }
        match self.unusable.get(&ending) {
            Some(error) => error.clone(),
            None => Error::missing(ending, self.entry(ending).map(|_| Layer::Wdl)),
        }
    }

    /// What the endings here need and lack: by layer, each ending with the endings whose layer is
    /// absent. An ending needs its own WDL, and the WDL and DTM of all that it leads to. DTZ starts
    /// anew at each capture, so it needs no other DTZ.
    pub fn gaps(&self) -> Vec<(Layer, Material, BTreeSet<Material>)> {
        let mut found = Vec::new();
        for layer in [Layer::Wdl, Layer::Dtm] {
            let has = |ending| self.layers(ending).contains(layer);
            let mut gaps = BTreeMap::<_, BTreeSet<_>>::new();
            // Each ending comes after those that it leads to.
            for ending in Material::with_successors(self.entries.iter().map(|it| it.ending)) {
                let mut needs = BTreeSet::from_iter((!has(ending)).then_some(ending));
                ending
                    .successors()
                    .iter()
                    .for_each(|next| needs.extend(&gaps[next]));
                gaps.insert(ending, needs);
            }
            let is_user =
                |ending| has(ending) || (layer == Layer::Wdl && self.entry(ending).is_some());
            gaps.retain(|&ending, needs| is_user(ending) && !needs.is_empty());
            found.extend(
                gaps.into_iter()
                    .map(|(ending, needs)| (layer, ending, needs)),
            );
        }
        found
    }

    /// Every ending with a layer, smallest first.
    pub fn endings(&self) -> Vec<EndingInfo> {
        let describe = |entry: &Entry| EndingInfo {
            ending: entry.ending,
            layers: entry.layers(),
            bytes: entry.tables().map(LayerTable::file_bytes).sum(),
        };
        let mut endings: Vec<_> = self.entries.iter().map(describe).collect();
        endings.retain(|info| !info.layers.is_empty());
        endings.sort_by_key(|info| info.ending);
        endings
    }
}
