//! The list of a folder's files and their hashes, as `sha256sum -c` reads it.
//!
//! Whoever replaces a table keeps its line true. All other lines stay as they are, byte for byte.

use std::ops::Range;

use endbase_core::{Error, Result};

const DIGITS: usize = 64;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Sums {
    /// With their line ends.
    lines: Vec<Vec<u8>>,
}

/// The name in a line, and where its hash is. It reads `HASH  NAME`, `HASH *NAME`, and the
/// `SHA256 (NAME) = HASH` of BSD and of `sha256sum --tag`.
fn entry(line: &[u8]) -> Option<(&[u8], Range<usize>)> {
    let line = line.trim_ascii_end();
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let text = text.trim_ascii_start();
    let (name, start) = match text.strip_prefix(b"SHA256 (") {
        Some(rest) => {
            let name = rest[..rest.len().checked_sub(DIGITS)?].strip_suffix(b") = ")?;
            (name, line.len() - DIGITS)
        }
        None => {
            let name = text.get(DIGITS..)?.trim_ascii_start();
            (
                name.strip_prefix(b"*").unwrap_or(name),
                line.len() - text.len(),
            )
        }
    };
    let digits = start..start + DIGITS;
    let is_hash = line[digits.clone()].iter().all(u8::is_ascii_hexdigit);
    is_hash.then_some((name.strip_prefix(b"./").unwrap_or(name), digits))
}

impl Sums {
    pub fn parse(text: &[u8]) -> Result<Self> {
        if text.contains(&0) {
            return Err(Error::unavailable(
                "it is not a list that sha256sum reads in UTF-8",
            ));
        }
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        let lines = lines.map(Vec::from).collect();
        Ok(Self { lines })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.lines.concat()
    }

    /// Drops the lines of the files whose names are `doomed`.
    pub fn remove(&mut self, doomed: impl Fn(&[u8]) -> bool) {
        (self.lines).retain(|line| !entry(line).is_some_and(|(name, _)| doomed(name)));
    }

    pub fn set(&mut self, name: &[u8], digest: &str) {
        let mut is_listed = false;
        for line in &mut self.lines {
            if let Some((_, digits)) = entry(line).filter(|(listed, _)| *listed == name) {
                line[digits].copy_from_slice(digest.as_bytes());
                is_listed = true;
            }
        }
        if !is_listed {
            if let Some(last) = self.lines.last_mut().filter(|it| !it.ends_with(b"\n")) {
                last.push(b'\n');
            }
            self.lines
                .push([digest.as_bytes(), b"  ", name, b"\n"].concat());
        }
    }
}
