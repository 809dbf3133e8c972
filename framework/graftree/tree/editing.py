"""Rearranging a tree, for pruners that do more than collapse nodes."""

import itertools

import numpy as np

from graftree.arrays import Array, Matrix
from graftree.compiling import at, inlined, kernel
from graftree.tree.routing import Cells, branch_for, cell, cells_of
from graftree.tree.tree import NO_CANDIDATE, SHARED, STAYS, Links, Tree, make_leaves

Rows = tuple[Array, Array]  # row numbers, and their weights


class TreeEditor:
    """A tree that can be changed in place. Node 0 is the root, and nodes keep their numbers.

    `rows` are always a pair of row numbers in `X` and their weights. Missing values are shared
    out in proportion to the known rows among them, as in growth.
    """

    def __init__(self, tree: Tree, X: Matrix, y: Array) -> None:
        self._links = Links(*(np.array(array) for array in tree.links))
        self._cells, self._y, self._reasons = cells_of(X), np.array(y, np.int64), tree.reasons

    @property
    def counts(self) -> Array:
        """[node, class]"""
        return self._links.counts

    def children(self, node: int) -> range:
        first = int(self._links.first_child[node])
        return range(first, first + int(self._links.n_children[node]))

    def make_leaf(self, node: int) -> None:
        make_leaves(self._links, node)

    def divide(self, node: int, rows: Rows) -> list[Rows]:
        """The rows that a node's test sends to each of its children."""
        return self._divide(node, rows)[0][: self._links.n_children[node]]

    def leaf_counts(self, node: int, rows: Rows) -> Array:
        """[leaf, class] what a subtree's leaves would hold, were it to take these rows."""
        return _leaf_counts(self._links, self._cells, self._y, node, *self._checked(node, rows))

    def replace(self, node: int, descendant: int, rows: Rows) -> None:
        """Put a descendant's subtree in a node's place, and count it anew on the node's rows.

        A value for which a test has no branch gets a new leaf.
        """
        for by_node in self._links[:-2]:
            by_node[node] = by_node[descendant]
        waiting = [(node, self._checked(node, rows))]
        while waiting:
            node, (row, weight) = waiting.pop()
            self.counts[node] = np.bincount(self._y[row], weight, self.counts.shape[1])
            if self._links.n_children[node]:
                parts, new_values = self._divide(node, (row, weight))
                if len(new_values):
                    self._add_leaves(node, new_values)
                waiting += zip(self.children(node), parts, strict=True)

    def tree(self) -> Tree:
        return Tree.from_links(self._links, self._reasons)

    def _checked(self, node: int, rows: Rows) -> Rows:
        row, weight = np.asarray(rows[0], np.int64), np.asarray(rows[1], np.float64)
        if not 0 <= node < len(self.counts) or not _are_rows(row, weight, len(self._y)):
            raise IndexError("the node, or one of the rows, does not exist")
        return row, weight

    def _divide(self, node: int, rows: Rows) -> tuple[list[Rows], Array]:
        if not self._links.n_children[node]:
            raise IndexError(f"node {node} is a leaf")
        start, row, weight, new = _divide(
            self._links, self._cells, node, *self._checked(node, rows)
        )
        bounds = itertools.pairwise(start.tolist())
        return [(row[low:high], weight[low:high]) for low, high in bounds], new

    def _add_leaves(self, node: int, new_values: Array) -> None:
        """Siblings must be neighbours, so the old ones move to the end along with the new."""
        old, children = self._links, list(self.children(node))
        new_branch = len(children) + np.arange(len(new_values))
        listed = slice(old.first_value[node], old.first_value[node] + old.n_values[node])
        values = np.append(old.values[listed], new_values[new_values >= 0])
        branch = np.append(old.value_branch[listed], new_branch[new_values >= 0])
        copied, order = children + [node] * len(new_values), np.argsort(values)
        extended = [np.concatenate([by_node, by_node[copied]]) for by_node in old[:-2]]
        extended += [
            np.append(old.values, values[order]),
            np.append(old.value_branch, branch[order]),
        ]
        self._links = links = Links(*extended)
        make_leaves(links, len(old.test) + new_branch)
        links.reason[len(old.test) + new_branch] = NO_CANDIDATE
        links.first_child[node], links.n_children[node] = len(old.test), len(copied)
        links.first_value[node], links.n_values[node] = len(old.values), len(values)
        if (new_values < 0).any():
            links.missing_branch[node] = new_branch[new_values < 0][0]


@kernel
def _are_rows(row: Array, weight: Array, n_rows: int) -> bool:
    valid = len(row) == len(weight)
    for number in row:
        valid &= (number >= 0) & (number < n_rows)
    return valid


@kernel
def _branches(links: Links, cells: Cells, node: int, row: Array) -> tuple[Array, Array]:
    """[row] the branch, where new branches follow the node's own; and the values of the new ones.

    A missing value that has no branch counts as the new value -1.
    """
    branch, n_strays = np.empty(len(row), np.int64), 0
    for index in range(len(row)):
        branch[index] = branch_for(links, node, cell(cells, row[index], links.feature[node]))
        n_strays += branch[index] == STAYS
    if n_strays == 0:
        return branch, np.zeros(0, np.int64)
    highest = -1
    for index in range(len(row)):
        if branch[index] == STAYS:
            highest = max(highest, _stray_value(cells, row[index], links.feature[node]))
    new_branch, new_values = np.zeros(highest + 2, np.int64), np.empty(n_strays, np.int64)
    n_new = 0
    for index in range(len(row)):
        if branch[index] == STAYS:
            value = _stray_value(cells, row[index], links.feature[node])
            if new_branch[value + 1] == 0:
                new_branch[value + 1], new_values[n_new] = links.n_children[node] + n_new, value
                n_new += 1
            branch[index] = new_branch[value + 1]
    return branch, new_values[:n_new]


@inlined
def _stray_value(cells: Cells, row: int, column: int) -> int:
    value = cell(cells, row, column)
    return int(value) if value == value else -1


@kernel
def _deal(branch: Array, n_branches: int, row: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Rows and weights grouped by branch, after where each group starts."""
    known, start = np.zeros(n_branches), np.zeros(n_branches + 1, np.int64)
    n_shared, total = 0, 0.0
    for index in range(len(row)):
        if branch[index] == SHARED:
            n_shared += 1
        else:
            start[at(branch[index] + 1)] += 1
            known[at(branch[index])] += weight[index]
            total += weight[index]
    for each in range(n_branches):
        start[each + 1] += start[each] + (n_shared if known[each] > 0 else 0)
    dealt_row, dealt_weight = np.empty(start[-1], np.int64), np.empty(start[-1])
    filled = start.copy()
    for index in range(len(row)):
        shared = branch[index] == SHARED
        low, high = (0, n_branches) if shared else (branch[index], branch[index] + 1)
        for each in range(low, high):
            if not shared or known[each] > 0:
                place = at(filled[at(each)])
                dealt_row[place] = row[index]
                dealt_weight[place] = weight[index] * (known[each] / total if shared else 1.0)
                filled[at(each)] += 1
    return start, dealt_row, dealt_weight


@kernel
def _divide(
    links: Links, cells: Cells, node: int, row: Array, weight: Array
) -> tuple[Array, Array, Array, Array]:
    branch, new_values = _branches(links, cells, node, row)
    start, row, weight = _deal(branch, links.n_children[node] + len(new_values), row, weight)
    return start, row, weight, new_values


@kernel
def _leaf_counts(
    links: Links, cells: Cells, y: Array, top: int, row: Array, weight: Array
) -> Array:
    waiting, leaves = [(top, row, weight)], [(row, weight)]
    leaves.pop()
    while len(waiting):
        node, row, weight = waiting.pop()
        if node < 0 or links.n_children[node] == 0:
            leaves.append((row, weight))
            continue
        start, row, weight, _ = _divide(links, cells, node, row, weight)
        for branch in range(len(start) - 1):
            child = links.first_child[node] + branch if branch < links.n_children[node] else -1
            low, high = start[branch], start[branch + 1]
            waiting.append((child, row[low:high], weight[low:high]))
    counts = np.zeros((len(leaves), links.counts.shape[1]))
    for leaf, (row, weight) in enumerate(leaves):
        for index in range(len(row)):
            counts[leaf, y[row[index]]] += weight[index]
    return counts
