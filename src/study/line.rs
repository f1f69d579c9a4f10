//! Following the best moves of both sides to the end of the game.

use endbase_core::judge::{Doubt, FiftyMoveRule, History, Judge, contradiction, lacks};
use endbase_core::{Color, Layer, Layers, Move, Position, Result, Value, Wdl};
use serde::ser::{Serialize, Serializer};

use super::notation::{Pgn, result_tag, san};
use super::{Assessment, Study};

/// Far beyond any real line. Only tables that contradict themselves go on for ever.
const MAX_PLIES: usize = 5000;
/// A draw can be played on and on, and this much shows how it holds.
const MAX_DRAWN_PLIES: usize = 60;

const HOLDS: &str = "The draw holds. The line stops where play repeats, or after 30 moves.";
const DRAWN_BY_RULE: &str = "The fifty-move rule makes this position a draw.";
const NO_DTM: &str =
    "There is no DTM layer, so this line follows DTZ, and a shorter mate may exist.";
const LONGER_MATE: &str = "The tables' shortest mate cannot be forced in this game, because of \
    the fifty-move rule or a repetition. This is the shortest that can.";
const DETOUR: &str = "The tables' shortest mate may not be forced in this game, so this line \
    follows DTZ until a mate is proved.";
const LONG_MATE: &str = "Every move keeps the win under the fifty-move rule, though another \
    defence may use the rule to put off mate longer.";
const NO_DTZ: &str =
    "There is no DTZ layer to tell whether this line is safe under the fifty-move rule.";
const ROUNDED: &str = "The table's DTZ may be one ply short, and the clock has none to \
    spare, so better play may change this line's result.";
const MAY_REPEAT: &str = "The search for a forced repetition was cut short, so better play may \
    change this line's result.";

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
    /// The value of `start`, with the `category` of this game.
    pub value: Value,
    /// The moves.
    pub steps: Vec<Step>,
    /// Who wins at its end.
    pub winner: Option<Color>,
    /// The distance that the moves are best by.
    pub metric: Layer,
    /// `Some(true)` if every move is proved to keep the result, and else `None`.
    pub safe: Option<bool>,
    /// A sentence, if the rule, rounding or an absent layer matters.
    pub note: Option<String>,
    assessment: Assessment,
}

impl Line {
    /// Such as `White mates in 35`.
    pub fn verdict(&self) -> String {
        self.assessment.words()
    }

    /// What is proved of its start.
    pub fn assessment(&self) -> &Assessment {
        &self.assessment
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

/// The moves of a line, and what is to be said of them.
struct Played {
    moves: Vec<Move>,
    metric: Layer,
    doubt: Option<Doubt>,
    note: Option<&'static str>,
}

impl Study<'_> {
    /// [`Study::line_in`] for a game that begins at `start`.
    pub fn line(self, start: &Position) -> Result<Line> {
        self.line_in(&History::new(*start))
    }

    /// The same as [`Study::line`].
    pub fn safe_line(self, start: &Position) -> Result<Line> {
        self.line(start)
    }

    /// Best play from the end of `history`, under the study's rule and with the game's
    /// repetitions: the shortest mate that can be forced against the longest defence, or a line
    /// that holds a draw. Where no mate is proved, it follows DTZ until one is.
    pub fn line_in(self, history: &History) -> Result<Line> {
        let mut judge = self.judge_for(history);
        let assessment = Assessment::by(&mut judge)?;
        let played = match assessment.verdict.outcome {
            Wdl::Draw => self.drawn(history, &assessment)?,
            _ => self.decided(judge, &assessment)?,
        };
        let (mut game, mut steps) = (history.since_zeroing(), Vec::new());
        let mut result = assessment.verdict.outcome.points();
        for mv in played.moves {
            let before = *game.current();
            let only = played.doubt.is_none() && self.is_only_move(&mut game, mv, result)?;
            steps.push(Step { before, mv, only });
            advance(&mut game, mv)?;
            result = -result;
        }
        let doubt_note = played.doubt.map(|doubt| match doubt {
            Doubt::NoDtz => NO_DTZ,
            Doubt::Rounding => ROUNDED,
            Doubt::Repetition => MAY_REPEAT,
        });
        Ok(Line {
            start: assessment.position,
            value: assessment.value,
            steps,
            winner: game.finish(self.rule).and_then(|finish| finish.winner),
            metric: played.metric,
            safe: played.doubt.is_none().then_some(true),
            note: doubt_note.or(played.note).map(str::to_owned),
            assessment,
        })
    }

    fn drawn(self, history: &History, start: &Assessment) -> Result<Played> {
        let (mut game, mut moves) = (history.clone(), Vec::new());
        let mut since_start = History::new(start.position);
        let is_cut = |since: &History| {
            since.occurrences(since.current()) > 1 || since.plies() >= MAX_DRAWN_PLIES
        };
        while game.finish(self.rule).is_none()
            && !is_cut(&since_start)
            && let Some(best) = self.best_until(&game, None)?
        {
            moves.push(best.mv);
            game.push(best.after);
            since_start.push(best.after);
        }
        Ok(Played {
            moves,
            metric: start.value.dtm.map_or(Layer::Dtz, |_| Layer::Dtm),
            doubt: None,
            note: game.finish(self.rule).is_none().then_some(HOLDS),
        })
    }

    /// For a win or a loss, or one that the fifty-move rule spoils.
    fn decided(self, judge: Judge, start: &Assessment) -> Result<Played> {
        let (value, verdict, mut game) = (start.value, start.verdict, judge.history().clone());
        let is_won = verdict.category().is_some_and(|it| it.points() != 0);
        let (metric, note) = match verdict.mate {
            _ if verdict.outcome.points() == 0 => (Layer::Dtz, Some(DRAWN_BY_RULE)),
            Some(mate) if value.dtm.is_none_or(|dtm| dtm == mate) => (Layer::Dtm, None),
            Some(_) => (Layer::Dtm, Some(LONGER_MATE)),
            None if value.dtm.is_none() => (Layer::Dtz, Some(NO_DTM)),
            None => (Layer::Dtz, Some(DETOUR)),
        };
        let mut played = Played {
            moves: Vec::new(),
            metric,
            doubt: verdict.doubt,
            note,
        };
        if is_won
            && verdict.mate.is_none()
            && verdict.mate_without_rule.is_some()
            && let Some(moves) = self.shortest_if_safe(&game)?
        {
            (played.moves, played.metric, played.note) = (moves, Layer::Dtm, Some(LONG_MATE));
            return Ok(played);
        }
        for mv in judge.line() {
            played.moves.push(mv.clone()?);
            advance(&mut game, mv?)?;
        }
        // The judge stops at a move that it cannot prove, and at a plain draw.
        while game.finish(self.rule).is_none()
            && let Some(best) = self.best_until(&game, None)?
        {
            let here = self.probe(game.current(), Layers::ALL)?;
            if here.wdl != Wdl::Draw && here.dtz_ignoring_rounding().or(here.dtm).is_none() {
                return Err(lacks(Layer::Dtz, game.current()));
            }
            played.doubt = played.doubt.or(best.verdict.doubt);
            played.moves.push(best.mv);
            advance(&mut game, best.mv)?;
        }
        // A mate's length may be solved before its line is.
        if (verdict.mate).is_some_and(|mate| mate.unsigned_abs() as usize != played.moves.len()) {
            (played.metric, played.note) = (Layer::Dtz, Some(DETOUR));
        }
        Ok(played)
    }

    /// The line that ignores the fifty-move rule, if each of its moves keeps the win under it.
    fn shortest_if_safe(self, history: &History) -> Result<Option<Vec<Move>>> {
        let free = self.with_rule(FiftyMoveRule::Ignored).judge_for(history);
        let moves = free.line().collect::<Result<Vec<Move>>>()?;
        let mut judge = self.judge_for(history).reading(Layers::DTZ);
        for &mv in &moves {
            judge.play(mv);
            if !matches!(judge.verdict()?.category(), Some(Wdl::Win | Wdl::Loss)) {
                return Ok(None);
            }
        }
        Ok(judge.history().current().is_checkmate().then_some(moves))
    }

    /// Whether there are other moves, and each is proved to give less than `result` points.
    fn is_only_move(self, game: &mut History, mv: Move, result: i32) -> Result<bool> {
        if result < 0 {
            return Ok(false);
        }
        let (moves, plies) = (self.moves(game.current(), Layers::WDL)?, game.plies());
        // What the tables do not win, no game wins.
        let rivals =
            (moves.iter()).filter(|it| it.mv != mv && (result == 0 || it.value.wdl > Wdl::Draw));
        for rival in rivals {
            advance(game, rival.mv)?;
            let reply = self.judge_for(game).reading(Layers::DTZ).verdict();
            game.rewind(plies);
            if -reply?.range()[0].points() >= result {
                return Ok(false);
            }
        }
        Ok(moves.len() > 1)
    }
}

fn advance(game: &mut History, mv: Move) -> Result<()> {
    match game.plies() < MAX_PLIES && game.play(mv) {
        true => Ok(()),
        false => Err(contradiction(game.current())),
    }
}
