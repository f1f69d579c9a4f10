//! The explorer's files, which are built into the program.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

macro_rules! files {
    ($($name:literal,)*) => { [$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "address.js",
    "analyse.js",
    "api.js",
    "base.css",
    "board.css",
    "board.js",
    "charts.js",
    "controls.js",
    "dom.js",
    "drag.js",
    "ending.js",
    "endings.css",
    "endings.js",
    "entry.js",
    "explorer.js",
    "feedback.js",
    "game.css",
    "game.js",
    "gamelink.js",
    "games.js",
    "icon.svg",
    "inputs.js",
    "keeping.js",
    "layout.css",
    "main.js",
    "map.js",
    "moving.js",
    "notation.js",
    "notice.js",
    "opening.js",
    "opponent.js",
    "panels.css",
    "pgn.js",
    "pieces.js",
    "placement.js",
    "play.js",
    "problem.js",
    "ranking.js",
    "record.js",
    "review.js",
    "scene.js",
    "search.js",
    "setup.js",
    "shelf.js",
    "solving.js",
    "storage.js",
    "strip.js",
    "train.css",
    "train.js",
    "trainboard.js",
    "trainset.js",
    "verdict.js",
    "words.js",
];

fn served(content_type: &'static str, text: &'static str) -> Response {
    // A new release must not meet the scripts of an old one.
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text).into_response()
}

pub async fn index() -> Response {
    served("text/html; charset=utf-8", include_str!("page/index.html"))
}

pub async fn file(Path(wanted): Path<String>) -> Response {
    let Some((name, text)) = FILES.iter().find(|(name, _)| *name == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    match name.rsplit('.').next() {
        Some("css") => served("text/css; charset=utf-8", text),
        Some("js") => served("text/javascript; charset=utf-8", text),
        _ => served("image/svg+xml", text),
    }
}
