"""Giving each column of a grid its kind: numbers, dates or names."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from graftree.arrays import Array
from graftree.data.cells import Cells, Decimal, unless_missing
from graftree.data.readers.grid import Grid
from graftree.data.readers.options import Contents, Request
from graftree.data.schema import places_of
from graftree.data.table import Column, Table, coded, look_up
from graftree.errors import DataError


def wanted_kinds(grid: Grid, request: Request) -> dict[int, str]:
    """By place, the kinds that are not to be guessed. "skip" marks a column that nobody reads."""
    options, names = request.options, [series.name for series in grid.columns]
    kinds = dict.fromkeys(places_of(options.drop, names, "to drop"), "skip")
    if request.schema:
        known = {column.name: column.kind for column in request.schema.inputs}
        kinds |= {place: known.get(name, "nominal") for place, name in enumerate(names)}
    if request.labelled:
        if options.weight is not None:
            kinds[places_of([options.weight], names, "of weights")[0]] = "numeric"
        kinds[options.target_place(names)] = "label"
    return kinds | options.kinds(names)


def is_as_programs_write(grid: Grid, request: Request, prefers_comma: bool) -> bool:
    """Whether a number that looks plain is so: beside a decimal comma, 1.200 may not be."""
    if prefers_comma or request.options.decimal:
        return False
    sample = [series.head(100) for series in grid.columns if series.dtype == pl.String]
    return not (sample and pl.concat(sample).str.contains(r"\d,\d").any())


def typed(grid: Grid, request: Request, prefers_comma: bool = False) -> Contents:
    """`prefers_comma` is for files with semicolons, where a decimal comma is usual."""
    options, kinds, n_rows = request.options, wanted_kinds(grid, request), len(grid.lines)
    has_plain_numbers = is_as_programs_write(grid, request, prefers_comma)
    plain: dict[int, Array] = {}
    cells: dict[int, Cells] = {}
    for place, series in enumerate(grid.columns):
        may_be_plain = has_plain_numbers and kinds.get(place, "numeric") == "numeric"
        if kinds.get(place) == "skip":
            plain[place] = np.zeros(n_rows)
        elif may_be_plain and (numbers := _plain_numbers(series, options.missing)) is not None:
            plain[place] = numbers
        else:
            cells[place] = Cells.of(series, options.missing, grid.lines)
    marks = {at: cells[at].decimal() for at in cells if kinds.get(at, "numeric") == "numeric"}
    used = {mark for mark in marks.values() if mark in (".", ",")}
    if "either" in marks.values() and any(_has_fraction(each) for each in plain.values()):
        used.add(".")
    inputs = request.schema.inputs if request.schema else ()
    formats = {column.name: column.date_format for column in inputs}
    columns, notes = [], list(grid.notes)
    for place, series in enumerate(grid.columns):
        kind = kinds.get(place)
        if place in plain:
            columns.append((Column(series.name), plain[place]))
        elif kind in ("nominal", "text"):
            columns.append((cells[place].column, cells[place].codes))
        elif kind == "label":
            columns.append(_labels(cells[place], "," if prefers_comma else "."))
        else:
            mark = options.decimal or _mark(cells[place], marks.get(place), used, prefers_comma)
            if prefers_comma and mark == "." and marks.get(place) == "either" and not used:
                notes.append(f"in {series.name!r} a point is taken to mark decimals, not thousands")
            columns.append(_parsed(cells[place], kind, mark, formats.get(series.name), notes))
    return Contents(Table.of(columns, n_rows), declares_types=False, notes=tuple(notes))


def _plain_numbers(series: pl.Series, missing: Sequence[str]) -> Array | None:
    """The quick way, for a column of numbers as programs write them, and missing values."""
    numbers = series.cast(pl.Float64, strict=False)
    if numbers.null_count() > series.null_count():
        words = series.filter(numbers.is_null()).drop_nulls()
        if not numbers.count() or unless_missing(words.filter(~words.is_in(missing))).count():
            return None
    return numbers.to_numpy()


def _has_fraction(numbers: Array) -> bool:
    return bool((np.floor(numbers) < numbers).any())


def _mark(cells: Cells, own: str | None, used: Collection[str], prefers_comma: bool) -> Decimal:
    """The column's own decimal mark. If it could be either, the one that the file uses."""
    if own == "either" and len(used) == 1:
        [own] = used
    if own != "either" or not cells.is_mostly(cells.numbers(",")):
        return "," if own == "," else "."
    texts = cells.texts.drop_nulls()
    marked = texts.filter(texts.str.contains("[.,]"))
    if marked.str.contains(",").any():
        if prefers_comma and not used:
            return ","
    elif not prefers_comma or len(marked) == len(texts):  # unlike 950 beside 1.200
        return "."
    raise DataError(
        f"In column {cells.column.name!r}, the mark in a value such as {marked[0]} could set off "
        "decimals or thousands. Give the decimal mark as `decimal` (--decimal)."
    )


def _labels(cells: Cells, usual_mark: Decimal) -> tuple[Column, Array]:
    """Labels stay text, unless all are numbers. Among those, NA and its kin are missing."""
    marks: Sequence[Decimal] = (usual_mark, ".", ",")
    for mark in marks:
        numbers = cells.numbers(mark)
        is_number = ~np.isnan(numbers)
        if not is_number.any() or cells.strays(numbers).any():
            continue
        if _has_fraction(numbers):
            return Column(cells.column.name), look_up(numbers, cells.codes)
        codes = look_up(np.where(is_number, np.cumsum(is_number) - 1, np.nan), cells.codes)
        return coded(cells.column.name, cells.texts.filter(is_number), codes)
    return cells.column, cells.codes


def _parsed(
    cells: Cells, kind: str | None, decimal: Decimal, known_format: str | None, notes: list[str]
) -> tuple[Column, Array]:
    name, readings = cells.column.name, {}
    if kind in (None, "numeric"):
        numbers = readings["numbers"] = cells.numbers(decimal)
        if kind or not cells.column.values or cells.is_mostly(numbers):
            return Column(name), cells.by_row(numbers, "numbers")
    seconds, date_format = cells.dates((kind or "").partition(":")[2], known_format)
    if kind or cells.is_mostly(seconds):
        return Column(name, "date", (), date_format), cells.by_row(seconds, "dates")
    for what, parsed in (readings | {"dates": seconds}).items():
        n_fitting, n_stray = cells.count_rows(parsed)
        if n_fitting and n_fitting >= n_stray:
            notes.append(f"{name!r} has {what}, but is nominal since {cells.first_stray(parsed)}")
    if all(value.lower() in ("true", "false") for value in cells.column.values):
        return coded(name, map(str.lower, cells.column.values), cells.codes)
    return cells.column, cells.codes
