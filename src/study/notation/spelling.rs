//! What a written move says, whether it is SAN, long algebraic notation or coordinates.

use endbase_core::{Move, Role};

use super::Letters;

/// The parts that were written. The others may be anything.
#[derive(Clone, Copy)]
struct Spelling {
    role: Option<Role>,
    file: Option<char>,
    rank: Option<char>,
    to: [char; 2],
    promotion: Option<Role>,
}

impl Spelling {
    fn read(mut text: &[char], letters: Letters) -> Option<Self> {
        let mut promotion = None;
        if let [rest @ .., last] = text
            && !last.is_ascii_digit()
        {
            // Coordinates have English letters in any language.
            let letter = last.to_uppercase().next()?;
            let own = letters.role(letter).filter(|&role| role != Role::King);
            promotion = Some(own.or(Letters::default().role(letter))?);
            text = rest;
        }
        let role = letters.role(*text.first()?);
        let [ref from @ .., file @ 'a'..='h', rank @ '1'..='8'] =
            text[usize::from(role.is_some())..]
        else {
            return None;
        };
        let (from_file, from_rank) = match *from {
            [] => (None, None),
            [file @ 'a'..='h'] => (Some(file), None),
            [rank @ '1'..='8'] if role.is_some() => (None, Some(rank)),
            [file @ 'a'..='h', rank @ '1'..='8'] => (Some(file), Some(rank)),
            _ => return None,
        };
        // Two squares may be any piece's move.
        let role = role.or(from_rank.is_none().then_some(Role::Pawn));
        Some(Self {
            role,
            file: from_file.or((role == Some(Role::Pawn)).then_some(file)),
            rank: from_rank,
            to: [file, rank],
            promotion,
        })
    }

    fn fits(&self, role: Role, mv: Move) -> bool {
        self.to == [mv.to.file().into(), mv.to.rank().into()]
            && self.role.is_none_or(|written| written == role)
            && self.file.is_none_or(|file| file == mv.from.file().into())
            && self.rank.is_none_or(|rank| rank == mv.from.rank().into())
            && self
                .promotion
                .is_none_or(|piece| Some(piece) == mv.promotion)
    }
}

/// `text` without its number and its marks for capture, check, promotion and merit.
fn bare(text: &str) -> Vec<char> {
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit() || ".… ".contains(c));
    let unmarked = unnumbered.trim_end_matches(|c: char| !is_meaningful(c));
    let mut suffixes = ["e.p", "ep", "ch", "mate"].iter();
    let plain = suffixes.find_map(|suffix| unmarked.strip_suffix(suffix));
    let plain = plain.unwrap_or(unmarked).replace("Кр", "Ќ");
    let is_kept = |&c: &char| is_meaningful(c) && !"xX".contains(c);
    plain.chars().filter(is_kept).take(8).collect()
}

fn is_meaningful(c: char) -> bool {
    c.is_alphanumeric() || ('♔'..='♟').contains(&c)
}

/// The places among `moves` of those that `text` may mean.
///
/// The case decides only where it matters: `bxc4` is the pawn's, if a pawn can. `Dxe5` is never
/// the d-pawn's, since it is a queen's move in many languages.
pub(super) fn fitting(text: &str, letters: Letters, moves: &[(Role, Move)]) -> Vec<usize> {
    let written = bare(text);
    let lower: Vec<char> = written.iter().map(char::to_ascii_lowercase).collect();
    let mut capitalised = lower.clone();
    if let Some(first) = capitalised.first_mut() {
        first.make_ascii_uppercase();
    }
    let has_one_case = !text.contains(|c: char| c.is_ascii_lowercase() && c != 'x');
    let readings = [
        Some(written),
        has_one_case.then_some(lower),
        Some(capitalised),
    ];
    let spellings = readings.into_iter().flatten();
    spellings
        .filter_map(|reading| Spelling::read(&reading, letters))
        .map(|spelling| {
            let fits = |&at: &usize| spelling.fits(moves[at].0, moves[at].1);
            (0..moves.len()).filter(fits).collect::<Vec<_>>()
        })
        .find(|places| !places.is_empty())
        .unwrap_or_default()
}
