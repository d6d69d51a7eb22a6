"""The whole workflow for one reaction."""

from dataclasses import replace
from itertools import chain

from saddlepath.workflow.components import Components, SearchOptions
from saddlepath.workflow.ladder import guess_rung, rungs
from saddlepath.workflow.meter import Meter
from saddlepath.workflow.paths import choose_method
from saddlepath.workflow.prepare import NoSuchMinimumError, prepare, separate
from saddlepath.workflow.search import Search
from saddlepath_core.arrays import Array
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.geometry.bonds import bond_list, bond_matrix
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Result


def solve(
    reaction: Reaction, components: Components, options: SearchOptions, guess: Array | None = None
) -> Result:
    """Finds and verifies the transition state, starting from `guess` if there is one.

    Raises `UnsupportedError` if the potential does not cover the reaction.
    """
    system = reaction.system
    meter = Meter(components.potential)
    meter.check(system)
    before, after = (bond_matrix(system.numbers, x) for x in (reaction.reactant, reaction.product))
    result = Result(
        reaction,
        "failed",
        "",
        meter.level(system),
        bonds_made=bond_list(after & ~before),
        bonds_broken=bond_list(before & ~after),
        cost=meter.cost,
    )
    try:
        endpoints = prepare(reaction, meter, components.optimizer)
        molecules = separate(endpoints, meter, components.optimizer)
    except NoSuchMinimumError as error:
        return replace(result, status=error.status, reason=str(error))
    except ConvergenceError as error:
        return replace(result, reason=str(error))
    finally:
        meter.book("prepare")

    method, note = choose_method(endpoints.reaction, components.path, components.paths)
    ladder = rungs(endpoints, replace(components, potential=meter), method)
    if guess is not None:
        ladder = chain([guess_rung(endpoints, guess)], ladder)
    search = Search(endpoints, meter, components.optimizer, options)
    verdict = search.run(ladder)
    result = replace(
        result,
        reactant_minimum=endpoints.reactant,
        product_minimum=endpoints.product,
        reactant_molecules=molecules,
        notes=() if note is None else (note,),
        attempts=tuple(search.attempts),
    )
    if verdict is None:
        last = search.attempts[-1].outcome
        return replace(result, reason=f"no try reached a saddle; the last one: {last}")
    result = replace(result, saddle=verdict.saddle, irc=verdict.irc)
    if verdict.problem is not None:
        reason = f"no try found the transition state; the best found {verdict.problem}"
        return replace(result, status="unverified", reason=reason)
    reason = "one imaginary mode, and the IRC joins the reactant and the product"
    return replace(result, status="verified", reason=reason)
