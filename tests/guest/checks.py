"""What a user does with the package, in order. Each step leaves the guest as the next needs it."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from machine import Machine, expect

SOCKET = "--socket /run/endbase/endbase.sock"
PROBE = f"endbase probe --solved off --json - {SOCKET} </files/positions"
INSTALL = "dpkg --force-confold --install"


@dataclass
class Guest:
    machine: Machine
    # The right answer to each line of /files/positions, as the program gives it from a folder.
    expected: list[dict[str, Any]]

    def run(self, command: str) -> str:
        return self.machine.run(command)

    def show(self, name: str, unit: str = "endbase.service") -> str:
        return self.run(f"systemctl show --value --property={name} {unit}")

    def pid(self) -> str:
        """Of a daemon that is running."""
        expect(self.show("ActiveState") == "active", "the service is not active")
        return self.show("MainPID")

    def status(self) -> Any:
        return json.loads(self.run(f"endbase status --json {SOCKET}"))

    def tally(self, output: str) -> Counter[str]:
        """How many answers are `right`, and how many are each error. A wrong value fails."""
        answers = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
        expect(len(answers) == len(self.expected), f"{len(answers)} answers: {output[-300:]}")
        for answer, right in zip(answers, self.expected, strict=True):
            expect("error" in answer or answer == right, f"{answer} should be {right}")
        return Counter(answer.get("error", "right") for answer in answers)

    def probe(self) -> Counter[str]:
        return self.tally(self.machine.attempt(PROBE)[1])

    def await_tables(self) -> None:
        self.machine.until("findmnt --types exfat --options ro /mnt/endbase")
        self.machine.until(f"endbase probe --solved off {SOCKET} '{self.expected[0]['fen']}'")

    def expect_all_right(self) -> None:
        tally = self.probe()
        expect(set(tally) == {"right"}, f"the answers are {tally}")

    def forget_pages(self) -> None:
        self.run("systemctl restart endbase && echo 1 >/proc/sys/vm/drop_caches")
        self.await_tables()

    def start_reconnecting_client(self) -> None:
        loop = f"while :; do endbase status {SOCKET}; sleep 1; done"
        self.run(f"systemd-run --unit=client -p StandardOutput=null sh -c '{loop}'")


def fill_the_drive(guest: Guest) -> None:
    guest.run("mkdir /files && echo '/dev/vdb /files ext4 ro' >>/etc/fstab && mount /files")
    guest.machine.plug_in()
    guest.machine.until("test -e /dev/disk/by-label/ENDBASE")
    guest.run("mount LABEL=ENDBASE /media && cp /files/tables/*.ebt /media && umount /media")
    guest.machine.pull_out()


def install(guest: Guest) -> None:
    guest.run(f"! test -e /bin/kill && {INSTALL} /files/new.deb")
    status = guest.run(f"cat /proc/{guest.pid()}/status")
    for sign in "Seccomp:\t2", "NoNewPrivs:\t1", "CapBnd:\t0000000000000000":
        expect(sign in status, f"the sandbox lacks {sign!r}")
    expect(guest.run(f"stat -c %U /proc/{guest.pid()}") == "endbase", "it runs as another user")
    for name, values in ("UnitFileState", ("disabled", "")), ("ActiveState", ("inactive",)):
        expect(guest.show(name, "endbase-web.service") in values, "the web server is on")


def only_the_group_connects(guest: Guest) -> None:
    guest.run("useradd stranger && useradd --groups endbase member")
    guest.run(f"runuser -u member -- endbase status {SOCKET}")
    guest.run(f"! runuser -u stranger -- endbase status {SOCKET}")


def enable_the_mount_without_the_drive(guest: Guest) -> None:
    guest.run("cp /usr/share/doc/endbase/examples/mnt-endbase.mount /etc/systemd/system/")
    # A wait for the device would take 90 seconds.
    guest.run("timeout 60 systemctl enable mnt-endbase.mount")
    expect(guest.show("Job", "mnt-endbase.mount") == "", "systemd waits for the drive")


def boot_without_the_drive(guest: Guest) -> None:
    guest.machine.reboot()
    guest.run("systemctl is-system-running --wait")
    expect("ENDBASE" not in guest.run("journalctl --boot _PID=1"), "the boot waited for the drive")
    guest.pid()
    expect(set(guest.probe()) == {"missing-table"}, "absent tables are not called missing")


def socket_activation(guest: Guest) -> None:
    guest.run("systemctl stop endbase.service")
    expect(guest.show("ActiveState") == "inactive", "the service did not stop")
    expect(str(guest.status()["pid"]) == guest.pid(), "the service did not answer its first client")


def plug_in(guest: Guest) -> None:
    before = guest.pid()
    guest.machine.plug_in()
    guest.await_tables()
    guest.expect_all_right()
    expect(guest.pid() == before, "the daemon restarted")


def slow_drive(guest: Guest) -> None:
    guest.forget_pages()
    before = guest.pid()
    guest.machine.throttle(20)
    # The batch may outlast its deadline. Its pages are fetched all the same.
    tally = guest.probe()
    expect(set(tally) <= {"right", "storage-unavailable"}, f"the answers are {tally}")
    guest.machine.until(f"""endbase status --json {SOCKET} | grep '"pending": *0'""")
    guest.expect_all_right()
    reads = guest.status()["reads"]
    expect(reads["count"] > 100, f"the drive was hardly read: {reads}")
    expect(guest.pid() == before, "the daemon restarted")


def pull_out_under_load(guest: Guest) -> None:
    guest.machine.throttle(0)
    guest.forget_pages()
    before = guest.pid()
    guest.machine.throttle(3)
    guest.run(f"systemd-run --unit=load sh -c '{PROBE} >/run/answers; true'")
    guest.machine.until(f"""endbase status --json {SOCKET} | grep '"pending": *[1-9][0-9]'""")
    guest.machine.pull_out()
    guest.machine.until("! systemctl is-active load && ! findmnt /mnt/endbase")
    tally = guest.tally(guest.run("cat /run/answers"))
    expect(set(tally) - {"right"} == {"storage-unavailable"}, f"the answers are {tally}")
    expect(guest.pid() == before, "the daemon restarted")


def plug_back_in(guest: Guest) -> None:
    plug_in(guest)


def reload(guest: Guest) -> None:
    before = guest.pid()
    guest.run("""echo 'pin = ["KQvKR:wdl"]' >>/etc/endbase.toml && systemctl reload endbase""")
    guest.machine.until(f"""endbase status --json {SOCKET} | grep '"pinned_bytes": *[1-9]'""")
    guest.run("echo 'nonsense' >>/etc/endbase.toml && systemctl reload endbase")
    guest.machine.until("journalctl --unit endbase --priority err | grep 'old configuration'")
    guest.run("sed -i /^nonsense/d /etc/endbase.toml")
    expect(guest.pid() == before, "the daemon restarted")


def restart_after(guest: Guest, signal: str, cause: str) -> None:
    before = guest.pid()
    guest.run(f"kill -{signal} {before}")
    guest.machine.until(f"! test -e /proc/{before}")
    guest.await_tables()
    guest.machine.until(f"journalctl --unit endbase | grep \"Failed with result '{cause}'\"")
    expect(guest.pid() != before, "the daemon is the same")


def watchdog(guest: Guest) -> None:
    restart_after(guest, "STOP", "watchdog")


def crash(guest: Guest) -> None:
    restart_after(guest, "KILL", "signal")


def eject(guest: Guest) -> None:
    guest.run("! umount /mnt/endbase")
    guest.run(f"endbase eject {SOCKET} && umount /mnt/endbase")
    # As for a drive that was plugged in before its mount unit was enabled.
    guest.run(f"systemctl start mnt-endbase.mount && endbase eject --undo {SOCKET}")
    guest.await_tables()


def stop_and_free_the_drive(guest: Guest) -> None:
    guest.start_reconnecting_client()
    guest.run("systemctl stop endbase.socket endbase.service")
    time.sleep(5)
    expect(guest.show("ActiveState") == "inactive", "a client started the service again")
    guest.run("umount /mnt/endbase")
    guest.run("systemctl stop client && systemctl start endbase mnt-endbase.mount")
    guest.await_tables()


def remove(guest: Guest) -> None:
    guest.run("cp /files/tables/KQvK.ebt /var/lib/endbase/")
    guest.run("test $(stat -c %U /var/lib/endbase-seals) = endbase")
    guest.start_reconnecting_client()
    guest.run("dpkg --remove endbase && systemctl stop client")
    for unit in "endbase.service", "endbase.socket":
        expect(guest.show("ActiveState", unit) == "inactive", f"{unit} outlives the package")
    guest.run("test -e /etc/endbase.toml && ! test -e /usr/bin/endbase && dpkg --purge endbase")
    left = guest.run("find /etc -name 'endbase*'")
    expect(left == "", f"purging leaves {left}")
    guest.run("! test -e /var/lib/endbase-seals && ! test -e /var/cache/endbase")
    guest.run("test -e /var/lib/endbase/KQvK.ebt && umount /mnt/endbase")


def upgrade(guest: Guest) -> None:
    guest.run(f"systemctl start mnt-endbase.mount && {INSTALL} /files/old.deb")
    guest.run("sed -i s/256M/32M/ /etc/endbase.toml")
    guest.await_tables()
    before = guest.pid()
    guest.start_reconnecting_client()
    guest.run(f"{INSTALL} /files/new.deb && systemctl stop client")
    expect(guest.pid() != before, "the old daemon still runs")
    guest.run(f"test /proc/{guest.pid()}/exe -ef /usr/bin/endbase")
    cache = guest.status()["cache"]["bytes"]
    expect(cache < 64 << 20, "the user's settings were lost")
    guest.run("systemctl is-enabled endbase.service && systemctl is-enabled endbase.socket")
    guest.run("systemctl reload endbase")
    guest.expect_all_right()


STEPS: list[Callable[[Guest], None]] = [
    fill_the_drive,
    install,
    only_the_group_connects,
    enable_the_mount_without_the_drive,
    boot_without_the_drive,
    socket_activation,
    plug_in,
    slow_drive,
    pull_out_under_load,
    plug_back_in,
    reload,
    watchdog,
    crash,
    eject,
    stop_and_free_the_drive,
    remove,
    upgrade,
]
