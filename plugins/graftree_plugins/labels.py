"""Labelings: what a node predicts."""

import graftree
from graftree import Array, Nodes


@graftree.labeling
def majority(nodes: Nodes) -> Array:
    """The class shares n_j / n, so the heaviest class wins.

    Source: common practice.
    """
    return nodes.class_shares
