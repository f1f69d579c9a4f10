"""What the tests of the Windows build share. `.ci/checks/windows.sh` sets the variables."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PREFIX = Path(os.environ["WINEPREFIX"])
# The program, the library and the tests' own programs.
PROGRAMS = Path(os.environ["ENDBASE_WINDOWS"])
TABLES = Path(os.environ["ENDBASE_TABLES"])
SYZYGY = Path(os.environ["ENDBASE_SYZYGY"])

ROOK_WINS = "8/8/8/4k3/8/8/8/R3K3 w - - 0 1"
SECONDS = 600


def command(program: str, *words: str) -> list[str]:
    return ["wine", str(PROGRAMS / f"{program}.exe"), *words]


def text_of(done: "subprocess.CompletedProcess[bytes]") -> str:
    return (done.stdout + done.stderr).decode().replace("\r\n", "\n")


class OnDrive(unittest.TestCase):
    """Each test has a folder of its own on the drive T:, which is its working folder."""

    def setUp(self) -> None:
        drive = (PREFIX / "dosdevices/t:").resolve()
        self.folder = Path(tempfile.mkdtemp(prefix="Züge ", dir=drive))
        self.path = f"T:\\{self.folder.name}"

    def fill(self, subfolder: str, *files: Path) -> str:
        """Gives the subfolder's name on Windows."""
        (self.folder / subfolder).mkdir()
        for file in files:
            shutil.copy(file, self.folder / subfolder)
        return f"{self.path}\\{subfolder}"

    def call(self, program: str, *words: str, given: bytes = b"", status: int = 0) -> str:
        """Gives all that it printed."""
        done = subprocess.run(
            command(program, *words),
            input=given,
            capture_output=True,
            cwd=self.folder,
            timeout=SECONDS,
        )
        printed = text_of(done)
        self.assertEqual(done.returncode, status, printed)
        self.assertNotIn("\\\\?\\", printed)
        return printed

    def start(self, program: str, *words: str) -> "subprocess.Popen[str]":
        """Its standard error comes with its output."""
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command(program, *words),
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            cwd=self.folder,
            encoding="utf-8",
            bufsize=1,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def read_until(self, process: "subprocess.Popen[str]", text: str) -> str:
        """Gives the first line that has `text`."""
        seen = ""
        for line in process.stdout or []:
            if text in line:
                return line.strip()
            seen += line
        self.fail(f"it never printed {text}:\n{seen}")
