"""One yardstick for every method: CPU seconds, and gradient calls counted at tblite's door."""

import signal
import time
from contextlib import contextmanager
from unittest import mock

from tblite.interface import Calculator


class OutOfTime(BaseException):
    """Not an `Exception`, which some peers catch and carry on from."""


@contextmanager
def metered(limit=0.0):
    """Yields a dict that gets `calls` and `seconds`. Raises `OutOfTime` past `limit` seconds."""
    cost = {"calls": 0}
    singlepoint = Calculator.singlepoint

    def counted(*args, **kwargs):
        cost["calls"] += 1
        return singlepoint(*args, **kwargs)

    def stop(*_):
        raise OutOfTime(f"stopped after {limit:g} s")

    signal.signal(signal.SIGVTALRM, stop)
    with mock.patch.object(Calculator, "singlepoint", counted):
        signal.setitimer(signal.ITIMER_VIRTUAL, limit, 1.0)
        start = time.process_time()
        try:
            yield cost
        finally:
            cost["seconds"] = time.process_time() - start
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
