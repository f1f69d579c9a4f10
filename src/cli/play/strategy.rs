//! Choosing a move in a real game, where the clock runs and positions may repeat.
//!
//! A winner follows DTM once the mate fits the clock against any defence, which then stays so.
//! Until then it follows DTZ. Either distance falls with each move, so it never repeats itself.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Instant;

use endbase::{
    CLOCK_LIMIT, Layers, Move, Position, RankedMove, Result, Setup, Tablebase, Value, Wdl,
};

use super::history::{History, identity};

/// A legal move and what it achieves in this game.
#[derive(Clone, Copy)]
pub struct Choice {
    pub mv: Move,
    pub after: Position,
    pub value: Value,
    /// The outcome with the clock and repetition counted.
    pub outcome: Wdl,
    /// Signed plies to a mate that the fifty-move rule cannot stop.
    pub mate: Option<i32>,
    /// Whether the tables at hand vouch for `outcome`. Without DTZ they often cannot.
    pub proven: bool,
    /// In a draw, the percentage of replies that lose.
    traps: usize,
}

impl Choice {
    fn new(history: &History, ranked: &RankedMove) -> Option<Self> {
        let (clock, value) = (history.current().clock(), ranked.value);
        let after = history.current().play(ranked.mv)?;
        let fits = |plies: u32| clock < CLOCK_LIMIT && after.clock() + plies - 1 <= CLOCK_LIMIT;
        let mate = match ranked.checkmate {
            true => Some(1),
            false => value
                .dtm
                .filter(|&dtm| dtm != 0 && fits(dtm.unsigned_abs())),
        };
        let mut choice = Self {
            mv: ranked.mv,
            after,
            value,
            outcome: mate
                .map(i32::signum)
                .map_or(value.category.unwrap_or(value.wdl), Wdl::from_dtz),
            mate,
            proven: value.dtz.is_some()
                || mate.is_some()
                || ranked.zeroing
                || value.wdl == Wdl::Draw,
            traps: 0,
        };
        if history.occurrences(&after) >= 2 {
            (choice.outcome, choice.mate, choice.proven) = (Wdl::Draw, None, true);
        }
        Some(choice)
    }

    /// The least is the best. A loser's distances are negative, so its least is its longest.
    fn order(&self) -> impl Ord + use<> {
        let Value { dtz, dtm, .. } = self.value;
        let distances = match self.outcome {
            Wdl::Win if self.mate.is_some() => [Some(i32::MIN), self.mate, dtz],
            Wdl::Win => [Some(i32::from(!self.proven)), dtz, dtm],
            Wdl::Loss => [None, dtm, dtz],
            Wdl::Draw => [None; 3],
            _ => [None, dtz, dtm],
        };
        let pieces = self.after.piece_count();
        (
            Reverse(self.outcome),
            distances,
            Reverse(self.traps),
            pieces,
        )
    }
}

/// The legal moves among `allowed`, or all if it has none, best first. Looking ahead for
/// repetitions and traps stops at `deadline`.
pub fn choices(
    tables: &dyn Tablebase,
    history: &History,
    allowed: &[Move],
    deadline: Instant,
) -> Result<Vec<Choice>> {
    let moves = tables.moves(history.current(), Layers::ALL)?;
    let mut choices: Vec<Choice> = moves
        .iter()
        .filter_map(|m| Choice::new(history, m))
        .collect();
    if choices.iter().any(|choice| allowed.contains(&choice.mv)) {
        choices.retain(|choice| allowed.contains(&choice.mv));
    }
    choices.sort_by_key(Choice::order);
    match choices.first().map(|best| best.outcome) {
        Some(Wdl::Win) => Repetitions::new(tables, history, deadline)?.avoid(&mut choices)?,
        Some(Wdl::Draw) => {
            let in_time =
                |choice: &&mut Choice| choice.outcome == Wdl::Draw && Instant::now() < deadline;
            for choice in choices.iter_mut().take_while(in_time) {
                choice.traps = traps(tables, &choice.after);
            }
        }
        _ => {}
    }
    choices.sort_by_key(Choice::order);
    Ok(choices)
}

fn traps(tables: &dyn Tablebase, position: &Position) -> usize {
    let replies: Vec<Position> = position.successors().iter().map(|next| next.1).collect();
    let values = tables.probe_batch(&replies, Layers::WDL);
    let losing = values
        .iter()
        .flatten()
        .filter(|value| value.wdl == Wdl::Win);
    100 * losing.count() / replies.len().max(1)
}

/// Steers a win round the positions that have stood twice, before the tables took over.
struct Repetitions<'a> {
    tables: &'a dyn Tablebase,
    history: &'a History,
    deadline: Instant,
    /// The least DTZ of a repeated position. Best play from below it meets none.
    floor: u32,
    known: HashMap<Setup, bool>,
}

impl<'a> Repetitions<'a> {
    fn new(tables: &'a dyn Tablebase, history: &'a History, deadline: Instant) -> Result<Self> {
        let mut floor = u32::MAX;
        for position in history.repeated() {
            let dtz = tables.probe(position, Layers::DTZ)?.dtz;
            floor = floor.min(
                dtz.filter(|&dtz| dtz != 0)
                    .map_or(u32::MAX, i32::unsigned_abs),
            );
        }
        Ok(Self {
            tables,
            history,
            deadline,
            floor,
            known: HashMap::new(),
        })
    }

    /// Demotes the best wins, up to the first that the defender cannot turn into a repetition.
    fn avoid(&mut self, choices: &mut [Choice]) -> Result<()> {
        for choice in choices.iter_mut().take_while(|c| c.outcome == Wdl::Win) {
            let at_once = self.lets_defender_repeat(&choice.after);
            if !at_once && self.escapes(&choice.after, choice.value.dtz)? {
                break;
            }
            // A later move may still find a way round a distant repetition.
            choice.outcome = if at_once { Wdl::Draw } else { Wdl::CursedWin };
            choice.mate = None;
        }
        Ok(())
    }

    fn repeats(&self, position: &Position) -> bool {
        self.history.occurrences(position) >= 2
    }

    fn lets_defender_repeat(&self, after: &Position) -> bool {
        after
            .successors()
            .iter()
            .any(|(_, next)| self.repeats(next))
    }

    /// Whether DTZ-optimal play avoids every repetition after a winning move with this `dtz`.
    fn escapes(&mut self, after: &Position, dtz: Option<i32>) -> Result<bool> {
        if self.repeats(after) || self.lets_defender_repeat(after) {
            return Ok(false);
        }
        let is_below = dtz.is_none_or(|dtz| dtz.unsigned_abs() <= self.floor);
        if is_below || Instant::now() >= self.deadline {
            return Ok(true);
        }
        for (_, next) in after.successors() {
            if next.clock() > 0 && !self.has_escape(&next)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_escape(&mut self, position: &Position) -> Result<bool> {
        if let Some(&known) = self.known.get(&identity(position)) {
            return Ok(known);
        }
        let mut found = Instant::now() >= self.deadline;
        if !found {
            let moves = self.tables.moves(position, Layers::DTZ)?;
            for ranked in moves.iter().filter(|m| m.value.dtz == moves[0].value.dtz) {
                if let (false, Some(after)) = (found, position.play(ranked.mv)) {
                    found = self.escapes(&after, ranked.value.dtz)?;
                }
            }
        }
        self.known.insert(identity(position), found);
        Ok(found)
    }
}
