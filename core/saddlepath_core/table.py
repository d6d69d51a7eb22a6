"""The CSV that gives each reaction its split and its labels."""

import csv
from collections.abc import Mapping
from pathlib import Path

from saddlepath_core.errors import InputError

_LABEL_UNITS = ("_kcal", "_kj", "_ev")


def read_table(path: Path, key: str) -> dict[str, dict[str, str]]:
    """Rows by their value in the column `key`. Headers are in lower case."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: cannot read this table: {error}") from None
    for start, line in enumerate(lines):  # a title may stand above the header
        delimiter = max(",;\t", key=line.count)
        header = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=delimiter))]
        if key in header:
            body = csv.reader(lines[start + 1 :], delimiter=delimiter)
            break
    else:
        raise InputError(f"{path}: no column is headed {key!r}")

    rows: dict[str, dict[str, str]] = {}
    for cells in body:
        row = {column: cell.strip() for column, cell in zip(header, cells, strict=False)}
        if name := row.get(key):
            if name in rows:
                raise InputError(f"{path}: {name!r} has two rows; keep one")
            rows[name] = row
    return rows


def labels(row: Mapping[str, str]) -> dict[str, float]:
    """The values whose key ends in an energy unit."""
    return {key: float(text) for key, text in row.items() if text and key.endswith(_LABEL_UNITS)}
