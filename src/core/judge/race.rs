//! The search for how many plies a winner needs, where the tables' distance does not settle it.
//!
//! A table's distance is always a lower bound, since the clock and repetitions only hinder the
//! winner. It is an upper bound too wherever neither can get in the way. The search deepens from
//! the lower bound, and keeps both bounds for each position that it meets.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::entry::{SOME_DAY, Standing};
use super::history::{FiftyMoveRule, identity};
use super::lookups::{Halt, Lookups, contradiction, played};
use super::repeated::Repeated;
use crate::{CLOCK_LIMIT, Layers, Move, Position, Result};

/// The distance of a win that cannot be forced.
pub(super) const NEVER: u32 = u32::MAX;

/// Beyond any known distance. It bounds the depth of the stack.
const MAX_PLIES: u32 = 1500;
/// Keeps a race to some tens of megabytes.
const MAX_NODES: usize = 150_000;
/// The steps over known positions that cost as much as reading a new one.
const STEPS_PER_LOOKUP: u64 = 256;
/// With more pieces than this, most lookups have blocks to decode.
const FEW_PIECES: usize = 4;
/// How many small lookups take as long as one that decodes blocks of DTM.
const LARGE_LOOKUP: u64 = 25;

/// What the winner is racing for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    /// A capture, pawn move or mate that keeps the win, counted as DTZ counts it.
    Zeroing,
    /// Mate, with the clock running if the rule applies.
    Mate(FiftyMoveRule),
}

/// The least and the most plies that the winner may need.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub least: u32,
    pub most: u32,
}

impl Bounds {
    fn exactly(plies: u32) -> Self {
        Self {
            least: plies,
            most: plies,
        }
    }

    pub fn exact(self) -> Option<u32> {
        (self.least == self.most && self.most != NEVER).then_some(self.most)
    }
}

#[derive(Clone, Copy)]
enum Target {
    /// The race ends with this move, and counts so many plies more.
    End(u32),
    Node(u32),
}

#[derive(Clone)]
struct Node {
    entry: Standing,
    bounds: Bounds,
    /// Empty until the position's moves are read. A winner's has only the moves that may win.
    edges: Box<[(Move, Target)]>,
}

#[derive(Clone)]
pub(super) struct Race {
    goal: Aim,
    nodes: Vec<Node>,
    numbers: HashMap<Position, u32>,
    steps_left: u64,
}

impl Race {
    /// A race that has no effort to spend yet.
    pub fn new(goal: Aim) -> Self {
        Self {
            goal,
            nodes: Vec::new(),
            numbers: HashMap::new(),
            steps_left: 0,
        }
    }

    /// Lets it search for as long as reading so many positions takes.
    pub fn allow(&mut self, lookups: u32) {
        self.steps_left = u64::from(lookups) * STEPS_PER_LOOKUP;
    }

    pub fn forget(&mut self) {
        self.nodes.clear();
        self.numbers.clear();
    }

    /// What the tables alone prove.
    pub fn table_bounds(&self, entry: &Standing, repeated: &Repeated) -> Bounds {
        let dtm = repeated.unspoiled_dtm(entry);
        let (least, most) = match self.goal {
            Aim::Zeroing => {
                let by_dtz = (!repeated.may_spoil_dtz(entry)).then_some(entry.dtz[1]);
                let by_dtm = dtm.map(|dtm| if dtm <= CLOCK_LIMIT { dtm } else { SOME_DAY });
                (entry.dtz[0], by_dtz.into_iter().chain(by_dtm).min())
            }
            Aim::Mate(FiftyMoveRule::Ignored) => (entry.dtm.unwrap_or(1), dtm),
            Aim::Mate(_) if entry.dtz[0] > entry.plies_left() => (NEVER, None),
            Aim::Mate(_) => {
                let fits = |&dtm: &u32| dtm <= entry.plies_left();
                (entry.dtm.unwrap_or(1), dtm.filter(fits))
            }
        };
        let most = most.unwrap_or(NEVER);
        Bounds { least, most }
    }

    fn key(&self, entry: &Standing) -> Position {
        let key = identity(&entry.position);
        match self.goal {
            Aim::Mate(FiftyMoveRule::Applies) => key.with_clock(entry.position.clock()),
            _ => key,
        }
    }

    /// The number of the node for `entry`. An entry may tell more than an earlier one did.
    fn node(&mut self, entry: &Standing, repeated: &Repeated) -> u32 {
        let (bounds, fresh) = (self.table_bounds(entry, repeated), self.nodes.len() as u32);
        let number = *self.numbers.entry(self.key(entry)).or_insert(fresh);
        if number == fresh {
            let (entry, edges) = (*entry, Box::default());
            self.nodes.push(Node {
                entry,
                bounds,
                edges,
            });
        }
        let node = &mut self.nodes[number as usize];
        node.entry.has_dtz |= entry.has_dtz;
        node.entry.dtm = node.entry.dtm.or(entry.dtm);
        self.narrow(number, bounds);
        number
    }

    fn narrow(&mut self, number: u32, found: Bounds) {
        let bounds = &mut self.nodes[number as usize].bounds;
        bounds.least = bounds.least.max(found.least);
        bounds.most = bounds.most.min(found.most);
    }

    fn bounds_of(&self, target: Target) -> Bounds {
        match target {
            Target::End(plies) => Bounds::exactly(plies),
            Target::Node(number) => self.nodes[number as usize].bounds,
        }
    }

    /// What is known of `entry` with no further search.
    pub fn bounds(&mut self, entry: &Standing, repeated: &Repeated) -> Bounds {
        let number = self.node(entry, repeated);
        self.bounds_of(Target::Node(number))
    }

    /// The best move from `entry`, whose distance a search has found to be `plies`, and the entry
    /// that it leads to.
    pub fn best_move(&self, entry: &Standing, plies: u32) -> Option<(Move, Standing)> {
        let node = &self.nodes[*self.numbers.get(&self.key(entry))? as usize];
        node.edges.iter().find_map(|&(mv, target)| match target {
            Target::Node(next) if self.bounds_of(target).exact() == plies.checked_sub(1) => {
                Some((mv, self.nodes[next as usize].entry))
            }
            _ => None,
        })
    }

    /// Searches until it knows whether `allowance` plies are enough, and for a mate how many it
    /// takes, or until it has to give up.
    pub fn run(
        &mut self,
        entry: &Standing,
        allowance: u32,
        repeated: &Repeated,
        lookups: &mut Lookups,
    ) -> Result<Bounds> {
        let root = self.node(entry, repeated);
        let mut run = Run {
            race: self,
            repeated,
            lookups,
            slack: 0,
            has_grown: false,
        };
        match run.deepen(root, allowance) {
            Err(Halt::Failed(error)) => Err(error),
            Ok(()) | Err(Halt::GaveUp) => Ok(self.bounds_of(Target::Node(root))),
        }
    }

    /// Takes a node's bounds from those of its moves.
    fn back_up(&mut self, number: u32) {
        let node = &self.nodes[number as usize];
        let pick = match node.entry.is_winners_turn() {
            true => u32::min,
            false => u32::max,
        };
        let each = node.edges.iter().map(|&(_, target)| self.bounds_of(target));
        let best = each.reduce(|one, other| Bounds {
            least: pick(one.least, other.least),
            most: pick(one.most, other.most),
        });
        if let Some(best) = best {
            let [least, most] = [best.least, best.most].map(|plies| plies.saturating_add(1));
            self.narrow(number, Bounds { least, most });
        }
    }

    /// Finds the positions from which the winner can only go round in circles. Deepening alone
    /// would raise their bounds for ever.
    fn close_circles(&mut self) {
        let is_exit = |node: &Node| {
            node.bounds.most != NEVER || (node.edges.is_empty() && node.bounds.least != NEVER)
        };
        let mut escapes: Vec<bool> = self.nodes.iter().map(is_exit).collect();
        let mut shut_in = Vec::from_iter((0..escapes.len()).rev().filter(|&it| !escapes[it]));
        let mut before = usize::MAX;
        while shut_in.len() < before {
            before = shut_in.len();
            shut_in.retain(|&number| {
                let node = &self.nodes[number];
                let mut ways = node.edges.iter().map(|&(_, target)| match target {
                    Target::End(plies) => plies != NEVER,
                    Target::Node(next) => escapes[next as usize],
                });
                let has_way = match node.entry.is_winners_turn() {
                    true => ways.any(|is_open| is_open),
                    false => ways.all(|is_open| is_open),
                };
                escapes[number] = has_way && node.bounds.least != NEVER;
                !escapes[number]
            });
        }
        for number in shut_in {
            self.nodes[number].bounds.least = NEVER;
        }
    }
}

/// One question to a race.
struct Run<'r, 'a> {
    race: &'r mut Race,
    repeated: &'r Repeated,
    lookups: &'r mut Lookups<'a>,
    /// How far beyond the search's depth a known win may lie, and still be in time.
    slack: u32,
    has_grown: bool,
}

impl Run<'_, '_> {
    fn deepen(&mut self, root: u32, allowance: u32) -> Result<(), Halt> {
        let mut may_have_circles = true;
        loop {
            let depth = self.race.bounds_of(Target::Node(root)).least;
            if depth > allowance {
                return Ok(());
            } else if self.race.goal == Aim::Zeroing {
                self.slack = allowance - depth;
            }
            self.has_grown = false;
            if self.is_within(root, depth)? {
                return Ok(());
            }
            may_have_circles |= self.has_grown;
            let is_last = self.race.bounds_of(Target::Node(root)).least > allowance;
            if may_have_circles && (is_last || !self.has_grown) && !self.repeated.is_empty() {
                self.spend(self.race.nodes.len() as u64)?;
                self.race.close_circles();
                may_have_circles = false;
            }
        }
    }

    /// Narrows a node's bounds until they say whether the winner gets there in `plies`.
    fn is_within(&mut self, number: u32, plies: u32) -> Result<bool, Halt> {
        let enough = plies + self.slack;
        loop {
            self.race.back_up(number);
            let node = &self.race.nodes[number as usize];
            if node.bounds.most <= enough || node.bounds.least > plies {
                return Ok(node.bounds.most <= enough);
            }
            let open = node.edges.iter().filter_map(|&(_, target)| match target {
                Target::Node(next) => Some((self.race.bounds_of(target), next)),
                Target::End(_) => None,
            });
            let open = open.filter(|(bounds, _)| bounds.least < plies && bounds.most >= enough);
            let likeliest = match node.entry.is_winners_turn() {
                true => open.min_by_key(|(bounds, _)| (bounds.least, bounds.most)),
                false => open.min_by_key(|(bounds, _)| Reverse(bounds.least)),
            };
            match likeliest {
                Some((_, next)) if plies <= MAX_PLIES => {
                    self.spend(1)?;
                    self.is_within(next, plies - 1)?;
                }
                None if node.edges.is_empty() => self.expand(number)?,
                _ => return Err(Halt::GaveUp),
            }
        }
    }

    fn spend(&mut self, steps: u64) -> Result<(), Halt> {
        let before = self.race.steps_left;
        self.race.steps_left = before.saturating_sub(steps);
        let is_due = before / STEPS_PER_LOOKUP != self.race.steps_left / STEPS_PER_LOOKUP;
        match before == 0 || (is_due && (self.lookups.is_time_up)()) {
            true => Err(Halt::GaveUp),
            false => Ok(()),
        }
    }

    fn expand(&mut self, number: u32) -> Result<(), Halt> {
        let entry = self.race.nodes[number as usize].entry;
        let is_large = entry.position.piece_count() > FEW_PIECES;
        let (has_guide, layers, cost) = match self.race.goal {
            Aim::Zeroing => (entry.has_dtz, Layers::DTZ, 1),
            Aim::Mate(_) if is_large => (entry.dtm.is_some(), Layers::ALL, LARGE_LOOKUP),
            Aim::Mate(_) => (entry.dtm.is_some(), Layers::ALL, 1),
        };
        if !has_guide || self.race.nodes.len() >= MAX_NODES {
            return Err(Halt::GaveUp);
        }
        let moves = match self.lookups.known(&entry.position, layers) {
            Some(moves) => moves,
            None => {
                self.spend(cost * STEPS_PER_LOOKUP)?;
                self.lookups.try_read(&entry.position, layers)?
            }
        };
        let mut edges = Vec::new();
        for (ranked, after) in played(&entry.position, &moves) {
            let target = match Standing::after(ranked, &after) {
                Some(next) if next.winner == entry.winner => self.target(&next),
                _ if entry.is_winners_turn() => continue,
                _ => return Err(Halt::Failed(contradiction(&entry.position))),
            };
            edges.push((ranked.mv, target));
        }
        if edges.is_empty() {
            return Err(Halt::Failed(contradiction(&entry.position)));
        }
        self.race.nodes[number as usize].edges = edges.into();
        self.has_grown = true;
        Ok(())
    }

    fn target(&mut self, next: &Standing) -> Target {
        if self.repeated.contains(&next.position) {
            Target::End(NEVER)
        } else if self.race.goal != Aim::Zeroing || next.position.clock() > 0 {
            Target::Node(self.race.node(next, self.repeated))
        } else if next.dtz[0] > CLOCK_LIMIT {
            Target::End(CLOCK_LIMIT)
        } else {
            Target::End(0)
        }
    }
}
