"""Finishes a result of any status: thermochemistry and the correction, for each verified step."""

from dataclasses import replace
from typing import TypeVar

from saddlepath.thermo.chain import overall
from saddlepath.thermo.options import ThermoOptions
from saddlepath.workflow.components import Components
from saddlepath.workflow.finish import at_conditions, finish
from saddlepath.workflow.meter import Meter
from saddlepath.workflow.separate import separate
from saddlepath_core.result import Result

_Kind = TypeVar("_Kind", bound=Result)


def complete(result: Result, components: Components, meter: Meter) -> Result:
    if not (components.corrector or components.thermochemistry):
        return result
    if result.status != "multistep":
        return _finish(result, components, meter)
    steps: list[Result] = []
    for step in result.steps:
        # An intermediate's frequencies serve both of its steps.
        if steps and steps[-1].product_minimum is step.reactant_minimum:
            molecules = steps[-1].product_molecules or step.reactant_molecules
            step = replace(step, reactant_molecules=molecules)
        steps.append(_finish(step, components, meter))
    result = replace(result, steps=tuple(steps))
    if components.thermochemistry:
        result = overall(result, components.thermochemistry)
    told = (f"step {k}: {note}" for k, step in enumerate(steps, start=1) for note in step.notes)
    return replace(result, notes=(*result.notes, *told))


def with_conditions(result: _Kind, options: ThermoOptions) -> _Kind:
    """At another temperature or standard state, from the stored frequencies."""
    result = replace(result, steps=tuple(with_conditions(step, options) for step in result.steps))
    changed = overall(result, options) if result.steps else at_conditions(result, options)
    return replace(result, thermochemistry=changed.thermochemistry, corrected=changed.corrected)


def _finish(result: Result, components: Components, meter: Meter) -> Result:
    if result.status == "verified" and result.reactant_molecules and not result.product_molecules:
        assert result.product_minimum is not None
        reaction = result.reaction
        stated, bonds = reaction.fragments[1], reaction.bonds[1]
        found = separate(
            reaction.system, result.product_minimum, meter, components.optimizer, stated, bonds
        )
        result = replace(result, product_molecules=found)
    return finish(result, components, meter)
