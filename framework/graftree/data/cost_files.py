"""Costs in files other than YAML: Turney's test costs, and a labelled matrix in CSV."""

import math
from pathlib import Path
from typing import Any

from graftree.errors import DataError, suggestion
from graftree.files import read_text
from graftree.structuring import convert


def _entries(path: Path) -> dict[str, tuple[str, list[str]]]:
    """By name, where each `name: a, b.` line stands, and its items."""
    entries = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        name, colon, rest = line.partition("|")[0].partition(":")
        where = f"{path}, line {number}"
        if name.strip() in entries:
            raise DataError(f"{where}: {name.strip()!r} is listed twice.")
        if colon:
            entries[name.strip()] = where, [item.strip().rstrip(".") for item in rest.split(",")]
        elif name.strip() and (entries or path.suffix != ".group"):  # which starts with the groups
            raise DataError(f"{where}: expected `name: cost`, as in Turney's files.")
    return entries


def _amount(text: str, where: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if math.isnan(amount):
        raise DataError(f"{where}: {text!r} is not a number.")
    return amount


def read_turney(path: Path, rename: Any) -> dict[str, Any]:
    """`tests` and `groups` from NAME.expense with NAME.group, or else from NAME.cost alone."""
    expense, grouping = path.with_suffix(".expense"), path.with_suffix(".group")
    grouped = path.suffix == ".group" or (expense.exists() and grouping.exists())
    listed = _entries(expense if path.suffix == ".group" else path)
    names = convert(dict[str, str], rename)
    for name in names.keys() - listed.keys():
        raise DataError(f"rename: {path} has no test {name!r}. {suggestion(name, listed)}")
    tests = {
        names.get(name, name): _amount(items[0], where) for name, (where, items) in listed.items()
    }
    groups: dict[str, dict[str, float]] = {}
    if grouped:
        expenses = _entries(expense)
        for name, (where, (group, *_)) in _entries(grouping).items():
            if name not in expenses:
                raise DataError(f"{where}: {expense} has no test {name!r}.")
            where, items = expenses[name]
            groups.setdefault(group, {})[names.get(name, name)] = _amount(items[-1], where)
    return {"tests": tests, "groups": groups}


def read_cost_matrix(path: Path) -> dict[str, dict[str, float]]:
    """The header must say which way round it is: `actual,predicted_a,predicted_b`."""
    from graftree.data.readers.delimited import split_rows

    rows = [(f"{path}, line {number}", row) for number, row in split_rows(read_text(path))]
    header = rows[0][1] if rows else [""]
    if not header[0].strip().lower().startswith(("actual", "true")):
        raise DataError(
            f"{path}: so that the matrix cannot be read transposed, "
            "its first column must be headed "
            "`actual`, and the others by the predicted classes."
        )
    predicted = [name.strip().removeprefix("predicted_") for name in header[1:]]
    matrix: dict[str, dict[str, float]] = {}
    for where, (actual, *costs) in rows[1:]:
        if len(costs) != len(set(predicted)) or actual.strip() in matrix:
            raise DataError(
                f"{where}: expected one row for each class, and one cost for each class."
            )
        matrix[actual.strip()] = {
            name: _amount(cost, where) for name, cost in zip(predicted, costs, strict=True)
        }
    return matrix
