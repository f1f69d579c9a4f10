//! Files as people have them, read in bounded memory.

mod lines;
mod list;
mod reach;

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
pub use lines::{Lines, MAX_LINE_BYTES, TextLine};
pub use list::{Entry, PositionList};
pub use reach::Reach;

/// The first byte of gzip's signature. No text starts with it.
const GZIP: u8 = 0x1f;
const OTHER_ARCHIVES: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "unzip -p"),
    (b"BZh9", "bzcat"),
    (b"\xfd7zXZ", "xzcat"),
    (b"7z\xbc\xaf", "7z x -so"),
];

/// The text in `input`, which may be packed with gzip or zstd. UTF-16 comes out as UTF-8, and any
/// other bytes as they are. zstd's window may take up to 128 MiB, and a larger one is refused.
pub fn text<'a>(input: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let mut input = BufReader::with_capacity(1 << 16, input);
    let start = input.fill_buf()?;
    let mut archives = OTHER_ARCHIVES.iter();
    if let Some((_, unpack)) = archives.find(|(signature, _)| start.starts_with(signature)) {
        return Err(io::Error::other(format!(
            "it is packed, and not with gzip or zstd: pipe it in with `{unpack}`, or save it as text"
        )));
    }
    let unpacked: Box<dyn Read + 'a> = match start {
        [GZIP, ..] => Box::new(MultiGzDecoder::new(input)),
        // The second is a skippable frame, with which pzstd begins.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(input)?)
        }
        _ => Box::new(input),
    };
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(unpacked))
}
