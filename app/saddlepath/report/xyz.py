"""Structures as extended xyz. `ase.io` would take longer to import than most commands to run."""

import re
from collections.abc import Iterator

import numpy as np
from ase.data import chemical_symbols

from saddlepath_core.arrays import Array, Indices
from saddlepath_core.errors import InputError
from saddlepath_core.result import Result, StationaryPoint

_MODE_FRAMES = 20
_MODE_AMPLITUDE = 0.3  # Å, for the atom that moves most: easy to see, and short of a reaction


def format_frame(numbers: Indices, positions: Array, /, **info: object) -> str:
    """One frame, with `info` on its comment line."""
    pairs = "".join(f"{key}={_value(value)} " for key, value in info.items())
    atoms = (
        f"{chemical_symbols[number]:<2} {x:z15.8f} {y:z15.8f} {z:z15.8f}\n"
        for number, (x, y, z) in zip(numbers.tolist(), positions.tolist(), strict=True)
    )
    return f'{len(numbers)}\nProperties=species:S:1:pos:R:3 {pairs}pbc="F F F"\n{"".join(atoms)}'


def ts_frames(result: Result) -> Iterator[str]:
    for step, place in _steps(result):
        saddle = _saddle(step)
        role = "ts" if step.status == "verified" else "unverified_saddle"
        yield _frame(step, saddle.positions, role=role, **place, energy=saddle.energy)


def minima_frames(result: Result) -> Iterator[str]:
    """The reactant, each intermediate and the product, as far as they are minima."""
    between = [("intermediate", step.product_minimum) for step in result.steps[:-1]]
    minima = [("reactant", result.reactant_minimum), *between, ("product", result.product_minimum)]
    if not any(minimum for _, minimum in minima):
        raise _lacks(result, "minima")
    for role, minimum in minima:
        if minimum is not None:
            yield _frame(result, minimum.positions, role=role, energy=minimum.energy)


def irc_frames(result: Result) -> Iterator[str]:
    """Each step's IRC, or the path of a barrierless reaction."""
    for step, place in _steps(result):
        role, profile = ("path", step.path) if step.path else ("irc", step.irc)
        if profile is None:
            raise _lacks(step, "IRC")
        for positions, energy in zip(profile.frames, profile.energies.tolist(), strict=True):
            yield _frame(step, positions, role=role, **place, energy=energy)


def mode_frames(result: Result) -> Iterator[str]:
    """One swing along each step's imaginary mode, to be played in a loop."""
    for step, place in _steps(result):
        saddle = _saddle(step)
        if saddle.mode is None:
            raise _lacks(step, "imaginary mode")
        mode = saddle.mode.reshape(-1, 3)
        swing = _MODE_AMPLITUDE * mode / np.linalg.norm(mode, axis=1).max()
        for phase in np.linspace(0, 2 * np.pi, _MODE_FRAMES, endpoint=False):
            yield _frame(step, saddle.positions + np.sin(phase) * swing, role="mode", **place)


def _steps(result: Result) -> list[tuple[Result, dict[str, int]]]:
    numbered = [(step, {"step": number}) for number, step in enumerate(result.steps, start=1)]
    return numbered or [(result, {})]


def _frame(result: Result, positions: Array, **info: object) -> str:
    system = result.reaction.system
    return format_frame(
        system.numbers,
        positions,
        reaction=result.reaction.name,
        **info,
        charge=system.charge,
        multiplicity=system.multiplicity,
        status=result.status,
        level=result.level,
        **({"diradical": "T"} if result.diradical else {}),
    )


def _saddle(result: Result) -> StationaryPoint:
    if result.saddle is None:
        raise _lacks(result, "saddle")
    return result.saddle


def _lacks(result: Result, what: str) -> InputError:
    return InputError(f"{result.reaction.name} has no {what}: {result.status}, {result.reason}")


def _value(value: object) -> str:
    if isinstance(value, float):
        return str(round(float(value), 8))
    text = str(value)
    if re.fullmatch(r"[\w.+-]+", text):
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
