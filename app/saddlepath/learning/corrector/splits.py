"""Splits reactions by groups, so that no structure is both trained and tested on."""

from collections.abc import Sequence
from dataclasses import replace

import rustworkx

from saddlepath.learning.curation import Rules, fingerprint
from saddlepath_core.geometry.bonds import bond_matrix, molecules
from saddlepath_core.interfaces.dataset import Entry

_COMMONPLACE = 3  # heavy atoms; H₂O, CO₂ and their like would chain a whole set into one group


def assign_splits(entries: Sequence[Entry], rules: Rules) -> list[Entry]:
    """Reactions that share a molecule form a group. One without a split joins that of its group,
    if any; other groups fill `test` and `val` to their shares, and the rest is `train`."""
    if all(entry.split for entry in entries):
        return list(entries)
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(entries)
    keys = [_keys(entry) for entry in entries]
    first_with: dict[bytes, int] = {}
    for index, own in enumerate(keys):
        graph.add_edges_from_no_data([(index, first_with.setdefault(key, index)) for key in own])

    unsplit = sum(not entry.split for entry in entries)
    room = {"test": rules.test_share * unsplit, "val": rules.val_share * unsplit, "train": unsplit}
    assigned = list(entries)
    groups = rustworkx.connected_components(graph)
    for group in sorted(groups, key=lambda group: min(min(keys[index]) for index in group)):
        split = min(filter(None, (entries[index].split for index in group)), default=None)
        split = split or next(name for name, left in room.items() if len(group) <= round(left))
        for index in (index for index in group if not entries[index].split):
            assigned[index] = replace(entries[index], split=split)
            room[split] -= 1
    return assigned


def _keys(entry: Entry) -> list[bytes]:
    """One for each side, and one for each of its molecules that is not commonplace."""
    keys = []
    for side in entry.molecules or (entry.reactant, entry.product):
        parts = [
            (atoms.numbers[part], atoms.positions[part])
            for atoms in side
            for part in molecules(bond_matrix(atoms.numbers, atoms.positions))
        ]
        prints = [fingerprint(*part) for part in parts]
        keys.append(b"".join(sorted(prints)))
        keys += [
            key
            for key, (numbers, _) in zip(prints, parts, strict=True)
            if (numbers > 1).sum() > _COMMONPLACE
        ]
    return keys
