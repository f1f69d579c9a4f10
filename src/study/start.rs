//! Positions from which to start a game.

use endbase_core::judge::identity;
use endbase_core::{Color, Layer, Layers, Material, Position, Result, Setup, Square, Wdl};

use super::Study;

const NAMED: [(&str, &str); 2] = [
    ("browne", "K3r3/8/5k2/Q7/8/8/8/8 w"),
    ("rematch", "2KQ4/8/8/8/2r5/2k5/8/8 w"),
];
const RANDOM_TRIES: usize = 2000;
const MAX_PLACED: usize = 8;

/// `browne` or `rematch`: Walter Browne's two games against Belle in 1978. He failed to win the
/// first, and won the second.
pub fn named_position(name: &str) -> Option<Position> {
    let mut named = NAMED.iter();
    let (_, fen) = named.find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    fen.parse().ok()
}

impl Study<'_> {
    /// The longest mate of `ending`. If the rule spoils it, the first position on its line that
    /// wins. It needs the table's statistics, and is `None` if they show no win.
    pub fn hardest_win(self, ending: Material) -> Result<Option<Position>> {
        let statistics = self.tables.statistics(ending)?;
        let layers = [Layer::Dtm, Layer::Dtz].into_iter();
        for (layer, depths) in layers.filter_map(|layer| Some((layer, statistics.depths(layer)?))) {
            let deepest = depths.0.iter().rev().max_by_key(|side| side.wins.len());
            let Some(deepest) = deepest else { continue };
            let mut candidates = Vec::new();
            for &position in &deepest.deepest_wins {
                let value = self.probe(&position, Layers::DTZ)?;
                candidates.push(((value.category, value.dtz_ignoring_rounding()), position));
            }
            let mut next = candidates.iter().max_by_key(|c| c.0).map(|c| c.1);
            for _ in 0..deepest.wins.len() {
                let Some(position) = next.filter(|next| next.material().ending() == ending) else {
                    break;
                };
                let fresh = identity(&position);
                if self.category(&fresh)? == Wdl::Win {
                    return Ok(Some(fresh));
                }
                let moves = self.moves(&fresh, layer.into())?;
                next = moves.first().and_then(|best| position.play(best.mv));
            }
        }
        Ok(None)
    }

    /// A win for the side to move that takes some work, for White if White has any. If `ending`
    /// has none, the best position that was found. The same `seed` gives the same position.
    pub fn random_win(self, ending: Material, seed: u64) -> Result<Option<Position>> {
        // With many pieces a legal position is rare, and the error says what is missing.
        if ending.piece_count() > MAX_PLACED {
            self.tables.statistics(ending)?;
        }
        let mut random = fastrand::Rng::with_seed(seed);
        let mut fallback = None;
        for turn in Color::ALL {
            for _ in 0..RANDOM_TRIES {
                let position = random_position(ending, turn, &mut random);
                let wdl = self.category(&position)?;
                let is_quiet = position.successors().iter().all(|(_, after)| {
                    after.piece_count() == position.piece_count() && !after.is_checkmate()
                });
                if wdl == Wdl::Win && is_quiet {
                    return Ok(Some(position));
                }
                if fallback.is_none_or(|(best, _)| wdl > best) && position.has_move() {
                    fallback = Some((wdl, position));
                }
            }
        }
        Ok(fallback.map(|(_, position)| position))
    }

    fn category(self, fresh: &Position) -> Result<Wdl> {
        let value = self.probe(fresh, Layers::WDL)?;
        Ok(value.category.unwrap_or(value.wdl))
    }
}

pub(super) fn random_position(
    ending: Material,
    turn: Color,
    random: &mut fastrand::Rng,
) -> Position {
    let mut squares = Square::ALL;
    loop {
        random.shuffle(&mut squares);
        let mut setup = Setup::new(turn);
        for (piece, square) in ending.pieces().zip(squares) {
            setup.put(piece, square);
        }
        if let Ok(position) = setup.try_into() {
            return position;
        }
    }
}
