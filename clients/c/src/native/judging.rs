//! The functions of `endbase.h` that take a game's clock and repetitions into account.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::NonNull;
use std::time::Instant;

use endbase_core::Wdl;
use endbase_core::judge::{Claim, FiftyMoveRule, GradedMove, History, Judge, grade, identity};

use super::status::{Failure, status_of};
use super::types::{CMove, CPosition, UNKNOWN};
use super::{Out, known_layers, milliseconds, required};
use crate::handle::Handle;

const NO_FIFTY_MOVE_RULE: c_uint = 1;
const ONLY_BEST: c_uint = 2;
const FOREVER: u32 = u32::MAX;

#[repr(C)]
struct CGame {
    positions: *const CPosition,
    length: usize,
    flags: c_uint,
}

#[repr(C)]
struct CVerdict {
    mv: CMove,
    outcome: i32,
    mate: i32,
    dtz: i32,
    rank: i32,
    proven: u8,
}

#[repr(C)]
struct CClaim {
    outcome: i32,
    mate: u32,
}

type CFollower = unsafe extern "C" fn(*mut c_void, &CMove) -> c_int;

/// # Safety
/// `items` is null or has `count` items that outlive the result.
unsafe fn slice_from<'a, T>(items: *const T, count: usize) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    required(NonNull::new(items.cast_mut()))?;
    // SAFETY: the caller's duty.
    Ok(unsafe { std::slice::from_raw_parts(items, count) })
}

impl CGame {
    /// # Safety
    /// `positions` is null or has `length` positions.
    unsafe fn read(&self) -> Result<(History, FiftyMoveRule), Failure> {
        if self.flags & !(NO_FIFTY_MOVE_RULE | ONLY_BEST) != 0 {
            return Err(Failure::Argument("`flags` has an unknown bit"));
        }
        // SAFETY: the caller's duty.
        let positions = unsafe { slice_from(self.positions, self.length) }?;
        let last = positions.last();
        let last = last.ok_or(Failure::Argument("the game has no position"))?;
        let clock = last.checked()?.clock();
        let plies = (positions.len() - 1).min(clock as usize);
        let positions = &positions[positions.len() - 1 - plies..];
        let mut history = History::new(positions[0].checked()?.with_clock(clock - plies as u32));
        for next in &positions[1..] {
            let next = identity(&next.checked()?);
            let mut successors = history.current().successors().into_iter();
            let step = successors.find(|(_, after)| after.clock() > 0 && identity(after) == next);
            if !step.is_some_and(|(mv, _)| history.play(mv)) {
                let why = "the game's positions do not follow each other, or do not fit its clock";
                return Err(Failure::Argument(why));
            }
        }
        Ok(match self.flags & NO_FIFTY_MOVE_RULE {
            0 => (history, FiftyMoveRule::Applies),
            _ => (history, FiftyMoveRule::Ignored),
        })
    }
}

impl From<&GradedMove> for CVerdict {
    fn from(graded: &GradedMove) -> Self {
        let (judged, verdict) = (&graded.judged, graded.judged.verdict);
        let is_mate = judged.after.is_checkmate();
        Self {
            mv: CMove::new(judged.mv, judged.value, judged.zeroing, is_mate),
            outcome: verdict.outcome as i32,
            mate: verdict.mate.unwrap_or(0),
            dtz: graded.dtz.unwrap_or(UNKNOWN),
            rank: graded.rank,
            proven: verdict.doubt.is_none().into(),
        }
    }
}

/// # Safety
/// `game` is as the header says, and `verdicts` is null or has room for `capacity` verdicts.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_judge(
    handle: Option<&Handle>,
    game: Option<&CGame>,
    layers: c_uint,
    timeout_ms: u32,
    search_ms: u32,
    verdicts: Option<NonNull<CVerdict>>,
    capacity: usize,
    count: Out<usize>,
) -> c_int {
    status_of(|| {
        let (count, verdicts) = (required(count)?.write(0), required(verdicts)?);
        let (tables, game, started) = (&required(handle)?.tables, required(game)?, Instant::now());
        // SAFETY: the caller's duty.
        let (history, rule) = unsafe { game.read() }?;
        let timeout = || match timeout_ms {
            FOREVER => milliseconds(FOREVER),
            _ => milliseconds(timeout_ms).saturating_sub(started.elapsed()),
        };
        let tables = tables.bounded(timeout);
        let is_time_up = || started.elapsed() >= milliseconds(search_ms);
        let judge = Judge::new(&tables, &history).with_rule(rule).for_engine();
        let mut judge = judge.reading(known_layers(layers)?).until(&is_time_up);
        let moves = judge.rank(|_| game.flags & ONLY_BEST == 0)?;
        for graded in grade(&history, rule, &moves).iter().take(capacity) {
            // SAFETY: `count` is below `capacity`, for which the caller vouches.
            unsafe { verdicts.add(*count).write(graded.into()) };
            *count += 1;
        }
        Ok(())
    })
}

/// # Safety
/// `game` is as the header says, `proposed` is null or has `count` moves, and `follower` may be
/// called with `context`.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_line(
    handle: Option<&Handle>,
    game: Option<&CGame>,
    claim: CClaim,
    proposed: *const CMove,
    count: usize,
    timeout_ms: u32,
    follower: Option<CFollower>,
    context: *mut c_void,
) -> c_int {
    status_of(|| {
        let (tables, follower) = (&required(handle)?.tables, required(follower)?);
        // SAFETY: the caller's duties.
        let ((history, rule), proposed) =
            unsafe { (required(game)?.read()?, slice_from(proposed, count)?) };
        let proposed = Vec::from_iter(proposed.iter().map_while(CMove::read));
        let outcome = Wdl::ALL.into_iter().find(|&it| it as i32 == claim.outcome);
        let claim = Claim {
            outcome: outcome.unwrap_or(Wdl::Draw),
            mate: (claim.mate > 0).then_some(claim.mate),
        };
        let tables = tables.bounded(|| milliseconds(timeout_ms));
        // SAFETY: the caller's duty.
        let follow = |mv| unsafe { follower(context, &CMove::from(mv)) } != 0;
        let judge = Judge::new(&tables, &history).with_rule(rule);
        Ok(judge.check_line(claim, &proposed, follow)?)
    })
}
