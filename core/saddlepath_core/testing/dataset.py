"""The contract of a data set."""

from pathlib import Path

import pytest

from saddlepath_core.errors import InputError
from saddlepath_core.interfaces.dataset import SPLITS, Dataset


class DatasetContract:
    """Also define the fixture `source`: a small file or folder in the plugin's layout."""

    def test_recognises_its_layout(self, plugin: Dataset, source: Path) -> None:
        assert plugin.recognises(source)

    def test_refuses_what_is_not_its_layout(self, plugin: Dataset, tmp_path: Path) -> None:
        foreign = tmp_path / "foreign.bin"
        foreign.write_bytes(bytes(range(256)))
        for path in (foreign, tmp_path / "missing"):
            assert not plugin.recognises(path)
            with pytest.raises(InputError):
                list(plugin.read(path))

    def test_reads_each_reaction_once_in_one_order(self, plugin: Dataset, source: Path) -> None:
        names = [entry.name for entry in plugin.read(source)]
        assert names
        assert len(set(names)) == len(names)
        assert [entry.name for entry in plugin.read(source)] == names

    def test_entries_are_balanced(self, plugin: Dataset, source: Path) -> None:
        for entry in plugin.read(source):
            reactant, product = (
                sorted(number for molecule in side for number in molecule.numbers)
                for side in (entry.reactant, entry.product)
            )
            assert reactant
            assert product == reactant
            assert entry.ts is None or sorted(entry.ts.numbers) == reactant
            assert entry.irc is None or entry.irc.shape[1:] == (len(reactant), 3)
            assert entry.split is None or entry.split in SPLITS
