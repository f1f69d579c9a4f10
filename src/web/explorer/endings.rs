//! Questions about whole endings.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{Color, Depths, Layer, Layers, Material, Position, Result, Tablebase, Wdl};
use endbase_study::Study;
use endbase_study::find::{Finder, Goal, passed};
use serde::{Deserialize, Serialize};

use crate::inquiry::Inquiry;
use crate::reply::{Refusal, Reply};

/// One request searches for about this long, and the page asks again for more.
const SEARCH_TIME: Duration = Duration::from_millis(500);
const SEARCH_BYTES: usize = 32 << 20;
const ZUGZWANGS_AT_ONCE: usize = 24;
const LONGEST_OF_EACH_KIND: usize = 3;

#[derive(Deserialize)]
pub struct EndingQuery {
    #[serde(default)]
    name: String,
    /// The step at which a search goes on.
    #[serde(default)]
    from: u64,
    #[serde(default)]
    hardest: bool,
}

impl EndingQuery {
    fn ending(&self) -> Result<Material, Refusal> {
        match self
            .name
            .parse::<Material>()
            .map_err(Refusal::bad_request)?
        {
            Material::KINGS => Err(Refusal::bad_request("bare kings always draw")),
            material => Ok(material.ending()),
        }
    }
}

#[derive(Serialize)]
struct EndingEntry {
    name: Material,
    pieces: usize,
    layers: Vec<Layer>,
    bytes: u64,
}

#[derive(Serialize)]
struct EndingList {
    endings: Vec<EndingEntry>,
    /// By the number of pieces.
    commands: BTreeMap<usize, String>,
}

/// Those at hand, and those that could be made.
pub fn endings(inquiry: &Inquiry, _: EndingQuery) -> Result<Reply, Refusal> {
    let possible = Material::all_up_to(MAX_GENERATED_PIECES).into_iter();
    let mut all: BTreeMap<_, _> = possible.map(|name| (name, (Layers::NONE, 0))).collect();
    all.extend((inquiry.endings()?.iter()).map(|info| (info.ending, (info.layers, info.bytes))));
    let entry = |(name, (layers, bytes)): (Material, (Layers, u64))| EndingEntry {
        name,
        pieces: name.piece_count(),
        layers: layers.iter().collect(),
        bytes,
    };
    let list = EndingList {
        endings: all.into_iter().map(entry).collect(),
        commands: (3..=MAX_GENERATED_PIECES)
            .map(|pieces| (pieces, inquiry.adviser.pieces_command(pieces)))
            .collect(),
    };
    Ok(Reply::json(&list).lasting(false))
}

#[derive(Serialize)]
struct Example {
    fen: Position,
    words: String,
}

#[derive(Serialize)]
struct Histogram {
    metric: Layer,
    wins: [Vec<u64>; 2],
}

#[derive(Serialize)]
struct EndingView {
    name: Material,
    outcomes: Vec<[u64; 5]>,
    histograms: Vec<Histogram>,
    longest: Vec<Example>,
    command: Option<String>,
}

/// The plies that make one step of `metric` on the page.
fn plies_in_unit(metric: Layer) -> usize {
    if metric == Layer::Dtm { 2 } else { 1 }
}

fn histogram(metric: Layer, depths: &Depths) -> Histogram {
    let wins = depths.0.each_ref().map(|side| {
        let steps = side
            .wins
            .get(1..)
            .unwrap_or_default()
            .chunks(plies_in_unit(metric));
        steps.map(|counts| counts.iter().sum()).collect()
    });
    Histogram { metric, wins }
}

fn longest(ending: Material, metric: Layer, depths: &Depths) -> Vec<Example> {
    let mut examples = Vec::new();
    for &turn in ending.sides() {
        let side = &depths.0[turn as usize];
        let depth = (side.wins.len().saturating_sub(1)).div_ceil(plies_in_unit(metric));
        let words = match metric {
            Layer::Dtm => format!("{turn:?} mates in {depth}"),
            _ => format!("{turn:?} wins, with a DTZ of {depth}"),
        };
        let deepest = side.deepest_wins.iter().take(LONGEST_OF_EACH_KIND);
        examples.extend(deepest.map(|&fen| Example {
            fen,
            words: words.clone(),
        }));
    }
    examples
}

pub fn ending(inquiry: &Inquiry, question: EndingQuery) -> Result<Reply, Refusal> {
    let name = question.ending()?;
    let statistics = inquiry.statistics(name)?;
    let outcomes = name.sides().iter().filter_map(|&turn| {
        let mut counts = statistics.outcomes(turn)?;
        if turn == Color::White {
            counts.reverse();
        }
        Some(counts)
    });
    let metrics = [Layer::Dtm, Layer::Dtz].into_iter();
    let measured = metrics.filter_map(|metric| Some((metric, statistics.depths(metric)?)));
    let has_wins = |depths: &Depths| depths.0.iter().any(|side| !side.wins.is_empty());
    let measured: Vec<_> = measured.filter(|(_, depths)| has_wins(depths)).collect();
    let best = measured.first();
    Ok(Reply::json(&EndingView {
        name,
        outcomes: outcomes.collect(),
        histograms: Vec::from_iter(measured.iter().map(|&(it, depths)| histogram(it, depths))),
        longest: best.map_or_else(Vec::new, |&(it, depths)| longest(name, it, depths)),
        command: inquiry.adviser.ending_command(name),
    }))
}

#[derive(Serialize)]
struct Zugzwangs {
    found: Vec<Example>,
    next: Option<u64>,
    steps: u64,
}

fn zugzwang(study: Study, fen: Position) -> Result<Example> {
    let mut lines = Vec::new();
    for position in [Some(fen), passed(&fen)].iter().flatten() {
        let is_lost = study.probe(position, Layers::WDL)?.wdl < Wdl::Draw;
        let fate = if is_lost { "loses" } else { "draws" };
        lines.push(format!("{:?} to move {fate}", position.turn()));
    }
    let words = lines.join("\n");
    Ok(Example { fen, words })
}

pub fn zugzwangs(inquiry: &Inquiry, question: EndingQuery) -> Result<Reply, Refusal> {
    let study = Study::new(inquiry);
    let folder = inquiry.folder();
    let (folder, ending) = (folder.as_deref(), question.ending()?);
    let finder = Finder::with_cache(study, folder, ending, Goal::Zugzwang, SEARCH_BYTES)?;
    let (started, steps) = (Instant::now(), finder.steps());
    let (mut next, mut found) = (question.from, Vec::new());
    while next < steps && found.len() < ZUGZWANGS_AT_ONCE && started.elapsed() < SEARCH_TIME {
        for met in finder.step(next)? {
            found.push(zugzwang(study, met.position)?);
        }
        next += 1;
    }
    let next = (next < steps).then_some(next);
    Ok(Reply::json(&Zugzwangs { found, next, steps }))
}

/// A position to play out.
pub fn practice(inquiry: &Inquiry, question: EndingQuery) -> Result<Reply, Refusal> {
    let (study, ending) = (Study::new(inquiry), question.ending()?);
    let start = match question.hardest {
        true => study.hardest_win(ending)?,
        false => study.random_win(ending, fastrand::u64(..))?,
    };
    let start = start.ok_or_else(|| Refusal::bad_request("these tables know of no such win"))?;
    Ok(Reply::json(&start).lasting(false))
}
