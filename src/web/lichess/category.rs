use std::ops::Neg;

use endbase_core::{CLOCK_LIMIT, Value, Wdl};

/// An outcome for the side to move, in the order in which the moves that lead to it are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    Loss,
    Unknown,
    SyzygyLoss,
    MaybeLoss,
    BlessedLoss,
    Draw,
    CursedWin,
    MaybeWin,
    SyzygyWin,
    Win,
}

use Category::*;

impl Category {
    /// For a position that a move made when the clock stood at `clock_before`.
    pub fn of(value: &Value, clock_before: u32) -> Self {
        let kind_of_win = match value.category {
            _ if value.wdl == Wdl::Draw => Draw,
            _ if clock_before >= CLOCK_LIMIT => CursedWin,
            Some(Wdl::Win | Wdl::Loss) => Win,
            Some(_) => CursedWin,
            None if value.rounded_dtz.is_some() => SyzygyWin,
            None => MaybeWin,
        };
        match value.wdl < Wdl::Draw {
            true => -kind_of_win,
            false => kind_of_win,
        }
    }
}

impl Neg for Category {
    type Output = Self;

    fn neg(self) -> Self {
        const OPPOSITES: [[Category; 2]; 4] = [
            [Loss, Win],
            [SyzygyLoss, SyzygyWin],
            [MaybeLoss, MaybeWin],
            [BlessedLoss, CursedWin],
        ];
        let pair = OPPOSITES.into_iter().find(|pair| pair.contains(&self));
        pair.map_or(self, |[loss, win]| if self == loss { win } else { loss })
    }
}
