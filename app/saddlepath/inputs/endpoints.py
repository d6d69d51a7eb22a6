"""Two sides become a `Reaction`, or are refused."""

from collections import Counter
from dataclasses import replace

import numpy as np
from ase.data import chemical_symbols

from saddlepath.inputs.options import ReadOptions
from saddlepath.inputs.state import Side, settle_state
from saddlepath.inputs.structure import Structure, check_geometry, too_many_atoms
from saddlepath_core.errors import InputError
from saddlepath_core.geometry.alignment import align
from saddlepath_core.geometry.bonds import bond_matrix
from saddlepath_core.reaction import Reaction, label
from saddlepath_core.solvents import solvent_name
from saddlepath_core.units import ANGSTROM_PER_BOHR

_SAME_POSITION = 0.02  # Å; twice what a file with two decimals can be off by


def make_reaction(name: str, reactant: Side, product: Side, options: ReadOptions) -> Reaction:
    """Each side is one structure, or its molecules, which stay where they are."""
    sides = [_checked(side, options) for side in (reactant, product)]
    start, end = (_joined(side) for side in sides)
    _check_units(start, end)
    try:
        _check_same_atoms(start, end)
        if np.abs(align(end.positions, start.positions) - start.positions).max() < _SAME_POSITION:
            raise InputError("the reactant and the product are the same structure. Give two")
        system, notes = settle_state(sides, options.charge, options.multiplicity)
    except InputError as error:
        sources = " and ".join(dict.fromkeys((start.source, end.source)))
        raise InputError(f"{sources}: {error}") from None
    system = replace(system, solvent=solvent_name(options.solvent))
    unread = (note for side in sides for structure in side for note in structure.notes)
    notes = (*dict.fromkeys(unread), *notes)
    return Reaction(printable(name), system, start.positions, end.positions, notes)


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that it stays one harmless line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _checked(side: Side, options: ReadOptions) -> Side:
    """The side in Å."""
    if (count := sum(len(structure.numbers) for structure in side)) > options.max_atoms:
        raise InputError(f"{side[0].source}: {too_many_atoms(count, options.max_atoms)}")
    if options.bohr:
        side = [replace(each, positions=each.positions * ANGSTROM_PER_BOHR) for each in side]
    for structure in side:
        check_geometry(structure, options.bohr)
    return side


def _joined(side: Side) -> Structure:
    numbers = np.concatenate([structure.numbers for structure in side])
    positions = np.concatenate([structure.positions for structure in side])
    owner = np.repeat(np.arange(len(side)), [len(structure.numbers) for structure in side])
    across = bond_matrix(numbers, positions) & (owner[:, None] < owner)
    if across.any():
        first, second = owner[np.argwhere(across)[0]]
        raise InputError(
            f"{side[first].source} and {side[second].source}: these molecules of one side overlap. "
            "Place them side by side, facing each other as they react"
        )
    return Structure(side[0].source, numbers, positions)


def _check_units(*sides: Structure) -> None:
    """Coordinates in Bohr leave nothing bonded. So do two atoms about to bond, on one side only."""
    unbonded = [side for side in sides if not bond_matrix(side.numbers, side.positions).any()]
    for side in unbonded:
        suspect = len(side.numbers) > 2 or len(unbonded) == len(sides)
        if suspect and bond_matrix(side.numbers, side.positions * ANGSTROM_PER_BOHR).any():
            raise InputError(
                f"{side.source}: no two atoms are bonded, so the coordinates seem to be in Bohr. "
                "Give --bohr if both sides are, or convert them to Å"
            )


def _check_same_atoms(reactant: Structure, product: Structure) -> None:
    before, after = (
        Counter(chemical_symbols[number] for number in side.numbers) for side in (reactant, product)
    )
    if before != after:
        changes = ", ".join(
            f"{after[symbol] - before[symbol]:+d} {symbol}"
            for symbol in sorted(before | after)
            if after[symbol] != before[symbol]
        )
        raise InputError(
            f"the reactant is {reactant.formula} but the product is {product.formula} ({changes}). "
            "Give both sides the same atoms, with any by-product"
        )
    if (swapped := np.flatnonzero(reactant.numbers != product.numbers)).size:
        atom = swapped[0]
        raise InputError(
            f"the atoms are in different orders: the reactant has {label(reactant.numbers, atom)} "
            f"where the product has {label(product.numbers, atom)}. Reorder the product so that "
            "each atom keeps its place"
        )
