"""Stopping rules that suit any criterion."""

from typing import Annotated

from attrs.validators import ge

import graftree
from graftree import Array, Nodes


@graftree.stopping
def max_depth(nodes: Nodes, depth: Annotated[int, ge(0)]) -> Array:
    """Stops at `depth` tests below the root.

    Source: common practice.
    """
    return nodes.depth >= depth
