"""Samples the reactants and the products on other cores, while the TS is searched for.

A species follows from its key alone, so the result is the same with any number of cores.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from multiprocessing import current_process
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from saddlepath.chem.states import likely_states
from saddlepath.embedding.canonical import drawings
from saddlepath.embedding.poses import MappedReaction
from saddlepath.forking import Fork, can_fork
from saddlepath.job import Job
from saddlepath.meter import Meter
from saddlepath.species.library import species_key, species_level, species_of
from saddlepath_core.arrays import Array
from saddlepath_core.reaction import System
from saddlepath_core.result import Cost
from saddlepath_core.species import Species, SpeciesStore

_Sampled = tuple[list[Species], dict[str, Cost]]


class _Molecule(NamedTuple):
    system: System
    key: str
    positions: Array


@contextmanager
def sampling_ahead(job: Job, mapped: MappedReaction) -> Iterator[Callable[[], object]]:
    """Of the species that the input names beyond doubt, those that are begun within this block
    are in the job's store after it. What it yields samples the others."""
    cores = job.potential.cores
    # Python allows no children to a daemon, such as a worker of `multiprocessing.Pool`.
    able = job.potential.forkable and can_fork() and not current_process().daemon
    if not (job.samples and cores > 1 and able):
        yield lambda: None
        return
    wanted = _missing(job, mapped)
    with ExitStack() as stack:
        queue, forks = stack.enter_context(_shared_queue(wanted)), []
        with suppress(OSError):  # no room for another process
            for _ in wanted[: cores - 1]:
                forks.append(stack.enter_context(closing(Fork(lambda: _apart(job, queue)))))
        stack.enter_context(_sharing_cores(job.potential, forks))
        try:
            yield lambda: _sample(job, queue)
        except Exception:
            _collect(job, forks, queue)  # a failed run reports its cost too
            raise
        _collect(job, forks, queue)


@contextmanager
def _sharing_cores(meter: Meter, forks: list[Fork[_Sampled]]) -> Iterator[None]:
    """The search leaves a core to each fork for as long as that is busy."""
    cores, on_call = meter.cores, meter.on_call

    def share() -> None:
        meter.cores = cores - sum(fork.is_busy() for fork in forks)
        on_call()

    meter.on_call = share
    try:
        yield
    finally:
        meter.cores, meter.on_call = cores, on_call


def _collect(job: Job, forks: Iterable[Fork[_Sampled]], queue: Iterable[_Molecule]) -> None:
    list(queue)  # so that no fork begins another
    for fork in forks:
        job.components.on_stage("sampling the conformers of the molecules")
        if (answer := fork.answer()) is None:
            job.notes.append("a process that sampled conformers died, so its cost is not counted")
            continue
        found, cost = answer
        job.potential.charge(cost)
        for species in found:
            job.components.species.put(species)


@contextmanager
def _shared_queue(molecules: list[_Molecule]) -> Iterator[Iterator[_Molecule]]:
    """Each goes to the process that asks first: a byte in a pipe can be read only once."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0) as places:
        with os.fdopen(writer, "wb") as file:
            file.write(bytes(range(len(molecules))))
        yield (molecules[place] for (place,) in iter(lambda: places.read(1), b""))


def _apart(job: Job, molecules: Iterable[_Molecule]) -> _Sampled:
    """In a fork, which must neither touch the database nor speak to the driver."""
    silent = replace(job.components, species=SpeciesStore(), on_stage=lambda _: None)
    own = Job(silent, job.options, job.conformers)
    own.needs_frequencies, own.potential.cores = job.needs_frequencies, 1
    return _sample(own, molecules), own.potential.cost


def _sample(job: Job, molecules: Iterable[_Molecule]) -> list[Species]:
    found = []
    for each in molecules:
        # If the result needs this molecule, the same error is met again, and reported then.
        with job.stage("conformers"), suppress(Exception):
            job.potential.check(each.system)
            found.append(species_of(job, *each))
    return list(filter(None, found))


def _missing(job: Job, mapped: MappedReaction) -> list[_Molecule]:
    """The largest first. An identity reaction has none, as its sides are not sampled."""
    sides = [_molecules(mapped, *each) for each in enumerate(drawings(mapped))]
    if not sides or sides[0].keys() == sides[1].keys():
        return []
    store, both = job.components.species, (sides[0] | sides[1]).values()
    missing = [m for m in both if not store.get(m.key, species_level(job, m.system))]
    return sorted(missing, key=lambda each: -len(each.positions))


def _molecules(mapped: MappedReaction, side: int, drawing: Chem.Mol) -> dict[str, _Molecule]:
    """By key. Of two enantiomers, the one that is sampled for both."""
    whole, template = mapped.reaction.system, mapped.sides[side].template
    parts = [np.sort(atoms) for atoms in Chem.GetMolFrags(drawing)]
    choices = likely_states(whole, template, parts, mapped.reaction.fragments[side], None)
    if len(choices) != 1:
        return {}
    found, pieces = {}, Chem.GetMolFrags(drawing, asMols=True, sanitizeFrags=False)
    for atoms, state, piece in zip(parts, choices[0], pieces, strict=True):
        system = System(whole.numbers[atoms], *state, whole.solvent)
        settled = not mapped.drawn or _is_one_isomer(piece)
        hands = {species_key(system, each): each for each in (-template[atoms], template[atoms])}
        if (key := min(filter(None, hands), default=None)) and settled:
            found[key] = _Molecule(system, key, hands[key])
    return found


def _is_one_isomer(molecule: Chem.Mol) -> bool:
    """But for its mirror image. Where a SMILES leaves more open, the TS decides."""
    stereo = Chem.FindPotentialStereo(molecule)
    lone_centre = [each.type for each in stereo] == [Chem.StereoType.Atom_Tetrahedral]
    return lone_centre or all(each.specified == Chem.StereoSpecified.Specified for each in stereo)
