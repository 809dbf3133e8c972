"""CSV, TSV and their kin: from text to a grid of cells."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator

import polars as pl

from graftree.data.readers.grid import Grid, count_titles, is_blank, typed, with_header
from graftree.data.readers.options import Contents, Request
from graftree.errors import DataError

SEPARATORS = "\t;,|"
HEAD_ROWS = 200
FEWEST_CHARACTERS_FOR_POLARS = 100_000
_NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}
_QUOTED = re.compile(r'(?<![^\s;,|])"(?:[^"]|"")*+"(?![^\s;,|])')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read_delimited(text: str, request: Request) -> Contents:
    options, schema = request.options, request.schema
    separator = _NAMED_SEPARATORS.get(options.separator or "", options.separator)
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    if schema and not request.labelled and not separator and len(schema.inputs) == 1:
        [column] = schema.inputs
        first_line = text.lstrip("\n").partition("\n")[0]
        is_header = column.name in [cell.strip('" ') for cell in re.split("[\t;,|]", first_line)]
        if column.kind == "text" and not is_header and "\t" not in first_line:
            lines = [line for line in text.split("\n") if line.strip()]  # a document on each
            return typed(Grid([pl.Series(column.name, lines, pl.String)], []), request)
    separator = separator or sniff(text)
    beginning = text[: text.find("\n", max(2**18, 5 * text.find("\n"))) + 1 or None]
    head = list(itertools.islice(split_rows(beginning, separator, whole=False), HEAD_ROWS))
    if not head and not (head := list(split_rows(text, separator))):
        raise DataError("It is empty.")
    width = collections.Counter(
        len(row) for _, row in head[:: -1 if len(head) > 2 else 1]
    ).most_common(1)[0][0]
    n_titles = count_titles([row for _, row in head], width)
    grid = (
        _quickly(text, separator, head[n_titles:], request)
        if len(text) > FEWEST_CHARACTERS_FOR_POLARS
        else None
    )
    if grid is None:
        rows = list(split_rows(text, separator))[n_titles:]
        grid = with_header(
            _columns(rows, width, separator), [number for number, _ in rows], request
        )
    grid.notes += [f"line {number} is taken for a title" for number, _ in head[:n_titles]]
    return typed(grid, request, prefers_comma=separator == ";")


def sniff(text: str) -> str:
    """The separator, by Python's sniffer: on the first lines, or else on those below any title."""
    sample = re.sub(
        "[\"']", "", _QUOTED.sub("q", text[: 2**22 if text.count("\n", 0, 2**16) < 9 else 2**16])
    )
    lines = [line for line in sample.split("\n") if line.strip(SEPARATORS + " ")][:60]
    lines = lines[:-1] if len(text) > 2**16 and len(lines) > 2 else lines
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    for some in (lines, lines[len(lines) // 2 :], lines[:1]):
        try:
            # It counts every character of every line, so it is shown only those that matter.
            marks = [re.sub(f"[^{SEPARATORS}]+", "", line) + "x" for line in some]
            return sniffer.sniff("\n".join(marks), SEPARATORS).delimiter
        except csv.Error:
            continue
    widths = {len(line.split()) for line in lines[len(lines) // 2 :]}
    return " " if len(widths) == 1 and widths != {1} else ","


def split_rows(
    text: str, separator: str | None = None, whole: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    separator = separator or sniff(text)
    if separator == " ":
        text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text)
    quoting = csv.QUOTE_MINIMAL
    if '"' in text:
        # Spaces may follow a closing quote, which the reader would refuse.
        padding = "" if separator == " " else " *+"
        opened = rf'(?<![^\n{re.escape(separator)}]){padding}("(?:[^"]|"")*+"){padding}(?![^\n{re.escape(separator)}])'
        rest, _ = re.subn(opened, "", text)
        if separator == "\t" and re.search(r'(?<![^\n\t])"', rest):
            quoting = csv.QUOTE_NONE  # in tab-separated text, quotes are often just text
        elif '" ' in text:
            text = re.sub(opened, r"\1", text)
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for row in reader:
            if not is_blank(row):
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        if whole:
            raise DataError(
                f"line {number} has a quote that is not closed, or text after a closing quote. "
                'Inside a quoted cell, write a quote as "".'
            ) from error


def _columns(rows: list[tuple[int, list[str]]], width: int, separator: str) -> list[pl.Series]:
    filled = max(width if row[-1].strip() else width - 1 for _, row in rows if len(row) == width)
    for number, row in rows:
        if len(row) != width and (len(row) < filled or not is_blank(row[width:])):
            raise DataError(
                f"line {number} has {len(row)} cells, but most lines have {width}. Cells are taken "
                f"to be separated by {separator!r}; if they are not, give the `separator`."
            )
    cells = itertools.zip_longest(*(row for _, row in rows))
    return [pl.Series(values=column, dtype=pl.String) for column in itertools.islice(cells, width)]


def _quickly(
    text: str, separator: str, head: list[tuple[int, list[str]]], request: Request
) -> Grid | None:
    """A tidy table, parsed by Polars. None if anything is irregular and needs its line number."""
    width = len(head[0][1])
    if separator == " " or len(head) < 3 or any(len(row) != width for _, row in head):
        return None
    sample = with_header(_columns(head, width, separator), [number for number, _ in head], request)
    if len(sample.columns) != width or (request.options.missing or request.options.decimal):
        return None
    content, first = text.encode(), sample.lines[0]
    ending = content[-1000:]
    n_rows = content.count(b"\n") - (len(ending) - len(ending.rstrip(b"\n"))) + 2 - first
    kinds = sample.wanted_kinds(request)
    plainly_numeric = [
        kinds.get(place, "numeric") == "numeric"
        and separator != ";"
        and series.str.strip_chars().replace("", None).cast(pl.Float64, strict=False).null_count()
        == (series == "").sum()
        < len(series)
        for place, series in enumerate(sample.columns)
    ]
    padded = (f'{separator} "'.encode(), f'" {separator}'.encode(), b'" \n', b'\n "')
    if b'"' in content and (separator == "\t" or any(each in content for each in padded)):
        return None
    for numeric in (plainly_numeric, [False] * width):
        schema = {
            str(place): pl.Float64 if is_so else pl.String for place, is_so in enumerate(numeric)
        }
        try:
            frame = pl.read_csv(
                content, has_header=False, separator=separator, skip_lines=first - 1, schema=schema
            )
        except pl.exceptions.PolarsError:
            continue
        frame = frame.head(n_rows)
        if frame.height != n_rows or frame[:, -1].has_nulls():
            return None
        columns = [
            series.alias(old.name)
            for series, old in zip(frame.get_columns(), sample.columns, strict=True)
        ]
        return Grid(columns, range(first, first + n_rows), sample.notes)
    return None
