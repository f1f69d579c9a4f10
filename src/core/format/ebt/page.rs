//! A page and its checksum.

use byteorder::{ByteOrder, LE};

use super::PAGE_BYTES;
use crate::{Error, Result};

/// What is left of a page beside its CRC-32.
pub const PAYLOAD_BYTES: usize = PAGE_BYTES - 4;

pub type Page = [u8; PAGE_BYTES];
pub type Payload = [u8; PAYLOAD_BYTES];

/// The content ID and the offset go in first, so a page fails in any other file or place.
fn checksum(content_id: u64, number: u64, page: &Page) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    crc.update(&content_id.to_le_bytes());
    crc.update(&number.wrapping_mul(PAGE_BYTES as u64).to_le_bytes());
    crc.update(&page[..PAYLOAD_BYTES]);
    crc.finalize()
}

/// Writes the checksum of `page`, as page `number` of its file.
pub fn seal_page(content_id: u64, number: u64, page: &mut Page) {
    let crc = checksum(content_id, number, page);
    LE::write_u32(&mut page[PAYLOAD_BYTES..], crc);
}

/// The payload of `page`, if it is page `number` of the file with this content ID.
pub fn check_page(content_id: u64, number: u64, page: &Page) -> Result<&Payload> {
    let intact = checksum(content_id, number, page) == LE::read_u32(&page[PAYLOAD_BYTES..]);
    let payload = page.first_chunk().filter(|_| intact);
    payload.ok_or_else(|| Error::failed_page(number))
}
