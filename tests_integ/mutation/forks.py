"""Running collected tests in forks of a warm pytest process."""

import contextlib
import os
import pickle
import shutil
import signal
import sys
import tempfile
import time
from dataclasses import dataclass

import pytest
from _pytest.runner import runtestprotocol


@dataclass(eq=False)
class Test:
    position: int
    name: str
    seconds: float
    reached: set[int]
    failed: bool


class Forks:
    """Also a pytest plugin, which ends a mutant's fork at its first failure."""

    def __init__(self, board, folder):
        self.board, self.folder, self.items = board, folder, []
        self._surveying = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception) and not self._surveying:
            os._exit(1)

    def survey(self):
        """Run every test with no mutant. Give the modules that they load, and what each reaches."""

        def work(tell):
            self._surveying, tests = True, []
            for position, item in enumerate(self.items):
                self.board.reached, began = set(), time.monotonic()
                failed = any(report.failed for report in runtestprotocol(item, log=False))
                tests.append(Test(position, item.nodeid, time.monotonic() - began, self.board.reached.copy(), failed))
            tell((list(sys.modules), tests))

        status, told = self._in_fork(work)
        if status:
            raise SystemExit("The tests crashed with no mutant.")
        return told[0]

    def first_to_fail(self, numbers, tests):
        """Give the first test that fails with these mutants on, if any, and whether it hung."""
        patience = 3 if len(numbers) == 1 else 1  # Only a mutant on its own is ever counted as killed.

        def work(tell):
            for index, test in enumerate(tests):
                tell(index)
                self.board.active = test.reached & numbers
                signal.setitimer(signal.ITIMER_REAL, patience + 4 * test.seconds)
                runtestprotocol(self.items[test.position], log=False)

        status, told = self._in_fork(work) if tests else (0, [])
        return (tests[told[-1]] if status else None), status == -signal.SIGALRM

    def _in_fork(self, work):
        with tempfile.TemporaryFile(buffering=0) as log:
            if not (child := os.fork()):
                try:
                    os.setpgid(0, 0)
                    for stream in (1, 2):
                        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                    work(lambda value: pickle.dump(value, log))
                    os._exit(0)
                finally:
                    os._exit(1)
            try:
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(child, signal.SIGKILL)  # Whatever its tests have started.
            shutil.rmtree(self.folder, ignore_errors=True)
            log.seek(0)
            return status, list(_unpickled(log))


def _unpickled(file):
    with contextlib.suppress(EOFError):
        while True:
            yield pickle.load(file)
