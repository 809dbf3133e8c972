"""Unusual shapes, each at a tenth of its size and in full, to show how time and memory grow."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from graftree import TreeClassifier
from measuring import duration, memory, print_table, race, times


def _numbers(n_rows: int, n_columns: int, n_classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n_rows, n_columns))
    signal = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(0, 0.3, n_rows)
    return X, np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)


def _many_values(n_values: int) -> tuple[Any, np.ndarray]:
    X, y = _numbers(10 * n_values, 5)
    rng = np.random.default_rng(2)
    value = rng.integers(0, n_values, len(y))
    flipped = rng.random(n_values) < 0.3
    return pl.DataFrame(X).with_columns(kind=pl.Series(value).cast(pl.String)), y ^ flipped[value]


def _half_missing(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = _numbers(n_rows, 20)
    return np.where(np.random.default_rng(2).random(X.shape) < 0.5, np.nan, X), y


def _documents(n_documents: int) -> tuple[list[str], np.ndarray]:
    """30 words each, by Zipf's law from 50,000. A tenth of them depend on the topic."""
    rng = np.random.default_rng(1)
    y, shape = rng.integers(0, 5, n_documents), (n_documents, 30)
    words = np.exp(rng.uniform(0, np.log(50_000), shape)).astype(int)
    words += (rng.random(shape) < 0.1) * (1 + y[:, None]) * 1000
    return pl.Series(words).cast(pl.List(pl.String)).list.join(" ").to_list(), y


SHAPES = {
    "10,000,000 × 10": (lambda n: _numbers(n, 10), 10_000_000, ["cart"]),
    "2,000 × 20,000 columns": (lambda n: _numbers(2000, n), 20_000, ["cart", "c45"]),
    "100,000 × 20, 500 classes": (lambda n: _numbers(100_000, 20, n), 500, ["cart", "c45"]),
    "500,000 rows, 50,000 nominal values": (_many_values, 50_000, ["cart", "c45"]),
    "100,000 × 20, half missing": (_half_missing, 100_000, ["cart", "c45"]),
    "500,000 raw documents": (_documents, 500_000, ["mnb", "dtw_mnb"]),
}


def shapes(data: Path | None) -> None:
    def rows() -> Iterator[list[object]]:
        for name, (make, size, presets) in SHAPES.items():
            tables = {"tenth": make(size // 10), "full": make(size)}
            for preset in presets:
                fits = {
                    key: functools.partial(TreeClassifier(preset).fit, *table)
                    for key, table in tables.items()
                }
                tenth, full = race(fits).values()
                yield [
                    *(name, f"`{preset}`", duration(full.seconds)),
                    *(times(full.seconds / tenth.seconds), memory(full), memory(tenth)),
                    f"{full.result.tree_.n_splits:,}",
                ]

    header = "Shape | Preset | Fit | Beside a tenth | Memory | For a tenth | Splits"
    print_table("Unusual shapes", header, rows())
