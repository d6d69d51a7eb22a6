"""The whole workflow for one reaction."""

from dataclasses import replace
from itertools import chain, dropwhile, takewhile, tee

from numpy.linalg import LinAlgError

from saddlepath.workflow import outcomes
from saddlepath.workflow.approach import approach, half_bonded
from saddlepath.workflow.complete import complete
from saddlepath.workflow.components import Components, SearchOptions
from saddlepath.workflow.ladder import guess_rung, rungs
from saddlepath.workflow.meter import Meter
from saddlepath.workflow.multistep import ChainSearch
from saddlepath.workflow.paths import choose_method
from saddlepath.workflow.prepare import Endpoints, NoSuchMinimumError, prepare
from saddlepath.workflow.search import Search
from saddlepath.workflow.wording import SIDES
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.interfaces.optimizer import Optimizer
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Result


def solve(reaction: Reaction, components: Components, options: SearchOptions) -> Result:
    """Finds and verifies the transition state, starting from the reaction's guess if it has one.

    Raises `UnsupportedError` if the potential does not cover the reaction.
    """
    meter, optimizer = Meter(components.potential), components.optimizer
    meter.check(reaction.system)
    result = replace(outcomes.blank(reaction, meter), cost=meter.cost)
    stage = "prepare"
    try:
        try:
            endpoints = _prepare(reaction, meter, optimizer)
        except NoSuchMinimumError as error:
            return outcomes.without_minimum(result, error, meter, optimizer)
        result = outcomes.prepared(result, endpoints, meter, optimizer)
        meter.book(stage)
        stage = "search"
        return complete(_search(result, endpoints, components, options, meter), components, meter)
    except (ConvergenceError, LinAlgError) as error:
        return replace(result, reason=str(error))
    finally:
        meter.book(stage)


def _prepare(reaction: Reaction, meter: Meter, optimizer: Optimizer) -> Endpoints:
    """Molecules that react when relaxed may only have been placed too close."""
    try:
        return prepare(reaction, meter, optimizer)
    except NoSuchMinimumError as error:
        if error.minima.count(None) != 1:
            raise
        side = error.minima.index(None)
        if half_bonded(reaction, side):
            raise
        met = approach(reaction, side, meter, optimizer)
        if met.path is not None:
            raise NoSuchMinimumError("barrierless", _falls(side), error.minima, met.path) from None
        if met.complex is None:
            raise
    ends = reaction.ends
    ends[side] = met.complex
    endpoints = prepare(replace(reaction, reactant=ends[0], product=ends[1]), meter, optimizer)
    note = (
        f"the {SIDES[side]}'s molecules reacted as they were placed, and were placed further apart"
    )
    return replace(endpoints, notes=(*endpoints.notes, note))


def _search(
    result: Result,
    endpoints: Endpoints,
    components: Components,
    options: SearchOptions,
    meter: Meter,
) -> Result:
    """One step by the likely methods; then no barrier, several steps, and the other methods."""
    reaction, optimizer = endpoints.reaction, components.optimizer
    method, note = choose_method(reaction, components.path, components.paths)
    if note:
        result = outcomes.noted(result, note)
    ladder = rungs(endpoints, replace(components, potential=meter), method)
    if reaction.guess is not None:
        ladder = chain([guess_rung(endpoints, reaction.guess)], ladder)
    search = Search(endpoints, meter, optimizer, options)
    if not options.max_step_attempts:
        return outcomes.single_step(result, search.run(ladder), search.attempts)

    likely, ladder = tee(ladder)
    verdict = search.run(takewhile(lambda rung: not rung.last_resort, likely))
    ladder = dropwhile(lambda rung: not rung.last_resort, ladder)
    if verdict and verdict.problem is None:
        return outcomes.single_step(result, verdict, search.attempts)
    side = int(endpoints.product.energy > endpoints.reactant.energy)
    if path := approach(reaction, side, meter, optimizer).path:
        minima = [endpoints.reactant, None] if side else [None, endpoints.product]
        fall = NoSuchMinimumError("barrierless", _falls(side), minima, path)
        note = f"no TS was found from the {SIDES[side]}'s given complex, which lies off this path"
        result = outcomes.noted(replace(result, attempts=tuple(search.attempts)), note)
        return outcomes.without_minimum(result, fall, meter, optimizer)

    steps = ChainSearch(search, components)
    while not (links := steps.run()) and search.has_tries_left:
        verdict = search.run([next(ladder)])
        if verdict and verdict.problem is None:
            break
    attempts = [*search.attempts, *steps.attempts]
    if not links:
        return outcomes.single_step(result, verdict, attempts)
    result = outcomes.chained(result, links, attempts, meter, optimizer)
    meter.book("prepare")
    return result


def _falls(side: int) -> str:
    return (
        f"from afar, the {SIDES[side]}'s molecules fall into the {SIDES[1 - side]} with no maximum"
    )
