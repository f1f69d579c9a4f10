//! Other solutions to an endgame study, told from moves that only waste time.
//!
//! A move wastes time if the opponent can force play back into the main line, later than the main
//! line gets there. A winner who goes round in a circle has not won either.

use std::collections::HashMap;
use std::rc::Rc;

use endbase_core::judge::identity;
use endbase_core::{Layers, Position, RankedMove, Result, Role};

use super::{MoveReport, Study};

/// How far a way back into the main line is looked for.
const MAX_PLIES: usize = 10;
/// The opponent tries this many of its longest defences, and as many that stay near the main line.
const REPLIES: usize = 2;
/// The most positions that are visited for one move. Past that it counts as a dual.
const MAX_VISITS: usize = 2000;

/// The moves that do as well as one of a study's main line.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Alternatives {
    /// Those that reach the result in a way of their own. At the first move they are cooks.
    pub duals: Vec<MoveReport>,
    /// Those after which the opponent can force a return to the main line.
    pub time_wasters: Vec<MoveReport>,
}

type Successors = Rc<[(RankedMove, Position)]>;

struct WayBack<'a> {
    study: Study<'a>,
    line: &'a [Position],
    /// The first ply at which the main line has each position.
    plies: HashMap<Position, usize>,
    is_win: bool,
    known: HashMap<Position, Successors>,
    path: Vec<Position>,
    last_ply: usize,
    visits: usize,
}

fn result(ranked: &RankedMove) -> i32 {
    // A win that is in doubt counts as a draw.
    let wdl = ranked.value.wdl;
    (ranked.value.category.unwrap_or(wdl.min(wdl.spoiled()))).points()
}

impl WayBack<'_> {
    /// The moves that keep the result, best first.
    fn sound_moves(&mut self, position: &Position) -> Result<Successors> {
        if let Some(known) = self.known.get(&identity(position)) {
            return Ok(known.clone());
        }
        let moves = self.study.moves(position, Layers::ALL)?;
        let best = moves.first().map(result);
        let sound = moves.into_iter().filter(|m| Some(result(m)) == best);
        let found: Successors = sound
            .filter_map(|m| Some((m, position.play(m.mv)?)))
            .collect();
        self.known.insert(identity(position), found.clone());
        Ok(found)
    }

    /// The fewest squares on which `position` differs from one of the main line, or `None` if its
    /// material and pawns can never be theirs.
    fn distance(&self, position: &Position) -> Option<u32> {
        let pawns =
            |position: &Position| position.setup().by_role[Role::Pawn as usize].count_ones();
        let within_reach = |main: &&Position| {
            main.piece_count() <= position.piece_count() && pawns(main) <= pawns(position)
        };
        let differing = |main: &Position| {
            let sides = main
                .setup()
                .by_color
                .into_iter()
                .zip(position.setup().by_color);
            sides
                .map(|(theirs, ours)| (theirs ^ ours).count_ones())
                .sum()
        };
        self.line.iter().filter(within_reach).map(differing).min()
    }

    /// Whether the opponent forces a late return from `position`, which arises after `ply` plies.
    fn is_forced(&mut self, position: &Position, ply: usize, solver_moves: bool) -> Result<bool> {
        let key = identity(position);
        if let Some(&in_main_line) = self.plies.get(&key) {
            return Ok(ply > in_main_line);
        } else if self.path.contains(&key) {
            return Ok(self.is_win);
        }
        self.visits += 1;
        let plies_left = self.last_ply - ply;
        // A move changes three squares at most.
        let is_near = |distance| distance as usize <= 3 * plies_left;
        if plies_left == 0
            || self.visits > MAX_VISITS
            || !self.distance(position).is_some_and(is_near)
        {
            return Ok(false);
        }
        let mut tries: Vec<Position> = self.sound_moves(position)?.iter().map(|m| m.1).collect();
        if !solver_moves && tries.len() > 2 * REPLIES {
            tries[REPLIES..].sort_by_key(|after| self.distance(after).unwrap_or(u32::MAX));
            tries.truncate(2 * REPLIES);
        }
        self.path.push(key);
        // The opponent needs one way back, and the solver one way round.
        let mut is_forced = solver_moves && !tries.is_empty();
        for after in &tries {
            is_forced = self.is_forced(after, ply + 1, !solver_moves)?;
            if is_forced != solver_moves {
                break;
            }
        }
        self.path.pop();
        Ok(is_forced)
    }
}

impl Study<'_> {
    /// The other moves that keep the win or the draw of `line[ply]`, where `line` has each
    /// position of a study's main line. The way back to it is looked for ten plies deep.
    ///
    /// ```
    /// use endbase::study::{FiftyMoveRule, Study, notation::read_position};
    ///
    /// # std::env::set_current_dir("../..").unwrap();
    /// let tables = endbase::Folder::open("format-tests/files/default")?;
    /// let start = "7k/8/6K1/8/8/8/8/Q7 b";
    /// let line = ["Kg8", "Kg8 Qg7#"].map(|moves| read_position(&format!("{start} moves {moves}")));
    /// let study = Study::new(&tables).with_rule(FiftyMoveRule::Ignored);
    /// let others = study.alternatives(&line.map(Result::unwrap), 0)?;
    /// assert_eq!(others.duals[0].san, "Qa8#");
    /// # Ok::<(), endbase::Error>(())
    /// ```
    pub fn alternatives(self, line: &[Position], ply: usize) -> Result<Alternatives> {
        let mut found = Alternatives::default();
        let Some([position, played]) = line.get(ply..).and_then(<[_]>::first_chunk) else {
            return Ok(found);
        };
        // What lies further off cannot be reached in time, and would only cost time to compare.
        let first = ply.saturating_sub(4 * MAX_PLIES);
        let line = &line[first..line.len().min(ply + 4 * MAX_PLIES)];
        let ply = ply - first;
        let mut search = WayBack {
            study: self,
            line,
            plies: line
                .iter()
                .map(identity)
                .enumerate()
                .rev()
                .map(|(at, key)| (key, at))
                .collect(),
            is_win: false,
            known: HashMap::new(),
            path: Vec::new(),
            last_ply: ply + MAX_PLIES,
            visits: 0,
        };
        let moves = search.sound_moves(position)?;
        for (ranked, after) in moves.iter().filter(|m| identity(&m.1) != identity(played)) {
            (search.is_win, search.visits) = (result(ranked) > 0, 0);
            let kind = match search.is_forced(after, ply + 1, false)? {
                _ if result(ranked) < 0 => continue,
                true => &mut found.time_wasters,
                false => &mut found.duals,
            };
            kind.push(MoveReport::new(position, ranked));
        }
        Ok(found)
    }
}
