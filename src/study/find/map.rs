//! The result with one piece on each square.

use endbase_core::{Error, Layers, Position, Result, Setup, Square, Value};

use crate::Study;

/// A square of [`Study::piece_map`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapSquare {
    /// Where the piece stands.
    pub square: Square,
    /// The position that this makes.
    pub position: Position,
    /// Its value for the side to move.
    pub value: Value,
}

impl Study<'_> {
    /// Each legal position that differs from `position` at most in where the piece on `from`
    /// stands. It is empty if no piece does. Where `position` was solved, it leaves out the squares
    /// that were not.
    pub fn piece_map(self, position: &Position, from: Square) -> Result<Vec<MapSquare>> {
        let Some(piece) = position.piece_on(from) else {
            return Ok(Vec::new());
        };
        let placed = |square: Square| {
            if square == from {
                return Some((square, *position));
            }
            let mut setup = Setup {
                by_color: [0; 2],
                by_role: [0; 6],
                ..*position.setup()
            };
            for (other, place) in position.pieces().filter(|&(_, place)| place != from) {
                setup.put(other, place);
            }
            position.piece_on(square).is_none().then_some(())?;
            setup.put(piece, square);
            let placed = Position::try_from(setup).ok()?;
            Some((square, placed.with_castling(position.castling())))
        };
        let (squares, positions): (Vec<_>, Vec<_>) =
            Square::ALL.into_iter().filter_map(placed).unzip();
        let values = self.probe_batch(&positions, Layers::ALL);
        let described = |((square, position), value): (_, Result<Value>)| {
            Ok(MapSquare {
                square,
                position,
                value: value?,
            })
        };
        let places = squares.into_iter().zip(positions);
        let is_unsolved = |((square, _), value): &((Square, _), Result<Value>)| {
            *square != from && value.as_ref().is_err_and(Error::is_absence)
        };
        let solved = places.zip(values).filter(|it| !is_unsolved(it));
        solved.map(described).collect()
    }
}
