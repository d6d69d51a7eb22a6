"""One thread per process: on matrices this small, more are slower, and round differently."""

import os
from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def start_no_threads() -> None:
    """For a process of our own, before numpy is imported. Worker processes inherit it."""
    for variable in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{variable}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"


def one_thread() -> AbstractContextManager[object]:
    """Holds the libraries that are loaded by now to one thread, and then lets them go."""
    limits: AbstractContextManager[object] = threadpool_limits(1)
    return limits
