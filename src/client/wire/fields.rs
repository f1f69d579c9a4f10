//! Reading and writing the fields that messages are made of.

use endbase_core::{
    Color, Error, ErrorKind, Layer, Layers, Material, Position, RoundedDtz, Setup, Square, Value,
    Wdl,
};

use super::{Refusal, Status};

pub(super) const POSITION_BYTES: usize = 72;
const NO_SQUARE: u8 = 255;
const NO_CATEGORY: i8 = i8::MIN;
/// In `present`, for a DTZ that may be one ply short.
const ROUNDED: u8 = 0x80;
/// Bounds the reply to a batch in which every position fails.
const MAX_TEXT_BYTES: usize = 1024;

/// The part of a body that is still to be read.
pub(super) struct Fields<'a>(pub &'a [u8]);

pub(super) fn malformed(why: &str) -> Refusal {
    Refusal::new(Status::BAD_REQUEST, why)
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Refusal> {
        let taken = self.0.split_off(..len);
        taken.ok_or_else(|| malformed("the body is shorter than its fields"))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Refusal> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(N)?);
        Ok(array)
    }

    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Refusal> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Refusal> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Refusal> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Refusal> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn layers(&mut self) -> Result<Layers, Refusal> {
        self.u8().map(Layers::from_bits)
    }

    pub fn text(&mut self) -> Result<&'a str, Refusal> {
        let len = self.u16()?;
        str::from_utf8(self.bytes(len.into())?).map_err(|_| malformed("a text is not UTF-8"))
    }

    pub fn ending(&mut self) -> Result<Material, Refusal> {
        let ending = self.text()?.parse();
        ending.map_err(|_| malformed("the name is no ending: write one like KRPvKR"))
    }

    /// A count and that many items. Memory grows only with the items that are really there.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Refusal>,
    ) -> Result<Vec<T>, Refusal> {
        let count = self.u32()? as usize;
        let mut items = Vec::with_capacity(count.min(super::MAX_BATCH));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Value, Refusal> {
        let [wdl, category, present] = self.array()?;
        let outcome = |number: u8| {
            Wdl::from_number((number as i8).into())
                .ok_or_else(|| malformed("an outcome is out of range"))
        };
        let [dtz, dtm] = [self.u32()? as i32, self.u32()? as i32];
        let has = |layer| Layers::from_bits(present).contains(layer);
        let [exact, dtm] = [(Layer::Dtz, dtz), (Layer::Dtm, dtm)]
            .map(|(layer, plies)| has(layer).then_some(plies));
        let mut value = Value::new(outcome(wdl)?, exact, dtm, 0);
        value.rounded_dtz = (present & ROUNDED != 0).then_some(RoundedDtz::from_shortest(dtz));
        value.category = (category as i8 != NO_CATEGORY)
            .then(|| outcome(category))
            .transpose()?;
        Ok(value)
    }
}

pub(super) fn put_text(out: &mut Vec<u8>, text: &str) {
    let mut cuts = (0..=text.len().min(MAX_TEXT_BYTES)).rev();
    let len = cuts.find(|&at| text.is_char_boundary(at)).unwrap_or(0);
    out.extend((len as u16).to_le_bytes());
    out.extend(&text.as_bytes()[..len]);
}

pub(super) fn put_list<T>(out: &mut Vec<u8>, items: &[T], put: impl Fn(&mut Vec<u8>, &T)) {
    out.extend((items.len() as u32).to_le_bytes());
    items.iter().for_each(|item| put(out, item));
}

#[inline]
pub(super) fn put_value(out: &mut Vec<u8>, value: &Value) {
    let present = 1 | u8::from(value.dtz.is_some()) << 1 | u8::from(value.dtm.is_some()) << 2;
    let present = present | value.rounded_dtz.map_or(0, |_| ROUNDED);
    let category = value.category.map_or(NO_CATEGORY, |wdl| wdl as i8);
    let mut bytes = [0; 11];
    bytes[..3].copy_from_slice(&[value.wdl as u8, category as u8, present]);
    bytes[3..7].copy_from_slice(&value.dtz_ignoring_rounding().unwrap_or(0).to_le_bytes());
    bytes[7..].copy_from_slice(&value.dtm.unwrap_or(0).to_le_bytes());
    out.extend_from_slice(&bytes);
}

#[inline]
pub(super) fn encode_position(position: &Position) -> [u8; POSITION_BYTES] {
    let setup = position.setup();
    let mut bytes = [0; POSITION_BYTES];
    let boards = setup.by_color.iter().chain(&setup.by_role);
    for (field, board) in bytes.as_chunks_mut().0.iter_mut().zip(boards) {
        *field = board.to_le_bytes();
    }
    bytes[64] = setup.turn as u8;
    bytes[65] = setup.en_passant.map_or(NO_SQUARE, |square| square as u8);
    bytes[66] = u8::from(!position.castling().is_empty());
    bytes[68..].copy_from_slice(&setup.clock.to_le_bytes());
    bytes
}

#[inline(always)]
pub(super) fn decode_position(bytes: &[u8; POSITION_BYTES]) -> endbase_core::Result<Position> {
    let board = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]);
    let [.., turn, en_passant, castling, reserved, c0, c1, c2, c3] = *bytes;
    if turn > 1 || (64..NO_SQUARE).contains(&en_passant) || reserved != 0 {
        let why = "the turn, the en passant square or the reserved byte is out of range";
        return Err(Error::new(ErrorKind::IllegalPosition, why));
    }
    let position = Position::try_from(Setup {
        by_color: std::array::from_fn(board),
        by_role: std::array::from_fn(|role| board(2 + role)),
        en_passant: Square::try_index(en_passant.into()),
        clock: u32::from_le_bytes([c0, c1, c2, c3]),
        ..Setup::new(Color::index(turn.into()))
    })?;
    let why = "tables do not cover positions in which a side may still castle";
    match castling {
        0 => Ok(position),
        _ => Err(Error::new(ErrorKind::CastlingRights, why)),
    }
}
