//! Values from the installed tables, and from solved stages where those lack one.

use std::sync::Arc;

use endbase_core::chess::MAX_PIECES;
use endbase_core::{
    CLOCK_LIMIT, Layer, Layers, Material, Position, RankedMove, Result, Tablebase, Value, Wdl,
};
use endbase_folder::Folder;

use crate::solve::score::{self, DRAW, NONE, Score};
use crate::solve::single::{StageId, Store};

pub(super) struct Answers {
    pub tables: Arc<dyn Tablebase>,
    pub store: Store,
    /// It has no table. Its prober ranks moves by whatever values it is given.
    pub no_tables: Arc<Folder>,
}

pub(super) fn unless_absent<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(error) if error.is_absence() => Ok(None),
        found => found.map(Some),
    }
}

fn is_solvable(position: &Position) -> bool {
    position.piece_count() <= MAX_PIECES && position.material() != Material::KINGS
}

impl Answers {
    /// The score in DTZ or DTM, if the position's stage is solved.
    fn solved(&self, position: &Position, layer: Layer) -> Result<Option<Score>> {
        let Some(mut best) = self.store.score(position, layer.into()) else {
            return Ok(None);
        };
        if position.en_passant().is_some() && !position.without_en_passant().has_move() {
            best = NONE;
        }
        let beyond = if layer == Layer::Dtm {
            layer
        } else {
            Layer::Wdl
        };
        for after in position.en_passant_captures() {
            let value = unless_absent(self.probe(&after, beyond.into()))?;
            let Some(after) = value.and_then(|value| score::of_value(&value, beyond)) else {
                return Ok(None);
            };
            best = best.max(score::before_zeroing(layer, after));
        }
        Ok(Some(best))
    }

    pub fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        let installed = self.tables.probe(position, layers);
        let known = match &installed {
            Ok(value) => Some(*value),
            Err(error) if error.is_absence() => None,
            Err(_) => return installed,
        };
        let lacks =
            |layer| layers.contains(layer) && known.and_then(|it| it.distance(layer)).is_none();
        let solved = |layer, is_wanted: bool| match is_wanted && is_solvable(position) {
            true => self.solved(position, layer),
            false => Ok(None),
        };
        let dtz = solved(Layer::Dtz, known.is_none() || lacks(Layer::Dtz))?;
        let wdl = known.map(|value| value.wdl).or(dtz.map(score::outcome));
        let dtm = solved(Layer::Dtm, wdl.is_none() || lacks(Layer::Dtm))?;
        // The fifty-move rule cannot spoil a mate that is this near.
        let is_near = |&dtm: &Score| dtm == DRAW || u32::from(score::plies(dtm)) <= CLOCK_LIMIT;
        let Some(wdl) = wdl.or(dtm.filter(is_near).map(score::outcome)) else {
            return installed;
        };
        let plies =
            |layer, score: Option<Score>| score.filter(|_| lacks(layer)).map(score::signed_plies);
        let dtm = plies(Layer::Dtm, dtm).or(known.and_then(|value| value.dtm));
        Ok(match (known, plies(Layer::Dtz, dtz)) {
            (Some(mut value), None) => {
                value.dtm = dtm;
                value
            }
            (_, dtz) if wdl == Wdl::Loss && position.is_checkmate() => Value::new(wdl, dtz, dtm, 0),
            (_, dtz) => Value::new(wdl, dtz, dtm, position.clock()),
        })
    }

    pub fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        let installed = self.tables.moves(position, layers);
        match &installed {
            Ok(moves) if !self.may_add_to(position, moves, layers) => return installed,
            Err(error) if !error.is_absence() || !is_solvable(position) => return installed,
            _ => {}
        }
        let ask = |position: &Position, layers| self.probe(position, layers);
        (self.no_tables.prober().or_ask(&ask)).moves(position, layers)
    }

    /// Whether a stage is solved for an exact distance that some of `moves` lack.
    fn may_add_to(&self, position: &Position, moves: &[RankedMove], layers: Layers) -> bool {
        let lacks = |layer| moves.iter().any(|it| it.value.distance(layer).is_none());
        let mut lacking = (layers.without(Layers::WDL).iter()).filter(|&layer| lacks(layer));
        lacking.any(|layer| {
            let successors = position.successors();
            let mut stages = Vec::from_iter(successors.iter().map(|it| StageId::of(&it.1)));
            stages.sort();
            stages.dedup();
            (stages.into_iter()).any(|stage| self.store.path(stage, layer.into()).exists())
        })
    }
}
