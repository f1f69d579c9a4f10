//! Distances: from the table where it has the position, else from the positions a ply ahead.

use std::cell::Cell;
use std::cmp::Reverse;

use super::Prober;
use crate::format::{
    Blanks, DecodedBlocks, FileId, LayerTable, Orientation, PageSource, StoredDistance, Stream,
};
use crate::{
    CLOCK_LIMIT, Error, ErrorKind, Layer, Layers, Material, Position, Result, RoundedDtz, Value,
    Wdl,
};

/// Signed plies. The truth is one of the two, and `far` is `near` or further: by a ply for a
/// rounded DTZ, and by a move for a halved DTM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Distance {
    pub near: i32,
    far: i32,
}

impl Distance {
    fn exact(plies: i32) -> Self {
        Self {
            near: plies,
            far: plies,
        }
    }

    fn map(self, change: impl Fn(i32) -> i32) -> Self {
        Self {
            near: change(self.near),
            far: change(self.far),
        }
    }

    /// The shorter of two wins, or the longer of two losses.
    fn better(self, other: Self) -> Self {
        Self {
            near: self.near.min(other.near),
            far: self.far.min(other.far),
        }
    }

    fn of(value: &Value, layer: Layer) -> Option<Self> {
        let rounded = value.rounded_dtz.filter(|_| layer == Layer::Dtz);
        value
            .distance(layer)
            .map(Self::exact)
            .or(rounded.map(|dtz| Self {
                near: dtz.shortest(),
                far: dtz.longest(),
            }))
    }
}

pub(super) fn value(wdl: Wdl, dtz: Option<Distance>, dtm: Option<Distance>, clock: u32) -> Value {
    let dtm = dtm.map(|dtm| dtm.near);
    match dtz {
        Some(dtz) if dtz.near != dtz.far => Value::rounded(wdl, RoundedDtz(dtz.near), dtm, clock),
        _ => Value::new(wdl, dtz.map(|dtz| dtz.near), dtm, clock),
    }
}

/// The distances of one request.
pub(super) struct Distances<'a, S> {
    pub prober: Prober<'a, S>,
    /// For a prober that keeps none.
    own_blocks: DecodedBlocks,
    /// The file whose DTM a search last met, and the length of its chains.
    pub last_chain: Cell<Option<(FileId, u64)>>,
}

pub(super) fn contradiction(layer: Layer, position: &Position) -> Error {
    let message = format!("the WDL and {layer} values around {position} contradict each other");
    Error::corrupt(message).in_layer(position.material().ending(), layer)
}

/// Whether the move to `after` counts for a `position` whose table holds `stored`.
#[inline]
pub(super) fn is_sought(stored: StoredDistance, position: &Position, after: &Position) -> bool {
    stored != StoredDistance::ByCapture || after.piece_count() < position.piece_count()
}

impl<'a, S: PageSource> Distances<'a, S> {
    pub(super) fn new(prober: Prober<'a, S>) -> Self {
        Self {
            prober,
            own_blocks: DecodedBlocks::default(),
            last_chain: Cell::default(),
        }
    }

    /// The distance of `position`, whose outcome is `wdl`, or `None` if a layer is absent.
    pub(super) fn of(
        &self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
    ) -> Result<Option<Distance>> {
        match self.bounds(layer, position, wdl)? {
            Some(bounds) => self.settled(layer, position, wdl, bounds, 0),
            None => Ok(None),
        }
    }

    /// The distances for the player who moves to each of `moves`, which come with their outcomes.
    pub(super) fn through_each(
        &self,
        layer: Layer,
        moves: &[(Position, Wdl)],
    ) -> Result<Vec<Option<Distance>>> {
        let (order, mut found) = (self.deepest_first(layer, moves), vec![None; moves.len()]);
        for &at in &order {
            found[at] = self.bounds_through(layer, &moves[at].0, moves[at].1)?;
        }
        // By now the most is decoded that these searches can share.
        for at in order {
            if let (Some(bounds), (after, wdl_after)) = (found[at], &moves[at]) {
                found[at] = self.settled(layer, after, *wdl_after, bounds, 1)?;
            }
        }
        Ok(found)
    }

    /// Chooses between two mates that `bounds` leaves open, `plies_before` the position.
    fn settled(
        &self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
        bounds @ Distance { near, far }: Distance,
        plies_before: i32,
    ) -> Result<Option<Distance>> {
        if layer != Layer::Dtm || near == far {
            return Ok(Some(bounds));
        }
        let is_near = self.mates_within(position, wdl, near.abs() - plies_before)?;
        Ok(is_near.map(|is_near| Distance::exact(if is_near { near } else { far })))
    }

    /// The places in `moves`, so ordered that each block is first asked for the last of its cells
    /// that they need, and so is decoded in one go.
    fn deepest_first(&self, layer: Layer, moves: &[(Position, Wdl)]) -> Vec<usize> {
        let offset = |after: &Position| {
            let (table, Orientation { flip, .. }) = self.table(layer, after)?;
            // If it is the other side's, the cells a ply on mostly lie in the same line.
            let stream = table.streams().find(|stream| stream.codec.is_guided())?;
            Some(stream.locate(after, flip).offset())
        };
        let mut order = Vec::from_iter(0..moves.len());
        order.sort_by_cached_key(|&at| offset(&moves[at].0).map(Reverse));
        order
    }

    /// Like [`Self::of`], but a halved DTM stays open. Most are not needed any more closely.
    fn bounds(&self, layer: Layer, position: &Position, wdl: Wdl) -> Result<Option<Distance>> {
        let material = position.material();
        if material == Material::KINGS {
            return Ok(Some(Distance::exact(0)));
        }
        let Some((table, _)) = self.table(layer, position) else {
            return Ok(self.elsewhere(layer, position));
        };
        if wdl == Wdl::Draw || (wdl == Wdl::Loss && position.is_checkmate()) {
            return Ok(Some(Distance::exact(0)));
        }
        if layer == Layer::Dtz && self.is_blank(table.blanks(), position, wdl)? {
            return Ok(Some(Distance::exact(wdl.zeroing_dtz())));
        }
        let Some(stored) = self.stored(layer, position, wdl)? else {
            return Ok(None);
        };
        let plies = match stored {
            StoredDistance::Exact(plies) => Distance::exact(plies),
            // One ply would have been a blank.
            StoredDistance::Rounded(1) => Distance::exact(2),
            StoredDistance::Rounded(near) => Distance {
                near,
                far: near + 1,
            },
            StoredDistance::OrMoveLonger(near) => Distance {
                near,
                far: near + 2,
            },
            StoredDistance::OtherSide | StoredDistance::ByCapture => {
                match self.of_best_move(layer, position, wdl, stored)? {
                    Some(distance) => distance.map(i32::abs),
                    None => return Ok(None),
                }
            }
        };
        let signed = plies.map(|plies| plies * wdl.signum());
        match plies.near < 1 || (layer == Layer::Dtz && Wdl::from_dtz(signed.near) != wdl) {
            true => Err(contradiction(layer, position)),
            false => Ok(Some(signed)),
        }
    }

    pub(super) fn blocks(&self) -> &DecodedBlocks {
        self.prober.blocks.unwrap_or(&self.own_blocks)
    }

    pub(super) fn table(
        &self,
        layer: Layer,
        position: &Position,
    ) -> Option<(&'a LayerTable, Orientation)> {
        let found = (self.prober.catalog).orient(position.material(), position.turn())?;
        Some((found.entry.table(layer)?, found.orientation()))
    }

    /// What the catalog's table holds for a position that is no blank, if it can be read.
    pub(super) fn stored(
        &self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
    ) -> Result<Option<StoredDistance>> {
        let Some((table, orientation)) = self.table(layer, position) else {
            return Ok(None);
        };
        if position.en_passant().is_some() {
            return Ok(Some(StoredDistance::OtherSide));
        }
        if self
            .prober
            .is_overdue
            .is_some_and(|is_overdue| is_overdue())
        {
            return Err(Error::unavailable(
                "there was no time to work out the distances",
            ));
        }
        let signs = |stream: &Stream, block| self.prober.signs(stream, block);
        match table.distance(
            self.prober.source,
            self.blocks(),
            position,
            orientation,
            wdl,
            &signs,
        ) {
            // Syzygy's WDL of another cell of the block needs a smaller ending that is absent.
            Err(error) if error.kind() == ErrorKind::MissingTable => Ok(None),
            stored => stored.map(Some),
        }
    }

    #[cold]
    fn elsewhere(&self, layer: Layer, position: &Position) -> Option<Distance> {
        let value = self.prober.elsewhere?(position, layer.into()).ok()?;
        Distance::of(&value, layer)
    }

    /// The [`Self::bounds`] for the player who moves to `after`, whose outcome is `wdl_after`.
    fn bounds_through(
        &self,
        layer: Layer,
        after: &Position,
        wdl_after: Wdl,
    ) -> Result<Option<Distance>> {
        if wdl_after == Wdl::Draw || (layer == Layer::Dtz && after.clock() == 0) {
            return Ok(Some(Distance::exact((-wdl_after).zeroing_dtz())));
        }
        if wdl_after == Wdl::Loss && after.is_checkmate() {
            return Ok(Some(Distance::exact(1)));
        }
        let distance = self.bounds(layer, after, wdl_after)?;
        Ok(distance.map(|distance| distance.map(|plies| -plies - wdl_after.signum())))
    }

    /// Whether the DTZ is that of a capture or pawn move, in a position that the table leaves out.
    fn is_blank(&self, blanks: Blanks, position: &Position, wdl: Wdl) -> Result<bool> {
        match (wdl, blanks) {
            (Wdl::Win, _) | (Wdl::CursedWin, Blanks::SettledByZeroing) => {
                self.keeps_at_once(position, wdl)
            }
            (_, Blanks::SettledByZeroing) => {
                Ok((position.successors().iter()).all(|(_, after)| after.clock() == 0))
            }
            (_, Blanks::WinsAtOnce) => Ok(false),
        }
    }

    /// Whether a mate, or a capture or pawn move that keeps the win `wdl`, is at hand.
    fn keeps_at_once(&self, position: &Position, wdl: Wdl) -> Result<bool> {
        let mut failure = None;
        for (_, after) in position.successors() {
            if after.is_checkmate() {
                return Ok(true);
            }
            if after.clock() == 0 {
                match self.prober.wdl(&after) {
                    Ok(reply) if -reply == wdl => return Ok(true),
                    // Another move may settle the question without the table that failed.
                    other => failure = failure.or(other.err()),
                }
            }
        }
        failure.map_or(Ok(false), Err)
    }

    /// The shortest win or the longest loss among the moves that count for `stored`.
    fn of_best_move(
        &self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
        stored: StoredDistance,
    ) -> Result<Option<Distance>> {
        let mut moves = Vec::with_capacity(32);
        for (_, after) in position.successors() {
            if !is_sought(stored, position, &after) {
                continue;
            }
            match self.prober.wdl(&after)? {
                // Nothing is quicker, so the other moves' tables are not needed.
                Wdl::Loss if wdl > Wdl::Draw && after.is_checkmate() => {
                    return Ok(Some(Distance::exact(1)));
                }
                wdl_after if wdl_after.signum() == -wdl.signum() => moves.push((after, wdl_after)),
                _ => {}
            }
        }
        let mut best: Option<Distance> = None;
        for at in self.deepest_first(layer, &moves) {
            let (after, wdl_after) = &moves[at];
            if layer == Layer::Dtz && !may_set_dtz(wdl, -*wdl_after, best) {
                continue;
            }
            let Some(distance) = self.bounds_through(layer, after, *wdl_after)? else {
                return Ok(None);
            };
            best = Some(best.map_or(distance, |best| best.better(distance)));
        }
        best.map(Some).ok_or_else(|| contradiction(layer, position))
    }
}

/// Whether a move with this `outcome` can better `best` in a position whose outcome is `wdl`.
fn may_set_dtz(wdl: Wdl, outcome: Wdl, best: Option<Distance>) -> bool {
    match (wdl, outcome) {
        (Wdl::Win, Wdl::CursedWin) => false,
        (Wdl::BlessedLoss, Wdl::Loss) => {
            best.is_none_or(|best| best.near.unsigned_abs() <= CLOCK_LIMIT)
        }
        _ => true,
    }
}

impl<S: PageSource> Prober<'_, S> {
    /// See [`super::Tablebase::probe`].
    pub fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        let wdl = self.wdl(position)?;
        let distances = Distances::new(*self);
        let [dtz, dtm] = [Layer::Dtz, Layer::Dtm].map(|layer| match layers.contains(layer) {
            true => distances.of(layer, position, wdl),
            false => Ok(None),
        });
        let checkmate = wdl == Wdl::Loss && position.clock() > 0 && position.is_checkmate();
        let clock = if checkmate { 0 } else { position.clock() };
        Ok(value(wdl, dtz?, dtm?, clock))
    }

    /// See [`super::Tablebase::mates_within`].
    pub fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        match self.wdl(position)? {
            Wdl::Draw => Ok(Some(false)),
            wdl => Distances::new(*self).mates_within(position, wdl, plies),
        }
    }
}
