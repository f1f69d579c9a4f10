//! Moves typed beside a board.

use endbase_core::{Move, Position};

use super::pasted::read_game;
use super::titles::{is_pgn, is_position, without_title};
use super::{ReadError, move_number, read_move};
use crate::pgn;
use crate::pgn::Kind;

/// Reads one move or several, played from `board`. It gives `None` for a text that is a position
/// or a game of its own, which [`read_game`] reads.
///
/// ```
/// use endbase::study::notation::read_moves;
///
/// let board = "6k1/8/8/8/8/8/1Q6/K7 w".parse()?;
/// assert_eq!(read_moves(&board, "1. Qb7 Kf8 2. a1b2").unwrap()?.len(), 3);
/// assert!(read_moves(&board, "1. e4 e5").is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_moves(board: &Position, text: &str) -> Option<Result<Vec<Move>, ReadError>> {
    let text = without_title(text);
    if is_position(text) || text.starts_with('[') {
        return None;
    }
    // One move may have a space in it, as `e8 Q` does.
    let is_short = text.len() < 16 && text.split_whitespace().count() < 3;
    if is_short && let Ok(mv) = read_move(board, text) {
        return Some(Ok(vec![mv]));
    }
    let mut moves = Vec::new();
    let Err(error) = play(*board, text, &mut moves) else {
        return (!moves.is_empty()).then_some(Ok(moves));
    };
    let starts_a_game = moves.is_empty() && (text.starts_with("1.") || !is_pgn(text));
    let is_game = !is_short && (starts_a_game || read_game(text).is_ok());
    (!is_game).then_some(Err(error))
}

fn play(mut position: Position, text: &str, moves: &mut Vec<Move>) -> Result<(), ReadError> {
    for token in pgn::tokens(text.as_bytes()) {
        let word = String::from_utf8_lossy(&text.as_bytes()[token.span]);
        match token.kind {
            Kind::Move => {
                let mv = read_move(&position, &word).map_err(|error| match moves.is_empty() {
                    true => error,
                    false => ReadError::new(format!("at {} {error}", move_number(&position))),
                })?;
                position = position.play(mv).unwrap_or(position);
                moves.push(mv);
            }
            Kind::StartVariation | Kind::Tag => {
                let why = "moves with a variation or a tag need a FEN tag above them";
                return Err(ReadError::new(why));
            }
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEN: &str = "6k1/1P6/8/8/8/8/4P3/K7 w - - 0 1";

    fn read(text: &str) -> Option<Result<String, String>> {
        let read = read_moves(&FEN.parse().unwrap(), text)?;
        let names = |moves: Vec<Move>| Vec::from_iter(moves.iter().map(Move::to_string)).join(" ");
        Some(read.map(names).map_err(|error| error.to_string()))
    }

    #[test]
    fn moves_typed_together_are_played_from_the_board() {
        for (text, moves) in [
            ("b8 Q", "b7b8q"),
            ("e2 e4", "e2e4"),
            ("e4 Kf7", "e2e4 g8f7"),
            ("e4, kf7, e5", "e2e4 g8f7 e4e5"),
            ("1.e4 Kf7 2.b8=Q {wins} 1-0", "e2e4 g8f7 b7b8q"),
            ("45. Kb2 Kf7\n46. e4", "a1b2 g8f7 e2e4"),
        ] {
            assert_eq!(read(text), Some(Ok(moves.to_owned())), "{text}");
        }
        for (text, why) in [
            ("d4", "\"d4\" is not a legal move"),
            ("Kc3 Kf7 e4", "\"Kc3\" is not a legal move"),
            ("1. Kb2 Kf7 2. Kd4", "at 2. \"Kd4\" is not a legal move"),
        ] {
            assert!(read(text).unwrap().unwrap_err().contains(why), "{text}");
        }
        for game in [
            FEN,
            "1. e4 e5 2. Nf3",
            "d4 d5 c4",
            "1. d4 d5 2. Ke3",
            "[A \"b\"] e4",
        ] {
            assert_eq!(read(game), None, "{game}");
        }
    }

    #[test]
    fn a_title_above_a_position_or_a_game_is_passed_over() {
        let tagged = format!("[FEN \"{FEN}\"]\n\n1. e4 Kf7 *");
        for title in [
            "Rook endings 1/3",
            "2023/24 league\r\nround 5, 12/03/2024\r\n",
            "1. Runde",
            "K+P/K",
            "https://lichess.org/abcdefgh",
        ] {
            for text in [FEN, &tagged, "1. d4 d5 2. c4 1/2-1/2"] {
                let titled = format!("{title}\n{text}");
                assert_eq!(read(&titled), None, "{titled}");
                assert_eq!(read_game(&titled), Ok(read_game(text).unwrap()), "{titled}");
            }
        }
        assert_eq!(read_game("e4 e5 1/2-1/2").unwrap().moves.len(), 2);
        let short = read_game("6k1/8/K7 w").unwrap_err().to_string();
        assert!(short.contains("8 ranks"), "{short}");
    }
}
