//! The legal moves, best first.

use std::cmp::Reverse;

use super::Prober;
use super::search::Search;
use crate::format::PageSource;
use crate::{CLOCK_LIMIT, Layer, Layers, Material, Position, RankedMove, Result, Value, Wdl};

pub(super) fn rank_moves<S: PageSource>(
    prober: Prober<S>,
    position: &Position,
    layers: Layers,
) -> Result<Vec<RankedMove>> {
    let present = match position.material() {
        Material::KINGS => Layers::ALL,
        material => prober
            .catalog
            .require(material, position.turn())?
            .entry
            .layers(),
    };
    let mut search = Search::new(prober);
    let mut moves = Vec::new();
    for (mv, after) in position.successors() {
        let wdl_after = prober.wdl(&after)?;
        let [dtz, dtm] = [Layer::Dtz, Layer::Dtm].map(|layer| {
            match layers.contains(layer) && present.contains(layer) {
                true => search.distance_through(layer, &after, wdl_after),
                false => Ok(None),
            }
        });
        let (dtz, dtm) = (dtz?, dtm?);
        let (zeroing, checkmate) = (after.clock() == 0, after.is_checkmate());
        let wdl = dtz.map_or(-wdl_after, Wdl::from_dtz);
        let mut value = Value::new(wdl, dtz, dtm, position.clock());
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
    let by_category = moves.iter().all(|ranked| ranked.value.category.is_some());
    let by_dtm = moves.iter().all(|ranked| ranked.value.dtm.is_some());
    moves.sort_by_key(
        |&RankedMove {
             value,
             zeroing,
             checkmate,
             ..
         }| {
            let outcome = (checkmate, value.category.filter(|_| by_category), value.wdl);
            let progress = -i32::from(zeroing) * value.wdl.signum();
            (
                Reverse(outcome),
                value.dtm.filter(|_| by_dtm),
                value.dtz,
                progress,
            )
        },
    );
    Ok(moves)
}
