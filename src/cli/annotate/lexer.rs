//! The tokens of PGN, as ranges of its bytes. PGN's syntax is ASCII, so any encoding passes.

use std::ops::Range;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tag,
    /// In braces, or to the end of the line.
    Comment,
    /// A brace that nothing closes, and all that follows it.
    OpenComment,
    StartVariation,
    EndVariation,
    /// `$14`, `!?`, `+-` and the like.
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
        while let Some(len) = blank_len(&text[end..]) {
            end += len;
        }
        let start = end;
        let (kind, len) = first_token(&text[start..])?;
        end += len;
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
        _ => text.starts_with(BOM).then_some(BOM.len()),
    }
}

fn run_of(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

fn first_token(text: &[u8]) -> Option<(Kind, usize)> {
    let line = || &text[..run_of(text, |byte| !b"\r\n".contains(&byte))];
    Some(match text.first()? {
        b'[' => (Kind::Tag, tag_len(line())),
        b';' | b'%' => (Kind::Comment, line().len()),
        b'{' => match text.iter().position(|&byte| byte == b'}') {
            Some(close) => (Kind::Comment, close + 1),
            None => (Kind::OpenComment, text.len()),
        },
        b'(' => (Kind::StartVariation, 1),
        b')' => (Kind::EndVariation, 1),
        b'$' => (
            Kind::Glyph,
            1 + run_of(&text[1..], |byte| byte.is_ascii_digit()),
        ),
        _ => {
            let ends =
                |at: &usize| blank_len(&text[*at..]).is_some() || b"{}()[;$".contains(&text[*at]);
            word(&text[..(1..text.len()).find(ends).unwrap_or(text.len())])
        }
    })
}

/// Up to the first `"]`, since names come with unescaped quotation marks and brackets.
fn tag_len(line: &[u8]) -> usize {
    let closes = |&at: &usize| line[at] == b']' && line[..at].trim_ascii_end().ends_with(b"\"");
    (0..line.len()).find(closes).map_or(line.len(), |at| at + 1)
}

fn word(word: &[u8]) -> (Kind, usize) {
    let digits = run_of(word, |byte| byte.is_ascii_digit());
    let dots = match word[digits..].starts_with("…".as_bytes()) {
        true => "…".len(),
        false => run_of(&word[digits..], |byte| byte == b'.'),
    };
    let kind = match word {
        b"1-0" | b"0-1" | b"1/2-1/2" | b"1/2" | b"*" | b"\xbd-\xbd" => Kind::Result,
        _ if word == "½-½".as_bytes() => Kind::Result,
        _ if dots > 0 || digits == word.len() => return (Kind::Number, digits + dots),
        b"--" | b"Z0" => Kind::Move,
        b"e.p." | b"ep" | b"N" | b"TN" | b"D" => Kind::Glyph,
        _ if word.iter().any(u8::is_ascii_alphanumeric) => Kind::Move,
        _ => Kind::Glyph,
    };
    (kind, word.len())
}
