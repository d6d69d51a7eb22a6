"""Stored runs: the schema, its migrations, and queries."""

from saddlepath_registry.database.records import Provenance, Run
from saddlepath_registry.database.store import UNANSWERED, ReactionDatabase

__all__ = ["UNANSWERED", "Provenance", "ReactionDatabase", "Run"]
