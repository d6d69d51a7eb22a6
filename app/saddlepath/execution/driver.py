"""Runs reactions and stores their results. Only this process writes the database."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from saddlepath.execution.pool import Pool
from saddlepath.execution.provenance import at_temperature, equivalents, provenance_of
from saddlepath.execution.shared_species import StoredSpecies
from saddlepath.execution.solver import Solver
from saddlepath.execution.time_limit import TimeLimit
from saddlepath.execution.worker_job import Task
from saddlepath.execution.workers import Activity, WorkerLostError
from saddlepath.inputs.batch import Refusal
from saddlepath_core.reaction import NOT_BUILT, Reaction, System
from saddlepath_core.result import Cost, Note, Result
from saddlepath_core.timeout import Timeout
from saddlepath_registry.database import UNANSWERED, Provenance, ReactionDatabase, Run
from saddlepath_registry.database.records import run_key
from saddlepath_registry.database.store import UnstorableError

Watch = Callable[[str, Activity], None]
"""Is handed a running reaction's name and activity now and then, from any thread."""

_READ_AHEAD = 32  # reactions; the workers live on these while the driver maps a hard one
_LONGEST_WAIT = 1.0  # s; then the driver looks whether its pool has grown


class Outcome(NamedTuple):
    run: Run
    reused: bool
    """Whether it was stored before, and so not computed again."""


class Driver:
    """With `retry`, runs that earlier commands left without an answer are computed again."""

    def __init__(
        self,
        solver: Solver,
        database: ReactionDatabase,
        retry: bool = False,
        watch: Watch = lambda *_: None,
    ) -> None:
        self._solver = solver
        self._database = database
        self._retry = retry
        self._watch = watch
        current, stored = provenance_of(solver), database.provenances()
        defaults = solver.config.defaults()
        # By a row's own temperature: how it is computed now, then how it may have been before.
        self._origins = cache(
            lambda temperature: equivalents(at_temperature(current, temperature), stored, defaults)
        )
        self._species = StoredSpecies(database, self._origins(None))
        self._started = datetime.now(UTC)

    def run_one(self, task: Task) -> Outcome:
        """In this process, and so with no time limit. Errors are raised."""
        return self._stored(task) or self._store(task, self._solver.solve(task, self._species))

    def run_batch(
        self, tasks: Iterable[Task | Refusal], pool: Pool
    ) -> Generator[tuple[int, Outcome]]:
        """Each outcome as soon as it is stored, with its place in `tasks`."""
        pending: dict[str, list[tuple[int, Task]]] = {}  # by key, so that equal rows run once
        done: SimpleQueue[tuple[str, Future[Result]]] = SimpleQueue()

        def announce(key: str, future: Future[Result]) -> None:
            done.put((key, future))

        def collect() -> Iterator[tuple[int, Outcome]]:
            try:
                key, future = done.get(timeout=_LONGEST_WAIT)
            except Empty:
                return
            (index, task), *twins = pending.pop(key)
            outcome = self._store(task, *self._result(task, pool, future))
            yield index, outcome
            for index, task in twins:
                yield index, _reuse(outcome.run, task)

        for index, task in enumerate(tasks):
            if isinstance(task, Refusal):
                yield index, self._refuse(task)
            elif (key := run_key(task, self._provenances(task)[0])) in pending:
                pending[key].append((index, task))
            elif stored := self._stored(task):
                yield index, stored
            else:
                pending[key] = [(index, task)]
                future = pool.submit(task, self._limit(task), partial(self._listen, task))
                future.add_done_callback(partial(announce, key))
            while not done.empty() or len(pending) >= _READ_AHEAD + 2 * pool.size:
                yield from collect()
        while pending:
            yield from collect()

    def _provenances(self, task: Task) -> list[Provenance]:
        return self._origins(task.temperature if isinstance(task, Reaction) else None)

    def _listen(self, task: Task, message: Any) -> Any:
        if isinstance(message, Activity):
            return self._watch(_reaction_of(task).name, message)
        return self._species.serve(message)

    def _limit(self, task: Task) -> TimeLimit:
        system = _reaction_of(task).system
        seconds = self._solver.config.limits.time_limit
        return TimeLimit.of(
            seconds,
            len(system.numbers),
            self._solver.components.potential.costly,
        )

    def _result(
        self, task: Task, pool: Pool, future: Future[Result]
    ) -> tuple[Result, Timeout | None]:
        try:
            return pool.result(future), None
        except WorkerLostError as error:
            if error.best is None:
                failure = self._solver.failure(task, str(error))
                return _with_lost_cost(failure, error.seconds), error.timeout
            note = Note(f"this is the best that was found, and a lower TS may exist: {error}")
            notes = (note, *error.best.tagged_notes)
            best = replace(error.best, reaction=_reaction_of(task), tagged_notes=notes)
            return best, error.timeout

    def _stored(self, task: Task) -> Outcome | None:
        found = (self._database.lookup(task, origin) for origin in self._provenances(task))
        if (run := next(filter(None, found), None)) is None:
            return None
        retry = self._retry and run.status in UNANSWERED
        more_time = run.timeout and self._limit(task).outlasts(run.timeout)
        if (retry or more_time) and run.created < self._started:
            return None
        if isinstance(task, Reaction) and task.properties not in ({}, run.reaction.properties):
            self._database.update_properties(task)
        return _reuse(run, task)

    def _store(self, task: Task, result: Result, timeout: Timeout | None = None) -> Outcome:
        parent, origin = task if isinstance(task, Run) else None, self._provenances(task)[0]
        try:
            run = self._database.add(result, origin, parent, timeout)
        except UnstorableError as error:  # or the batch would end here each time that it is run
            failure = replace(self._solver.failure(task, str(error)), cost=result.cost)
            run = self._database.add(failure, origin, parent)
        return Outcome(replace(run, reaction=result.reaction), reused=False)

    def _refuse(self, refusal: Refusal) -> Outcome:
        """What could not be read is stored as a reaction without atoms."""
        nothing, notes = System(np.empty(0, dtype=int)), (refusal.reason,)
        reaction = Reaction(refusal.name, nothing, NOT_BUILT, NOT_BUILT, notes)
        failure = self._solver.failure(reaction, refusal.reason)
        return self._stored(reaction) or self._store(reaction, failure)


def _with_lost_cost(failure: Result, seconds: float | None) -> Result:
    """A worker's counts end with it."""
    known = "no cost is known" if seconds is None else f"its cost is {seconds:.1f} s of wall time"
    note = Note(f"its gradient calls and CPU time were lost with its worker: {known}", "cost")
    cost = {**failure.cost, "search": Cost(seconds=seconds or 0.0)}
    return replace(failure, tagged_notes=(note,), cost=cost)


def _reaction_of(task: Task) -> Reaction:
    return task.reaction if isinstance(task, Run) else task


def _reuse(run: Run, task: Task) -> Outcome:
    """With the notes of this reading of the reaction."""
    return Outcome(run if isinstance(task, Run) else replace(run, reaction=task), reused=True)
