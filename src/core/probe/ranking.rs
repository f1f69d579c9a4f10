//! The legal moves, best first.

use std::cmp::Reverse;

use super::Prober;
use super::distances::{self, Distances};
use crate::format::PageSource;
use crate::{CLOCK_LIMIT, Layer, Layers, Material, Position, RankedMove, Result, Value, Wdl};

/// Which of `layers` there are for `position`.
fn present<S>(prober: &Prober<S>, position: &Position, layers: Layers) -> Result<Layers> {
    let material = position.material();
    let own = prober.catalog.layers(material);
    match prober.elsewhere {
        _ if material == Material::KINGS => Ok(Layers::ALL),
        Some(ask) if !(layers | Layers::WDL).without(own).is_empty() => {
            match ask(position, layers.without(own)) {
                Ok(value) => Ok(own | value.layers()),
                Err(_) if own.contains(Layer::Wdl) => Ok(own),
                Err(error) => Err(error),
            }
        }
        _ if own.contains(Layer::Wdl) => Ok(own),
        _ => Err(prober.catalog.why_absent(material)),
    }
}

/// The outcome with the clock, as a number. One that rounding hides lies between the two that it
/// may be.
fn standing(value: &Value) -> Option<i32> {
    let hidden = value.rounded_dtz.map(|_| 3 * value.wdl.signum());
    value.category.map(|known| 2 * known as i32).or(hidden)
}

fn rank_moves<S: PageSource>(
    prober: Prober<S>,
    position: &Position,
    layers: Layers,
) -> Result<Vec<RankedMove>> {
    let present = present(&prober, position, layers)?;
    let distances = Distances::new(prober);
    let (mut played, mut reached) = (Vec::new(), Vec::new());
    for (mv, after) in position.successors() {
        played.push(mv);
        reached.push((after, prober.wdl(&after)?));
    }
    let in_layer = |layer| match layers.contains(layer) && present.contains(layer) {
        true => distances.through_each(layer, &reached),
        false => Ok(vec![None; reached.len()]),
    };
    let (dtzs, dtms) = (in_layer(Layer::Dtz)?, in_layer(Layer::Dtm)?);
    let mut moves = Vec::new();
    for (at, &(after, wdl_after)) in reached.iter().enumerate() {
        let (mv, dtz, dtm) = (played[at], dtzs[at], dtms[at]);
        let (zeroing, checkmate) = (after.clock() == 0, after.is_checkmate());
        let wdl = dtz.map_or(-wdl_after, |dtz| Wdl::from_dtz(dtz.near));
        let mut value = distances::value(wdl, dtz, dtm, position.clock());
        if (zeroing || checkmate) && position.clock() < CLOCK_LIMIT {
            value.category = Some(wdl);
        }
        moves.push(RankedMove {
            mv,
            value,
            zeroing,
            checkmate,
        });
    }
    // A key that some moves lack cannot order them.
    let by_standing = moves.iter().all(|it| standing(&it.value).is_some());
    let by_dtm = moves.iter().all(|it| it.value.dtm.is_some());
    moves.sort_by_key(|ranked| {
        let value = &ranked.value;
        let standing = standing(value).filter(|_| by_standing);
        (
            Reverse((ranked.checkmate, standing, value.wdl)),
            value.dtm.filter(|_| by_dtm),
            value.dtz_ignoring_rounding(),
            value.dtz.or(value.rounded_dtz.map(|dtz| dtz.longest())),
            -i32::from(ranked.zeroing) * value.wdl.signum(),
        )
    });
    Ok(moves)
}

impl<S: PageSource> Prober<'_, S> {
    /// See [`super::Tablebase::moves`].
    pub fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        rank_moves(*self, position, layers)
    }
}
