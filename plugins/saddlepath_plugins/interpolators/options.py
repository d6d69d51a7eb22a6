"""Options of the built-in interpolators."""

from dataclasses import dataclass

from saddlepath_core.errors import InputError
from saddlepath_core.hooks import option


@dataclass(frozen=True)
class ChainOptions:
    segments: int = option(12, "How many pieces the path is optimised in.")

    def __post_init__(self) -> None:
        if not 2 <= self.segments <= 200:
            raise InputError("segments must lie between 2 and 200")
