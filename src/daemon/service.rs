//! The main thread: it accepts connections, takes signals, and talks to the service manager.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use endbase_core::EndingInfo;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sd_notify::NotifyState;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::listener::Listener;
use super::{Config, Daemon, address_space, spawn};

const TICK: Duration = Duration::from_millis(250);
const SETTLING_TICK: Duration = Duration::from_millis(2);
/// A drive that hangs must not keep the service from starting.
const LONGEST_SETTLING: Duration = Duration::from_secs(3);
/// For the socket, the cache, folders being listed and files being read.
const OWN_DESCRIPTORS: u64 = 96;

struct Signals {
    stop: Arc<AtomicBool>,
    reload: Arc<AtomicBool>,
    /// Becomes readable with any of them.
    pipe: UnixStream,
}

impl Signals {
    fn register() -> io::Result<Self> {
        let (pipe, sender) = UnixStream::pair()?;
        pipe.set_nonblocking(true)?;
        let (stop, reload) = (Arc::default(), Arc::default());
        for (signal, flag) in [(SIGTERM, &stop), (SIGINT, &stop), (SIGHUP, &reload)] {
            signal_hook::flag::register(signal, Arc::clone(flag))?;
            signal_hook::low_level::pipe::register(signal, sender.try_clone()?)?;
        }
        Ok(Self { stop, reload, pipe })
    }
}

/// There may be no service manager, and that is no failure.
fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(false, states) {
        log::debug!("cannot notify the service manager: {error}");
    }
}

fn watchdog_interval() -> Option<Duration> {
    let mut micros = 0;
    sd_notify::watchdog_enabled(false, &mut micros).then(|| Duration::from_micros(micros / 3))
}

/// Raises the descriptor limit to fit `wanted` connections, and says how many do fit.
fn connection_limit(wanted: usize) -> io::Result<usize> {
    let needed = wanted as u64 + OWN_DESCRIPTORS;
    let (mut soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    if soft < needed && setrlimit(Resource::RLIMIT_NOFILE, needed.min(hard), hard).is_ok() {
        soft = needed.min(hard);
    }
    if soft >= needed {
        return Ok(wanted);
    }
    let allowed = soft.saturating_sub(OWN_DESCRIPTORS).max(soft / 2);
    log::warn!("the descriptor limit of {soft} allows only {allowed} connections");
    Ok((allowed as usize).min(wanted))
}

/// Serves until SIGTERM or SIGINT. On SIGHUP, `reload` gives the configuration anew. `on_ready`
/// gets the socket's path and the endings that were found at the start.
///
/// Call it once, and exit when it returns: threads that may hang in a read are left behind.
pub fn serve(
    config: Config,
    mut reload: impl FnMut() -> Result<Config, String>,
    on_ready: impl FnOnce(&Path, &[EndingInfo]),
) -> io::Result<()> {
    address_space::share_heaps_if_limited();
    let listener = Listener::open(&config)?;
    let signals = Signals::register()?;
    let max_clients = connection_limit(config.max_clients)?;
    let daemon = Daemon::new(config)
        .map_err(|error| io::Error::other(format!("cannot make the shared cache: {error}")))?;
    daemon.apply(&daemon.config)?;
    spawn("pins", || daemon.keep_pinning())?;
    spawn("roots", || daemon.keep_guessing())?;
    let hot_list = daemon.config.hot_list.as_deref().filter(|path| {
        let warn = |error: &_| log::warn!("leaving the hot list {} alone: {error}", path.display());
        daemon.read_hot_list(path).inspect_err(warn).is_ok()
    });
    if let Some(path) = hot_list {
        spawn("hot-list", || daemon.keep_hot_list(path))?;
    }

    let watchdog = watchdog_interval();
    let mut on_ready = Some(on_ready);
    let mut settling = Some(Instant::now());
    let (mut last_tick, mut summary) = (Instant::now(), String::new());
    let tick = watchdog.map_or(TICK, |interval| interval.min(TICK));
    while !signals.stop.load(SeqCst) {
        if signals.reload.swap(false, SeqCst) {
            if let Ok(now) = NotifyState::monotonic_usec_now() {
                notify(&[NotifyState::Reloading, now]);
            }
            daemon.reload(reload());
            settling = Some(Instant::now());
        }
        let is_over =
            |since: Instant| daemon.library.is_settled() || since.elapsed() > LONGEST_SETTLING;
        if settling.take_if(|since| is_over(*since)).is_some() {
            daemon.publish();
            notify(&[NotifyState::Ready]);
            if let Some(on_ready) = on_ready.take() {
                log::info!("listening at {}", listener.path.display());
                on_ready(
                    &listener.path,
                    &daemon.library.snapshot.load().catalog.endings(),
                );
            }
        }
        if last_tick.elapsed() >= tick {
            last_tick = Instant::now();
            daemon.keep_house(&mut summary);
            if watchdog.is_some() {
                notify(&[NotifyState::Watchdog]);
            }
        }
        // Clients queue until the first look at the folders, so none is told of a missing table.
        let sources = [signals.pipe.as_fd(), listener.socket.as_fd()];
        let mut sources = sources.map(|source| PollFd::new(source, PollFlags::POLLIN));
        let timeout = settling.map_or(tick.saturating_sub(last_tick.elapsed()), |_| SETTLING_TICK);
        let timeout = PollTimeout::from(timeout.as_millis() as u16 + 1);
        let _ = poll(&mut sources[..1 + usize::from(on_ready.is_none())], timeout);
        if sources[0].any() == Some(true) {
            let _ = (&signals.pipe).read(&mut [0; 64]);
        }
        if sources[1].any() == Some(true) {
            daemon.accept(&listener, max_clients);
        }
    }
    notify(&[NotifyState::Stopping]);
    log::info!("stopping");
    hot_list.inspect(|path| daemon.save_hot_list(path));
    log::logger().flush();
    Ok(())
}

impl Daemon {
    fn apply(&'static self, config: &Config) -> io::Result<()> {
        log::set_max_level(config.log_level);
        self.pins.set(&config.pins);
        self.set_folders(&config.dirs)
    }

    fn reload(&'static self, config: Result<Config, String>) {
        let applied = config.and_then(|config| {
            log::info!("reloading");
            let fixed = Config {
                dirs: self.config.dirs.clone(),
                pins: self.config.pins.clone(),
                log_level: self.config.log_level,
                ..config.clone()
            };
            if fixed != self.config {
                log::warn!("only dir, pin and log-level are reloaded: the rest needs a restart");
            }
            self.apply(&config).map_err(|error| error.to_string())
        });
        if let Err(error) = applied {
            log::error!("keeping the old configuration: {error}");
            let _ = (self.library).command(super::watch::Order::Rescan, None, Instant::now());
        }
    }

    /// It takes every lock that answers need, so the watchdog notices a deadlock and not a drive.
    fn keep_house(&'static self, summary: &mut String) {
        super::mapping::revoke_slow_mappings();
        self.expire_reads();
        self.publish();
        let away = self.folders_away();
        self.cache().announce_absence(away);
        let checking = self.checker.overdue_files();
        self.cache().announce_checking(checking);
        let latest = self.library.snapshot.load().summary();
        if latest != *summary {
            notify(&[NotifyState::Status(&latest)]);
            *summary = latest;
        }
    }

    fn accept(&'static self, listener: &Listener, max_clients: usize) {
        match listener.socket.accept() {
            Ok((stream, _)) => {
                if let Err(error) = self.welcome(stream, max_clients) {
                    log::debug!("cannot serve a connection: {error}");
                }
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => {
                // The connection stays queued, so without a pause this would spin.
                log::debug!("cannot accept a connection: {error}");
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    }
}
