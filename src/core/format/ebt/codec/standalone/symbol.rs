//! What a cell holds. Numbers of plies that differ by two have neighbouring symbols.

/// The best capture gives the value. With no legal capture, it is checkmate.
pub const BLANK: u16 = 0x4100;
pub const DRAW: u16 = 0x4101;
/// A cell that is not live, or not yet decoded.
pub const VOID: u16 = 0x4102;
/// The bit of the symbols for an odd number of plies, which in DTM is a win.
pub const ODD: u16 = 0x2000;
pub const MAX_PLIES: u16 = 2 * ODD - 1;
pub(super) const VOID_SHADE: u8 = 255;

#[inline(always)]
pub const fn of_plies(plies: u16) -> u16 {
    ((plies & 1) * ODD) | (plies >> 1)
}

#[inline(always)]
pub const fn is_number(symbol: u16) -> bool {
    symbol <= MAX_PLIES
}

/// For a symbol that [`is_number`].
#[inline(always)]
pub const fn plies(symbol: u16) -> u16 {
    ((symbol % ODD) << 1) | (symbol / ODD)
}

/// 0 for a number, 1 for a blank and 2 for a draw.
#[inline(always)]
pub(super) fn kind(symbol: u16) -> u16 {
    symbol.saturating_sub(BLANK - 1)
}

/// A symbol in one byte, so that a whole line is compared at once.
#[inline(always)]
pub(super) fn shade(symbol: u16) -> u8 {
    let of_number = (symbol % ODD) % 126 + (symbol / ODD) * 126;
    let of_other = symbol.wrapping_sub(VOID - u16::from(VOID_SHADE));
    (if is_number(symbol) {
        of_number
    } else {
        of_other
    }) as u8
}

/// What differs from `now` as `to` does from `from`, or [`VOID`].
#[inline(always)]
pub(super) fn shifted(now: u16, from: u16, to: u16) -> u16 {
    use std::hint::select_unpredictable as select;
    let sum = now.wrapping_add(to).wrapping_sub(from);
    let sum = select(is_number(now | from | to | sum), sum, VOID);
    select(from == to, now, select(from == now, to, sum))
}
