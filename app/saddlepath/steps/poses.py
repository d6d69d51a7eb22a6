"""The poses from which a TS is looked for: the user's own structures, or folded ones."""

from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np

from saddlepath.embedding.canonical import as_pose_of, as_stated, canonical
from saddlepath.embedding.mapped import mapped_reactions, read_sides, with_endpoints
from saddlepath.embedding.poses import STRETCHES, MappedReaction, Pose, around, poses, poses_near
from saddlepath.embedding.rough import relaxed_template, with_settled_centres
from saddlepath.job import Job
from saddlepath.search.endpoints import Endpoints, between_conformers, relax_endpoints
from saddlepath.species.effort import Effort
from saddlepath.species.separate import alone
from saddlepath_core.arrays import Array
from saddlepath_core.geometry.docking import in_contact
from saddlepath_core.reaction import Reaction

_MOST_SAMPLED = 100  # atoms; beyond, a few dozen folds seldom come near the user's own conformer
_PER_MAPPING = 3  # the fewest poses that are ranked
_ENDPOINT_TRIES = 3  # poses whose ends are relaxed, in search of two that are minima


def limit_sampling(job: Job, reaction: Reaction) -> None:
    """Turns it off where it does not apply, with a note if that is not what was asked."""
    if between_conformers(reaction):  # these very conformers are meant
        job.notes += ["no bond changes, so the conformers were used as given"] * bool(
            job.conformers
        )
        job.conformers = 0
    elif job.conformers is None and len(reaction.reactant) > _MOST_SAMPLED:
        why = f"with over {_MOST_SAMPLED} atoms, the conformers were used as given"
        job.notes.append(f"{why}: all energies are theirs. --conformers samples others")
        job.conformers = 0


def mappings_of(job: Job, reaction: Reaction) -> list[MappedReaction]:
    """The reaction under each mapping that ties."""
    with job.stage("prepare", "building the molecules"):
        mappings = mapped_reactions(reaction, read_sides(reaction))
        return list(map(as_stated, mappings)) if job.samples else mappings


class Poses:
    def __init__(self, job: Job, mappings: list[MappedReaction], probe: bool) -> None:
        """`probe` is whether relaxed ends are tested for being saddles."""
        self._job, self._mappings, first = job, mappings, mappings[0]
        self.effort = Effort.of(first.sides[0].bonds | first.sides[1].bonds, job.conformers)
        numbers, ends = first.reaction.system.numbers, first.reaction.ends
        self.placed = [not first.drawn and in_contact(numbers, end) for end in ends]
        """For each side, whether the user has given it with its molecules in contact."""
        self.as_placed = all(self.placed) and not job.samples
        """Whether the user means the path between these very structures."""
        self._probe, self._relaxed = probe, dict[bytes, Endpoints]()
        self._random = np.random.default_rng(0)
        self._refined: dict[tuple[str | None, bytes], tuple[MappedReaction, ...]] = {}
        self._made: dict[float, list[Pose]] = {}

    @cached_property
    def given(self) -> list[Pose]:
        """The user's structures under each mapping, brought into contact."""
        with self._job.stage("prepare"):
            built = (each for each in self._mappings if not each.drawn)
            return [Pose(each, None, with_endpoints(each.reaction).ends, 0.0) for each in built]

    def halfway(self, stretch: float = STRETCHES[0]) -> list[Pose]:
        """The mappings take turns, each with its least strained first."""
        if stretch not in self._made:
            with self._job.stage("prepare", "folding the conformers of the TS"):
                turns = chain(*zip_longest(*self._by_mapping(stretch)))
                most = max(self.effort.ranked, _PER_MAPPING * len(self._mappings))
                self._made[stretch] = list(filter(None, turns))[:most]
        return self._made[stretch]

    def any(self, guess: Array | None = None) -> Pose | None:
        """One that suits the guess, if there is one."""
        if self.given:
            return self.given[0]
        mappings = self._mappings if guess is not None else ()
        suited = (
            pose
            for each in mappings
            for pose in around(each, np.array([guess]), np.zeros(1), self._random)
        )
        return next(chain(suited, chain.from_iterable(map(self.halfway, STRETCHES))), None)

    def lasting(self, ranked: list[Pose]) -> Endpoints:
        """The relaxed ends of the best pose that keeps them, or else those of the best."""
        mapped, best = ranked[0].mapped, ranked[0].ends
        if self.as_placed:
            return self._relax(mapped, mapped.reaction.ends)
        first = self._relax(mapped, best)
        lost = [side for side in (0, 1) if first.is_lost(side)]
        if not lost or first.fall_into_other(0) or first.fall_into_other(1):
            return first
        # A carbene, say, may last only in a conformer that does not face the reaction.
        own = np.array([mapped.sides[k].template if k in lost else best[k] for k in (0, 1)])
        system, atoms = mapped.reaction.system, np.arange(len(best[0]))
        for each in (*ranked[1:_ENDPOINT_TRIES], replace(ranked[0], ends=own)):
            with self._job.stage("prepare"):
                lasts = all(alone(self._job, system, atoms, each.ends[side]) for side in lost)
            if lasts and not (ends := self._relax(each.mapped, each.ends)).lost():
                return ends
        return first

    def ends_of(self, mapped: MappedReaction, reached: Array) -> Endpoints:
        """What an IRC has `reached`, relaxed. Without sampling, the user's own if they last."""
        if any(self.placed) and not self._job.samples:
            given = np.where(np.array(self.placed)[:, None, None], mapped.reaction.ends, reached)
            if not any((ends := self._relax(mapped, given)).falls):
                return ends
        return self._relax(mapped, reached)

    def _relax(self, mapped: MappedReaction, ends: Array) -> Endpoints:
        if (key := ends.tobytes()) not in self._relaxed:
            job, given = self._job, self.as_placed
            self._relaxed[key] = relax_endpoints(job, mapped, ends, self._probe, given)
        return self._relaxed[key]

    def _by_mapping(self, stretch: float) -> list[list[Pose]]:
        if self.given and not self._job.samples:
            return [poses_near(each.mapped, each.ends, stretch) for each in self.given]
        # Mappings that differ in the numbering of like groups alone share their drawing.
        found: dict[MappedReaction, list[Pose]] = {each: [] for each in self._mappings}
        drawings = {each: drawn for each in self._mappings if (drawn := canonical(each))}
        alike = {drawn.smiles: drawn for drawn, _ in drawings.values()}
        batches = max(self.effort.batches // (len(alike) + len(found) - len(drawings)), 1)
        for smiles, drawing in sorted(alike.items(), key=lambda each: each[0] or ""):
            (twin,) = mappings_of(self._job, drawing)
            owners = [(m, places) for m, (own, places) in drawings.items() if own.smiles == smiles]
            for pose in self._folded(twin, batches, stretch)[: self.effort.ranked]:
                if own := next(filter(None, (as_pose_of(m, pose, at) for m, at in owners)), None):
                    found[own.mapped].append(own)
            if not any(found[each] for each, _ in owners):
                drawings = {m: each for m, each in drawings.items() if each[0].smiles != smiles}
        return [found[m] if m in drawings else self._folded(m, batches, stretch) for m in found]

    def _folded(self, mapped: MappedReaction, batches: int, stretch: float) -> list[Pose]:
        if (key := (mapped.reaction.smiles, mapped.order.tobytes())) not in self._refined:
            self._refined[key] = _on_the_surface(self._job, mapped)
        # The second try also takes a metal's ligands as the force field spreads them.
        tries = STRETCHES.index(stretch)
        tried, random = dict.fromkeys(self._refined[key][: tries + 1]), np.random.default_rng(tries)
        return [pose for each in tried for pose in poses(each, batches, random, stretch)]


def _on_the_surface(job: Job, mapped: MappedReaction) -> tuple[MappedReaction, MappedReaction]:
    """A drawing with the potential's own bond lengths: with its metals' polyhedra, and without."""
    if mapped.drawn:
        before, after = (
            relaxed_template(side, mapped.reaction.system, stated, job.potential, job.optimizer)
            for side, stated in zip(mapped.sides, mapped.reaction.fragments, strict=True)
        )
        mapped = replace(mapped, sides=(before, after))
    return with_settled_centres(mapped, job.potential, job.optimizer), mapped
