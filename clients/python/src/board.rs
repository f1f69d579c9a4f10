//! Reading a `chess.Board`.

use endbase_core::{Color, Error, ErrorKind, Position, Result, Setup, Square};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;

/// Interned, so that looking one up costs no hashing.
pub struct Names {
    roles: [Py<PyString>; 6],
    occupied_co: Py<PyString>,
    turn: Py<PyString>,
    ep_square: Py<PyString>,
    halfmove_clock: Py<PyString>,
    castling_rights: Py<PyString>,
    uci_variant: Py<PyString>,
    chess: Py<PyString>,
}

impl Names {
    pub fn get(py: Python) -> &'static Self {
        static NAMES: PyOnceLock<Names> = PyOnceLock::new();
        let name = |text| PyString::intern(py, text).unbind();
        NAMES.get_or_init(py, || Self {
            roles: ["pawns", "knights", "bishops", "rooks", "queens", "kings"].map(name),
            occupied_co: name("occupied_co"),
            turn: name("turn"),
            ep_square: name("ep_square"),
            halfmove_clock: name("halfmove_clock"),
            castling_rights: name("castling_rights"),
            uci_variant: name("uci_variant"),
            chess: name("chess"),
        })
    }
}

/// Whose rules say what counts of a board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// The clock counts, and castling rights only where king and rook are at home.
    Endbase,
    /// The clock is ignored, and any castling right counts.
    PythonChess,
}

fn illegal<T>(why: impl Into<String>) -> PyResult<Result<T>> {
    Ok(Err(Error::new(ErrorKind::IllegalPosition, why.into())))
}

/// The outer error is for what is no board at all, and the inner one for a board without an answer.
pub fn position(board: &Bound<PyAny>, reading: Reading) -> PyResult<Result<Position>> {
    let names = Names::get(board.py());
    let Some(colors) = board.getattr_opt(&names.occupied_co)? else {
        let kind = board.get_type().name()?;
        let message = format!("expected a chess.Board, not {kind}");
        return Err(PyTypeError::new_err(message));
    };
    if let Some(variant) = board.getattr_opt(&names.uci_variant)?
        && !variant.is(&names.chess)
        && variant.ne(&names.chess)?
    {
        return illegal(format!("the tables are for chess, not {variant}"));
    }
    let is_white = board.getattr(&names.turn)?.is_truthy()?;
    let mut setup = Setup::new(if is_white { Color::White } else { Color::Black });
    let mut is_on_board = true;
    let mut bitboard = |bits: Bound<PyAny>| {
        let bits = bits.extract::<u64>();
        is_on_board &= bits.is_ok();
        bits.unwrap_or(0)
    };
    setup.by_color = [
        bitboard(colors.get_item(true)?),
        bitboard(colors.get_item(false)?),
    ];
    for (squares, name) in setup.by_role.iter_mut().zip(&names.roles) {
        *squares = bitboard(board.getattr(name)?);
    }
    let en_passant = board.getattr(&names.ep_square)?;
    if !en_passant.is_none() {
        setup.en_passant = en_passant.extract().ok().and_then(Square::try_index);
        is_on_board &= setup.en_passant.is_some();
    }
    if !is_on_board {
        return illegal("a piece or the en passant square is off the board");
    }
    if reading == Reading::Endbase {
        let clock = board.getattr(&names.halfmove_clock)?;
        match plies(&clock) {
            Some(plies) => setup.clock = plies,
            None => {
                return illegal(format!(
                    "the halfmove clock is {clock:?}, not a count of plies"
                ));
            }
        }
    }
    if may_castle(board, names, reading)? {
        let message = "no table covers castling rights";
        return Ok(Err(Error::new(ErrorKind::CastlingRights, message)));
    }
    Ok(Position::try_from(setup))
}

/// Any count that is too large means the same.
fn plies(clock: &Bound<PyAny>) -> Option<u32> {
    clock.extract().ok().or_else(|| {
        let is_positive = clock.call_method0("__index__").and_then(|it| it.gt(0));
        is_positive.ok()?.then_some(u32::MAX)
    })
}

fn may_castle(board: &Bound<PyAny>, names: &Names, reading: Reading) -> PyResult<bool> {
    let stated = board.getattr_opt(&names.castling_rights)?;
    match (stated.map(|it| it.is_truthy()).transpose()?, reading) {
        (Some(false), _) => Ok(false),
        (Some(true), Reading::PythonChess) => Ok(true),
        _ => board.call_method0("clean_castling_rights")?.is_truthy(),
    }
}
