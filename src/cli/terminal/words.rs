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
    let word = format!("{start}{path}");
    if cfg!(windows) {
        return quoted_for_windows(&word);
    }
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(&word).unwrap_or_default().into_owned()
}

/// For PowerShell and the Command Prompt. Where they differ, as over `$`, it is for PowerShell.
fn quoted_for_windows(path: &str) -> String {
    if !path.is_empty() && (path.chars()).all(|it| it.is_alphanumeric() || r"\/:._-".contains(it)) {
        return path.to_owned();
    }
    let mut word = String::from('"');
    // A backslash would escape the last quotation mark.
    for character in path.trim_end_matches('\\').chars() {
        word.extend("$`\"“”„".contains(character).then_some('`'));
        word.push(character);
    }
    word + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_one_word_in_the_shells_of_windows() {
        for (path, word) in [
            (r"D:\Schach\Züge", r"D:\Schach\Züge"),
            (r"D:\", r"D:\"),
            (r"D:\my tables\", r#""D:\my tables""#),
            (r"D:\R&D;x", r#""D:\R&D;x""#),
            (r"D:\$(calc)", r#""D:\`$(calc)""#),
        ] {
            assert_eq!(quoted_for_windows(path), word);
        }
    }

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
