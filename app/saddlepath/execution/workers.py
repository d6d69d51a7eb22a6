"""Worker processes, each with one item at a time, so that a crash or a hang costs only that one.

The standard pools cannot end one task, nor tell which task killed a worker.
"""

import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_uint64
from dataclasses import dataclass
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple, Self

from saddlepath.execution.time_limit import TimeLimit
from saddlepath.execution.worker_process import MakeJob, Message, allow_children, serve
from saddlepath_core.errors import SaddlepathError
from saddlepath_core.timeout import Timeout

Listener = Callable[[Any], Any]
"""In the parent: answers what a job asks, and is handed its `Activity` now and then."""

_TICK = 0.2  # s between looks at a busy worker
_REPORT = 2.0  # s between reports of its activity
_REAPING = Lock()  # starting one process reaps the others, and would race for their exit codes


class Activity(NamedTuple):
    stage: str
    seconds: float
    """Since the item was begun."""


class WorkerLostError(SaddlepathError):
    """An item crashed its worker, or ran out of time."""

    seconds: float | None = None
    """The wall time that it took, if that is known."""
    timeout: Timeout | None = None
    best: Any = None
    """If time ran out: the last that its job had asked to `keep`."""


class WorkerStartError(SaddlepathError):
    def __str__(self) -> str:
        return f"a worker process could not start: {super().__str__()}"


class _CrashError(WorkerLostError):
    pass


@dataclass(frozen=True)
class Pickled:
    """A `MakeJob` that is unpickled only in the worker, where its faults can be told."""

    data: bytes

    @classmethod
    def of(cls, make_job: Callable[..., Any]) -> Self:
        return cls(pickle.dumps(make_job))

    def __call__(self, *arguments: Any) -> Any:
        return pickle.loads(self.data)(*arguments)


def deaf(_: Any) -> None:
    """The listener of an item whose job asks nothing."""


class _Watch(NamedTuple):
    limit: TimeLimit
    listener: Listener
    abandoned: Callable[[], bool]


class Crew:
    """As many workers as there are threads that `call` at once."""

    def __init__(self, make_job: MakeJob, *, fork: bool = False) -> None:
        self._make_job = make_job
        self._context = multiprocessing.get_context("fork" if fork else "spawn")
        self._idle: list[_Worker] = []

    def call(
        self,
        item: Any,
        limit: TimeLimit,
        listener: Listener = deaf,
        abandoned: Callable[[], bool] = bool,
    ) -> Any:
        """The job's answer, or its exception. The work ends as soon as it is `abandoned`."""
        started, watch = monotonic(), _Watch(limit, listener, abandoned)
        try:
            with suppress(_CrashError, WorkerStartError):  # a stray kill or low memory may pass
                return self._call(item, watch)
            return self._call(item, watch)
        except WorkerLostError as error:
            error.seconds = monotonic() - started
            raise

    def start_one(self) -> None:
        with suppress(WorkerStartError):  # the first call tries again, and reports it
            self._idle.append(self._worker())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _call(self, item: Any, watch: _Watch) -> Any:
        worker = self._worker()
        try:
            answer = worker.call(item, watch)
        except BaseException:
            worker.stop()
            raise
        self._idle.append(worker)
        return answer

    def _worker(self) -> "_Worker":
        with suppress(IndexError):  # none is idle
            while (worker := self._idle.pop()).has_ended():
                worker.stop()
            return worker
        try:
            return _Worker(self._context, self._make_job)
        except OSError as error:
            raise WorkerStartError(error) from None


class _Worker:
    def __init__(self, context: Any, make_job: MakeJob) -> None:
        self._pipe, theirs = context.Pipe()
        self._pulses = context.RawValue(c_uint64)
        self._process = context.Process(
            target=serve, args=(theirs, make_job, self._pulses), daemon=True
        )
        allow_children()
        with _REAPING:
            self._process.start()
        theirs.close()
        self._ready = False

    def has_ended(self) -> bool:
        with _REAPING:
            return not self._process.is_alive()

    def call(self, item: Any, watch: _Watch) -> Any:
        if not self._ready:
            try:
                self._receive(_Watch(TimeLimit(), deaf, watch.abandoned))
            except Exception as error:
                raise WorkerStartError(error) from None
            self._ready = True
        with suppress(OSError):  # it has just died, as `_receive` will tell
            self._pipe.send(item)
        return self._receive(watch)

    def stop(self) -> None:
        """Ends it with whatever programs it has started."""
        if self._pipe.closed:
            return
        self._pipe.close()
        with _REAPING:
            if sys.platform != "win32":
                with suppress(OSError):  # it has no group yet
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.join()

    def _receive(self, watch: _Watch) -> Any:
        elapsed = last_pulse = last_report = 0.0
        pulses, stage, best = self._pulses.value, "", None
        while True:
            before = monotonic()
            match self._next_message():
                case Message.ANSWER, answer:
                    return answer
                case Message.ERROR, error:
                    raise error
                case Message.QUESTION, question:
                    reply = watch.listener(question)
                    with suppress(OSError):  # it has just died, as the next look will tell
                        self._pipe.send(reply)
                case Message.STAGE, words:
                    stage = words
                case Message.BEST, better:
                    best = better
            # No look counts for more than a tick, so a pause that SLURM imposes is not charged.
            elapsed += min(monotonic() - before, _TICK)
            if pulses != (pulses := self._pulses.value):
                last_pulse = elapsed
            if watch.abandoned():
                raise WorkerLostError("its command has ended")
            if timeout := watch.limit.exceeded(elapsed, last_pulse):
                lost = WorkerLostError(str(timeout))
                lost.timeout, lost.best = timeout, best
                raise lost
            if elapsed - last_report >= _REPORT:
                last_report = elapsed
                watch.listener(Activity(stage, elapsed))

    def _next_message(self) -> tuple[Message, Any] | None:
        try:
            return self._pipe.recv() if self._pipe.poll(_TICK) else None
        except (EOFError, OSError):
            raise _CrashError(f"its worker process died ({self._cause_of_death()})") from None

    def _cause_of_death(self) -> str | None:
        with _REAPING:
            self._process.join(timeout=5)  # its pipe closes just before it has an exit code
        code = self._process.exitcode or 0
        return signal.strsignal(-code) if code < 0 else f"exit status {code}"
