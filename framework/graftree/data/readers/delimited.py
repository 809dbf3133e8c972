"""CSV, TSV and their kin: from text to a grid of cells.

Python's `csv` finds the separator and reads anything irregular, naming the line of a fault.
A large table that is tidy goes to Polars instead, which is many times faster.
"""

import collections
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator

import polars as pl

from graftree.data.readers.grid import Grid, count_titles, is_blank, typed, with_header
from graftree.data.readers.options import Contents, Request
from graftree.errors import DataError

Rows = list[tuple[int, list[str]]]  # each with the number of its first line

SEPARATORS = "\t;,|"  # in order of preference: a decimal comma is as regular as a separator
HEAD_ROWS = 200
FEWEST_CHARACTERS_FOR_POLARS = 100_000
_NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}
_IN_QUOTES = r'"(?:[^"]++|"")*+"'
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read_delimited(text: str, request: Request) -> Contents:
    given = request.options.separator
    separator = _NAMED_SEPARATORS.get(given or "", given)
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    if not separator and (documents := _as_documents(text, request)):
        return typed(documents, request)
    beginning = text[: text.find("\n", max(2**18, 8 * text.find("\n"))) + 1 or None]
    separator, head = separator or sniff(beginning), Rows()
    with contextlib.suppress(DataError):  # the beginning may end inside a quoted cell
        head.extend(itertools.islice(split_rows(beginning, separator), HEAD_ROWS))
    if len(head) < 3 and not (head := list(split_rows(text, separator))[:HEAD_ROWS]):
        raise DataError("It is empty.")
    widths = collections.Counter(len(row) for _, row in head)
    width = max(widths, key=lambda each: (widths[each], each))
    n_titles = count_titles([row for _, row in head], width)
    grid = _quickly(text, separator, head[n_titles:], request)
    if grid is None:
        grid = _grid(list(split_rows(text, separator))[n_titles:], width, separator, request)
    grid.notes += [f"line {number} is taken for a title" for number, _ in head[:n_titles]]
    return typed(grid, request, prefers_comma=separator == ";")


def _as_documents(text: str, request: Request) -> Grid | None:
    """For a model that reads only text, a file that is not a table has a document on each line."""
    inputs = request.schema.inputs if request.schema and not request.labelled else ()
    if [column.kind for column in inputs] != ["text"] or request.options.names:
        return None
    lines = [line for line in text.split("\n") if line.strip()]
    first_cells = [cell.strip('" ') for cell in re.split(f"[{SEPARATORS}]", "".join(lines[:1]))]
    if inputs[0].name in first_cells or (lines and all("\t" in line for line in lines)):
        return None
    return Grid([pl.Series(inputs[0].name, lines, pl.String)], [], ["a document on each line"])


def sniff(text: str) -> str:
    """The separator, by Python's sniffer: on the first lines, or else on those below any title."""
    unquoted = re.sub(rf"(?<![^\s;,|]){_IN_QUOTES}(?![^\s;,|])", "q", text)
    lines = [line for line in unquoted.split("\n") if line.strip(SEPARATORS + " ")][:60]
    lower, sniffer = lines[len(lines) // 2 :], csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    for some in (lines, lower, lines[:1]):
        # It would count every character of every line, so it is shown only those that matter.
        marks = [re.sub(f"[^{SEPARATORS}]+", "", line) + "x" for line in some]
        with contextlib.suppress(csv.Error):
            return sniffer.sniff("\n".join(marks), SEPARATORS).delimiter
    widths = collections.Counter(len(line.split()) for line in lower).most_common(1)
    is_spaced = widths and widths[0][0] > 1 and widths[0][1] >= 0.9 * len(lower)
    return " " if is_spaced and not (len(lines) > 1 and len(lines[0].split()) == 1) else ","


def split_rows(text: str, separator: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    separator = separator or sniff(text)
    if separator == " ":
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text)
    quotes_are_text = False
    if '"' in text:
        padding, inside = "" if separator == " " else " *+", rf"[^\n{re.escape(separator)}]"
        quoted_cell = rf"(?<!{inside}){padding}({_IN_QUOTES}){padding}(?!{inside})"
        if separator == "\t":  # where quotes are often just text, and so do not pair up
            quotes_are_text = bool(re.search(rf'(?<!{inside})"', re.sub(quoted_cell, "", text)))
        if '" ' in text and not quotes_are_text:  # the reader refuses spaces after a closing quote
            text = re.sub(quoted_cell, r"\1", text)
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quotes_are_text else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for row in reader:
            if not is_blank(row):
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"line {number} has a quote that is not closed, or text after a closing quote. "
            'Inside a quoted cell, write a quote as "".'
        ) from error


def _grid(rows: Rows, width: int, separator: str, request: Request) -> Grid:
    # Some lines may end with a separator, which makes an empty cell.
    ends_empty = all(is_blank(row[-1:]) for _, row in rows if len(row) == width)
    for number, row in rows:
        if len(row) != width and (len(row) < width - ends_empty or not is_blank(row[width:])):
            raise DataError(
                f"line {number} has {len(row)} cells, but most lines have {width}. Cells are taken "
                f"to be separated by {separator!r}; if they are not, give the `separator`."
            )
    by_column = itertools.islice(itertools.zip_longest(*(row for _, row in rows)), width)
    columns = [pl.Series(values=cells, dtype=pl.String) for cells in by_column]
    return with_header(columns, [number for number, _ in rows], request)


def _quickly(text: str, separator: str, head: Rows, request: Request) -> Grid | None:
    """A large, tidy table, parsed by Polars. None if it is small, or anything is irregular."""
    width, options = len(head[0][1]), request.options
    is_even = len(head) > 2 and all(len(row) == width for _, row in head)
    if len(text) < FEWEST_CHARACTERS_FOR_POLARS or separator == " " or not is_even:
        return None
    padded = (f'{separator} "', f'" {separator}', '" \n', '\n "')
    if '"' in text and (separator == "\t" or any(each in text for each in padded)):
        return None
    sample = _grid(head, width, separator, request)
    if len(sample.columns) != width:
        return None
    content, first = text.encode(), sample.lines[0]
    n_blank_at_end = len(text[-1000:]) - len(text[-1000:].rstrip("\n"))
    n_rows = content.count(b"\n") - n_blank_at_end + 2 - first
    kinds = sample.wanted_kinds(request)
    as_programs_write = not (separator == ";" or options.missing or options.decimal)
    numeric = [
        as_programs_write and kinds.get(place, "numeric") == "numeric" and _is_plain(series)
        for place, series in enumerate(sample.columns)
    ]
    for as_numbers in (numeric, [False] * width):
        schema = {str(i): pl.Float64 if each else pl.String for i, each in enumerate(as_numbers)}
        with contextlib.suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                content, has_header=False, separator=separator, skip_lines=first - 1, schema=schema
            ).head(n_rows)
            # Polars pads a short line, and an unclosed quote swallows the lines below.
            if frame.height != n_rows or frame[:, -1].has_nulls():
                return None
            columns = [frame[:, i].alias(series.name) for i, series in enumerate(sample.columns)]
            return Grid(columns, range(first, first + n_rows), sample.notes)
    return None


def _is_plain(series: pl.Series) -> bool:
    filled = series.filter(series != "")
    return len(filled) > 0 and not filled.cast(pl.Float64, strict=False).has_nulls()
