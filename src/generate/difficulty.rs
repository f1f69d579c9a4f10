//! What an ending's material alone says of how much its tables have to hold.

use endbase_core::{Color, Material, Piece, Role};

use crate::solve;

fn worth(ending: Material, color: Color) -> f64 {
    let pieces = ending.side_pieces(color);
    pieces
        .map(|piece| [1.0, 3.0, 3.0, 5.0, 9.0, 0.0][piece.role as usize])
        .sum()
}

/// How far one side is ahead, in pawns.
fn imbalance(ending: Material) -> f64 {
    (worth(ending, Color::White) - worth(ending, Color::Black)).abs()
}

/// The cells of one side to move, without those that only exchange like pieces.
pub(super) fn distinct_cells(ending: Material) -> f64 {
    let pieces = Vec::from_iter(ending.pieces().filter(|piece| !piece.is_pawn()));
    let orders =
        (0..pieces.len()).map(|at| pieces[at..].iter().filter(|&&it| it == pieces[at]).count());
    solve::cell_count(ending) as f64 / orders.product::<usize>() as f64
}

/// From 0 to 1. The further one side is ahead, the fewer outcomes differ from their neighbours'.
pub(super) fn of_outcomes(ending: Material) -> f64 {
    (-imbalance(ending) / 4.2).exp2()
}

/// From 0 to 1. Long wins cost most: level endings have fewer wins, and lopsided ones shorter.
pub(super) fn of_distances(ending: Material) -> f64 {
    let (ahead, has) = (imbalance(ending), |color, role| {
        ending.count(Piece::new(color, role)) > 0
    });
    let has_major = |color| has(color, Role::Rook) || has(color, Role::Queen);
    let is_held = ending.pawn_count() == 0
        && ending.piece_count() <= 5
        && has(Color::White, Role::Queen) == has(Color::Black, Role::Queen)
        && (ahead == 0.0 || (ahead <= 3.0 && Color::ALL.into_iter().all(has_major)));
    match ahead {
        _ if is_held => 0.2,
        ..=1.0 => 0.7,
        _ => ((6.0 - ahead) / 5.5).exp2().min(1.0),
    }
}

/// Likewise for DTZ. Most wins with pawns reach a pawn's move soon, and lopsided ones sooner.
pub(super) fn of_zeroing(ending: Material) -> f64 {
    match ending.pawn_count() {
        0 => of_distances(ending),
        _ => 0.5 * of_outcomes(ending).sqrt() * of_distances(ending),
    }
}
