//! Gathering a table's layers, and putting them in place.

use std::path::Path;

use endbase_core::format::{FileId, Header, Stream};
use endbase_core::{Error, Layers, Material, Result, Statistics};
use endbase_folder::manifest::publish_table;
use endbase_folder::writing::{Workshop, is_taken};
use endbase_folder::{DiskTable, open_table, space};

use crate::pack::{Cells, EncodedStream, Packing, pack_layer, write_table};

/// Refuses a table that would lose something if it were written anew from its known sections.
pub(super) fn check_rewritable(table: &DiskTable) -> Result<()> {
    match table.header().omits_sections_of(&table.read_page(0)?) {
        true => Err(Error::unavailable(
            "it has sections of a later release of Endbase, which this one would lose",
        )),
        false => Ok(()),
    }
}

/// The streams and statistics of a table in the making.
#[derive(Default)]
pub(super) struct Parts {
    pub streams: Vec<EncodedStream>,
    pub statistics: Statistics,
}

impl Parts {
    /// Takes `layers` from `table` as they are.
    pub fn keep(&mut self, table: &DiskTable, layers: Layers, scratch: &Path) -> Result<()> {
        let statistics = table.statistics()?;
        for stream in table
            .header()
            .streams
            .iter()
            .filter(|stream| layers.contains(stream.layer))
        {
            self.streams
                .push(EncodedStream::copy_of(table, stream, scratch)?);
            if let Some(depths) = statistics.depths(stream.layer) {
                self.statistics.set(stream.layer, depths.clone());
            }
        }
        Ok(())
    }

    pub fn pack(cells: &dyn Cells, packing: &Packing) -> Result<Self> {
        let mut parts = Self {
            streams: pack_layer(cells, packing)?,
            ..Self::default()
        };
        parts.statistics.set(cells.layer(), cells.depths().clone());
        Ok(parts)
    }

    pub fn extend(&mut self, other: Self) {
        self.streams.extend(other.streams);
        self.statistics.dtz = other.statistics.dtz.or(self.statistics.dtz.take());
        self.statistics.dtm = other.statistics.dtm.or(self.statistics.dtm.take());
    }

    /// Puts the table at `path`, and beside it any layers that the file system has no room for in
    /// one file. Those come first, so that no layer is ever absent.
    pub fn install(mut self, ending: Material, workshop: &Workshop, path: &Path) -> Result<Header> {
        self.streams
            .sort_by_key(|encoded| (encoded.stream.layer, encoded.stream.side as u8));
        let streams = || self.streams.iter().map(|encoded| &encoded.stream);
        let bytes = |layer| {
            (streams()
                .filter(|it| it.layer == layer)
                .map(Stream::file_bytes))
            .sum()
        };
        let files = space::split_by_layer(
            &workshop.folder,
            streams().map(|it| it.layer).collect(),
            bytes,
        )?;
        for &layers in files.iter().skip(1) {
            let beside = path.with_file_name(space::name_beside(ending, layers));
            let other = open_table(&beside, FileId::default());
            let is_superseded = other.is_ok_and(|it| {
                it.header().ending == ending
                    && it.header().layers().without(layers).is_empty()
                    && check_rewritable(&it).is_ok()
            });
            if is_taken(&beside) && !is_superseded {
                return Err(Error::unavailable("the file is in the way").at_path(&beside));
            }
            let moved = (self.streams).extract_if(.., |it| layers.contains(it.stream.layer));
            Self::publish(
                ending,
                &Vec::from_iter(moved),
                &self.statistics,
                workshop,
                &beside,
            )?;
        }
        Self::publish(ending, &self.streams, &self.statistics, workshop, path)
    }

    /// Writes in the workshop, so that a killed run leaves nothing beside the tables.
    fn publish(
        ending: Material,
        streams: &[EncodedStream],
        statistics: &Statistics,
        workshop: &Workshop,
        path: &Path,
    ) -> Result<Header> {
        let finished = workshop.folder.join("table");
        let header = write_table(&finished, ending, streams, statistics)?;
        publish_table(&finished, path)?;
        Ok(header)
    }
}
