"""Parquet files and spreadsheets."""

import datetime
import io
import zipfile
from pathlib import Path

import numpy as np
import polars as pl

from graftree.data.frames import from_polars
from graftree.data.readers.grid import count_titles, is_blank, typed, with_header
from graftree.data.readers.options import Contents, Request
from graftree.data.schema import places_of
from graftree.data.table import Column, Table, text_of
from graftree.errors import DataError, listing, suggestion
from graftree.files import most_unpacked, too_large_unpacked

MOST_PARQUET_CELLS = 2_000_000_000


def read_parquet(content: bytes, path: Path, request: Request) -> Contents:
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        names = [name for name in scan.collect_schema() if not name.startswith("__index_level_")]
        n_rows = scan.select(pl.len()).collect().item()
        if n_rows * len(names) > MOST_PARQUET_CELLS:
            raise DataError(f"It has more than {MOST_PARQUET_CELLS:,} cells, the limit.")
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"It is not a whole Parquet file: {error}") from error
    unused = {names[place] for place in places_of(request.options.drop, names, "to drop")}
    if request.schema and not request.labelled:
        unused = set(names) - set(request.schema.names)
    columns = [
        (Column(name), np.zeros(n_rows)) if name in unused else from_polars(frame.get_column(name))
        for name in names
    ]
    return Contents(Table.of(columns, n_rows))


def read_excel(content: bytes, path: Path, request: Request) -> Contents:
    try:
        import python_calamine
    except ImportError:
        raise DataError(
            "Reading spreadsheets needs graftree's `excel` extra: pip install python-calamine"
        ) from None
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            members, limit = (
                zipfile.ZipFile(io.BytesIO(content)).infolist(),
                most_unpacked(len(content)),
            )
            if sum(member.file_size for member in members) > limit:
                raise too_large_unpacked(path, limit)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = request.options.sheet
        if name is not None and name not in book.sheet_names:
            raise DataError(f"There is no sheet {name!r}. {suggestion(name, book.sheet_names)}")
        sheets = [book.get_sheet_by_name(each) for each in ([name] if name else book.sheet_names)]
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"It is not a whole spreadsheet: {error}") from error
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
    if len(tables) > 1:
        names = listing(sheet.name for sheet in tables)
        raise DataError(f"Several sheets hold tables: {names}. Name one as `sheet` (--sheet).")
    cells = tables[0].to_python(skip_empty_area=False)
    rows = [(line, [_spelled(cell) for cell in row]) for line, row in enumerate(cells, 1)]
    rows = [(line, row) for line, row in rows if not is_blank(row)]
    if not rows:
        raise DataError("It is empty.")
    left = tables[0].start[1] if tables[0].start else 0
    rows = rows[count_titles([row[left:] for _, row in rows], tables[0].width) :]
    columns = [
        pl.Series(values=each, dtype=pl.String)
        for each in zip(*(row[left:] for _, row in rows), strict=True)
    ]
    return typed(with_header(columns, [line for line, _ in rows], request), request)


def _spelled(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return f"{cell:%Y-%m-%dT%H:%M:%S.%f}"
    return text_of(cell)
