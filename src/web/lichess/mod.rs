//! The replies of Lichess's tablebase API, in its own conventions.
//!
//! It takes any position of a game, so the moves come from shakmaty and not from the tables.

mod category;
mod mainline;
mod position;

use endbase_core::{Value, Wdl};
pub use mainline::mainline;
pub use position::position;
use serde::Deserialize;
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, PositionError};

use super::reply::Refusal;

#[derive(Deserialize)]
pub struct ApiQuery {
    fen: String,
    /// No table here has DTC, but a bad value is still refused.
    #[serde(rename = "dtc")]
    _dtc: Option<Dtc>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Dtc {
    Never,
    Auxiliary,
    Always,
}

impl ApiQuery {
    pub fn game(&self) -> Result<Chess, Refusal> {
        let fen: Fen = self.fen.parse().map_err(Refusal::bad_request)?;
        fen.into_position(CastlingMode::Standard)
            .or_else(PositionError::ignore_invalid_castling_rights)
            .or_else(PositionError::ignore_invalid_ep_square)
            .or_else(PositionError::ignore_impossible_check)
            .map_err(Refusal::bad_request)
    }
}

#[derive(Clone, Copy, Default, serde::Serialize)]
struct Dtz {
    dtz: Option<i32>,
    precise_dtz: Option<i32>,
}

impl Dtz {
    fn new(value: &Value, is_checkmate: bool) -> Self {
        let certain = match value.wdl {
            _ if is_checkmate => Some(-1),
            Wdl::Draw => Some(0),
            _ => value.dtz,
        };
        Self {
            dtz: certain.or(value.dtz_ignoring_rounding()),
            precise_dtz: certain,
        }
    }
}
