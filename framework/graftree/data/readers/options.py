"""What a reader is told, and what it returns."""

from typing import Literal, TypeAlias

import attrs

from graftree.arrays import Array
from graftree.data.schema import Schema
from graftree.data.table import Table
from graftree.errors import suggestion

Format: TypeAlias = Literal["csv", "arff", "c45", "libsvm", "parquet", "excel"]
TYPES = ("numeric", "nominal", "text", "date")
MOST_COLUMNS = 10_000_000


@attrs.frozen
class ReadOptions:
    """The keywords of `read_data`. A column is a name, or a position counted from 0."""

    target: str | int | None = None
    drop: tuple[str | int, ...] = ()
    weight: str | int | None = None
    text: tuple[str | int, ...] = ()
    types: dict[str, str] = attrs.field(factory=dict)
    missing: tuple[str, ...] = ()
    header: bool | None = None
    names: tuple[str, ...] = ()
    encoding: str | None = attrs.field(default=None)
    separator: str | None = attrs.field(default=None)
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    format: Format | None = None

    @types.validator
    def _are_known(self, _: object, types: dict[str, str]) -> None:
        for name, kind in types.items():
            if kind not in TYPES and not kind.startswith("date:"):
                raise ValueError(f"types.{name}: {kind!r} is not a type. {suggestion(kind, TYPES)}")

    @encoding.validator
    def _exists(self, _: object, encoding: str | None) -> None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding: there is none called {encoding!r}.") from None

    @separator.validator
    def _is_one_character(self, _: object, separator: str | None) -> None:
        if separator not in (None, "tab", "space", r"\t") and (
            len(separator or "") != 1 or separator in ('"', "\n") or not str(separator).isascii()
        ):
            raise ValueError("separator: give one character, or `tab` or `space`.")


@attrs.frozen
class Request:
    """The options, and the model's columns if the file is read to be predicted."""

    options: ReadOptions
    schema: Schema | None = None
    labelled: bool = True


@attrs.frozen(eq=False)
class Contents:
    """All of a file's columns, the target among them."""

    table: Table
    weights: Array | None = None
    target: str | None = None  # if the format says which it is
    declares_types: bool = True  # otherwise labels that are numbers become numbers
    notes: tuple[str, ...] = ()
