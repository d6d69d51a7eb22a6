"""A config made ready for work, in one process."""

from dataclasses import replace
from pathlib import Path
from time import process_time
from traceback import extract_tb

import numpy as np
from ase import Atoms

from saddlepath.assembly import build_components, build_paths
from saddlepath.config import Config
from saddlepath.threads import one_thread
from saddlepath.workflow.paths import predict
from saddlepath_core.errors import InputError, SaddlepathError, UnsupportedError
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Cost, Result

_MOST_IMAGES = 10_000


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
        from saddlepath.workflow.solve import solve  # slow, and a batch's driver never needs it

        load = Cost()
        if self._started is not None:
            load, self._started = Cost(seconds=process_time() - self._started), None
        with one_thread():
            result = solve(reaction, self.components, self.config.search)
        return replace(result, cost={**result.cost, "load": load})

    def answer(self, reaction: Reaction) -> Result:
        """As `solve`, but whatever goes wrong becomes a `failed` result."""
        try:
            self.check(reaction)
            return self.solve(reaction)
        except SaddlepathError as error:
            return self.failure(reaction, str(error))
        except Exception as error:  # a plugin can raise anything
            place = extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            return self.failure(reaction, f"unexpected {error!r} in {where}")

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
            prediction = predict(reaction, self._method, self._paths)
            frames = prediction.path.positions(self._times)
        images = [reaction.system.atoms(positions) for positions in frames]
        for t, image in zip(self._times.tolist(), images, strict=True):
            image.info = {"reaction": reaction.name, "t": t, **image.info}
            image.info["method"] = prediction.method
            if prediction.note:
                image.info["note"] = prediction.note
        return images
