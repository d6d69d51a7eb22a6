"""Data sets: reactions as they were published, and as training and evaluation use them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ase import Atoms

from saddlepath_core.arrays import Array
from saddlepath_core.reaction import Reaction

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Entry:
    """One published reaction. Its structures need not share an atom order.

    A structure's `info` may hold `charge` and `multiplicity`.
    """

    name: str
    reactant: tuple[Atoms, ...]
    """One structure for the whole side, or one for each molecule."""
    product: tuple[Atoms, ...]
    ts: Atoms | None = None
    irc: Array | None = None
    """(frames, atoms, 3), either way round, in the atom order of `ts` or else of the reactant."""
    split: str | None = None
    """`train`, `val` or `test`, if the publisher chose one."""
    labels: Mapping[str, float] = field(default_factory=dict)
    """Numbers that belong to the reaction. Each key ends in its unit: `barrier_kcal`."""
    molecules: tuple[tuple[Atoms, ...], tuple[Atoms, ...]] | None = None
    """Those of the reactant and the product that the labels are measured from, if they are other
    structures than the two sides above."""
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """Labels that are no number, as they were written."""


@dataclass(frozen=True, eq=False)
class Record:
    """A reaction whose structures share one atom order, though not always one frame."""

    reaction: Reaction
    ts: Array | None = None
    irc: Array | None = None
    """(frames, atoms, 3), from the reactant to the product."""
    split: str | None = None
    labels: Mapping[str, float] = field(default_factory=dict)


class Dataset(ABC):
    """Reads one layout of files."""

    @abstractmethod
    def recognises(self, source: Path) -> bool:
        """Whether this file or folder looks like the layout. Quick, and never raises."""

    @abstractmethod
    def read(self, source: Path) -> Iterator[Entry]:
        """Each reaction once, always in the same order. Raises `InputError` for a bad source."""
