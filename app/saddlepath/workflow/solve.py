"""The whole workflow for one reaction."""

from dataclasses import replace
from itertools import chain

from numpy.linalg import LinAlgError

from saddlepath.workflow.components import Components, SearchOptions
from saddlepath.workflow.finish import finish
from saddlepath.workflow.ladder import guess_rung, rungs
from saddlepath.workflow.meter import Meter
from saddlepath.workflow.paths import choose_method
from saddlepath.workflow.prepare import NoSuchMinimumError, prepare
from saddlepath.workflow.search import Search
from saddlepath.workflow.separate import separate
from saddlepath_core.errors import ConvergenceError
from saddlepath_core.geometry.bonds import bond_list
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Result


def solve(reaction: Reaction, components: Components, options: SearchOptions) -> Result:
    """Finds and verifies the transition state, starting from the reaction's guess if it has one.

    Raises `UnsupportedError` if the potential does not cover the reaction.
    """
    system = reaction.system
    meter = Meter(components.potential)
    meter.check(system)
    before, after = reaction.bonds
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
        molecules = separate(system, endpoints.reactant, meter, components.optimizer)
    except NoSuchMinimumError as error:
        return replace(result, status=error.status, reason=str(error))
    except (ConvergenceError, LinAlgError) as error:
        return replace(result, reason=str(error))
    finally:
        meter.book("prepare")

    method, note = choose_method(endpoints.reaction, components.path, components.paths)
    ladder = rungs(endpoints, replace(components, potential=meter), method)
    if reaction.guess is not None:
        ladder = chain([guess_rung(endpoints, reaction.guess)], ladder)
    search = Search(endpoints, meter, components.optimizer, options)
    verdict = search.run(ladder)
    result = replace(
        result,
        reactant_minimum=endpoints.reactant,
        product_minimum=endpoints.product,
        reactant_molecules=molecules,
        notes=endpoints.notes if note is None else (*endpoints.notes, note),
        attempts=tuple(search.attempts),
    )
    if verdict is None:
        last = search.attempts[-1].outcome
        return replace(result, reason=f"no try reached a saddle; the last one: {last}")
    result = replace(result, saddle=verdict.saddle, irc=verdict.irc)
    if verdict.problem is not None:
        reason = f"no try found the transition state; the best found {verdict.problem}"
        return replace(result, status="unverified", reason=reason)
    for name, minimum in (("reactant", endpoints.reactant), ("product", endpoints.product)):
        if verdict.saddle.energy <= minimum.energy:
            note = f"the TS lies below the {name}, which is not the conformer or complex it joins"
            result = replace(result, notes=(*result.notes, note))
    reason = "one imaginary mode, and the IRC joins the reactant and the product"
    return finish(replace(result, status="verified", reason=reason), components, meter)
