//! Files put together byte by byte, with none of the writer's habits or checks.

use std::collections::BTreeMap;

use endbase::format::{PAGE_BYTES, PAYLOAD_BYTES, seal_page};
use endbase::index::BLOCK_CELLS;
use endbase::{Color, Layer};

pub const CONSTANT: u16 = 0;
pub const LZ4: u16 = 1;

/// Where the header has its fields, and a section's entry its own.
pub const VERSION: usize = 8;
const SECTION_COUNT: usize = 10;
pub const CONTENT_ID: usize = 16;
pub const PAGE_COUNT: usize = 24;
pub const ENDING: usize = 32;
pub const EXTENT_OFFSET: usize = 16;
pub const EXTENT_LENGTH: usize = 24;
pub const FIRST_PAGE: usize = 32;
pub const OWN_PAGES: usize = 40;

pub fn entry(number: usize) -> usize {
    48 + 48 * number
}

#[derive(Clone, Default)]
pub struct Section {
    pub kind: u16,
    pub flags: u16,
    pub layer: u8,
    pub side: u8,
    pub codec: u16,
    pub order: String,
    /// A stream's model, or the whole extent of another section.
    pub model: Vec<u8>,
    /// Each page's first cell and payload.
    pub pages: Vec<(u64, Vec<u8>)>,
}

impl Section {
    pub fn stream(layer: Layer, side: Color, codec: u16, order: &str) -> Self {
        let (layer, side, order) = (layer as u8, side as u8, order.to_owned());
        Self {
            kind: 1,
            layer,
            side,
            codec,
            order,
            ..Self::default()
        }
    }

    pub fn constant(layer: Layer, side: Color, order: &str, value: u16) -> Self {
        Self {
            model: value.to_le_bytes().to_vec(),
            ..Self::stream(layer, side, CONSTANT, order)
        }
    }

    pub fn statistics(layer: Layer, bytes: &[u8]) -> Self {
        Self {
            kind: 2,
            layer: layer as u8,
            model: bytes.to_vec(),
            ..Self::default()
        }
    }

    /// Gives it pages with these records, by block. The blocks between get empty records where
    /// these fit in the page, and else none.
    pub fn with_records(self, records: &BTreeMap<u64, Vec<u8>>) -> Self {
        self.with_spelled_records(records, varint)
    }

    /// The same, with `spell` to write each length.
    pub fn with_spelled_records(
        mut self,
        records: &BTreeMap<u64, Vec<u8>>,
        spell: impl Fn(u64) -> Vec<u8>,
    ) -> Self {
        let (mut first_block, mut next_block, mut page) = (0, 0, vec![0, 0]);
        let mut turn = |page: &mut Vec<u8>, block: u64, carried: usize| {
            let full = std::mem::replace(page, (carried as u16).to_le_bytes().to_vec());
            self.pages.push((first_block * BLOCK_CELLS as u64, full));
            first_block = block;
        };
        for (&block, record) in records {
            let length = spell(record.len() as u64);
            match page.len() + (block - next_block) as usize {
                start if start + length.len() <= PAYLOAD_BYTES => page.resize(start, 0),
                _ => turn(&mut page, block, 0),
            }
            page.extend(length);
            next_block = block + 1;
            let mut rest = &record[..];
            loop {
                page.extend(
                    rest.split_off(..rest.len().min(PAYLOAD_BYTES - page.len()))
                        .unwrap(),
                );
                if rest.is_empty() {
                    break;
                }
                turn(&mut page, next_block, rest.len().min(PAYLOAD_BYTES - 2));
            }
        }
        turn(&mut page, 0, 0);
        self
    }

    fn extent(&self) -> Vec<u8> {
        let index = self.pages.iter().flat_map(|(first, _)| first.to_le_bytes());
        self.model.iter().copied().chain(index).collect()
    }
}

pub fn varint(number: u64) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

#[derive(Clone)]
pub struct Draft {
    pub ending: String,
    pub sections: Vec<Section>,
    /// Puts the pages first and in reverse, each extent across a page's end, and noise between.
    pub scattered: bool,
}

impl Draft {
    pub fn new(ending: impl ToString, sections: impl IntoIterator<Item = Section>) -> Self {
        let (ending, sections) = (ending.to_string(), sections.into_iter().collect());
        Self {
            ending,
            sections,
            scattered: false,
        }
    }

    pub fn with(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.edited(|_| {})
    }

    /// The file, with `edit` made to its payload space before the checksums are written.
    pub fn edited(&self, edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut space = vec![0; entry(self.sections.len())];
        put(&mut space, 0, b"\x89EBT\r\n\x1a\n\x01\0");
        put(
            &mut space,
            SECTION_COUNT,
            &(self.sections.len() as u16).to_le_bytes(),
        );
        put(&mut space, ENDING, self.ending.as_bytes());
        for (number, section) in self.sections.iter().enumerate() {
            let [kind, flags, codec] =
                [section.kind, section.flags, section.codec].map(u16::to_le_bytes);
            let fields = [kind, flags, [section.layer, section.side], codec];
            put(&mut space, entry(number), fields.as_flattened());
            put(&mut space, entry(number) + 8, section.order.as_bytes());
        }
        if self.scattered {
            self.add_pages(&mut space);
            self.add_extents(&mut space);
        } else {
            self.add_extents(&mut space);
            self.add_pages(&mut space);
        }
        self.pad(&mut space, 0);
        let [content_id, pages] = [
            crc32fast::hash(&space).into(),
            (space.len() / PAYLOAD_BYTES) as u64,
        ];
        put_u64(
            &mut space,
            CONTENT_ID,
            content_id.wrapping_mul(0x9e37_79b9_7f4a_7c15),
        );
        put_u64(&mut space, PAGE_COUNT, pages);
        edit(&mut space);
        sealed(&space)
    }

    /// Pads until `short` bytes before the end of a page.
    fn pad(&self, space: &mut Vec<u8>, short: usize) {
        let end = (space.len() + short).next_multiple_of(PAYLOAD_BYTES) - short;
        space.resize(end, if self.scattered { 0xa5 } else { 0 });
    }

    fn add_extents(&self, space: &mut Vec<u8>) {
        for (number, section) in self.sections.iter().enumerate() {
            let extent = section.extent();
            if self.scattered {
                self.pad(space, extent.len() / 2 % 7);
            }
            let offset = space.len() as u64;
            put_u64(space, entry(number) + EXTENT_OFFSET, offset);
            put_u64(space, entry(number) + EXTENT_LENGTH, extent.len() as u64);
            space.extend(extent);
        }
    }

    fn add_pages(&self, space: &mut Vec<u8>) {
        let mut sections: Vec<_> = self.sections.iter().enumerate().collect();
        if self.scattered {
            sections.reverse();
        }
        for (number, section) in sections.into_iter().filter(|(_, s)| !s.pages.is_empty()) {
            self.pad(space, 0);
            let first_page = (space.len() / PAYLOAD_BYTES) as u64;
            put_u64(space, entry(number) + FIRST_PAGE, first_page);
            put_u64(space, entry(number) + OWN_PAGES, section.pages.len() as u64);
            for (_, payload) in &section.pages {
                space.extend(payload);
                space.resize(space.len() + PAYLOAD_BYTES - payload.len(), 0);
            }
        }
    }
}

pub fn put(bytes: &mut [u8], at: usize, field: &[u8]) {
    bytes[at..][..field.len()].copy_from_slice(field);
}

pub fn put_u64(bytes: &mut [u8], at: usize, number: u64) {
    put(bytes, at, &number.to_le_bytes());
}

fn sealed(space: &[u8]) -> Vec<u8> {
    let content_id = u64::from_le_bytes(*space[CONTENT_ID..].first_chunk().unwrap());
    let pages = (0..)
        .zip(space.chunks(PAYLOAD_BYTES))
        .map(|(number, payload)| {
            let mut page = [0; PAGE_BYTES];
            put(&mut page, 0, payload);
            seal_page(content_id, number, &mut page);
            page
        });
    pages.flatten().collect()
}
