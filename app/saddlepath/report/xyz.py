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
    saddle = _saddle(result)
    role = "ts" if result.status == "verified" else "unverified_saddle"
    yield _frame(result, saddle.positions, role=role, energy=saddle.energy)


def irc_frames(result: Result) -> Iterator[str]:
    if result.irc is None:
        raise _lacks(result, "IRC")
    for positions, energy in zip(result.irc.frames, result.irc.energies.tolist(), strict=True):
        yield _frame(result, positions, role="irc", energy=energy)


def mode_frames(result: Result) -> Iterator[str]:
    """One swing along the imaginary mode, to be played in a loop."""
    saddle = _saddle(result)
    if saddle.mode is None:
        raise _lacks(result, "imaginary mode")
    mode = saddle.mode.reshape(-1, 3)
    swing = _MODE_AMPLITUDE * mode / np.linalg.norm(mode, axis=1).max()
    for phase in np.linspace(0, 2 * np.pi, _MODE_FRAMES, endpoint=False):
        yield _frame(result, saddle.positions + np.sin(phase) * swing, role="mode")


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
        **({"diradical": "T"} if result.saddle and result.saddle.diradical else {}),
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
