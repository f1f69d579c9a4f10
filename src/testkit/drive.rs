//! A drive that is slow, fails, hangs or is pulled out on demand: a read-only FUSE mirror of any
//! folder. It needs root.
//!
//! The kernel caches what it has read, as it does for a real drive, so a cold start takes a new mount.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant, UNIX_EPOCH};

use fuser::{
    BackgroundSession, FileAttr, FileType, Filesystem, KernelConfig, MountOption, ReplyAttr,
    ReplyData, ReplyDirectory, ReplyEntry, ReplyOpen, Request, consts,
};
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};
use nix::libc::{EIO, ENOENT};
use tempfile::TempDir;

/// How many reads are served at once.
const WORKERS: usize = 48;
const ATTRIBUTE_LIFETIME: Duration = Duration::from_millis(100);

const STICK_LATENCY: Duration = Duration::from_micros(600);
const STICK_BYTES_PER_SECOND: f64 = 30e6;

/// A file's name, an offset and a length.
pub type Read = (String, u64, u32);

#[derive(Default)]
struct State {
    delay: Duration,
    /// For a stick, when it will have served the reads that it has got.
    busy_until: Option<Instant>,
    is_failing: bool,
    /// Reads hang in the files whose names start with this.
    hanging: Option<String>,
    /// The reads before this one do not hang.
    released: usize,
    is_frozen: bool,
    reads: Vec<Read>,
}

#[derive(Default)]
struct Controls {
    state: Mutex<State>,
    changed: Condvar,
}

impl Controls {
    fn wait_while(&self, holds: impl FnMut(&mut State) -> bool) -> MutexGuard<'_, State> {
        self.changed
            .wait_while(self.state.lock().unwrap(), holds)
            .unwrap()
    }

    fn read(&self, path: &Path, offset: u64, len: u32) -> Option<Vec<u8>> {
        let name = path.file_name()?.to_string_lossy().into_owned();
        let mut state = self.state.lock().unwrap();
        let number = state.reads.len();
        state.reads.push((name.clone(), offset, len));
        drop(state);
        let mut state = self.wait_while(|state| {
            let prefix = state.hanging.as_ref().filter(|_| number >= state.released);
            prefix.is_some_and(|prefix| name.starts_with(prefix))
        });
        let (delay, is_failing, now) = (state.delay, state.is_failing, Instant::now());
        let transfer = Duration::from_secs_f64(f64::from(len) / STICK_BYTES_PER_SECOND);
        state.busy_until = (state.busy_until).map(|it| it.max(now) + STICK_LATENCY + transfer);
        let served = state.busy_until.unwrap_or(now);
        drop(state);
        std::thread::sleep(delay);
        let file = File::open(path).ok().filter(|_| !is_failing)?;
        let mut bytes = vec![0; len as usize];
        let count = file.read_at(&mut bytes, offset).ok()?;
        bytes.truncate(count);
        std::thread::sleep(served.saturating_duration_since(Instant::now()));
        Some(bytes)
    }
}

/// Dropping it pulls it out.
pub struct Drive {
    path: PathBuf,
    controls: Arc<Controls>,
    _session: BackgroundSession,
    _home: Option<TempDir>,
}

impl Drive {
    /// Mounts a mirror of `source` on a new folder.
    pub fn mount(source: &Path) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut drive = Self::mount_at(source, home.path());
        drive._home = Some(home);
        drive
    }

    pub fn mount_at(source: &Path, path: &Path) -> Self {
        let controls = Arc::<Controls>::default();
        let workers = (0..WORKERS).map(|_| {
            let (controls, (sender, reads)) = (controls.clone(), mpsc::channel::<Job>());
            std::thread::spawn(move || {
                for (path, offset, len, reply, _busy) in reads {
                    match controls.read(&path, offset, len) {
                        Some(bytes) => reply.data(&bytes),
                        None => reply.error(EIO),
                    }
                }
            });
            (sender, Arc::default())
        });
        let mirror = Mirror {
            paths: vec![source.to_owned()],
            workers: workers.collect(),
            controls: controls.clone(),
        };
        let options = [MountOption::RO, MountOption::FSName("test-drive".into())];
        Self {
            _session: fuser::spawn_mount2(mirror, path, &options).expect("mounting needs root"),
            path: path.to_owned(),
            controls,
            _home: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.controls.state.lock().unwrap());
        self.controls.changed.notify_all();
    }

    /// How long each read takes, whatever its length.
    pub fn set_delay(&self, delay: Duration) {
        self.change(|state| state.delay = delay);
    }

    /// From now on it serves one read at a time, at the speed of a cheap USB stick.
    pub fn become_stick(&self) {
        self.change(|state| state.busy_until = Some(Instant::now()));
    }

    /// Whether reads fail with `EIO`.
    pub fn set_failing(&self, is_failing: bool) {
        self.change(|state| state.is_failing = is_failing);
    }

    /// Whether reads hang. They go on when this is turned off.
    pub fn set_hanging(&self, is_hanging: bool) {
        self.change(|state| {
            if state.hanging.is_none() {
                state.released = state.reads.len();
            }
            state.hanging = is_hanging.then(String::new);
        });
    }

    /// Has the reads of one file hang, until `set_hanging(false)`.
    pub fn hang_file(&self, name: &str) {
        self.change(|state| state.hanging = Some(name.to_owned()));
    }

    /// Lets the reads that hang now go on. Later ones hang again.
    pub fn release_reads(&self) {
        self.change(|state| state.released = state.reads.len());
    }

    /// Lets the first of them go on.
    pub fn release_one_read(&self) {
        self.change(|state| state.released += 1);
    }

    /// Whether looking at files and folders hangs.
    pub fn set_frozen(&self, is_frozen: bool) {
        self.change(|state| state.is_frozen = is_frozen);
    }

    /// Has the kernel forget what it has read of the files in the top folder.
    pub fn drop_kernel_cache(&self) {
        for entry in fs::read_dir(&self.path).unwrap().flatten() {
            let file = File::open(entry.path()).unwrap();
            posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED).unwrap();
        }
    }

    /// Every read that has reached the drive, in order.
    pub fn reads(&self) -> Vec<Read> {
        self.controls.state.lock().unwrap().reads.clone()
    }

    /// Unmounts it politely, which fails while any of its files is open or mapped.
    pub fn unmount(&self) -> bool {
        umount(&self.path, &[])
    }
}

fn umount(path: &Path, flags: &[&str]) -> bool {
    let mut command = Command::new("umount");
    let output = command
        .arg("--no-canonicalize")
        .args(flags)
        .arg(path)
        .output();
    output.is_ok_and(|output| output.status.success())
}

impl Drop for Drive {
    fn drop(&mut self) {
        self.set_frozen(false);
        umount(&self.path, &["--force", "--lazy"]);
        self.set_hanging(false);
    }
}

/// A read, and a token that marks its worker as busy.
type Job = (PathBuf, u64, u32, ReplyData, Arc<()>);

struct Mirror {
    /// By inode number, from 1.
    paths: Vec<PathBuf>,
    workers: Vec<(Sender<Job>, Arc<()>)>,
    controls: Arc<Controls>,
}

impl Mirror {
    fn path(&self, inode: u64) -> &Path {
        drop(self.controls.wait_while(|state| state.is_frozen));
        &self.paths[inode as usize - 1]
    }

    fn inode(&mut self, path: PathBuf) -> u64 {
        let known = self
            .paths
            .iter()
            .position(|it| it.as_os_str() == path.as_os_str());
        1 + known.unwrap_or_else(|| {
            self.paths.push(path);
            self.paths.len() - 1
        }) as u64
    }
}

fn kind(is_dir: bool) -> FileType {
    if is_dir {
        FileType::Directory
    } else {
        FileType::RegularFile
    }
}

fn attributes(ino: u64, metadata: &Metadata) -> FileAttr {
    let mtime = metadata.modified().unwrap();
    FileAttr {
        ino,
        size: metadata.len(),
        blocks: metadata.blocks(),
        atime: UNIX_EPOCH,
        mtime,
        ctime: mtime,
        crtime: UNIX_EPOCH,
        kind: kind(metadata.is_dir()),
        perm: 0o555,
        nlink: 1,
        uid: metadata.uid(),
        gid: metadata.gid(),
        rdev: 0,
        blksize: 4096,
        flags: 0,
    }
}

impl Filesystem for Mirror {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> Result<(), i32> {
        let _ = config.add_capabilities(consts::FUSE_ASYNC_READ);
        Ok(())
    }

    fn lookup(&mut self, _: &Request, parent: u64, name: &OsStr, reply: ReplyEntry) {
        let path = self.path(parent).join(name);
        match path.metadata() {
            Ok(found) => reply.entry(
                &ATTRIBUTE_LIFETIME,
                &attributes(self.inode(path), &found),
                0,
            ),
            Err(_) => reply.error(ENOENT),
        }
    }

    fn getattr(&mut self, _: &Request, inode: u64, _: Option<u64>, reply: ReplyAttr) {
        match self.path(inode).metadata() {
            Ok(found) => reply.attr(&ATTRIBUTE_LIFETIME, &attributes(inode, &found)),
            Err(_) => reply.error(ENOENT),
        }
    }

    fn open(&mut self, _: &Request, _: u64, _: i32, reply: ReplyOpen) {
        reply.opened(0, consts::FOPEN_KEEP_CACHE);
    }

    fn read(
        &mut self,
        _: &Request,
        inode: u64,
        _: u64,
        offset: i64,
        len: u32,
        _: i32,
        _: Option<u64>,
        reply: ReplyData,
    ) {
        let workers = self.workers.iter();
        let (worker, busy) = workers
            .min_by_key(|(_, busy)| Arc::strong_count(busy))
            .unwrap();
        let path = self.path(inode).to_owned();
        worker
            .send((path, offset as u64, len, reply, busy.clone()))
            .unwrap();
    }

    fn readdir(&mut self, _: &Request, inode: u64, _: u64, offset: i64, mut reply: ReplyDirectory) {
        let Ok(entries) = fs::read_dir(self.path(inode)) else {
            return reply.error(ENOENT);
        };
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.sort();
        for (next, path) in (1..).zip(paths).skip(offset as usize) {
            let inode = self.inode(path.clone());
            if reply.add(inode, next, kind(path.is_dir()), path.file_name().unwrap()) {
                break;
            }
        }
        reply.ok();
    }
}
