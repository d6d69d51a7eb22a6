"""Worker processes, each with one reaction at a time, so that a crash costs only that one.

The standard pools cannot tell which task killed a worker: they fail them all, or hang.
"""

import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Self

from saddlepath.config import Config
from saddlepath.solver import Solver
from saddlepath_core.errors import SaddlepathError
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Result

# A fork would copy OpenMP's, JAX's and CUDA's threads in a broken state.
_CONTEXT = multiprocessing.get_context("spawn")
_READY = "ready"


class Workers:
    """Up to `jobs` processes, started as they are needed."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._processes: dict[Connection, BaseProcess] = {}
        self._starting: set[Connection] = set()
        self._tasks: dict[Connection, tuple[int, Reaction]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self._processes):
            self._stop(pipe)

    @property
    def busy(self) -> int:
        return len(self._tasks)

    def submit(self, index: int, reaction: Reaction) -> None:
        """Gives the reaction to an idle worker, or to a new one."""
        idle = (p for p, w in self._processes.items() if p not in self._tasks and w.is_alive())
        pipe = next(idle, None) or self._start()
        self._tasks[pipe] = index, reaction
        with suppress(OSError):  # `collect` reports a worker that has just died
            pipe.send(reaction)

    def collect(self) -> tuple[int, Result]:
        """Waits for one reaction to end."""
        while True:
            ready = wait(list(self._tasks))
            pipe = next(pipe for pipe in self._tasks if pipe in ready)
            try:
                answer = pipe.recv()
            except (EOFError, OSError):
                answer = self._crash(pipe)
            if answer == _READY:
                self._starting.remove(pipe)
            else:
                return self._tasks.pop(pipe)[0], answer

    def _start(self) -> Connection:
        ours, theirs = _CONTEXT.Pipe()
        process = _CONTEXT.Process(target=_work, args=(theirs, self._solver.config))
        process.start()
        theirs.close()
        self._processes[ours] = process
        self._starting.add(ours)
        return ours

    def _stop(self, pipe: Connection) -> int | None:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode

    def _crash(self, pipe: Connection) -> Result:
        self._processes[pipe].join(timeout=5)  # its pipe closes just before it has an exit code
        code = self._stop(pipe) or 0
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        if pipe in self._starting:
            raise SaddlepathError(f"a worker process could not start ({cause})")
        return self._solver.failure(self._tasks[pipe][1], f"its worker process died ({cause})")


def _work(pipe: Connection, config: Config) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver handles Ctrl-C
    os.dup2(2, 1)  # whatever a library prints must not land among the results
    solver = Solver(config)
    with suppress(EOFError, ConnectionError):  # the driver is gone
        pipe.send(_READY)
        while True:
            pipe.send(solver.answer(pipe.recv()))
