//! Finding one cell's symbol by questions. The odds of each answer are a sum of weights, which are
//! picked by how the cell's neighbours stand to a *guess*.

use super::kernels::MatchKernels;
use super::symbol::{self, BLANK, DRAW, ODD, VOID, is_number};
use crate::format::Block;

/// Whoever knows the answers: a decoder from its bytes, and the writer from the true symbols.
pub trait Respondent {
    /// `places` are those of the question's weights, and `holds` tells its answer from the truth.
    fn answer<const N: usize>(
        &mut self,
        places: &[u16; N],
        holds: impl FnOnce(&Block) -> bool,
    ) -> bool;
}

/// Each kind of question has its own tables of weights.
#[derive(Clone, Copy)]
pub(super) enum Topic {
    Line,
    Column,
    Calm,
    FirstLent,
    SecondLent,
    ThirdLent,
    FourthLent,
    Blank,
    Draw,
    Parity,
    Base,
    Direction,
    StepDown,
    StepUp,
    Widening,
    Narrowing,
}

impl Topic {
    const LENT: [Self; 4] = [
        Self::FirstLent,
        Self::SecondLent,
        Self::ThirdLent,
        Self::FourthLent,
    ];

    /// Where its table number `table` starts. Tables overlap, so that a model can have any size.
    #[inline(always)]
    fn start(self, table: usize) -> u16 {
        (9 * self as u16 + table as u16).wrapping_mul(40_503)
    }

    /// The places of one entry from each of its first tables.
    #[inline(always)]
    pub fn places<const N: usize>(self, mut entries: [u16; N]) -> [u16; N] {
        for (table, entry) in entries.iter_mut().enumerate() {
            *entry = entry.wrapping_add(self.start(table));
        }
        entries
    }
}

/// The corner of the best lenders, and the cell in the block before, only bear on the odds.
const NEVER_GUESSED: u16 = 1 << 6 | 1 << 7;
/// Up to this far from the base, each symbol has its own question.
const SINGLE_STEPS: u16 = 6;

/// What is known of a cell before its first question.
pub(super) struct Evidence {
    pub cell: usize,
    /// The likeliest first. The last is a number.
    pub neighbours: [u16; 16],
    /// The part of each table's entry that no guess changes.
    pub entries: [u16; 8],
}

/// The symbols that a cell has been asked about and does not have, padded with [`VOID`].
struct Refused {
    symbols: [u16; 4],
    count: usize,
}

impl Evidence {
    /// `alike` says whether each of the first two neighbours has the cell's `tactics`. `origins` says
    /// whether a line lent the first, and whether the block before lacks the cell.
    #[inline(always)]
    pub fn entries(
        tactics: u8,
        alike: u16,
        origins: u16,
        bearing: u16,
        margins: [u16; 2],
    ) -> [u16; 8] {
        let (tactics, [first, second]) = (12 * u16::from(tactics) + alike, margins);
        [
            0,
            origins,
            3 * first,
            3 * second,
            tactics,
            3 * bearing,
            0,
            0,
        ]
    }

    #[inline(always)]
    fn places(&self, equal: u16, topic: Topic, guess: u16, detail: u16) -> [u16; 24] {
        let (kind, mut places) = (symbol::kind(guess), [0; 24]);
        let first_relation = topic.start(8).wrapping_add(256 * kind);
        for (at, place) in (0..16).zip(&mut places) {
            let other = self.neighbours[usize::from(at)];
            let apart = other.wrapping_sub(guess) as i16;
            let size = [0, 1, 3, 7, 15].map(|bound| i16::from(apart.wrapping_abs() > bound));
            let size = size[0] + size[1] + size[2] + size[3] + size[4];
            let relation = (5 + if apart < 0 { -size } else { size }) as u16;
            let relation = match is_number(other) {
                true => relation,
                false => other.wrapping_sub(BLANK - 11),
            };
            *place = first_relation.wrapping_add(16 * at).wrapping_add(relation);
        }
        let mut entries = [
            equal & 0xfff,
            (equal >> 12 << 8) + 4 * (equal & 63),
            (equal & 1) + (equal >> 2 & 2),
            (equal >> 1 & 1) + (equal >> 3 & 2),
            4 * kind,
            kind,
            guess,
            detail,
        ];
        for (entry, fixed) in entries.iter_mut().zip(self.entries) {
            *entry += fixed;
        }
        places[16..].copy_from_slice(&topic.places(entries));
        places
    }

    /// The cell's symbol, and whether its first question found it. It is not `refused`, which is
    /// [`VOID`] unless that question has been asked.
    #[inline(always)]
    pub fn search(
        &self,
        kernels: impl MatchKernels,
        respondent: &mut impl Respondent,
        refused: u16,
    ) -> (u16, bool) {
        let places_of = |symbol| kernels.places_of(&self.neighbours, symbol);
        let (mut open, mut first) = (!(places_of(VOID) | NEVER_GUESSED), refused);
        if first == VOID {
            let place = open.trailing_zeros() as u16;
            first = self.neighbours[usize::from(place & 15)];
            let places = self.places(places_of(first), Topic::FirstLent, first, place);
            if respondent.answer(&places, |truth| truth[self.cell] == first) {
                return (first, true);
            }
        }
        open &= !places_of(first);
        let mut refused = Refused {
            symbols: [first, VOID, VOID, VOID],
            count: 1,
        };
        while open != 0 && refused.count < Topic::LENT.len() {
            let place = open.trailing_zeros() as u16;
            let guess = self.neighbours[usize::from(place & 15)];
            let detail = 16 * (3 * offset(first, guess, 8) + symbol::kind(first)) + place;
            let equal = places_of(guess);
            let places = self.places(equal, Topic::LENT[refused.count], guess, detail);
            if respondent.answer(&places, |truth| truth[self.cell] == guess) {
                return (guess, false);
            }
            refused.symbols[refused.count] = guess;
            refused.count += 1;
            open &= !equal;
        }
        let mut ask = Asking {
            evidence: self,
            kernels,
            respondent,
        };
        (ask.beyond_neighbours(&refused), false)
    }
}

/// How `symbol` lies from `base`, from 1 to `2 * most + 1`; or 0 unless both are numbers.
#[inline(always)]
fn offset(base: u16, symbol: u16, most: i16) -> u16 {
    let apart = (symbol.wrapping_sub(base) as i16).clamp(-most, most);
    u16::from(is_number(base | symbol)) * (apart + most + 1) as u16
}

/// The rarer questions, which share one copy of the code.
struct Asking<'a, K, R> {
    evidence: &'a Evidence,
    kernels: K,
    respondent: &'a mut R,
}

impl<K: MatchKernels, R: Respondent> Asking<'_, K, R> {
    #[inline(always)]
    fn whether(
        &mut self,
        topic: Topic,
        guess: u16,
        detail: u16,
        holds: &dyn Fn(u16) -> bool,
    ) -> bool {
        let (evidence, kernels) = (self.evidence, self.kernels);
        kernels.run(
            #[inline(always)]
            || {
                let equal = kernels.places_of(&evidence.neighbours, guess);
                let places = evidence.places(equal, topic, guess, detail);
                (self.respondent).answer(&places, |truth| holds(truth[evidence.cell]))
            },
        )
    }

    #[inline(never)]
    fn beyond_neighbours(&mut self, refused: &Refused) -> u16 {
        let (neighbours, count) = (&self.evidence.neighbours, refused.count as u16);
        let is = |ask: &mut Self, topic, guess, detail| {
            !refused.symbols.contains(&guess)
                && ask.whether(topic, guess, detail, &|it| it == guess)
        };
        for (topic, guess) in [(Topic::Blank, BLANK), (Topic::Draw, DRAW)] {
            if is(self, topic, guess, count) {
                return guess;
            }
        }
        let mut numbers = neighbours.iter().copied().filter(|&it| is_number(it));
        let mut base = numbers.next().unwrap_or(0);
        if self.whether(Topic::Parity, base, base / ODD, &|it| it ^ base >= ODD) {
            base = numbers.find(|&it| it ^ base >= ODD).unwrap_or(base ^ ODD);
        }
        if is(self, Topic::Base, base, count) {
            return base;
        }
        let near = refused.symbols.map(|it| offset(base, it, 3));
        let detail = 64 * near[2] + 8 * near[1] + near[0];
        let is_up = self.whether(Topic::Direction, base, detail, &|it| it > base);
        let stepped = |steps: u16| {
            let moved = base.wrapping_add(if is_up { steps } else { steps.wrapping_neg() });
            (base & ODD) | (moved % ODD)
        };
        let topic = if is_up {
            Topic::StepUp
        } else {
            Topic::StepDown
        };
        for steps in 1..=SINGLE_STEPS {
            if is(self, topic, stepped(steps), 8 * steps + count) {
                return stepped(steps);
            }
        }
        let mut is_beyond = |topic, least: u16, bits: u16| {
            let last = least + (1 << bits) - 1;
            let detail = 2 * bits + u16::from(is_up);
            // "Yes" is the greater symbol, so that the weights of the neighbours serve both ways.
            let holds = |it: u16| (it.abs_diff(base) > last) == is_up;
            self.whether(topic, stepped(last), detail, &holds) == is_up
        };
        let (mut least, mut bits) = (SINGLE_STEPS + 1, 1);
        while 1 << bits < ODD && is_beyond(Topic::Widening, least, bits) {
            least += 1 << bits;
            bits += 1;
        }
        for bits in (0..bits).rev() {
            least += u16::from(is_beyond(Topic::Narrowing, least, bits)) << bits;
        }
        stepped(least)
    }
}
