//! The letters of the pieces, by language.

use std::str::FromStr;

use endbase_core::Role;

use super::{ReadError, excerpt};

const ROLES: [Role; 5] = [
    Role::King,
    Role::Queen,
    Role::Rook,
    Role::Bishop,
    Role::Knight,
];
/// `Ќ` stands in for the king's two letters, `Кр`.
const LANGUAGES: [(&str, &str); 16] = [
    ("en", "KQRBN"),
    ("de sv da no nb nn hr sl sr af", "KDTLS"),
    ("es it ca gl", "RDTAC"),
    ("fr", "RDTFC"),
    ("nl", "KDTLP"),
    ("pt", "RDTBC"),
    ("pl", "KHWGS"),
    ("cs sk", "KDVSJ"),
    ("hu", "KVBFH"),
    ("fi", "KDTLR"),
    ("ro", "RDTNC"),
    ("is", "KDHBR"),
    ("et", "KLVOR"),
    ("tr", "ŞVKFA"),
    ("ru", "ЌФЛСК"),
    ("uk", "ЌФТСК"),
];

/// The letters for king, queen, rook, bishop and knight. The default is English.
///
/// They are read from a language's code, such as `de`, or from the five letters, such as `KDTLS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Letters([char; 5]);

impl Default for Letters {
    fn default() -> Self {
        Self(['K', 'Q', 'R', 'B', 'N'])
    }
}

impl Letters {
    fn of(letters: &str) -> Option<Self> {
        let letters: [char; 5] = letters.chars().collect::<Vec<_>>().try_into().ok()?;
        let is_usable =
            |at: usize| letters[at].is_uppercase() && !letters[..at].contains(&letters[at]);
        (0..5).all(is_usable).then_some(Self(letters))
    }

    /// Each known set of letters, with the code of one language that has it.
    pub(crate) fn known() -> impl Iterator<Item = (&'static str, Self)> {
        let languages = LANGUAGES.into_iter();
        languages.filter_map(|(codes, letters)| Some((&codes[..2], Self::of(letters)?)))
    }

    fn own_role(self, letter: char) -> Option<Role> {
        Some(ROLES[self.0.iter().position(|&own| own == letter)?])
    }

    /// Figurines are always read, and English too where no letter has two meanings.
    pub(super) fn role(self, letter: char) -> Option<Role> {
        let english = Self::default();
        let agrees = |(own, role): (char, Role)| english.own_role(own).is_none_or(|r| r == role);
        let admits_english = || self.0.into_iter().zip(ROLES).all(agrees);
        match letter {
            '♔'..='♘' => Some(ROLES[letter as usize - '♔' as usize]),
            '♚'..='♞' => Some(ROLES[letter as usize - '♚' as usize]),
            '♙' | '♟' => Some(Role::Pawn),
            _ => self
                .own_role(letter)
                .or_else(|| english.own_role(letter).filter(|_| admits_english()))
                .or((letter == 'P').then_some(Role::Pawn)),
        }
    }

    /// English `san` in these letters.
    pub(crate) fn translate(self, san: &str) -> String {
        let english = Self::default().0;
        let own = |letter| {
            english
                .iter()
                .position(|&e| e == letter)
                .map_or(letter, |at| self.0[at])
        };
        san.chars().map(own).collect::<String>().replace('Ќ', "Кр")
    }
}

impl FromStr for Letters {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let code = text.split(['-', '_']).next().unwrap_or(text);
        let has_code = |codes: &str| codes.split(' ').any(|c| c.eq_ignore_ascii_case(code));
        let language = LANGUAGES.into_iter().find(|(codes, _)| has_code(codes));
        Self::of(language.map_or(text, |(_, letters)| letters)).ok_or_else(|| {
            ReadError::new(format!(
                "{} is not a known language: choose from {}, or give the capitals for king, \
                 queen, rook, bishop and knight, such as KDTLS",
                excerpt(text),
                LANGUAGES.map(|(codes, _)| codes).join(" ")
            ))
        })
    }
}
