//! Following the best moves of both sides to the end of the game.

use std::cmp::Reverse;
use std::time::Instant;

use endbase::{
    CLOCK_LIMIT, Color, Error, ErrorKind, Layer, Layers, Move, Position, RankedMove, Result,
    Tablebase, Value, Wdl,
};

use crate::cli::play::history::History;
use crate::cli::play::strategy::choices;

/// Far beyond any real line. Only tables that contradict themselves go round for ever.
const MAX_PLIES: usize = 5000;

pub struct Step {
    pub before: Position,
    pub mv: Move,
    /// Whether there are other moves, and each gives a worse result.
    pub only: bool,
}

pub struct Line {
    pub start: Position,
    pub value: Value,
    pub steps: Vec<Step>,
    pub winner: Option<Color>,
    /// The distance that the moves are best by.
    pub metric: Layer,
    /// Whether the line keeps its result under the fifty-move rule, if the tables can tell.
    pub safe: Option<bool>,
    pub note: Option<&'static str>,
}

/// With `obey_clock`, the shortest mate is given only if it is safe under the fifty-move rule.
pub fn find(tables: &dyn Tablebase, start: &Position, obey_clock: bool) -> Result<Line> {
    let value = tables.probe(start, Layers::ALL)?;
    let winner = if value.wdl > Wdl::Draw {
        start.turn()
    } else {
        !start.turn()
    };
    let mut line = Line {
        start: *start,
        value,
        steps: Vec::new(),
        winner: (value.wdl != Wdl::Draw).then_some(winner),
        metric: if value.dtm.is_some() {
            Layer::Dtm
        } else {
            Layer::Dtz
        },
        safe: Some(true),
        note: None,
    };
    if value.wdl == Wdl::Draw {
        return Ok(line);
    }
    let safe_steps = || follow(start, |position| by_the_rule(tables, position));
    let spoiled = matches!(value.category, Some(Wdl::CursedWin | Wdl::BlessedLoss));
    if obey_clock && spoiled {
        (line.steps, line.metric) = (safe_steps()?, Layer::Dtz);
        line.winner = None;
        line.note = Some(
            "The fifty-move rule ends this line in a draw. Without --safe it goes on to mate.",
        );
        return Ok(line);
    }
    line.steps = follow(start, |position| by_distance(tables, position, line.metric))?;
    line.safe = match spoiled {
        true => Some(false),
        false => is_safe(tables, &line.steps, winner)?,
    };
    line.note = match (line.safe, line.metric) {
        _ if spoiled => Some(
            "This line ignores the fifty-move rule, which makes the position a draw. \
             --safe shows how.",
        ),
        (_, Layer::Dtz) => {
            Some("There is no DTM layer, so this line follows DTZ, and a shorter mate may exist.")
        }
        (Some(true), _) => None,
        _ if obey_clock => {
            (line.steps, line.metric) = (safe_steps()?, Layer::Dtz);
            line.safe = Some(true);
            Some(
                "The shortest mate would let the win slip under the fifty-move rule, \
                 so this line follows DTZ until a mate fits the clock.",
            )
        }
        (Some(false), _) => Some(
            "Under the fifty-move rule this line lets the win slip. --safe gives one that wins.",
        ),
        (None, _) => Some(
            "There is no DTZ layer to tell whether this line is safe under the fifty-move rule.",
        ),
    };
    Ok(line)
}

/// Whether each of the winner's moves keeps the win against any defence, with the clock running.
fn is_safe(tables: &dyn Tablebase, steps: &[Step], winner: Color) -> Result<Option<bool>> {
    for (played, step) in steps.iter().enumerate() {
        let plies_left = (steps.len() - played) as u32;
        if step.before.turn() != winner {
            let category = tables.probe(&step.before, Layers::DTZ)?.category;
            if category == Some(Wdl::BlessedLoss) {
                return Ok(Some(false));
            } else if category.is_none() && step.before.clock() + plies_left > CLOCK_LIMIT {
                return Ok(None);
            }
        } else if step.before.clock() >= CLOCK_LIMIT {
            return Ok(Some(false));
        }
    }
    Ok(Some(true))
}

/// The moves and their results, best first by `metric` and with no regard for the clock.
fn by_distance(
    tables: &dyn Tablebase,
    position: &Position,
    metric: Layer,
) -> Result<Vec<(Move, i32)>> {
    let mut moves = tables.moves(position, metric.into())?;
    if moves.iter().any(|m| m.value.distance(metric).is_none()) {
        return Err(lacks(metric, position));
    }
    let result = |ranked: &RankedMove| ranked.value.wdl.signum();
    moves.sort_by_key(|m| (Reverse(result(m)), m.value.distance(metric), !m.checkmate));
    Ok(moves.iter().map(|m| (m.mv, result(m))).collect())
}

/// Like [`by_distance`], for a game under the fifty-move rule. It has no moves once that ends it.
fn by_the_rule(tables: &dyn Tablebase, position: &Position) -> Result<Vec<(Move, i32)>> {
    if position.clock() >= CLOCK_LIMIT {
        return Ok(Vec::new());
    }
    let choices = choices(tables, &History::new(*position), &[], Instant::now())?;
    if choices.iter().any(|choice| choice.value.dtz.is_none()) {
        return Err(lacks(Layer::Dtz, position));
    }
    Ok(choices
        .iter()
        .map(|c| (c.mv, c.outcome as i32 / 2))
        .collect())
}

fn follow(
    start: &Position,
    ranked: impl Fn(&Position) -> Result<Vec<(Move, i32)>>,
) -> Result<Vec<Step>> {
    let (mut position, mut steps) = (*start, Vec::new());
    while let [(mv, result), ref others @ ..] = ranked(&position)?[..] {
        let Some(after) = position.play(mv).filter(|_| steps.len() < MAX_PLIES) else {
            let message = format!("the values around {position} contradict each other");
            return Err(Error::new(ErrorKind::CorruptTable, message));
        };
        steps.push(Step {
            before: position,
            mv,
            only: others.first().is_some_and(|second| second.1 < result),
        });
        position = after;
    }
    Ok(steps)
}

fn lacks(layer: Layer, position: &Position) -> Error {
    let ending = position.material().ending();
    let message = format!(
        "the line needs the {layer} layer of {ending} and of its smaller endings: \
         make them with `endbase generate {ending} --dir DIR`"
    );
    Error::new(ErrorKind::MissingTable, message)
}
