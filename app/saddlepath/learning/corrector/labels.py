"""What a reaction's labels mean."""

from collections.abc import Sequence
from typing import NamedTuple

from saddlepath_core.errors import InputError
from saddlepath_core.interfaces.corrector import Quantity
from saddlepath_core.interfaces.dataset import Entry


class Scheme(NamedTuple):
    """Two labels that train one model: the barrier, and the change from reactant to product."""

    barrier: str
    quantity: Quantity
    change: str
    change_quantity: str
    """A field of `Energies`. The low level's thermal terms make up any difference."""

    def __str__(self) -> str:
        barrier, change = _SYMBOLS[self.quantity], _SYMBOLS[self.change_quantity]
        return f"{self.barrier} as {barrier}‡ and {self.change} as {change}"


_SYMBOLS = {"electronic": "ΔE", "zero_point": "ΔE₀", "enthalpy": "ΔH", "free": "ΔG"}
_SCHEMES = (
    Scheme("barrier_0k_kcal", "zero_point", "enthalpy_kcal", "enthalpy"),
    Scheme("electronic_barrier_kcal", "electronic", "electronic_energy_kcal", "electronic"),
    Scheme("free_barrier_kcal", "free", "free_energy_kcal", "free"),
    # A bare barrier_kcal is electronic in our own output and has zero-point energy in RDB7.
    Scheme("barrier_kcal", "electronic", "reaction_energy_kcal", "electronic"),
    Scheme("barrier_kcal", "zero_point", "enthalpy_kcal", "enthalpy"),
)


def choose_scheme(entries: Sequence[Entry]) -> Scheme:
    keys = {key for entry in entries for key in entry.labels}
    for scheme in _SCHEMES:
        if scheme.barrier in keys and (scheme.change in keys or scheme.barrier != "barrier_kcal"):
            return scheme
    raise InputError(
        "the reactions have no label whose meaning is plain. Name the barrier barrier_0k_kcal "
        "(with zero-point energy), electronic_barrier_kcal or free_barrier_kcal"
    )


def label_problem(entry: Entry, scheme: Scheme) -> str | None:
    """Why the entry cannot be learned from. It may lack the change, but not the barrier."""
    for key in (scheme.barrier, scheme.change):
        if key in entry.unreadable:
            return f"its {key} is {entry.unreadable[key][:40]!r}, which is no number"
    return None if scheme.barrier in entry.labels else f"it has no {scheme.barrier}"
