"""Gain ratio, with the optional smoothing of Jiang, Zhang and Li (CN104820702A)."""

from typing import Annotated

import attrs
import numpy as np
from attrs.validators import ge

import graftree
from graftree import Array, BestSplits, Splits, entropy

Smoothing = Annotated[float, ge(0)]


@attrs.define(eq=False)
class GainRatio(graftree.Component):
    """Gain / −Σ_b w_b log w_b, where w_b are the branches' shares.

    `smoothing` is added to each class's count in the entropies of the gain. Any number of classes
    and branches.

    Source: Quinlan (1986); smoothing reconstructed from CN104820702A.
    """

    smoothing: Smoothing = 0.0

    @property
    def convex(self) -> bool:
        return not self.smoothing  # a convex gain over a concave entropy cannot peak inside a run

    @graftree.hookimpl
    def score_splits(self, splits: Splits) -> Array:
        gain = graftree.information_gain(splits, self.smoothing)
        return np.asarray(gain / np.maximum(entropy(splits.sizes), 1e-300))


@graftree.stopping
def min_gain(best: BestSplits, gain: float = 1e-12, smoothing: Smoothing = 0.0) -> Array:
    """Stops when the best split's information gain is `gain` or less, whatever the criterion.

    Source: reconstructed from CN104820702A.
    """
    return graftree.information_gain(best, smoothing) <= gain
