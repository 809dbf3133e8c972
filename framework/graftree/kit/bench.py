"""Hand-written count tables, dressed as the data and views that hooks receive."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from graftree.arrays import Array, read_only
from graftree.config import Draft
from graftree.data.costs import CostSpec, load_costs
from graftree.data.table import Column
from graftree.errors import DataError
from graftree.growth.level import Paths, nodes_view
from graftree.hooks.dispatch import Hooks
from graftree.hooks.training_data import SideColumns, TrainingData
from graftree.hooks.views import BestSplits, Members, Nodes, Splits


class _MadeUpColumns(SideColumns):
    """Whatever side column a component asks for holds 1 and 2, by the row's class."""

    def __init__(self, y: Array) -> None:
        self._values = read_only(1.0 + y % 2)

    def __missing__(self, name: str) -> Array:
        return self.setdefault(name, self._values)


class Bench:
    """Each table [branch, class] is one node and its candidate. Each of its cells is one row.

    The data have one numeric column, `x`, which holds the branch, and classes 0, 1, ...
    """

    def __init__(
        self, tables: Sequence[Array], hooks: Hooks, costs: CostSpec | None = None
    ) -> None:
        self.tables, n_classes = tables, tables[0].shape[1]
        cells = [
            (number, *cell) for number, table in enumerate(tables) for cell in np.argwhere(table)
        ]
        self._table, self._branch, y = np.array(cells).T
        weight = np.concatenate([table[table > 0] for table in tables]).astype(float)
        X, classes = read_only(self._branch[:, None] * 1.0), np.arange(n_classes)
        bound = (costs or CostSpec()).bind(classes.tolist(), ["x"])
        data = TrainingData(
            X, read_only(y), read_only(weight), classes, (Column("x"),), bound, _MadeUpColumns(y)
        )
        hooks.check_data(data)
        self.data = attrs.evolve(data, statistics=hooks.row_statistics(data))

    def members(self, table: int, branch: int | None = None) -> Members:
        rows = np.arange(*np.searchsorted(self._table, [table, table + 1]))
        rows = rows if branch is None else rows[self._branch[rows] == branch]
        return Members(rows, self.data.weight[rows])

    def nodes(self, chosen: Sequence[int]) -> Nodes:
        """No two of them are siblings."""
        counts, numbers = (
            np.array([self.tables[each].sum(axis=0) for each in chosen], float),
            np.array(chosen),
        )
        paths = Paths(1, numbers, numbers, counts, None, None)
        return nodes_view(paths, counts, self.data, lambda node: self.members(chosen[node]))

    def splits(self, chosen: Sequence[int], padding: int = 0) -> Splits:
        data, width = self.data, max(len(self.tables[each]) for each in chosen) + padding
        by_row = np.eye(data.n_classes)[data.y]
        if data.statistics.places:
            by_row = np.hstack([by_row, data.statistics.values])
        sums = np.zeros((len(self.tables), max(width, self._branch.max() + 1), by_row.shape[1]))
        np.add.at(sums, (self._table, self._branch), by_row * data.weight[:, None])
        sums = np.ascontiguousarray(sums[list(chosen), :width].transpose(1, 2, 0))
        return Splits(
            sums, sums, None, np.arange(len(chosen)), self.nodes(chosen), _Source(self, chosen)
        )

    def best(self, splits: Splits, scores: Array) -> BestSplits:
        ones = np.ones(len(splits), int)
        return BestSplits(scores, ones, ones - 1, splits.nodes, lambda: splits)


@attrs.frozen
class _Source:
    bench: Bench
    chosen: Sequence[int]

    def feature(self) -> Array:
        return np.zeros(len(self.chosen), np.int64)

    def n_cuts(self) -> Array:
        return np.ones(len(self.chosen), np.int64)

    def members(self, candidate: int) -> list[Members]:
        table = self.chosen[candidate]
        branches = np.flatnonzero(self.bench.tables[table].sum(axis=1))
        return [self.bench.members(table, branch) for branch in branches.tolist()]


def try_criterion(criterion: Any, counts: ArrayLike, costs: Any = None) -> float:
    """A criterion's score for one table, `counts[branch, class]`.

    In `costs`, the classes are 0, 1, ... and the column is `x`.

    >>> try_criterion("entropy", [[4, 0], [0, 4]])
    1.0
    """
    try:
        table = np.array(counts, float)
    except (ValueError, TypeError):
        table = np.zeros(0)
    if table.ndim != 2 or not np.isfinite(table).all() or (table < 0).any() or not table.any():
        raise DataError("Give a row of counts for each branch, such as [[3, 1], [0, 4]].")
    hooks = Hooks([("criterion", Draft().component("criterion", criterion))])
    return float(hooks.score_splits(Bench([table], hooks, load_costs(costs)).splits([0]))[0])
