"""A config made ready for work, in one process."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from time import process_time
from traceback import extract_tb

from saddlepath.components import Components, SearchOptions
from saddlepath.config.assembly import build_components
from saddlepath.config.settings import Config
from saddlepath.execution.threads import one_thread
from saddlepath.levels.presearch import covered
from saddlepath.meter import Meter
from saddlepath_core.errors import InputError, SaddlepathError, UnsupportedError
from saddlepath_core.interfaces.potential import Potential
from saddlepath_core.reaction import Reaction, System
from saddlepath_core.result import Cost, Note, Result
from saddlepath_core.species import SpeciesStore
from saddlepath_core.spin import lowest_multiplicity

Task = Reaction | Result
"""A reaction to search, or a result to refine."""


class Solver:
    """Finds transition states, and refines results.

    The CPU time from `started` to its first task is `load`. One task may use `cores` cores.
    """

    def __init__(self, config: Config, started: float = 0.0, cores: int = 1) -> None:
        self.config, self.cores = config, cores
        self.components = build_components(config)
        self._started: float | None = started

    def searching(self, options: SearchOptions) -> "Solver":
        """One that shares this one's components, and so has nothing to load."""
        other = copy(self)
        other.config, other._started = replace(self.config, search=options), None
        return other

    def check(self, task: Task) -> None:
        reaction = _reaction_of(task)
        try:
            if not len(reaction.system.numbers):
                raise InputError(f"{reaction.name}: its input could not be read, so run it anew")
            _for_reaction(self.components.potential, reaction)[0].check(reaction.system)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"{reaction.name}: {error}. Change the input, or --set another potential"
            ) from None
        presearch = self.components.presearch
        needs_geometries = self.config.single_points and isinstance(task, Reaction)
        if needs_geometries and not (presearch and covered(presearch, reaction.system)):
            raise UnsupportedError(
                f"{reaction.name}: single points need geometries. --set presearch to a potential "
                "that covers this reaction"
            )

    def solve(self, task: Task, species: SpeciesStore | None = None) -> Result:
        return self._solve(
            task, replace(self.components, species=species or self.components.species)
        )

    def _solve(self, task: Task, components: Components) -> Result:
        started, self._started = process_time() if self._started is None else self._started, None
        workflow = self._workflow(task)
        if isinstance(task, Reaction) and task.temperature and components.thermochemistry:
            conditions = replace(components.thermochemistry, temperature=task.temperature)
            components = replace(components, thermochemistry=conditions)
        load = Cost(seconds=process_time() - started)
        reaction = _reaction_of(task)
        potential, note = _for_reaction(components.potential, reaction)
        presearch = components.presearch and _for_reaction(components.presearch, reaction)[0]
        for each in filter(None, (potential, presearch)):
            each.cores = self.cores
        with one_thread():
            result = workflow(replace(components, potential=potential, presearch=presearch))
        notes = (Note(note), *result.tagged_notes) if note else result.tagged_notes
        cost = {**result.cost, "load": load}
        return replace(result, reaction=reaction, tagged_notes=notes, cost=cost)

    def _workflow(self, task: Task) -> Callable[[Components], Result]:
        """Imported here, as that is slow and a batch's driver never needs it."""
        import_module("saddlepath.pipeline")  # so that it counts as `load`
        if isinstance(task, Result):
            return partial(self._lift, task, task.reaction)
        return partial(self._search, task)

    def _search(self, reaction: Reaction, components: Components) -> Result:
        from saddlepath.pipeline import solve

        presearch, settings = components.presearch, (self.config.search, self.config.conformers)
        if presearch is None or (system := covered(presearch, reaction.system)) is None:
            return solve(reaction, components, *settings)
        cheap = replace(
            components, potential=presearch, corrector=None, presearch=None, on_best=None
        )
        earlier = solve(replace(reaction, system=system), cheap, *settings)
        result = self._lift(earlier, reaction, components)
        spent = sum(earlier.cost.values(), result.cost["presearch"])
        cost = {**result.cost, "presearch": spent}
        return replace(result, presearch_level=earlier.level, cost=cost)

    def _lift(self, earlier: Result, reaction: Reaction, components: Components) -> Result:
        from saddlepath.levels.single_points import single_points
        from saddlepath.refinement import refine

        if self.config.single_points:
            return single_points(earlier, reaction.system.solvent, components)
        return refine(earlier, reaction, components, self.config.search)

    def answer(
        self,
        task: Task,
        on_call: Callable[[], None] = lambda: None,
        on_stage: Callable[[str], None] = lambda _: None,
        on_best: Callable[[Result], None] | None = None,
        species: SpeciesStore | None = None,
    ) -> Result:
        """As `solve`, but whatever goes wrong becomes a `failed` result.

        `on_call` is called each time that a potential has answered.
        """
        meter, presearch = Meter(self.components.potential, on_call), self.components.presearch
        cheap = Meter(presearch, on_call) if presearch else None
        components = replace(
            self.components,
            potential=meter,
            presearch=cheap,
            species=species or self.components.species,
            on_stage=on_stage,
            on_best=on_best,
        )
        try:
            self.check(task)
            return self._solve(task, components)
        except SaddlepathError as error:
            reason = str(error)
        except Exception as error:  # a plugin can raise anything
            reason = unexpected(error)
        before = sum(each.calls for each in cheap.cost.values()) if cheap else 0
        cost = {**meter.cost, "presearch": Cost(before)}
        return replace(self.failure(task, reason), cost=cost)

    def failure(self, task: Task, reason: str) -> Result:
        reaction = _reaction_of(task)
        potential, _ = _for_reaction(self.components.potential, reaction)
        return Result(reaction, "failed", reason, potential.level(reaction.system))


def _for_reaction(potential: Potential, reaction: Reaction) -> tuple[Potential, str | None]:
    """One that covers each molecule too, as a trianion's complex may have a smaller charge."""
    whole, systems = reaction.system, [reaction.system]
    for each in chain(*reaction.fragments):
        numbers = whole.numbers[list(each.atoms)]
        spin = each.multiplicity or lowest_multiplicity(numbers, each.charge)
        with suppress(InputError):
            systems.append(System(numbers, each.charge, spin, whole.solvent))
    for system in systems:
        chosen, note = potential.for_system(system)
        if note:
            return chosen, note
    return potential.for_system(whole)


def unexpected(error: Exception) -> str:
    place = extract_tb(error.__traceback__)[-1]
    return f"unexpected {error!r} in {Path(place.filename).name}, line {place.lineno}"


def _reaction_of(task: Task) -> Reaction:
    return task.reaction if isinstance(task, Result) else task
