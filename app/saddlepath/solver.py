"""A config made ready for work, in one process."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from time import process_time
from traceback import extract_tb

import numpy as np
from ase import Atoms

from saddlepath.assembly import build_components, build_paths
from saddlepath.config import Config
from saddlepath.threads import one_thread
from saddlepath.workflow.components import Components, SearchOptions
from saddlepath.workflow.meter import Meter
from saddlepath.workflow.paths import predict
from saddlepath_core.errors import InputError, SaddlepathError, UnsupportedError
from saddlepath_core.geometry.docking import dock, in_contact
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Cost, Result

_MOST_IMAGES = 10_000

Workflow = Callable[[Reaction, Components, SearchOptions], Result]


class Solver:
    """Finds transition states. The CPU time from `started` to its first reaction is `load`."""

    def __init__(self, config: Config, started: float = 0.0) -> None:
        self.config = config
        self.components = build_components(config)
        self._started: float | None = started

    def check(self, reaction: Reaction) -> None:
        try:
            self.components.potential.check(reaction.system)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"{reaction.name}: {error}. Change the input, or --set another potential"
            ) from None

    def solve(self, reaction: Reaction) -> Result:
        return self._solve(reaction, self.components)

    def _solve(self, reaction: Reaction, components: Components) -> Result:
        started, self._started = process_time() if self._started is None else self._started, None
        workflow = self._workflow(reaction)
        load = Cost(seconds=process_time() - started)
        with one_thread():
            result = workflow(reaction, components, self.config.search)
        return replace(result, cost={**result.cost, "load": load})

    def _workflow(self, reaction: Reaction) -> Workflow:
        """Imported here, as that is slow and a batch's driver never needs it."""
        if not (reaction.smiles or reaction.other_mappings or self.config.conformers):
            from saddlepath.workflow.solve import solve

            return solve
        from saddlepath.conformers.explore import explore

        if reaction.smiles:
            import_module("saddlepath.conformers.drawing")  # so that RDKit counts as `load`
        return partial(explore, conformers=self.config.conformers)

    def answer(self, reaction: Reaction) -> Result:
        """As `solve`, but whatever goes wrong becomes a `failed` result."""
        meter = Meter(self.components.potential)
        try:
            self.check(reaction)
            return self._solve(reaction, replace(self.components, potential=meter))
        except SaddlepathError as error:
            reason = str(error)
        except Exception as error:  # a plugin can raise anything
            place = extract_tb(error.__traceback__)[-1]
            reason = f"unexpected {error!r} in {Path(place.filename).name}, line {place.lineno}"
        meter.book("search")  # the stage is no longer known
        return replace(self.failure(reaction, reason), cost=meter.cost)

    def failure(self, reaction: Reaction, reason: str) -> Result:
        return Result(reaction, "failed", reason, self.components.potential.level(reaction.system))


class Predictor:
    """Predicts paths, and never loads a potential."""

    def __init__(self, config: Config, images: int) -> None:
        if not 2 <= images <= _MOST_IMAGES:
            raise InputError(f"a path has 2 to {_MOST_IMAGES} images, not {images}")
        self._method = config.path.plugin.name
        self._paths = build_paths(config.path)
        self._times = np.linspace(0, 1, images)

    def images(self, reaction: Reaction) -> list[Atoms]:
        """Each has `reaction`, `t` and `method` in its `info`, and `note` after a fallback."""
        with one_thread():
            prediction = predict(_with_endpoints(reaction), self._method, self._paths)
            frames = prediction.path.positions(self._times)
        images = [reaction.system.atoms(positions) for positions in frames]
        for t, image in zip(self._times.tolist(), images, strict=True):
            image.info = {"reaction": reaction.name, "t": t, **image.info}
            image.info["method"] = prediction.method
            if prediction.note:
                image.info["note"] = prediction.note
        return images


def _with_endpoints(reaction: Reaction) -> Reaction:
    """Built if they come from SMILES, and with each side's molecules in contact."""
    if reaction.smiles:
        from saddlepath.conformers.plans import build_endpoints

        return build_endpoints(reaction)
    numbers, ends = reaction.system.numbers, reaction.ends
    for side in (0, 1):
        if not in_contact(numbers, ends[side]):
            ends[side] = dock(numbers, ends[side], ends[1 - side])
    return replace(reaction, reactant=ends[0], product=ends[1])
