//! Which stream answers for which material.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::EndingInfo;
use crate::chess::{Color, Material, Position};
use crate::format::{FileId, Header, StatisticsSection, Stream};
use crate::index::Placement;
use crate::{Error, ErrorKind, Layer, Layers, Result};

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

/// The streams of one ending, from one file or several.
#[derive(Clone, Debug)]
pub struct Entry {
    pub ending: Material,
    streams: [[Option<Stream>; 2]; 3],
    /// Where each kind of statistics lies.
    pub statistics: Vec<(FileId, StatisticsSection)>,
}

impl Entry {
    #[inline]
    pub fn stream(&self, layer: Layer, side: Color) -> Option<&Stream> {
        self.streams[layer as usize][side as usize].as_ref()
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().flatten().flatten()
    }

    #[inline]
    pub fn has(&self, layer: Layer) -> bool {
        self.streams[layer as usize].iter().any(Option::is_some)
    }

    pub fn layers(&self) -> Layers {
        self.streams().map(|stream| stream.layer).collect()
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
    /// The stream of `layer` that holds `position`, and its cell there.
    #[inline]
    pub fn locate(&self, layer: Layer, position: &Position) -> Option<(&'a Stream, Placement)> {
        let stream = self.entry.stream(layer, self.side)?;
        Some((
            stream,
            stream
                .layout
                .locate(stream.layout.squares(position, self.flip)),
        ))
    }
}

/// The streams of a set of files, by material.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    /// Each ending under both colourings.
    places: HashMap<Material, usize, BuildHasherDefault<MaterialHasher>>,
    unusable: HashMap<Material, Error>,
}

impl Catalog {
    /// Takes the layers of `header` that no earlier file supplied, and returns them.
    pub fn add(&mut self, file: FileId, header: &Header) -> Layers {
        let ending = header.ending;
        let place = *self.places.entry(ending).or_insert(self.entries.len());
        if place == self.entries.len() {
            self.places.insert(ending.flipped(), place);
            self.entries.push(Entry {
                ending,
                streams: Default::default(),
                statistics: Vec::new(),
            });
        }
        let entry = &mut self.entries[place];
        let taken = header.layers().without(entry.layers());
        for stream in header
            .streams
            .iter()
            .filter(|stream| taken.contains(stream.layer))
        {
            entry.streams[stream.layer as usize][stream.side as usize] =
                Some(Stream { file, ..*stream });
        }
        for &section in &header.statistics {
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

    /// The layers at hand for `material`.
    pub fn layers(&self, material: Material) -> Layers {
        self.entry(material).map_or(Layers::NONE, Entry::layers)
    }

    /// The table for `material` with `turn` to move, if it has WDL.
    #[inline]
    pub fn find(&self, material: Material, turn: Color) -> Option<Oriented<'_>> {
        let entry = self.entry(material).filter(|entry| entry.has(Layer::Wdl))?;
        let flip = entry.ending != material || (turn == Color::Black && material.is_symmetric());
        Some(Oriented {
            entry,
            flip,
            side: if flip { !turn } else { turn },
        })
    }

    /// Like [`Catalog::find`], with an error that says what to do.
    #[inline]
    pub fn require(&self, material: Material, turn: Color) -> Result<Oriented<'_>> {
        self.find(material, turn)
            .ok_or_else(|| self.why_absent(material))
    }

    /// Why there is no answer for `material`.
    #[cold]
    pub fn why_absent(&self, material: Material) -> Error {
        let (ending, pieces) = (material.ending(), material.piece_count());
        if let Some(error) = self.unusable.get(&ending) {
            return error.clone();
        }
        if pieces > MAX_GENERATED_PIECES {
            let message = format!(
                "the position has {pieces} pieces, and tables go up to {MAX_GENERATED_PIECES}"
            );
            return Error::new(ErrorKind::TooManyPieces, message);
        }
        let what = if self.entry(ending).is_some() {
            "WDL layer"
        } else {
            "table"
        };
        let message =
            format!("no {what} for {ending}: make it with `endbase generate {ending} --dir DIR`");
        Error::new(ErrorKind::MissingTable, message)
    }

    /// Every ending with a layer, smallest first.
    pub fn endings(&self) -> Vec<EndingInfo> {
        let describe = |entry: &Entry| EndingInfo {
            ending: entry.ending,
            layers: entry.layers(),
            bytes: entry.streams().map(Stream::file_bytes).sum(),
        };
        let mut endings: Vec<_> = self.entries.iter().map(describe).collect();
        endings.retain(|info| !info.layers.is_empty());
        endings.sort_by_key(|info| info.ending);
        endings
    }
}
