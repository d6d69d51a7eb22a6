"""Chooses a pool, and gives its workers their job. It imports nothing that opens a database."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from time import process_time
from typing import Any

from saddlepath.config.settings import Config
from saddlepath.execution.pool import ForkPool, LocalPool, Pool
from saddlepath.execution.provenance import differences, provenance_of
from saddlepath.execution.solver import Solver
from saddlepath.execution.threads import cores_each
from saddlepath.execution.worker_process import ask, keep, pulse, show
from saddlepath.forking import can_fork
from saddlepath_core.errors import MissingResourceError
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Cost, Result
from saddlepath_core.species import Species, SpeciesStore
from saddlepath_registry.database import Provenance, Run

Task = Reaction | Run
"""The solver's tasks that have a key: a result to refine must be a stored one."""
Errand = Callable[[Solver], Any]
"""Other work for a pool's worker, which is handed that worker's solver."""
Request = Species | tuple[str, str]
"""A species to store, or the key and the level of one to look up."""


def open_pool(solver: Solver, tasks: int, scheduler: str | None = None) -> Pool:
    """Where so many tasks are best computed, each by a solver like this one."""
    # On a cheap potential, a reaction for each core is faster than cores for each reaction.
    spread = tasks == 1 or solver.components.potential.costly
    jobs = min(solver.config.limits.jobs, max(tasks, 1))
    cores = cores_each(jobs) if spread else 1
    if tasks == 1 and not scheduler and can_fork():
        solver.cores = cores
        return ForkPool(partial(_job, solver, process_time()), at_once=cores > 1)
    make_job = partial(_make_job, solver.config, provenance_of(solver))
    if scheduler:
        from saddlepath.execution.cluster import DaskPool

        return DaskPool(scheduler, make_job, spread)
    return LocalPool(partial(make_job, cores), jobs)


def _make_job(config: Config, expected: Provenance, cores: int) -> Callable[[Task | Errand], Any]:
    """In a worker. Its results are stored as made by `expected`, so that must be true."""
    solver = Solver(config, cores=cores)
    if found := differences(provenance_of(solver), expected):
        raise MissingResourceError(f"it has {'; '.join(found)}")
    return _job(solver)


def _job(solver: Solver, inherited: float = 0.0) -> Callable[[Task | Errand], Any]:
    """A fork's CPU clock lacks the seconds of loading that it has `inherited`."""
    for module in ("saddlepath.pipeline", "scipy.sparse"):
        import_module(module)  # before a time limit runs: cluster disks are slow

    def answer(task: Task | Errand) -> Any:
        if callable(task):
            return task(solver)
        result = answer_in_worker(solver, task)
        load = result.cost.get("load", Cost()) + Cost(seconds=inherited)
        return replace(result, cost={**result.cost, "load": load})

    return answer


def answer_in_worker(solver: Solver, task: Task) -> Result:
    return solver.answer(task, pulse, show, keep, AskedSpecies(ask))


class AskedSpecies(SpeciesStore):
    """In a worker, which never opens the database: `ask` reaches `StoredSpecies.serve`."""

    def __init__(self, ask: Callable[[Request], Any]) -> None:
        self._ask = ask

    def get(self, key: str, level: str) -> Species | None:
        found: Species | None = self._ask((key, level))
        return found

    def put(self, species: Species) -> None:
        self._ask(species)
