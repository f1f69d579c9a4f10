//! The settings of `serve`, from its flags and its configuration file.

use std::path::{Path, PathBuf, absolute};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use endbase::client;
use endbase::daemon::{Config, Pin};
use endbase::folder::{SealHome, UserFolder};
use endbase::wire::CacheWriter;
use log::LevelFilter;
use toml::{Table, Value};

use crate::cli::terminal::parse_size;

const KEYS: &str = "dir, socket, cache, pin, hot-list, seals, socket-mode, socket-group, \
                    max-clients, read-timeout, rescan-interval and log-level";

const OFF: &str = "off";

#[derive(clap::Args, Clone, Default)]
pub struct Settings {
    /// A folder of tables, which need not be there yet. May be given several times; the earlier wins
    #[arg(long, value_name = "DIR")]
    pub dir: Vec<PathBuf>,
    /// Where to listen [default: $ENDBASE_SOCKET, else endbase.sock in your runtime folder]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// The most memory for pages, shared by all clients. More of it means fewer reads [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = cache_size)]
    cache: Option<usize>,
    /// Load an ending at once and never evict it: KRPvKR, or KRPvKR:wdl for one layer. May be given
    /// several times
    #[arg(long, value_name = "ENDING")]
    pin: Vec<Pin>,
    /// A file that lists the pages in use, so that a restart fetches them again; or `off` [default:
    /// hot.json in your cache folder, unless --socket is given]
    #[arg(long, value_name = "FILE")]
    hot_list: Option<PathBuf>,
    /// Where to keep the seals of Syzygy files. `off` reads them unchecked, for a file system with
    /// checksums of its own [default: $ENDBASE_SEALS, else the service's state folder, else
    /// endbase/seals in yours]
    #[arg(long, value_name = "DIR")]
    seals: Option<PathBuf>,
    /// Who may connect, in octal [default: 660]
    #[arg(long, value_name = "MODE", value_parser = mode)]
    socket_mode: Option<u32>,
    /// The socket's group [default: the daemon's]
    #[arg(long, value_name = "GROUP")]
    socket_group: Option<String>,
    /// The most connections. Each costs a thread [default: 512]
    #[arg(long, value_name = "N", value_parser = client_count)]
    max_clients: Option<usize>,
    /// How long a read may take before the drive counts as hanging. Allow for a disk that has to spin
    /// up [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    read_timeout: Option<Duration>,
    /// How often to look for drives and tables that have come or gone [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    rescan_interval: Option<Duration>,
    /// off, error, warn, info or debug [default: info]
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    log_level: Option<LevelFilter>,
}

fn cache_size(text: &str) -> Result<usize, String> {
    let bytes = usize::try_from(parse_size(text)?).ok();
    let fits = |&bytes: &usize| bytes >= CacheWriter::LEAST_BYTES && bytes as u64 <= 1 << 40;
    let why = || format!("{text:?} is out of range: the cache takes 64K to 1T, such as 256M");
    bytes.filter(fits).ok_or_else(why)
}

fn mode(text: &str) -> Result<u32, String> {
    let mode = u32::from_str_radix(text, 8).ok().filter(|&it| it <= 0o777);
    mode.ok_or_else(|| format!("{text:?} is not a mode: write it in octal, such as \"660\""))
}

fn client_count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|it| (1..=100_000).contains(it));
    count.ok_or_else(|| format!("{text:?} is not a number from 1 to 100000"))
}

fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.trim().trim_end_matches('s').parse::<f64>().ok();
    let number = number.filter(|it| (0.001..=1e7).contains(it));
    let why = || format!("{text:?} is not a number of seconds from 0.001 up, such as 2 or 0.5");
    number.map(Duration::from_secs_f64).ok_or_else(why)
}

fn level(text: &str) -> Result<LevelFilter, String> {
    let why = |_| format!("{text:?} is not a level: choose from off, error, warn, info and debug");
    text.parse().map_err(why)
}

/// The service's, or else the user's. That is for the one daemon which has the user's default socket.
fn cache_folder(has_default_socket: bool) -> Option<PathBuf> {
    let services = std::env::var_os("CACHE_DIRECTORY").map(PathBuf::from);
    let is_only_one = has_default_socket && std::env::var_os("ENDBASE_SOCKET").is_none();
    let own = || UserFolder::Cache.path().filter(|_| is_only_one);
    services.filter(|it| it.is_absolute()).or_else(own)
}

fn seal_home(setting: Option<PathBuf>) -> SealHome {
    // systemd separates several folders by colons.
    let services =
        || std::env::split_paths(&std::env::var_os("STATE_DIRECTORY")?).find(|it| it.is_absolute());
    let named = setting.map(|it| SealHome::named(it.as_os_str()));
    let chosen = named.or_else(SealHome::from_variable);
    (chosen.or_else(|| services().map(SealHome::Folder))).unwrap_or_default()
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

impl Settings {
    /// Relative paths in the file start from its folder.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path)?;
        let table: Table = text.trim_start_matches('\u{feff}').parse()?;
        let mut settings = Self::default();
        let folder = path.parent().unwrap_or(Path::new(""));
        for (key, value) in &table {
            let values = match (key.as_str(), value) {
                ("dir" | "pin", Value::Array(values)) => values,
                _ => std::slice::from_ref(value),
            };
            for value in values {
                let set = settings.set(key, value, folder);
                set.map_err(|why| anyhow!("{key}: {why}"))?;
            }
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: &Value, folder: &Path) -> Result<(), String> {
        let text = || text_of(value);
        let path = || match text()? {
            path if path.is_empty() => Err("the path is empty".to_owned()),
            path => Ok(folder.join(path)),
        };
        match key {
            "dir" => self.dir.push(path()?),
            "socket" => self.socket = Some(path()?),
            "cache" => self.cache = Some(cache_size(&text()?)?),
            "pin" => self.pin.push(text()?.parse()?),
            "hot-list" if text()? == OFF => self.hot_list = Some(OFF.into()),
            "hot-list" => self.hot_list = Some(path()?),
            "seals" if SealHome::named(text()?.as_ref()) == SealHome::Off => {
                self.seals = Some(OFF.into())
            }
            "seals" => self.seals = Some(path()?),
            // TOML reads 0o660 as 432, which would pass for another mode.
            "socket-mode" if !value.is_str() => return Err("write it in quotes: \"660\"".into()),
            "socket-mode" => self.socket_mode = Some(mode(&text()?)?),
            "socket-group" => self.socket_group = Some(text()?),
            "max-clients" => self.max_clients = Some(client_count(&text()?)?),
            "read-timeout" => self.read_timeout = Some(seconds(&text()?)?),
            "rescan-interval" => self.rescan_interval = Some(seconds(&text()?)?),
            "log-level" => self.log_level = Some(level(&text()?)?),
            _ => return Err(format!("unknown key: the keys are {KEYS}")),
        }
        Ok(())
    }

    /// These settings, and those of `file` where they say nothing.
    pub fn or(self, file: Self) -> Self {
        Self {
            dir: if self.dir.is_empty() {
                file.dir
            } else {
                self.dir
            },
            socket: self.socket.or(file.socket),
            cache: self.cache.or(file.cache),
            pin: if self.pin.is_empty() {
                file.pin
            } else {
                self.pin
            },
            hot_list: self.hot_list.or(file.hot_list),
            seals: self.seals.or(file.seals),
            socket_mode: self.socket_mode.or(file.socket_mode),
            socket_group: self.socket_group.or(file.socket_group),
            max_clients: self.max_clients.or(file.max_clients),
            read_timeout: self.read_timeout.or(file.read_timeout),
            rescan_interval: self.rescan_interval.or(file.rescan_interval),
            log_level: self.log_level.or(file.log_level),
        }
    }

    pub fn into_config(self) -> anyhow::Result<Config> {
        if self.dir.is_empty() {
            bail!("the configuration names no folder: add a line like dir = [\"/mnt/tables\"]");
        }
        let dirs: Result<_, _> = self.dir.iter().map(absolute).collect();
        let hot_list = match self.hot_list {
            Some(path) if path == Path::new(OFF) => None,
            Some(path) => Some(absolute(path).context("--hot-list")?),
            None => cache_folder(self.socket.is_none()).map(|folder| folder.join("hot.json")),
        };
        let socket = self.socket.unwrap_or_else(client::user_socket);
        Ok(Config {
            dirs: dirs.context("--dir")?,
            pins: self.pin,
            log_level: self.log_level.unwrap_or(LevelFilter::Info),
            cache_bytes: self.cache.unwrap_or(256 << 20),
            socket,
            hot_list,
            seals: seal_home(self.seals),
            socket_mode: self.socket_mode.unwrap_or(0o660),
            socket_group: self.socket_group,
            max_clients: self.max_clients.unwrap_or(512),
            read_timeout: self.read_timeout.unwrap_or(Duration::from_secs(5)),
            rescan_interval: self.rescan_interval.unwrap_or(Duration::from_secs(2)),
        })
    }
}
