"""Threads and children of `fork` that share open tables."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import endbase
import endbase.syzygy
from support import KRVK, SYZYGY, TABLES, DaemonTest, random_boards

BOARDS = random_boards("KQkr", 60)


def in_child(agrees: Callable[[], bool]) -> int:
    """The child's wait status, which is 0 if it agrees in time."""
    if not (child := os.fork()):
        status = 1
        try:
            signal.alarm(120)
            status = not agrees()
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1]


@contextlib.contextmanager
def repeating(work: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            work()

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(repeat) for _ in range(2)]
        try:
            yield
        finally:
            stop.set()
    for job in jobs:
        job.result()


class SharingTest(DaemonTest):
    def test_threads_get_the_same_answers(self) -> None:
        expected = [self.tables.probe_dtm(board) for board in BOARDS]
        for path in self.socket, TABLES:
            with endbase.Tablebase(path) as tables, ThreadPoolExecutor(4) as pool:
                self.assertEqual(list(pool.map(tables.probe_dtm, BOARDS)), expected)

    def test_other_threads_run_during_every_kind_of_call(self) -> None:
        # No thread is made to give up the lock, so the other runs only if a call releases it.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        tables, turns = self.enterContext(endbase.open_tablebase(TABLES)), []
        with repeating(lambda: (turns.append(None), time.sleep(0.001))):
            for ask in (
                tables.probe_wdl,
                tables.probe,
                tables.moves,
                lambda b: tables.probe_many([b]),
            ):
                before, deadline = len(turns), time.monotonic() + 60
                while len(turns) == before and time.monotonic() < deadline:
                    ask(KRVK)
                self.assertGreater(len(turns), before)

    def test_a_fork_while_other_threads_probe(self) -> None:
        boards = BOARDS[:4]
        expected = [self.tables.probe_dtm(board) for board in boards]
        for paths in [self.socket], [TABLES], [self.socket, TABLES]:
            with self.subTest(paths), endbase.open_tablebase(*paths) as tables:

                def probe(tables: endbase.Tablebase = tables) -> bool:
                    return [tables.probe_dtm(board) for board in boards] == expected

                def churn(tables: endbase.Tablebase = tables) -> None:
                    self.assertTrue(probe())
                    tables.close()

                with repeating(churn):
                    self.assertEqual([in_child(probe) for _ in range(4)], [0] * 4)
                self.assertEqual(in_child(lambda probe=probe: probe() and not in_child(probe)), 0)
                self.assertTrue(probe())

    def test_a_child_has_a_connection_and_a_thread_of_its_own(self) -> None:
        def has_its_own() -> bool:
            self.tables.probe_wdl(KRVK)
            return len(os.listdir("/proc/self/task")) > 1 and bool(self.tables.status())

        self.assertEqual(self.tables.probe_wdl(KRVK), 2)
        self.assertEqual(in_child(has_its_own), 0)
        self.assertEqual(self.tables.probe_wdl(BOARDS[0]), self.tables.probe(BOARDS[0]).wdl)

    def test_a_fork_while_syzygy_files_are_being_checked(self) -> None:
        files = [f"{name}.rtb{it}" for name in ["KQvKR", "KQvK", "KRvK"] for it in "wz"]
        folder = self.folder("syzygy", SYZYGY, *files)
        with endbase.syzygy.open_tablebase(folder) as tables:
            expected = [tables.probe_dtz(board) for board in BOARDS[:8]]
        for attempt in range(4):
            seals = mock.patch.dict(os.environ, ENDBASE_SEALS=str(self.scratch / f"seals{attempt}"))
            with seals, endbase.syzygy.open_tablebase(folder) as tables:

                def probe(tables: endbase.syzygy.Tablebase = tables) -> bool:
                    return [tables.probe_dtz(board) for board in BOARDS[:8]] == expected

                with repeating(lambda probe=probe: self.assertTrue(probe())):
                    time.sleep(0.002 * attempt)
                    self.assertEqual(in_child(probe), 0)
