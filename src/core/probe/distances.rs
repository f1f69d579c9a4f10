//! Distances: from the table where it has the position, else from the positions a ply ahead.

use super::Prober;
use crate::format::codec::Codec;
use crate::format::{
    Blanks, DecodedBlocks, LayerTable, Orientation, PageSource, StoredDistance, Stream,
};
use crate::{
    CLOCK_LIMIT, Error, ErrorKind, Layer, Layers, Material, Move, Position, Result, RoundedDtz,
    Value, Wdl,
};

/// Signed plies. The truth is one of the two, and `far` is `near` or one ply further.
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
}

pub(super) fn contradiction(layer: Layer, position: &Position) -> Error {
    let message = format!("the WDL and {layer} values around {position} contradict each other");
    Error::corrupt(message).in_layer(position.material().ending(), layer)
}

impl<'a, S: PageSource> Distances<'a, S> {
    pub(super) fn new(prober: Prober<'a, S>) -> Self {
        let own_blocks = DecodedBlocks::default();
        Self { prober, own_blocks }
    }

    /// The distance of `position`, whose outcome is `wdl`, or `None` if a layer is absent.
    pub(super) fn of(
        &self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
    ) -> Result<Option<Distance>> {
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
            StoredDistance::OrMoveLonger(least) => {
                match self.moves_mate_within(position, wdl, least)? {
                    Some(is_least) => Distance::exact(least + 2 * i32::from(!is_least)),
                    None => return Ok(None),
                }
            }
            StoredDistance::OtherSide | StoredDistance::ByCapture => {
                let mut moves = position.successors();
                if stored == StoredDistance::ByCapture {
                    moves.retain(|(_, after)| after.piece_count() < position.piece_count());
                }
                match self.of_best_move(layer, position, wdl, &moves)? {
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

    /// The distance for the player who moves to `after`, whose outcome is `wdl_after`.
    pub(super) fn through(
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
        let distance = self.of(layer, after, wdl_after)?;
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

    /// The shortest win or the longest loss among `moves`.
    fn of_best_move(
        &self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
        moves: &[(Move, Position)],
    ) -> Result<Option<Distance>> {
        let mut streams = self
            .table(layer, position)
            .into_iter()
            .flat_map(|it| it.0.streams());
        let is_halved = streams.any(|stream| stream.codec == Codec::Halved);
        let mut best: Option<Distance> = None;
        for (_, after) in moves {
            let outcome = -self.prober.wdl(after)?;
            if outcome.signum() != wdl.signum()
                || (layer == Layer::Dtz && !may_set_dtz(wdl, outcome, best))
            {
                continue;
            }
            if let Some(best) = best.filter(|_| is_halved) {
                // Most moves are seen to be no better without a search.
                let is_winner = wdl > Wdl::Draw;
                let bound = best.near.abs() - if is_winner { 3 } else { 1 };
                if self.mates_within(after, -outcome, bound)? == Some(!is_winner) {
                    continue;
                }
            }
            let Some(distance) = self.through(layer, after, -outcome)? else {
                return Ok(None);
            };
            best = Some(best.map_or(distance, |best| best.better(distance)));
            if distance.far == 1 {
                break;
            }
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
