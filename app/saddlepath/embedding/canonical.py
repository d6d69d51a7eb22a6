"""A reaction in a form that does not depend on how it was given.

Sampling is random and never complete. It gives one answer for every spelling, atom order and input
conformer only if it starts from the same drawing each time.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from rdkit import Chem, rdBase

from saddlepath.chem.colours import ALONG_BONDS, colours
from saddlepath.embedding.drawing import drawn_molecules
from saddlepath.embedding.poses import MappedReaction, Pose
from saddlepath.embedding.side import Side
from saddlepath_core.arrays import Indices
from saddlepath_core.geometry.bonds import IS_METAL
from saddlepath_core.reaction import NOT_BUILT, Fragment, Reaction
from saddlepath_registry.database.perception import perceive


def as_stated(mapped: MappedReaction) -> MappedReaction:
    """3D structures with no more stereochemistry than their molecules have. Else the order of a
    file's atoms would choose which of two like groups reacts."""
    if mapped.stated or mapped.reaction.masses is not None or not mapped.reacting.any():
        return mapped
    if not (drawn := drawings(mapped)):
        return mapped
    before, after = map(_without_prochirality, mapped.sides, drawn)
    return replace(mapped, sides=(before, after), stated=True)


def _without_prochirality(side: Side, drawing: Chem.Mol) -> Side:
    marked = np.array([bool(atom.GetChiralTag()) for atom in drawing.GetAtoms()])
    kinds = colours(side.numbers, side.bonds.astype(int), ALONG_BONDS)
    alike = (kinds[:, None] == kinds) & ~np.eye(len(kinds), dtype=bool)
    twins = alike[side.axes[:, [0, 3]]] & side.bonds[side.axes[:, [1, 2]]]
    centres, axes = marked[side.centres[:, 0]], ~twins.any(axis=(1, 2))
    side = replace(side, centres=side.centres[centres], hands=side.hands[centres])
    return replace(side, axes=side.axes[axes], turns=side.turns[axes])


def canonical(mapped: MappedReaction) -> tuple[Reaction, Indices] | None:
    """Its drawing in a canonical atom order and direction, and where each of its atoms stands.

    None with a metal, and where the 3D structures show no Lewis structure.
    """
    if not (sides := mapped.stated and drawings(mapped)):
        return None
    with rdBase.BlockLogs():
        return min((_one_way(mapped, sides, way) for way in (1, -1)), key=lambda each: each[0])[1:]


def _one_way(
    mapped: MappedReaction, sides: list[Chem.Mol], way: int
) -> tuple[tuple[bytes, str], Reaction, Indices]:
    """With its rank first. The bonds alone decide that and the order, so that another resonance
    form or one more stereo mark starts from the same random numbers."""
    system, sides = mapped.reaction.system, sides[::way]
    charges = np.array([[atom.GetFormalCharge() for atom in side.GetAtoms()] for side in sides])
    first, second = (side.bonds for side in mapped.sides[::way])
    graph = first + 2 * second
    order = _canonical_order(system.numbers, graph, 10 * charges[0] + charges[1])
    rank = (graph + np.diag(system.numbers))[np.ix_(order, order)].tobytes()
    sides, places = [Chem.RenumberAtoms(side, order.tolist()) for side in sides], order.argsort()
    spins = [
        {tuple(sorted(places[list(each.atoms)].tolist())): each.multiplicity for each in stated}
        for stated in mapped.reaction.fragments[::way]
    ]
    before, after = map(_fragments, sides, spins)
    own, smiles = replace(system, numbers=system.numbers[order]), ">>".join(map(_written, sides))
    drawn = Reaction(mapped.reaction.name, own, NOT_BUILT, NOT_BUILT, smiles=smiles)
    return (rank, smiles), replace(drawn, fragments=(before, after)), places


def as_pose_of(mapped: MappedReaction, pose: Pose, places: Indices) -> Pose | None:
    """A pose of the canonical drawing, in the reaction's own numbering if it can be."""
    assert pose.halfway is not None
    if (match := mapped.match(ends := pose.ends[:, places])) is None:
        return None
    ends = match.apply(ends[::-1] if match.backward else ends)
    return Pose(mapped, match.apply(pose.halfway[places]), ends, pose.strain)


def drawings(mapped: MappedReaction) -> list[Chem.Mol]:
    """Of both sides, or of neither."""
    reaction, found = mapped.reaction, []
    if IS_METAL[reaction.system.numbers].any():
        return []
    with rdBase.BlockLogs(), suppress(RuntimeError, ValueError):  # RDKit's, for odd valences
        if mapped.drawn and reaction.smiles:
            reactant, product = drawn_molecules(reaction.smiles)
            return [reactant, Chem.RenumberAtoms(product, mapped.order.tolist())]
        for side, end, stated in zip(mapped.sides, reaction.ends, reaction.fragments, strict=True):
            states = {each.atoms: (each.charge, each.multiplicity) for each in stated}
            molecule = perceive(reaction.system, end, states)
            if molecule and np.array_equal(Chem.GetAdjacencyMatrix(molecule), side.bonds):
                found.append(molecule)
    return found if len(found) == 2 else []


def _canonical_order(kinds: Indices, graph: Indices, charges: Indices) -> Indices:
    """Of atoms that a symmetry exchanges, the most negative is set apart, until none is left."""
    while True:
        kinds = colours(kinds, graph, ALONG_BONDS)
        values, first, counts = np.unique(kinds, return_index=True, return_counts=True)
        if len(values) == len(kinds):
            return first
        tied = np.flatnonzero(kinds == values[(counts > 1).argmax()])
        kinds[tied[charges[tied].argmin()]] += 1


def _fragments(side: Chem.Mol, spins: dict[tuple[int, ...], int | None]) -> tuple[Fragment, ...]:
    return tuple(
        Fragment(
            atoms, sum(side.GetAtomWithIdx(i).GetFormalCharge() for i in atoms), spins.get(atoms)
        )
        for atoms in (tuple(sorted(part)) for part in Chem.GetMolFrags(side))
    )


def _written(side: Chem.Mol) -> str:
    for atom in side.GetAtoms():
        atom.SetAtomMapNum(atom.GetIdx() + 1)
    return Chem.MolToSmiles(side)
