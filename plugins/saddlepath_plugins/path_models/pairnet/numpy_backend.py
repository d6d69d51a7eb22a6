"""numpy's side of `network.Backend`."""

from typing import Any

import numpy as np

from saddlepath_core.arrays import Array, Indices
from saddlepath_plugins.networks.weights import Weights


class NumpyBackend:
    xp: Any = np

    def __init__(self, weights: Weights) -> None:
        self._tensors = {
            name: np.ascontiguousarray(tensor.T, dtype=np.float32)
            for name, tensor in weights.tensors.items()
        }

    def linear(self, name: str, values: Array) -> Array:
        outputs: Array = values @ self._tensors[f"{name}.weight"]
        outputs += self._tensors[f"{name}.bias"]
        return outputs

    def embed(self, numbers: Indices) -> Array:
        return self._tensors["element.weight"].T[numbers]

    def normalise(self, values: Array) -> Array:
        scale: Array = np.sqrt(np.vecdot(values, values) / values.shape[-1] + 1e-6)
        return values / scale[..., None]

    def silu(self, values: Array) -> Array:
        half = values / 2
        outputs = np.tanh(half)
        outputs += 1
        outputs *= half
        return outputs

    def dropout(self, values: Array) -> Array:
        return values

    def take(self, values: Array, indices: Indices) -> Array:
        return values.take(indices, axis=1)

    def dense(self, values: Array) -> Array:
        return np.ascontiguousarray(values)

    def constant(self, values: Any) -> Any:
        return values
