"""The tables. Lengths are in Å and energies in eV, unless a column's name gives a unit.

A change here needs a migration in `migrations/versions/`, and its id in `REVISIONS`.
"""

from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    TypeDecorator,
)

REVISIONS = ("0001",)
"""Oldest first. They stand here so that a current database opens without importing Alembic."""
VERSION_TABLE = "saddlepath_version"
"""Alembic's, under a name that tells our databases from other programs'."""


class Npy(TypeDecorator[NDArray[Any]]):
    """An array in numpy's .npy format, which keeps its shape and type and needs no pickle."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: NDArray[Any] | None, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        np.save(buffer := BytesIO(), value, allow_pickle=False)
        return buffer.getvalue()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> NDArray[Any] | None:
        return None if value is None else np.load(BytesIO(value), allow_pickle=False)


def _part_of(owner: str, name: str = "run_id", **options: Any) -> Column[int]:
    """The key of a row that is deleted with its owner."""
    return Column(name, Integer, ForeignKey(owner, ondelete="CASCADE"), **options)


# SQLite can alter a table only by copying it, for which Alembic needs each constraint's name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

reactions = Table(
    "reactions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", String, nullable=False, unique=True),
    Column("name", String, nullable=False, index=True),
    Column("formula", String, nullable=False, index=True),
    Column("atoms", Integer, nullable=False),
    Column("charge", Integer, nullable=False),
    Column("multiplicity", Integer, nullable=False),
    Column("solvent", String),
    Column("notes", JSON, nullable=False),
    Column("smiles", String),
    Column("fragments", JSON, nullable=False),
    Column("guess", Npy),
    Column("numbers", Npy, nullable=False),
    Column("reactant", Npy, nullable=False),
    Column("product", Npy, nullable=False),
)

provenance = Table(
    "provenance",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", String, nullable=False, unique=True),
    Column("config", JSON, nullable=False),
    Column("weights", JSON, nullable=False),
    Column("versions", JSON, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", String, nullable=False, unique=True),
    Column("reaction_id", Integer, ForeignKey("reactions.id"), nullable=False, index=True),
    Column("provenance_id", Integer, ForeignKey("provenance.id"), nullable=False),
    # The run that this one refines.
    Column("parent_id", Integer, ForeignKey("runs.id", ondelete="SET NULL"), index=True),
    # The multistep run that this is an elementary step of, and its place there.
    _part_of("runs.id", "step_of_id", index=True),
    Column("step", Integer),
    Column("created", DateTime, nullable=False),  # UTC
    Column("status", String, nullable=False),
    Column("energy_level", String, nullable=False),
    Column("geometry_level", String, nullable=False),
    # Copies of what the stationary points give, for queries.
    Column("barrier_kcal", Double, index=True),
    Column("reverse_barrier_kcal", Double, index=True),
    Column("separated_barrier_kcal", Double, index=True),
    Column("reaction_energy_kcal", Double, index=True),
    Column("imaginary_cm", Double),
    Column("diradical", Boolean, nullable=False),
    Column("calls", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("reason", String, nullable=False),
    Column("notes", JSON, nullable=False),
    Column("attempts", JSON, nullable=False),
    Column("cost", JSON, nullable=False),
    sqlite_autoincrement=True,  # people note ids down, so none is used twice
)

bond_changes = Table(
    "bond_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("runs.id", nullable=False, index=True),
    Column("made", Boolean, nullable=False),
    Column("first", Integer, nullable=False),
    Column("second", Integer, nullable=False),
    Column("elements", String, nullable=False, index=True),  # in alphabetical order: "C-H"
)

points = Table(
    "stationary_points",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("runs.id", nullable=False, index=True),
    Column("role", String, nullable=False),
    Column("energy", Double, nullable=False),
    Column("max_force", Double, nullable=False),
    Column("diradical", Boolean, nullable=False),
    # Of a separated molecule alone: its atoms' places in the reaction, its charge and its spin.
    Column("atoms", Npy),
    Column("charge", Integer),
    Column("multiplicity", Integer),
    Column("positions", Npy, nullable=False),
    Column("wavenumbers", Npy),
    Column("mode", Npy),
)

hessians = Table(
    "hessians",
    metadata,
    _part_of("stationary_points.id", "point_id", primary_key=True),
    Column("matrix", Npy, nullable=False),
)

paths = Table(
    "paths",
    metadata,
    _part_of("runs.id", primary_key=True),
    Column("kind", String, primary_key=True),
    Column("frames", Npy, nullable=False),
    Column("energies", Npy, nullable=False),
)

thermochemistry = Table(
    "thermochemistry",
    metadata,
    _part_of("runs.id", primary_key=True),
    Column("temperature_k", Double, nullable=False),
    Column("standard_state", String, nullable=False),
    Column("barrier_0k_kcal", Double),
    Column("enthalpy_barrier_kcal", Double),
    Column("free_barrier_kcal", Double, index=True),
    Column("enthalpy_kcal", Double),
    Column("free_energy_kcal", Double, index=True),
    Column("tunnelling", Double),
    Column("rate", Double),
    Column("rate_unit", String),
)

corrections = Table(
    "corrections",
    metadata,
    _part_of("runs.id", primary_key=True),
    Column("level", String, nullable=False),
    Column("barrier_0k_kcal", Double, index=True),
    Column("enthalpy_kcal", Double, index=True),
    Column("sigma_kcal", Double),
    Column("reverse_barrier_0k_kcal", Double),
    Column("enthalpy_sigma_kcal", Double),
    Column("tunnelling", Double),
    Column("free_barrier_kcal", Double, index=True),
    Column("rate", Double),
)
