"""The folders that MEPIN's authors publish (Nam et al., 2025). Their geodesics are not needed."""

from collections.abc import Iterator
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms

from saddlepath_core.errors import InputError
from saddlepath_core.hooks import NoOptions
from saddlepath_core.interfaces.dataset import Dataset, Entry
from saddlepath_core.table import read_table


class MepinFolder(Dataset):
    def __init__(self, options: NoOptions) -> None:
        pass

    def recognises(self, source: Path) -> bool:
        return (source / "split.csv").is_file() and (source / "xyz").is_dir()

    def read(self, source: Path) -> Iterator[Entry]:
        for name, row in read_table(source / "split.csv", "rxn_id").items():
            reactant, product = (_frames(source / "xyz" / f"{name}_{end}.xyz")[-1] for end in "RP")
            irc, irc_file = None, source / "irc" / f"{name}.xyz"
            if irc_file.is_file():  # only test reactions have one
                frames = _frames(irc_file)
                if not all(np.array_equal(frame.numbers, reactant.numbers) for frame in frames):
                    raise InputError(f"{irc_file}: its atoms are not in the reactant's order")
                irc = np.array([frame.positions for frame in frames])
            yield Entry(name, (reactant,), (product,), irc=irc, split=row.get("split") or None)


def _frames(path: Path) -> list[Atoms]:
    try:
        frames = list(ase.io.iread(path, format="extxyz", do_not_split_by_at_sign=True))
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path}: cannot read this structure: {error}") from None
    if not frames:
        raise InputError(f"{path}: the file is empty")
    return frames
