//! Standard algebraic notation, for any position that a table covers, reachable or not.

use endbase_core::{Move, Position, Role};
use shakmaty::CastlingSide;

use super::full_game::castling_side;
use super::spelling::fitting;
use super::{Letters, ReadError, excerpt};

fn letter(role: Role) -> char {
    char::from(role).to_ascii_uppercase()
}

fn mover(position: &Position, mv: Move) -> Option<Role> {
    position.piece_on(mv.from).map(|piece| piece.role)
}

/// The side on which `mv` castles, if it does.
fn castles(role: Role, mv: Move) -> Option<CastlingSide> {
    let (from, to) = (mv.from as u8, mv.to as u8);
    (role == Role::King && from.abs_diff(to) == 2).then(|| CastlingSide::from_king_side(to > from))
}

/// The SAN of `mv`. An illegal move is given in UCI form.
///
/// ```
/// use endbase::study::notation::{read_move, san};
///
/// let position = "7k/4P3/8/8/8/8/8/K7 w".parse()?;
/// assert_eq!(san(&position, read_move(&position, "e8q")?), "e8=Q+");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn san(position: &Position, mv: Move) -> String {
    let (Some(role), Some(after)) = (mover(position, mv), position.play(mv)) else {
        return mv.to_string();
    };
    let mut text = match castles(role, mv) {
        Some(CastlingSide::KingSide) => "O-O".to_owned(),
        Some(CastlingSide::QueenSide) => "O-O-O".to_owned(),
        None => spelled(position, role, mv, &after),
    };
    if after.is_check() {
        text.push(if after.has_move() { '+' } else { '#' });
    }
    text
}

/// A move of one piece, without its mark for check.
fn spelled(position: &Position, role: Role, mv: Move, after: &Position) -> String {
    let captures = after.piece_count() < position.piece_count();
    let mut text = match role {
        Role::Pawn if captures => mv.from.file().to_string(),
        Role::Pawn => String::new(),
        _ => format!("{}{}", letter(role), origin(position, mv)),
    };
    text.extend(captures.then_some('x'));
    text += &mv.to.to_string();
    text.extend(mv.promotion.map(|role| format!("={}", letter(role))));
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

/// Such as `69.` or `69...`.
pub fn move_number(position: &Position) -> String {
    let dots = [".", "..."][position.turn() as usize];
    format!("{}{dots}", position.setup().move_number)
}

/// Reads SAN or UCI as people type it: in any case, and with or without `x`, `+` and `=`.
pub fn read_move(position: &Position, text: &str) -> Result<Move, ReadError> {
    let legal = position.successors().into_iter();
    let legal: Vec<_> = legal
        .filter_map(|(mv, _)| Some((mover(position, mv)?, mv)))
        .collect();
    let mut places = fitting(text, Letters::default(), &legal);
    if places.is_empty() {
        places = fitting(&text.to_lowercase(), Letters::default(), &legal);
    }
    if let Some(side) = castling_side(text) {
        let is_meant = |&at: &usize| castles(legal[at].0, legal[at].1) == Some(side);
        places = (0..legal.len()).filter(is_meant).collect();
    }
    let moves: Vec<Move> = places.into_iter().map(|at| legal[at].1).collect();
    match moves[..] {
        [mv] => Ok(mv),
        [] => Err(ReadError::new(format!(
            "{} is not a legal move here",
            excerpt(text)
        ))),
        _ => {
            let names: Vec<String> = moves.iter().map(|&mv| san(position, mv)).collect();
            Err(ReadError::new(format!(
                "{} could be {}",
                excerpt(text),
                names.join(" or ")
            )))
        }
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::san::SanPlus;
    use shakmaty::uci::UciMove;

    use super::*;
    use crate::notation::full_game::read_full_fen;

    #[test]
    fn random_games_are_written_as_shakmaty_writes_them_and_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let starts = [
            "4k3/1P1p1p2/8/2P1P3/Q6Q/5n1n/1B4p1/Q5KB w",
            "r3k2r/8/8/8/8/8/6p1/R3K2R w KQkq",
        ];
        for start in starts.repeat(6) {
            let mut position = crate::notation::read_position(start).unwrap();
            for _ in 0..30 {
                let theirs = read_full_fen(&position.to_string(), false).unwrap();
                for (mv, _) in position.successors() {
                    let uci: UciMove = mv.to_string().parse().unwrap();
                    let expected =
                        SanPlus::from_move(theirs.clone(), uci.to_move(&theirs).unwrap());
                    assert_eq!(san(&position, mv), expected.to_string(), "{position}");
                    assert_eq!(read_move(&position, &expected.to_string()), Ok(mv));
                    assert_eq!(read_move(&position, &mv.to_string()), Ok(mv));
                }
                position = random
                    .choice(position.successors())
                    .map_or(position, |next| next.1);
            }
        }
    }

    #[test]
    fn typed_moves_are_read_or_explained() {
        let position: Position = "7k/4P3/8/8/2r5/1P1B4/8/RK3R2 w".parse().unwrap();
        let read = |text| read_move(&position, text).map(|mv| mv.to_string());
        for (text, uci) in [
            ("bxc4", "b3c4"),
            ("Bc4", "d3c4"),
            ("be4", "d3e4"),
            ("1. e8q", "e7e8q"),
            ("Ra1-a8+", "a1a8"),
            ("KB2", "b1b2"),
        ] {
            assert_eq!(read(text).as_deref(), Ok(uci));
        }
        assert!(
            read("e8")
                .unwrap_err()
                .to_string()
                .contains("e8=Q+ or e8=R+")
        );
        assert!(
            read("Kc1")
                .unwrap_err()
                .to_string()
                .contains("not a legal move")
        );
    }
}
