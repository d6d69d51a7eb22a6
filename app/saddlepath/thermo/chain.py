"""The free energies and the rate of several steps as a whole, from those of each."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot

import numpy as np

from saddlepath.thermo.options import ROOM_TEMPERATURE, ThermoOptions
from saddlepath.thermo.step import Step, thermochemistry, with_rate
from saddlepath_core.arrays import Array
from saddlepath_core.result import Corrected, Result
from saddlepath_core.units import KCAL_PER_EV


def overall(result: Result, options: ThermoOptions) -> Result:
    """From the reactant over the highest TS, which the steps before it reach in equilibrium.

    There is none if a larger rise starts from an intermediate: that piles up, and no one rate
    constant describes the reaction.
    """
    result = replace(result, thermochemistry=None, corrected=None)
    if not all(step.thermochemistry and step.product_molecules for step in result.steps):
        return result
    own = [Step.of(step) for step in result.steps]
    spans = [Step(own[0].reactants, step.saddle, own[-1].products) for step in own]
    tops = KCAL_PER_EV * np.array([span.barrier(options).free for span in spans])
    floors = tops - KCAL_PER_EV * np.array([step.barrier(options).free for step in own])
    if (highest := _highest(tops, floors)) is not None:
        whole, step = thermochemistry(spans[highest], options), result.steps[highest]
        assert step.thermochemistry is not None
        factor = step.thermochemistry.tunnelling  # a barrier's width is its own step's
        whole = replace(whole, tunnelling=factor, rate=whole.rate * factor / whole.tunnelling)
        result = replace(result, thermochemistry=whole)
        if all(step.corrected for step in result.steps):
            result = replace(
                result, corrected=_corrected(result.steps, spans, tops, floors, options)
            )
    return result


def _highest(tops: Array, floors: Array) -> int | None:
    rises = tops - np.minimum.accumulate(floors)
    return int(tops.argmax()) if rises.max() <= tops.max() - floors[0] else None


def _corrected(
    steps: Sequence[Result],
    spans: Sequence[Step],
    tops: Array,
    floors: Array,
    options: ThermoOptions,
) -> Corrected | None:
    """Each step's correction is added to the low level's profile, whose conformers chain."""
    room = replace(options, temperature=ROOM_TEMPERATURE)
    corrections, at_top, at_end, sigmas = [], [], [], []
    for step in steps:
        high, low, change = step.corrected, Step.of(step).barrier(room), Step.of(step).change(room)
        assert high and change and high.enthalpy_kcal is not None
        corrections.append(high)
        at_top.append(high.barrier_0k_kcal - KCAL_PER_EV * low.zero_point)
        at_end.append(high.enthalpy_kcal - KCAL_PER_EV * change.enthalpy)
        sigmas.append(high.enthalpy_sigma_kcal or 0.0)
    before = np.cumsum([0, *at_end[:-1]])
    if (k := _highest(tops + before + at_top, floors + before)) is None:
        return None
    low, change = spans[k].barrier(room), spans[k].change(room)
    assert change is not None
    barrier = float(KCAL_PER_EV * low.zero_point + before[k] + at_top[k])
    whole = Corrected(
        level=corrections[k].level,
        barrier_0k_kcal=barrier,
        sigma_kcal=hypot(corrections[k].sigma_kcal, *sigmas[:k]),
        reverse_barrier_0k_kcal=barrier - KCAL_PER_EV * change.zero_point - sum(at_end),
        enthalpy_kcal=KCAL_PER_EV * change.enthalpy + sum(at_end),
        enthalpy_sigma_kcal=hypot(*sigmas),
    )
    whole, factor = with_rate(whole, spans[k], options), corrections[k].tunnelling
    assert whole.rate is not None and whole.tunnelling and factor
    return replace(whole, tunnelling=factor, rate=whole.rate * factor / whole.tunnelling)
