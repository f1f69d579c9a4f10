//! Seeded games with shuffles and late clocks, in which repetition and the clock often decide.

use endbase::{Layers, Move, Position, Tablebase};
use endbase_core::judge::History;

use super::random_position;

/// Each ending, and the longest mate in plies that an exhaustive search of it settles quickly.
const ENDINGS: [(&str, i32); 3] = [("KPvK", 60), ("KRvK", 8), ("KQPvK", 8)];

/// A start and the moves since.
#[derive(Clone, Debug)]
pub struct Played {
    pub start: Position,
    pub moves: Vec<Move>,
}

impl Played {
    /// From `fen FEN moves ...`, as UCI has it.
    pub fn from_uci(text: &str) -> Self {
        let text = text.trim().trim_start_matches("position ");
        let (fen, moves) = text.split_once(" moves ").unwrap_or((text, ""));
        Self {
            start: fen.trim_start_matches("fen ").parse().unwrap(),
            moves: Vec::from_iter(moves.split_whitespace().map(|mv| mv.parse().unwrap())),
        }
    }

    /// The start, and the position after each move.
    pub fn positions(&self) -> Vec<Position> {
        let mut positions = vec![self.start];
        for &mv in &self.moves {
            let after = positions.last().unwrap().play(mv);
            positions.push(after.unwrap_or_else(|| panic!("{mv} is illegal in {self}")));
        }
        positions
    }

    pub fn current(&self) -> Position {
        self.positions().pop().unwrap()
    }

    /// How often `position` has stood.
    pub fn count(&self, position: &Position) -> usize {
        let positions = self.positions().into_iter();
        positions.filter(|it| board(it) == board(position)).count()
    }

    pub fn then(&self, mv: Move) -> Self {
        let mut longer = self.clone();
        longer.moves.push(mv);
        longer
    }

    pub fn history(&self) -> History {
        let mut history = History::new(self.start);
        assert!(self.moves.iter().all(|&mv| history.play(mv)));
        history
    }

    /// The moves in UCI, with spaces between them.
    pub fn move_list(&self) -> String {
        Vec::from_iter(self.moves.iter().map(Move::to_string)).join(" ")
    }
}

/// What follows `position` in UCI.
impl std::fmt::Display for Played {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "fen {} moves {}", self.start, self.move_list())
    }
}

/// `position` without its counters.
pub fn board(position: &Position) -> endbase::Setup {
    let mut setup = *position.setup();
    (setup.clock, setup.move_number) = (0, 1);
    setup
}

/// Games that are not over, of KPvK, KRvK and KQPvK in turn. The tables need all three layers.
pub fn shuffled_games(tables: &dyn Tablebase, seed: u64, count: usize) -> Vec<Played> {
    let mut random = fastrand::Rng::with_seed(seed);
    let endings = ENDINGS.into_iter().cycle().take(count);
    Vec::from_iter(endings.map(|(ending, longest)| {
        loop {
            let start = random_position(ending.parse().unwrap(), &mut random);
            if let Some(game) = shuffled_game(tables, start, longest, &mut random) {
                return game;
            }
        }
    }))
}

/// Good moves there, back and there again, and then a few that only keep the tables' result.
fn shuffled_game(
    tables: &dyn Tablebase,
    start: Position,
    longest: i32,
    random: &mut fastrand::Rng,
) -> Option<Played> {
    let is_short = |position: &Position| {
        let dtm = tables.probe(position, Layers::DTM).unwrap().dtm.unwrap();
        (1..=longest).contains(&dtm.abs())
    };
    let moves = Vec::new();
    let mut game = is_short(&start).then_some(Played { start, moves })?;
    for _ in 0..2 {
        game = game.then(quiet_move(tables, &game.current(), 2, random)?);
    }
    let there = [game.moves[0], game.moves[1]];
    let back = there.map(|mut mv| {
        (mv.from, mv.to) = (mv.to, mv.from);
        mv
    });
    for mv in [back, there, back]
        .concat()
        .into_iter()
        .take(random.usize(2..=5))
    {
        game.current().play(mv)?;
        game = game.then(mv);
    }
    for _ in 0..random.usize(..=3) {
        game = game.then(quiet_move(tables, &game.current(), usize::MAX, random)?);
    }
    let end = game.current();
    let is_on = end.has_move() && game.positions().iter().all(|it| game.count(it) < 3);
    if random.bool() {
        // Close to the last clock at which the mate, or else the win, is in time.
        let value = tables.probe(&end, Layers::ALL).unwrap();
        let needed = [value.dtz, value.dtm][random.usize(..2)]?.abs().min(12);
        let clock = (100 - needed + random.i32(-3..=2)).min(99);
        game.start = start.with_clock(clock as u32 - game.moves.len() as u32);
    }
    (is_on && is_short(&end)).then_some(game)
}

/// One of the `best` first moves that keep the result and the clock running.
fn quiet_move(
    tables: &dyn Tablebase,
    position: &Position,
    best: usize,
    random: &mut fastrand::Rng,
) -> Option<Move> {
    let moves = tables.moves(position, Layers::DTZ).unwrap();
    let result = moves.first()?.value.wdl;
    let quiet = (moves.iter()).filter(|it| it.value.wdl == result && !it.zeroing);
    random.choice(Vec::from_iter(quiet.take(best).map(|it| it.mv)))
}
