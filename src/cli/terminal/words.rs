//! Words of a command line, read and written.

use std::path::Path;

/// Reads a size such as `512M` or `1.5GiB`. The units are powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let bytes = parse_size::Config::new()
        .with_binary()
        .parse_size(text.trim());
    bytes.map_err(|_| format!("{text:?} is not a size: write one like 512M or 12G"))
}

/// `path` as one word of a shell command, which no program takes for a flag.
pub fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    let start = if path.starts_with('-') { "./" } else { "" };
    let (quoter, word) = (
        shlex::Quoter::new().allow_nul(true),
        format!("{start}{path}"),
    );
    quoter.quote(&word).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_unit_is_a_power_of_1024() {
        for text in [
            "1536M",
            "1.5G",
            "1.5GB",
            "1.5GiB",
            "1.5gi",
            " 1.5 g ",
            "1610612736",
        ] {
            assert_eq!(parse_size(text), Ok(3 << 29), "{text}");
        }
        for text in ["", "G", "-1G", "1,5G", "lots", "99999999999T"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
