"""Makes the guest's disks: a bare Debian, and the files that the checks need."""

import shutil
import subprocess
from pathlib import Path

# No procps, and nothing else that the package does not ask for.
PACKAGES = "systemd-sysv,udev,dbus,kmod,linux-image-amd64,tiny-initramfs"
UNUSED_MODULES = "drivers/gpu", "drivers/net", "drivers/media", "sound", "net"
SOURCES = Path("/etc/apt/sources.list.d/debian.sources")

# A root shell on the second serial port. It does not wait for the units under test.
SHELL = """\
[Service]
ExecStart=/bin/sh -c 'stty raw -echo; echo READY; exec sh +i +m'
StandardInput=tty
TTYPath=/dev/ttyS1
Environment=PS1= PS2= SYSTEMD_PAGER= SYSTEMD_COLORS=0 TERM=dumb
[Install]
WantedBy=multi-user.target
"""


def run(*command: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def make_system(work: Path) -> None:
    """Leaves `kernel`, `initrd` and `system.img` in `work`, unless they are there."""
    if (work / "system.img").exists():
        return
    root = work / "root"
    shutil.rmtree(root, ignore_errors=True)
    skips = [f"--dpkgopt=path-exclude=/lib/modules/*/kernel/{it}/*" for it in UNUSED_MODULES]
    options = ["--quiet", "--variant=apt", f"--include={PACKAGES}", "--dpkgopt=force-unsafe-io"]
    run("mmdebstrap", *options, *skips, "bookworm", root, stdin=SOURCES.read_bytes())
    [release] = (root / "lib/modules").iterdir()
    modules = "--include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4"
    run("chroot", root, "mktirfs", "-o", "/initrd", "-m", "no", "-M", "no", modules, release.name)
    (root / "etc/systemd/system/shell.service").write_text(SHELL)
    run("chroot", root, "systemctl", "--quiet", "enable", "shell")
    consoles = "serial-getty@ttyS0", "getty-static", "getty@tty1"
    run("chroot", root, "systemctl", "--quiet", "mask", *consoles)
    shutil.move(root / "initrd", work / "initrd")
    shutil.copy(root / f"boot/vmlinuz-{release.name}", work / "kernel")
    make_ext4(root, work / "system.part", "1G")
    (work / "system.part").rename(work / "system.img")
    shutil.rmtree(root)


def make_ext4(folder: Path, image: Path, size: str) -> None:
    image.unlink(missing_ok=True)
    run("mke2fs", "-q", "-t", "ext4", "-d", folder, image, size)


def make_blank_stick(image: Path) -> None:
    with image.open("wb") as file:
        file.truncate(64 << 20)
    run("mkfs.exfat", "--volume-label", "ENDBASE", image)
