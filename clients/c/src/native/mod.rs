//! The functions of `endbase.h`.
//!
//! A pointer that may be null arrives as an `Option` of a reference, which has the same layout.

mod status;
mod types;

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::Duration;

use endbase::client::Client;
use endbase::{Layers, Position};

use crate::tables::Tables;
use status::{Failure, status_of};
use types::{CMove, CPosition, CValue};

const OPEN_EARLY: c_uint = 1;

/// What `endbase_tables` is.
struct Handle(Arc<Tables>);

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
/// `path` is null or a terminated string.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_open(
    path: *const c_char,
    flags: c_uint,
    out: Out<Option<Box<Handle>>>,
) -> c_int {
    // SAFETY: the caller's duty.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
    status_of(|| {
        let out = required(out)?.write(None);
        if flags & !OPEN_EARLY != 0 {
            return Err(Failure::Argument("`flags` has an unknown bit"));
        }
        let (tables, present) = match path {
            None | Some([]) => Tables::of_default_daemon(Client::DEFAULT_TIMEOUT),
            Some(path) => Tables::at(OsStr::from_bytes(path), Client::DEFAULT_TIMEOUT),
        };
        if flags & OPEN_EARLY == 0 {
            present?;
        }
        *out = Some(Box::new(Handle(tables)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn endbase_close(tables: Option<Box<Handle>>) {
    status_of(|| {
        drop(tables);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn endbase_max_pieces(tables: Option<&Handle>) -> c_uint {
    let mut pieces = 0;
    status_of(|| {
        pieces = required(tables)?.0.max_pieces() as c_uint;
        Ok(())
    });
    pieces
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
    tables: Option<&Handle>,
    position: Option<&CPosition>,
    out: Out<i32>,
) -> c_int {
    status_of(|| {
        let (tables, out) = (required(tables)?, required(out)?);
        out.write(tables.0.try_wdl(&required(position)?.checked()?)? as i32);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn endbase_probe(
    tables: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
    out: Out<CValue>,
) -> c_int {
    status_of(|| {
        let (tables, out) = (required(tables)?, required(out)?);
        let (position, layers) = (required(position)?.checked()?, known_layers(layers)?);
        let value = tables
            .0
            .probe(&position, layers, milliseconds(timeout_ms))?;
        out.write(value.into());
        Ok(())
    })
}

/// # Safety
/// `moves` is null or has room for `capacity` moves.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_moves(
    tables: Option<&Handle>,
    position: Option<&CPosition>,
    layers: c_uint,
    timeout_ms: u32,
    moves: *mut CMove,
    capacity: usize,
    count: Out<usize>,
) -> c_int {
    status_of(|| {
        let (tables, count) = (required(tables)?, required(count)?.write(0));
        required((!moves.is_null()).then_some(()))?;
        let (position, layers) = (required(position)?.checked()?, known_layers(layers)?);
        let ranked = tables
            .0
            .moves(&position, layers, milliseconds(timeout_ms))?;
        for ranked in ranked.iter().take(capacity) {
            // SAFETY: `count` is below `capacity`, for which the caller vouches.
            unsafe { moves.add(*count).write(ranked.into()) };
            *count += 1;
        }
        Ok(())
    })
}
