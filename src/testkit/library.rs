//! Fathom's interface, loaded from Fathom itself or from our library.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use endbase::{Color, Position};
use libloading::Library;
use tempfile::TempDir;

pub const FAILED: u32 = u32::MAX;
/// The name under which the loader finds Debian's Fathom.
pub const STOCK: &str = "libfathom.so.1";

/// Our library, from the same build as the program.
pub fn our_library() -> PathBuf {
    let path = crate::program().with_file_name("libendbase.so");
    let hint = "run `cargo build --workspace` with this profile first";
    assert!(path.exists(), "no {}: {hint}", path.display());
    path
}

/// A folder in which our library has Fathom's name.
pub fn swap_folder() -> TempDir {
    let folder = TempDir::new_in(crate::scratch_root()).unwrap();
    std::fs::copy(our_library(), folder.path().join(STOCK)).unwrap();
    folder
}

/// Compiles `arguments` into `output`, with `endbase.h` and the static library.
pub fn compile(output: PathBuf, arguments: &[&str]) -> PathBuf {
    let status = Command::new("cc")
        .current_dir(crate::repository())
        .args(["-Wall", "-Wextra", "-Werror", "-Iclients/c/include"])
        .args(arguments)
        .arg("-xnone")
        .arg(our_library().with_extension("a"))
        .args(["-lpthread", "-ldl", "-lm", "-o"])
        .arg(&output)
        .status();
    assert!(status.unwrap().success());
    output
}

/// Builds `pyrrhic/caller.c` in `folder`, with our replacement for Pyrrhic.
pub fn pyrrhic_caller(folder: &Path, flags: &[&str]) -> PathBuf {
    let sources = [
        "-Itests/engines/pyrrhic",
        "clients/pyrrhic/tbprobe.c",
        "tests/engines/pyrrhic/caller.c",
    ];
    compile(folder.join("pyrrhic-caller"), &[flags, &sources].concat())
}

/// Fathom's `Pos`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Board {
    pub boards: [u64; 8],
    pub clock: u8,
    pub passed: u8,
    pub white: bool,
}

impl From<&Position> for Board {
    fn from(position: &Position) -> Self {
        let (mut boards, setup) = ([0; 8], position.setup());
        boards[..2].copy_from_slice(&setup.by_color);
        boards[2..].copy_from_slice(&setup.by_role);
        boards[2..].reverse();
        Self {
            boards,
            clock: setup.clock as u8,
            passed: setup.en_passant.map_or(0, |square| square as u8),
            white: setup.turn == Color::White,
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RootMove {
    pub mv: u16,
    pub line: [u16; 256],
    pub line_length: u32,
    pub score: i32,
    pub rank: i32,
}

#[repr(C)]
pub struct RootMoves {
    size: u32,
    moves: [RootMove; 193],
}

impl RootMoves {
    fn filled_by(probe: impl FnOnce(&mut Self) -> c_int) -> Option<Box<Self>> {
        // SAFETY: it holds only integers.
        let mut moves: Box<Self> = Box::new(unsafe { std::mem::zeroed() });
        (probe(&mut moves) != 0).then_some(moves)
    }

    pub fn moves(&self) -> &[RootMove] {
        &self.moves[..self.size as usize]
    }
}

/// The type of a function that takes the eight bitboards and then these.
macro_rules! Probe {
    ($($rest:ty),* => $result:ty) => {
        extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, $($rest),*) -> $result
    };
}

macro_rules! call {
    ($function:expr, $board:expr, $($rest:expr),*) => {{
        let b = $board.boards;
        $function(b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], $($rest),*)
    }};
}

pub struct Fathom {
    library: Library,
    wdl: Probe!(u32, bool => u32),
}

impl Fathom {
    /// A private copy of our library, since `tb_init` holds for a whole copy.
    pub fn ours(tables: &Path) -> Self {
        Self::load(&swap_folder().path().join(STOCK), tables)
    }

    /// Only the first call's `tables` count: a second `tb_init` makes Debian's build fail in `munmap`.
    pub fn stock(tables: &Path) -> &'static Self {
        static LOADED: OnceLock<Fathom> = OnceLock::new();
        LOADED.get_or_init(|| Self::load(Path::new(STOCK), tables))
    }

    pub fn load(path: &Path, tables: &Path) -> Self {
        // SAFETY: neither library runs code on loading, and the type is that of `tbprobe.h`.
        let (wdl, library) = unsafe {
            let library = Library::new(path).unwrap();
            (*library.get(b"tb_probe_wdl_impl").unwrap(), library)
        };
        let mut fathom = Self { library, wdl };
        fathom.init(tables);
        fathom
    }

    /// `T` is the type that Fathom declares for `name`.
    fn symbol<T: Copy>(&self, name: &str) -> T {
        // SAFETY: each caller below spells out the declared type, and `self` outlives the use.
        unsafe { *self.library.get(name.as_bytes()).unwrap() }
    }

    /// The DTM of each move, best first, and the time to rank them with nothing read or decoded
    /// yet. It takes our own interface, and so our library.
    pub fn rank_afresh(&self, tables: &Path, position: &Position) -> (Vec<i32>, Duration) {
        const DTM: u32 = 4;
        type Handle = *mut c_void;
        // Each has the size and alignment of its struct in `endbase.h`.
        type Parsed = [u64; 9];
        type Ranked = [[i32; 5]; 256];
        let open: extern "C" fn(*const c_char, u32, &mut Handle) -> c_int =
            self.symbol("endbase_open");
        let parse: extern "C" fn(*const c_char, &mut Parsed) -> c_int =
            self.symbol("endbase_parse_fen");
        let rank: extern "C" fn(
            Handle,
            &Parsed,
            u32,
            u32,
            &mut Ranked,
            usize,
            &mut usize,
        ) -> c_int = self.symbol("endbase_moves");
        let path = CString::new(tables.as_os_str().as_bytes()).unwrap();
        let fen = CString::new(position.to_string()).unwrap();
        let (mut handle, mut parsed) = (std::ptr::null_mut(), Parsed::default());
        assert_eq!(open(path.as_ptr(), 0, &mut handle), 0);
        assert_eq!(parse(fen.as_ptr(), &mut parsed), 0);
        let (mut moves, mut count, start) = ([[0; 5]; 256], 0, Instant::now());
        let status = rank(handle, &parsed, DTM, u32::MAX, &mut moves, 256, &mut count);
        let time = start.elapsed();
        self.symbol::<extern "C" fn(Handle)>("endbase_close")(handle);
        assert_eq!(status, 0, "{position}");
        (Vec::from_iter(moves[..count].iter().map(|mv| mv[2])), time)
    }

    pub fn init(&mut self, tables: &Path) {
        let path = CString::new(tables.as_os_str().as_bytes()).unwrap();
        let init: extern "C" fn(*const c_char) -> bool = self.symbol("tb_init");
        assert!(init(path.as_ptr()));
    }

    pub fn free(&mut self) {
        self.symbol::<extern "C" fn()>("tb_free")();
    }

    pub fn largest(&self) -> u32 {
        // SAFETY: only `init` and `free` write it, and they take `&mut self`.
        unsafe { *self.symbol::<*const u32>("TB_LARGEST") }
    }

    #[inline]
    pub fn wdl(&self, board: &Board) -> u32 {
        call!(self.wdl, board, board.passed.into(), board.white)
    }

    /// The result of `tb_probe_root`, and those of all moves.
    pub fn root(&self, board: &Board) -> (u32, Vec<u32>) {
        let probe: Probe!(u32, u32, bool, *mut u32 => u32) = self.symbol("tb_probe_root_impl");
        let (clock, passed, mut all) = (board.clock.into(), board.passed.into(), vec![0; 193]);
        let best = call!(probe, board, clock, passed, board.white, all.as_mut_ptr());
        all.truncate(all.iter().position(|&word| word == FAILED).unwrap_or(0));
        (best, all)
    }

    pub fn root_dtz(&self, board: &Board, repeated: bool, rule50: bool) -> Option<Box<RootMoves>> {
        let probe: Probe!(u32, u32, u32, bool, bool, bool, *mut RootMoves => c_int) =
            self.symbol("tb_probe_root_dtz");
        let (clock, passed, white) = (board.clock.into(), board.passed.into(), board.white);
        RootMoves::filled_by(|out| {
            call!(probe, board, clock, 0, passed, white, repeated, rule50, out)
        })
    }

    pub fn root_wdl(&self, board: &Board, castling: u32, rule50: bool) -> Option<Box<RootMoves>> {
        let probe: Probe!(u32, u32, u32, bool, bool, *mut RootMoves => c_int) =
            self.symbol("tb_probe_root_wdl");
        let (clock, passed, white) = (board.clock.into(), board.passed.into(), board.white);
        RootMoves::filled_by(|out| call!(probe, board, clock, castling, passed, white, rule50, out))
    }

    /// What `probe_wdl`, `probe_dtz` and `TB_probe_dtm` give, if they succeed.
    pub fn undeclared_values(&self, board: &Board) -> [Option<i32>; 3] {
        type Plain = extern "C" fn(&Board, &mut c_int) -> c_int;
        let dtm: extern "C" fn(&Board, c_int, &mut c_int) -> c_int = self.symbol("TB_probe_dtm");
        let mut success = [0; 3];
        let wdl = self.symbol::<Plain>("probe_wdl")(board, &mut success[0]);
        let dtz = self.symbol::<Plain>("probe_dtz")(board, &mut success[1]);
        let values = [wdl, dtz, dtm(board, wdl, &mut success[2])];
        [0, 1, 2].map(|at| (success[at] != 0).then_some(values[at]))
    }

    /// The best move after `root_probe_wdl`, `root_probe_dtm` and `tb_expand_mate`.
    pub fn undeclared_mate(&self, board: &Board) -> Option<RootMove> {
        let rank: extern "C" fn(&Board, bool, &mut RootMoves) -> c_int =
            self.symbol("root_probe_wdl");
        let score: extern "C" fn(&Board, &mut RootMoves) -> c_int = self.symbol("root_probe_dtm");
        let expand: extern "C" fn(&Board, &mut RootMove, c_int, u32) =
            self.symbol("tb_expand_mate");
        let all = RootMoves::filled_by(|out| rank(board, true, out) & score(board, out))?;
        let mut best = *all.moves().iter().max_by_key(|mv| mv.rank)?;
        let score = best.score;
        expand(board, &mut best, score, self.largest());
        Some(best)
    }

    /// What each helper function gives for a square and a bitboard that is not empty.
    pub fn helpers(&self, square: u32, board: u64) -> Vec<u64> {
        let count = |name| self.symbol::<extern "C" fn(u64) -> u32>(name)(board).into();
        let leap = |name| self.symbol::<extern "C" fn(u32) -> u64>(name)(square);
        let slide = |name| self.symbol::<extern "C" fn(u32, u64) -> u64>(name)(square, board);
        let pawn: extern "C" fn(u32, bool) -> u64 = self.symbol("tb_pawn_attacks");
        vec![
            count("tb_pop_count"),
            count("tb_lsb"),
            self.symbol::<extern "C" fn(u64) -> u64>("tb_pop_lsb")(board),
            leap("tb_king_attacks"),
            leap("tb_knight_attacks"),
            slide("tb_queen_attacks"),
            slide("tb_rook_attacks"),
            slide("tb_bishop_attacks"),
            pawn(square, true),
            pawn(square, false),
        ]
    }
}

impl Drop for Fathom {
    fn drop(&mut self) {
        self.free();
    }
}
