//! Verdicts on a position and on its moves.

use std::cmp::Reverse;

use super::entry::{SOME_DAY, Standing};
use super::history::{FiftyMoveRule, History};
use super::lookups::{Lookups, played};
use super::race::{Aim, NEVER, Race};
use super::repeated::Repeated;
use super::verdict::{Doubt, JudgedMove, Verdict};
use crate::probe::LateMates;
use crate::{CLOCK_LIMIT, Layers, Move, Position, RankedMove, Result, Tablebase, Value, Wdl};

/// The positions that one question may read to find results.
const RESULT_EFFORT: u32 = 20_000;
/// The positions that a judge may read in all to find the lengths of mates.
const MATE_EFFORT: u32 = 5000;
/// More plies than any win takes.
const NO_LIMIT: u32 = 2 * SOME_DAY;

/// How much of a verdict to search for. The rest is what is known already.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seeking {
    Nothing,
    Outcome,
    Mate,
}

/// Says what can be proved in one game.
///
/// A draw that a player could claim counts as claimed. Its searches are bounded by a count of
/// positions, so that without [`Judge::until`] it gives the same answers on any machine.
#[derive(Clone)]
pub struct Judge<'a> {
    pub(super) history: History,
    pub(super) rule: FiftyMoveRule,
    pub(super) lookups: Lookups<'a>,
    pub(super) repeated: Repeated,
    /// Whether `repeated`, and so all that the races know, is behind the game.
    pub(super) is_stale: bool,
    /// Whether the position's mate is one of the [`LateMates`], so that its moves' may be too.
    is_solved: bool,
    mate_effort: u32,
    zeroing: Race,
    pub(super) mating: Race,
}

impl<'a> Judge<'a> {
    /// A judge for the end of `history`, under the fifty-move rule.
    pub fn new(tables: &'a dyn Tablebase, history: &History) -> Self {
        let rule = FiftyMoveRule::Applies;
        let judge = Self {
            history: history.since_zeroing(),
            rule,
            lookups: Lookups::new(tables),
            repeated: Repeated::default(),
            is_stale: true,
            is_solved: false,
            mate_effort: MATE_EFFORT,
            zeroing: Race::new(Aim::Zeroing),
            mating: Race::new(Aim::Mate(rule)),
        };
        judge.with_rule(rule)
    }

    /// The same under `rule`.
    pub fn with_rule(mut self, rule: FiftyMoveRule) -> Self {
        (self.rule, self.mating) = (rule, Race::new(Aim::Mate(rule)));
        self.mating.allow(self.mate_effort);
        self
    }

    /// Reads only the distances in `layers`.
    pub fn reading(mut self, layers: Layers) -> Self {
        self.lookups.layers = layers;
        self
    }

    /// Stops searching once `is_time_up` says so. What the tables say of the position and of its
    /// moves is read all the same.
    pub fn until(mut self, is_time_up: &'a dyn Fn() -> bool) -> Self {
        self.lookups.is_time_up = is_time_up;
        self
    }

    /// Spends a tenth of the usual effort on the lengths of mates, for callers with many questions.
    pub fn hurried(mut self) -> Self {
        self.mate_effort = MATE_EFFORT / 10;
        self.mating.allow(self.mate_effort);
        self
    }

    /// The game, from the last capture or pawn move before the judge took it over.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Makes `mv` if it is legal, and says whether it was.
    pub fn play(&mut self, mv: Move) -> bool {
        let is_legal = self.history.play(mv);
        let position = self.history.current();
        if position.clock() == 0 {
            self.lookups.forget();
        }
        self.is_stale |= position.clock() == 0 || self.history.occurrences(position) == 2;
        is_legal
    }

    /// For the side to move.
    pub fn verdict(&mut self) -> Result<Verdict> {
        Ok(self.assess()?.1)
    }

    /// What the tables say of the position, and the verdict.
    pub fn assess(&mut self) -> Result<(Value, Verdict)> {
        let value = self.begin()?;
        let position = *self.history.current();
        if self.history.occurrences(&position) >= 3 {
            return Ok((value, Verdict::proved(Wdl::Draw)));
        }
        let entry = Standing::new(&position, &value);
        let verdict = self.weigh_position(entry)?;
        match entry.and_then(|entry| self.late_mates(&entry)) {
            Some(mates) if verdict.mate.is_none() && mates.seek(&position)? => {
                Ok((value, self.weigh_position(entry)?))
            }
            _ => Ok((value, verdict)),
        }
    }

    /// Every legal move, best first, as if nobody claimed a repetition that has happened.
    ///
    /// A winner takes the shortest mate that is proved, and else the least DTZ. A loser takes a
    /// draw if it can, and else resists longest.
    pub fn moves(&mut self) -> Result<Vec<JudgedMove>> {
        self.rank(|_| true)
    }

    /// A move as good as the first of [`Judge::moves`], with no search for the others.
    pub fn best(&mut self) -> Result<Option<JudgedMove>> {
        Ok(self.rank(|_| false)?.first().copied())
    }

    /// [`Judge::moves`], with a search only for the best move and those that `is_wanted`. The
    /// others may be left in doubt.
    pub fn rank(&mut self, is_wanted: impl Fn(Move) -> bool) -> Result<Vec<JudgedMove>> {
        let (value, position) = (self.begin()?, *self.history.current());
        let moves = self.lookups.read(&position, Layers::ALL)?;
        let moves = Vec::from_iter(played(&position, &moves));
        let whole = self.weigh_position(Standing::new(&position, &value))?;
        let solved_best = self.solved_best(&moves, whole)?;
        let mut has_best = false;
        for (ranked, after) in &moves {
            if !has_best || is_wanted(ranked.mv) {
                let verdict = self.weigh_move(ranked, after, Seeking::Outcome)?;
                has_best |= verdict.range()[0] >= whole.range()[1];
            }
        }
        let mut judged = Vec::new();
        for (ranked, after) in moves {
            let seeking = match is_wanted(ranked.mv) {
                true => Seeking::Mate,
                false => Seeking::Nothing,
            };
            let mut verdict = self.weigh_move(ranked, &after, seeking)?;
            if solved_best == Some(ranked.mv) {
                (verdict.mate, verdict.doubt) = (whole.mate, None);
            }
            if whole.category() == Some(Wdl::Loss) {
                verdict.doubt = None;
            }
            let judged_move = JudgedMove {
                mv: ranked.mv,
                after,
                value: ranked.value,
                zeroing: ranked.zeroing,
                verdict,
            };
            judged.push((self.order(ranked, &judged_move, whole.mate), judged_move));
        }
        judged.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(judged.into_iter().map(|(_, judged)| judged).collect())
    }

    /// Makes ready for a question, and reads the position.
    fn begin(&mut self) -> Result<Value> {
        let Lookups { tables, layers, .. } = self.lookups;
        let value = tables.probe(self.history.current(), layers)?;
        if self.is_stale {
            self.repeated = Repeated::read(tables, &self.history, layers)?;
            self.zeroing.forget();
            self.mating.forget();
            self.is_stale = false;
        }
        self.zeroing.allow(RESULT_EFFORT);
        Ok(value)
    }

    /// What may know the mate from `entry`, if the clock alone keeps DTM from being it.
    fn late_mates(&self, entry: &Standing) -> Option<&'a dyn LateMates> {
        let mates = self.lookups.tables.late_mates()?;
        let bounds = self.mating.table_bounds(entry, &self.repeated);
        let is_open = entry.dtm.is_some() && bounds.least != NEVER && bounds.most == NEVER;
        (is_open && self.rule == FiftyMoveRule::Applies && self.repeated.is_empty())
            .then_some(mates)
    }

    /// Signed plies, where the mate is solved and comes in time.
    fn solved_mate(&self, entry: &Standing) -> Result<Option<i32>> {
        let mates = self.late_mates(entry);
        let plies = mates.map_or(Ok(None), |mates| mates.plies(&entry.position))?;
        Ok(plies.filter(|&plies| plies != 0))
    }

    /// The line of the position's mate, if it is one of the [`LateMates`].
    pub(super) fn solved_line(&self) -> Result<Option<Vec<Move>>> {
        let mates = self.lookups.tables.late_mates().filter(|_| self.is_solved);
        mates.map_or(Ok(None), |mates| mates.line(self.history.current()))
    }

    /// The first move of that line, where none of `moves` is known to be as good as the `whole`.
    fn solved_best(
        &mut self,
        moves: &[(&RankedMove, Position)],
        whole: Verdict,
    ) -> Result<Option<Move>> {
        if !self.is_solved {
            return Ok(None);
        }
        for (ranked, after) in moves {
            if self.weigh_move(ranked, after, Seeking::Nothing)?.mate == whole.mate {
                return Ok(None);
            }
        }
        Ok(self.solved_line()?.and_then(|line| line.first().copied()))
    }

    fn weigh_position(&mut self, entry: Option<Standing>) -> Result<Verdict> {
        self.is_solved = (entry.map_or(Ok(None), |entry| self.solved_mate(&entry))?).is_some();
        self.weigh(entry, Seeking::Mate)
    }

    fn weigh_move(
        &mut self,
        ranked: &RankedMove,
        after: &Position,
        seeking: Seeking,
    ) -> Result<Verdict> {
        let entry = Standing::after(ranked, after).filter(|_| !self.repeated.contains(after));
        let is_late = self.rule == FiftyMoveRule::Applies
            && self.history.current().clock() >= CLOCK_LIMIT
            && !ranked.checkmate;
        let verdict = match entry {
            Some(entry) if is_late => self.too_late(&entry),
            _ => self.weigh(entry, seeking)?,
        };
        Ok(verdict.for_mover())
    }

    fn too_late(&self, entry: &Standing) -> Verdict {
        let sign = if entry.is_winners_turn() { 1 } else { -1 };
        let dtm = self.repeated.unspoiled_dtm(entry);
        Verdict {
            mate_without_rule: dtm.map(|plies| sign * plies as i32),
            is_clear_of_repetition: dtm.is_some() || !self.repeated.may_spoil_dtz(entry),
            ..Verdict::proved(Wdl::from_dtz(sign).spoiled())
        }
    }

    fn weigh(&mut self, entry: Option<Standing>, seeking: Seeking) -> Result<Verdict> {
        let Some(entry) = entry else {
            return Ok(Verdict::proved(Wdl::Draw));
        };
        if self.is_solved
            && let Some(plies) = self.solved_mate(&entry)?
        {
            return Ok(Verdict {
                outcome: Wdl::from_dtz(plies.signum()),
                mate: Some(plies),
                ..self.too_late(&entry)
            });
        }
        let allowance = match self.rule {
            FiftyMoveRule::Applies => entry.plies_left(),
            FiftyMoveRule::Ignored => NO_LIMIT,
        };
        let (repeated, lookups) = (&self.repeated, &mut self.lookups);
        let zeroing = match seeking {
            Seeking::Nothing => self.zeroing.bounds(&entry, repeated),
            _ => self.zeroing.run(&entry, allowance, repeated, lookups)?,
        };
        let (is_won, is_drawn) = (zeroing.most <= allowance, zeroing.least > allowance);
        // Without DTZ, only a mate can prove the win.
        let seeks_mate = match is_won {
            true => seeking == Seeking::Mate,
            false => seeking >= Seeking::Outcome && !is_drawn && !entry.has_dtz,
        };
        let mating = match seeks_mate {
            true => self.mating.run(&entry, NO_LIMIT, repeated, lookups)?,
            false => self.mating.bounds(&entry, repeated),
        };
        let mut verdict = self.too_late(&entry);
        let is_unwon = is_drawn || mating.least == NEVER;
        if zeroing.least == NEVER || (is_unwon && self.rule == FiftyMoveRule::Ignored) {
            return Ok(Verdict::proved(Wdl::Draw));
        } else if is_unwon {
            return Ok(verdict);
        }
        let sign = verdict.outcome.signum();
        verdict.outcome = Wdl::from_dtz(sign);
        verdict.mate = mating.exact().map(|plies| sign * plies as i32);
        if !is_won && mating.most == NEVER {
            verdict.doubt = Some(if self.repeated.may_spoil_dtz(&entry) {
                Doubt::Repetition
            } else if entry.has_dtz {
                Doubt::Rounding
            } else {
                Doubt::NoDtz
            });
        }
        Ok(verdict)
    }

    /// The least is the best. A loser's distances are negative, so its least is its longest.
    /// `best_mate` is that of the position.
    fn order(
        &mut self,
        ranked: &RankedMove,
        judged: &JudgedMove,
        best_mate: Option<i32>,
    ) -> impl Ord + use<> {
        let JudgedMove { value, verdict, .. } = judged;
        let (dtz, dtm) = (value.dtz_ignoring_rounding(), value.dtm);
        let distances = match (verdict.outcome, verdict.mate) {
            (Wdl::Draw, _) => [None; 3],
            (Wdl::Win, Some(mate)) => [Some(i32::MIN), Some(mate), dtz],
            (Wdl::Win, None) => {
                // A way round a repetition is longer than the table's.
                let quiet = Standing::after(ranked, &judged.after).filter(|_| !ranked.zeroing);
                let proved = quiet.map(|entry| self.zeroing.bounds(&entry, &self.repeated).most);
                let plies = proved.map(|plies| plies.min(NO_LIMIT) as i32 + 1);
                [plies.or(Some(value.wdl.zeroing_dtz())), dtz, dtm]
            }
            (Wdl::Loss, mate) if mate.is_some() && mate == best_mate => [None, None, dtz],
            // A mate that is not proved may be longer than the others that are.
            (Wdl::Loss, mate) => [mate.or(Some(i32::MIN)), dtm, dtz],
            _ => [None, dtz, dtm],
        };
        let pieces = judged.after.piece_count();
        (Reverse(verdict.range()), distances, pieces)
    }
}
