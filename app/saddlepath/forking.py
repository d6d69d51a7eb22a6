"""Work in a copy of this process, which has nothing to import or to load."""

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

Answer = TypeVar("Answer")

_PR_SET_PDEATHSIG = 1  # of prctl(2): the signal that a process gets when its parent dies


def can_fork() -> bool:
    """A fork would copy OpenMP's, JAX's or CUDA's threads in a broken state, if there were any."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


class Fork(Generic[Answer]):
    """Starts at once, and dies with its parent. A pool would start threads, and pickle the work."""

    def __init__(self, work: Callable[[], Answer]) -> None:
        context, parent = multiprocessing.get_context("fork"), os.getpid()
        self._pipe, theirs = context.Pipe(duplex=False)

        def answer() -> None:
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            if os.getppid() == parent:  # or it has died already
                with suppress(KeyboardInterrupt):  # the parent reports it
                    theirs.send(work())

        self._process = context.Process(target=answer, daemon=True)
        with theirs:
            self._process.start()

    def is_busy(self) -> bool:
        return not self._pipe.poll()

    def answer(self) -> Answer | None:
        """Waits for it. None if the process died."""
        with suppress(EOFError, OSError):
            found: Answer = self._pipe.recv()
            return found
        return None

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
