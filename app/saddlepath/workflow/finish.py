"""The stages after verification: thermochemistry, and the correction to a higher level."""

from dataclasses import replace

from saddlepath.thermo.options import ThermoOptions
from saddlepath.thermo.step import Step, thermochemistry, with_rate
from saddlepath.workflow.components import Components
from saddlepath.workflow.correct import check, correct, with_frequencies
from saddlepath.workflow.meter import Meter
from saddlepath_core.errors import ConvergenceError, UnsupportedError
from saddlepath_core.result import Molecule, Result
from saddlepath_core.vibrations import NOISE_WAVENUMBER

_DIFFUSION_LIMIT = 1e10  # M⁻¹ s⁻¹; collisions in a gas are not much more frequent


def finish(result: Result, components: Components, meter: Meter) -> Result:
    """Adds what the components ask for to a verified result. What cannot be had gets a note."""
    corrector, options = components.corrector, components.thermochemistry
    if result.status != "verified" or not (corrector or options):
        return result
    if not result.reactant_molecules:
        why = "the charges or spins of the reactant's molecules apart could not be told"
        return _noted(result, f"no free energies and no correction: {why}")
    try:
        result = _with_frequencies(result, meter)
        if options:
            result = replace(result, thermochemistry=thermochemistry(Step.of(result), options))
    except ConvergenceError as error:
        return _noted(result, f"no free energies and no correction: {error}")
    finally:
        meter.book("thermochemistry" if options else "correct")
    if corrector:
        step = Step.of(result)
        try:
            check(step, meter, corrector)
            corrected = correct(step, meter, corrector)
            if options:
                corrected = with_rate(corrected, step, options)
            result = replace(result, corrected=corrected)
        except (UnsupportedError, ConvergenceError) as error:
            result = _noted(result, f"the barrier is not corrected: {error}")
        meter.book("correct")
    best = result.corrected or result.thermochemistry
    if best and len(result.reactant_molecules) == 2 and (best.rate or 0) > _DIFFUSION_LIMIT:
        result = _noted(result, "the molecules cannot meet this often: the rate is an upper bound")
    return result


def at_conditions(result: Result, options: ThermoOptions) -> Result:
    """The same result at another temperature or standard state, from its stored frequencies."""
    if result.status != "verified" or not (result.thermochemistry or result.corrected):
        return result
    step = Step.of(result)
    corrected = result.corrected and with_rate(result.corrected, step, options)
    return replace(result, thermochemistry=thermochemistry(step, options), corrected=corrected)


def _with_frequencies(result: Result, meter: Meter) -> Result:
    def measured(molecule: Molecule) -> Molecule:
        _, minimum = with_frequencies(meter, (molecule.system, molecule.minimum))
        return replace(molecule, minimum=minimum)

    result = replace(
        result,
        reactant_molecules=tuple(map(measured, result.reactant_molecules)),
        product_molecules=tuple(map(measured, result.product_molecules)),
    )
    for molecule in (*result.reactant_molecules, *result.product_molecules):
        assert molecule.minimum.wavenumbers is not None
        if (lowest := molecule.minimum.wavenumbers.min(initial=0)) < -NOISE_WAVENUMBER:
            note = f"a molecule has an imaginary mode of {-lowest:.0f}i cm⁻¹, which counts as real"
            result = _noted(result, note)
    return result


def _noted(result: Result, note: str) -> Result:
    return replace(result, notes=(*result.notes, note))
