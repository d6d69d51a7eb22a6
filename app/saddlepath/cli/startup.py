"""Shortens the imports of a command that computes, in a process that is our own."""

import gc
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

from saddlepath.execution.threads import start_no_threads

_YOUNG_OBJECTS = 50_000  # between searches for garbage, which slow the imports and find nothing
_UNUSED = ("f2py", "polynomial", "testing")  # SciPy would import them, to copy all of numpy's names


def import_quickly() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
    start_no_threads()
    import numpy

    for name in _UNUSED:
        full = f"numpy.{name}"
        if full not in sys.modules and (spec := find_spec(full)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[full] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
