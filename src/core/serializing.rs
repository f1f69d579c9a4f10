//! The values as JSON and other formats have them.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::judge::{Finish, result_tag};
use crate::{Error, Layer, Material, Position, Value, Wdl};

/// `wdl` as a number, `dtz`, `dtm` and `category`, and `rounded_dtz` if there is one.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        map.serialize_entry("wdl", &(self.wdl as i8))?;
        map.serialize_entry("dtz", &self.dtz)?;
        if let Some(rounded) = self.rounded_dtz {
            map.serialize_entry("rounded_dtz", &rounded.shortest())?;
        }
        map.serialize_entry("dtm", &self.dtm)?;
        map.serialize_entry("category", &self.category)?;
        map.end()
    }
}

/// `error`, the kind's code, and `message`.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map([
            ("error", self.kind().code()),
            ("message", &self.to_string()),
        ])
    }
}

/// Its name, such as `cursed-win`.
impl Serialize for Wdl {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

/// Its name, such as `dtz`.
impl Serialize for Layer {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

/// Its FEN.
impl Serialize for Position {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// Its name, such as `KRPvKR`.
impl Serialize for Material {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// `result`, `reason` and `words`.
impl Serialize for Finish {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map([
            ("result", result_tag(self.winner)),
            ("reason", &self.reason.to_string()),
            ("words", &self.to_string()),
        ])
    }
}
