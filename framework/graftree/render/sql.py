"""A tree as one scalar SQL expression, for `SELECT <it> FROM t`.

SQLite nests only about 20 CASEs. So one CASE follows a whole path, always into the largest
subtree, and only the smaller ones nest: at most log2(leaves) deep. A row that a missing value
shares out makes that CASE give NULL, and a recursive subquery then blends the leaves' scores.
"""

import collections
import math
from typing import Any

import numpy as np

from graftree.errors import GraftreeError
from graftree.model import Model
from graftree.render.python import tree_to_export
from graftree.tree.tree import IS_MISSING, PRESENCE, SHARED, STAYS, THRESHOLD

MOST_NODES = 60_000  # which keeps the nesting under 16


def literal(value: Any) -> str:
    if isinstance(value, str):
        if "\0" in value:
            raise GraftreeError(f"SQL text cannot hold the zero character in {value!r}.")
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, float):
        return f"{value:.16e}" if math.isfinite(value) else "-9e999" if value < 0 else "9e999"
    return str(value).upper()


def as_sql(model: Model) -> str:
    return _Writer(model).expression()


class _Writer:
    def __init__(self, model: Model) -> None:
        self.tree, self.features = tree_to_export(model, "sql"), model.schema.features
        self.labels = [literal(label) for label in model.classes.tolist()]
        self.names = [column.name.lower() for column in model.schema.inputs]
        self.size = self.tree.sum_up(np.ones(self.tree.n_nodes))
        if any(column.kind == "text" for column in model.schema.inputs):
            raise GraftreeError("SQL cannot split text into words, which this tree tests.")
        if self.tree.n_nodes > MOST_NODES:
            raise GraftreeError(
                f"The tree has {self.tree.n_nodes:,} nodes, "
                f"and the sql format holds {MOST_NODES:,}. Prune it."
            )
        counted = collections.Counter(self.names)
        for feature in np.unique(self.tree.feature[self.tree.feature >= 0]):
            if counted[self.names[feature]] > 1:
                raise GraftreeError(
                    "SQL ignores case, so it cannot tell the columns named "
                    f"{self.names[feature]!r} apart."
                )

    def expression(self) -> str:
        whole = self._subtree(0, "")
        if not (self.tree.missing_branch == SHARED).any():
            return whole + "\n"
        return f"COALESCE({whole},\n({self._blended()}))\n"

    def _outcomes(self, node: int) -> list[tuple[str, int]]:
        """Conditions of which exactly one is true of any row, each with its branch."""
        tree, column = self.tree, self.features[self.tree.feature[node]]
        name = '"' + literal(column.name)[1:-1].replace("''", "'").replace('"', '""') + '"'
        if column.kind == "date":
            name = f"CAST(strftime('%s', {name}) AS REAL)"
        missing = [(f"{name} IS NULL", int(tree.missing_branch[node]))]
        if tree.test[node] == IS_MISSING:
            return [*missing, (f"{name} IS NOT NULL", 1)]
        if tree.test[node] == PRESENCE:
            return [*missing, (f"{name} = 0", 0), (f"{name} <> 0", 1)]
        if tree.test[node] == THRESHOLD:
            cut = literal(float(tree.threshold[node]))
            return [*missing, (f"{name} <= {cut}", 0), (f"{name} > {cut}", 1)]
        spellings: dict[str, str] = {}
        if set(column.values) <= {"true", "false"}:  # which SQLite stores as 1 and 0
            name, spellings = (
                f"CAST({name} AS TEXT)",
                {"true": "'true', '1'", "false": "'false', '0'"},
            )
        lists = [
            ", ".join(
                spellings.get(column.values[code]) or literal(column.values[code]) for code in codes
            )
            for codes in tree.branch_values(node)
            if codes
        ]
        known = [(f"{name} IN ({values})", branch) for branch, values in enumerate(lists)]
        return [*missing, *known, (f"{name} NOT IN ({', '.join(lists)})", STAYS)]

    def _subtree(self, node: int, indent: str) -> str:
        tree, whens = self.tree, []
        while children := tree.children(node):
            largest = int(self.size[children.start : children.stop].argmax())
            outcomes: dict[int, str] = {}
            for condition, branch in self._outcomes(node):
                outcomes[branch] = (
                    f"{outcomes[branch]} OR {condition}" if branch in outcomes else condition
                )
            for branch, condition in outcomes.items():
                if branch != largest:
                    own = "NULL" if branch == SHARED else self.labels[tree.label[node]]
                    result = self._subtree(children[branch], indent + "  ") if branch >= 0 else own
                    whens.append(f"\n{indent}  WHEN {condition} THEN {result}")
            node = children[largest]
        label = self.labels[tree.label[node]]
        return f"CASE{''.join(whens)}\n{indent}  ELSE {label} END" if whens else label

    def _blended(self) -> str:
        tree, prefix = self.tree, "gt_"
        while any(name.startswith(prefix) for name in self.names):  # or ours would hide the table's
            prefix += "_"
        branch_of, edges = "", ["(-1, 0, 0, 1.0)"]
        for node in np.flatnonzero(tree.n_children).tolist():
            whens = " ".join(
                f"WHEN {condition} THEN {branch}" for condition, branch in self._outcomes(node)
            )
            branch_of += f"\n    WHEN {node} THEN CASE {whens} END"
            for branch, child in enumerate(tree.children(node)):
                share = literal(float(tree.weight[child] / tree.weight[node]))
                edges.append(f"({node}, {branch}, {child}, {share})")
        can_end = (tree.n_children == 0) | (tree.n_values > 0)
        # A class that scores 0 everywhere matters only if others can score less.
        counts = (tree.scores != 0) | (tree.scores.max(axis=1).min() <= 0) | (tree.scores.min() < 0)
        scores = [
            f"({node}, {label}, {literal(float(tree.scores[node, label]))})"
            for node, label in np.argwhere(counts & can_end[:, None]).tolist()
        ]
        parts = {
            "edges": ",\n    ".join(edges),
            "scores": ",\n    ".join(scores),
            "branch_of": branch_of,
            "labels": " ".join(
                f"WHEN {number} THEN {label}" for number, label in enumerate(self.labels)
            ),
        }
        return _BLEND.replace("@", prefix).format(**parts, shared=SHARED, stays=STAYS)


_BLEND = """WITH RECURSIVE
  @edges(@parent, @number, @child, @share) AS (VALUES
    {edges}),
  @scores(@leaf, @class, @score) AS (VALUES
    {scores}),
  @walk(@node, @weight, @branch) AS (
    SELECT -1, 1.0, 0 UNION ALL
    SELECT @child, @weight * CASE @branch WHEN {shared} THEN @share ELSE 1 END,
    CASE @child{branch_of}
    ELSE {stays} END
    FROM @walk JOIN @edges ON @parent = @node WHERE @branch IN ({shared}, @number)),
  @totals(@label, @total, @best) AS (
    SELECT @class, SUM(@weight * @score), MAX(SUM(@weight * @score)) OVER ()
    FROM @walk JOIN @scores ON @leaf = @node WHERE @branch = {stays} GROUP BY @class)
  SELECT CASE MIN(@label) {labels} END
  FROM @totals WHERE @total >= @best - 1e-10 * ABS(@best)"""
