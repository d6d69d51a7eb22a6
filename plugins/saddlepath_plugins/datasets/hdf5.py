"""Transition1x (Schreiner et al., 2022) and RGD1 (Zhao et al., 2023)."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
from ase import Atoms

from saddlepath_core.errors import InputError
from saddlepath_core.geometry import bonds
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.dataset import SPLITS, Dataset, Entry
from saddlepath_core.units import EV_PER_HARTREE, KCAL_PER_EV
from saddlepath_plugins.datasets.catalogue import Rgd1Options

_ALL = "data"  # Transition1x's group of every reaction, which its splits repeat
_RGD1_LABELS = {
    "electronic_barrier_kcal": ("TS_E", "R_E"),
    "electronic_energy_kcal": ("P_E", "R_E"),
    "enthalpy_kcal": ("P_H", "R_H"),
    "free_barrier_kcal": ("TS_F", "R_F"),
    "free_energy_kcal": ("P_F", "R_F"),
}


@contextmanager
def _opened(source: Path, layout: str) -> Iterator[h5py.File]:
    try:
        with h5py.File(source, "r") as file:
            yield file
    except (OSError, KeyError, ValueError, AttributeError) as error:
        raise InputError(f"{source}: cannot read this as {layout}: {error}") from None


def _first_group_holds(source: Path, depth: int, key: str) -> bool:
    try:
        with h5py.File(source, "r") as group:
            for _ in range(depth):
                group = group[next(iter(group))]
            return isinstance(group, h5py.Group) and key in group
    except (OSError, StopIteration, TypeError, ValueError, IndexError):
        return False


class Transition1x(Dataset):
    def __init__(self, options: NoOptions) -> None:
        pass

    def recognises(self, source: Path) -> bool:
        return _first_group_holds(source, 3, "transition_state")

    def read(self, source: Path) -> Iterator[Entry]:
        seen = set()
        with _opened(source, "Transition1x") as file:
            for split in (name for name in (*SPLITS, _ALL) if name in file):
                for formula in file[split].values():
                    for name in formula:
                        if name not in seen:
                            seen.add(name)
                            yield self._entry(name, formula[name], None if split == _ALL else split)

    @staticmethod
    def _entry(name: str, reaction: h5py.Group, split: str | None) -> Entry:
        # Each group is a trajectory, and the publisher's loader takes its first frame.
        groups = [reaction[role] for role in ("reactant", "transition_state", "product")]
        reactant, ts, product = (Atoms(g["atomic_numbers"][()], g["positions"][0]) for g in groups)
        start, top, end = (float(g["wB97x_6-31G(d).energy"][0]) * KCAL_PER_EV for g in groups)
        labels = {"electronic_barrier_kcal": top - start, "electronic_energy_kcal": end - start}
        return Entry(name, (reactant,), (product,), ts, split=split, labels=labels)


class Rgd1(Dataset):
    """`RG` and `PG` are unrelaxed complexes in the TS's atom order; energies are in Hartree."""

    def __init__(self, options: Rgd1Options) -> None:
        self._separate = options.molecules

    def recognises(self, source: Path) -> bool:
        return _first_group_holds(source, 1, "TSG")

    def read(self, source: Path) -> Iterator[Entry]:
        beside = self._separate or (source.parent / "RGD1_RPs.h5").exists()
        molecules = _rgd1_molecules(source.parent) if beside else {}
        with _opened(source, "RGD1") as file:
            for name, group in file.items():
                numbers = group["elements"][()]
                whole = [(Atoms(numbers, group[f"{side}G"][()]),) for side in "RP"]
                known = [self._side(group, side, molecules) for side in "RP"]
                reactant, product = (
                    own if own and self._separate else both
                    for own, both in zip(known, whole, strict=True)
                )
                apart = known[0] or _split(*whole[0]), known[1] or _split(*whole[1])
                labels = {
                    label: float(group[top][()] - group[base][()]) * EV_PER_HARTREE * KCAL_PER_EV
                    for label, (top, base) in _RGD1_LABELS.items()
                }
                ts = Atoms(numbers, group["TSG"][()])
                yield Entry(name, reactant, product, ts, labels=labels, molecules=apart)

    @staticmethod
    def _side(group: h5py.Group, side: str, molecules: dict[str, Atoms]) -> tuple[Atoms, ...]:
        """Empty if a molecule is missing, as some are from the published file."""
        names = group[f"{side}smiles"].asstr()[()].split(".")
        return tuple(molecules[n] for n in names) if all(n in molecules for n in names) else ()


def _split(side: Atoms) -> tuple[Atoms, ...]:
    parts = bonds.molecules(bonds.bond_matrix(side.numbers, side.positions))
    return tuple(side[atoms] for atoms in parts)


def _rgd1_molecules(folder: Path) -> dict[str, Atoms]:
    """DFT minima by SMILES."""
    with _opened(folder / "RGD1_RPs.h5", "RGD1's molecules") as file:
        _header, *lines = (folder / "RandP_smiles.txt").read_text(encoding="utf-8").splitlines()
        return {
            smiles: Atoms(file[key]["elements"][()], file[key]["DFTG"][()])
            for smiles, key in map(str.split, filter(str.strip, lines))
            if key in file
        }
