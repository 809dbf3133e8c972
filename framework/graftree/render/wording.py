"""A model's tests and nodes in words, for every format that people read."""

import collections
import datetime
import math
from functools import cached_property

import numpy as np

from graftree.data.frames import EPOCH
from graftree.data.table import text_of
from graftree.model import Model
from graftree.render.escaping import one_line
from graftree.tree.tree import IS_MISSING, PRESENCE, THRESHOLD, VALUES


def amount(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".") if 0.1 <= weight < 1e15 else f"{weight:.3g}"


def in_full(value: float) -> str:
    """Every digit, but for the last few units that taking a midpoint can add."""
    short = f"{value:.12g}"
    close = value == float(short) or abs(float(short) - value) <= 2 * math.ulp(value)
    return short if close and float(short) >= value else repr(value)


class Wording:
    """All the text that it gives is on one line. With `digits`, thresholds are rounded."""

    def __init__(self, model: Model, digits: int | None = None) -> None:
        self.model, self.tree, self._digits = model, model.predicting_tree or model.tree, digits
        self.features = model.schema.features
        self.classes = [one_line(text_of(label)) for label in model.classes.tolist()]

    def name(self, feature: int) -> str:
        return one_line(self.features[feature].name)

    @cached_property
    def _rounded(self) -> dict[tuple[int, float], str]:
        """Those thresholds that rounding leaves distinct from the column's others."""
        tree, by_text = self.tree, collections.defaultdict(set)
        for node in np.flatnonzero(tree.test == THRESHOLD) if self._digits else ():
            value = float(tree.threshold[node])
            text = f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:.{self._digits}g}"
            by_text[int(tree.feature[node]), text].add(value)
        return {(key[0], min(cuts)): key[1] for key, cuts in by_text.items() if len(cuts) == 1}

    def number(self, feature: int, value: float) -> str:
        if self.features[feature].kind == "date" and -6e10 < value < 2.5e11:
            return str(EPOCH + datetime.timedelta(seconds=value)).removesuffix(" 00:00:00")
        return self._rounded.get((feature, value)) or in_full(float(value))

    def among(self, feature: int, codes: list[int]) -> str:
        """`= a`, or `in {a, b}`."""
        values = [self.features[feature].values[code] for code in codes]
        shown = [
            repr(value) if value != value.strip() or not value or "," in value else one_line(value)
            for value in values
        ]
        return f"= {shown[0]}" if len(shown) == 1 else f"in {{{', '.join(shown)}}}"

    def takes_missing(self, node: int, branch: int) -> bool:
        """Said only of columns that had missing values in training."""
        tree = self.tree
        return bool(
            tree.missing_branch[node] == branch and tree.feature[node] in self.model.incomplete
        )

    def branches(self, node: int) -> list[str]:
        """What each branch asks of the tested column, such as `<= 2.5`."""
        tree, feature = self.tree, int(self.tree.feature[node])
        if tree.test[node] == IS_MISSING:
            return ["is missing", "is known"]
        if tree.test[node] == VALUES:
            asks = [self.among(feature, codes) for codes in tree.branch_values(node) if codes]
        elif tree.test[node] == PRESENCE:
            asks = ["= 0", "!= 0"]
        else:
            cut = self.number(feature, tree.threshold[node])
            asks = [f"<= {cut}", f"> {cut}"]
        asks = [
            ask + " or missing" * self.takes_missing(node, branch)
            for branch, ask in enumerate(asks)
        ]
        return asks + ["is missing"] * (int(tree.n_children[node]) - len(asks))

    def support(self, node: int) -> str:
        """Such as `49 of 54`: the weight of the predicted class, and of the node."""
        tree = self.tree
        return f"{amount(tree.counts[node, tree.label[node]])} of {amount(tree.weight[node])}"

    def prediction(self, node: int) -> str:
        return self.classes[int(self.tree.label[node])]

    def size(self) -> str:
        tree = self.tree
        splits = f"{tree.n_splits:,} split{'s' * (tree.n_splits != 1)}"
        leaves = f"{tree.n_leaves:,} {'leaves' if tree.n_splits else 'leaf'}"
        return f"{splits}, {leaves}, depth {tree.depth:,}"

    def role(self) -> str:
        """Empty if the tree is what predicts."""
        if self.model.predicting_tree:
            return ""
        classifier = self.model.config.get("classifier")
        name = classifier.get("name") if isinstance(classifier, dict) else "another classifier"
        job = "only weighs the columns" if self.tree.n_splits else "plays no part"
        return f"The tree {job}: {one_line(str(name))} predicts."

    def heaviest_columns(self, most: int) -> list[tuple[str, float, int | None]]:
        """Name, weight and least depth (the root is 1); nothing if all weights are equal."""
        weights, tree = self.model.feature_weights, self.model.tree
        tested, first = np.unique(tree.feature, return_index=True)
        depth = dict(zip(tested.tolist(), (tree.node_depth[first] + 1).tolist(), strict=True))
        order = np.argsort(-weights, kind="stable")[:most].tolist() if np.ptp(weights) else []
        return [(self.name(column), float(weights[column]), depth.get(column)) for column in order]
