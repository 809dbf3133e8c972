"""Keeping users' text as text, in a line, a picture or a spreadsheet."""

import re
import unicodedata
from typing import Any

_FORMULA_START = re.compile(r"[\s\x00-\x1f]*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[-+=@/]+|[-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?%?")


def one_line(text: str) -> str:
    """With line breaks and other control characters spelled out, as in Python."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or unicodedata.category(each) == "Zs" else ascii(each)[1:-1]
        for each in text
    )


def brief(text: str, most: int) -> str:
    text = one_line(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def inert(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return "'" + cell if _FORMULA_START.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def as_csv(frame: Any) -> str:
    """A Polars frame as CSV in which no cell is a formula."""
    import polars as pl

    columns = []
    for series in frame.get_columns():
        if series.dtype in (pl.String, pl.Categorical, pl.Enum):
            series = series.cast(pl.String)
            suspects = series.filter(series.str.contains("^" + _FORMULA_START.pattern)).unique()
            if len(suspects):
                series = series.replace({value: inert(value) for value in suspects})
        columns.append(series.alias(inert(series.name)))
    return str(pl.DataFrame(columns).write_csv())
