"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "provenance",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("weights", sa.JSON(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_provenance"),
        sa.UniqueConstraint("key", name="uq_provenance_key"),
    )
    op.create_table(
        "reactions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("formula", sa.String(), nullable=False),
        sa.Column("atoms", sa.Integer(), nullable=False),
        sa.Column("elements_0", sa.BigInteger(), nullable=False),
        sa.Column("elements_1", sa.BigInteger(), nullable=False),
        sa.Column("charge", sa.Integer(), nullable=False),
        sa.Column("multiplicity", sa.Integer(), nullable=False),
        sa.Column("solvent", sa.String()),
        sa.PrimaryKeyConstraint("id", name="pk_reactions"),
        sa.UniqueConstraint("key", name="uq_reactions_key"),
    )
    op.create_table(
        "inputs",
        sa.Column("reaction_id", sa.Integer(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("smiles", sa.String()),
        sa.Column("fragments", sa.JSON(), nullable=False),
        sa.Column("other_mappings", sa.JSON(), nullable=False),
        sa.Column("guess", sa.LargeBinary()),
        sa.Column("numbers", sa.LargeBinary(), nullable=False),
        sa.Column("reactant", sa.LargeBinary(), nullable=False),
        sa.Column("product", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["reaction_id"], ["reactions.id"], name="fk_inputs_reaction_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("reaction_id", name="pk_inputs"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("reaction_id", sa.Integer(), nullable=False),
        sa.Column("provenance_id", sa.Integer(), nullable=False),
        sa.Column("parent_key", sa.String()),
        sa.Column("step_of_id", sa.Integer()),
        sa.Column("step", sa.Integer()),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("energy_level", sa.String(), nullable=False),
        sa.Column("geometry_level", sa.String(), nullable=False),
        sa.Column("barrier_kcal", sa.Double()),
        sa.Column("reverse_barrier_kcal", sa.Double()),
        sa.Column("separated_barrier_kcal", sa.Double()),
        sa.Column("reaction_energy_kcal", sa.Double()),
        sa.Column("imaginary_cm", sa.Double()),
        sa.Column("diradical", sa.Boolean(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("made", sa.String(), nullable=False),
        sa.Column("broken", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["provenance_id"], ["provenance.id"], name="fk_runs_provenance_id"),
        sa.ForeignKeyConstraint(["reaction_id"], ["reactions.id"], name="fk_runs_reaction_id"),
        sa.ForeignKeyConstraint(
            ["step_of_id"], ["runs.id"], name="fk_runs_step_of_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("key", name="uq_runs_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_reaction_id", "runs", ["reaction_id"])
    op.create_index("ix_runs_step_of_id", "runs", ["step_of_id"])
    op.create_table(
        "corrections",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("level", sa.String(), nullable=False),
        sa.Column("barrier_0k_kcal", sa.Double()),
        sa.Column("enthalpy_kcal", sa.Double()),
        sa.Column("sigma_kcal", sa.Double()),
        sa.Column("reverse_barrier_0k_kcal", sa.Double()),
        sa.Column("enthalpy_sigma_kcal", sa.Double()),
        sa.Column("tunnelling", sa.Double()),
        sa.Column("free_barrier_kcal", sa.Double()),
        sa.Column("rate", sa.Double()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_corrections_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name="pk_corrections"),
    )
    op.create_table(
        "details",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("bonds_made", sa.JSON(), nullable=False),
        sa.Column("bonds_broken", sa.JSON(), nullable=False),
        sa.Column("presearch_level", sa.String()),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("attempts", sa.JSON(), nullable=False),
        sa.Column("cost", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_details_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name="pk_details"),
    )
    op.create_table(
        "molecules",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("fingerprint_0", sa.BigInteger()),
        sa.Column("fingerprint_1", sa.BigInteger()),
        sa.Column("fingerprint_2", sa.BigInteger()),
        sa.Column("fingerprint_3", sa.BigInteger()),
        sa.Column("fingerprint_4", sa.BigInteger()),
        sa.Column("fingerprint_5", sa.BigInteger()),
        sa.Column("fingerprint_6", sa.BigInteger()),
        sa.Column("fingerprint_7", sa.BigInteger()),
        sa.Column("fingerprint_8", sa.BigInteger()),
        sa.Column("fingerprint_9", sa.BigInteger()),
        sa.Column("fingerprint_10", sa.BigInteger()),
        sa.Column("fingerprint_11", sa.BigInteger()),
        sa.Column("fingerprint_12", sa.BigInteger()),
        sa.Column("fingerprint_13", sa.BigInteger()),
        sa.Column("fingerprint_14", sa.BigInteger()),
        sa.Column("fingerprint_15", sa.BigInteger()),
        sa.Column("skeletons", sa.String()),
        sa.Column("reactant", sa.String()),
        sa.Column("product", sa.String()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_molecules_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name="pk_molecules"),
    )
    op.create_index("ix_molecules_version", "molecules", ["version"])
    op.create_table(
        "paths",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("frames", sa.LargeBinary(), nullable=False),
        sa.Column("energies", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_paths_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "kind", name="pk_paths"),
    )
    op.create_table(
        "stationary_points",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("energy", sa.Double(), nullable=False),
        sa.Column("max_force", sa.Double(), nullable=False),
        sa.Column("diradical", sa.Boolean(), nullable=False),
        sa.Column("atoms", sa.LargeBinary()),
        sa.Column("charge", sa.Integer()),
        sa.Column("multiplicity", sa.Integer()),
        sa.Column("positions", sa.LargeBinary(), nullable=False),
        sa.Column("wavenumbers", sa.LargeBinary()),
        sa.Column("mode", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_stationary_points_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_stationary_points"),
    )
    op.create_index("ix_stationary_points_run_id", "stationary_points", ["run_id"])
    op.create_table(
        "thermochemistry",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("temperature_k", sa.Double(), nullable=False),
        sa.Column("standard_state", sa.String(), nullable=False),
        sa.Column("barrier_0k_kcal", sa.Double()),
        sa.Column("enthalpy_barrier_kcal", sa.Double()),
        sa.Column("free_barrier_kcal", sa.Double()),
        sa.Column("enthalpy_kcal", sa.Double()),
        sa.Column("free_energy_kcal", sa.Double()),
        sa.Column("tunnelling", sa.Double()),
        sa.Column("rate", sa.Double()),
        sa.Column("rate_unit", sa.String()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_thermochemistry_run_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name="pk_thermochemistry"),
    )
    op.create_table(
        "hessians",
        sa.Column("point_id", sa.Integer(), nullable=False),
        sa.Column("matrix", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["point_id"], ["stationary_points.id"], name="fk_hessians_point_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("point_id", name="pk_hessians"),
    )
