"""The tables that the benchmarks use, and writing them for the peers that read files."""

import functools
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import make_classification

import graftree

# Columns that are not features, or a target that is not last, in the public sets.
READ_OPTIONS = {
    "splice": {"drop": 0},
    "zoo": {"drop": 0},
    "covertype-15120": {"drop": 0},
    "wine": {"target": 0},
}


@functools.lru_cache(maxsize=2)
def synthetic(n_rows: int, n_classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    n_informative = 10 if n_classes == 2 else 12
    return make_classification(
        n_rows, 20, n_informative=n_informative, n_classes=n_classes, random_state=0
    )


def public(folder: Path | None, name: str) -> graftree.Dataset | None:
    """The set of this name, anywhere under the folder."""
    endings = (".arff", ".arff.gz", ".csv", ".csv.gz", ".data", ".data.gz")
    paths = [path for end in endings for path in folder.rglob(name + end)] if folder else []
    return graftree.read_data(paths[0], **READ_OPTIONS.get(name, {})) if paths else None


def write_arff(path: Path, X: np.ndarray | pl.DataFrame, y: np.ndarray) -> Path:
    """With the values that occur, in sorted order, numbered so that none needs quotes."""
    frame = pl.DataFrame(X).with_columns(pl.Series("the class", y.tolist()).rank("dense"))
    header, columns = ["@relation table"], []
    for place, series in enumerate(frame.get_columns()):
        kind = "numeric"
        if not series.dtype.is_float():
            series = series.rank("dense")
            kind = "{" + ",".join(map(str, series.drop_nulls().unique().sort())) + "}"
        header.append(f"@attribute c{place} {kind}")
        columns.append(series)
    rows = pl.DataFrame(columns).write_csv(include_header=False, null_value="?")
    path.write_text("\n".join([*header, "@data", rows]))
    return path
