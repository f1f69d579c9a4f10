//! A position drawn as text.

use endbase_core::{Color, Move, Piece, Position, Square};

use super::Style;

/// Backgrounds from the 256-colour palette, on which both black and white pieces stand out.
const DARK_AND_LIGHT: [u8; 2] = [94, 137];
const DARK_AND_LIGHT_MOVED: [u8; 2] = [64, 106];

fn cell(style: Style, square: Square, piece: Option<Piece>, moved: bool) -> String {
    if !style.color {
        return format!(" {}", piece.map_or('.', Piece::letter));
    }
    let symbol = piece.map_or(' ', |piece| match style.unicode {
        true => ['♟', '♞', '♝', '♜', '♛', '♚'][piece.role as usize],
        false => piece.letter(),
    });
    let is_white = piece.is_some_and(|piece| piece.color == Color::White);
    let ink = if is_white { 231 } else { 16 };
    let shade = (square.file() as usize + square.rank() as usize) % 2;
    let paper = [DARK_AND_LIGHT, DARK_AND_LIGHT_MOVED][usize::from(moved)][shade];
    style.paint(&format!("38;5;{ink};48;5;{paper}"), format!(" {symbol} "))
}

/// Nine lines, with `viewer`'s side at the bottom and the squares of `last_move` lit.
pub fn board(style: Style, position: &Position, viewer: Color, last_move: Option<Move>) -> String {
    let turned = if viewer == Color::White { 0 } else { 63 };
    let square_at = |row: usize, column: usize| Square::index(((7 - row) * 8 + column) ^ turned);
    let gap = if style.color { " " } else { "" };
    let mut text = String::new();
    for row in 0..8 {
        text += &format!(" {}{gap}", square_at(row, 0).rank());
        for square in (0..8).map(|column| square_at(row, column)) {
            let moved = last_move.is_some_and(|mv| mv.from == square || mv.to == square);
            text += &cell(style, square, position.piece_on(square), moved);
        }
        text.push('\n');
    }
    text += "  ";
    text.extend((0..8).map(|column| format!("{gap} {}", square_at(0, column).file())));
    text
}
