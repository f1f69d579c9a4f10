use std::io::{self, BufRead, BufReader, Read};

/// The longest line that is read. The moves of the longest possible game take a tenth of it.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// A line without its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextLine {
    /// At most [`MAX_LINE_BYTES`].
    pub bytes: Vec<u8>,
    /// Whether the line went on past that. The rest of it is passed over.
    pub is_cut: bool,
}

/// Lines that end in LF, CRLF or a lone CR. Each is given as soon as its end has been read.
pub struct Lines<R> {
    input: BufReader<R>,
    follows_cr: bool,
    is_skipping: bool,
}

fn line_end(bytes: &[u8]) -> Option<usize> {
    bytes.iter().position(|byte| matches!(byte, b'\r' | b'\n'))
}

impl<R: Read> Lines<R> {
    /// Reads `input` as it is. [`text`](super::text) unpacks and decodes.
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            follows_cr: false,
            is_skipping: false,
        }
    }

    /// The lines that are here already, so that asking for them will not wait.
    pub(super) fn ready(&self) -> impl Iterator<Item = &[u8]> {
        let (mut waiting, mut follows_cr) = (self.input.buffer(), self.follows_cr);
        std::iter::from_fn(move || {
            waiting = &waiting[usize::from(follows_cr && waiting.starts_with(b"\n"))..];
            let (line, rest) = waiting.split_at(line_end(waiting).filter(|_| !self.is_skipping)?);
            (waiting, follows_cr) = (&rest[1..], rest[0] == b'\r');
            Some(line)
        })
    }

    fn read(&mut self) -> io::Result<Option<TextLine>> {
        let mut bytes = Vec::new();
        loop {
            let waiting = self.input.fill_buf()?;
            if waiting.is_empty() {
                let is_cut = false;
                return Ok((!bytes.is_empty()).then_some(TextLine { bytes, is_cut }));
            } else if std::mem::take(&mut self.follows_cr) && waiting[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = line_end(waiting);
            let len = end.unwrap_or(waiting.len());
            if !self.is_skipping {
                bytes.extend_from_slice(&waiting[..len]);
            }
            self.follows_cr = waiting.get(len) == Some(&b'\r');
            self.input.consume(len + usize::from(end.is_some()));
            let is_cut = bytes.len() > MAX_LINE_BYTES;
            if self.is_skipping {
                self.is_skipping = end.is_none();
            } else if is_cut || end.is_some() {
                bytes.truncate(MAX_LINE_BYTES);
                self.is_skipping = end.is_none();
                return Ok(Some(TextLine { bytes, is_cut }));
            }
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<TextLine>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::text;

    #[test]
    fn lines_are_the_same_in_any_encoding_and_wherever_a_read_ends() {
        let written = "\u{feff}a\r\n\nb\u{1fa00}\rc\nd";
        let utf16 = |unit: fn(u16) -> [u8; 2]| written.encode_utf16().flat_map(unit).collect();
        let encodings: [Vec<u8>; 3] = [
            written[3..].into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for bytes in encodings {
            for (first, rest) in (0..bytes.len()).map(|cut| bytes.split_at(cut)) {
                let lines = Lines::new(text(first.chain(rest)).unwrap());
                let read: Vec<_> = lines.map(|line| line.unwrap().bytes).collect();
                assert_eq!(read, ["a", "", "b\u{1fa00}", "c", "d"].map(str::as_bytes));
            }
        }
    }

    #[test]
    fn a_long_line_is_cut_before_its_end_is_read_and_the_next_is_whole() {
        assert!(Lines::new(io::repeat(b'x')).next().unwrap().unwrap().is_cut);
        for extra in [0, 1, 200_000] {
            let long = io::repeat(b'x').take((MAX_LINE_BYTES + extra) as u64);
            let lines = Lines::new(long.chain(&b"\r\nnext"[..])).map(Result::unwrap);
            let sizes: Vec<_> = lines.map(|line| (line.bytes.len(), line.is_cut)).collect();
            assert_eq!(sizes, [(MAX_LINE_BYTES, extra > 0), (4, false)]);
        }
    }
}
