//! What tells one stage from another, and which stages it leads to.

use std::collections::BTreeMap;
use std::fmt;

use endbase_core::chess::{attacks, squares_of};
use endbase_core::index::Squares;
use endbase_core::{Castling, Color, Material, Piece, Position, Role, Square};

use crate::solve::exit::Board;
use crate::solve::geometry::{PROMOTIONS, ahead, castling_rooks, home, is_back_rank};

/// The pieces, the pawns' squares and the rights to castle. Of the stages that are each other's
/// mirror images or have their colours exchanged, one stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StageId {
    pub material: Material,
    pawns: [u64; 2],
    pub castling: Castling,
}

/// How a board turns into the stage that stands for it.
#[derive(Clone, Copy)]
pub(super) struct Image {
    /// Exclusive-ored with each square. Mirroring the ranks exchanges the colours too.
    pub flip: u8,
}

impl Image {
    pub fn color(self, color: Color) -> Color {
        if self.flip & 56 == 0 { color } else { !color }
    }

    fn squares(self, squares: u64) -> u64 {
        match self.flip {
            0 => squares,
            7 => squares.reverse_bits().swap_bytes(),
            56 => squares.swap_bytes(),
            _ => squares.reverse_bits(),
        }
    }
}

/// The moves from one stage to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Way {
    pub to: StageId,
    /// Whether they are captures or pawn moves.
    pub is_zeroing: bool,
}

impl StageId {
    pub fn of(position: &Position) -> Self {
        Self::of_board(&Board::of(position)).0
    }

    pub(super) fn of_board(board: &Board) -> (Self, Image) {
        let mut pawns = [0; 2];
        for (piece, square) in board.placed().filter(|(piece, _)| piece.is_pawn()) {
            pawns[piece.color as usize] |= 1 << square;
        }
        let count = |piece| board.pieces.iter().filter(|&&it| it == Some(piece)).count() as u32;
        let stage = Self {
            material: Material::from_counts(count),
            pawns,
            castling: board.castling,
        };
        stage.canonical()
    }

    fn canonical(self) -> (Self, Image) {
        let material = self.material.ending();
        let is_allowed = |flip: &u8| {
            let colors = match flip & 56 {
                0 => self.material,
                _ => self.material.flipped(),
            };
            colors == material && (flip & 7 == 0 || self.castling.is_empty())
        };
        let images = [0, 7, 56, 63].into_iter().filter(is_allowed).map(|flip| {
            let image = Image { flip };
            let stage = Self {
                material,
                pawns: Color::ALL.map(|it| image.squares(self.pawns[image.color(it) as usize])),
                castling: Castling::from_rooks(image.squares(self.castling.rooks())),
            };
            (stage, image)
        });
        (images.min_by_key(|&(stage, _)| stage)).expect("one colouring is the ending's")
    }

    /// The pawns and the rooks that may castle, in the order of the stage's geometry.
    fn standing(self) -> impl Iterator<Item = (Piece, u8)> {
        let pawns = Color::ALL.map(|it| (Piece::new(it, Role::Pawn), self.pawns[it as usize]));
        let rooks = Color::ALL.map(|it| {
            (
                Piece::new(it, Role::Rook),
                castling_rooks(self.castling, it),
            )
        });
        let boards = pawns.into_iter().chain(rooks);
        boards.flat_map(|(piece, squares)| squares_of(squares).map(move |square| (piece, square)))
    }

    pub(super) fn standing_squares(self) -> Squares {
        let mut squares = self.standing().map(|(_, square)| square);
        std::array::from_fn(|_| squares.next().unwrap_or(0))
    }

    pub fn has_standing(self) -> bool {
        self.standing().next().is_some()
    }

    /// How many pieces are neither kings nor standing.
    pub fn free_count(self) -> usize {
        self.material.piece_count() - 2 - self.standing().count()
    }

    /// As many as its geometry has.
    pub fn slices(self) -> usize {
        let [white, black] = Color::ALL.map(|color| home(self.castling, color).is_some());
        match (self.has_standing(), self.free_count()) {
            (_, 0) => 1,
            (false, 1) => 10,
            (false, _) => 462,
            (true, 1) => [64, 1][usize::from(white)],
            (true, _) => [3612, 58, 1][usize::from(white) + usize::from(black)],
        }
    }

    /// The cells of one slice.
    pub fn slice_cells(self) -> u64 {
        1 << (6 * self.free_count().max(2))
    }

    /// The cells of one side to move.
    pub fn cells(self) -> u64 {
        self.slices() as u64 * self.slice_cells()
    }

    /// Every way out, with about how many positions it looks up for each cell.
    pub fn ways(self) -> BTreeMap<Way, f64> {
        let mut ways = Ways {
            from: self,
            found: BTreeMap::new(),
        };
        for side in Color::ALL {
            let king = home(self.castling, side).map(|home| (Piece::king(side), home));
            let capturers = self.free(side).count() + usize::from(king.is_none());
            let standing = self.standing().filter(|(piece, _)| piece.color != side);
            let standing = standing.map(|(piece, square)| self.lifted(piece, square).less(piece));
            for after in standing.chain(self.free(!side).map(|piece| self.less(piece))) {
                ways.add(after, true, capturers as f64 / 64.0);
            }
            for (piece, from) in self.standing().filter(|it| it.0.color == side).chain(king) {
                ways.add_moves(piece, from);
            }
        }
        ways.found
    }

    /// The pieces of `color` that are neither its king nor standing.
    fn free(self, color: Color) -> impl Iterator<Item = Piece> {
        PROMOTIONS.into_iter().flat_map(move |role| {
            let piece = Piece::new(color, role);
            let standing = self.standing().filter(|it| it.0 == piece).count();
            std::iter::repeat_n(piece, self.material.count(piece) - standing)
        })
    }

    /// What stands on `square` throughout the stage.
    fn piece_on(self, square: u8) -> Option<Piece> {
        let king = |color| Some((Piece::king(color), home(self.castling, color)?));
        let mut all = (self.standing()).chain(Color::ALL.into_iter().filter_map(king));
        all.find(|it| it.1 == square).map(|(piece, _)| piece)
    }

    /// With `piece` gone from its `square`, though not from the material.
    fn lifted(mut self, piece: Piece, square: u8) -> Self {
        let lost = match piece.role {
            Role::King => castling_rooks(self.castling, piece.color),
            _ => 1 << square,
        };
        self.pawns[piece.color as usize] &= !(1 << square);
        self.castling = Castling::from_rooks(self.castling.rooks() & !lost);
        self
    }

    fn less(self, piece: Piece) -> Self {
        self.exchanged(piece, None)
    }

    fn exchanged(mut self, gone: Piece, added: Option<Piece>) -> Self {
        let before = self.material;
        self.material = Material::from_counts(|piece| {
            before.count(piece) as u32 + u32::from(Some(piece) == added) - u32::from(piece == gone)
        });
        self
    }

    /// What may come of putting a lifted `piece` on `to`.
    fn landed(mut self, piece: Piece, to: u8) -> Vec<Self> {
        if piece.is_pawn() && is_back_rank(to) {
            let promoted = |role| self.exchanged(piece, Some(Piece::new(piece.color, role)));
            return PROMOTIONS.map(promoted).into();
        }
        self.pawns[piece.color as usize] |= u64::from(piece.is_pawn()) << to;
        vec![self]
    }
}

struct Ways {
    from: StageId,
    found: BTreeMap<Way, f64>,
}

impl Ways {
    fn add(&mut self, after: StageId, is_zeroing: bool, lookups: f64) {
        if lookups > 0.0 {
            let to = after.canonical().0;
            *self.found.entry(Way { to, is_zeroing }).or_default() += lookups;
        }
    }

    fn add_landings(&mut self, lifted: StageId, piece: Piece, to: u8, lookups: f64) {
        for after in lifted.landed(piece, to) {
            self.add(after, true, lookups);
        }
    }

    /// Those of a pawn, or of a king or rook that may castle.
    fn add_moves(&mut self, piece: Piece, from: u8) {
        let (stage, side) = (self.from, piece.color);
        let lifted = stage.lifted(piece, from);
        let blockers = (stage.standing()).fold(0, |all, (_, square)| all | 1 << square);
        for to in squares_of(attacks(piece, from, blockers)) {
            match stage.piece_on(to) {
                Some(victim) if victim.color != side && victim.role != Role::King => {
                    self.add_landings(lifted.lifted(victim, to).less(victim), piece, to, 1.0)
                }
                Some(_) => {}
                None => {
                    for victim in stage.free(!side) {
                        self.add_landings(lifted.less(victim), piece, to, 1.0 / 64.0);
                    }
                    if !piece.is_pawn() {
                        self.add(lifted, false, 1.0);
                    }
                }
            }
        }
        if piece.is_pawn() {
            self.add_pushes(piece, from);
        }
    }

    fn add_pushes(&mut self, pawn: Piece, from: u8) {
        let (stage, side) = (self.from, pawn.color);
        let (lifted, next) = (stage.lifted(pawn, from), ahead(from, side));
        if stage.piece_on(next).is_some() {
            return;
        }
        self.add_landings(lifted, pawn, next, 1.0);
        if is_back_rank(ahead(from, !side)) && stage.piece_on(ahead(next, side)).is_none() {
            self.add_landings(lifted, pawn, ahead(next, side), 1.0);
            let enemy = Piece::new(!side, Role::Pawn);
            for capturer in squares_of(attacks(pawn, next, 0) & stage.pawns[!side as usize]) {
                self.add_landings(lifted.less(pawn).lifted(enemy, capturer), enemy, next, 1.0);
            }
        }
    }
}

/// The material and the standing pieces' squares, such as `KRPvKRP-d4-d5`. Together they say whose
/// piece each is, so the name is the stage's alone even where case is ignored.
impl fmt::Display for StageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.material)?;
        (self.standing()).try_for_each(|(_, at)| write!(f, "-{}", Square::index(at.into())))
    }
}
