"""The judge's test of whether two pairs of structures are the same reaction."""

from collections import Counter

import networkx as nx
import numpy as np
from ase.data import covalent_radii
from ase.geometry import get_dihedrals
from scipy.spatial.distance import cdist

BOND_FACTOR = 1.25
HYDROGEN_BOND_LENGTH = 1.0  # Å, between two hydrogens
DOUBLE_BOND_ORDER = 1.5  # Wiberg's; amides and the single bonds of dienes lie under it and turn
STRAIGHT = np.cos(np.radians(155))
FLAT = 0.2  # a triple product of unit bonds under this has no handedness
STABLE_PYRAMIDS = {15, 16, 33, 34}  # P, S, As and Se; amines and carbanions invert freely
SAME_DISTANCE = 0.5  # Å
SAME_RMSD = 0.15  # Å; a loosely converged torsion stays under it, another conformer does not


def bonds(numbers, positions):
    radii, hydrogen = covalent_radii[numbers], numbers == 1
    limit = BOND_FACTOR * (radii[:, None] + radii)
    limit[np.ix_(hydrogen, hydrogen)] = HYDROGEN_BOND_LENGTH
    return (cdist(positions, positions) < limit) & ~np.eye(len(numbers), dtype=bool)


def superpose(moving, fixed):
    """`moving`, turned and shifted onto `fixed`. It is never mirrored."""
    centred = moving - moving.mean(axis=0)
    u, _, vt = np.linalg.svd(centred.T @ (fixed - fixed.mean(axis=0)))
    u[:, -1] *= np.sign(np.linalg.det(u @ vt))
    return centred @ u @ vt + fixed.mean(axis=0)


def rmsd(first, second):
    return float(np.sqrt(np.square(superpose(first, second) - second).sum(axis=1).mean()))


def same_bonds(numbers, wanted, found):
    """Whether one numbering gives both of `found` the bonds of their partners in `wanted`."""
    graphs = [
        _graph(numbers, bonds(numbers, start) + 2 * bonds(numbers, end))
        for start, end in (wanted, found)
    ]
    return next(_numberings(*graphs), None) is not None


def same_stereoisomer(numbers, wanted, found, wanted_orders, found_orders):
    """Whether two structures have the same bonds, stereocentres, E/Z bonds and allene axes."""
    graph, other = (_graph(numbers, bonds(numbers, x)) for x in (wanted, found))
    centres = [atom for atom in graph if _may_be_stereocentre(numbers, graph, atom)]
    axes = list(_axes(graph, wanted, wanted_orders))

    def agrees(numbering):
        order = [numbering[atom] for atom in range(len(numbers))]
        mapped, orders = found[order], found_orders[np.ix_(order, order)]
        shared = set(_axes(graph, mapped, orders)).intersection(axes)
        return all(
            _handedness(graph, wanted, atom) * _handedness(graph, mapped, atom) >= 0
            for atom in centres
        ) and all(np.cos(_torsion(wanted, axis) - _torsion(mapped, axis)) > 0 for axis in shared)

    return any(map(agrees, _numberings(graph, other)))


def same_geometries(numbers, wanted, found):
    """Whether one numbering lays both of `found` on their partners in `wanted`."""
    target, actual = (np.stack([cdist(x, x) for x in pair]) for pair in (wanted, found))

    def extend(order):
        atom = len(order)
        if atom == len(numbers):
            return all(rmsd(x[order], y) < SAME_RMSD for x, y in zip(found, wanted, strict=True))
        return any(
            extend([*order, other])
            for other in np.flatnonzero(numbers == numbers[atom])
            if other not in order
            and np.all(np.abs(actual[:, other, order] - target[:, atom, :atom]) < SAME_DISTANCE)
        )

    return extend([])


def _graph(numbers, kinds):
    """Twins (like atoms that hang on one atom alone) are ranked, so numberings never swap them."""
    graph = nx.Graph()
    graph.add_nodes_from(range(len(numbers)))
    graph.add_edges_from((i, j, {"kind": int(kinds[i, j])}) for i, j in np.argwhere(kinds).tolist())
    seen = Counter()
    for atom, data in graph.nodes(data=True):
        key = (numbers[atom], *((other, edge["kind"]) for other, edge in graph[atom].items()))
        data["rank"] = seen[key] if graph.degree[atom] <= 1 else 0
        data["label"] = f"{numbers[atom]}.{data['rank']}"
        seen[key] += 1
    # Surroundings as colours keep the search from wandering.
    colours = nx.weisfeiler_lehman_subgraph_hashes(graph, "kind", "label", iterations=4)
    for atom, data in graph.nodes(data=True):
        data["colour"] = (data["label"], *colours[atom][-1:])
    return graph


def _numberings(graph, other):
    colours = [Counter(colour for _, colour in g.nodes(data="colour")) for g in (graph, other)]
    if colours[0] != colours[1]:
        return iter(())
    return nx.isomorphism.GraphMatcher(
        graph,
        other,
        node_match=lambda a, b: a["colour"] == b["colour"],
        edge_match=lambda a, b: a["kind"] == b["kind"],
    ).isomorphisms_iter()


def _has_twins(graph, atom):
    return any(graph.nodes[other]["rank"] for other in graph[atom])


def _may_be_stereocentre(numbers, graph, atom):
    degree = graph.degree[atom]
    pyramid = degree == 3 and numbers[atom] in STABLE_PYRAMIDS
    return (degree == 4 or pyramid) and not _has_twins(graph, atom)


def _directions(positions, atom, others):
    vectors = positions[list(others)] - positions[atom]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _handedness(graph, positions, atom):
    tips = _directions(positions, atom, sorted(graph[atom]))
    volume = np.linalg.det(tips if len(tips) == 3 else tips[1:] - tips[0])
    return np.sign(volume) if abs(volume) > FLAT else 0


def _axes(graph, positions, orders):
    """Torsions (substituent, end, end, substituent) across double bonds and cumulenes."""

    def straight(atom):
        tips = _directions(positions, atom, graph[atom])
        return len(tips) == 2 and tips[0] @ tips[1] < STRAIGHT

    def can_end(atom):
        return graph.degree[atom] in (2, 3) and not straight(atom) and not _has_twins(graph, atom)

    for first in filter(can_end, graph):
        for second in graph[first]:
            before, last = first, second
            while orders[before, last] > DOUBLE_BOND_ORDER and straight(last):
                before, last = last, min(set(graph[last]) - {before})
            if orders[before, last] > DOUBLE_BOND_ORDER and first < last and can_end(last):
                yield (
                    min(set(graph[first]) - {second}),
                    first,
                    last,
                    min(set(graph[last]) - {before}),
                )


def _torsion(positions, axis):
    return np.radians(get_dihedrals(*np.diff(positions[list(axis)], axis=0)[:, None])[0])
