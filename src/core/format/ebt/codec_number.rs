//! The codecs by number, as a header names them.

use crate::Layer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// Every cell has the value in the model, and there are no pages.
    Constant = 0,
    Lz4 = 1,
    /// A network and its exceptions, for WDL.
    Outcome = 2,
    /// A context model and an arithmetic coder, for distances.
    Context = 3,
    /// The same for the cells that WDL calls decided, with the block before as context too.
    Guided = 4,
    /// Guided DTM at half its resolution. A search of two plies finds the rest.
    Halved = 5,
    /// As `Outcome`, with a network for each square of the lead pawn.
    Regional = 6,
    /// Tables of weights and an arithmetic coder, for distances. It needs no WDL.
    Standalone = 7,
}

impl Codec {
    pub fn from_number(number: u16) -> Option<Self> {
        [
            Self::Constant,
            Self::Lz4,
            Self::Outcome,
            Self::Context,
            Self::Guided,
            Self::Halved,
            Self::Regional,
            Self::Standalone,
        ]
        .get(usize::from(number))
        .copied()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Lz4 => "lz4",
            Self::Outcome => "outcome",
            Self::Context => "context",
            Self::Guided => "guided",
            Self::Halved => "halved",
            Self::Regional => "regional",
            Self::Standalone => "standalone",
        }
    }

    /// Whether its blocks are decoded with WDL's help.
    #[inline(always)]
    pub fn is_guided(self) -> bool {
        matches!(self, Self::Guided | Self::Halved)
    }

    /// Whether its blocks form chains, in which each is decoded from the one before.
    #[inline(always)]
    pub fn has_chains(self) -> bool {
        self.is_guided() || self == Self::Standalone
    }

    /// Whether its pages hold the exceptions to a network's ranking of the outcomes.
    #[inline(always)]
    pub fn has_ribbons(self) -> bool {
        matches!(self, Self::Outcome | Self::Regional)
    }

    /// Whether a stream of `layer` may use it.
    pub fn serves(self, layer: Layer) -> bool {
        match self {
            Self::Constant | Self::Lz4 => true,
            Self::Outcome | Self::Regional => layer == Layer::Wdl,
            Self::Context | Self::Guided | Self::Standalone => layer != Layer::Wdl,
            Self::Halved => layer == Layer::Dtm,
        }
    }
}
