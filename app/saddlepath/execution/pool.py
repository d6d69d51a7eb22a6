"""Where a batch is computed: each of a pool's threads waits on a worker process of its own."""

from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any

from saddlepath.execution.time_limit import TimeLimit
from saddlepath.execution.worker_process import MakeJob
from saddlepath.execution.workers import Crew, Listener, Pickled, deaf


class Pool(ABC):
    @property
    @abstractmethod
    def size(self) -> int:
        """How many items it works on at once."""

    @abstractmethod
    def submit(self, item: Any, limit: TimeLimit, listener: Listener = deaf) -> Future[Any]: ...

    def result(self, future: Future[Any]) -> Any:
        """Raises `WorkerLostError` for an item that crashed its worker or ran out of time."""
        return future.result()

    @abstractmethod
    def close(self) -> None:
        """Ends all work at once."""


class LocalPool(Pool):
    """Up to `size` processes on this machine, started as they are needed."""

    def __init__(self, make_job: MakeJob, size: int) -> None:
        self._size = size
        self._crew = Crew(Pickled.of(make_job))
        self._threads = ThreadPoolExecutor(size)
        self._closed = Event()

    @property
    def size(self) -> int:
        return self._size

    def submit(self, item: Any, limit: TimeLimit, listener: Listener = deaf) -> Future[Any]:
        return self._threads.submit(self._crew.call, item, limit, listener, self._closed.is_set)

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        self._crew.close()


class ForkPool(Pool):
    """For a single item. A fork of this process spares it a second start; see `can_fork`."""

    def __init__(self, make_job: MakeJob, *, at_once: bool = False) -> None:
        """A worker that starts `at_once` loads its code while this process opens the database."""
        self._crew = Crew(make_job, fork=True)
        if at_once:
            self._crew.start_one()

    @property
    def size(self) -> int:
        return 1

    def submit(self, item: Any, limit: TimeLimit, listener: Listener = deaf) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(self._crew.call(item, limit, listener))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        self._crew.close()
