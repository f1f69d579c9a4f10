//! Random positions of the kind that a search from a root is going to probe.
//!
//! A search first meets the tables when enough pieces are captured. By then its pawns and kings,
//! which choose a table's pages, have made only a few steps.

use fastrand::Rng;

use super::Catalog;
use crate::chess::{attacks, squares_of};
use crate::{Color, Layer, Material, Piece, Position, Role, Setup};

/// With more pieces than this above the largest table's, a search hardly gets there.
const MOST_CAPTURES: usize = 6;
/// The chance that a pawn makes one more step, and that a king does.
const PAWN_STEP: f32 = 0.48;
const KING_STEP: f32 = 0.78;

fn one_of(squares: u64, random: &mut Rng) -> Option<u8> {
    squares_of(squares).nth(random.usize(..squares.count_ones().max(1) as usize))
}

/// Where a search may have taken `piece` from `square`.
fn wander(piece: Piece, mut square: u8, random: &mut Rng) -> u8 {
    match piece.role {
        Role::Pawn => {
            let (step, last_rank) = [(8, 6), (-8, 1)][piece.color as usize];
            while square / 8 != last_rank && random.f32() < PAWN_STEP {
                square = square.wrapping_add_signed(step);
            }
        }
        Role::King => {
            while random.f32() < KING_STEP {
                square = one_of(attacks(piece, square, 0), random).unwrap_or(square);
            }
        }
        _ => square = random.u8(..64),
    }
    square
}

/// Whether a search from `root` is likely to probe `catalog`.
pub fn is_near_tables(root: &Position, catalog: &Catalog) -> bool {
    root.piece_count() <= catalog.max_pieces() + MOST_CAPTURES
}

/// One such position, or none where the draw gives an illegal one.
pub fn position_in_reach(root: &Position, catalog: &Catalog, random: &mut Rng) -> Option<Position> {
    let mut placed: Vec<_> = root.pieces().collect();
    random.shuffle(&mut placed);
    placed.sort_by_key(|(piece, _)| piece.role != Role::King);
    let mut pieces: Vec<Piece> = placed.iter().map(|&(piece, _)| piece).collect();
    pieces.truncate(catalog.max_pieces());
    while !catalog.layers(Material::of(&pieces)).contains(Layer::Wdl) {
        pieces.pop().filter(|_| pieces.len() > 2)?;
    }
    let moved = placed[..pieces.len()].iter();
    let moved = moved.map(|&(piece, square)| wander(piece, square as u8, random));
    let squares: Vec<u8> = moved.collect();
    let turn = Color::index(random.usize(..2));
    let position = Position::try_from(Setup::placing(&pieces, &squares, turn)).ok();
    position.filter(|it| it.piece_count() == pieces.len())
}
