//! How much memory a run may take.

/// Three quarters of what the machine or the process's control group has.
pub fn default_memory() -> u64 {
    memory_bytes().unwrap_or(4 << 30) / 4 * 3
}

/// The memory of the machine, or of this process's control group if that has less.
///
/// sysinfo reads only the root group in its releases for Rust 1.89, and so would miss the limit of
/// a cluster's job or a service.
#[cfg(target_os = "linux")]
fn memory_bytes() -> Option<u64> {
    use std::path::Path;

    let read = |path: &Path| std::fs::read_to_string(path).unwrap_or_default();
    let machine = read(Path::new("/proc/meminfo"));
    let kibibytes = machine
        .strip_prefix("MemTotal:")?
        .split_whitespace()
        .next()?
        .parse::<u64>()
        .ok()?;
    let groups = read(Path::new("/proc/self/cgroup"));
    let group = groups
        .lines()
        .find_map(|line| line.strip_prefix("0::/"))
        .unwrap_or_default();
    let limits = Path::new(group)
        .ancestors()
        .map(|above| Path::new("/sys/fs/cgroup").join(above).join("memory.max"));
    let limits = limits.chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".into()]);
    limits
        .filter_map(|path| read(&path).trim().parse().ok())
        .chain([kibibytes << 10])
        .min()
}

#[cfg(all(unix, not(target_os = "linux")))]
#[allow(unsafe_code)]
fn memory_bytes() -> Option<u64> {
    // SAFETY: `sysconf` takes any number, and touches no memory of ours.
    let ask = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
    Some(ask(libc::_SC_PHYS_PAGES)? * ask(libc::_SC_PAGESIZE)?)
}

#[cfg(windows)]
#[allow(unsafe_code)]
fn memory_bytes() -> Option<u64> {
    use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

    let mut status = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        ..Default::default()
    };
    // SAFETY: `status` states its own length.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status.ullTotalPhys)
}
