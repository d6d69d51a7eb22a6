"""The timed work, and the independent judge that it relies on. Run `python -m tests.benchmarks`."""
