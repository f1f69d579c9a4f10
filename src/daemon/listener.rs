//! The listening socket: the one that systemd passes, or else the daemon's own.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use endbase_client::wire::{dial, is_squatted};
use nix::sys::socket::{
    self, AddressFamily, Backlog, SockFlag, SockType, UnixAddr, getsockopt, sockopt,
};
use nix::unistd::Group;

use super::Config;

pub(super) struct Listener {
    pub socket: UnixListener,
    pub path: PathBuf,
    /// Of the socket file, if this process made it.
    inode: Option<u64>,
}

impl Listener {
    pub fn open(config: &Config) -> io::Result<Self> {
        let listener = match Self::inherit()? {
            Some(inherited) => inherited,
            None => Self::bind(config).map_err(|error| {
                let message = format!("cannot listen at {}: {error}", config.socket.display());
                io::Error::new(error.kind(), message)
            })?,
        };
        listener.socket.set_nonblocking(true)?;
        Ok(listener)
    }

    #[allow(unsafe_code, reason = "systemd passes a bare descriptor")]
    fn inherit() -> io::Result<Option<Self>> {
        let descriptor = match sd_notify::listen_fds()?.collect::<Vec<_>>()[..] {
            [] => return Ok(None),
            // SAFETY: `listen_fds` has checked that it is open and meant for this process, and
            // gives it out only once.
            [only] => unsafe { OwnedFd::from_raw_fd(only) },
            _ => {
                return Err(io::Error::other(
                    "the socket unit must pass one socket only",
                ));
            }
        };
        let listens = getsockopt(&descriptor, sockopt::AcceptConn) == Ok(true)
            && getsockopt(&descriptor, sockopt::SockType) == Ok(SockType::Stream);
        let socket = UnixListener::from(descriptor);
        let (true, Ok(address)) = (listens, socket.local_addr()) else {
            let why = "the socket unit must pass a Unix socket: ListenStream=PATH with Accept=no";
            return Err(io::Error::other(why));
        };
        Ok(Some(Self {
            socket,
            path: address.as_pathname().unwrap_or(Path::new("")).to_owned(),
            inode: None,
        }))
    }

    fn bind(config: &Config) -> io::Result<Self> {
        let path = &config.socket;
        let too_long = |_| io::Error::other("a socket's path has at most 107 bytes");
        let address = UnixAddr::new(path).map_err(too_long)?;
        let group = config.socket_group.as_deref().map(group_id).transpose()?;
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let folder = folder.unwrap_or(Path::new("."));
        DirBuilder::new()
            .recursive(true)
            .mode(0o755)
            .create(folder)?;
        if is_squatted(path) {
            return Err(io::Error::other("another user owns its folder"));
        }
        let _turn = take_turn(folder);
        remove_if_stale(path)?;
        let flags = SockFlag::SOCK_CLOEXEC;
        let socket = socket::socket(AddressFamily::Unix, SockType::Stream, flags, None)?;
        socket::bind(socket.as_raw_fd(), &address)?;
        let listener = Self {
            socket: socket.into(),
            path: path.clone(),
            inode: Some(path.symlink_metadata()?.ino()),
        };
        // Nobody can connect before `listen`, so nobody slips in under the umask's mode.
        if group.is_some() {
            std::os::unix::fs::chown(path, None, group)?;
        }
        fs::set_permissions(path, Permissions::from_mode(config.socket_mode))?;
        socket::listen(&listener.socket, Backlog::MAXCONN)?;
        Ok(listener)
    }
}

/// Removes the socket file, unless another daemon's has taken its place.
impl Drop for Listener {
    fn drop(&mut self) {
        if (self.path.symlink_metadata()).is_ok_and(|found| Some(found.ino()) == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn group_id(name: &str) -> io::Result<u32> {
    let found = Group::from_name(name)?.map(|group| group.gid.as_raw());
    let missing = || io::Error::other(format!("there is no group {name:?}"));
    found.or_else(|| name.parse().ok()).ok_or_else(missing)
}

/// Keeps two daemons that start together from each taking the other's new socket for stale.
fn take_turn(folder: &Path) -> Option<File> {
    let folder = File::open(folder).ok()?;
    // Anyone may lock a public folder, so do not wait for ever.
    for _ in 0..200 {
        if !matches!(folder.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Some(folder)
}

/// Whether the listener has been killed. A thread that hangs in a read keeps the process's socket
/// open, and accepting, for as long as the drive does not answer.
fn is_dying(stream: &UnixStream) -> bool {
    let pid = getsockopt(stream, sockopt::PeerCredentials).map_or(0, |peer| peer.pid());
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let field = |name| {
        status
            .lines()
            .find_map(|line| line.strip_prefix(name))
            .map(str::trim)
    };
    let pending = field("ShdPnd:").and_then(|mask| u64::from_str_radix(mask, 16).ok());
    field("State:").is_some_and(|state| state.starts_with(['Z', 'X']))
        || pending.is_some_and(|mask| mask >> (nix::libc::SIGKILL - 1) & 1 == 1)
}

fn remove_if_stale(path: &Path) -> io::Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    if !found.file_type().is_socket() {
        return Err(io::Error::other(
            "something that is not a socket is in the way",
        ));
    }
    match dial(path) {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path),
        Ok(stream) if is_dying(&stream) => fs::remove_file(path),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Err(io::Error::new(
            ErrorKind::AddrInUse,
            "a daemon is already running there",
        )),
    }
}
