"""Opens a database file: creates it, brings it up to date, or refuses it untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    MetaData,
    String,
    Table,
    create_engine,
    event,
    inspect,
)
from sqlalchemy.exc import DatabaseError

from saddlepath_core.errors import InputError
from saddlepath_registry.database.schema import REVISIONS, VERSION_TABLE, metadata

_LOCK_TIMEOUT = 120.0  # s; another command holds the lock for milliseconds, but NFS can stall
_SMALLEST_PAGE = 512  # bytes; SQLite would take a file of one byte for empty, and overwrite it

_version = Table(VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))


def open_engine(path: Path, create: bool) -> Engine:
    """The journal stays SQLite's default, as WAL is unsafe on network file systems."""
    _check_file(path, create)
    url = URL.create("sqlite", database=str(path.absolute()))
    # Left to itself, Python's sqlite3 begins no transaction before reading or creating tables.
    engine = create_engine(url, connect_args={"timeout": _LOCK_TIMEOUT, "isolation_level": None})
    try:
        with transaction(engine) as connection:
            revision = _revision(connection, path, create)
        if revision != REVISIONS[-1]:
            with transaction(engine, write=True) as connection:
                _bring_up_to_date(connection, _revision(connection, path, create))
    except DatabaseError as error:
        engine.dispose()
        raise InputError(f"{path}: cannot open this database: {error.orig}") from None
    except InputError:
        engine.dispose()
        raise
    # Not before: a migration copies and drops tables, and a drop would cascade.
    event.listen(engine, "checkout", _enforce_foreign_keys)
    return engine


@contextmanager
def transaction(engine: Engine, write: bool = False) -> Iterator[Connection]:
    """A writer takes the lock at the start, where it waits for another rather than fail."""
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        yield connection


def upgrade(connection: Connection) -> None:
    """Runs the migrations that the database lacks."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    command.upgrade(config, "head")


def _enforce_foreign_keys(connection: Any, *_: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")


def _check_file(path: Path, create: bool) -> None:
    if not path.exists():
        if not create:
            raise InputError(f"{path}: there is no such database. `saddlepath run` creates one")
    elif not path.is_file() or 0 < path.stat().st_size < _SMALLEST_PAGE:
        raise _foreign(path)
    # The journal is written beside the database.
    needed = [path.parent, path] if path.exists() else [path.parent]
    if create and not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"{path}: cannot write here. Create the folder, or choose another --db")


def _revision(connection: Connection, path: Path, create: bool) -> str | None:
    """None for a database with no tables yet."""
    tables = inspect(connection).get_table_names()
    if create and not tables:
        return None
    if VERSION_TABLE not in tables:
        raise _foreign(path)
    revision: str | None = connection.scalar(_version.select())
    if revision not in REVISIONS:
        raise InputError(
            f"{path}: a newer saddlepath wrote this database (schema {revision!r}). "
            "Upgrade saddlepath, or choose another --db"
        )
    return revision


def _bring_up_to_date(connection: Connection, revision: str | None) -> None:
    if revision is None:
        metadata.create_all(connection)
        _version.create(connection)
        connection.execute(_version.insert().values(version_num=REVISIONS[-1]))
    elif revision != REVISIONS[-1]:  # another command may have got there first
        upgrade(connection)


def _foreign(path: Path) -> InputError:
    return InputError(f"{path}: this is not a saddlepath database. Choose another --db")
