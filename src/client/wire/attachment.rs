//! The daemon's list of files, as the reply to `ATTACH` has it.

use endbase_core::format::syzygy::SyzygyTable;
use endbase_core::format::{Description, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES};
use endbase_core::{Error, Layer, Material};

use super::errors::{put_error_fields, take_error_fields};
use super::fields::{Fields, malformed, put_list, put_text};
use super::{Refusal, Status};

const EBT: u8 = 0;
const SYZYGY: u8 = 1;

/// What a client needs beside the shared cache to answer by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    /// The cache's header shows another number once this list is out of date.
    pub generation: u64,
    /// Whether to read long guides as heads and parts.
    pub parts_indexes: bool,
    /// Where two supply one layer, the earlier is used.
    pub files: Vec<(FileId, Description)>,
    /// Endings whose file is damaged or gone.
    pub unusable: Vec<(Material, Error)>,
}

impl Attachment {
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.generation.to_le_bytes());
        out.extend(u32::from(self.parts_indexes).to_le_bytes());
        put_list(out, &self.files, put_file);
        put_list(out, &self.unusable, |out, (ending, error)| {
            put_text(out, &ending.to_string());
            out.push(Status::from(error.kind()).0 as u8);
            put_error_fields(out, error);
        });
    }

    pub(super) fn decode(fields: &mut Fields) -> Result<Self, Refusal> {
        Ok(Self {
            generation: fields.u64()?,
            parts_indexes: fields.u32()? & 1 == 1,
            files: fields.list(take_file)?,
            unusable: fields.list(|fields| {
                let (ending, status) = (fields.ending()?, Status(fields.u8()?.into()));
                Ok((ending, take_error_fields(fields, status)?))
            })?,
        })
    }
}

fn put_file(out: &mut Vec<u8>, (id, description): &(FileId, Description)) {
    out.extend(id.0.to_le_bytes());
    match description {
        // A header travels as a first page without the zeros that pad it.
        Description::Ebt(header) => {
            let page = header.to_page();
            let len = Header::encoded_len(header.streams.len() + header.statistics.len());
            out.push(EBT);
            out.extend((len as u16).to_le_bytes());
            out.extend(&page[..len]);
            out.extend(&page[PAYLOAD_BYTES..]);
        }
        Description::Syzygy(table) => {
            out.push(SYZYGY);
            put_text(out, &table.ending.to_string());
            out.push(table.layer as u8);
            out.extend(table.file_bytes.to_le_bytes());
            out.extend((table.guide_bytes as u32).to_le_bytes());
        }
    }
}

fn take_file(fields: &mut Fields) -> Result<(FileId, Description), Refusal> {
    let id = FileId(fields.u32()?);
    match fields.u8()? {
        EBT => Ok((id, Description::Ebt(take_header(fields)?))),
        SYZYGY => Ok((id, Description::Syzygy(take_syzygy_table(fields)?))),
        _ => Err(malformed("a file has an unknown format")),
    }
}

fn take_header(fields: &mut Fields) -> Result<Header, Refusal> {
    let len = usize::from(fields.u16()?);
    if len > PAYLOAD_BYTES {
        return Err(malformed("a table's header is longer than a page"));
    }
    let mut page = [0; PAGE_BYTES];
    page[..len].copy_from_slice(fields.bytes(len)?);
    page[PAYLOAD_BYTES..].copy_from_slice(fields.bytes(PAGE_BYTES - PAYLOAD_BYTES)?);
    Ok(Header::parse(&page, FileId(0))?)
}

fn take_syzygy_table(fields: &mut Fields) -> Result<SyzygyTable, Refusal> {
    let impossible = || malformed("a Syzygy file is out of range");
    let table = SyzygyTable {
        file: FileId(0),
        ending: fields.ending()?,
        layer: Layer::from_number(fields.u8()?).ok_or_else(impossible)?,
        file_bytes: fields.u64()?,
        guide_bytes: fields.u32()? as usize,
    };
    table.is_possible().then_some(table).ok_or_else(impossible)
}
