//! What a table says about a position.

use std::fmt;
use std::ops::Neg;
use std::str::FromStr;

/// The plies that the fifty-move rule allows without a capture or pawn move.
pub const CLOCK_LIMIT: u32 = 100;

/// An outcome for the side to move, under the fifty-move rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(i8)]
pub enum Wdl {
    /// Lost, even under the fifty-move rule.
    Loss = -2,
    /// A loss that the fifty-move rule saves.
    BlessedLoss = -1,
    /// Drawn, with the rule or without.
    Draw = 0,
    /// A win that the fifty-move rule spoils.
    CursedWin = 1,
    /// Won, even under the fifty-move rule.
    Win = 2,
}

impl Wdl {
    /// From worst to best. An outcome's place here is its value in a WDL cell.
    pub const ALL: [Self; 5] = [
        Self::Loss,
        Self::BlessedLoss,
        Self::Draw,
        Self::CursedWin,
        Self::Win,
    ];

    /// The outcome with this number, from -2 to 2.
    pub fn from_number(number: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|&wdl| wdl as i32 == number)
    }

    /// The outcome that goes with a signed DTZ other than that of a checkmate.
    pub fn from_dtz(dtz: i32) -> Self {
        let size = if dtz.unsigned_abs() > CLOCK_LIMIT {
            1
        } else {
            2
        };
        Self::ALL[(2 + dtz.signum() * size) as usize]
    }

    /// 1 for either kind of win, -1 for either kind of loss, 0 for a draw.
    pub fn signum(self) -> i32 {
        (self as i32).signum()
    }

    /// 1 for a win, -1 for a loss, and 0 for a draw of any kind.
    pub fn points(self) -> i32 {
        self as i32 / 2
    }

    /// What the fifty-move rule makes of it when the winner is too late.
    pub fn spoiled(self) -> Self {
        Self::ALL[(2 + self.signum()) as usize]
    }

    /// The name that JSON output uses, such as `cursed-win`.
    pub fn name(self) -> &'static str {
        ["loss", "blessed-loss", "draw", "cursed-win", "win"][(self as i8 + 2) as usize]
    }

    /// The DTZ of a capture or pawn move that gives its player this outcome.
    pub fn zeroing_dtz(self) -> i32 {
        [-1, -101, 0, 101, 1][(self as i8 + 2) as usize]
    }
}

impl Neg for Wdl {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ALL[(2 - self as i8) as usize]
    }
}

/// One kind of value that a table can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Layer {
    /// Win, draw or loss.
    Wdl = 0,
    /// Distance to the next capture, pawn move or mate.
    Dtz = 1,
    /// Distance to mate.
    Dtm = 2,
}

impl Layer {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Wdl, Self::Dtz, Self::Dtm];

    /// The layer that files and messages call `number`.
    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }

    /// The name in flags and JSON, such as `dtz`.
    pub fn name(self) -> &'static str {
        ["wdl", "dtz", "dtm"][self as usize]
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().to_ascii_uppercase())
    }
}

/// A set of layers. It is written and read as `wdl,dtz,dtm`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layers(u8);

impl Layers {
    /// No layer.
    pub const NONE: Self = Self(0);
    /// The outcome alone.
    pub const WDL: Self = Self(1);
    /// The distance to a capture, pawn move or mate alone.
    pub const DTZ: Self = Self(2);
    /// The distance to mate alone.
    pub const DTM: Self = Self(4);
    /// All three.
    pub const ALL: Self = Self(7);

    /// Bit `n` stands for layer `n`. Bits of unknown layers are dropped.
    pub fn from_bits(bits: u8) -> Self {
        Self(bits & Self::ALL.0)
    }

    /// Bit `n` stands for the layer with that number.
    pub fn bits(self) -> u8 {
        self.0
    }

    /// Whether `layer` is among them.
    pub fn contains(self, layer: Layer) -> bool {
        self.0 >> layer as u8 & 1 == 1
    }

    /// Whether there is none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Those that `other` lacks.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Each layer, WDL first.
    pub fn iter(self) -> impl Iterator<Item = Layer> {
        Layer::ALL
            .into_iter()
            .filter(move |&layer| self.contains(layer))
    }
}

impl From<Layer> for Layers {
    fn from(layer: Layer) -> Self {
        Self(1 << layer as u8)
    }
}

impl std::ops::BitOr for Layers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Layers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<Layer> for Layers {
    fn from_iter<I: IntoIterator<Item = Layer>>(layers: I) -> Self {
        layers
            .into_iter()
            .fold(Self::NONE, |set, layer| set | layer.into())
    }
}

impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(Layer::name).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Layers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let layer = |name: &str| {
            let mut known = Layer::ALL.into_iter();
            known
                .find(|layer| layer.name().eq_ignore_ascii_case(name.trim()))
                .ok_or_else(|| format!("{name:?} is not a layer: choose from wdl, dtz and dtm"))
        };
        text.split(',').map(layer).collect()
    }
}

/// A DTZ that may be one ply short, because a Syzygy file stores it in moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RoundedDtz(pub(crate) i32);

impl RoundedDtz {
    /// The inverse of [`RoundedDtz::shortest`].
    pub fn from_shortest(plies: i32) -> Self {
        Self(plies)
    }

    /// Signed plies as Syzygy's own prober reports them: the true distance, or one ply less.
    pub fn shortest(self) -> i32 {
        self.0
    }

    /// The true distance, or one ply more.
    pub fn longest(self) -> i32 {
        self.0.saturating_add(self.0.signum())
    }
}

/// The answer for a position, from the side to move.
///
/// A distance is `None` where its layer is absent or was not asked for. Draws and checkmated
/// positions have distance 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Value {
    /// The outcome with the clock at 0.
    pub wdl: Wdl,
    /// Signed plies to the next capture, pawn move or mate. Above 100 for a cursed or blessed result.
    /// It is always exact.
    pub dtz: Option<i32>,
    /// Takes the place of `dtz` where the table has only a rounded distance.
    pub rounded_dtz: Option<RoundedDtz>,
    /// Signed plies to mate, ignoring the fifty-move rule.
    pub dtm: Option<i32>,
    /// The outcome with the position's own clock, or `None` where that takes a DTZ that is
    /// absent, or where rounding hides it.
    pub category: Option<Wdl>,
}

impl Value {
    #[doc(hidden)]
    pub fn mates_within(&self, plies: i32) -> Option<bool> {
        self.dtm
            .map(|dtm| self.wdl != Wdl::Draw && dtm.abs() <= plies)
    }

    /// The value of a position that is not checkmate, `clock` plies after a capture or pawn move.
    pub fn new(wdl: Wdl, dtz: Option<i32>, dtm: Option<i32>, clock: u32) -> Self {
        let spoiled = wdl.spoiled();
        let category = match dtz {
            _ if clock == 0 || wdl == spoiled => Some(wdl),
            _ if clock >= CLOCK_LIMIT => Some(spoiled),
            Some(dtz) if clock.saturating_add(dtz.unsigned_abs()) > CLOCK_LIMIT => Some(spoiled),
            Some(_) => Some(wdl),
            None => None,
        };
        Self {
            wdl,
            dtz,
            rounded_dtz: None,
            dtm,
            category,
        }
    }

    /// Like [`Value::new`], with a DTZ that may be one ply short.
    pub fn rounded(wdl: Wdl, dtz: RoundedDtz, dtm: Option<i32>, clock: u32) -> Self {
        let [early, late] = [dtz.shortest(), dtz.longest()]
            .map(|plies| Self::new(wdl, Some(plies), dtm, clock).category);
        Self {
            wdl,
            dtz: None,
            rounded_dtz: Some(dtz),
            dtm,
            category: early.filter(|_| early == late),
        }
    }

    /// `dtz` or else `rounded_dtz`. Following the least of these wins as surely as following `dtz`
    /// does, if it starts with the clock at 0 or where `category` is a win.
    pub fn dtz_ignoring_rounding(&self) -> Option<i32> {
        self.dtz.or(self.rounded_dtz.map(RoundedDtz::shortest))
    }

    /// The least and the greatest signed DTZ that the position may have.
    pub fn dtz_range(&self) -> Option<[i32; 2]> {
        let rounded = self.rounded_dtz.map(|dtz| [dtz.shortest(), dtz.longest()]);
        let [one, other] = self.dtz.map(|dtz| [dtz; 2]).or(rounded)?;
        Some([one.min(other), one.max(other)])
    }

    /// The layers that it has a value from.
    pub fn layers(&self) -> Layers {
        let known = [
            true,
            self.dtz_ignoring_rounding().is_some(),
            self.dtm.is_some(),
        ];
        Layer::ALL
            .into_iter()
            .filter(|&it| known[it as usize])
            .collect()
    }

    /// The exact distance in `layer`.
    pub fn distance(&self, layer: Layer) -> Option<i32> {
        match layer {
            Layer::Wdl => None,
            Layer::Dtz => self.dtz,
            Layer::Dtm => self.dtm,
        }
    }
}

/// A legal move and what it is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RankedMove {
    /// The move.
    pub mv: crate::chess::Move,
    /// The value that the position would have if this were its only move: from the mover's side,
    /// with the move itself counted. A mate has `dtz` and `dtm` 1.
    ///
    /// Without DTZ, `wdl` is the opposite of the next position's, which misses that a quiet move
    /// can use up the last ply of the clock.
    pub value: Value,
    /// Whether the move is a capture or a pawn move.
    pub zeroing: bool,
    /// Whether it mates.
    pub checkmate: bool,
}

impl RankedMove {
    /// From its fields, in their order.
    pub fn new(mv: crate::chess::Move, value: Value, zeroing: bool, checkmate: bool) -> Self {
        Self {
            mv,
            value,
            zeroing,
            checkmate,
        }
    }
}
