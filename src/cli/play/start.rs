//! The position from which a game starts.

use anyhow::{Context, bail, ensure};
use endbase::{Color, Layer, Layers, Material, Position, Setup, Square, Tablebase, Wdl};

/// Walter Browne against Belle, 1978: he failed to win the first, and won the second.
const NAMED: [(&str, &str); 2] = [
    ("browne", "K3r3/8/5k2/Q7/8/8/8/8 w"),
    ("rematch", "2KQ4/8/8/8/2r5/2k5/8/8 w"),
];
const RANDOM_TRIES: usize = 2000;

/// The position that `text` asks for: by name, as FEN, or as an ending to pick one from.
pub fn position(
    tables: &dyn Tablebase,
    text: &str,
    hardest: bool,
    random: &mut fastrand::Rng,
) -> anyhow::Result<Position> {
    let named = NAMED
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text));
    let text = named.map_or(text, |(_, fen)| fen);
    if text.contains('/') {
        ensure!(!hardest, "--hardest goes with an ending, such as KQvKR");
        return Ok(text.parse()?);
    }
    let ending: Material = text
        .parse()
        .context("start from a FEN, an ending, `browne` or `rematch`")?;
    ensure!(
        ending != Material::KINGS,
        "bare kings leave nothing to play for"
    );
    match hardest {
        true => hardest_win(tables, ending),
        false => random_win(tables, ending, random),
    }
}

/// The longest mate. If the fifty-move rule spoils it, the first position on its line that wins.
fn hardest_win(tables: &dyn Tablebase, ending: Material) -> anyhow::Result<Position> {
    let statistics = tables.statistics(ending)?;
    let layers = [Layer::Dtm, Layer::Dtz].into_iter();
    for (layer, depths) in layers.filter_map(|layer| Some((layer, statistics.depths(layer)?))) {
        let deepest = depths.0.iter().rev().max_by_key(|side| side.wins.len());
        let Some(deepest) = deepest else { continue };
        let mut candidates = Vec::new();
        for &position in &deepest.deepest_wins {
            let value = tables.probe(&position, Layers::DTZ)?;
            candidates.push((value.wdl, value.dtz, position));
        }
        let mut next = candidates
            .iter()
            .max_by_key(|(wdl, dtz, _)| (*wdl, *dtz))
            .map(|c| c.2);
        for _ in 0..deepest.wins.len() {
            let Some(position) = next.filter(|next| next.material().ending() == ending) else {
                break;
            };
            if tables.probe_wdl(&position)? == Wdl::Win {
                let fresh = Setup {
                    clock: 0,
                    move_number: 1,
                    ..*position.setup()
                };
                return Ok(fresh.try_into()?);
            }
            let moves = tables.moves(&position.with_clock(0), layer.into())?;
            next = moves.first().and_then(|best| position.play(best.mv));
        }
    }
    bail!("no hardest win is known for {ending}: leave out --hardest for a random position")
}

/// A win for the side to move that takes some work, for White if White has any.
fn random_win(
    tables: &dyn Tablebase,
    ending: Material,
    random: &mut fastrand::Rng,
) -> anyhow::Result<Position> {
    // It fails for an ending with no table, however many pieces there are to place.
    tables.statistics(ending)?;
    let mut fallback = None;
    for turn in Color::ALL {
        for _ in 0..RANDOM_TRIES {
            let position = random_position(ending, turn, random);
            let wdl = tables.probe_wdl(&position)?;
            let is_quiet = position.successors().iter().all(|(_, after)| {
                after.piece_count() == position.piece_count() && !after.is_checkmate()
            });
            if wdl == Wdl::Win && is_quiet {
                return Ok(position);
            }
            if fallback.is_none_or(|(best, _)| wdl > best) && position.has_move() {
                fallback = Some((wdl, position));
            }
        }
    }
    let (_, position) = fallback.context("the ending has no position with a move")?;
    Ok(position)
}

fn random_position(ending: Material, turn: Color, random: &mut fastrand::Rng) -> Position {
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
