//! The settings of `serve`, from its flags and its configuration file.

use std::path::{Path, PathBuf, absolute};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use endbase_daemon::{Config, Pin};
use endbase_folder::{SealHome, UserFolder};
use log::LevelFilter;
use serde::Deserialize;
use toml::Table;

use super::values;

const OFF: &str = "off";

#[derive(clap::Args, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// A folder of tables, which need not be there yet. May be given several times; the earlier wins
    #[arg(long, value_name = "DIR")]
    #[serde(deserialize_with = "values::paths_key")]
    pub dir: Vec<PathBuf>,
    /// Where to listen [default: $ENDBASE_SOCKET, else endbase.sock in your runtime folder]
    #[arg(long, value_name = "PATH")]
    #[serde(deserialize_with = "values::path_key")]
    socket: Option<PathBuf>,
    /// The most memory for pages, shared by all clients. More of it means fewer reads [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = values::cache_size)]
    #[serde(deserialize_with = "values::cache_size_key")]
    cache: Option<usize>,
    /// Load an ending at once and never evict it: KRPvKR, or KRPvKR:wdl for one layer. May be given
    /// several times
    #[arg(long, value_name = "ENDING")]
    #[serde(deserialize_with = "values::pins_key")]
    pin: Vec<Pin>,
    /// A file that lists the pages in use, so that a restart fetches them again; or `off` [default:
    /// hot.json in your cache folder, unless --socket is given]
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "values::path_key")]
    hot_list: Option<PathBuf>,
    /// Where to keep the seals of Syzygy files. `off` reads them unchecked, for a file system with
    /// checksums of its own [default: $ENDBASE_SEALS, else the service's state folder, else
    /// endbase/seals in yours]
    #[arg(long, value_name = "DIR")]
    #[serde(deserialize_with = "values::path_key")]
    seals: Option<PathBuf>,
    /// Who may connect, in octal [default: 660]
    #[arg(long, value_name = "MODE", value_parser = values::mode)]
    #[serde(deserialize_with = "values::mode_key")]
    socket_mode: Option<u32>,
    /// The socket's group [default: the daemon's]
    #[arg(long, value_name = "GROUP")]
    #[serde(deserialize_with = "values::name_key")]
    socket_group: Option<String>,
    /// The most connections. Each costs a thread [default: 512]
    #[arg(long, value_name = "N", value_parser = values::client_count)]
    #[serde(deserialize_with = "values::client_count_key")]
    max_clients: Option<usize>,
    /// How long a read may take before the drive counts as hanging. Allow for a disk that has to spin
    /// up [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    #[serde(deserialize_with = "values::seconds_key")]
    read_timeout: Option<Duration>,
    /// How often to look for drives and tables that have come or gone [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    #[serde(deserialize_with = "values::seconds_key")]
    rescan_interval: Option<Duration>,
    /// off, error, warn, info or debug [default: info]
    #[arg(long, value_name = "LEVEL", value_parser = values::level)]
    #[serde(deserialize_with = "values::level_key")]
    log_level: Option<LevelFilter>,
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

impl Settings {
    /// Relative paths in the file start from its folder.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path)?;
        let table: Table = text.trim_start_matches('\u{feff}').parse()?;
        let mut settings = Self::default();
        // One key at a time, so that each error has its key and takes one line.
        for (key, value) in table {
            let read = Self::deserialize(Table::from_iter([(key.clone(), value)]));
            let why =
                |error: toml::de::Error| error.message().replace("unknown field", "unknown key");
            settings = settings.or(read.map_err(|error| anyhow!("{key}: {}", why(error)))?);
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let hot_list = settings
            .hot_list
            .as_mut()
            .filter(|it| it.as_os_str() != OFF);
        let seals =
            (settings.seals.as_mut()).filter(|it| SealHome::named(it.as_os_str()) != SealHome::Off);
        let paths = settings.dir.iter_mut().chain(&mut settings.socket);
        for path in paths.chain(hot_list).chain(seals) {
            *path = folder.join(&*path);
        }
        Ok(settings)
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
        let socket = self.socket.unwrap_or_else(endbase_client::user_socket);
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
