//! The first page: what the file is, and where its sections lie.

use std::ops::Range;

use byteorder::{ByteOrder, LE};

use super::codec_number::Codec;
use super::{Extent, FileId, PAGE_BYTES, PAYLOAD_BYTES, Page, Part, Stream, check_page, seal_page};
use crate::chess::{Color, Material};
use crate::index::Layout;
use crate::{Error, Layer, Layers, Result};

pub const FORMAT_VERSION: u16 = 1;
/// The most that a reader ever holds in one piece.
pub const MAX_GUIDE_BYTES: u64 = 1 << 30;

const MAGIC: [u8; 8] = *b"\x89EBT\r\n\x1a\n";
const FIXED_BYTES: usize = 48;
const ENTRY_BYTES: usize = 48;
const NAME: Range<usize> = 32..48;
const MAX_PAGES: u64 = 1 << 48;
const MAX_STATISTICS_BYTES: u64 = 1 << 21;

const KIND_STREAM: u16 = 1;
const KIND_STATISTICS: u16 = 2;
/// A reader that does not know the section must refuse the file.
const FLAG_REQUIRED: u16 = 1;

/// Where the depth statistics of one distance layer lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatisticsSection {
    pub layer: Layer,
    pub extent: Extent,
}

/// What a file holds. Sections that this version does not know are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub ending: Material,
    pub content_id: u64,
    pub page_count: u64,
    pub streams: Vec<Stream>,
    pub statistics: Vec<StatisticsSection>,
}

/// The text before the zero bytes that pad `field`.
fn padded_text(field: &[u8]) -> &str {
    let len = field
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1);
    str::from_utf8(&field[..len]).unwrap_or_default()
}

fn ensure(holds: bool, rule: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Error::corrupt(rule))
}

impl Header {
    /// The payload bytes that a header with this many sections takes.
    pub fn encoded_len(sections: usize) -> usize {
        FIXED_BYTES + sections * ENTRY_BYTES
    }

    /// Checks and reads the first page of the file that its reader calls `file`.
    pub fn parse(page: &Page, file: FileId) -> Result<Self> {
        ensure(page.starts_with(&MAGIC), "not an Endbase table")?;
        let content_id = LE::read_u64(&page[16..]);
        let payload = check_page(content_id, 0, page)?;
        let version = LE::read_u16(&payload[8..]);
        if version != FORMAT_VERSION {
            let message = format!("format version {version} needs another release of Endbase");
            return Err(Error::corrupt(message));
        }
        let name = padded_text(&payload[NAME]);
        let ending = name.parse::<Material>().ok().filter(|ending| {
            ending.to_string() == name
                && (3..=crate::index::MAX_PIECES).contains(&ending.piece_count())
        });
        let mut header = Self {
            ending: ending.ok_or(Error::corrupt(
                "the header names no ending of 3 to 7 pieces",
            ))?,
            content_id,
            page_count: LE::read_u64(&payload[24..]),
            streams: Vec::new(),
            statistics: Vec::new(),
        };
        ensure(
            (1..=MAX_PAGES).contains(&header.page_count),
            "the page count is out of range",
        )?;
        let entries = payload
            .get(FIXED_BYTES..Self::encoded_len(LE::read_u16(&payload[10..]).into()))
            .ok_or(Error::corrupt("the sections do not fit the header"))?;
        for entry in entries.chunks_exact(ENTRY_BYTES) {
            header.add_section(entry, file)?;
        }
        let wdl_sides = header.streams_of(Layer::Wdl).count();
        if wdl_sides != 0 && wdl_sides != header.ending.sides().len() {
            // A side in a later codec costs this release the layer, and not the whole file.
            let is_wdl =
                |entry: &&[u8]| LE::read_u16(entry) == KIND_STREAM && entry[4] == Layer::Wdl as u8;
            let listed = entries.chunks_exact(ENTRY_BYTES).filter(is_wdl).count();
            ensure(listed > wdl_sides, "the WDL layer lacks a side to move")?;
            header.streams.retain(|stream| stream.layer != Layer::Wdl);
        }
        Ok(header)
    }

    fn add_section(&mut self, entry: &[u8], file: FileId) -> Result<()> {
        let [offset, len, first_page, page_count] =
            [16, 24, 32, 40].map(|at| LE::read_u64(&entry[at..]));
        let fits = |start: u64, len: u64, end: u64| start <= end && len <= end - start;
        let inside = fits(offset, len, self.page_count * PAYLOAD_BYTES as u64)
            && fits(first_page, page_count, self.page_count);
        ensure(inside, "a section lies outside the file")?;
        let extent = Extent { offset, len };
        let codec = Codec::from_number(LE::read_u16(&entry[6..]));
        match (LE::read_u16(entry), Layer::from_number(entry[4]), codec) {
            (KIND_STREAM, Some(layer), Some(codec)) => {
                let layout: Layout = padded_text(&entry[8..16]).parse().map_err(Error::corrupt)?;
                ensure(
                    layout.material() == self.ending,
                    "an order does not match the ending",
                )?;
                let side = self.ending.sides().get(usize::from(entry[5]));
                let side = *side.ok_or(Error::corrupt("a stream has no valid side to move"))?;
                ensure(
                    self.stream(layer, side).is_none(),
                    "a stream is listed twice",
                )?;
                ensure(len <= MAX_GUIDE_BYTES, "a guide is too long")?;
                ensure(page_count * 8 <= len, "a guide is shorter than its index")?;
                ensure(codec.serves(layer), "a codec does not serve its layer")?;
                let guide = extent;
                self.streams.push(Stream {
                    file,
                    layer,
                    side,
                    codec,
                    layout,
                    guide,
                    first_page,
                    page_count,
                });
            }
            (KIND_STATISTICS, Some(layer @ (Layer::Dtz | Layer::Dtm)), _) => {
                let is_new = self.statistics.iter().all(|known| known.layer != layer);
                ensure(is_new, "statistics are listed twice")?;
                ensure(len <= MAX_STATISTICS_BYTES, "the statistics are too long")?;
                self.statistics.push(StatisticsSection { layer, extent });
            }
            _ => ensure(
                LE::read_u16(&entry[2..]) & FLAG_REQUIRED == 0,
                "a required section needs a later release of Endbase",
            )?,
        }
        Ok(())
    }

    /// Writes the header over the start of the first page's payload.
    pub fn encode(&self, payload: &mut [u8]) {
        let sections = self.streams.len() + self.statistics.len();
        let payload = &mut payload[..Self::encoded_len(sections)];
        let put_text =
            |field: &mut [u8], text: String| field[..text.len()].copy_from_slice(text.as_bytes());
        payload.fill(0);
        payload[..8].copy_from_slice(&MAGIC);
        LE::write_u16_into(&[FORMAT_VERSION, sections as u16], &mut payload[8..12]);
        LE::write_u64_into(&[self.content_id, self.page_count], &mut payload[16..32]);
        put_text(&mut payload[NAME], self.ending.to_string());
        let mut entries = payload[FIXED_BYTES..].chunks_exact_mut(ENTRY_BYTES);
        for (stream, entry) in self.streams.iter().zip(&mut entries) {
            LE::write_u16(entry, KIND_STREAM);
            entry[4..6].copy_from_slice(&[stream.layer as u8, stream.side as u8]);
            LE::write_u16(&mut entry[6..], stream.codec as u16);
            put_text(&mut entry[8..16], stream.layout.to_string());
            let places = [
                stream.guide.offset,
                stream.guide.len,
                stream.first_page,
                stream.page_count,
            ];
            LE::write_u64_into(&places, &mut entry[16..]);
        }
        for (section, entry) in self.statistics.iter().zip(entries) {
            LE::write_u16(entry, KIND_STATISTICS);
            entry[4] = section.layer as u8;
            LE::write_u64_into(
                &[section.extent.offset, section.extent.len],
                &mut entry[16..32],
            );
        }
    }

    /// A first page that holds this header alone, which [`Header::parse`] reads back.
    pub fn to_page(&self) -> Page {
        let mut page = [0; PAGE_BYTES];
        self.encode(&mut page);
        seal_page(self.content_id, 0, &mut page);
        page
    }

    pub fn file_bytes(&self) -> u64 {
        self.page_count * PAGE_BYTES as u64
    }

    pub fn layers(&self) -> Layers {
        self.streams.iter().map(|stream| stream.layer).collect()
    }

    pub fn streams_of(&self, layer: Layer) -> impl Iterator<Item = &Stream> {
        self.streams
            .iter()
            .filter(move |stream| stream.layer == layer)
    }

    pub fn stream(&self, layer: Layer, side: Color) -> Option<&Stream> {
        self.streams_of(layer).find(|stream| stream.side == side)
    }

    /// The layer of a guide, a network or statistics, and where they lie.
    pub fn section(&self, part: Part) -> Option<(Layer, Extent)> {
        let guides = (self.streams.iter()).filter_map(|it| Some((it.layer, it.extent_of(part)?)));
        let statistics = (self.statistics.iter()).filter(|it| Part::Statistics(it.layer) == part);
        guides
            .chain(statistics.map(|it| (it.layer, it.extent)))
            .next()
    }

    /// The layer of `part`, and where it lies: if it is a page, with the next `more` pages.
    pub fn locate(&self, part: Part, more: u64) -> Result<(Layer, Extent)> {
        let pages = |first: u64| {
            let stream = self.streams.iter().find(|it| it.pages().contains(&first))?;
            let [offset, len] = [first, 1 + more].map(|pages| pages * PAYLOAD_BYTES as u64);
            Some((stream.layer, Extent { offset, len }))
        };
        let found = match part {
            Part::Page(first) => pages(first),
            _ => self.section(part),
        };
        found.ok_or(Error::corrupt("a page lies outside its stream"))
    }

    /// The bytes of `layer`, with its models, indexes and checksums.
    pub fn layer_bytes(&self, layer: Layer) -> u64 {
        self.streams_of(layer).map(Stream::file_bytes).sum()
    }

    /// Names what `part` belongs to, for a report of damage.
    pub fn describe(&self, part: Part) -> String {
        let has = |it: &&Stream| match part {
            Part::Page(number) => it.pages().contains(&number),
            _ => it.extent_of(part).is_some(),
        };
        (self.streams.iter().find(has)).map_or("statistics".to_owned(), Stream::to_string)
    }

    /// Names what page `number` holds, for a report of damage.
    pub fn describe_page(&self, number: u64) -> String {
        let in_stream =
            |s: &&Stream| s.pages().contains(&number) || s.guide.pages().contains(&number);
        let mut parts: Vec<String> = self
            .streams
            .iter()
            .filter(in_stream)
            .map(Stream::to_string)
            .collect();
        if self
            .statistics
            .iter()
            .any(|section| section.extent.pages().contains(&number))
        {
            parts.push("statistics".to_owned());
        }
        match parts.is_empty() {
            true => "no known section".to_owned(),
            false => parts.join(" and "),
        }
    }
}
