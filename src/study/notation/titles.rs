//! Telling a position from a game, and both from a title above them.

use super::links::{in_link, is_link};
use crate::pgn;
use crate::pgn::Kind;

/// Whether `text` has a board in it, or a link with one, however badly written.
pub(crate) fn looks_like_position(text: &str) -> bool {
    let slashes = |word: &str| word.matches('/').count() + word.matches("%2F").count();
    let mut words = text.split([' ', ',', ';', '\t']);
    words.any(|word| slashes(word) >= 7 || word == "startpos")
}

/// Whether `text` starts with a tag, a comment or a move.
pub(super) fn is_pgn(text: &str) -> bool {
    let mut tokens = pgn::tokens(text.as_bytes());
    let first = tokens.find(|token| token.kind != Kind::Number);
    first.is_some_and(|token| match (token.kind, &text.as_bytes()[token.span]) {
        (Kind::Move, word) => {
            let is_square = |pair: &[u8]| matches!(pair, [b'a'..=b'h', b'1'..=b'8']);
            let is_like_move = word.windows(2).any(is_square) || word.starts_with(b"O-O");
            is_like_move && word.len() <= 10 && !word.contains(&b'/')
        }
        (kind, _) => matches!(kind, Kind::Tag | Kind::Comment | Kind::OpenComment),
    })
}

/// Whether `text` starts with a link or a board, which may have too few ranks.
pub fn is_position(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default();
    let is_board = |word: &str| {
        word.contains('/') && word.chars().all(|c| "/12345678kqrbnpKQRBNP".contains(c))
    };
    let starts_with_board = line.split([' ', '_']).next().is_some_and(is_board);
    let has_ranks = line.split(' ').any(|word| word.matches('/').count() > 3);
    let is_meant = is_link(line) || starts_with_board || has_ranks || looks_like_position(line);
    is_meant && !is_pgn(line)
}

/// `text` from its first line that starts a position or a game, or else all of it.
pub fn without_title(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let is_title = |line: &&str| match line.trim() {
        link if is_link(link) => in_link(link).is_err(),
        line => !looks_like_position(line) && !is_pgn(line),
    };
    let titles = text.split_inclusive(['\r', '\n']).take_while(is_title);
    match &text[titles.map(str::len).sum()..] {
        "" => text,
        rest => rest.trim_start(),
    }
}
