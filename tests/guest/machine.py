"""An emulated machine with a root shell and a USB port."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Emulation on a busy host is slow. Only a check that fails waits this long.
PATIENCE = 600
END = "@@status"


class Failure(Exception):
    """A check did not hold."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


class Channel:
    """Lines of text to and from one of qemu's sockets."""

    def __init__(self, listener: socket.socket) -> None:
        self.socket = listener.accept()[0]
        self.socket.settimeout(PATIENCE)
        self.lines = self.socket.makefile(errors="replace")

    def send(self, line: str) -> None:
        self.socket.sendall(f"{line}\n".encode())

    def receive(self) -> str:
        line = self.lines.readline()
        expect(line, "the guest has stopped")
        return line.rstrip("\n")


class Machine:
    def __init__(self, shell: Channel, monitor: Channel, stick: Path) -> None:
        self.shell, self.monitor, self.stick = shell, monitor, stick
        self.order("qmp_capabilities")
        self.await_boot()

    def order(self, command: str, **arguments: object) -> None:
        self.monitor.send(json.dumps({"execute": command, "arguments": arguments}))
        while "return" not in (reply := json.loads(self.monitor.receive())):
            expect("error" not in reply, f"qemu refuses {command}: {reply}")

    def await_boot(self) -> None:
        while not self.shell.receive().endswith("READY"):
            pass

    def attempt(self, command: str) -> tuple[int, str]:
        """The exit status of a shell command in the guest, and all that it wrote."""
        # Through a file, so that nothing that it leaves running can write to the terminal.
        self.shell.send(f"({command}) </dev/null >/run/out 2>&1; s=$?; cat /run/out; echo {END}$s")
        text = ""
        while END not in text:
            text += self.shell.receive() + "\n"
        output, status = text.split(END)
        return int(status), output.strip()

    def run(self, command: str) -> str:
        status, output = self.attempt(command)
        expect(status == 0, f"`{command}` ended with status {status}: {output}")
        return output

    def until(self, command: str) -> None:
        """Repeats a command until it succeeds."""
        deadline = time.monotonic() + PATIENCE
        while (result := self.attempt(command))[0] != 0:
            expect(time.monotonic() < deadline, f"`{command}` never succeeded: {result[1]}")
            time.sleep(2)

    def reboot(self) -> None:
        self.shell.send("systemctl reboot")
        self.await_boot()

    def plug_in(self) -> None:
        drive = f"drive_add 0 if=none,id=stick,format=raw,file={self.stick.name}"
        self.order("human-monitor-command", **{"command-line": drive})
        self.order("device_add", driver="usb-storage", bus="xhci.0", id="usb", drive="stick")

    def throttle(self, operations_a_second: int) -> None:
        """0 lifts the limit."""
        unlimited = dict.fromkeys(["bps", "bps_rd", "bps_wr", "iops_rd", "iops_wr"], 0)
        self.order("block_set_io_throttle", device="stick", iops=operations_a_second, **unlimited)

    def pull_out(self) -> None:
        self.order("device_del", id="usb")
        self.until("! test -e /dev/disk/by-label/ENDBASE")


@contextmanager
def booted(work: Path) -> Iterator[Machine]:
    """It has no network, and its changes to `system.img` are thrown away."""
    with socket.socket(socket.AF_UNIX) as shell, socket.socket(socket.AF_UNIX) as monitor:
        for listener, name in (shell, "shell.sock"), (monitor, "monitor.sock"):
            (work / name).unlink(missing_ok=True)
            listener.bind(str(work / name))
            listener.listen()
            listener.settimeout(60)
        command = """qemu-system-x86_64 -accel tcg,tb-size=256 -cpu max -m 512
            -nic none -display none -kernel kernel -initrd initrd -device qemu-xhci,id=xhci
            -drive file=system.img,format=raw,if=virtio,snapshot=on
            -drive file=files.img,format=raw,if=virtio,readonly=on
            -serial file:console.log -serial unix:shell.sock -qmp unix:monitor.sock""".split()
        command += ["-append", "root=/dev/vda rw console=ttyS0 mitigations=off"]
        with subprocess.Popen(command, cwd=work) as qemu:
            try:
                yield Machine(Channel(shell), Channel(monitor), work / "stick.img")
            finally:
                qemu.kill()
