"""Seeing why: a node of a fitted tree, searched again on its training rows."""

import os
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from graftree.arrays import Array
from graftree.config import Config
from graftree.data.schema import places_of
from graftree.errors import DataError, GraftreeError
from graftree.growth.children import count_children
from graftree.growth.layout import IS_MISSING_CODE, empty_tests
from graftree.growth.record import Record
from graftree.growth.search import Shortlist
from graftree.growth.start import new_search, root_level, sort_columns
from graftree.hashing import scrambled
from graftree.hooks.dispatch import Hooks
from graftree.hooks.tree_nodes import nodes_of
from graftree.model import Model
from graftree.render.escaping import one_line
from graftree.render.wording import Wording, amount
from graftree.threads import Threads
from graftree.training import prepare
from graftree.tree.predictors import TreePredictor

MOST_LISTED = 40


@attrs.frozen(eq=False)
class Candidate:
    """A column's best split at a node.

    Attributes:
        score: what the columns are compared by; `-inf` if `compare_features` ruled it out.
        cut_score: from `score_splits`, which chose it within the column.
        branches: what each branch asks, in words.
        counts: [branch, class]
    """

    column: str
    score: float
    cut_score: float
    branches: list[str]
    counts: Array


class NodeReport:
    """What the search sees at one node. Print it for a table.

    Attributes:
        counts: [class]
        tested: the column that the node tests, or None at a leaf.
        stopped_by: what made it a leaf, or None.
    """

    def __init__(
        self,
        model: Model,
        config: Config,
        X: Any,
        y: Any,
        node: int,
        sample_weight: Any = None,
        seed: int = 0,
    ) -> None:
        tree, hooks = model.tree, Hooks(config.components())
        if not 0 <= node < tree.n_nodes or not hooks.grows:
            raise GraftreeError(
                f"There is no node {node} to search: "
                + (
                    f"the tree has {tree.n_nodes}, from 0."
                    if hooks.grows
                    else "this model grows no tree."
                )
            )
        schema, data = prepare(config, hooks, X, y, sample_weight, seed)
        if (
            schema.features != model.schema.features
            or data.classes.tolist() != model.classes.tolist()
        ):
            raise DataError(
                "These are not the columns, values and classes that the model was fitted on."
            )
        self.node, self.counts, self._model = node, tree.counts[node], model
        is_leaf = not tree.n_children[node]
        self.tested = None if is_leaf else schema.features[tree.feature[node]].name
        self.stopped_by = tree.stopped_by(node) if is_leaf else None
        search = new_search(data, hooks, config.splits, config.missing, Threads(1))
        self._search = attrs.evolve(search, plan=search.plan._replace(skip_pure_runs=False))
        members = nodes_of(tree, data).rows(node)
        self._level = root_level(self._search, members)
        if not np.allclose(self._level.counts[0], self.counts, 1e-6):
            raise DataError(
                "The rows that reach this node do not add up to its counts. "
                "Give the rows and weights "
                "that the tree was grown on (with reduced-error pruning, "
                "that is only some of them)."
            )
        self._columns = sort_columns(self._search, self._level)
        self._follow_path()
        self.candidates = self._candidates() if np.count_nonzero(self.counts) > 1 else []

    def _follow_path(self) -> None:
        """Give the node the depth, tested columns and random draws that it had in growth."""
        tree, paths, path = self._model.tree, self._level.paths, [self.node]
        while path[-1]:
            path.append(int(tree.parent[path[-1]]))
        tested, seed = np.zeros((1, self._search.data.n_features), bool), paths.seed
        tested[0, tree.feature[path[1:]]] = True
        for node in path[-2::-1] if seed is not None else ():
            seed = scrambled(
                np.asarray(seed), np.array([node - tree.first_child[tree.parent[node]]])
            )
        above = path[1:2] or [0]
        self._level.paths = attrs.evolve(
            paths,
            depth=len(path) - 1,
            parent=tree.parent[[self.node]],
            parent_counts=tree.counts[above],
            tested=tested,
            seed=seed,
        )
        self._spent = tested[0] & (not self._search.options.reuse)

    def _candidates(self) -> list[Candidate]:
        if not self._level.shards:
            return []
        shortlist = self._search.shortlist(self._level)
        places = np.lexsort((shortlist.column, -shortlist.score))
        return [
            self._candidate(shortlist, place)
            for place in places
            if not self._spent[shortlist.column[place]]
        ]

    def _candidate(self, shortlist: Shortlist, place: int) -> Candidate:
        """Described by growing it into a tree of one split."""
        search, level, feature = self._search, self._level, shortlist.column[[place]]
        [(scan, chosen, _)] = shortlist.pick(np.array([place]))
        tests, record = empty_tests(level.frontier), Record(level.counts)
        scan.apply(chosen, tests)
        children = count_children(search.plan, search.rows, level.frontier, level.exact, tests)
        record.split(level, feature, np.zeros(1), tests, children)
        stump = record.tree(search.hooks.reasons, self._columns, observed=False)
        words = Wording(attrs.evolve(self._model, predictor=TreePredictor(stump)), digits=6)
        [cut_score] = scan.measure(search.hooks.score_splits, chosen)
        name = search.data.features[feature[0]].name
        return Candidate(
            name,
            float(shortlist.score[place]),
            float(cut_score),
            words.branches(0),
            children.counts,
        )

    def scores_along(self, column: str | int) -> tuple[Array, Array]:
        """Every cut that a numeric column allows at the node, and the criterion's score for it."""
        search, level = self._search, self._level
        [feature] = places_of(
            [column], [each.name for each in search.data.features], "in the model"
        )
        if search.data.is_nominal[feature] or search.plan.presence or not self._columns:
            raise GraftreeError(
                f"Column {column!r} is not cut at thresholds, so its score has no curve."
            )
        nodes = level.view(search.data)
        needs = search.needs(level, nodes) if self.candidates else []
        for shard, need in zip(level.shards, needs, strict=False):
            if feature in shard.column:
                scan, cuts = search.scan(
                    level, nodes, shard, np.where(shard.column == feature, need, np.inf)
                )
                scores, real = (
                    scan.measure(search.hooks.score_splits, cuts),
                    cuts.code != IS_MISSING_CODE,
                )
                above, cut_of = np.unique(
                    (shard.start[cuts.segment] + (cuts.code >> 1))[real], return_inverse=True
                )
                best = np.full(len(above), -np.inf)  # under `best_side`, a cut has two candidates
                np.maximum.at(best, cut_of, scores[real])
                ranks = shard.entries[above[:, None] + [-1, 0]] >> search.plan.rank_shift
                return self._columns.threshold(np.full(len(above), feature), ranks), best
        return np.zeros(0), np.zeros(0)

    def plot(self, column: str | int, path: str | os.PathLike[str] | None = None) -> Any:
        """A matplotlib figure of the score along a column. With a path, it is saved there too."""
        from graftree.render.curves import score_curve

        return score_curve(
            *self.scores_along(column), str(column), self.node, None if path is None else Path(path)
        )

    def __str__(self) -> str:
        words = Wording(self._model)

        def mix(counts: Array) -> str:
            return "[" + " ".join(amount(count) for count in counts) + "]"

        verdict = (
            f"tests {one_line(self.tested)}"
            if self.tested is not None
            else f"is a leaf: {self.stopped_by}"
        )
        lines = [
            f"Node {self.node} {verdict}. Counts of {', '.join(words.classes)}: {mix(self.counts)}"
        ]
        width = max(
            (len(one_line(each.column)) for each in self.candidates[:MOST_LISTED]), default=0
        )
        for each in self.candidates[:MOST_LISTED]:
            branches = [
                f"{ask} {mix(counts)}"
                for ask, counts in zip(each.branches[:8], each.counts, strict=False)
            ]
            within = f" (cut {each.cut_score:<9.4g})" * self._search.hooks.has("compare_features")
            more = " | ..." * (len(each.branches) > 8)
            name, split = one_line(each.column).ljust(width), " | ".join(branches) + more
            lines.append(f"  {name}  {each.score:<10.6g}{within}  {split}")
        unlisted = len(self.candidates) - MOST_LISTED
        return "\n".join(lines + [f"  and {unlisted:,} more columns"] * (unlisted > 0))

    __repr__ = __str__
