"""`explore`, for Python and for the command."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import fields
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from saddlepath.config.overrides import as_override
from saddlepath.config.settings import Config, parse_config, read_settings, select
from saddlepath.execution.solver import Solver
from saddlepath.execution.worker_job import open_pool
from saddlepath.exploration.compounds import Compound, Side
from saddlepath.exploration.explorer import Explorer, first_candidates
from saddlepath.exploration.network import Network
from saddlepath.exploration.options import ExploreOptions
from saddlepath.exploration.starting import read_compounds
from saddlepath.exploration.work import Observer, Unobserved, Work, system_of
from saddlepath_core.errors import InputError, UnsupportedError
from saddlepath_core.interfaces.enumerator import Enumerator
from saddlepath_core.solvents import solvent_name
from saddlepath_registry.database import ReactionDatabase
from saddlepath_registry.discovery import discover
from saddlepath_registry.location import Server

File = str | PathLike[str]
_MANY = 10**6  # tasks, for the size of a pool


def explore(
    smiles: str | Sequence[str],
    *,
    depth: int = 1,
    temperature: float | None = None,
    solvent: str | None = None,
    multiplicity: int | None = None,
    atoms: Collection[int] | None = None,
    bonds: int | None = None,
    smarts: str | Sequence[str] = (),
    db: File | ReactionDatabase | None = None,
    scheduler: str | None = None,
    retry: bool = False,
    config: File | Mapping[str, Any] | None = None,
    **settings: Any,
) -> Network:
    """Finds the elementary steps that molecules can take, and the network that follows.

    Further keywords are the command's options (`time`, `window`, `budget`, `concentration`,
    `min_yield`, `pairs`, `max_candidates`), or settings as for `find_ts`. With `db`, all is stored
    there, and the same call goes on after a stop. With `jobs`, `time_limit` or `scheduler` the
    work is done in other processes, so a script needs `if __name__ == "__main__":`.
    """
    own = {each.name for each in fields(ExploreOptions)} & settings.keys()
    options = ExploreOptions(depth=depth, **{name: settings.pop(name) for name in own})
    flags = as_override(temperature=temperature) | enumerator_override(bonds, smarts)
    parsed, enumerator = configure(read_settings(config, [settings, flags]))
    texts = [smiles] if isinstance(smiles, str) or not isinstance(smiles, Sequence) else smiles
    start = read_compounds(texts, parsed.limits.max_atoms, atoms, multiplicity)
    exploration = Exploration(start, solvent, enumerator, options, parsed)
    workers = bool(scheduler or parsed.limits.jobs > 1 or parsed.limits.time_limit)
    with ExitStack() as stack:
        if db is None:
            db = Path(stack.enter_context(TemporaryDirectory())) / "explore.db"
        return exploration.run(db, Unobserved(), workers, scheduler, retry)


def enumerator_override(bonds: int | None, smarts: str | Sequence[str]) -> dict[str, Any]:
    if bonds is not None and smarts:
        raise InputError("reaction SMARTS say which bonds change. Give them or a count of bonds")
    if smarts:
        reactions = [smarts] if isinstance(smarts, str) else list(smarts)
        return {"enumerator": {"name": "smarts", "reactions": reactions}}
    return {} if bonds is None else {"enumerator": {"bonds": bonds}}


def configure(settings: dict[str, Any]) -> tuple[Config, Enumerator]:
    """The enumerator only chooses the reactions, and so is no part of their config."""
    config = parse_config({key: value for key, value in settings.items() if key != "enumerator"})
    return config, discover().build(select(settings, "enumerator", "arrows"))


class Exploration:
    """Refuses bad input as it is made, before anything is computed or stored."""

    def __init__(
        self,
        start: Sequence[Compound],
        solvent: str | None,
        enumerator: Enumerator,
        options: ExploreOptions,
        config: Config,
    ) -> None:
        if config.thermochemistry is None:
            raise InputError("explore compares rates, and so needs the thermochemistry")
        self._start, self._solvent, self._options = start, solvent_name(solvent), options
        self._enumerator, self._thermo = enumerator, config.thermochemistry
        self._first = first_candidates(start, enumerator, self._solvent, options.max_candidates)
        self._solver = Solver(config)
        for compound in start:
            system = system_of(Side.of([compound]), self._solvent)
            try:
                self._solver.components.potential.for_system(system)[0].check(system)
            except UnsupportedError as error:
                raise UnsupportedError(f"{compound.smiles}: {error}") from None

    def run(
        self,
        db: File | Server | ReactionDatabase,
        observer: Observer,
        workers: bool,
        scheduler: str | None,
        retry: bool,
    ) -> Network:
        with ExitStack() as stack:
            pool = None
            if workers:
                pool = stack.enter_context(closing(open_pool(self._solver, _MANY, scheduler)))
            if not isinstance(db, ReactionDatabase):
                db = stack.enter_context(ReactionDatabase(db, create=True))
            work = Work(self._solver, db, self._solvent, observer, retry, pool)
            explorer = Explorer(self._start, work, self._enumerator, self._options, self._thermo)
            return explorer.run(self._first)
