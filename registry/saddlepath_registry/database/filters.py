"""The query language: `status=verified, barrier<30`.

Field names pick columns from a table and values are bound parameters, so no text becomes SQL.
"""

import math
import operator
import re
from collections.abc import Callable
from typing import Any, get_args

from ase.formula import Formula
from sqlalchemy import Boolean, ColumnElement, String, func, select

from saddlepath_core.errors import InputError
from saddlepath_core.result import Status
from saddlepath_core.solvents import solvent_name
from saddlepath_registry.database.schema import corrections, reactions, runs, thermochemistry
from saddlepath_registry.spelling import unknown_name

_STEPS = runs.alias("steps")
FIELDS: dict[str, ColumnElement[Any]] = {
    "id": runs.c.id,
    "name": reactions.c.name,
    "formula": reactions.c.formula,
    "atoms": reactions.c.atoms,
    "charge": reactions.c.charge,
    "multiplicity": reactions.c.multiplicity,
    "solvent": func.coalesce(reactions.c.solvent, "none"),
    "status": runs.c.status,
    "reason": runs.c.reason,
    "level": runs.c.energy_level,
    "barrier": runs.c.barrier_kcal,
    "reverse_barrier": runs.c.reverse_barrier_kcal,
    "separated_barrier": runs.c.separated_barrier_kcal,
    "reaction_energy": runs.c.reaction_energy_kcal,
    "steps": select(func.count()).where(_STEPS.c.step_of_id == runs.c.id).scalar_subquery(),
    "temperature": thermochemistry.c.temperature_k,
    "free_barrier": thermochemistry.c.free_barrier_kcal,
    "free_energy": thermochemistry.c.free_energy_kcal,
    "rate": thermochemistry.c.rate,
    "corrected_level": corrections.c.level,
    "corrected_barrier": corrections.c.barrier_0k_kcal,
    "corrected_enthalpy": corrections.c.enthalpy_kcal,
    "corrected_free_barrier": corrections.c.free_barrier_kcal,
    "corrected_rate": corrections.c.rate,
    "sigma": corrections.c.sigma_kcal,
    "imaginary": runs.c.imaginary_cm,
    "diradical": runs.c.diradical,
    "calls": runs.c.calls,
    "seconds": runs.c.seconds,
}
_LONGEST_FILTER = 2000  # characters; it keeps the conditions under SQLite's depth limit of 1000

_Comparison = Callable[[Any, Any], Any]
_EQUALITY: dict[str, _Comparison] = {"=": operator.eq, "==": operator.eq, "!=": operator.ne}
_FOR_NUMBERS = _EQUALITY | {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_FOR_TEXT = _EQUALITY | {"~": lambda column, text: column.icontains(text, autoescape=True)}
_CONDITION = re.compile(
    r"""\s*(\w+)\s*(<=|>=|!=|==|[=<>~])\s*(?:"([^"]*)"|'([^']*)'|([^,\s]+))\s*(?:,|and\s|$)\s*""",
    re.IGNORECASE,
)
_FORMULA = re.compile(r"(?:[A-Z][a-z]?[0-9]{0,6}){1,99}")


def parse_filter(text: str) -> list[ColumnElement[bool]]:
    """The conditions, all of which must hold."""
    text = text.strip()
    if len(text) > _LONGEST_FILTER or not "".join(text.split()).isprintable():
        raise InputError(f"a filter is plain text of at most {_LONGEST_FILTER} characters")
    conditions, start = [], 0
    while start < len(text):
        if not (match := _CONDITION.match(text, start)):
            raise InputError(
                f"cannot read the filter from {text[start:][:60]!r} on. Write conditions with "
                "commas between them, such as 'status=verified, barrier<30', and put quotes "
                "around a value that has spaces or commas"
            )
        name, symbol, *values = match.groups("")
        conditions.append(_condition(_field(name), symbol, "".join(values)))
        start = match.end()
    return conditions


def parse_sort(text: str) -> ColumnElement[Any]:
    """A field, with a minus in front for the largest first. Runs without a value come last."""
    column = FIELDS[_field(text.removeprefix("-"))]
    return (column.desc() if text.startswith("-") else column.asc()).nulls_last()


def _field(name: str) -> str:
    """The keys of the JSON, which end in their unit, are taken too."""
    field = name.lower().removesuffix("_kcal").removesuffix("_cm").removesuffix("_k")
    if field not in FIELDS:
        raise unknown_name("field", name, FIELDS)
    return field


def _condition(field: str, symbol: str, text: str) -> ColumnElement[bool]:
    column = FIELDS[field]
    value: object
    if isinstance(column.type, Boolean):
        comparisons, value = _EQUALITY, _choice(field, text, ("true", "false")) == "true"
    elif field == "status":
        comparisons, value = _EQUALITY, _choice(field, text, get_args(Status))
    elif field == "formula":
        comparisons, value = _EQUALITY, _hill_formula(text)
    elif field == "solvent":
        comparisons, value = _EQUALITY, solvent_name(text) or "none"
    elif isinstance(column.type, String):
        comparisons, value = _FOR_TEXT, text
    else:
        comparisons, value = _FOR_NUMBERS, _number(field, text)
    if symbol not in comparisons:
        raise InputError(f"{field} is compared with {' '.join(comparisons)}, not with {symbol}")
    condition: ColumnElement[bool] = comparisons[symbol](column, value)
    return condition


def _choice(field: str, text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise unknown_name(f"value of {field}", text, choices)
    return text.lower()


def _hill_formula(text: str) -> str:
    try:
        if _FORMULA.fullmatch(text):
            return str(Formula(text, strict=True).format("hill"))
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a formula. Write one such as C2H6O")


def _number(field: str, text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{field} is compared with a plain number, not with {text!r}")
