"""The input and output files of Gaussian and ORCA, with the charge and spin that they state."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from io import StringIO
from itertools import pairwise
from pathlib import Path

from ase import Atoms
from ase.io.gaussian import read_gaussian_in, read_gaussian_out
from ase.io.orca import read_orca_output

from saddlepath.inputs.structure import Structure, from_atoms
from saddlepath.inputs.xyz import Frame, read_frames
from saddlepath_core.errors import InputError

_GAUSSIAN_STATE = re.compile(r"Charge *= *(-?\d+) +Multiplicity *= *(\d+)")
_ORCA_STATE = re.compile(r"Total Charge +Charge +\.+ *(-?\d+)\s+Multiplicity +Mult +\.+ *(\d+)")
_ORCA_BLOCK = re.compile(r"^ *\* *([a-z]+) +([+-]?\d+) +(\d+)([^*]*)", re.M | re.I)
_STATE_LINE = re.compile(r"([+-]?\d+)[ ,]+(\d+)([ ,]+[+-]?\d+)*")
_CARTESIAN = re.compile(r"(\S+) +(?:0 +)?(-?[\d.]+\S*) +(-?[\d.]+\S*) +(-?[\d.]+\S*)")


def read_output(text: str, path: Path) -> Structure:
    if "O   R   C   A" in text or _ORCA_STATE.search(text):
        states = _ORCA_STATE.findall(text)[-1:]
        return _through_ase(lambda file: read_orca_output(file, index=-1), text, path, *states)
    if state := _GAUSSIAN_STATE.search(text):  # the first is the whole system's
        return _through_ase(read_gaussian_out, text, path, (state[1], state[2]))
    raise InputError(f"{path}: it is no output of Gaussian or ORCA. Save the structure as xyz")


def read_gaussian_input(text: str, path: Path) -> Structure:
    """ASE is shown the molecule alone, as it refuses many routes that have no bearing on it."""
    lines = [line.expandtabs().strip() for line in text.splitlines()]
    lines = [line.partition("!")[0].strip() for line in lines if not line.startswith("!")]
    sections = re.split(r"\n{2,}", "\n".join(lines).strip())
    for section, following in pairwise([*sections[1:], ""]):  # noqa: B007
        first, *atoms = section.splitlines()
        if atoms and (state := _STATE_LINE.fullmatch(first)):
            break
    else:
        raise InputError(
            f"{path}: no line of charge and multiplicity has atoms under it. Give a Gaussian input "
            "that holds its geometry"
        )
    rows = [_CARTESIAN.fullmatch(line.replace(",", " ")) for line in atoms]
    if all(rows):  # ASE takes an x of "0" for the start of a Z-matrix, and drops the atoms after it
        atoms = [re.sub(r" 0(?= )", " 0.0", " ".join(row.groups())) for row in rows if row]
    elif any(rows):
        raise InputError(
            f"{path}: not every atom is an element with x, y and z. Remove frozen atoms and layers"
        )
    elif "variables" not in section.lower():
        defined = following.splitlines()
        if defined and re.match(r"[A-Za-z]\w*[ =]+-?[\d.]+$", defined[0]):
            atoms += ["Variables:", *defined]
    molecule = "\n".join(["#P", "", "title", "", "0 1", *atoms, "", ""])
    if re.search(r"iso *=", molecule, flags=re.I):
        raise InputError(f"{path}: it has isotopes, and natural masses are used. Remove them")
    return _through_ase(read_gaussian_in, molecule, path, (state[1], state[2]))


def read_orca_input(text: str, path: Path, max_atoms: int) -> Structure:
    """ASE reads neither the charge and spin nor the usual `* xyz`, so the block is read as xyz."""
    block = _ORCA_BLOCK.search(re.sub(r"#.*", "", text.expandtabs()))
    if block is None or block[1].lower() not in ("xyz", "xyzfile"):
        raise InputError(
            f"{path}: it has no block `* xyz CHARGE MULTIPLICITY`. Give an ORCA input with "
            "Cartesian coordinates"
        )
    if block[1].lower() == "xyzfile":
        name = block[4].partition("\n")[0].strip().strip('"')
        frame = next(read_frames(path.parent / name, max_atoms))
    else:
        first = block.string.count("\n", 0, block.start(4)) + 1
        rows = enumerate(re.sub(r"\(\d+\)", "", block[4]).split("\n"), start=first)
        frame = Frame(path, 1, "", {}, [(line, row) for line, row in rows if row.strip()], None)
    structure = frame.structure()
    return replace(structure, source=str(path), charge=int(block[2]), multiplicity=int(block[3]))


def _through_ase(
    read: Callable[[StringIO], Atoms], text: str, path: Path, state: tuple[str, str] | None = None
) -> Structure:
    try:
        with warnings.catch_warnings(action="ignore"):
            found = read(StringIO(text))
    except Exception as error:  # ASE's parsers raise whatever a damaged line leads to
        raise InputError(
            f"{path}: ASE finds no structure in it ({str(error)[:200]}). Save the structure as xyz"
        ) from None
    info = dict(zip(("charge", "multiplicity"), state or (), strict=False))
    return from_atoms(Atoms(found.numbers, found.positions, pbc=found.pbc, info=info), str(path))
