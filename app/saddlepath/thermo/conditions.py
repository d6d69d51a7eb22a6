"""A result at another temperature or standard state, from its stored frequencies."""

from dataclasses import replace
from typing import TypeVar

from saddlepath.thermo.chain import overall
from saddlepath.thermo.options import ThermoOptions
from saddlepath.thermo.step import Step, thermochemistry, with_rate
from saddlepath_core.result import Result

_Kind = TypeVar("_Kind", bound=Result)


def at_conditions(result: _Kind, options: ThermoOptions) -> _Kind:
    if result.steps:
        result = replace(result, steps=tuple(at_conditions(each, options) for each in result.steps))
        whole = overall(result, options)
        return replace(result, thermochemistry=whole.thermochemistry, corrected=whole.corrected)
    measured = [molecule.minimum.wavenumbers is not None for molecule in result.reactant_molecules]
    if result.status != "verified" or not any(measured):
        return result
    step = Step.of(result)
    corrected = result.corrected and with_rate(result.corrected, step, options)
    return replace(result, thermochemistry=thermochemistry(step, options), corrected=corrected)
