"""Stored runs: the schema, its migrations, and queries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from saddlepath_registry.database.fields import UNANSWERED
    from saddlepath_registry.database.records import Provenance, Run, run_key
    from saddlepath_registry.database.store import ReactionDatabase

__all__ = ["UNANSWERED", "Provenance", "ReactionDatabase", "Run", "run_key"]
_MODULES = {"UNANSWERED": "fields", "ReactionDatabase": "store"}


def __getattr__(name: str) -> Any:
    """A query that only lists runs does without numpy and ASE, and a worker without SQLAlchemy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'records')}"), name)
