"""The one path by which data is read, for `read_data` and for every command."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from graftree.arrays import Array
from graftree.data.dataset import Dataset, labels_from_text
from graftree.data.labels import as_weights, warn_unlabelled
from graftree.data.readers.options import Contents, Format, ReadOptions, Request
from graftree.data.schema import Schema, conform, places_of
from graftree.data.table import Column, Table, numbers_as_nominal, without_markers
from graftree.errors import DataError
from graftree.files import decode, read_bytes
from graftree.structuring import as_list, build, located

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight"], "libsvm"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    ".arff": "arff",
    ".names": "c45",
}
_ARFF_START = re.compile(r"(\s*+%.*+)*+\s*@(relation|attribute)\s", re.IGNORECASE)
_LIBSVM_START = re.compile(
    r"(\s*+#.*+|\s*+[-+.\d]++ *+\n)*+\s*[-+.,\de]+[ \t]+(qid|\d+):[-+.\de]+(\s|$)"
)


def read_data(
    source: str | os.PathLike[str], target: str | int | None = None, **options: Any
) -> Dataset:
    """Read a file, a folder of documents, `sklearn:NAME` or `openml:ID`.

    Parameters
    ----------
    target : the column of labels; by default the last
    drop, text : columns to leave out, and columns that hold documents
    weight : a column of row weights
    types : by column, "numeric", "nominal", "text", "date" or "date:FORMAT"
    missing : further cells that mean "missing"
    header, names : whether the first row names the columns; and their names if it does not
    encoding, separator, decimal, sheet, format : to settle what a file leaves ambiguous
    """
    return read_dataset(source, build(ReadOptions, {"target": target, **options}))


def read_dataset(
    source: str | os.PathLike[str], options: ReadOptions, like: Schema | None = None
) -> Dataset:
    """`like` gives the kinds of the columns, for a test file that goes with a training file."""
    contents = _read(source, Request(options, like))
    with located(source):
        table, names = _with_types(contents.table, options), contents.table.names
        dropped = places_of(options.drop, names, "to drop")
        weighing = places_of(as_list(options.weight), names, "of weights")
        target = target_place(names, options, contents.target)
        if target in dropped + weighing:
            raise DataError(
                f"The target {names[target]!r} cannot also be dropped, or be the weight."
            )
        weights = contents.weights
        for place in weighing:
            given = as_weights(conform(table, place, Column(names[place])), table.shape[0])
            weights = given if weights is None else given * weights
        declared = contents.declares_types or target in places_of(list(options.types), names, "")
        y, labelled = _labels(table, target, declared)
        left_out = {target, *dropped, *weighing}
        table = table.select([place for place in range(len(names)) if place not in left_out])
        if not len(y) or not table.columns:
            lacking = (
                "no rows with a label" if table.columns else f"only the column {names[target]!r}"
            )
            raise DataError(f"There is nothing to learn from: it has {lacking}.")
    if not labelled.all():
        warn_unlabelled(int((~labelled).sum()))
        table, weights = (
            table.take(np.flatnonzero(labelled)),
            None if weights is None else weights[labelled],
        )
    if [column.kind for column in table.columns] == ["nominal"] and not options.types:
        table = _as_documents_if_prose(table)
    n_unlabelled = len(labelled) - len(y)
    return Dataset(name_of(source), table, y, weights, names[target], n_unlabelled, contents.notes)


def read_rows(source: str | os.PathLike[str], options: ReadOptions, schema: Schema) -> Contents:
    """Every row of a file that is to be predicted, read by the model's schema."""
    return _read(source, Request(options, schema, labelled=False))


def name_of(source: str | os.PathLike[str]) -> str:
    if is_remote(source):
        return str(source).removeprefix("sklearn:")
    path = Path(source).resolve()
    return path.name if path.is_dir() else _unzipped(path).stem


def is_remote(source: object) -> bool:
    return isinstance(source, str) and source.startswith(("sklearn:", "openml:"))


def files_of(source: str | os.PathLike[str]) -> list[Path]:
    """The files that reading a source may open, which no output may replace."""
    path = Path(source)
    if path.is_dir():
        return list(path.glob("*/**/*"))
    return [path, *(c45_partner(path, suffix) or path for suffix in (".names", ".data"))]


def target_place(names: list[str], options: ReadOptions, declared: str | None = None) -> int:
    target = declared if options.target is None else options.target
    if target is not None:
        return places_of([target], names, "to predict")[0]
    others = [*options.drop, *options.text, *as_list(options.weight)]
    taken = set(places_of(others, names, "to drop, weigh by or read as text"))
    return max((place for place in range(len(names)) if place not in taken), default=0)


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def c45_partner(path: Path, suffix: str) -> Path | None:
    base = _unzipped(path)
    if base.suffix not in (".names", ".data", ".test"):
        return None
    options = [base.with_suffix(suffix), base.with_suffix(suffix + ".gz")]
    return next((each for each in options if each.is_file()), None)


def _read(source: str | os.PathLike[str], request: Request) -> Contents:
    contents = _read_format(source, request)
    return attrs.evolve(contents, table=without_markers(contents.table, request.options.missing))


def _read_format(source: str | os.PathLike[str], request: Request) -> Contents:
    # Each reader is imported when it is needed, since some bring large libraries.
    options, path = request.options, Path(source)
    if is_remote(source):
        from graftree.data.readers.collections import read_remote

        return read_remote(str(source))
    if path.is_dir():
        from graftree.data.readers.collections import read_folder

        return read_folder(path, request)
    form = options.format or SUFFIXES.get(_unzipped(path).suffix.lower())
    if form == "c45" or (form is None and c45_partner(path, ".names")):
        from graftree.data.readers.c45 import read_c45

        is_names = _unzipped(path).suffix == ".names"
        names_file, data_file = (
            c45_partner(path, ".names"),
            c45_partner(path, ".data") if is_names else path,
        )
        if not names_file or not data_file:
            raise DataError(f"{path}: the C4.5 format needs both NAME.names and NAME.data.")
        return read_c45(names_file, data_file, request)
    content = read_bytes(path)
    if form in ("parquet", "excel"):
        from graftree.data.readers import binary

        with located(path):
            return (binary.read_parquet if form == "parquet" else binary.read_excel)(
                content, path, request
            )
    text, encoding = decode(content, path, options.encoding)
    del content
    with located(path):
        contents = _text_reader(form, text)(text, request)
    note = [f"read as {encoding}"] * (encoding == "windows-1252" and not options.encoding)
    return attrs.evolve(contents, notes=(*contents.notes, *note))


def _text_reader(form: Format | None, text: str) -> Callable[[str, Request], Contents]:
    if form == "arff" or (form is None and _ARFF_START.match(text)):
        from graftree.data.readers.arff import read_arff

        return read_arff
    if form == "libsvm" or (form is None and _LIBSVM_START.match(text)):
        from graftree.data.readers.libsvm import read_libsvm

        return read_libsvm
    from graftree.data.readers.delimited import read_delimited

    return read_delimited


def _with_types(table: Table, options: ReadOptions) -> Table:
    """Apply `types` and `text` to columns that the file itself typed otherwise."""
    names, changed = table.names, {}
    kinds = dict(
        zip(
            places_of(list(options.types), names, "to give a type"),
            options.types.values(),
            strict=True,
        )
    )
    kinds |= dict.fromkeys(places_of(options.text, names, "to read as text"), "text")
    for place, wanted in kinds.items():
        column, (kind, _, date_format) = table.columns[place], wanted.partition(":")
        if kind == column.kind:
            continue
        if kind in ("numeric", "date"):
            new = Column(
                column.name, "date" if kind == "date" else "numeric", (), date_format or None
            )
            changed[place] = new, conform(table, place, new)
        else:
            cells = table.cells(place)
            new, cells = (
                (column, cells) if column.is_coded else numbers_as_nominal(column.name, cells)
            )
            changed[place] = attrs.evolve(new, kind="text" if kind == "text" else "nominal"), cells
    return table.replacing(changed)


def _labels(table: Table, place: int, declared: bool) -> tuple[Array, Array]:
    column, cells = table.columns[place], table.cells(place)
    labelled = ~np.isnan(cells)
    cells = cells[labelled]
    if column.is_coded:
        values = np.array(column.values, object) if declared else labels_from_text(column.values)
        return values[cells.astype(np.int64)], labelled
    whole = (np.abs(cells) < 2**53).all() and (cells == np.floor(cells)).all()
    return cells.astype(np.int64) if whole else cells, labelled


def _as_documents_if_prose(table: Table) -> Table:
    """A lone column in which most rows differ can only be of use as text."""
    [column] = table.columns
    varied = len(column.values) > max(table.shape[0] / 2, 20)
    wordy = np.mean([len(value.split()) for value in column.values] or [0]) >= 3
    if varied or (wordy and len(column.values) > table.shape[0] / 2):
        return attrs.evolve(table, columns=(attrs.evolve(column, kind="text"),))
    return table
