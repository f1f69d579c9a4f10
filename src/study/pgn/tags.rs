//! The tags that say what game is played, and from where.

use endbase_core::chess::fen::Fields;
use shakmaty::Chess;

use crate::notation::excerpt;
use crate::notation::full_game::read_full_fen;

/// The words from which programs and sites build their names for ordinary chess.
const CHESS: &str = "chess standard std normal regular classical classic orthodox traditional fide \
    from position setup custom thematic odds shuffle nocastling nocastle none unknown illegal \
    bullet blitz lightning rapid untimed correspondence";
/// Any of these among them makes it Chess960.
const CHESS960: &str =
    "960 9lx 324 fischerrandom fischerandom fischer random freestyle double dfrc frc wildfr";

/// A tag's name and value.
pub(super) fn split(tag: &str) -> (&str, &str) {
    let inside = tag[1..].trim_end_matches(']').trim();
    let (name, value) = inside.split_at(inside.find([' ', '\t', '"']).unwrap_or(inside.len()));
    let is_mark = |c: char| c.is_whitespace() || "\"'“”„\u{fffd}".contains(c);
    (name, value.trim_matches(is_mark))
}

/// Whether `variant` is Chess960, or an error if the tables do not hold for it.
pub(super) fn is_chess960(variant: &str) -> Result<bool, String> {
    let squashed: String = variant
        .to_lowercase()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect();
    let (mut rest, mut is_960) = (&*squashed, false);
    while !rest.is_empty() {
        let after = |words: &str| words.split(' ').find_map(|word| rest.strip_prefix(word));
        is_960 |= after(CHESS960).is_some();
        rest = after(CHESS960)
            .or_else(|| after(CHESS))
            .ok_or_else(|| format!("the tables do not cover the variant {}", excerpt(variant)))?;
    }
    Ok(is_960)
}

pub(super) fn start(fen: &str, chess960: bool) -> Result<Chess, String> {
    let plain = Fields::read(fen).map(|fields| fields.fen());
    let game = read_full_fen(plain.as_deref().unwrap_or(fen), chess960);
    game.map_err(|error| format!("the FEN tag is unusable: {}", plain.err().unwrap_or(error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_is_chess_only_if_every_word_of_its_name_is() {
        for name in [
            "",
            "?",
            "Regular",
            "From Position",
            "Standard Chess",
            "classical",
        ] {
            assert_eq!(is_chess960(name), Ok(false), "{name}");
        }
        for name in [
            "Chess960",
            "chess 960",
            "Fischerandom",
            "Fischer Random Chess",
            "wild/fr",
        ] {
            assert_eq!(is_chess960(name), Ok(true), "{name}");
        }
        for name in [
            "Atomic960",
            "Crazyhouse 960",
            "Antichess",
            "Three-check",
            "Non-standard",
        ] {
            assert!(is_chess960(name).is_err(), "{name}");
        }
    }
}
