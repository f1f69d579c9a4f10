//! How many positions an ending has at each depth, and the deepest ones.

use super::varint;
use crate::chess::{Color, Material, Piece, Position, Setup, Square};
use crate::{CLOCK_LIMIT, Error, Layer, Result};

/// No ending has more positions, so no sum of counts overflows.
const MAX_POSITIONS: u64 = 1 << 42;
const MAX_EXAMPLES: u64 = 255;

/// The statistics of one distance for one side to move.
///
/// Positions are counted once per class of board symmetry, with like pieces told apart, and
/// without en passant rights.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SideDepths {
    pub draws: u64,
    /// `wins[n]` positions are won in `n` plies. The last entry is not zero.
    pub wins: Vec<u64>,
    /// `losses[n]` positions are lost in `n` plies; a checkmated side loses in 0.
    pub losses: Vec<u64>,
    /// Some of the positions counted in the last entry of `wins`.
    pub deepest_wins: Vec<Position>,
    pub deepest_losses: Vec<Position>,
}

/// The statistics of one distance, with White to move and with Black to move.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Depths(pub [SideDepths; 2]);

/// What the generator recorded about an ending.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Present with the WDL layer too, since one analysis gives both.
    pub dtz: Option<Depths>,
    pub dtm: Option<Depths>,
}

impl Statistics {
    pub fn depths(&self, layer: Layer) -> Option<&Depths> {
        match layer {
            Layer::Wdl | Layer::Dtz => self.dtz.as_ref(),
            Layer::Dtm => self.dtm.as_ref(),
        }
    }

    pub fn set(&mut self, layer: Layer, depths: Depths) {
        match layer {
            Layer::Wdl | Layer::Dtz => self.dtz = Some(depths),
            Layer::Dtm => self.dtm = Some(depths),
        }
    }

    /// Positions per outcome with `turn` to move, in the order of [`crate::Wdl::ALL`].
    pub fn outcomes(&self, turn: Color) -> Option<[u64; 5]> {
        Some(self.dtz.as_ref()?.0[turn as usize].outcomes())
    }
}

impl SideDepths {
    /// Positions per outcome, if these are the statistics of DTZ.
    pub fn outcomes(&self) -> [u64; 5] {
        let split = |counts: &[u64]| {
            let (in_time, late) = counts.split_at(counts.len().min(CLOCK_LIMIT as usize + 1));
            [in_time, late].map(|part| part.iter().sum::<u64>())
        };
        let ([wins, cursed], [losses, blessed]) = (split(&self.wins), split(&self.losses));
        [losses, blessed, self.draws, cursed, wins]
    }
}

impl Depths {
    /// The bytes of a statistics section.
    pub fn encode(&self, ending: Material) -> Vec<u8> {
        let mut out = Vec::new();
        for side in &self.0 {
            varint::write(&mut out, side.draws);
            for (counts, deepest) in [
                (&side.wins, &side.deepest_wins),
                (&side.losses, &side.deepest_losses),
            ] {
                varint::write(&mut out, counts.len() as u64);
                counts
                    .iter()
                    .for_each(|&count| varint::write(&mut out, count));
                varint::write(&mut out, deepest.len() as u64);
                for position in deepest {
                    let mut pieces: Vec<(Piece, Square)> = position.pieces().collect();
                    pieces.sort_by_key(|&(piece, _)| {
                        ending.pieces().position(|other| other == piece)
                    });
                    out.extend(pieces.iter().map(|&(_, square)| square as u8));
                }
            }
        }
        out
    }

    pub fn decode(ending: Material, mut bytes: &[u8]) -> Result<Self> {
        let sides = Color::ALL.map(|turn| decode_side(ending, turn, &mut bytes));
        match sides {
            [Some(white), Some(black)] => Ok(Self([white, black])),
            _ => Err(Error::corrupt("the statistics are malformed")),
        }
    }
}

fn decode_side(ending: Material, turn: Color, bytes: &mut &[u8]) -> Option<SideDepths> {
    let pieces: Vec<Piece> = ending.pieces().collect();
    let draws = varint::read(bytes)?;
    let mut outcome = || {
        let counts = (0..varint::read(bytes)?)
            .map(|_| varint::read(bytes))
            .collect::<Option<Vec<u64>>>()
            .filter(|counts| counts.last() != Some(&0))?;
        let allowed = if counts.is_empty() { 0 } else { MAX_EXAMPLES };
        let examples = varint::read(bytes).filter(|&examples| examples <= allowed)?;
        let deepest = (0..examples).map(|_| {
            let squares = bytes
                .split_off(..pieces.len())
                .filter(|all| all.iter().all(|&square| square < 64))?;
            let position = Position::try_from(Setup::placing(&pieces, squares, turn)).ok();
            position.filter(|position| position.material() == ending)
        });
        Some((counts, deepest.collect::<Option<_>>()?))
    };
    let (wins, deepest_wins) = outcome()?;
    let (losses, deepest_losses) = outcome()?;
    let mut counts = wins.iter().chain(&losses);
    let total = counts.try_fold(draws, |sum, &count| sum.checked_add(count))?;
    (total <= MAX_POSITIONS).then_some(SideDepths {
        draws,
        wins,
        losses,
        deepest_wins,
        deepest_losses,
    })
}
