"""The files in systemd/, checked as far as that goes without a running systemd."""

from __future__ import annotations

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

UNITS = Path(__file__).parents[2] / "systemd"
SERVICE = (UNITS / "endbase.service").read_text()
PROGRAM = os.environ["ENDBASE"]
SYZYGY = Path(PROGRAM).parents[1] / "tmp/syzygy-tables"
MOST_EXPOSURE = 1.5


def run(*command: str | Path) -> str:
    """Both streams of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def settings(key: str) -> list[str]:
    return re.findall(rf"^{key}=(.*)$", SERVICE, re.MULTILINE)


def system_calls(name: str) -> set[str]:
    if not name.startswith("@"):
        return {name}
    members = re.findall(
        r"^ +([@\w-]+)$", run("systemd-analyze", "syscall-filter", name), re.MULTILINE
    )
    return set[str]().union(*map(system_calls, members))


def allowed_calls() -> set[str]:
    allowed = system_calls("@default")
    for line in settings("SystemCallFilter"):
        named = set[str]().union(*map(system_calls, line.lstrip("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    return allowed


class ServiceTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_the_units_verify_and_their_manual_page_exists(self) -> None:
        run(PROGRAM, "manual", "--dir", self.scratch)
        units = []
        for name in ["endbase.service", "endbase.socket", "mnt-endbase.mount"]:
            units.append(self.scratch / name)
            text = (UNITS / name).read_text()
            units[-1].write_text(text.replace("/usr/bin/endbase", PROGRAM))
        manuals = f"MANPATH={self.scratch}/man"
        self.assertEqual(run("env", manuals, "systemd-analyze", "verify", *units), "")
        completion = self.scratch / "bash-completion/completions/endbase"
        script = f"source {completion}; COMP_WORDS=(endbase ser) COMP_CWORD=1"
        script += "; _endbase endbase ser endbase; echo $COMPREPLY"
        self.assertEqual(run("bash", "-c", script), "serve\n")

    def test_the_sandbox_is_tight(self) -> None:
        unit = UNITS / "endbase.service"
        report = run("systemd-analyze", "security", "--offline=true", unit)
        exposure = re.findall(r"Overall exposure level .*: ([\d.]+)", report)
        self.assertLessEqual(float(exposure[0]), MOST_EXPOSURE)

    def test_sysusers_makes_the_services_user(self) -> None:
        (self.scratch / "etc").mkdir()
        run("systemd-sysusers", "--root", self.scratch, UNITS / "endbase.sysusers")
        for file, key in [("passwd", "User"), ("group", "Group")]:
            entries = (self.scratch / "etc" / file).read_text()
            self.assertIn(f"{settings(key)[0]}:", entries)

    def test_an_activated_daemon_stays_within_the_sandbox(self) -> None:
        trace = self.trace_a_life()
        made = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
        self.assertLessEqual({"accept4", "memfd_create", "exit_group"}, made)
        self.assertEqual(made - allowed_calls(), set())
        families = set(re.findall(r"\bsocket(?:pair)?\((\w+)", trace))
        self.assertEqual(families, set(settings("RestrictAddressFamilies")))
        cache = self.scratch / "cache" / settings("CacheDirectory")[0]
        self.assertTrue((cache / "hot.json").exists())
        state = self.scratch / "state" / settings("StateDirectory")[0]
        self.assertEqual(len(list(state.glob("*.seal"))), 1)
        own = re.compile(f'"({re.escape(str(cache))}|{re.escape(str(state))})')
        trace = "\n".join(line for line in trace.splitlines() if not own.search(line))
        for forbidden in [
            r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC",
            r"\bopen(at)?\(.*O_(WRONLY|RDWR|CREAT)|\b(mkdir|unlink|rename)\w*\(",
            r'"/proc/(?!self|thread-self)',
        ]:
            self.assertIsNone(re.search(forbidden, trace))

    def trace_a_life(self) -> str:
        """The system calls of the unit's own command, from its start to its stop."""
        address, trace = self.scratch / "endbase.sock", self.scratch / "trace"
        drive = self.scratch / "drive"
        manager = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind(str(self.scratch / "notify"))
        manager.settimeout(60)

        def await_notice(notice: bytes) -> None:
            deadline = time.monotonic() + 60
            while notice not in manager.recv(4096).split():
                self.assertLess(time.monotonic(), deadline, notice)

        def ask(*command: str) -> str:
            return run(PROGRAM, *command, "--socket", address)

        arguments = settings("ExecStart")[0].replace("/etc", shlex.quote(str(UNITS)))
        # With -D the daemon keeps the process ID of our child, as under systemd.
        script = 'export WATCHDOG_PID=$$; exec strace -D -f -o "$0" "$@"'
        command: list[str | Path] = ["systemd-socket-activate", "--listen", address]
        command += ["-E", f"NOTIFY_SOCKET={manager.getsockname()}"]
        cache = self.scratch / "cache" / settings("CacheDirectory")[0]
        cache.mkdir(parents=True)
        state = self.scratch / "state" / settings("StateDirectory")[0]
        state.mkdir(parents=True)
        command += ["-E", f"CACHE_DIRECTORY={cache}", "-E", f"STATE_DIRECTORY={state}"]
        command += ["-E", "WATCHDOG_USEC=400000", "sh", "-c", script, trace, PROGRAM]
        command += [*shlex.split(arguments)[1:], "--dir", drive, "--pin", "KRvK"]
        command += ["--dir", SYZYGY / "KQvK.rtbw"]
        daemon = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(daemon.kill)
        assert daemon.stderr
        self.assertIn("Listening on", daemon.stderr.readline())

        self.assertEqual(json.loads(ask("status", "--json"))["pid"], daemon.pid)
        await_notice(b"READY=1")
        await_notice(b"WATCHDOG=1")
        self.assertEqual(json.loads(ask("probe", "--json", "8/8/8/4k3/8/8/8/KQ6 w"))["wdl"], 2)
        drive.symlink_to(os.environ["ENDBASE_TABLES"])
        daemon.send_signal(signal.SIGHUP)
        await_notice(b"RELOADING=1")
        await_notice(b"READY=1")
        # Notices that nobody reads would fill the socket.
        manager.close()
        ask("eject")
        ask("eject", "--undo")
        answer = ask("probe", "--json", "K3r3/8/5k2/Q7/8/8/8/8 w")
        self.assertEqual(json.loads(answer)["dtm"], 69)
        daemon.terminate()
        # strace holds the pipe until it has written everything.
        daemon.communicate(timeout=60)
        self.assertEqual(daemon.returncode, 0)
        return trace.read_text()
