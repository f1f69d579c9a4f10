//! What the daemon sends back.

use endbase_core::{EndingInfo, Move, RankedMove, Role, Square, Value};

use super::errors::{put_error, take_error};
use super::fields::{Fields, malformed, put_list, put_text, put_value};
use super::{Attachment, Kind, MAGIC, Options, Refusal, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Hello {
        version: u16,
        max_request_bytes: u32,
        max_batch: u32,
    },
    Values(Vec<endbase_core::Result<Value>>),
    Moves(Vec<RankedMove>),
    Endings(Vec<EndingInfo>),
    /// Layer numbers, and the bytes of their sections.
    Statistics(Vec<(u8, Vec<u8>)>),
    Status(String),
    Done,
    Attached(Attachment),
    Options(Options),
}

impl Reply {
    /// Appends the body, for a connection with these `options`.
    pub fn encode(&self, options: Options, out: &mut Vec<u8>) {
        match self {
            Self::Hello {
                version,
                max_request_bytes,
                max_batch,
            } => {
                out.extend(MAGIC);
                out.extend(version.to_le_bytes());
                out.extend(max_request_bytes.to_le_bytes());
                out.extend(max_batch.to_le_bytes());
            }
            Self::Values(answers) => put_list(out, answers, |out, answer| match answer {
                Ok(value) => {
                    out.push(0);
                    put_value(out, value);
                }
                Err(error) => put_error(out, error, options),
            }),
            Self::Moves(moves) => put_list(out, moves, put_move),
            Self::Endings(endings) => put_list(out, endings, |out, info| {
                put_text(out, &info.ending.to_string());
                out.push(info.layers.bits());
                out.extend(info.bytes.to_le_bytes());
            }),
            Self::Statistics(sections) => put_list(out, sections, |out, (layer, bytes)| {
                out.push(*layer);
                out.extend((bytes.len() as u32).to_le_bytes());
                out.extend(bytes);
            }),
            Self::Status(json) => out.extend(json.as_bytes()),
            Self::Done => {}
            Self::Attached(attachment) => attachment.encode(out),
            Self::Options(options) => out.extend(options.to_bytes()),
        }
    }

    /// Reads the body of a successful reply. Any bytes at all give a result.
    pub fn decode(kind: Kind, options: Options, body: &[u8]) -> Result<Self, Refusal> {
        let fields = &mut Fields(body);
        Ok(match kind {
            Kind::HELLO if fields.array()? == MAGIC => Self::Hello {
                version: fields.u16()?,
                max_request_bytes: fields.u32()?,
                max_batch: fields.u32()?,
            },
            Kind::PROBE => Self::Values(fields.list(|fields| match fields.u8()? {
                0 => fields.value().map(Ok),
                status => take_error(fields, Status(status.into()), options).map(Err),
            })?),
            Kind::MOVES => Self::Moves(fields.list(take_move)?),
            Kind::ENDINGS => Self::Endings(fields.list(|fields| {
                Ok(EndingInfo::new(
                    fields.ending()?,
                    fields.layers()?,
                    fields.u64()?,
                ))
            })?),
            Kind::STATISTICS => Self::Statistics(fields.list(|fields| {
                let (layer, len) = (fields.u8()?, fields.u32()?);
                Ok((layer, fields.bytes(len as usize)?.to_vec()))
            })?),
            Kind::STATUS => Self::Status(String::from_utf8_lossy(body).into_owned()),
            Kind::RESCAN | Kind::EJECT | Kind::ROOT => Self::Done,
            Kind::ATTACH => Self::Attached(Attachment::decode(fields)?),
            Kind::OPTIONS => Self::Options(Options::from_bits(fields.u32()?)),
            _ => return Err(malformed("this is no reply of the Endbase protocol")),
        })
    }
}

fn put_move(out: &mut Vec<u8>, ranked: &RankedMove) {
    let mv = ranked.mv;
    let promotion = mv.promotion.map_or(0, |role| role as u8);
    let flags = u8::from(ranked.zeroing) | u8::from(ranked.checkmate) << 1;
    out.extend([mv.from as u8, mv.to as u8, promotion, flags]);
    put_value(out, &ranked.value);
}

fn take_move(fields: &mut Fields) -> Result<RankedMove, Refusal> {
    let [from @ 0..64, to @ 0..64, promotion @ 0..5, flags] = fields.array()? else {
        return Err(malformed("a move is out of range"));
    };
    let mv = Move {
        from: Square::index(from.into()),
        to: Square::index(to.into()),
        promotion: (promotion != 0).then(|| Role::index(promotion.into())),
    };
    let (zeroing, checkmate) = (flags & 1 != 0, flags & 2 != 0);
    Ok(RankedMove::new(mv, fields.value()?, zeroing, checkmate))
}
