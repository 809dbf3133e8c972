"""Polars' reader, for a large table in UTF-8 that has one whole row on each line."""

import contextlib
import mmap
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import polars as pl

NO_SEPARATOR = "\x1f"


@attrs.frozen(slots=False)
class TidyTable:
    source: Path | bytes
    separator: str
    first_line: int
    width: int

    def read(
        self, numeric: Collection[int], skips_empty_rows: bool
    ) -> tuple[list[pl.Series], Sequence[int]] | None:
        """The columns and their rows' line numbers, or None if anything is irregular.

        The numeric columns come as text if any of them has a word.
        """
        if self._has(b"\0"):
            return None
        for as_numbers in (set(numeric), set()) if numeric else (set(),):
            with contextlib.suppress(pl.exceptions.PolarsError):
                if self._has(b'"') and not self._has_tidy_quotes():
                    return None
                kinds = [pl.Float64 if at in as_numbers else pl.String for at in range(self.width)]
                return self._whole_rows(self._parsed(kinds, self.separator, '"'), skips_empty_rows)
        return None

    def _has(self, byte: bytes) -> bool:
        if isinstance(self.source, bytes):
            return byte in self.source
        with (
            self.source.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return content.find(byte) >= 0

    def _parsed(self, kinds: list[Any], separator: str, quote: str | None) -> pl.DataFrame:
        return pl.read_csv(
            self.source,
            has_header=False,
            separator=separator,
            quote_char=quote,
            skip_lines=self.first_line - 1,
            schema={str(place): kind for place, kind in enumerate(kinds)},
            glob=False,
        )

    @cached_property
    def _lines(self) -> pl.Series:
        return self._parsed([pl.String], NO_SEPARATOR, None).to_series().fill_null("")

    @property
    def _mark(self) -> str:
        return rf"\x{ord(self.separator):02x}"

    def _has_tidy_quotes(self) -> bool:
        """Whether every quote belongs to a quoted cell, on one line and with no spaces around."""
        cell = rf'(?:"(?:[^"]|"")*"|[^"{self._mark}]*)'
        return bool(self._lines.str.contains(f"^{cell}(?:{self._mark}{cell})*$").all())

    def _whole_rows(
        self, frame: pl.DataFrame, skips_empty_rows: bool
    ) -> tuple[list[pl.Series], Sequence[int]] | None:
        """Polars pads a short line and keeps a blank one, so a blank last cell is suspect."""
        last, numbers = frame[:, -1], range(self.first_line, self.first_line + frame.height)
        is_suspect = last.str.strip_chars() == "" if last.dtype == pl.String else last.is_null()
        is_suspect = is_suspect.fill_null(True)
        if not is_suspect.any():
            return frame.get_columns(), numbers
        if len(self._lines) != frame.height:
            return None
        suspects = self._lines.filter(is_suspect)
        is_filled = suspects.str.contains(rf'[^"\s{self._mark}]')
        n_marks = suspects.str.replace_all('"[^"]*"', "").str.count_matches(self._mark)
        is_skipped = ~is_filled if skips_empty_rows else suspects == ""
        if not (is_skipped | (is_filled & (n_marks == self.width - 1))).all():
            return None
        if not is_skipped.any():
            return frame.get_columns(), numbers
        is_kept = pl.repeat(True, frame.height, eager=True)
        is_kept[is_suspect.arg_true().filter(is_skipped)] = False
        return frame.filter(is_kept).get_columns(), (is_kept.arg_true() + numbers[0]).to_list()
