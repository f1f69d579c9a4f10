//! Reporting each class of symmetry once.

use endbase_core::index::{Layout, Symmetry};
use endbase_core::{Move, Piece, Position, Setup, Square};

use super::Found;

/// `found` under `symmetry`, and with `exchange` as Black would see it but with the turn kept.
fn image(found: Found, symmetry: Symmetry, exchange: bool) -> Option<Found> {
    let ranks = if exchange { 56 } else { 0 };
    let moved = |square: Square| Square::index(symmetry.square(square as u8 ^ ranks).into());
    let mut setup = Setup::new(found.position.turn());
    for (Piece { color, role }, square) in found.position.pieces() {
        let color = if exchange { !color } else { color };
        setup.put(Piece::new(color, role), moved(square));
    }
    Some(Found {
        position: setup.try_into().ok()?,
        key: found.key.map(|key| Move {
            from: moved(key.from),
            to: moved(key.to),
            ..key
        }),
    })
}

/// `found` in the form that stands for its class, unless `layout` has that class in an earlier
/// cell. With `either_turn`, the class does not depend on who is to move.
pub(super) fn once(found: Found, layout: &Layout, either_turn: bool) -> Option<Found> {
    let material = found.position.material();
    let symmetries = if material.pawn_count() > 0 { 2 } else { 8 };
    let colourings = 1 + usize::from(either_turn && material.is_symmetric());
    let images = (0..symmetries * colourings).filter_map(|number| {
        let symmetry = Symmetry {
            flip: [0, 7, 56, 63][number % symmetries % 4],
            transpose: number % symmetries >= 4,
        };
        image(found, symmetry, number >= symmetries)
    });
    let cell = |position: &Position| layout.locate(layout.squares(position, false)).cell;
    let own = cell(&found.position);
    let mut shown = found;
    for image in images {
        if cell(&image.position) < own {
            return None;
        }
        shown = std::cmp::min_by_key(shown, image, |other| order(&other.position));
    }
    Some(shown)
}

/// Least where the pieces stand nearest to a1, pawns before the others.
fn order(position: &Position) -> impl Ord + use<> {
    (position.setup().by_role, position.setup().by_color)
}
