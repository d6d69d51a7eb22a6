"""What `run` leaves unimported. Each test has a process of its own, as pytest's has it all."""

import subprocess
import sys


def printed(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.split()


def test_numpys_tools_are_imported_only_when_they_are_used():
    program = """
import sys
from saddlepath.cli.startup import import_quickly
import_quickly()
import numpy, scipy.linalg
print("numpy.f2py.f2py2e" in sys.modules, "numpy.polynomial.chebyshev" in sys.modules)
from numpy.polynomial import chebyshev
from numpy.testing import assert_allclose
assert_allclose(chebyshev.chebval(0.5, [0, 0, 1]), -0.5)
print(callable(numpy.f2py.get_include))
"""
    assert printed(program) == ["False", "False", "True"]


def test_a_worker_can_start_before_sqlalchemy_is_imported():
    program = """
import sys, saddlepath.execution.worker_job, saddlepath.pipeline
print("sqlalchemy" in sys.modules)
"""
    assert printed(program) == ["False"]
