"""Runs reactions and stores their results. Only this process writes the database."""

import platform
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple

import numpy as np

from saddlepath.inputs.batch import Refusal
from saddlepath.solver import Solver
from saddlepath.workers import Workers
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.result import Result
from saddlepath_registry.database import UNANSWERED, Provenance, ReactionDatabase, Run
from saddlepath_registry.discovery import discover

_LIBRARIES = ("saddlepath", "ase", "numpy", "scipy", "sella", "tblite")


class Outcome(NamedTuple):
    run: Run
    reused: bool
    """Whether it was stored before, and so not computed again."""


class Driver:
    """With `retry`, stored runs that have no answer are computed again."""

    def __init__(self, solver: Solver, database: ReactionDatabase, retry: bool = False) -> None:
        self._solver = solver
        self._database = database
        self._retry = retry
        self._provenance = _provenance(solver)

    def run_one(self, reaction: Reaction, *, strict: bool = False) -> Outcome:
        """In this process, which spares the start of a worker. If `strict`, errors are raised."""
        solve = self._solver.solve if strict else self._solver.answer
        return self._stored(reaction) or self._store(solve(reaction))

    def run_batch(self, items: Iterable[Reaction | Refusal]) -> Generator[tuple[int, Outcome]]:
        """Each outcome as soon as it is stored, with its place in `items`."""
        with Workers(self._solver) as workers:
            for index, item in enumerate(items):
                if isinstance(item, Refusal):
                    yield index, self._refuse(item)
                elif stored := self._stored(item):
                    yield index, stored
                elif workers.busy < self._solver.config.limits.jobs:
                    workers.submit(index, item)
                else:
                    done, result = workers.collect()
                    workers.submit(index, item)  # first, so that no worker waits for the disk
                    yield done, self._store(result)
            while workers.busy:
                done, result = workers.collect()
                yield done, self._store(result)

    def _stored(self, reaction: Reaction) -> Outcome | None:
        run = self._database.lookup(reaction, self._provenance)
        if run is None or (self._retry and run.status in UNANSWERED):
            return None
        return Outcome(replace(run, reaction=reaction), reused=True)  # with this reading's notes

    def _store(self, result: Result) -> Outcome:
        run = self._database.add(result, self._provenance)
        return Outcome(replace(run, reaction=result.reaction), reused=False)

    def _refuse(self, refusal: Refusal) -> Outcome:
        """What could not be read is stored as a reaction without atoms."""
        nowhere = np.empty((0, 3))
        reaction = Reaction(refusal.name, System(np.empty(0, dtype=int)), nowhere, nowhere)
        stored = self._stored(reaction)
        if stored and stored.run.reason == refusal.reason:
            return stored
        return self._store(self._solver.failure(reaction, refusal.reason))


def _provenance(solver: Solver) -> Provenance:
    config, components = solver.config, solver.components
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    for selection in filter(
        None, (config.potential, config.path, config.optimizer, config.corrector)
    ):
        distribution, _, release = discover().origin(selection.plugin).partition(" ")
        versions[distribution] = release
    hashes = {
        "potential": components.potential.weights_hash,
        "path": getattr(components.paths[components.path], "weights_hash", None),
        "corrector": components.corrector and components.corrector.weights_hash,
    }
    weights = {kind: digest for kind, digest in hashes.items() if digest}
    return Provenance(config.resolved(), weights, versions)
