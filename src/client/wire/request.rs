//! What a client sends.

use std::borrow::Cow;
use std::path::Path;

use endbase_core::{Layers, Material, Position};

use super::fields::{
    Fields, POSITION_BYTES, decode_position, encode_position, malformed, put_list, put_text,
};
use super::{Key, Kind, MAGIC, MAX_BATCH, Refusal, Status, write_message};

/// The positions of a request. Those that arrive are checked as they are taken, with no copy.
#[derive(Clone, Copy, Debug)]
pub enum Positions<'a> {
    Legal(&'a [Position]),
    Encoded(&'a [[u8; POSITION_BYTES]]),
}

impl Positions<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Legal(positions) => positions.len(),
            Self::Encoded(positions) => positions.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> endbase_core::Result<Position> {
        match self {
            Self::Legal(positions) => Ok(positions[at]),
            Self::Encoded(positions) => decode_position(&positions[at]),
        }
    }

    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Legal(positions) => positions
                .iter()
                .for_each(|position| out.extend_from_slice(&encode_position(position))),
            Self::Encoded(positions) => out.extend_from_slice(positions.as_flattened()),
        }
    }
}

/// How many probes the cache answered, and how many it could not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub hits: u64,
    pub misses: u64,
}

/// Additions to the replies on one connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Values may have a DTZ that is one ply short.
    pub rounded_dtz: bool,
    /// The daemon says that it is working, and waits only for a drive that delivers.
    pub progress: bool,
    /// Errors come as fields, and not as a message alone.
    pub error_fields: bool,
}

impl Options {
    pub(super) fn from_bits(bits: u32) -> Self {
        Self {
            rounded_dtz: bits & 1 != 0,
            progress: bits & 2 != 0,
            error_fields: bits & 4 != 0,
        }
    }

    pub(super) fn to_bytes(self) -> [u8; 4] {
        let [rounded, progress, fields] =
            [self.rounded_dtz, self.progress, self.error_fields].map(u32::from);
        (rounded | progress << 1 | fields << 2).to_le_bytes()
    }
}

#[derive(Clone, Debug)]
pub enum Request<'a> {
    Hello {
        lowest: u16,
        highest: u16,
    },
    Probe {
        layers: Layers,
        wait_ms: u32,
        positions: Positions<'a>,
    },
    Moves {
        layers: Layers,
        wait_ms: u32,
        /// Exactly one.
        position: Positions<'a>,
    },
    Endings,
    Statistics(Material),
    Status,
    Rescan,
    /// One folder, or all.
    Eject(Option<&'a Path>),
    /// With the layout of the shared cache that the client reads.
    Attach(u32),
    Want(Usage, Cow<'a, [Key]>),
    Options(Options),
    /// Exactly one.
    Root(Positions<'a>),
}

impl<'a> Request<'a> {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Hello { .. } => Kind::HELLO,
            Self::Probe { .. } => Kind::PROBE,
            Self::Moves { .. } => Kind::MOVES,
            Self::Endings => Kind::ENDINGS,
            Self::Statistics(_) => Kind::STATISTICS,
            Self::Status => Kind::STATUS,
            Self::Rescan => Kind::RESCAN,
            Self::Eject(_) => Kind::EJECT,
            Self::Attach(_) => Kind::ATTACH,
            Self::Want(..) => Kind::WANT,
            Self::Options(_) => Kind::OPTIONS,
            Self::Root(_) => Kind::ROOT,
        }
    }

    /// Appends the whole message.
    pub fn encode(&self, tag: u32, out: &mut Vec<u8>) {
        write_message(out, tag, self.kind(), Status::OK, |out| match self {
            Self::Hello { lowest, highest } => {
                out.extend(MAGIC);
                out.extend([lowest, highest].map(|n| n.to_le_bytes()).as_flattened());
            }
            Self::Probe {
                layers,
                wait_ms,
                positions,
            }
            | Self::Moves {
                layers,
                wait_ms,
                position: positions,
            } => {
                out.push(layers.bits());
                out.extend(wait_ms.to_le_bytes());
                if self.kind() == Kind::PROBE {
                    out.extend((positions.count() as u32).to_le_bytes());
                }
                positions.put(out);
            }
            Self::Statistics(ending) => put_text(out, &ending.to_string()),
            Self::Eject(Some(folder)) => out.extend(folder.as_os_str().as_encoded_bytes()),
            Self::Want(usage, keys) => {
                out.extend(usage.hits.to_le_bytes());
                out.extend(usage.misses.to_le_bytes());
                put_list(out, keys, |out, key| out.extend(key.0.to_le_bytes()));
            }
            Self::Options(options) => out.extend(options.to_bytes()),
            Self::Root(position) => position.put(out),
            Self::Attach(layout) => out.extend(layout.to_le_bytes()),
            Self::Endings | Self::Status | Self::Rescan | Self::Eject(None) => {}
        });
    }

    /// Reads the body of a request. Any bytes at all give a result.
    pub fn decode(kind: Kind, body: &'a [u8]) -> Result<Self, Refusal> {
        let fields = &mut Fields(body);
        let request = match kind {
            Kind::HELLO if fields.array()? == MAGIC => Self::Hello {
                lowest: fields.u16()?,
                highest: fields.u16()?,
            },
            Kind::HELLO => return Err(malformed("HELLO has the wrong magic")),
            Kind::PROBE => Self::Probe {
                layers: fields.layers()?,
                wait_ms: fields.u32()?,
                positions: fields.u32().and_then(|count| positions(fields, count))?,
            },
            Kind::MOVES => Self::Moves {
                layers: fields.layers()?,
                wait_ms: fields.u32()?,
                position: positions(fields, 1)?,
            },
            Kind::ENDINGS => Self::Endings,
            Kind::STATISTICS => Self::Statistics(fields.ending()?),
            Kind::STATUS => Self::Status,
            Kind::RESCAN => Self::Rescan,
            Kind::EJECT => Self::Eject(match fields.rest() {
                [] => None,
                path @ [b'/', ..] => Some(crate::system::path_from(path)),
                _ => return Err(malformed("the path to eject is not absolute")),
            }),
            Kind::ATTACH if body.is_empty() => Self::Attach(1),
            Kind::ATTACH => Self::Attach(fields.u32()?),
            Kind::WANT => {
                let (hits, misses) = (fields.u64()?, fields.u64()?);
                let keys = fields.list(|fields| fields.u64().map(Key))?;
                Self::Want(Usage { hits, misses }, keys.into())
            }
            Kind::OPTIONS => Self::Options(Options::from_bits(fields.u32()?)),
            Kind::ROOT => Self::Root(positions(fields, 1)?),
            Kind(other) => {
                let message = format!("unknown kind {other}");
                return Err(Refusal::new(Status::UNKNOWN_KIND, message));
            }
        };
        match fields.rest() {
            [] => Ok(request),
            _ => Err(malformed("the body is longer than its fields")),
        }
    }
}

fn positions<'a>(fields: &mut Fields<'a>, count: u32) -> Result<Positions<'a>, Refusal> {
    if count as usize > MAX_BATCH {
        let message = format!("a batch has at most {MAX_BATCH} positions, and this has {count}");
        return Err(Refusal::new(Status::TOO_LARGE, message));
    }
    let bytes = fields.bytes(count as usize * POSITION_BYTES)?;
    Ok(Positions::Encoded(bytes.as_chunks().0))
}
