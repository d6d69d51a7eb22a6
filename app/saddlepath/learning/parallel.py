"""One job on many reactions, in this process or in several."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from saddlepath_core.errors import SaddlepathError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_job: Callable[[Any], Any]  # of a worker process


def map_in_order(
    make_job: Callable[[], Callable[[Item], Answer]], items: Iterable[Item], jobs: int
) -> Iterator[Answer]:
    """Each process calls `make_job` once. This one does so at once, so that its errors show."""
    job = make_job()
    return map(job, items) if jobs == 1 else _in_workers(make_job, items, jobs)


def _in_workers(make_job: Callable[[], Any], items: Iterable[Any], jobs: int) -> Iterator[Any]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start, (make_job,))
    try:
        yield from pool.map(_work, items)
    except BrokenExecutor:
        raise SaddlepathError("a worker process died; --jobs 1 may show why") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(make_job: Callable[[], Any]) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    os.dup2(2, 1)
    _job = make_job()


def _work(item: Any) -> Any:
    return _job(item)
