"""Each molecule is sampled once, as a species, whichever reaction it stands in.

A species is built from its key, and not from the structure that asked for it. So no result depends
on which reaction met it first.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from rdkit import Chem, rdBase

from saddlepath.chem.equivalent_atoms import untangling
from saddlepath.chem.identity import Match, Placement, isomer_matches
from saddlepath.chem.wording import formula
from saddlepath.embedding.drawing import drawn_molecule
from saddlepath.embedding.shapes import SAME_OPTIMIZED, Shapes
from saddlepath.job import Job
from saddlepath.species.conformers import conformers_of, ensemble
from saddlepath.species.minima import GAIN, NUMERICAL_ERRORS, checked, relax
from saddlepath_core.arrays import Array
from saddlepath_core.geometry.bonds import bond_matrix
from saddlepath_core.reaction import System
from saddlepath_core.result import Molecule, StationaryPoint
from saddlepath_core.species import Species
from saddlepath_registry.database.perception import perceive


def species_key(system: System, positions: Array) -> str | None:
    """Its canonical SMILES and its multiplicity. None if no Lewis structure can be told."""
    with rdBase.BlockLogs(), suppress(RuntimeError, ValueError):  # RDKit's, for odd valences
        if (molecule := perceive(system, positions, {})) is not None:
            # Read again, it keeps only those hydrogens that tell an imine's E from its Z.
            read = Chem.MolFromSmiles(Chem.MolToSmiles(molecule))
            return f"{Chem.MolToSmiles(read)} {system.multiplicity}" if read else None
    return None


def with_conformers(job: Job, molecule: Molecule, *met: StationaryPoint) -> Molecule:
    """With the conformers of its species. Its own, or one that was `met`, joins them if lower."""
    system, own = molecule.system, min((molecule.minimum, *met), key=lambda each: each.energy)
    key = species_key(system, own.positions)
    species = species_of(job, system, key, own.positions) if key else None
    match = (
        _match(species.system, species.conformers[0], system, own.positions) if species else None
    )
    if species is None or match is None:
        conformers, key = _sampled(job, system, own), None
        match = Match(np.arange(len(system.numbers)), False, False)
    else:  # a key does not tell the hand of an allene
        conformers, key = list(species.conformers), None if match.mirrored else key
    order = match.order[
        untangling(system.numbers, own.positions, match.apply(conformers[0].positions))
    ]
    match, target = replace(match, order=order), molecule.minimum.positions
    conformers = [Placement(each.positions, target, match).point(each) for each in conformers]
    if own.energy < conformers[0].energy - GAIN:
        own = checked(job, system, Placement(own.positions, target).point(own))
        conformers = _distinct(system, [own, *conformers])
    lowest, *others = conformers
    return Molecule(molecule.atoms, system, lowest, tuple(others), key, order if key else None)


def species_level(job: Job, system: System) -> str:
    level = job.potential.level(system)
    if system.solvent and system.solvent not in level:  # a plugin may leave it out
        level += f" in {system.solvent}"
    return f"{level}, {job.conformers} conformers" if job.conformers else level


def species_of(job: Job, system: System, key: str, positions: Array) -> Species | None:
    """None if the structure that is built from the key does not last, or is another isomer."""
    level, store = species_level(job, system), job.components.species
    if known := store.get(key, level):
        if not job.needs_frequencies or known.conformers[0].wavenumbers is not None:
            return known
        lowest, *others = known.conformers
        found = replace(known, conformers=(checked(job, known.system, lowest), *others))
    elif (image := species_key(system, -positions) or key) < key:
        # Enantiomers are sampled as one, so that their energies are the very same.
        if (other := species_of(job, system, image, -positions)) is None:
            return None
        mirrored = (replace(each, positions=-each.positions) for each in other.conformers)
        found = replace(other, key=key, conformers=tuple(mirrored))
    else:
        side = drawn_molecule(key.split()[0])
        own = replace(system, numbers=side.numbers)
        try:
            start = relax(job.potential, job.optimizer, own, side.template, probe=None)
        except NUMERICAL_ERRORS:
            return None
        if _match(own, start, system, positions) is None:
            return None
        found = Species(key, level, own, tuple(_sampled(job, own, start)))
    store.put(found)
    return found


def _sampled(job: Job, system: System, start: StationaryPoint) -> list[StationaryPoint]:
    """Only the lowest is checked for being a saddle, and has frequencies if they are needed."""
    job.components.on_stage(f"sampling the conformers of {formula(system.numbers)}")
    lowest, *others = conformers_of(job, system, start)
    return _distinct(system, [checked(job, system, lowest), *others])


def _distinct(system: System, conformers: list[StationaryPoint]) -> list[StationaryPoint]:
    bonds = bond_matrix(system.numbers, conformers[0].positions)
    seen = Shapes(system.numbers, bonds, SAME_OPTIMIZED)
    return ensemble([each for each in conformers if seen.add(each.positions)])


def _match(own: System, point: StationaryPoint, system: System, positions: Array) -> Match | None:
    """What takes a point in its `own` atom order to that isomer, mirrored only if need be."""
    alike = own.numbers.argsort(kind="stable")[system.numbers.argsort(kind="stable").argsort()]
    mirrored = None
    for match in isomer_matches(system.numbers, positions, point.positions[alike]):
        if not (match := replace(match, order=alike[match.order])).mirrored:
            return match
        mirrored = mirrored or match
    return mirrored
