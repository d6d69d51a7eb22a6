"""What a model was trained on, as its card records it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from saddlepath_core.interfaces.potential import Domain
from saddlepath_core.reaction import System

_NOTHING = Domain(frozenset())


def describe_domain(systems: Iterable[System], earlier: Domain = _NOTHING) -> dict[str, Any]:
    """Plain JSON for these systems, and for what the weights had seen before fine-tuning."""
    systems = list(systems)
    return {
        "elements": sorted(earlier.elements.union(*(s.numbers.tolist() for s in systems))),
        "charged": earlier.charged or any(s.charge != 0 for s in systems),
        "open_shell": earlier.open_shell or any(s.multiplicity > 1 for s in systems),
        "solvents": sorted(earlier.solvents | {s.solvent for s in systems if s.solvent}),
    }


def joined(domains: Sequence[Domain]) -> Domain:
    """What it excludes, each of them does."""
    return Domain(
        elements=frozenset[int]().union(*(domain.elements for domain in domains)),
        charged=any(domain.charged for domain in domains),
        open_shell=any(domain.open_shell for domain in domains),
        solvents=frozenset[str]().union(*(domain.solvents for domain in domains)),
    )


def read_domain(described: Mapping[str, Any]) -> Domain:
    return Domain(
        elements=frozenset(described["elements"]),
        charged=described["charged"],
        open_shell=described["open_shell"],
        solvents=frozenset(described["solvents"]),
    )
