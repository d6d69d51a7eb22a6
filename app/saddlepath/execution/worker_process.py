"""What runs inside a worker process, and how its job speaks to the parent."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_uint64
from enum import Enum, auto
from multiprocessing.connection import Connection
from threading import Lock
from traceback import format_exc
from typing import Any

from saddlepath.execution.threads import start_no_threads

MakeJob = Callable[[], Callable[[Any], Any]]
"""Called once in each worker. What it returns is called on each item."""

_LONGEST_IDLE = 120.0  # s; then a worker ends, which frees a cluster's memory after a command
_YOUNG_OBJECTS = 700  # Python's default, in place of the driver's: garbage from DFT is large

_pulses = c_uint64()  # shared with the parent
_parent: Connection
_SPEAKING = Lock()  # a job may have several threads


class Message(Enum):
    """What a worker sends."""

    ANSWER = auto()
    ERROR = auto()
    QUESTION = auto()
    STAGE = auto()
    BEST = auto()


def pulse() -> None:
    """A job calls this to show that it is getting on."""
    _pulses.value += 1


def show(stage: str) -> None:
    """A job calls this to say what it is doing."""
    with _SPEAKING:
        _parent.send((Message.STAGE, stage))


def keep(best: Any) -> None:
    """A job calls this with what shall be left of it if time runs out."""
    with _SPEAKING:
        _parent.send((Message.BEST, best))


def ask(question: Any) -> Any:
    """A job calls this for the answer of its item's listener."""
    with _SPEAKING:
        _parent.send((Message.QUESTION, question))
        return _parent.recv()


def allow_children() -> None:
    """Python forbids them to a daemon, such as a Dask worker, lest they be orphaned."""
    multiprocessing.current_process().daemon = False


def serve(pipe: Connection, make_job: MakeJob, pulses: c_uint64) -> None:
    global _parent, _pulses
    _parent, _pulses = pipe, pulses
    _die_with_parent()
    allow_children()
    start_no_threads()
    os.dup2(2, 1)  # whatever a library prints must not land among the results
    sys.stdout = sys.stderr
    with suppress(EOFError, ConnectionError):  # the parent is gone
        try:
            job = make_job()
            gc.freeze()  # what is loaded stays
            gc.set_threshold(_YOUNG_OBJECTS)
            pipe.send((Message.ANSWER, None))
            while pipe.poll(_LONGEST_IDLE):
                pipe.send((Message.ANSWER, job(pipe.recv())))
        except Exception as error:
            error.add_note(f"In the worker process:\n{format_exc()}")
            pipe.send((Message.ERROR, error))


def _die_with_parent() -> None:
    """Leaves Ctrl-C to the parent, and has a shell kill this group when the parent is gone.

    A thread could not do that while native code holds the interpreter's lock.
    """
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    elif parent := multiprocessing.parent_process():
        os.setpgid(0, 0)
        subprocess.Popen(["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=parent.sentinel)
