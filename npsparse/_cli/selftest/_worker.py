"""Running checks in another process, which may hang or crash without harm to this one."""

import faulthandler
import multiprocessing
import os
import signal
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from npsparse._cli.selftest._checks import Check, Result, describe, run_check

_SECONDS_TO_OPEN = 120
_SECONDS_TO_END = 10


def _serve(parent: Connection, device: str | None, output: str) -> None:
    with open(output, "a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    # Both a crash and the end of a hung process then say where it was.
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)
    try:
        parent.send(Result(describe(device), "ok", 0))
    except (ValueError, RuntimeError) as error:
        parent.send(Result("no device", "FAIL", 0, f"{error}\n"))
        return
    with suppress(EOFError):
        while True:
            parent.send(run_check(parent.recv(), device))


class Worker:
    """Starts a process when it needs one. After any failure the next check gets a fresh one, since
    a fault of a core leaves the card unusable to the process that caused it."""

    def __init__(self, device: str | None) -> None:
        self._device = device
        self._process: BaseProcess | None = None

    def open(self) -> Result:
        """Start a process, which opens the device. The result's title describes the device."""
        self._output = tempfile.NamedTemporaryFile("r", errors="replace")  # noqa: SIM115
        context = multiprocessing.get_context("spawn")
        self._child, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self._device, self._output.name))
        process.start()
        theirs.close()
        self._process = process
        opened = self._await_result("no device", _SECONDS_TO_OPEN)
        if not opened.passed:
            return replace(opened, details=f"could not open the device: {opened.details}")
        # The default must not turn into cpu when a check has brought the card down.
        self._device = opened.title.partition(" ")[0]
        return opened

    def run(self, check: Check, limit: float) -> Result:
        if self._process is None and not (opened := self.open()).passed:
            return replace(opened, title=check.title)
        with suppress(ConnectionError):
            self._child.send(check)
        return self._await_result(check.title, limit)

    def _await_result(self, title: str, limit: float) -> Result:
        assert self._process is not None
        start = time.perf_counter()
        result: Result
        try:
            if self._child.poll(limit):
                result = self._child.recv()
            else:
                result = Result(title, "HANG", limit, f"no result after {limit:g} s\n")
                self._process.terminate()
        except (EOFError, ConnectionError):
            seconds = time.perf_counter() - start
            self._process.join(_SECONDS_TO_END)
            code = self._process.exitcode or 0
            cause = signal.strsignal(-code) if code < 0 else f"status {code}"
            result = Result(title, "CRASH", seconds, f"the process ended: {cause}\n")
        said = self._output.read() if result.passed else self.close()
        return replace(result, details=result.details + said)

    def close(self) -> str:
        """End the process, and return what it has printed since the last result."""
        if self._process is None:
            return ""
        self._child.close()
        self._process.join(_SECONDS_TO_END)
        self._process.kill()
        self._process = None
        with self._output:
            return self._output.read()
