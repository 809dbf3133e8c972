"""A grid of text cells, from CSV or a spreadsheet, and finding its titles and header."""

import collections
import re
from collections.abc import Iterable, Sequence

import attrs
import numpy as np
import polars as pl

from graftree.data.cells import MISSING_AMONG_NUMBERS
from graftree.data.readers.options import Request
from graftree.data.schema import Schema
from graftree.data.table import match
from graftree.errors import DataError

SAMPLE_ROWS = 200
ROW_LABELS = "the unnamed first column is taken for row labels"
_NAMES_OF_TARGETS = ("class", "label", "target")


@attrs.define(eq=False)
class Grid:
    columns: list[pl.Series]  # of text, or of numbers where they are known to be that
    lines: Sequence[int]  # [row] where it stands in the file
    notes: list[str] = attrs.Factory(list)


def is_blank(row: Iterable[str | None]) -> bool:
    return not any(cell and not cell.isspace() for cell in row)


def count_titles(rows: Sequence[Sequence[str | None]], width: int) -> int:
    """How many rows stand above the table: those far narrower than it."""

    def is_title(row: Sequence[str | None]) -> bool:
        if len(row) < width:  # a header that is one cell short is not a title, but a fault
            return len(row) == 1 or len(row) <= width / 2
        filled = [place for place, cell in enumerate(row) if cell and cell.strip()]
        return filled == [0] if width == 2 else width > 2 and len(filled) <= width / 3

    n_titles = next((count for count, row in enumerate(rows) if not is_title(row)), 0)
    # Rows of data can be nearly empty too, but no header follows those.
    below = [cell.strip() for cell in rows[n_titles] if cell and cell.strip()]
    is_header = len(below) >= width - 2 and not any(cell[0] in "+-0123456789" for cell in below[:1])
    return n_titles if is_header or all(len(row) < width for row in rows[:n_titles]) else 0


def title_notes(lines: Sequence[int]) -> list[str]:
    if len(lines) > 1:
        return [f"lines {lines[0]} to {lines[-1]} are taken for a title"]
    return [f"line {line} is taken for a title" for line in lines]


def with_header(columns: list[pl.Series], lines: Sequence[int], request: Request) -> Grid:
    """Name the columns, by their first cells unless those are plainly data."""
    options, notes = request.options, []
    while len(columns) > 1 and is_blank(columns[-1]) and not _is_expected(columns, request):
        columns = columns[:-1]  # from a separator at the end of each line
    has_header = _has_header(columns, request) if options.header is None else options.header
    if has_header:
        columns = [series for series in columns if not is_blank(series)]
    elif options.header is None and not options.names:
        notes.append("no header: the first row is read as data")
    heads = _first_cells(columns) if has_header else [""] * len(columns)
    names = _names(heads, has_header, request)
    name, count = collections.Counter(names).most_common(1)[0]
    if count > 1:
        raise DataError(
            f"line {lines[0]} names more than one column {name!r}. "
            "If it is data, set `header` to false (--no-header)."
        )
    first = int(has_header)
    columns = [series[first:].alias(name) for series, name in zip(columns, names, strict=True)]
    if has_header and not heads[0] and not options.names and are_row_labels(columns):
        columns = columns[1:]
        notes.append(ROW_LABELS)
    return Grid(columns, lines[first:], notes)


def are_row_labels(columns: list[pl.Series]) -> bool:
    """Whether the first column could be the index that pandas and R write."""
    return len(columns) > 2 and columns[0].str.strip_chars().n_unique() == len(columns[0])


def _is_expected(columns: list[pl.Series], request: Request) -> bool:
    """Whether the last column, though empty, is one that the user or the model has named."""
    names = request.options.names or (request.schema.names if request.schema else ())
    return len(columns) <= len(names)


def _first_cells(columns: list[pl.Series]) -> list[str]:
    return [(series[0] or "").strip() for series in columns]


def _names(heads: list[str], has_header: bool, request: Request) -> list[str]:
    given, schema = request.options.names, request.schema
    if given and len(given) != len(heads):
        raise DataError(f"`names` gives {len(given)} names for {len(heads)} columns.")
    names = list(given) or [name or f"x{place}" for place, name in enumerate(heads)]
    if not schema or set(schema.names) <= set(names):
        return names
    if given or has_header:
        for name, place in zip(schema.names, match(schema.names, names, True), strict=True):
            if place >= 0 and names[place] not in schema.names:
                names[place] = name
        return names if schema.named or len(names) != len(schema.names) else list(schema.names)
    if len(names) != len(schema.names):
        raise DataError(
            f"It has no header, so its {len(names)} columns cannot be matched with the model's "
            f"{len(schema.names)}. Add a header, or give `names` (--names)."
        )
    return list(schema.names)


def _has_header(columns: list[pl.Series], request: Request) -> bool:
    options, schema, first = request.options, request.schema, _first_cells(columns)
    if options.names:
        return first == list(options.names)
    mentioned = [options.target, options.weight, *options.drop, *options.text, *options.types]
    expected = {name for name in mentioned if isinstance(name, str) and not _is_position(name)}
    expected |= set(schema.names if schema else ())
    if {name.lower() for name in expected} & {cell.lower() for cell in first}:
        return True
    return not (_is_data(columns) or (schema and _suits(first, schema)))


def _is_position(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


def _suits(row: list[str], schema: Schema) -> bool:
    """Whether a row that names none of a model's columns could be its data, however few follow."""
    if schema.named and all(re.fullmatch(r"x\d+", name) for name in schema.names):
        return True  # its training file had no header either
    known = {value for each in schema.inputs if each.kind == "nominal" for value in each.values}
    is_numbering = row == [str(place) for place in range(len(row))]
    has_number = not np.isnan(_as_numbers(pl.Series(row)).to_numpy()).all()
    return bool(known & set(row)) or (has_number and not is_numbering)


def _as_numbers(texts: pl.Series) -> pl.Series:
    return texts.str.replace(",", ".").cast(pl.Float64, strict=False)


def _is_data(columns: list[pl.Series]) -> bool:
    """Whether the first row looks like the rows below it."""
    first = _first_cells(columns)
    numbers = _as_numbers(pl.Series(first)).to_numpy()
    known = numbers[~np.isnan(numbers)]
    is_run = len(known) > 2 and len(known) >= len(first) - 1 and (np.diff(known) == 1).all()
    if is_run and (known[0] == 0 or len(known) > 3):
        return False  # columns numbered in order
    for series, cell in zip(columns, first, strict=True):
        if cell.lower() in _NAMES_OF_TARGETS and cell not in series[1:SAMPLE_ROWS]:
            return False
    if (known != np.floor(known)).sum() >= len(first) / 2:
        return True
    evidence = 0
    for series, cell, number in zip(columns[:SAMPLE_ROWS], first, numbers, strict=False):
        below = series[1:SAMPLE_ROWS].str.strip_chars().drop_nulls()
        if not cell or cell == "?":
            continue
        if _as_numbers(below).count() > len(below) / 2:
            if np.isnan(number) and cell.lower() not in MISSING_AMONG_NUMBERS:
                return False
            evidence += 1
        elif cell in below:
            evidence += 1
        elif below.n_unique() <= len(below) / 2:
            evidence -= 2  # a word that never comes again, where words repeat
    return evidence > 0
