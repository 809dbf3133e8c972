"""Criteria of the form I(S) − Σ_b w_b I(S_b). All take any number of classes and branches."""

import numpy as np

import graftree
from graftree import Array, Splits


@graftree.criterion(convex=True)
def entropy(splits: Splits) -> Array:
    """Information gain: the fall in −Σ p log p. Any number of classes and branches.

    Source: Quinlan (1986).
    """
    return graftree.information_gain(splits)


@graftree.impurity(convex=True)
def gini(p: Array) -> Array:
    """The fall in 1 − Σ p². Any number of classes and branches.

    Source: Breiman, Friedman, Olshen and Stone (1984).
    """
    return np.asarray(1 - (p * p).sum(axis=-1))
