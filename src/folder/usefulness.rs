//! Which endings to make or copy first.

use endbase_core::{Color, Material, Role};

/// The six-piece endings that most games reach, as counted in issue 2288 of Stockfish's tracker.
const COMMONEST: [&str; 10] = [
    "KRPvKRP", "KPPvKPP", "KRPPvKR", "KBPvKNP", "KRNvKRP", "KRBvKRP", "KNPvKNP", "KQPvKQP",
    "KBPvKBP", "KRPvKBP",
];

/// A guess at how rare an ending is: games are level, and pawns and rooks outlast the other pieces.
fn rarity(ending: Material) -> u32 {
    let worth = |role| [1, 3, 3, 5, 9, 0][role as usize];
    let [white, black] = Color::ALL.map(|color| {
        let pieces = ending.side_pieces(color);
        pieces.map(|piece| worth(piece.role)).sum::<u32>()
    });
    let pieces = ending
        .pieces()
        .map(|piece| match (piece.role, ending.count(piece)) {
            (Role::Pawn | Role::King, _) => 0,
            (_, 3..) | (Role::Queen, 2) => 6,
            (Role::Rook, _) => 1,
            _ => 2,
        });
    white.abs_diff(black) + pieces.sum::<u32>()
}

/// Of two endings with as many pieces, games reach the one with the lower place more often.
pub fn place(ending: Material) -> usize {
    let name = ending.to_string();
    let counted = COMMONEST.iter().position(|&common| common == name);
    counted.unwrap_or(COMMONEST.len() + rarity(ending) as usize)
}

/// Smaller endings come first, in the order in which they are solved, and then the commonest.
pub fn rank(ending: Material) -> impl Ord {
    ((ending.piece_count() == 6).then(|| place(ending)), ending)
}

/// The endings of six pieces, the commonest first.
pub fn commonest() -> Vec<Material> {
    let mut endings = Vec::from_iter(Material::all_up_to(6));
    endings.retain(|ending| ending.piece_count() == 6);
    endings.sort_by_cached_key(|&ending| rank(ending));
    endings
}
