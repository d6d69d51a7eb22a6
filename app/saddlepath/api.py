"""The Python API."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from time import process_time
from typing import TYPE_CHECKING, Any

from ase import Atoms

from saddlepath.config import Config, load_config
from saddlepath.inputs.endpoints import ReadOptions, make_reaction
from saddlepath.inputs.structure import Structure, from_atoms
from saddlepath.inputs.xyz import read_frames
from saddlepath.solver import Predictor, Solver
from saddlepath_core.errors import InputError
from saddlepath_core.reaction import Reaction
from saddlepath_core.result import Result

if TYPE_CHECKING:
    from saddlepath_registry.database import ReactionDatabase

File = str | PathLike[str]
Endpoint = Atoms | Sequence[Atoms] | File
"""One structure, the molecules of a side where they stand, or an xyz file of one structure."""


def find_ts(
    reactant: Endpoint,
    product: Endpoint,
    *,
    charge: int | None = None,
    multiplicity: int | None = None,
    solvent: str | None = None,
    name: str | None = None,
    db: "File | ReactionDatabase | None" = None,
    config: File | Mapping[str, Any] | None = None,
    **settings: Any,
) -> Result:
    """Finds and verifies the transition state between two structures in one atom order.

    `config` is a YAML file or a mapping, and further keywords override it: `path="idpp"`,
    `potential={"method": "gfn1"}`. With `db`, the result is stored there, or taken from there if
    it was computed before.

    Bad input raises `InputError`. A search that finds nothing does not raise: read `status`.
    """
    started = process_time()
    parsed = _config(config, settings)
    reaction = _reaction(reactant, product, name, charge, multiplicity, parsed, solvent)
    solver = Solver(parsed, started)
    solver.check(reaction)
    if db is None:
        return solver.solve(reaction)

    from saddlepath.driver import Driver
    from saddlepath_registry.database import ReactionDatabase

    with (
        nullcontext(db) if isinstance(db, ReactionDatabase) else ReactionDatabase(db, create=True)
    ) as database:
        return Driver(solver, database).run_one(reaction, strict=True).run


def predict_path(
    reactant: Endpoint,
    product: Endpoint,
    *,
    images: int = 51,
    charge: int | None = None,
    multiplicity: int | None = None,
    name: str | None = None,
    config: File | Mapping[str, Any] | None = None,
    **settings: Any,
) -> list[Atoms]:
    """Predicts the path with no energy calls, as images evenly spaced in `info["t"]`.

    The first is the reactant as given; the last is the product, turned onto it. The other
    arguments are those of `find_ts`.
    """
    parsed = _config(config, settings)
    reaction = _reaction(reactant, product, name, charge, multiplicity, parsed)
    return Predictor(parsed, images).images(reaction)


def _config(config: File | Mapping[str, Any] | None, settings: Mapping[str, Any]) -> Config:
    if isinstance(config, Mapping):
        return load_config(None, [config, settings])
    return load_config(config, [settings])


def _reaction(
    reactant: Endpoint,
    product: Endpoint,
    name: str | None,
    charge: int | None,
    multiplicity: int | None,
    config: Config,
    solvent: str | None = None,
) -> Reaction:
    limit = config.limits.max_atoms
    options = ReadOptions(
        max_atoms=limit, charge=charge, multiplicity=multiplicity, solvent=solvent
    )
    sides = _side(reactant, "reactant", limit), _side(product, "product", limit)
    return make_reaction("reaction" if name is None else str(name), *sides, options)


def _side(endpoint: Endpoint, role: str, max_atoms: int) -> list[Structure]:
    if isinstance(endpoint, str | PathLike):
        frames = read_frames(Path(endpoint), max_atoms)
        structure = next(frames).structure()
        if next(frames, None):
            raise InputError(f"{endpoint}: it holds several structures. Give one as the {role}")
        return [structure]
    if isinstance(endpoint, Sequence) and endpoint:
        return [from_atoms(each, f"{role} molecule {i}") for i, each in enumerate(endpoint, 1)]
    return [from_atoms(endpoint, role)]
