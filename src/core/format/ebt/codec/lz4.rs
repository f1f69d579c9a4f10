//! The plain codec: a record is an LZ4 block of the cells' low bytes, then their high bytes if
//! any is set. A record of at most two bytes is the value of every cell.

use crate::format::Block;
use crate::index::BLOCK_CELLS;
use crate::{Error, Result};

type Planes = [u8; 2 * BLOCK_CELLS];

pub fn encode(values: &Block) -> Vec<u8> {
    let (any, all) = values
        .iter()
        .fold((0, !0), |(any, all), value| (any | value, all & value));
    if any == all {
        let len = (16 - any.leading_zeros()).div_ceil(8);
        return any.to_le_bytes()[..len as usize].to_vec();
    }
    let mut planes: Planes = [0; _];
    let (low, high) = planes.split_at_mut(BLOCK_CELLS);
    for ((value, low), high) in values.iter().zip(low).zip(high) {
        [*low, *high] = value.to_le_bytes();
    }
    lz4_flex::block::compress(&planes[..if any > 0xff { 2 } else { 1 } * BLOCK_CELLS])
}

fn uniform(record: &[u8]) -> Option<u16> {
    match *record {
        [] => Some(0),
        [low] => Some(low.into()),
        [low, high] => Some(u16::from_le_bytes([low, high])),
        _ => None,
    }
}

/// Calls `read` on the low bytes and, if the record has them, the high bytes.
fn with_planes<R>(record: &[u8], read: impl FnOnce(&[u8], &[u8]) -> R) -> Result<R> {
    let mut planes: Planes = [0; _];
    match lz4_flex::block::decompress_into(record, &mut planes) {
        Ok(len) if len == BLOCK_CELLS || len == planes.len() => {
            Ok(read(&planes[..BLOCK_CELLS], &planes[BLOCK_CELLS..len]))
        }
        _ => Err(Error::corrupt("an LZ4 record does not give a block")),
    }
}

pub fn decode(record: &[u8], values: &mut Block) -> Result<()> {
    if let Some(value) = uniform(record) {
        values.fill(value);
        return Ok(());
    }
    with_planes(record, |low, high| {
        values
            .iter_mut()
            .zip(low)
            .for_each(|(value, &low)| *value = low.into());
        values
            .iter_mut()
            .zip(high)
            .for_each(|(value, &high)| *value |= u16::from(high) << 8);
    })
}

pub fn decode_cell(record: &[u8], offset: usize) -> Result<u16> {
    let cell = |low: &[u8], high: &[u8]| {
        u16::from_le_bytes([low[offset], *high.get(offset).unwrap_or(&0)])
    };
    uniform(record).map_or_else(|| with_planes(record, cell), Ok)
}
