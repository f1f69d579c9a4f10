//! The tokens of PGN, as ranges of its bytes. PGN's syntax is ASCII, so any encoding passes.

use std::ops::Range;

const BOM: &[u8] = b"\xef\xbb\xbf";
/// How far a token other than a comment may reach, and so how far ahead the lexer looks.
pub const MAX_TOKEN_BYTES: usize = 1 << 16;
const MAX_WORD_BYTES: usize = 40;

/// Hyphen, en dash, em dash, minus sign and non-breaking hyphen, and Windows-1252's two dashes.
const DASHES: [&[u8]; 8] = [
    b"-",
    b":",
    "–".as_bytes(),
    "—".as_bytes(),
    "−".as_bytes(),
    "‑".as_bytes(),
    b"\x96",
    b"\x97",
];
const HALVES: [&[u8]; 5] = [b"1/2", "½".as_bytes(), b"\xbd", b"0.5", b"0,5"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tag,
    /// In braces or square brackets, or to the end of the line.
    Comment,
    /// A brace that nothing closes, and all that follows it.
    OpenComment,
    StartVariation,
    EndVariation,
    /// `$14`, `!?`, `+-` and the like, and stray marks.
    Glyph,
    Number,
    Move,
    Result,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = Token> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + blanks(&text[end..]);
        let (kind, len) = first_token(&text[start..])?;
        end = start + len;
        Some(Token {
            kind,
            span: start..end,
        })
    })
}

/// White space, with no-break spaces, byte order marks and DOS's end-of-file mark.
fn blank_len(text: &[u8]) -> Option<usize> {
    match text {
        [0..=b' ' | 0xa0, ..] => Some(1),
        [0xc2, 0xa0, ..] => Some(2),
        [0xe2, 0x80, 0x80..=0x8b | 0xaf, ..] => Some(3),
        _ => text.starts_with(BOM).then_some(BOM.len()),
    }
}

pub(super) fn blanks(text: &[u8]) -> usize {
    let mut end = 0;
    while let Some(len) = blank_len(&text[end..]) {
        end += len;
    }
    end
}

fn run_of(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

pub(super) fn first_token(text: &[u8]) -> Option<(Kind, usize)> {
    let near = &text[..text.len().min(MAX_TOKEN_BYTES)];
    Some(match text.first()? {
        b'[' => bracketed(near),
        b';' | b'%' => (Kind::Comment, run_of(text, |byte| !is_line_end(byte))),
        b'{' => match text.iter().position(|&byte| byte == b'}') {
            Some(close) => (Kind::Comment, close + 1),
            None => (Kind::OpenComment, text.len()),
        },
        b'(' => (Kind::StartVariation, 1),
        b')' => (Kind::EndVariation, 1),
        b']' | b'}' => (Kind::Glyph, 1),
        b'$' => (
            Kind::Glyph,
            1 + run_of(&near[1..], |byte| byte.is_ascii_digit()),
        ),
        _ => word(&text[..text.len().min(MAX_WORD_BYTES)]),
    })
}

/// A tag, a remark such as `[#]`, or a stray bracket.
fn bracketed(text: &[u8]) -> (Kind, usize) {
    let start = 1 + run_of(&text[1..], |byte| byte == b' ');
    let name = run_of(&text[start..], |byte| {
        byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
    });
    let gap = run_of(&text[start + name..], |byte| b" \t".contains(&byte));
    let is_word = text[start..start + name]
        .iter()
        .all(u8::is_ascii_alphabetic);
    if name > 0 && (text.get(start + name + gap) == Some(&b'"') || (is_word && gap > 0)) {
        return (Kind::Tag, tag_len(text));
    }
    let inside = run_of(&text[1..], |byte| {
        !is_line_end(byte) && !b"[]{".contains(&byte)
    });
    match text.get(1 + inside) {
        Some(b']') => (Kind::Comment, inside + 2),
        _ => (Kind::Glyph, 1),
    }
}

/// Up to a `]` outside quotation marks. Names come with unescaped ones, so `"]` also ends a tag
/// if the line ends there or the next tag begins.
fn tag_len(text: &[u8]) -> usize {
    let (mut is_quoted, mut is_escaped, mut follows_quote) = (false, false, false);
    for (at, &byte) in text.iter().enumerate() {
        let is_last = || {
            let rest = &text[at + 1..];
            let next = rest.get(run_of(rest, |byte| b" \t".contains(&byte)));
            next.is_none_or(|&next| is_line_end(next) || next == b'[')
        };
        if is_line_end(byte) {
            return at;
        } else if byte == b']' && (!is_quoted || (follows_quote && is_last())) {
            return at + 1;
        }
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        follows_quote = byte == b'"' || (follows_quote && byte == b' ');
    }
    text.len()
}

/// The length of the result that `text` starts with.
fn result_len(text: &[u8]) -> Option<usize> {
    let after = |text, options: &[&[u8]]| -> Option<&[u8]> {
        options
            .iter()
            .find_map(|start| <[u8]>::strip_prefix(text, *start))
    };
    let rest = match text {
        [b'*', rest @ ..] => rest,
        _ if starts_with_half(text) => {
            let rest = after(text, &HALVES)?;
            let pair = after(rest, &DASHES).and_then(|rest| after(rest, &HALVES));
            pair.or((text[0] != b'0').then_some(rest))?
        }
        [b'1', rest @ ..] => after(after(rest, &DASHES)?, &[b"0", b"O"])?,
        [b'0' | b'O', rest @ ..] => after(after(rest, &DASHES)?, &[b"1"])?,
        _ => return None,
    };
    Some(text.len() - rest.len())
}

fn starts_with_half(text: &[u8]) -> bool {
    HALVES.iter().any(|half| text.starts_with(half))
}

pub fn is_null_move(word: &[u8]) -> bool {
    matches!(word, b"--" | b"Z0" | b"0000" | b"@@@@" | b"null" | b"pass")
}

fn ends_word(text: &[u8], at: usize) -> bool {
    let (before, rest) = text.split_at(at);
    // 0xa0 is a space in Latin-1, and the tail of many letters in UTF-8.
    let is_blank = blank_len(rest).is_some() && (rest[0] != 0xa0 || before[at - 1] < 0x80);
    let has_square = || before.iter().any(u8::is_ascii_alphanumeric);
    let is_glued = b"+#!?,".contains(&before[at - 1]) && rest[0].is_ascii_alphanumeric();
    let result = || {
        let is_whole = |len: usize| !rest.get(len).is_some_and(u8::is_ascii_alphanumeric);
        let follows_move = !before[at - 1].is_ascii_lowercase() && before[at - 1].is_ascii();
        follows_move && result_len(rest).is_some_and(is_whole)
    };
    is_blank || b"{}()[];$".contains(&rest[0]) || ((is_glued || result()) && has_square())
}

fn word(text: &[u8]) -> (Kind, usize) {
    if let Some(len) = result_len(text) {
        return (Kind::Result, len);
    }
    let digits = run_of(text, |byte| byte.is_ascii_digit());
    let dots = match text[digits..].starts_with("…".as_bytes()) {
        true => "…".len(),
        false => run_of(&text[digits..], |byte| byte == b'.' || byte == 0x85),
    };
    if dots > 0 || (digits > 0 && text[0] != b'0') {
        return (Kind::Number, digits + dots);
    }
    let mut len = (1..text.len())
        .find(|&at| ends_word(text, at))
        .unwrap_or(text.len());
    if let [.., b'1' | b'8' | b'='] = text[..len]
        && let [b'(', b'A'..=b'Z', b')', ..] = text[len..]
    {
        len += 3;
    }
    let kind = match &text[..len] {
        word if is_null_move(word) => Kind::Move,
        _ if digits == len => Kind::Number,
        b"e.p." | b"e.p" | b"ep" | b"N" | b"TN" | b"D" | b"RR" | b"ch" | b"mate" | b"etc."
        | b"resigns" | b"Resigns" => Kind::Glyph,
        word if word.iter().any(u8::is_ascii_alphanumeric) => Kind::Move,
        _ => Kind::Glyph,
    };
    (kind, len)
}
