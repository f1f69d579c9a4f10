//! The daemon's list of files, as the reply to `ATTACH` has it.

use super::Refusal;
use super::fields::{Fields, malformed, put_error, put_list, put_text};
use crate::format::codec::Codec;
use crate::format::syzygy::SyzygyTable;
use crate::format::{Description, Extent, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES, Stream};
use crate::index::Layout;
use crate::{Error, Layer, Material};

/// What a client needs beside the shared cache to answer by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    /// The cache's header shows another number once this list is out of date.
    pub generation: u64,
    /// Where two supply one layer, the earlier is used.
    pub files: Vec<(FileId, Description)>,
    /// Endings whose file is damaged or gone.
    pub unusable: Vec<(Material, Error)>,
    /// Whether to read long guides as heads and parts.
    pub parts_indexes: bool,
}

impl Attachment {
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.generation.to_le_bytes());
        put_list(out, &self.files, put_file);
        put_list(out, &self.unusable, |out, (ending, error)| {
            put_text(out, &ending.to_string());
            put_error(out, error);
        });
        let syzygy = (0u32..)
            .zip(&self.files)
            .filter_map(|(place, file)| match file.1 {
                Description::Syzygy(table) => Some((place, table)),
                Description::Ebt(_) => None,
            });
        put_list(out, &Vec::from_iter(syzygy), |out, (place, table)| {
            out.extend(place.to_le_bytes());
            out.push(table.layer as u8);
            out.extend(table.file_bytes.to_le_bytes());
            out.extend((table.guide_bytes as u32).to_le_bytes());
        });
        let later = (0u32..).zip(&self.files).flat_map(|(place, (_, file))| {
            let streams = match file {
                Description::Ebt(header) => &header.streams[..],
                Description::Syzygy(_) => &[],
            };
            let later = streams.iter().filter(|it| it.codec.edition() > 1);
            later.map(move |stream| (place, stream))
        });
        put_list(out, &Vec::from_iter(later), |out, (place, stream)| {
            out.extend(place.to_le_bytes());
            out.extend([stream.layer as u8, stream.side as u8]);
            out.extend((stream.codec as u16).to_le_bytes());
        });
        out.extend(u32::from(self.parts_indexes).to_le_bytes());
    }

    pub(super) fn decode(fields: &mut Fields) -> Result<Self, Refusal> {
        let mut attachment = Self {
            generation: fields.u64()?,
            files: fields.list(take_file)?,
            unusable: fields.list(|fields| {
                let (ending, status) = (fields.ending()?, fields.u8()?);
                Ok((ending, fields.error(status)?))
            })?,
            parts_indexes: false,
        };
        // The first release's reply ends here.
        if !fields.0.is_empty() {
            fields.list(|fields| attachment.take_syzygy_file(fields))?;
            fields.list(|fields| attachment.take_later_codec(fields))?;
        }
        // And the second edition's here.
        attachment.parts_indexes = !fields.0.is_empty() && fields.u32()? & 1 == 1;
        Ok(attachment)
    }

    /// A stream whose codec this release does not know stays a stand-in.
    fn take_later_codec(&mut self, fields: &mut Fields) -> Result<(), Refusal> {
        let (place, named) = (fields.u32()? as usize, [fields.u8()?, fields.u8()?]);
        let codec = Codec::from_number(fields.u16()?);
        let Some((_, Description::Ebt(header))) = self.files.get_mut(place) else {
            return Err(malformed("a stream's file is out of range"));
        };
        let is_named = |it: &&mut Stream| [it.layer as u8, it.side as u8] == named;
        for stream in header.streams.iter_mut().filter(is_named) {
            stream.codec = (codec.filter(|it| it.serves(stream.layer))).unwrap_or(stream.codec);
        }
        Ok(())
    }

    fn take_syzygy_file(&mut self, fields: &mut Fields) -> Result<(), Refusal> {
        let impossible = || malformed("a Syzygy file is out of range");
        let (_, description) = self
            .files
            .get_mut(fields.u32()? as usize)
            .ok_or_else(impossible)?;
        let table = SyzygyTable {
            file: FileId(0),
            ending: description.ending(),
            layer: Layer::from_number(fields.u8()?).ok_or_else(impossible)?,
            file_bytes: fields.u64()?,
            guide_bytes: fields.u32()? as usize,
        };
        *description = Description::Syzygy(
            Some(table)
                .filter(SyzygyTable::is_possible)
                .ok_or_else(impossible)?,
        );
        Ok(())
    }
}

/// A header with the file's layer, whose guides are never in the cache. A client that cannot read
/// the file then misses, and so asks over the socket.
fn stand_in(table: &SyzygyTable) -> Header {
    let stream = |&side| Stream {
        file: FileId(0),
        layer: table.layer,
        side,
        codec: Codec::Constant,
        layout: Layout::standard(table.ending),
        guide: Extent { offset: 0, len: 2 },
        first_page: 0,
        page_count: 0,
    };
    Header {
        ending: table.ending,
        content_id: 0,
        page_count: 1,
        streams: table.ending.sides().iter().map(stream).collect(),
        statistics: Vec::new(),
    }
}

/// A header travels as a first page without the zeros that pad it.
fn put_file(out: &mut Vec<u8>, (id, description): &(FileId, Description)) {
    let mut header = match description {
        Description::Ebt(header) => header.clone(),
        Description::Syzygy(table) => stand_in(table),
    };
    // A client would take the layer for absent if it did not know the codec. So it misses instead.
    for stream in &mut header.streams {
        if stream.codec.edition() > 1 {
            stream.codec = Codec::Lz4;
        }
    }
    let page = header.to_page();
    let len = Header::encoded_len(header.streams.len() + header.statistics.len());
    out.extend(id.0.to_le_bytes());
    out.extend((len as u16).to_le_bytes());
    out.extend(&page[..len]);
    out.extend(&page[PAYLOAD_BYTES..]);
}

fn take_file(fields: &mut Fields) -> Result<(FileId, Description), Refusal> {
    let (id, len) = (FileId(fields.u32()?), usize::from(fields.u16()?));
    if len > PAYLOAD_BYTES {
        return Err(malformed("a table's header is longer than a page"));
    }
    let mut page = [0; PAGE_BYTES];
    page[..len].copy_from_slice(fields.bytes(len)?);
    page[PAYLOAD_BYTES..].copy_from_slice(fields.bytes(PAGE_BYTES - PAYLOAD_BYTES)?);
    Ok((id, Description::Ebt(Header::parse(&page, FileId(0))?)))
}
