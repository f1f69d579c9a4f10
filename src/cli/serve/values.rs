//! The values of settings, which read the same after a flag and in the configuration file.

use std::path::PathBuf;
use std::time::Duration;

use endbase_client::wire::CacheWriter;
use endbase_daemon::Pin;
use log::LevelFilter;
use serde::de::{Deserialize, Deserializer, Error};
use toml::Value;

use crate::terminal::parse_size;

pub fn cache_size(text: &str) -> Result<usize, String> {
    let bytes = usize::try_from(parse_size(text)?).ok();
    let fits = |&bytes: &usize| bytes >= CacheWriter::LEAST_BYTES && bytes as u64 <= 1 << 40;
    let why = || format!("{text:?} is out of range: the cache takes 64K to 1T, such as 256M");
    bytes.filter(fits).ok_or_else(why)
}

pub fn mode(text: &str) -> Result<u32, String> {
    let mode = u32::from_str_radix(text, 8).ok().filter(|&it| it <= 0o777);
    mode.ok_or_else(|| format!("{text:?} is not a mode: write it in octal, such as \"660\""))
}

pub fn client_count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|it| (1..=100_000).contains(it));
    count.ok_or_else(|| format!("{text:?} is not a number from 1 to 100000"))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.trim().trim_end_matches('s').parse::<f64>().ok();
    let number = number.filter(|it| (0.001..=1e7).contains(it));
    let why = || format!("{text:?} is not a number of seconds from 0.001 up, such as 2 or 0.5");
    number.map(Duration::from_secs_f64).ok_or_else(why)
}

pub fn level(text: &str) -> Result<LevelFilter, String> {
    let why = |_| format!("{text:?} is not a level: choose from off, error, warn, info and debug");
    text.parse().map_err(why)
}

/// A value as it would be written after its flag.
fn text_of(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        other => Err(format!(
            "expected a string or a number, found {}",
            other.type_str()
        )),
    }
}

fn path(text: &str) -> Result<PathBuf, String> {
    let path = (!text.is_empty()).then(|| text.into());
    path.ok_or("the path is empty".to_owned())
}

type Parser<T> = fn(&str) -> Result<T, String>;

fn parsed<T, E: Error>(value: &Value, parse: Parser<T>) -> Result<T, E> {
    (text_of(value).and_then(|text| parse(&text))).map_err(E::custom)
}

fn one<'de, D: Deserializer<'de>, T>(from: D, parse: Parser<T>) -> Result<Option<T>, D::Error> {
    parsed(&Value::deserialize(from)?, parse).map(Some)
}

/// A list, or its only member.
fn several<'de, D: Deserializer<'de>, T>(from: D, parse: Parser<T>) -> Result<Vec<T>, D::Error> {
    match Value::deserialize(from)? {
        Value::Array(values) => values.iter().map(|value| parsed(value, parse)).collect(),
        value => Ok(vec![parsed(&value, parse)?]),
    }
}

/// Defines functions for serde's `deserialize_with`.
macro_rules! keys {
    ($($name:ident: $type:ty = $count:ident($parse:expr);)*) => {$(
        pub fn $name<'de, D: Deserializer<'de>>(from: D) -> Result<$type, D::Error> {
            $count(from, $parse)
        }
    )*};
}

keys! {
    paths_key: Vec<PathBuf> = several(path);
    pins_key: Vec<Pin> = several(str::parse);
    path_key: Option<PathBuf> = one(path);
    name_key: Option<String> = one(|text| Ok(text.to_owned()));
    cache_size_key: Option<usize> = one(cache_size);
    client_count_key: Option<usize> = one(client_count);
    seconds_key: Option<Duration> = one(seconds);
    level_key: Option<LevelFilter> = one(level);
}

pub fn mode_key<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u32>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(text) => mode(&text).map(Some).map_err(Error::custom),
        // TOML reads 0o660 as 432, which would pass for another mode.
        _ => Err(Error::custom("write it in quotes: \"660\"")),
    }
}
