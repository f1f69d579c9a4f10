//! Open tables, with what an engine adds to them: the user's waits, and a voice.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use endbase_client::{HAS_DAEMON, Tables, TablesOptions};
use endbase_core::{Layers, Result, Tablebase};

/// Engines may ask only once, so where a daemon may serve them they are told the most there can be.
const PIECES_TO_EXPECT: usize = 7;
/// The upper bound of an engine's wait, unless the user sets another.
pub const DEFAULT_WAIT: Duration = Duration::from_secs(5);

pub type Listener = Box<dyn FnMut(&str) + Send>;

/// Standard output belongs to UCI.
pub fn standard_error() -> Listener {
    Box::new(|message| _ = writeln!(std::io::stderr(), "{message}"))
}

/// Passes messages to a listener, one at a time, until the handle is closed.
#[derive(Default)]
struct Voice(Mutex<Option<Listener>>);

impl Voice {
    fn say(&self, message: impl Display) {
        if let Some(listener) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            listener(&format!("endbase: {message}"));
        }
    }

    fn wait_from_environment(&self, name: &str) -> Option<Duration> {
        let text = std::env::var_os(name)?;
        let text = text.to_string_lossy();
        let count = text.trim().parse::<u32>().ok();
        if count.is_none() && !text.trim().is_empty() {
            self.say(format_args!(
                "{name} is {text:?}, not a number of milliseconds; using the default"
            ));
        }
        count.map(|count| Duration::from_millis(count.into()))
    }
}

/// Any other path that is not there may be a mistyped folder, which has to stop a match.
fn is_absent_socket(path: &Path) -> bool {
    HAS_DAEMON && path.extension() == Some("sock".as_ref()) && !path.exists()
}

/// What `endbase_tables` is.
pub struct Handle {
    pub tables: Tables,
    /// `ENDBASE_WAIT_MS`, for an engine.
    pub search_wait: Option<Duration>,
    /// `ENDBASE_ROOT_WAIT_MS`, for an engine.
    pub root_wait: Option<Duration>,
    awaits_socket: bool,
    voice: Arc<Voice>,
}

impl Handle {
    fn with(path: &OsStr, options: &TablesOptions, voice: Arc<Voice>) -> (Self, Result<()>) {
        crate::system::stay_loaded();
        let (tables, present) = options.open_early(path);
        let handle = Self {
            awaits_socket: std::env::split_paths(path).any(|it| is_absent_socket(&it)),
            tables,
            search_wait: None,
            root_wait: None,
            voice,
        };
        (handle, present)
    }

    /// The tables at a list of paths, and whether all are there now. An empty list is the default
    /// socket.
    pub fn open(path: &OsStr) -> (Self, Result<()>) {
        Self::with(path, &Tables::options(), Arc::default())
    }

    pub fn for_engine(path: &OsStr, listener: Listener) -> Self {
        let voice = Arc::new(Voice(Mutex::new(Some(listener))));
        let search_wait = voice.wait_from_environment("ENDBASE_WAIT_MS");
        let timeout = search_wait.filter(|wait| !wait.is_zero());
        let speaker = voice.clone();
        let options = Tables::options()
            .timeout(timeout.unwrap_or(DEFAULT_WAIT))
            .for_engine(move |presence| speaker.say(presence));
        let (mut handle, present) = Self::with(path, &options, voice);
        handle.search_wait = search_wait;
        handle.root_wait = handle.voice.wait_from_environment("ENDBASE_ROOT_WAIT_MS");
        match present {
            Err(error) if handle.awaits_daemon() => handle
                .voice
                .say(format_args!("{error}; probes will work once it is there")),
            Err(error) => handle.voice.say(error),
            Ok(()) if search_wait == Some(Duration::ZERO) && handle.tables.daemon().is_none() => {
                let warning =
                    "ENDBASE_WAIT_MS=0 needs the daemon's socket: probes of a folder do wait";
                handle.voice.say(warning);
            }
            Ok(()) => {}
        }
        handle
    }

    fn awaits_daemon(&self) -> bool {
        self.awaits_socket || self.tables.daemon().is_some()
    }

    pub fn pieces_to_expect(&self) -> usize {
        match self.awaits_daemon() {
            true => PIECES_TO_EXPECT,
            false => self.tables.max_pieces(),
        }
    }

    pub fn count_endings(&self, layers: Layers) -> Result<usize> {
        let endings = self.tables.endings()?.into_iter();
        let has_all = endings.filter(|info| layers.without(info.layers).is_empty());
        Ok(has_all.count())
    }
}

/// The library's threads may outlive the handle, and the listener's context need not.
impl Drop for Handle {
    fn drop(&mut self) {
        *self.voice.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
