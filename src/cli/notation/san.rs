//! Standard algebraic notation, for any position that a table covers, reachable or not.

use endbase::{Move, Position, Role};

fn letter(role: Role) -> char {
    char::from(role).to_ascii_uppercase()
}

fn mover(position: &Position, mv: Move) -> Option<Role> {
    position.piece_on(mv.from).map(|piece| piece.role)
}

/// The SAN of `mv`. An illegal move is given in UCI form.
pub fn san(position: &Position, mv: Move) -> String {
    let (Some(role), Some(after)) = (mover(position, mv), position.play(mv)) else {
        return mv.to_string();
    };
    let captures = after.piece_count() < position.piece_count();
    let mut text = match role {
        Role::Pawn if captures => mv.from.file().to_string(),
        Role::Pawn => String::new(),
        _ => format!("{}{}", letter(role), origin(position, mv)),
    };
    text.extend(captures.then_some('x'));
    text += &mv.to.to_string();
    text.extend(mv.promotion.map(|role| format!("={}", letter(role))));
    if after.is_check() {
        text.push(if after.has_move() { '+' } else { '#' });
    }
    text
}

/// As much of the square of departure as tells `mv` from the moves of like pieces.
fn origin(position: &Position, mv: Move) -> String {
    let moves = position.successors().into_iter().map(|(other, _)| other);
    let rivals: Vec<Move> = moves
        .filter(|other| other.to == mv.to && other.from != mv.from)
        .filter(|&other| mover(position, other) == mover(position, mv))
        .collect();
    let (file, rank) = (mv.from.file(), mv.from.rank());
    if rivals.is_empty() {
        String::new()
    } else if rivals.iter().all(|other| other.from.file() != file) {
        file.to_string()
    } else if rivals.iter().all(|other| other.from.rank() != rank) {
        rank.to_string()
    } else {
        mv.from.to_string()
    }
}
