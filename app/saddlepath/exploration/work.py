"""Has an exploration's questions answered and its steps searched, unless they are stored."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import astuple, replace
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from saddlepath.components import SearchOptions
from saddlepath.execution.driver import Driver, Outcome
from saddlepath.execution.pool import Pool
from saddlepath.execution.provenance import provenance_of
from saddlepath.execution.solver import Solver, unexpected
from saddlepath.execution.threads import one_thread
from saddlepath.execution.time_limit import TimeLimit
from saddlepath.execution.worker_job import Task, answer_in_worker
from saddlepath.execution.worker_process import pulse
from saddlepath.execution.workers import Activity, Listener, WorkerLostError, deaf
from saddlepath.exploration.candidates import Candidate
from saddlepath.exploration.compounds import Compound, Side, numbers_of
from saddlepath.exploration.saddles import End, Guess, Lead, Saddle
from saddlepath.inputs.options import ReadOptions
from saddlepath.inputs.smiles import read_smiles
from saddlepath.meter import Meter
from saddlepath_core.errors import UnsupportedError
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.result import Cost
from saddlepath_registry.database import ReactionDatabase
from saddlepath_registry.database.records import digest

_State = tuple[list[int], int, int, str | None]  # the fields of a `System`

_JOINING_TRIES = 3
_SCOUTING = ("potential", "presearch", "path", "optimizer")  # the settings that answers depend on


class Observer(Protocol):
    def expect(self, tasks: int) -> None: ...
    def count(self, reused: bool, tally: str) -> None: ...
    def watch(self, name: str, activity: Activity) -> None: ...


class Unobserved:
    def expect(self, tasks: int) -> None: ...
    def count(self, reused: bool, tally: str) -> None: ...
    def watch(self, name: str, activity: Activity) -> None: ...


class Effort(Enum):
    """What a search does beyond verifying the saddle that ranking has found."""

    SAMPLE = auto()
    """That saddle, if there is one, competes with other conformers of the TS."""
    VERIFY = auto()
    JOIN = auto()
    """It looks for the other step of the diradical that this saddle ends at."""


class Question(NamedTuple):
    method: str
    """Of `Scout`."""
    state: _State
    arguments: tuple[Any, ...]
    whole: _State
    """Of the step that it serves. This chooses the potential, so that no two levels are mixed."""


class _Answer(NamedTuple):
    value: Any
    cost: Cost
    failure: str | None = None
    """A failure is not stored, so the next command asks again."""


class Work:
    """Without a pool, all is computed in this process."""

    def __init__(
        self,
        solver: Solver,
        database: ReactionDatabase,
        solvent: str | None,
        observer: Observer,
        retry: bool = False,
        pool: Pool | None = None,
    ) -> None:
        self.solver, self.solvent = solver, solvent
        self._database, self._observer, self._pool = database, observer, pool
        self.failures = Counter[str]()
        """Of questions, by their reasons."""
        self._costs: dict[str, dict[object, Cost]] = {"ranking": {}, "searches": {}}
        """By key, so that what is asked for twice counts once."""
        self._options = {each: _search_options(solver, each) for each in Effort}
        self._drivers = {
            effort: Driver(solver.searching(options), database, retry, observer.watch)
            for effort, options in self._options.items()
        }
        origin = provenance_of(solver)
        parts = origin.config, origin.weights, origin.plugin_revisions
        self._method = [origin.revision, *([part.get(s) for s in _SCOUTING] for part in parts)]

    @property
    def cost(self) -> dict[str, Cost]:
        """Of every answer and search so far, whether it was computed now or found stored."""
        return {part: sum(each.values(), Cost()) for part, each in self._costs.items()}

    def energies(self, compounds: Sequence[Compound], whole: Side) -> list[float | None]:
        sides, level = [Side.of([each]) for each in compounds], self._state(whole)
        questions = [Question("energy", self._state(s), (s.mapped_smiles,), level) for s in sides]
        return self._ask(questions, "relaxing molecules")

    def guesses(self, found: Sequence[Candidate], thorough: bool = False) -> list[list[Guess]]:
        questions = [self._question("guesses", c.reactant, c.smiles, thorough) for c in found]
        return [[Guess(*each) for each in own or ()] for own in self._ask(questions, "ranking")]

    def saddles(self, side: Side, guesses: Sequence[Guess], ceiling: float) -> list[Saddle | None]:
        questions = [self._question("saddle", side, each, ceiling) for each in guesses]
        return [each and Saddle(*each) for each in self._ask(questions, "finding saddles")]

    def ends(self, side: Side, found: Sequence[tuple[Guess, Saddle]]) -> list[list[End]]:
        """Empty for what is no saddle."""
        questions = [self._question("ends", side, s.positions, guess.ends) for guess, s in found]
        answers = self._ask(questions, "following saddles")
        return [[End.from_json(*end) for end in each or ()] for each in answers]

    def search(self, leads: Sequence[Lead], effort: Effort) -> list[Outcome]:
        reactions, driver = list(map(self._reaction, leads)), self._drivers[effort]
        self._observer.expect(len(reactions))
        found = {}
        for index, outcome in (
            driver.run_batch(reactions, _Searching(self._pool, self._options[effort]))
            if self._pool
            else enumerate(map(driver.run_one, reactions))
        ):
            found[index] = outcome
            self._costs["searches"][outcome.run.id] = sum(outcome.run.cost.values(), Cost())
            self._observer.count(outcome.reused, "verifying")
        return [found[index] for index in range(len(reactions))]

    def _reaction(self, lead: Lead) -> Reaction:
        """The multiplicity is stated only where the SMILES alone would be read with another."""
        step, multiplicity = lead.candidate, lead.candidate.reactant.multiplicity
        most = 2 * self.solver.config.limits.max_atoms
        options = ReadOptions(max_atoms=most, solvent=self.solvent)
        reaction = read_smiles(step.smiles, step.name, options)
        if reaction.system.multiplicity != multiplicity:
            reaction = read_smiles(
                step.smiles, step.name, replace(options, multiplicity=multiplicity)
            )
        return replace(reaction, guess=lead.guess)

    def _question(self, method: str, side: Side, *arguments: Any) -> Question:
        return Question(method, state := self._state(side), arguments, state)

    def _state(self, side: Side) -> _State:
        system = system_of(side, self.solvent)
        return system.numbers.tolist(), system.charge, system.multiplicity, system.solvent

    def _ask(self, questions: Sequence[Question], stage: str) -> list[Any]:
        keys = [digest([question, self._method]) for question in questions]
        stored = self._database.find_estimates(keys).items()
        answers = {key: _Answer(value, Cost(*cost)) for key, (value, cost) in stored}
        fresh = {key: each for key, each in zip(keys, questions, strict=True) if key not in answers}
        self._observer.expect(len(fresh))
        for key, answer in self._computed(fresh):
            answers[key] = answer
            if answer.failure:
                self.failures[answer.failure] += 1
            else:
                self._database.add_estimate(key, (answer.value, astuple(answer.cost)))
            self._observer.count(False, stage)
        self._costs["ranking"].update((key, each.cost) for key, each in answers.items())
        return [answers[key].value for key in keys]

    def _computed(self, questions: dict[str, Question]) -> Iterator[tuple[str, _Answer]]:
        if (pool := self._pool) is None:
            for key, each in questions.items():
                yield key, _answer(each, lambda: None, self.solver)
            return
        seconds, costly = self.solver.config.limits.time_limit, ranker(self.solver).costly
        futures = {
            pool.submit(
                partial(_answer, each, pulse), TimeLimit.of(seconds, len(each.state[0]), costly)
            ): key
            for key, each in questions.items()
        }
        for future in as_completed(futures):
            try:
                yield futures[future], pool.result(future)
            except WorkerLostError as error:
                yield futures[future], _Answer(None, Cost(seconds=error.seconds or 0), str(error))


def system_of(side: Side, solvent: str | None) -> System:
    charge = sum(each.charge for each in side.compounds)
    return System(np.array(numbers_of(side.drawing)), charge, side.multiplicity, solvent)


def ranker(solver: Solver) -> Potential:
    return solver.components.presearch or solver.components.potential


def _search_options(solver: Solver, effort: Effort) -> SearchOptions:
    """No ladder of methods: a try for the known saddle, and one for sampling."""
    given, sampled = solver.config.search, effort is Effort.SAMPLE
    tries = given.max_costly_attempts if solver.components.presearch else 1 + sampled
    joins = _JOINING_TRIES if effort is Effort.JOIN else 0
    return replace(given, max_attempts=tries, max_step_attempts=joins, trust_guess=not sampled)


def _answer(question: Question, on_call: Callable[[], None], solver: Solver) -> _Answer:
    from saddlepath.exploration.scout import Scout  # a driver with a pool never needs it

    system, whole = (System(np.array(s[0]), *s[1:]) for s in (question.state, question.whole))
    meter, value, failure = Meter(ranker(solver), on_call), None, None
    try:
        meter.for_system(whole)[0].check(system)
        scout = Scout(solver.components, meter, system)
        with one_thread():
            value = getattr(scout, question.method)(*question.arguments)
    except UnsupportedError:
        pass
    except Exception as error:  # a plugin can raise anything
        failure = unexpected(error)
    return _Answer(value, sum(meter.cost.values(), Cost()), failure)


class _Searching(Pool):
    """Another pool, whose workers search with these options for once."""

    def __init__(self, pool: Pool, options: SearchOptions) -> None:
        self._pool, self._options = pool, options

    @property
    def size(self) -> int:
        return self._pool.size

    def submit(self, item: Any, limit: TimeLimit, listener: Listener = deaf) -> Future[Any]:
        return self._pool.submit(partial(_search, item, self._options), limit, listener)

    def result(self, future: Future[Any]) -> Any:
        return self._pool.result(future)

    def close(self) -> None:
        """The other pool goes on."""


def _search(task: Task, options: SearchOptions, solver: Solver) -> Any:
    return answer_in_worker(solver.searching(options), task)
