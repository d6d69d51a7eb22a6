"""The reactions of a folder, paired by the names of its files."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from saddlepath.inputs.batch import Entry, Source, source_of
from saddlepath.inputs.formats import STRUCTURES, read_one, stem, suffix
from saddlepath.inputs.frames import ROLES
from saddlepath.inputs.options import ReadOptions
from saddlepath.inputs.pairs import from_one_file, from_two_sides
from saddlepath.inputs.structure import Structure
from saddlepath_core.errors import InputError
from saddlepath_core.reaction import Reaction

_ROLE = r"(?:(?P<reactant>r|reac|react|reactants?|start|initial)|p|prod|products?|end|final)"
_MOLECULE = r"[-_. ]?(?P<molecule>\d*)"
_ROLE_LAST = re.compile(rf"(?:(?P<name>.*)[-_. ])?{_ROLE}{_MOLECULE}", re.I)
_ROLE_FIRST = re.compile(rf"{_ROLE}[-_. ](?P<name>.+)(?P<molecule>)", re.I)
_ROLE_FOLDER = re.compile(_ROLE, re.I)

Files = dict[str, list[Path]]
"""Those of one side, by the molecule's number. Several are one structure in several formats."""


def folder_source(folder: Path, options: ReadOptions) -> Source:
    """Looks in the folder and in the folders directly within it."""
    paths = sorted(
        path
        for pattern in ("[!.]*", "[!.]*/[!.]*")
        for path in folder.glob(pattern)
        if suffix(path) in STRUCTURES and path.is_file()
    )
    reactions: defaultdict[str, tuple[Files, Files]] = defaultdict(lambda: ({}, {}))
    for path in paths:
        within = path.parent.name if path.parent != folder else ""
        if found := _ROLE_FOLDER.fullmatch(within):
            name, molecule = stem(path), ""
        elif found := _ROLE_LAST.fullmatch(stem(path)) or _ROLE_FIRST.fullmatch(stem(path)):
            name, molecule = "/".join(filter(None, (within, found["name"]))), found["molecule"]
        else:
            continue
        side = reactions[name or folder.resolve().name][not found["reactant"]]
        side.setdefault(molecule, []).append(path)
    if reactions:
        return source_of(
            [
                Entry(name, partial(_reaction, name, sides, options))
                for name, sides in reactions.items()
            ]
        )
    if not (paths := [path for path in paths if path.parent == folder]):
        raise InputError(
            f"{folder}: it holds no reactions. Name the files NAME_R.xyz and NAME_P.xyz, or "
            "NAME/reactant.xyz and NAME/product.xyz"
        )
    return source_of([Entry(stem(p), partial(from_one_file, stem(p), p, options)) for p in paths])


def _reaction(name: str, sides: tuple[Files, Files], options: ReadOptions) -> Reaction:
    for role, side, other in zip(ROLES, sides, sides[::-1], strict=True):
        if not side:
            raise InputError(f"{min(other.values())[0]}: no file beside it is its {role}. Add one")
        if "" in side and len(side) > 1:
            raise InputError(
                f"{side[''][0]}: numbered files beside it are the {role} too. Keep the whole side "
                "or its molecules"
            )
    reactant, product = (
        [min(side[key], key=lambda path: STRUCTURES.index(suffix(path))) for key in sorted(side)]
        for side in sides
    )
    if len(reactant) > 1 and sides[0].keys() == sides[1].keys():
        formulas = [[_formula(path, options) for path in side] for side in (reactant, product)]
        if formulas[0] == formulas[1]:
            raise InputError(
                f"{reactant[0]}: the numbered files pair off like separate reactions, but are "
                "taken for the molecules of one. Name separate reactions 1_R, 1_P, 2_R, 2_P"
            )
    reaction = from_two_sides(name, reactant, product, options)
    if any(len(formats) > 1 for side in sides for formats in side.values()):
        note = f"read from {', '.join(path.name for path in (*reactant, *product))}"
        return replace(reaction, notes=(note, *reaction.notes))
    return reaction


def _formula(path: Path, options: ReadOptions) -> str:
    found = read_one(path, options.max_atoms, "molecule")
    return found.formula if isinstance(found, Structure) else found.smiles
