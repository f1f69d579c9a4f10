//! The page checksums that make a Syzygy file safe to read, as `spec/seal.md` defines them.

use byteorder::{ByteOrder, LE};

use super::head::ensure;
use crate::Result;
use crate::format::{PAGE_BYTES, ReadAt};

const VERSION: u32 = 1;

/// What a seal says of itself. Its entries follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SealHeader {
    /// The length and the checksum of the file that it seals.
    pub file_bytes: u64,
    pub checksum: [u8; 16],
    pub entries_crc: u32,
}

impl SealHeader {
    pub const BYTES: usize = 48;
    pub const MAGIC: [u8; 8] = *b"\x89EBS\r\n\x1a\n";

    /// Reads the header, and checks that `seal` is as long as it says.
    pub fn read(seal: &impl ReadAt) -> Result<Self> {
        let mut bytes = [0; Self::BYTES];
        seal.read_at(&mut bytes, 0)?;
        let header = Self {
            file_bytes: LE::read_u64(&bytes[16..]),
            checksum: std::array::from_fn(|at| bytes[24 + at]),
            entries_crc: LE::read_u32(&bytes[40..]),
        };
        ensure(
            header.to_bytes() == bytes,
            "it is damaged, or is no seal that this release reads",
        )?;
        let end = Self::BYTES as u64 + header.entry_bytes();
        ensure(seal.size()? == end, "it has the wrong length")?;
        Ok(header)
    }

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut header = [0; Self::BYTES];
        header[..8].copy_from_slice(&Self::MAGIC);
        LE::write_u32_into(&[VERSION, PAGE_BYTES as u32], &mut header[8..16]);
        LE::write_u64(&mut header[16..], self.file_bytes);
        header[24..40].copy_from_slice(&self.checksum);
        LE::write_u32(&mut header[40..], self.entries_crc);
        let crc = crc32fast::hash(&header[..44]);
        LE::write_u32(&mut header[44..], crc);
        header
    }

    /// The length of all its entries.
    pub fn entry_bytes(&self) -> u64 {
        4 * self.file_bytes.div_ceil(PAGE_BYTES as u64)
    }

    /// The entries for `pages`, which start with page `first` of the file with this checksum.
    pub fn entries(checksum: &[u8; 16], first: u64, pages: &[u8]) -> Vec<u8> {
        let entry = |(number, page): (u64, &[u8])| {
            let mut crc = crc32fast::Hasher::new();
            crc.update(checksum);
            crc.update(&(number * PAGE_BYTES as u64).to_le_bytes());
            crc.update(page);
            crc.finalize().to_le_bytes()
        };
        (first..)
            .zip(pages.chunks(PAGE_BYTES))
            .flat_map(entry)
            .collect()
    }

    /// The numbers of those of `pages` that do not match `seal`. They start with page `first`.
    pub fn failures(&self, seal: &impl ReadAt, first: u64, pages: &[u8]) -> Result<Vec<u64>> {
        let found = Self::entries(&self.checksum, first, pages);
        let mut sealed = vec![0; found.len()];
        seal.read_at(&mut sealed, Self::BYTES as u64 + 4 * first)?;
        let pairs = (first..).zip(found.chunks(4).zip(sealed.chunks(4)));
        Ok(pairs
            .filter(|(_, pair)| pair.0 != pair.1)
            .map(|it| it.0)
            .collect())
    }
}
