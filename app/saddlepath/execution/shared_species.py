"""Gives the solver the species of a database, in the driver's process or as a worker asks."""

from collections.abc import Sequence
from contextlib import suppress
from threading import Lock

from saddlepath.execution.worker_job import Request
from saddlepath_core.species import Species, SpeciesStore
from saddlepath_registry.database import Provenance, ReactionDatabase
from saddlepath_registry.database.store import UnstorableError


class StoredSpecies(SpeciesStore):
    """It finds those of any of the provenances, and stores under the first."""

    def __init__(self, database: ReactionDatabase, provenances: Sequence[Provenance]) -> None:
        self._database, self._provenances = database, provenances
        self._turn = Lock()  # a pool has more threads than the database has connections

    def get(self, key: str, level: str) -> Species | None:
        with self._turn:
            return self._database.find_species(key, level, self._provenances)

    def put(self, species: Species) -> None:
        # What cannot be stored fails with its run, which has a place for the reason.
        with self._turn, suppress(UnstorableError):
            self._database.add_species(species, self._provenances[0])

    def serve(self, request: Request) -> Species | None:
        if isinstance(request, Species):
            self.put(request)
            return None
        return self.get(*request)
