"""A data set as it was read: features, labels, and perhaps row weights."""

import collections
from typing import Any

import attrs
import numpy as np

from graftree.arrays import Array
from graftree.data.frames import to_public
from graftree.data.table import Table
from graftree.errors import listing


@attrs.frozen(eq=False, slots=False, repr=False)
class Dataset:
    """What `read_data` returns.

    Attributes:
        y: [row] the labels.
        weights: [row] if the file or the `weight` option gave any, otherwise None.
        target: the name of the target column.
        n_unlabelled: how many rows were left out for want of a label.
        notes: what the reader decided that deserves a look.
    """

    name: str
    table: Table
    y: Array
    weights: Array | None
    target: str
    n_unlabelled: int = 0
    notes: tuple[str, ...] = ()

    @property
    def X(self) -> Any:
        """A Polars frame; a CSR matrix for a sparse file; an array of documents for raw text."""
        if "_X" not in vars(self):
            vars(self)["_X"] = to_public(self.table)
        return vars(self)["_X"]

    @property
    def feature_names(self) -> list[str]:
        return self.table.names

    def describe(self) -> str:
        """A few lines on what was read."""
        by_kind = collections.defaultdict(list)
        for column in self.table.columns:
            by_kind[column.kind].append(column.name)
        classes = collections.Counter(self.y.tolist())
        shown = [f"{label} ({count:,})" for label, count in sorted(classes.items())[:8]]
        weighted = ", weighted" if self.weights is not None else ""
        lines = [
            f"{self.name}: {len(self.y):,} rows{weighted}{', sparse' * self.table.is_sparse}",
            *(f"  {len(names):,} {kind}: {listing(names, 5)}" for kind, names in by_kind.items()),
            f"  target {self.target!r}, {len(classes):,} classes: "
            + ", ".join(shown + ["..."] * (len(classes) > 8)),
            *(f"  {note}" for note in self.notes),
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.describe()


def labels_from_text(values: tuple[str, ...]) -> Array:
    """Labels as numbers, if they come back from that as they went in or are plainly measured."""
    try:
        if all(str(int(value)) == value and len(value) < 18 for value in values):
            return np.array([int(value) for value in values], np.int64)
    except ValueError:
        pass
    try:
        numbers = np.array([float(value) for value in values])
    except ValueError:
        return np.array(values, object)
    as_typed = all(repr(x) == value for x, value in zip(numbers.tolist(), values, strict=True))
    is_numeric = np.isfinite(numbers).all() and (as_typed or (numbers != np.floor(numbers)).any())
    return numbers if is_numeric else np.array(values, object)
