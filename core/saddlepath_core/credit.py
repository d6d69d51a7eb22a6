"""What a plugin needs to describe itself in a paper's methods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Citation(NamedTuple):
    text: str
    doi: str


@dataclass(frozen=True, kw_only=True)
class Use:
    """How a stored run used a plugin."""

    options: Mapping[str, Any]
    level: str
    """The level of theory of a potential. For any other plugin, that of the run."""
    solvent: str | None
    weights: str
    """Such as " (weights 0123456789ab)", or empty if it has none."""
    cite: Callable[..., str]
    """Adds `Citation`s to the references, and returns their numbers, such as " [1, 2]"."""
    release: Callable[[str], str]
    """Adds its version to the name of the plugin's distribution or of one of its `libraries`."""


def spelt_out(options: Mapping[str, Any]) -> str:
    """Such as " (depth=4.5)", or empty if none is set."""
    given = ", ".join(f"{key}={value}" for key, value in options.items() if value is not None)
    return f" ({given})" if given else ""
