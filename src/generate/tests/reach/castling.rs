//! Castling against a plain forward search, on shakmaty's moves.

use std::collections::HashMap;

use endbase_core::{Castling, Layers, Position, Tablebase};
use endbase_folder::Folder;
use rayon::prelude::*;
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _};
use testkit::{random_position, small_tables};

use crate::support::{ALL, Bench, open, position};

/// A win in `n` plies is `MATE - n`, and a loss its negation. The first is DTZ and the second DTM.
type Worth = [i32; 2];
const MATE: i32 = 1000;

/// Every position with a right that can be reached. The tables end the lines once none is left.
#[derive(Default)]
struct Game {
    numbers: HashMap<Chess, usize>,
    positions: Vec<Chess>,
    /// For each position its moves: where each leads, and whether it resets the clock.
    moves: Vec<Vec<(Next, bool)>>,
}

#[derive(Clone, Copy)]
enum Next {
    Within(usize),
    Beyond(Worth),
}

fn ours(game: &Chess) -> Position {
    position(&Fen::from_position(game, EnPassantMode::Legal).to_string())
}

fn worth(tables: &dyn Tablebase, game: &Chess) -> Worth {
    let value = tables.probe(&ours(game), Layers::ALL).unwrap();
    [value.dtz, value.dtm].map(|plies| value.wdl.signum() * (MATE - plies.unwrap().abs()))
}

impl Game {
    fn number(&mut self, game: Chess) -> usize {
        *self.numbers.entry(game).or_insert_with_key(|game| {
            self.positions.push(game.clone());
            self.positions.len() - 1
        })
    }

    fn explore(&mut self, tables: &Folder) {
        while let Some(game) = self.positions.get(self.moves.len()).cloned() {
            let moves = game.legal_moves().into_iter().map(|mv| {
                let after = game.clone().play(mv).unwrap();
                let next = match after.castles().any() {
                    true => Next::Within(self.number(after)),
                    false => Next::Beyond(worth(tables, &after)),
                };
                (next, mv.is_zeroing())
            });
            let moves = moves.collect();
            self.moves.push(moves);
        }
    }

    /// Looks one ply further at a time, until nothing changes.
    fn search(&self) -> Vec<Worth> {
        let mut known = vec![[0; 2]; self.positions.len()];
        loop {
            let best = |(moves, game): (&Vec<(Next, bool)>, &Chess)| {
                [0, 1].map(|metric| {
                    let through = moves.iter().map(|&(next, is_zeroing)| {
                        let after = match next {
                            Next::Within(number) => known[number][metric],
                            Next::Beyond(worth) => worth[metric],
                        };
                        let is_reset = is_zeroing && metric == 0;
                        after.signum()
                            - if is_reset {
                                after.signum() * MATE
                            } else {
                                after
                            }
                    });
                    through.max().unwrap_or(-MATE * i32::from(game.is_check()))
                })
            };
            let deeper: Vec<Worth> = self
                .moves
                .par_iter()
                .zip(&self.positions)
                .map(best)
                .collect();
            if deeper == known {
                return known;
            }
            known = deeper;
        }
    }
}

/// Returns how many positions agreed.
fn compare(bench: &Bench, roots: impl IntoIterator<Item = Position>) -> usize {
    let mut game = Game::default();
    for root in roots {
        let fen: Fen = root.to_string().parse().unwrap();
        if let Ok(theirs) = fen.into_position(CastlingMode::Standard) {
            bench.solve(&root, ALL);
            game.number(theirs);
        }
    }
    game.explore(&open(small_tables()));
    let expected = game.search();
    (game.positions.par_iter().zip(expected)).for_each(|(game, expected)| {
        assert_eq!(worth(&bench.solver, game), expected, "{}", ours(game));
    });
    game.positions.len()
}

#[test]
fn all_of_king_and_rook_against_king_agrees_with_a_forward_search() {
    use endbase_core::{Color, Piece, Role, Setup};
    let mut roots = Vec::new();
    for (color, king, rook) in [(0, 4, 0), (0, 4, 7), (1, 60, 56), (1, 60, 63)] {
        let color = Color::index(color);
        let pieces = [
            Piece::king(color),
            Piece::new(color, Role::Rook),
            Piece::king(!color),
        ];
        for (other, turn) in (0..64).flat_map(|other| Color::ALL.map(|turn| (other, turn))) {
            let board = Position::try_from(Setup::placing(&pieces, &[king, rook, other], turn));
            let board = board.ok().filter(|it| it.piece_count() == 3);
            roots.extend(board.map(|it| it.with_castling(Castling::from_rooks(1 << rook))));
        }
    }
    assert!(compare(&Bench::bare(), roots) > 400);
}

#[test]
fn four_pieces_agree_with_a_forward_search() {
    let roots = [
        "r3k3/8/8/8/8/8/8/4K2R w Kq",
        "r3k3/8/8/8/8/8/8/R3K3 w Qq",
        "r3k3/8/8/8/8/8/8/R3K3 b Qq",
        "4k3/8/8/8/8/8/8/R3K2R w KQ",
        "4k3/8/8/8/8/8/8/R3K2R b KQ",
        "r3k3/8/4K3/8/8/8/8/4Q3 w q",
        "4k3/8/8/8/8/1p6/8/R3K3 b Q",
        "4k2r/8/8/8/8/8/7p/4K3 w k",
    ];
    // The tables' DTM is read here, and their WDL.
    let bench = Bench::beside(open(small_tables()));
    assert!(compare(&bench, roots.map(position)) > 20_000);
}

#[test]
#[ignore = "takes a minute"]
fn every_ending_of_four_pieces_agrees_with_a_forward_search() {
    let (bench, mut random) = (Bench::bare(), fastrand::Rng::with_seed(29));
    let endings = ["KQR", "KRR", "KRB", "KRN", "KRP"].map(|white| format!("{white}vK"));
    let against = ["KQ", "KR", "KB", "KN", "KP"].map(|black| format!("KRv{black}"));
    let mut compared = 0;
    for name in endings.into_iter().chain(against) {
        let ending: endbase_core::Material = name.parse().unwrap();
        let roots = std::iter::repeat_with(|| {
            let material = if random.bool() {
                ending
            } else {
                ending.flipped()
            };
            random_position(material, &mut random).with_castling(Castling::from_rooks(u64::MAX))
        });
        compared += compare(&bench, roots.filter(|it| !it.castling().is_empty()).take(4));
    }
    println!("{compared} positions");
    assert!(compared > 100_000);
}
