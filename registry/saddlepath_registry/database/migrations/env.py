"""Alembic's entry point. `connection.upgrade` hands it a connection inside a transaction."""

from alembic import context

from saddlepath_registry.database.schema import VERSION_TABLE, metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
