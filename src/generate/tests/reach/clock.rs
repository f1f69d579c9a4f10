//! The mate under the fifty-move rule, against a forward search.

use std::collections::HashMap;

use endbase_core::judge::identity;
use endbase_core::{Castling, Color, Layers, Position, Tablebase};
use endbase_generate::reach::Goal;
use testkit::{random_position, small_tables};

use crate::support::{ALL, Bench, open, position};

/// It plays every line out, and trusts DTM only as the least that a mate takes.
struct Search<'a> {
    tables: &'a dyn Tablebase,
    winner: Color,
    known: HashMap<(Position, i32), bool>,
}

impl Search<'_> {
    /// The plies of the winner's DTM.
    fn dtm(&self, position: &Position) -> i32 {
        let value = self.tables.probe(position, Layers::DTM).unwrap();
        match value.wdl.points()
            == if position.turn() == self.winner {
                1
            } else {
                -1
            } {
            true => value.dtm.unwrap().abs(),
            false => i32::MAX,
        }
    }

    fn mates_within(&mut self, position: &Position, dtm: i32, plies: i32) -> bool {
        let left = 100 - position.clock() as i32;
        if dtm > plies || dtm <= left || left == 0 {
            return dtm <= plies.min(left);
        }
        let key = (identity(position).with_clock(position.clock()), plies);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let successors = position.successors().into_iter();
        let mut next = Vec::from_iter(successors.map(|(_, after)| (self.dtm(&after), after)));
        let is_winners_turn = position.turn() == self.winner;
        next.sort_by_key(|&(dtm, _)| if is_winners_turn { dtm } else { -dtm });
        let mut each = (next.iter()).map(|(dtm, after)| self.mates_within(after, *dtm, plies - 1));
        let mates = each.any(|mates| mates == is_winners_turn) == is_winners_turn;
        self.known.insert(key, mates);
        mates
    }
}

/// Returns the plies that the rule adds to DTM, unless it draws.
fn check(bench: &Bench, position: &Position) -> Option<i32> {
    bench.solve(position, ALL);
    let plies = bench.dtm50(position);
    let value = bench.solver.probe(position, Layers::ALL).unwrap();
    if plies == 0 {
        assert!(value.category.unwrap().points() == 0 || position.is_checkmate());
        return None;
    }
    let mut search = Search {
        tables: &bench.solver,
        winner: if plies > 0 {
            position.turn()
        } else {
            !position.turn()
        },
        known: HashMap::new(),
    };
    let dtm = search.dtm(position);
    assert!(
        search.mates_within(position, dtm, plies.abs()),
        "{position}: {plies}"
    );
    assert!(
        !search.mates_within(position, dtm, plies.abs() - 2),
        "{position}: {plies}"
    );
    Some(plies.abs() - dtm)
}

#[test]
fn a_late_clock_lengthens_mates_as_a_forward_search_finds() {
    let (bench, mut random) = (
        Bench::beside(open(small_tables())),
        fastrand::Rng::with_seed(50),
    );
    let mut delayed = 0;
    for ending in ["KPvK", "KPvKP", "KPPvK"].repeat(40) {
        let position = random_position(ending.parse().unwrap(), &mut random);
        let added = check(&bench, &position.with_clock(random.u32(96..=100)));
        delayed += usize::from(added > Some(0));
    }
    assert!(delayed >= 5, "{delayed}");
}

#[test]
fn castling_and_en_passant_count_against_the_clock() {
    let bench = Bench::beside(open(small_tables()));
    let mut random = fastrand::Rng::with_seed(50);
    let (ending, rights) = ("KRPvK".parse().unwrap(), Castling::from_rooks(u64::MAX));
    let positions = std::iter::repeat_with(|| {
        let position = random_position(ending, &mut random).with_castling(rights);
        position.with_clock(random.u32(95..100))
    });
    let positions = positions.filter(|it| !it.castling().is_empty()).take(12);
    let delayed = positions.filter(|it| check(&bench, it) > Some(0)).count();
    assert!(delayed > 0);
    for fen in [
        "8/8/8/8/8/8/1k6/R3K2R w KQ - 93",
        "8/8/8/8/1pP5/1k6/8/7K b - c3 99",
        "8/8/8/8/1p6/8/1kP5/7K w - - 98",
        "7k/8/8/8/1p6/K7/2P5/8 w - - 97",
    ] {
        check(&bench, &position(fen));
    }
}

#[test]
fn only_a_mate_that_the_clock_may_delay_takes_work() {
    let bench = Bench::beside(open(small_tables()));
    let at = |clock| position("8/8/8/8/5k2/3K4/3P4/8 w").with_clock(clock);
    assert_eq!(bench.solver.dtm50(&at(67)), Ok(Some(33)));
    assert_eq!(bench.solver.dtm50(&at(100)), Ok(Some(0)));
    assert_eq!(bench.solver.dtm50(&at(97)), Ok(None));
    assert!(bench.cost(&at(97), Goal::Dtm50).stages > 0 && bench.files().is_empty());
    assert_eq!(
        bench.solver.solve_if_quick(&at(97), Goal::Dtm50, 60.0),
        Ok(true)
    );
    // From chesstb.
    assert_eq!(bench.solver.dtm50(&at(97)), Ok(Some(39)));
}

#[test]
#[ignore = "takes minutes"]
fn mates_of_over_a_hundred_plies_agree_with_a_forward_search() {
    let (bench, mut random) = (Bench::bare(), fastrand::Rng::with_seed(50));
    let root = position("8/8/8/8/8/2K4p/7N/k6N w");
    bench.solve(&root, ALL);
    let (pawn, mut added) = (endbase_core::Square::H3, Vec::new());
    while added.len() < 12 {
        let position = random_position(root.material(), &mut random);
        if position.piece_on(pawn) != root.piece_on(pawn) {
            continue;
        }
        let value = bench.solver.probe(&position, Layers::ALL).unwrap();
        let late = position.with_clock(100 - value.dtz.unwrap().unsigned_abs().min(100));
        let is_long = (103..=109).contains(&value.dtm.unwrap().abs());
        if is_long && value.wdl.points() != 0 {
            let position = if random.bool() { position } else { late };
            added.push(check(&bench, &position));
            println!(
                "{position}: {:?} plies more than {:?}",
                added.last(),
                value.dtm
            );
        }
    }
}
