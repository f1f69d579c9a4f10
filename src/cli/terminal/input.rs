//! Lines of text, whatever system wrote them.

use std::io::{self, BufRead, BufReader, Read};

/// Gives UTF-16 as UTF-8, and any other bytes as they are. Windows PowerShell writes UTF-16.
struct Transcoder<R> {
    input: R,
    encoding: Encoding,
    raw: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
}

#[derive(Clone, Copy)]
enum Encoding {
    Undecided,
    Bytes,
    Utf16(fn([u8; 2]) -> u16),
}

impl<R: Read> Transcoder<R> {
    /// Converts what one more read brings, and says whether more may follow.
    fn refill(&mut self) -> io::Result<bool> {
        let mut chunk = [0; 1 << 14];
        let len = self.input.read(&mut chunk)?;
        self.raw.extend_from_slice(&chunk[..len]);
        if let Encoding::Undecided = self.encoding {
            self.encoding = match self.raw[..] {
                [0xff, 0xfe, ..] => Encoding::Utf16(u16::from_le_bytes),
                [0xfe, 0xff, ..] => Encoding::Utf16(u16::from_be_bytes),
                [0xff | 0xfe] if len > 0 => return Ok(true),
                _ => Encoding::Bytes,
            };
        }
        self.ready = io::Cursor::new(match self.encoding {
            Encoding::Utf16(unit) => {
                let pairs = self.raw.as_chunks().0.iter();
                let mut units: Vec<u16> = pairs.map(|&pair| unit(pair)).collect();
                // The first half of a surrogate pair waits for the second.
                units.pop_if(|last| len > 0 && (0xd800..0xdc00).contains(last));
                self.raw.drain(..2 * units.len());
                String::from_utf16_lossy(&units).into_bytes()
            }
            _ => std::mem::take(&mut self.raw),
        });
        Ok(len > 0)
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && self.refill()? {}
        self.ready.read(buffer)
    }
}

/// Lines as bytes, each with its LF, CRLF or lone CR.
pub struct Lines<R>(BufReader<Transcoder<R>>);

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self(BufReader::new(Transcoder {
            input,
            encoding: Encoding::Undecided,
            raw: Vec::new(),
            ready: io::Cursor::default(),
        }))
    }

    /// Whether the next line is here already, so that asking for it will not wait.
    pub fn is_ready(&self) -> bool {
        self.0.buffer().contains(&b'\n')
    }

    fn read_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        loop {
            let waiting = self.0.fill_buf()?;
            let ended = line.ends_with(b"\r") && !waiting.starts_with(b"\n");
            if ended || waiting.is_empty() {
                return Ok(line);
            }
            let end = waiting.iter().position(|byte| b"\r\n".contains(byte));
            let len = end.map_or(waiting.len(), |end| end + 1);
            line.extend_from_slice(&waiting[..len]);
            self.0.consume(len);
            if line.ends_with(b"\n") {
                return Ok(line);
            }
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.read_line();
        line.map(|line| (!line.is_empty()).then_some(line))
            .transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_in_any_encoding_and_wherever_a_read_ends() {
        let lines = ["\u{feff}a\r\n", "\n", "b\u{1fa00}\r", "c\n", "d"];
        let text = lines.concat();
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        let encodings: [Vec<u8>; 3] = [
            text.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for bytes in encodings {
            for (first, rest) in (0..bytes.len()).map(|cut| bytes.split_at(cut)) {
                let read: Vec<_> = Lines::new(first.chain(rest)).map(Result::unwrap).collect();
                assert_eq!(read, lines.map(str::as_bytes));
            }
        }
    }
}
