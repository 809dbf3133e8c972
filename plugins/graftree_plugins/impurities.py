"""Criteria of the form I(S) − Σ_b w_b I(S_b). All take any number of classes and branches."""

from typing import Annotated

import numpy as np
from attrs.validators import gt, le

import graftree
from graftree import Array, Nodes, Splits


@graftree.criterion(convex=True)
def entropy(splits: Splits) -> Array:
    """Information gain: the fall in −Σ p log p. Any number of classes and branches.

    Source: Quinlan (1986).
    """
    return graftree.information_gain(splits)


def _gini_of_nodes(nodes: Nodes) -> Array:
    return graftree.gini(nodes.counts)


@graftree.criterion(convex=True)
def gini(splits: Splits) -> Array:
    """The fall in 1 − Σ p². Any number of classes and branches.

    Source: Breiman, Friedman, Olshen and Stone (1984).
    """
    branches = splits.average(graftree.gini(splits.counts))
    return np.asarray(splits.of_node(_gini_of_nodes) - branches)


def _heaviest(nodes: Nodes) -> Array:
    return np.asarray(nodes.counts.max(axis=1))


@graftree.criterion(convex=True)
def misclassification(splits: Splits) -> Array:
    """The fall in the error rate, 1 − max p. Any number of classes and branches.

    A split that lowers it by nothing is forbidden: most do, and taking the first of those ties
    would peel the rows off one at a time.

    Source: Breiman, Friedman, Olshen and Stone (1984).
    """
    fall = (splits.counts.max(axis=2).sum(axis=1) - splits.of_node(_heaviest)) / splits.weight
    return np.where(fall > 1e-12, fall, -np.inf)


@graftree.impurity(convex=True)
def dkm(p: Array) -> Array:
    """The fall in Σ √(p(1 − p)), which for two classes is 2√(p(1 − p)). Any number of branches.

    The sum over more than two classes is our extension.

    Source: Dietterich, Kearns and Mansour (1996).
    """
    return np.asarray(np.sqrt(p * (1 - p)).sum(axis=-1))


def _power_sum(p: Array, q: float) -> Array:
    """Σ p^q. NumPy's power is slow at 0, which is common, so it is given something else there."""
    return np.asarray((p**q if q in (0.5, 2) else (p + (p == 0)) ** q * (p > 0)).sum(axis=-1))


@graftree.impurity(convex=True)
def tsallis(p: Array, q: Annotated[float, gt(0)] = 2.0) -> Array:
    """The fall in (1 − Σ p^q) / (q − 1). Any number of classes and branches.

    q = 2 is Gini, and q = 1 is entropy in nats.

    Source: Tsallis (1988); for trees, Maszczyk and Duch (2008).
    """
    if q == 1:
        return np.asarray(graftree.entropy(p) * np.log(2))
    return np.asarray((1 - _power_sum(p, q)) / (q - 1))


@graftree.impurity(convex=lambda self, data: self.q <= (2 if data.n_classes == 2 else 1))
def renyi(p: Array, q: Annotated[float, gt(0), le(50)] = 2.0) -> Array:
    """The fall in log(Σ p^q) / (1 − q). Any number of classes and branches.

    q = 1 is entropy. Above 1 (with two classes, above 2) it is not concave, so a score can be
    negative.

    Source: Rényi (1961); for trees, Maszczyk and Duch (2008).
    """
    return graftree.entropy(p) if q == 1 else np.asarray(np.log2(_power_sum(p, q)) / (1 - q))
