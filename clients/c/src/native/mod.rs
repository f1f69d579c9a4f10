//! The functions of `endbase.h`.
//!
//! A pointer that may be null arrives as an `Option` of a reference, which has the same layout.

mod judging;
mod opening;
mod status;
mod types;

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::time::Duration;

use endbase_core::{Layers, Position, RankedMove, Value};
use status::{Failure, status_of};
use types::{CMove, CPosition, CRoundedDtz, CValue};

use crate::handle::Handle;

/// Where a function puts a result.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[inline]
fn required<T>(pointer: Option<T>) -> Result<T, Failure> {
    pointer.ok_or(Failure::Argument("a pointer is null"))
}

fn known_layers(bits: c_uint) -> Result<Layers, Failure> {
    match bits <= Layers::ALL.bits().into() {
        true => Ok(Layers::from_bits(bits as u8) | Layers::WDL),
        false => Err(Failure::Argument("`layers` has an unknown bit")),
    }
}

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

/// # Safety
/// `fen` is null or a terminated string.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_parse_fen(fen: *const c_char, out: Out<CPosition>) -> c_int {
    // SAFETY: the caller's duty.
    let fen = (!fen.is_null()).then(|| unsafe { CStr::from_ptr(fen) });
    status_of(|| {
        let position: Position = required(fen)?.to_string_lossy().parse()?;
        required(out)?.write(position.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn endbase_try_wdl(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    out: Out<i32>,
) -> c_int {
    status_of(|| {
        let (tables, out) = (&required(handle)?.tables, required(out)?);
        out.write(tables.try_probe_wdl(&required(position)?.checked()?)? as i32);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn endbase_name_root(handle: Option<&Handle>, root: Option<&CPosition>) -> c_int {
    status_of(|| {
        (required(handle)?.tables).name_root(&required(root)?.checked()?);
        Ok(())
    })
}

#[inline]
fn value_of(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
) -> Result<Value, Failure> {
    let tables = &required(handle)?.tables;
    let (position, layers) = (required(position)?.checked()?, known_layers(layers)?);
    Ok(tables.probe_within(&position, layers, milliseconds(timeout_ms))?)
}

#[unsafe(no_mangle)]
extern "C" fn endbase_probe(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
    out: Out<CValue>,
) -> c_int {
    status_of(|| {
        required(out)?.write(value_of(handle, position, layers, timeout_ms)?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn endbase_probe_rounded(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
    out: Out<CValue>,
    dtz: Out<CRoundedDtz>,
) -> c_int {
    status_of(|| {
        let (out, dtz) = (required(out)?, required(dtz)?);
        let value = value_of(handle, position, layers, timeout_ms)?;
        out.write(value.into());
        dtz.write(value.into());
        Ok(())
    })
}

fn moves_of(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
) -> Result<Vec<RankedMove>, Failure> {
    let tables = &required(handle)?.tables;
    let (position, layers) = (required(position)?.checked()?, known_layers(layers)?);
    Ok(tables.moves_within(&position, layers, milliseconds(timeout_ms))?)
}

/// # Safety
/// `moves` is null or has room for `capacity` moves.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_moves(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
    moves: Option<NonNull<CMove>>,
    capacity: usize,
    count: Out<usize>,
) -> c_int {
    status_of(|| {
        let (count, moves) = (required(count)?.write(0), required(moves)?);
        for ranked in moves_of(handle, position, layers, timeout_ms)?
            .iter()
            .take(capacity)
        {
            // SAFETY: `count` is below `capacity`, for which the caller vouches.
            unsafe { moves.add(*count).write(ranked.into()) };
            *count += 1;
        }
        Ok(())
    })
}

/// # Safety
/// `moves` and `dtz` are null or have room for `capacity` items.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_moves_rounded(
    handle: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
    moves: Option<NonNull<CMove>>,
    dtz: Option<NonNull<CRoundedDtz>>,
    capacity: usize,
    count: Out<usize>,
) -> c_int {
    status_of(|| {
        let (count, moves, dtz) = (required(count)?.write(0), required(moves)?, required(dtz)?);
        for ranked in moves_of(handle, position, layers, timeout_ms)?
            .iter()
            .take(capacity)
        {
            // SAFETY: `count` is below `capacity`, for which the caller vouches.
            unsafe {
                moves.add(*count).write(ranked.into());
                dtz.add(*count).write(ranked.value.into());
            }
            *count += 1;
        }
        Ok(())
    })
}
