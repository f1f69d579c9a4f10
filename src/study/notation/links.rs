//! The position in a link to a chess site.

use endbase_core::{Error, ErrorKind, Result};

use super::excerpt;

pub(super) fn is_link(text: &str) -> bool {
    let starts = [
        "http://",
        "https://",
        "www.",
        "lichess.org/",
        "syzygy-tables.info/",
        "chessdb.cn/",
    ];
    starts.iter().any(|start| text.starts_with(start))
}

/// The position in a link's query, or at the end of its path.
pub(super) fn in_link(link: &str) -> Result<String> {
    let bad = |message: String| Error::new(ErrorKind::BadFen, message);
    let link = link.split('#').next().unwrap_or(link);
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let decoded = form_urlencoded::parse(path.as_bytes()).next();
    let path = decoded.map(|(path, _)| path).unwrap_or_default();
    let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
    let parameter = |wanted: &str| {
        let mut pairs = form_urlencoded::parse(query.as_bytes());
        pairs.find_map(|(name, value)| (name == wanted).then_some(value))
    };
    let variants = [
        "atomic",
        "antichess",
        "crazyhouse",
        "kingOfTheHill",
        "threeCheck",
        "horde",
        "racingKings",
    ];
    let named = parameter("variant");
    let mut names = parts.iter().copied().chain(named.as_deref());
    if let Some(variant) = names.find(|name| variants.iter().any(|v| v.eq_ignore_ascii_case(name)))
    {
        return Err(bad(format!(
            "the link is for the variant {variant}, which no table covers"
        )));
    }
    // chessdb's pages have the position as their whole query, and its API calls it the board.
    let unnamed = || {
        let (first, _) = form_urlencoded::parse(query.as_bytes()).next()?;
        (first.matches('/').count() >= 7).then_some(first)
    };
    let board = || parameter("board").filter(|board| board.contains('/'));
    if let Some(fen) = parameter("fen").or_else(board).or_else(unnamed) {
        return Ok(fen.into_owned());
    }
    match parts.iter().position(|&part| part == "pgn") {
        Some(at) => Ok(format!(
            "startpos moves {}",
            parts[at + 1..].join("/").replace('_', " ")
        )),
        None if parts.len() > 8 => Ok(parts[parts.len() - 8..].join("/")),
        None => Err(bad(format!(
            "the link {} has no position in it: paste the FEN, or the link of an analysis board",
            excerpt(link)
        ))),
    }
}
