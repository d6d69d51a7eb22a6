"""Runs saddlepath and its peers on the same reactions, and prints the figures side by side."""

import os

# Before numpy and tblite load, here and in every child process.
os.environ.update(
    dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
)

from .command import benchmark

if __name__ == "__main__":
    benchmark()
