//! The functions of Fathom's `tbprobe.h`, so that this library can stand in for `libfathom.so.1`.
//!
//! Names, numbers and ranking rules are those of Fathom, by Ronald de Man, basil00 and Jon Dart.

mod encoding;
mod helpers;
mod root;
mod session;
mod undeclared;

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};

use encoding::{FAILED, MAX_MOVES, RootMoves};
use session::Session;

use crate::board::position;

#[unsafe(no_mangle)]
static TB_LARGEST: AtomicU32 = AtomicU32::new(0);
#[unsafe(export_name = "TB_MaxCardinality")]
static MAX_CARDINALITY: AtomicI32 = AtomicI32::new(0);
#[unsafe(export_name = "TB_MaxCardinalityDTM")]
static MAX_CARDINALITY_DTM: AtomicI32 = AtomicI32::new(0);

/// The name in Fathom before 2019, which Debian's Ethereal still imports.
///
/// # Safety
/// `path` is null or a terminated string. As in Fathom, no probe runs meanwhile.
#[unsafe(no_mangle)]
unsafe extern "C" fn tb_init_impl(path: *const c_char) -> bool {
    // SAFETY: both are the caller's duties.
    let pieces = unsafe {
        let path = (!path.is_null()).then(|| CStr::from_ptr(path));
        Session::restart(path.unwrap_or_default().to_bytes())
    };
    let largest = pieces.unwrap_or(0);
    TB_LARGEST.store(largest as u32, Relaxed);
    MAX_CARDINALITY.store(largest as i32, Relaxed);
    MAX_CARDINALITY_DTM.store(largest as i32, Relaxed);
    pieces.is_some()
}

/// # Safety
/// As for [`tb_init_impl`].
#[unsafe(no_mangle)]
unsafe extern "C" fn tb_init(path: *const c_char) -> bool {
    // SAFETY: the same duties.
    unsafe { tb_init_impl(path) }
}

/// # Safety
/// No probe runs meanwhile.
#[unsafe(no_mangle)]
unsafe extern "C" fn tb_free() {
    // SAFETY: the caller's duty, and a null path is allowed.
    unsafe { tb_init_impl(std::ptr::null()) };
}

#[unsafe(no_mangle)]
extern "C" fn tb_probe_wdl_impl(
    white: u64,
    black: u64,
    kings: u64,
    queens: u64,
    rooks: u64,
    bishops: u64,
    knights: u64,
    pawns: u64,
    ep: c_uint,
    turn: bool,
) -> c_uint {
    let boards = [white, black, kings, queens, rooks, bishops, knights, pawns];
    Session::with(|session| session.wdl(position(boards, 0, ep, turn).as_ref().ok()?))
        .map_or(FAILED, encoding::outcome)
}

#[unsafe(no_mangle)]
extern "C" fn tb_probe_root_impl(
    white: u64,
    black: u64,
    kings: u64,
    queens: u64,
    rooks: u64,
    bishops: u64,
    knights: u64,
    pawns: u64,
    rule50: c_uint,
    ep: c_uint,
    turn: bool,
    results: Option<&mut [MaybeUninit<c_uint>; MAX_MOVES]>,
) -> c_uint {
    let boards = [white, black, kings, queens, rooks, bishops, knights, pawns];
    let (best, all) =
        Session::with(|session| root::results(session, &position(boards, rule50, ep, turn).ok()?))
            .unwrap_or((FAILED, Vec::new()));
    let terminated = all.into_iter().chain([FAILED]);
    for (slot, result) in results.into_iter().flatten().zip(terminated) {
        slot.write(result);
    }
    best
}

#[unsafe(no_mangle)]
extern "C" fn tb_probe_root_dtz(
    white: u64,
    black: u64,
    kings: u64,
    queens: u64,
    rooks: u64,
    bishops: u64,
    knights: u64,
    pawns: u64,
    rule50: c_uint,
    castling: c_uint,
    ep: c_uint,
    turn: bool,
    has_repeated: bool,
    use_rule50: bool,
    results: Option<&mut RootMoves>,
) -> c_int {
    let boards = [white, black, kings, queens, rooks, bishops, knights, pawns];
    let filled = Session::with(|session| {
        let results = results.filter(|_| castling == 0)?;
        let position = position(boards, rule50, ep, turn).ok()?;
        root::rank_by_dtz(session, &position, has_repeated, use_rule50, results)
    });
    filled.is_some().into()
}

#[unsafe(no_mangle)]
extern "C" fn tb_probe_root_wdl(
    white: u64,
    black: u64,
    kings: u64,
    queens: u64,
    rooks: u64,
    bishops: u64,
    knights: u64,
    pawns: u64,
    rule50: c_uint,
    castling: c_uint,
    ep: c_uint,
    turn: bool,
    use_rule50: bool,
    results: Option<&mut RootMoves>,
) -> c_int {
    let boards = [white, black, kings, queens, rooks, bishops, knights, pawns];
    let filled = Session::with(|session| {
        let results = results.filter(|_| castling == 0)?;
        let position = position(boards, rule50, ep, turn).ok()?;
        root::rank_by_wdl(session, &position, use_rule50, results)
    });
    filled.is_some().into()
}
