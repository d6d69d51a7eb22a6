"""The thermochemistry of one elementary step. It needs no gradient, only stored frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from saddlepath.thermo.options import ThermoOptions
from saddlepath.thermo.qrrho import Energies, energies
from saddlepath.thermo.rates import eckart, eyring, rate_unit
from saddlepath_core.reaction import System
from saddlepath_core.result import Corrected, Molecule, Result, StationaryPoint, Thermochemistry
from saddlepath_core.units import KCAL_PER_EV

Species = tuple[System, StationaryPoint]


@dataclass(frozen=True, eq=False)
class Step:
    """A saddle, and the molecules of each side apart. The products may be unknown."""

    reactants: Sequence[Species]
    saddle: Species
    products: Sequence[Species] = ()

    @classmethod
    def of(cls, result: Result) -> Self:
        def species(molecules: Sequence[Molecule]) -> list[Species]:
            return [(molecule.system, molecule.minimum) for molecule in molecules]

        assert result.saddle is not None
        saddle = result.reaction.system, result.saddle
        return cls(species(result.reactant_molecules), saddle, species(result.product_molecules))

    @property
    def species(self) -> list[Species]:
        return [*self.reactants, self.saddle, *self.products]

    def barrier(self, options: ThermoOptions) -> Energies:
        return _rise(self.reactants, [self.saddle], options)

    def change(self, options: ThermoOptions) -> Energies | None:
        return _rise(self.reactants, self.products, options) if self.products else None


def _rise(start: Sequence[Species], end: Sequence[Species], options: ThermoOptions) -> Energies:
    molar = options.molar(start[0][0].solvent)
    before, after = (
        np.sum([energies(*each, options.temperature, molar) for each in side], axis=0)
        for side in (start, end)
    )
    return Energies(*(after - before).tolist())


def thermochemistry(step: Step, options: ThermoOptions) -> Thermochemistry:
    barrier, change = step.barrier(options), step.change(options)
    reverse = barrier.zero_point - change.zero_point if change else 0.0
    tunnelling, rate = _rate(step, options, barrier.free, barrier.zero_point, reverse)
    return Thermochemistry(
        temperature_k=options.temperature,
        standard_state="1 M" if options.molar(step.saddle[0].solvent) else "1 atm",
        barrier_0k_kcal=barrier.zero_point * KCAL_PER_EV,
        enthalpy_barrier_kcal=barrier.enthalpy * KCAL_PER_EV,
        free_barrier_kcal=barrier.free * KCAL_PER_EV,
        enthalpy_kcal=change.enthalpy * KCAL_PER_EV if change else None,
        free_energy_kcal=change.free * KCAL_PER_EV if change else None,
        tunnelling=tunnelling,
        rate=rate,
        rate_unit=rate_unit(len(step.reactants)),
    )


def with_rate(corrected: Corrected, step: Step, options: ThermoOptions) -> Corrected:
    """Adds the low level's Δ(G − E − ZPE) to ΔE₀‡, so that zero-point energy counts once."""
    low, forward = step.barrier(options), corrected.barrier_0k_kcal / KCAL_PER_EV
    free = forward + low.free - low.zero_point
    reverse = (corrected.reverse_barrier_0k_kcal or 0) / KCAL_PER_EV
    tunnelling, rate = _rate(step, options, free, forward, reverse)
    return replace(
        corrected, free_barrier_kcal=free * KCAL_PER_EV, tunnelling=tunnelling, rate=rate
    )


def _rate(
    step: Step, options: ThermoOptions, free: float, forward: float, reverse: float
) -> tuple[float, float]:
    """The transmission coefficient, and the rate with it. An unknown reverse barrier is 0."""
    system, saddle = step.saddle
    assert saddle.wavenumbers is not None
    temperature, tunnelling = options.temperature, 1.0
    if options.tunnelling:
        tunnelling = eckart(forward, reverse, -float(saddle.wavenumbers[0]), temperature)
    molar = options.molar(system.solvent)
    return tunnelling, tunnelling * eyring(free, temperature, len(step.reactants), molar)
