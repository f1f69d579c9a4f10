//! Following the best moves of both sides to the end of the game.

use std::cmp::Reverse;

use serde::ser::{Serialize, Serializer};

use super::judgement::points;
use super::notation::{Pgn, result_tag, san};
use super::rounding::is_in_doubt;
use super::{FiftyMoveRule, History, Study, verdict};
use crate::{
    CLOCK_LIMIT, Color, Error, ErrorKind, Layer, Layers, Move, Position, RankedMove, Result, Value,
    Wdl,
};

/// Far beyond any real line. Only tables that contradict themselves go round for ever.
const MAX_PLIES: usize = 5000;
/// A draw can be played on and on, and this much shows how it holds.
const MAX_DRAWN_PLIES: usize = 60;

const HOLDS: &str = "The draw holds. The line stops where play repeats, or after 30 moves.";
const DRAWN_BY_RULE: &str = "The fifty-move rule ends this line in a draw.";
const SPOILED: &str = "This line ignores the fifty-move rule, which makes the position a draw.";
const NO_DTM: &str =
    "There is no DTM layer, so this line follows DTZ, and a shorter mate may exist.";
const DETOUR: &str = "The shortest mate would let the win slip under the fifty-move rule, \
    so this line follows DTZ until a mate fits the clock.";
const SLIPS: &str = "Under the fifty-move rule this line lets the win slip.";
const NO_DTZ: &str =
    "There is no DTZ layer to tell whether this line is safe under the fifty-move rule.";
const ROUNDED: &str = "The table's DTZ may be one ply short, and the clock has none to spare, \
    so the fifty-move rule may draw this line.";
const STILL_ROUNDED: &str = "The table's DTZ may be one ply short, and the clock has none to \
    spare, so better play may change this line's result.";

/// One move of a [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The position in which it is played.
    pub before: Position,
    /// The move.
    pub mv: Move,
    /// Whether there are other moves, and each gives a worse result.
    pub only: bool,
}

/// Best play by both sides.
///
/// It serializes as the fields of `value`, the lists `moves`, `san` and `only`, and `result`,
/// `metric`, `safe` and `note`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Where it begins.
    pub start: Position,
    /// The value of `start`.
    pub value: Value,
    /// The moves.
    pub steps: Vec<Step>,
    /// Who wins at its end.
    pub winner: Option<Color>,
    /// The distance that the moves are best by.
    pub metric: Layer,
    /// Whether the line keeps its result under the study's rule, if the tables can tell.
    pub safe: Option<bool>,
    /// A sentence, if the rule, rounding or an absent layer matters.
    pub note: Option<String>,
}

impl Line {
    /// Such as `White mates in 35`.
    pub fn verdict(&self) -> String {
        let mut value = self.value;
        // The length of the shortest mate would be a wrong title for another line.
        value
            .dtm
            .take_if(|_| self.metric != Layer::Dtm && self.winner.is_some());
        verdict(&self.start, &value)
    }

    /// The line as a game, with the verdict as a comment and `$1` on the only moves.
    pub fn pgn(&self) -> Pgn {
        let mut pgn = Pgn::new(self.start);
        let comment = format!(
            "{}. {}",
            self.verdict(),
            self.note.as_deref().unwrap_or_default()
        );
        pgn.push_comment(comment.trim_end());
        self.written(pgn, " $1")
    }

    /// The numbered moves and the result, with `!` on the only moves.
    pub fn movetext(&self) -> String {
        self.written(Pgn::new(self.start), "!").movetext()
    }

    fn written(&self, mut pgn: Pgn, only_mark: &str) -> Pgn {
        (pgn.event, pgn.result) = ("Best play", result_tag(self.winner));
        for step in &self.steps {
            let mark = if step.only { only_mark } else { "" };
            pgn.push_move(&step.before, step.mv, mark);
        }
        pgn
    }
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Columns {
            #[serde(flatten)]
            value: Value,
            moves: Vec<String>,
            san: Vec<String>,
            only: Vec<bool>,
            result: &'static str,
            metric: Layer,
            safe: Option<bool>,
            note: Option<String>,
        }
        let steps = || self.steps.iter();
        let columns = Columns {
            value: self.value,
            moves: steps().map(|step| step.mv.to_string()).collect(),
            san: steps().map(|step| san(&step.before, step.mv)).collect(),
            only: steps().map(|step| step.only).collect(),
            result: result_tag(self.winner),
            metric: self.metric,
            safe: self.safe,
            note: self.note.clone(),
        };
        columns.serialize(to)
    }
}

/// Moves with the results that they give, best first.
type Ranking = Vec<(Move, i8)>;

impl Study<'_> {
    /// The shortest mate against the longest defence, with no regard for the clock, or a line
    /// that holds a draw. Without DTM it follows DTZ.
    pub fn line(self, start: &Position) -> Result<Line> {
        let value = self.probe(start, Layers::ALL)?;
        let free = self.with_rule(FiftyMoveRule::Ignored);
        let mut line = unplayed(start, value);
        let Some(winner) = line.winner else {
            return free.drawn(line);
        };
        line.steps = follow(start, |past| match value.dtm {
            Some(dtm) => free.towards_mate(past.current(), dtm.abs() - past.plies() as i32),
            None => free.by_dtz(past.current()),
        })?;
        let is_spoiled = matches!(value.category, Some(Wdl::CursedWin | Wdl::BlessedLoss));
        line.safe = match self.rule {
            FiftyMoveRule::Ignored => Some(true),
            _ if is_spoiled => Some(false),
            // Following DTZ keeps any win that the tables are sure of.
            _ if line.metric == Layer::Dtz => value.category.map(|_| true),
            _ => self.is_safe(&line.steps, winner)?,
        };
        let note = match (line.safe, line.metric) {
            _ if is_spoiled => Some(SPOILED),
            (Some(false) | None, _) if is_in_doubt(&value) => Some(ROUNDED),
            (Some(false), _) => Some(SLIPS),
            (None, _) if value.dtz_ignoring_rounding().is_some() => Some(ROUNDED),
            (None, _) => Some(NO_DTZ),
            (Some(true), Layer::Dtz) => Some(NO_DTM),
            (Some(true), _) => None,
        };
        line.note = note.map(str::to_owned);
        Ok(line)
    }

    /// [`Study::line`] if that is safe under the study's rule, and else the play that the rule
    /// demands.
    pub fn safe_line(self, start: &Position) -> Result<Line> {
        let mut line = unplayed(start, self.probe(start, Layers::ALL)?);
        if line.winner.is_none() {
            return self.drawn(line);
        }
        if line.value.category.is_none_or(|known| points(known) != 0) {
            let shortest = self.line(start)?;
            if shortest.safe == Some(true) {
                return Ok(shortest);
            }
        }
        if is_in_doubt(&line.value) {
            let choices = self.choices(&History::new(*start), &[], None)?;
            let proven = choices.first().filter(|best| best.proven);
            line.value.category = proven.map(|best| best.outcome);
        }
        line.steps = follow(start, |past| self.by_the_rule(past.current()))?;
        let end = line.steps.last().and_then(|last| last.before.play(last.mv));
        line.winner
            .take_if(|_| !end.is_some_and(|end| end.is_checkmate()));
        let note = match line.winner {
            _ if is_in_doubt(&line.value) => STILL_ROUNDED,
            None => DRAWN_BY_RULE,
            Some(_) if line.metric == Layer::Dtz => NO_DTM,
            Some(_) => DETOUR,
        };
        line.note = Some(note.to_owned());
        line.safe.take_if(|_| is_in_doubt(&line.value));
        line.metric = Layer::Dtz;
        Ok(line)
    }

    fn drawn(self, mut line: Line) -> Result<Line> {
        line.steps = follow(&line.start, |past| {
            let is_cut = past.occurrences(past.current()) > 1 || past.plies() >= MAX_DRAWN_PLIES;
            if past.finish(self.rule).is_some() {
                return Ok(Vec::new());
            } else if is_cut {
                line.note = Some(HOLDS.to_owned());
                return Ok(Vec::new());
            }
            let choices = self.choices(past, &[], None)?;
            Ok(choices.iter().map(|c| (c.mv, points(c.outcome))).collect())
        })?;
        Ok(line)
    }

    /// Whether each of the winner's moves keeps the win against any defence, with the clock running.
    fn is_safe(self, steps: &[Step], winner: Color) -> Result<Option<bool>> {
        let mut is_sure = true;
        for (played, step) in steps.iter().enumerate() {
            let plies_left = (steps.len() - played) as u32;
            if step.before.turn() != winner {
                if step.before.clock().saturating_add(plies_left) <= CLOCK_LIMIT {
                    continue;
                }
                match self.probe(&step.before, Layers::DTZ)?.category {
                    Some(Wdl::BlessedLoss) => return Ok(Some(false)),
                    None => is_sure = false,
                    Some(_) => {}
                }
            } else if step.before.clock() >= CLOCK_LIMIT {
                return Ok(Some(false));
            }
        }
        Ok(is_sure.then_some(true))
    }

    /// Puts first a move that leaves one ply less than `plies`, the distance to mate.
    fn towards_mate(self, position: &Position, plies: i32) -> Result<Ranking> {
        let mut moves = self.tables.moves(position, Layers::WDL)?;
        moves.sort_by_key(|ranked| Reverse(result(ranked)));
        let mut ranking: Ranking = moves.iter().map(|m| (m.mv, result(m))).collect();
        let Some(&(_, best)) = ranking.first() else {
            return Ok(ranking);
        };
        let (is_winner, mut failure) = (best > 0, contradiction(position));
        let bound = plies - if is_winner { 1 } else { 3 };
        for at in 0..ranking.partition_point(|&(_, result)| result == best) {
            let after = position
                .play(ranking[at].0)
                .ok_or_else(|| contradiction(position))?;
            match self.tables.mates_within(&after, bound)? {
                Some(is_within) if is_within == is_winner => {
                    ranking.swap(0, at);
                    return Ok(ranking);
                }
                Some(_) => {}
                None => failure = lacks(Layer::Dtm, position),
            }
        }
        Err(failure)
    }

    fn by_dtz(self, position: &Position) -> Result<Ranking> {
        let mut moves = self.tables.moves(position, Layers::DTZ)?;
        let distance = |ranked: &RankedMove| ranked.value.dtz_ignoring_rounding();
        if moves.iter().any(|ranked| distance(ranked).is_none()) {
            return Err(lacks(Layer::Dtz, position));
        }
        moves.sort_by_key(|m| (Reverse(result(m)), distance(m), !m.checkmate));
        Ok(moves.iter().map(|m| (m.mv, result(m))).collect())
    }

    /// It has no moves once the fifty-move rule ends the game.
    fn by_the_rule(self, position: &Position) -> Result<Ranking> {
        if position.clock() >= CLOCK_LIMIT {
            return Ok(Vec::new());
        }
        let choices = self.choices(&History::new(*position), &[], None)?;
        let is_measured = |value: Value| value.dtz_ignoring_rounding().is_some();
        if !choices.iter().all(|choice| is_measured(choice.value)) {
            return Err(lacks(Layer::Dtz, position));
        }
        Ok(choices.iter().map(|c| (c.mv, points(c.outcome))).collect())
    }
}

fn result(ranked: &RankedMove) -> i8 {
    ranked.value.wdl.signum() as i8
}

fn contradiction(position: &Position) -> Error {
    let message = format!("the values around {position} contradict each other");
    Error::new(ErrorKind::CorruptTable, message)
}

fn unplayed(start: &Position, value: Value) -> Line {
    Line {
        start: *start,
        value,
        steps: Vec::new(),
        winner: match value.wdl.signum() {
            0 => None,
            1 => Some(start.turn()),
            _ => Some(!start.turn()),
        },
        metric: value.dtm.map_or(Layer::Dtz, |_| Layer::Dtm),
        safe: Some(true),
        note: None,
    }
}

fn follow(
    start: &Position,
    mut ranked: impl FnMut(&History) -> Result<Ranking>,
) -> Result<Vec<Step>> {
    let (mut past, mut steps) = (History::new(*start), Vec::new());
    while let [(mv, result), ref others @ ..] = ranked(&past)?[..] {
        let before = *past.current();
        if steps.len() == MAX_PLIES || !past.play(mv) {
            return Err(contradiction(&before));
        }
        let only = others.first().is_some_and(|second| second.1 < result);
        steps.push(Step { before, mv, only });
    }
    Ok(steps)
}

pub(super) fn lacks(layer: Layer, position: &Position) -> Error {
    let missing = Error::missing(position.material().ending(), Some(layer));
    missing.at("best play needs a distance, in the smaller endings too")
}
