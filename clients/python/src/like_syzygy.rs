//! The answers in which Syzygy's own prober, and so python-chess, differs from the library.

use endbase_client::Tables;
use endbase_core::chess::MAX_PIECES;
use endbase_core::format::{LayerTable, PageSource, StoredDistance};
use endbase_core::probe::Prober;
use endbase_core::{ErrorKind, Layer, Layers, Position, Result, Tablebase, Wdl};
use endbase_folder::CheckWait;

fn is_absent<T>(answer: &Result<T>) -> bool {
    let kind = answer.as_ref().err().map(|error| error.kind());
    matches!(
        kind,
        Some(ErrorKind::MissingTable | ErrorKind::TooManyPieces)
    )
}

/// Whether the tables show that a move for which `counts` holds has the outcome `wdl`.
fn has_move_for(
    tables: &Tables,
    position: &Position,
    wdl: Wdl,
    counts: impl Fn(&Position) -> bool,
) -> Result<bool> {
    for (_, after) in position.successors().iter().filter(|it| counts(&it.1)) {
        let reply = tables.probe_wdl(after);
        if !is_absent(&reply) && -reply? == wdl {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A capture that wins needs no table for the position itself.
#[cold]
fn wins_by_capture(tables: &Tables, position: &Position) -> Result<bool> {
    let pieces = position.piece_count();
    Ok(pieces <= MAX_PIECES + 1
        && has_move_for(tables, position, Wdl::Win, |after| {
            after.piece_count() < pieces
        })?)
}

#[inline]
pub fn wdl(tables: &Tables, position: &Position) -> Result<Wdl> {
    let answer = tables.probe_wdl(position);
    match is_absent(&answer) && wins_by_capture(tables, position)? {
        true => Ok(Wdl::Win),
        false => answer,
    }
}

/// -1 if mated. A draw, and a capture or pawn move that keeps a win, need no DTZ table.
pub fn dtz(tables: &Tables, position: &Position, layers: Layers) -> Result<Option<i32>> {
    let answer = tables.probe(position, layers);
    if is_absent(&answer) && wins_by_capture(tables, position)? {
        return Ok(Some(1));
    }
    let value = answer?;
    let (wdl, zeroing) = (value.wdl, value.wdl.zeroing_dtz());
    let Some(dtz) = value.dtz_ignoring_rounding().filter(|_| wdl != Wdl::Draw) else {
        let is_settled = wdl == Wdl::Draw
            || (wdl > Wdl::Draw && has_move_for(tables, position, wdl, |it| it.clock() == 0)?);
        return Ok(is_settled.then_some(zeroing));
    };
    if dtz == 0 || dtz == zeroing {
        return Ok(Some(zeroing));
    }
    // The file's own number stands, unless the capture changes the outcome.
    let without_capture = position.without_en_passant();
    if without_capture != *position && tables.probe_wdl(&without_capture)? == wdl {
        return self::dtz(tables, &without_capture, layers);
    }
    let is_short = match (tables.daemon(), tables.folder(), value.dtz) {
        (None, Some(folder), Some(-3..=3)) => folder.answer(CheckWait::Whole, |prober| {
            is_rounded_down(&prober, position, dtz)
        })?,
        _ => false,
    };
    Ok(Some(dtz - dtz.signum() * i32::from(is_short)))
}

/// A file that counts in moves says 1 for a DTZ of 2. The library sees through that, and
/// Syzygy's prober does not, there or one ply earlier.
fn is_rounded_down<S: PageSource>(
    prober: &Prober<S>,
    position: &Position,
    dtz: i32,
) -> Result<bool> {
    let found = prober.catalog.orient(position.material(), position.turn());
    let Some((Some(LayerTable::Syzygy(table)), orientation)) =
        found.map(|it| (it.entry.table(Layer::Dtz), it.orientation()))
    else {
        return Ok(false);
    };
    let stored = table.distance(prober.source, position, orientation, Wdl::from_dtz(dtz))?;
    if stored == StoredDistance::OtherSide && dtz.abs() == 3 {
        let next = dtz.signum() - dtz;
        for (_, after) in position.successors() {
            if after.clock() > 0 && prober.probe(&after, Layers::DTZ)?.dtz == Some(next) {
                return is_rounded_down(prober, &after, next);
            }
        }
    }
    Ok(stored == StoredDistance::Rounded(1))
}
