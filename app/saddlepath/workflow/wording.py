"""Bond changes in words."""

from saddlepath_core.arrays import Mask
from saddlepath_core.geometry.bonds import bond_list
from saddlepath_core.reaction import System


def bond_changes(system: System, before: Mask, after: Mask) -> str:
    """Such as "makes C1–H3 and breaks N2–H3"."""
    phrases = [
        f"{verb} " + ", ".join(f"{system.label(i)}–{system.label(j)}" for i, j in bond_list(bonds))
        for verb, bonds in (("makes", after & ~before), ("breaks", before & ~after))
        if bonds.any()
    ]
    return " and ".join(phrases) or "changes no bond"
