//! Pages of *records*, for codecs that turn each block into a string of bytes.
//!
//! A page starts with two bytes that count the bytes carried over from the page before. Records
//! follow, each a length and that many bytes. Only a record's bytes run on into the next page, so
//! that little of a page is padding.

use super::{Guide, PAYLOAD_BYTES, PageSource, Racy, Stream, varint};
use crate::index::BLOCK_CELLS;
use crate::{Error, Result};

const CARRY_BYTES: usize = 2;
const ROOM: usize = PAYLOAD_BYTES - CARRY_BYTES;
pub const MAX_RECORD_BYTES: usize = (1 << 14) - 1;
/// Most records are no longer, and need not have room cleared for the longest.
const SHORT_RECORD_BYTES: usize = 1024;

fn broken() -> Error {
    Error::corrupt("a record runs past its page")
}

/// Takes a record's length off the front of `rest`.
#[inline]
fn take_length(rest: &mut Racy) -> Option<u64> {
    let (low, high) = (rest.u8(0), rest.u8(1));
    let (length, bytes) = match (low, high) {
        (..0x80, _) => (low.into(), 1),
        (_, ..0x80) => (u64::from(low & 0x7f) | u64::from(high) << 7, 2),
        _ => {
            let start: [u8; 10] = rest.array(0);
            let mut unread = &start[..];
            (varint::read(&mut unread)?, start.len() - unread.len())
        }
    };
    *rest = rest.split_at_checked(bytes)?.1;
    Some(length)
}

/// The length of the page's record number `skip`, and the part of it that the page holds.
fn find_record(payload: Racy, skip: u64) -> Option<(usize, Racy)> {
    let mut rest = (payload.split_at_checked(CARRY_BYTES + usize::from(payload.u16(0))))?.1;
    for _ in 0..skip {
        let len = take_length(&mut rest)?;
        rest = rest.split_at_checked(usize::try_from(len).ok()?)?.1;
    }
    let len = take_length(&mut rest).filter(|&len| len <= MAX_RECORD_BYTES as u64)? as usize;
    Some((len, rest.take(len)))
}

/// Calls `decode` on a copy of the record of `block`, without allocating.
#[inline]
pub(super) fn with_record<R>(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
    mut decode: impl FnMut(&[u8]) -> Result<R>,
) -> Result<R> {
    let span = guide.find(source, stream, block * BLOCK_CELLS as u64)?;
    let skip = block - span.cells.start / BLOCK_CELLS as u64;
    let mut short = [0; SHORT_RECORD_BYTES];
    let copied = source.with_item(stream.page_item(span.page), |payload| {
        let (len, bytes) = find_record(payload, skip).ok_or_else(broken)?;
        let room = short.get_mut(..len).filter(|_| bytes.len() == len);
        Ok::<_, Error>(room.map(|room| bytes.copy_to(room)).map(|()| len))
    })??;
    match copied {
        Some(len) => decode(&short[..len]),
        None => with_long_record(source, stream, span.page, skip, decode),
    }
}

#[inline(never)]
fn with_long_record<R>(
    source: &impl PageSource,
    stream: &Stream,
    mut page: u64,
    skip: u64,
    mut decode: impl FnMut(&[u8]) -> Result<R>,
) -> Result<R> {
    let mut joined = [0; MAX_RECORD_BYTES];
    let start = source.with_item(stream.page_item(page), |payload| {
        let (len, bytes) = find_record(payload, skip)?;
        bytes.copy_to(&mut joined[..bytes.len()]);
        Some((len, bytes.len()))
    })?;
    let (len, mut filled) = start.ok_or_else(broken)?;
    while filled < len {
        page += 1;
        if !stream.pages().contains(&page) {
            return Err(broken());
        }
        let take = (len - filled).min(ROOM);
        let carried = source.with_item(stream.page_item(page), |payload| {
            (payload.skip(CARRY_BYTES)).copy_to(&mut joined[filled..][..take]);
            usize::from(payload.u16(0))
        })?;
        if carried != take {
            return Err(Error::corrupt(
                "a page carries over the wrong number of bytes",
            ));
        }
        filled += take;
    }
    decode(&joined[..len])
}

/// Lays out the records of consecutive blocks, from block 0.
pub struct RecordWriter {
    keep_whole: bool,
    next_block: u64,
    first_cell: u64,
    page: Vec<u8>,
}

impl RecordWriter {
    /// With `keep_whole`, a record that can fit one page is never split, so it costs one read.
    pub fn new(keep_whole: bool) -> Self {
        Self {
            keep_whole,
            next_block: 0,
            first_cell: 0,
            page: vec![0; CARRY_BYTES],
        }
    }

    /// Adds the next block's record. `emit` gets each full page, after its first cell.
    ///
    /// # Panics
    /// If the record has more than 16,383 bytes.
    pub fn push<E>(
        &mut self,
        mut record: &[u8],
        emit: &mut impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        assert!(record.len() <= MAX_RECORD_BYTES, "a record is too long");
        let length_bytes = if record.len() < 0x80 { 1 } else { 2 };
        let whole = length_bytes + record.len();
        let needed = if self.keep_whole && whole <= ROOM {
            whole
        } else {
            length_bytes
        };
        if self.page.len() + needed > PAYLOAD_BYTES {
            self.turn_page(0, emit)?;
        }
        varint::write(&mut self.page, record.len() as u64);
        self.next_block += 1;
        loop {
            let (here, rest) = record.split_at(record.len().min(PAYLOAD_BYTES - self.page.len()));
            self.page.extend_from_slice(here);
            if rest.is_empty() {
                return Ok(());
            }
            self.turn_page(rest.len().min(ROOM), emit)?;
            record = rest;
        }
    }

    /// Emits the last page, which may be short.
    pub fn finish<E>(self, emit: &mut impl FnMut(u64, &[u8]) -> Result<(), E>) -> Result<(), E> {
        emit(self.first_cell, &self.page)
    }

    fn turn_page<E>(
        &mut self,
        carry: usize,
        emit: &mut impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        emit(self.first_cell, &self.page)?;
        self.first_cell = self.next_block * BLOCK_CELLS as u64;
        self.page.clear();
        self.page.extend((carry as u16).to_le_bytes());
        Ok(())
    }
}
