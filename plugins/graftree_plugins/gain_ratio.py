"""Gain ratio, with the optional smoothing of Jiang, Zhang and Li (CN104820702A)."""

from typing import Annotated

import numpy as np
from attrs.validators import ge

import graftree
from graftree import Array, BestSplits, Splits, entropy

Smoothing = Annotated[float, ge(0)]


@graftree.criterion
def gain_ratio(splits: Splits, smoothing: Smoothing = 0.0) -> Array:
    """Gain / −Σ_b w_b log w_b, where w_b are the branches' shares.

    `smoothing` is added to each class's count in the entropies of the gain. Any number of classes
    and branches.

    Source: Quinlan (1986); smoothing reconstructed from CN104820702A.
    """
    return graftree.information_gain(splits, smoothing) / np.maximum(entropy(splits.sizes), 1e-300)


@graftree.stopping
def min_gain(best: BestSplits, gain: float = 1e-12, smoothing: Smoothing = 0.0) -> Array:
    """Stops when the best split's information gain is `gain` or less, whatever the criterion.

    Source: reconstructed from CN104820702A.
    """
    return graftree.information_gain(best, smoothing) <= gain
