//! Best play for both sides, one checked move at a time.

use super::entry::Standing;
use super::judging::Judge;
use super::lookups::{contradiction, played};
use crate::{Error, Layer, Layers, Move, Position, Result, Tablebase, Wdl};

/// How the next move is found.
#[derive(Clone, Copy)]
enum Steering {
    /// By a new verdict on every move.
    Verdicts,
    /// By the search that proved a mate in so many plies from this entry.
    Proof(Standing, u32),
    /// By DTM, which has so many plies left and nothing in its way.
    Dtm(u32),
    /// By the line that was solved.
    Solved,
    Ended,
}

struct BestPlay<'a> {
    judge: Judge<'a>,
    guide: Steering,
    solved: std::vec::IntoIter<Move>,
}

impl<'a> Judge<'a> {
    /// Best play from here. Every move keeps the result, and a mate that this judge has proved is
    /// given whole. The line ends with the game, in a position that is a plain draw, or where a
    /// move cannot be proved.
    pub fn line(self) -> impl Iterator<Item = Result<Move>> + use<'a> {
        BestPlay::new(self, Steering::Verdicts)
    }

    /// The [`Judge::line`] that follows `mv`, starting with the reply.
    pub fn line_after(&self, mv: Move) -> impl Iterator<Item = Result<Move>> + use<'a> {
        let mut judge = self.clone();
        let position = *judge.history.current();
        // Playing the move may add to the repeated positions, and so lose what was proved.
        let known = judge.lookups.known(&position, Layers::ALL);
        let entry = known.and_then(|moves| {
            let (ranked, after) = played(&position, &moves).find(|(it, _)| it.mv == mv)?;
            Standing::after(ranked, &after).filter(|_| !judge.is_stale)
        });
        let proved = entry.and_then(|entry| judge.mate_guide(entry));
        let guide = match judge.play(mv) && judge.history.finish(judge.rule).is_none() {
            true => proved.unwrap_or(Steering::Verdicts),
            false => Steering::Ended,
        };
        BestPlay::new(judge, guide)
    }

    /// The guide to a mate from `entry`, if one is proved.
    fn mate_guide(&mut self, entry: Standing) -> Option<Steering> {
        let by_table = self.mating.table_bounds(&entry, &self.repeated).exact();
        let by_search = self.mating.bounds(&entry, &self.repeated).exact();
        (by_table.map(Steering::Dtm)).or(by_search.map(|plies| Steering::Proof(entry, plies)))
    }
}

impl<'a> BestPlay<'a> {
    fn new(judge: Judge<'a>, guide: Steering) -> Self {
        Self {
            judge,
            guide,
            solved: Vec::new().into_iter(),
        }
    }

    fn step(&mut self) -> Result<Option<(Move, Steering)>> {
        let judge = &mut self.judge;
        let position = *judge.history.current();
        match self.guide {
            Steering::Ended | Steering::Dtm(0) => Ok(None),
            Steering::Solved => Ok(self.solved.next().map(|mv| (mv, Steering::Solved))),
            Steering::Dtm(plies) => {
                let mv = towards_mate(judge.lookups.tables, &position, plies as i32)?;
                Ok(Some((mv, Steering::Dtm(plies - 1))))
            }
            Steering::Proof(entry, plies) => {
                let best = judge.mating.best_move(&entry, plies);
                let step = best.and_then(|(mv, next)| Some((mv, judge.mate_guide(next)?)));
                step.map(Some).ok_or_else(|| contradiction(&position))
            }
            Steering::Verdicts if judge.history.finish(judge.rule).is_some() => Ok(None),
            Steering::Verdicts => {
                let (value, verdict) = judge.assess()?;
                let entry = Standing::new(&position, &value);
                if let Some(guide) = entry.and_then(|entry| judge.mate_guide(entry)) {
                    self.guide = guide;
                    return self.step();
                } else if let Some(line) = judge.solved_line()? {
                    (self.guide, self.solved) = (Steering::Solved, line.into_iter());
                    return self.step();
                } else if verdict.outcome == Wdl::Draw {
                    return Ok(None);
                }
                let proved = judge.best()?.filter(|best| best.verdict.doubt.is_none());
                let has_distance = value.dtz_ignoring_rounding().or(value.dtm).is_some();
                // With no distance, only a winner's capture, pawn move or mate is known to be best.
                let next = proved.filter(|best| {
                    let is_final = best.zeroing || best.verdict.mate.is_some();
                    has_distance || (is_final && best.verdict.outcome == Wdl::Win)
                });
                Ok(next.map(|best| (best.mv, Steering::Verdicts)))
            }
        }
    }
}

impl Iterator for BestPlay<'_> {
    type Item = Result<Move>;

    fn next(&mut self) -> Option<Result<Move>> {
        let step = self.step();
        self.guide = Steering::Ended;
        step.transpose().map(|step| {
            let (mv, guide) = step?;
            self.judge.play(mv);
            self.guide = guide;
            Ok(mv)
        })
    }
}

/// A move that leaves one ply less than `plies`, the distance to mate. Asking for a bound is far
/// quicker than reading each move's DTM.
fn towards_mate(tables: &dyn Tablebase, position: &Position, plies: i32) -> Result<Move> {
    let moves = tables.moves(position, Layers::WDL)?;
    let best = moves.iter().map(|ranked| ranked.value.wdl.signum()).max();
    let is_winner = best == Some(1);
    let bound = plies - if is_winner { 1 } else { 3 };
    let mut failure = contradiction(position);
    for (ranked, after) in played(position, &moves) {
        if Some(ranked.value.wdl.signum()) == best {
            match tables.mates_within(&after, bound)? {
                Some(is_within) if is_within == is_winner => return Ok(ranked.mv),
                Some(_) => {}
                None => failure = lacks(Layer::Dtm, position),
            }
        }
    }
    Err(failure)
}

/// The error for best play that has no `layer` to follow in `position`.
pub fn lacks(layer: Layer, position: &Position) -> Error {
    let missing = Error::missing(position.material().ending(), Some(layer));
    missing.at("best play needs a distance, in the smaller endings too")
}
