//! The truth about a game, by a plain search that shares no code with the judge.
//!
//! It plays every line out to mate, a capture or a pawn move. Before that it trusts the tables
//! only to say that a win cannot be quicker than their distance. It is for endings whose every
//! win mates within 100 plies.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use endbase::{Layers, Move, Position, Setup, Tablebase};

use super::games::{Played, board};

/// A position by the tables, with distances in plies and without their signs.
#[derive(Clone, Copy)]
struct Known {
    position: Position,
    sign: i32,
    dtz: u32,
    dtm: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Limits {
    /// The plies left on the clock.
    clock: u32,
    /// The plies left to mate in, or `None` if any win will do.
    mate: Option<u32>,
}

pub struct Exhaustive<'a> {
    tables: &'a dyn Tablebase,
    has_rule: bool,
    successors: HashMap<Setup, Rc<[Known]>>,
    /// The positions that have stood twice. A winner never needs to visit a position twice more,
    /// so the others cannot matter.
    twice: HashSet<Setup>,
    answers: HashMap<(Setup, Limits), bool>,
}

impl<'a> Exhaustive<'a> {
    /// `tables` need all three layers. `has_rule` is whether the fifty-move rule applies.
    pub fn new(tables: &'a dyn Tablebase, has_rule: bool) -> Self {
        Self {
            tables,
            has_rule,
            successors: HashMap::new(),
            twice: HashSet::new(),
            answers: HashMap::new(),
        }
    }

    fn known(&self, position: &Position) -> Known {
        let value = self.tables.probe(position, Layers::ALL).unwrap();
        let [dtz, dtm] = [value.dtz, value.dtm].map(|it| it.unwrap().unsigned_abs());
        assert!(dtm <= 100, "{position}");
        Known {
            position: *position,
            sign: value.wdl.signum(),
            dtz,
            dtm,
        }
    }

    /// Whether the side that the tables favour wins within `limits`.
    fn wins(&mut self, here: Known, limits: Limits) -> bool {
        let key = (board(&here.position), limits);
        if here.dtm == 0 {
            return true;
        } else if here.dtz > limits.clock || limits.mate.is_some_and(|plies| here.dtm > plies) {
            return false;
        } else if let Some(&answer) = self.answers.get(&key) {
            return answer;
        }
        if !self.successors.contains_key(&key.0) {
            let each = here.position.successors().into_iter();
            let mut all = Vec::from_iter(each.map(|(_, after)| self.known(&after)));
            all.sort_by_key(|it| (it.position.clock() > 0, it.dtz, it.dtm));
            self.successors.insert(key.0, all.into());
        }
        let successors = self.successors[&key.0].clone();
        let later = Limits {
            clock: limits.clock - 1,
            mate: limits.mate.map(|plies| plies - 1),
        };
        let mut each = successors.iter().map(|&next| {
            if next.sign != -here.sign || self.twice.contains(&board(&next.position)) {
                false
            } else if next.position.clock() == 0 {
                later.mate.is_none_or(|plies| next.dtm <= plies)
            } else {
                self.wins(next, later)
            }
        });
        let answer = match here.sign > 0 {
            true => each.any(|wins| wins),
            false => each.all(|wins| wins),
        };
        self.answers.insert(key, answer);
        answer
    }

    fn wins_within(&mut self, game: &Played, mate: Option<u32>) -> bool {
        let (positions, here) = (game.positions(), self.known(&game.current()));
        let mut seen = HashSet::new();
        let twice = HashSet::from_iter(positions.iter().map(board).filter(|&it| !seen.insert(it)));
        if twice != self.twice {
            self.twice = twice;
            self.answers.clear();
        }
        // Without the rule, a hundred more plies are still more than any way round takes here.
        let used = here.position.clock() * u32::from(self.has_rule);
        let clock = (100 - used.min(100)).min(mate.unwrap_or(100));
        here.sign != 0 && game.count(&here.position) < 3 && self.wins(here, Limits { clock, mate })
    }

    /// 1 if the side to move can force a win, -1 if the other can, and else 0.
    pub fn result(&mut self, game: &Played) -> i32 {
        self.known(&game.current()).sign * i32::from(self.wins_within(game, None))
    }

    /// Signed plies to the shortest mate that can be forced.
    pub fn mate(&mut self, game: &Played) -> Option<i32> {
        let (sign, least) = (self.result(game), self.known(&game.current()).dtm);
        let mut lengths = (least..).step_by(2).take_while(|_| sign != 0);
        let plies = lengths.find(|&plies| self.wins_within(game, Some(plies)))?;
        Some(sign * plies as i32)
    }

    /// [`Self::result`] for the player of `mv`.
    pub fn result_of(&mut self, game: &Played, mv: Move) -> i32 {
        -self.result(&game.then(mv))
    }

    /// [`Self::mate`] for the player of `mv`, with that move counted.
    pub fn mate_of(&mut self, game: &Played, mv: Move) -> Option<i32> {
        let plies = self.mate(&game.then(mv))?;
        Some(if plies > 0 { -plies - 1 } else { 1 - plies })
    }

    /// Asserts that each of `moves` keeps the result, and that none is played once the game is
    /// over. Gives the game at their end.
    #[track_caller]
    pub fn check_line(&mut self, game: &Played, moves: &[Move]) -> Played {
        let (mut game, mut result) = (game.clone(), self.result(game));
        for &mv in moves {
            let here = game.current();
            let is_over = game.count(&here) > 2 || (self.has_rule && here.clock() >= 100);
            assert!(!is_over, "{mv} is played after the end of {game}");
            assert_eq!(self.result_of(&game, mv), result, "{mv} in {game}");
            (game, result) = (game.then(mv), -result);
        }
        game
    }

    /// Asserts that all that `words` claim for the side to move is true, given its `result` and
    /// `mate`. They are a verdict such as `White mates in 3` or `Draw by repetition`.
    #[track_caller]
    pub fn check_words(game: &Played, words: &str, result: i32, mate: Option<i32>) {
        let (turn, claim) = (game.current().turn(), words.split(" (").next().unwrap());
        let winner = if result > 0 { turn } else { !turn };
        let is_true = match mate.map(|plies| plies.unsigned_abs().div_ceil(2)) {
            None => result == 0 && claim.starts_with("Draw"),
            Some(1) if claim == "Checkmate" => mate == Some(1),
            Some(moves) => {
                claim == format!("{winner:?} mates in {moves}")
                    || claim == format!("{winner:?} wins")
            }
        };
        assert!(is_true, "{words:?} for {result}, mate {mate:?} in {game}");
    }
}
