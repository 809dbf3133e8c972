"""A grid of text cells, from CSV or a spreadsheet: finding its header, and typing its columns."""

import collections
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
import polars as pl

from graftree.arrays import Array
from graftree.data.cells import Cells, Decimal
from graftree.data.readers import target_place
from graftree.data.readers.options import Contents, Request
from graftree.data.schema import places_of
from graftree.data.table import Column, Table
from graftree.errors import DataError

SAMPLE_ROWS = 200


@attrs.define(eq=False)
class Grid:
    columns: list[pl.Series]  # of text, or of numbers where they are known to be that
    lines: Sequence[int]  # [row] where it stands in the file
    notes: list[str] = attrs.Factory(list)

    def wanted_kinds(self, request: Request) -> dict[int, str]:
        """By place, the kinds that are not to be guessed. "skip" marks a column nobody reads."""
        options, names = request.options, [series.name for series in self.columns]
        kinds = dict.fromkeys(places_of(options.drop, names, "to drop"), "skip")
        if request.schema:
            known = {column.name: column.kind for column in request.schema.inputs}
            kinds |= {place: known.get(name, "nominal") for place, name in enumerate(names)}
        if request.labelled:
            kinds[target_place(names, options)] = "nominal"
        kinds |= dict.fromkeys(places_of(options.text, names, "to read as text"), "text")
        typed_places = places_of(list(options.types), names, "to give a type")
        return kinds | dict(zip(typed_places, options.types.values(), strict=True))


def is_blank(row: Iterable[str | None]) -> bool:
    return not any(cell and not cell.isspace() for cell in row)


def count_titles(rows: Sequence[Sequence[str | None]], width: int) -> int:
    """How many rows stand above the table: those far narrower than it."""

    def is_title(row: Sequence[str | None]) -> bool:
        filled = [place for place, cell in enumerate(row) if cell and cell.strip()]
        if len(row) < width:  # a header that is one cell short is not a title, but a fault
            return len(row) == 1 or len(row) <= width / 2
        return (
            (len(filled) == 1 and width > 2)
            or (filled == [0] and width == 2)
            or len(filled) <= width / 3
        )

    n_titles = next((count for count, row in enumerate(rows) if not is_title(row)), 0)
    # Rows of data can be nearly empty too, but no header follows those.
    below = [cell.strip() for cell in rows[n_titles] if cell and cell.strip()]
    is_header = len(below) >= width - 2 and not any(cell[0] in "+-0123456789" for cell in below[:1])
    return n_titles if is_header or all(len(row) < width for row in rows[:n_titles]) else 0


def with_header(columns: list[pl.Series], lines: Sequence[int], request: Request) -> Grid:
    """Name the columns, by their first cells unless those are plainly data."""
    options, schema = request.options, request.schema
    while len(columns) > 1 and is_blank(columns[-1]):  # from a separator at the end of each line
        columns = columns[:-1]
    first = [(series[0] or "").strip() for series in columns]
    has_header = options.header
    if has_header is None:
        expected = set(schema.names) if schema else set()
        has_header = not options.names and (bool(expected & set(first)) or not _is_data(columns))
    if has_header:
        columns = [series for series in columns if not is_blank(series)]
        first = [(series[0] or "").strip() for series in columns]
    notes = ["no header: the first row is read as data"] * (
        options.header is None and not has_header
    )
    names = [
        name or f"x{place}" for place, name in enumerate(first if has_header else [""] * len(first))
    ]
    if options.names:
        if len(options.names) != len(names):
            raise DataError(f"`names` gives {len(options.names)} names for {len(names)} columns.")
        names = list(options.names)
    elif schema and not has_header and not set(schema.names) <= set(names):
        names = _by_position(list(schema.names), len(names))
    name, count = collections.Counter(names).most_common(1)[0]
    if count > 1:
        raise DataError(
            f"line {lines[0]} names more than one column {name!r}. If it is data, "
            "set `header` to false (--no-header)."
        )
    columns = [
        series[int(has_header) :].alias(name) for series, name in zip(columns, names, strict=True)
    ]
    if (
        has_header
        and not first[0]
        and len(columns) > 2
        and columns[0].n_unique() == len(columns[0])
    ):
        columns, notes = columns[1:], [*notes, "the unnamed first column is taken for row labels"]
    return Grid(columns, lines[int(has_header) :], notes)


def _by_position(expected: list[str], width: int) -> list[str]:
    if width != len(expected):
        raise DataError(
            f"It has no header, so its {width} columns cannot be matched with the model's "
            f"{len(expected)}. Add a header, or give `names` (--names)."
        )
    return expected


def _is_data(columns: list[pl.Series]) -> bool:
    """Whether the first row looks like the rows below it."""
    first = pl.Series([series[0] for series in columns], dtype=pl.String).str.strip_chars()
    numbers = first.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    known = numbers[~np.isnan(numbers)]
    if (
        len(known) > 1
        and (np.diff(known) == 1).all()
        and len(known) >= len(first) - 1
        and ((known[0] == 0 and len(known) > 2) or len(known) > 3)
    ):
        return False  # columns numbered in order
    if (known != np.floor(known)).sum() >= len(first) / 2:
        return True
    evidence = 0
    for series, cell, number in zip(columns[:SAMPLE_ROWS], first, numbers, strict=False):
        below = series[1:SAMPLE_ROWS].str.strip_chars().drop_nulls()
        as_numbers = below.str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
        if not cell or cell == "?":
            continue
        if len(as_numbers) > len(below) / 2:
            if np.isnan(number):
                return False
            evidence += 1
        elif cell in below:
            evidence += 1
        elif below.n_unique() <= len(below) / 2:
            evidence -= 2  # a word that never comes again, where words repeat
    return evidence > 0


def typed(grid: Grid, request: Request, prefers_comma: bool = False) -> Contents:
    options, kinds = request.options, grid.wanted_kinds(request)
    n_rows = len(grid.columns[0])
    guessed = [
        place for place in range(len(grid.columns)) if kinds.get(place, "numeric") == "numeric"
    ]
    numbers = {place: _plain_numbers(grid.columns[place], options.missing) for place in guessed}
    cells = {
        place: Cells.of(series, options.missing, grid.lines)
        for place, series in enumerate(grid.columns)
        if kinds.get(place) != "skip"
        and (numbers.get(place) is None or prefers_comma or options.decimal)
    }
    marks = {place: cells[place].decimal() for place in guessed if place in cells}
    if (
        any(
            values is not None and (values % 1 > 0).any()
            for place, values in numbers.items()
            if place not in cells
        )
        and "either" in marks.values()
    ):
        marks[-1] = "."
    formats = (
        {column.name: column.date_format for column in request.schema.inputs}
        if request.schema
        else {}
    )
    columns: list[tuple[Column, Array]] = []
    for place, series in enumerate(grid.columns):
        kind = kinds.get(place)
        if place not in cells:
            values = numbers.get(place)
            columns.append((Column(series.name), np.zeros(n_rows) if values is None else values))
        elif kind in ("nominal", "text"):
            columns.append((cells[place].column, cells[place].codes))
        else:
            decimal = options.decimal or _decimal_mark(cells[place], place, marks, prefers_comma)
            columns.append(_parsed(cells[place], kind, decimal, formats.get(series.name)))
    return Contents(Table.of(columns, n_rows), declares_types=False, notes=tuple(grid.notes))


def _plain_numbers(series: pl.Series, missing: Sequence[str]) -> Array | None:
    """The quick way, for a column that holds nothing but numbers as programs write them."""
    numbers = series.cast(pl.Float64, strict=False)
    if missing or numbers.null_count() != series.null_count():
        return None
    return numbers.to_numpy()


def _decimal_mark(
    cells: Cells, place: int, marks: Mapping[int, str | None], prefers_comma: bool
) -> Decimal:
    """The column's own mark. If it could be either, the one that the rest of the file uses."""
    own, used = marks.get(place), set(marks.values()) & {".", ","}
    if own == "either" and len(used) == 1:
        own = used.pop()
    if (
        own == "either"
        and cells.texts.str.contains(",").any()
        and cells.is_mostly(cells.numbers(","))
    ):
        if not prefers_comma or used:
            raise DataError(
                f"In column {cells.column.name!r}, the comma in a value such as "
                f"{cells.texts.filter(cells.texts.str.contains(','))[0]} could mark decimals or "
                "thousands. Give the decimal mark as `decimal` (--decimal)."
            )
        own = ","
    return "," if own == "," else "."


def _parsed(
    cells: Cells, kind: str | None, decimal: Decimal, known_format: str | None
) -> tuple[Column, Array]:
    name = cells.column.name
    if kind in (None, "numeric"):
        numbers = cells.numbers(decimal)
        if kind or not cells.column.values or cells.is_mostly(numbers):
            return Column(name), cells.by_row(numbers, "numbers")
    seconds, date_format = cells.dates((kind or "").partition(":")[2], known_format)
    if kind or cells.is_mostly(seconds):
        return Column(name, "date", (), date_format), cells.by_row(seconds, "dates")
    return cells.column, cells.codes
