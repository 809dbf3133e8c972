"""Pruners that judge a tree on rows that it was not grown on."""

import heapq
from typing import Annotated, Literal

import numpy as np
from attrs.validators import ge

import graftree
from graftree import Array, TrainingData, Tree

Folds = Annotated[int, ge(2)]
Risk = Literal["criterion", "error"]


def _cost(tree: Tree, counts: Array, data: TrainingData, power: int = 1) -> Array:
    """[node] what it costs to give these counts the nodes' labels."""
    return np.asarray((counts * data.costs.misclassification.T[tree.label] ** power).sum(axis=1))


def _saved_by_splitting(tree: Tree, as_leaf: Array) -> Array:
    below = np.bincount(tree.parent[1:], as_leaf[1:], tree.n_nodes)
    return np.where(tree.n_children > 0, as_leaf - below, 0)


@graftree.pruning
def reduced_error(tree: Tree, data: TrainingData, folds: Folds = 3) -> Tree:
    """Regrows the tree without one of `folds` parts, and takes the pruning that errs least there.

    Errors count by their misclassification cost. The leaves keep the counts that they grew on.

    Source: Quinlan (1987).
    """
    held_out = data.folds(folds) == folds - 1
    if not held_out.any():
        return tree
    tree = data.take(~held_out).grow()
    ends = data.take(held_out).route(tree)
    return tree.collapse_where_cheaper(
        _cost(tree, tree.sum_up(ends), data), _cost(tree, ends, data)
    )


def weakest_links(tree: Tree, gains: Array) -> Array:
    """[node] the alpha from which it is a leaf or gone, given what each split gains.

    A split lasts as long as the mean gain for each added leaf, taken over itself and the stronger
    splits below it. Each subtree keeps its groups of splits in a heap, strongest first.
    """
    alphas, added, gained = np.zeros(tree.n_nodes), (tree.n_children - 1).tolist(), gains.tolist()
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node in np.flatnonzero(tree.n_children)[::-1].tolist():
        *smaller, heap = sorted((heaps.pop(child, []) for child in tree.children(node)), key=len)
        for group in (group for each in smaller for group in each):
            heapq.heappush(heap, group)
        gain, leaves = gained[node], added[node]
        while heap and -heap[0][0] > gain / leaves:
            _, more_gain, more_leaves = heapq.heappop(heap)
            gain, leaves = gain + more_gain, leaves + more_leaves
        heapq.heappush(heap, (-gain / leaves, gain, leaves))
        heaps[node], alphas[node] = heap, max(gain / leaves, 0)
    limits = alphas.tolist()
    for node, parent in enumerate(tree.parent.tolist()[1:], 1):
        limits[node] = min(limits[node], limits[parent])
    return np.array(limits)


def _alphas(tree: Tree, data: TrainingData, risk: Risk) -> Array:
    gains = tree.split_score * tree.weight
    if risk == "error":
        gains = _saved_by_splitting(tree, _cost(tree, tree.counts, data))
    return weakest_links(tree, gains / tree.weight[0])


@graftree.pruning
def cost_complexity(
    tree: Tree,
    data: TrainingData,
    alpha: Annotated[float | None, ge(0)] = None,
    folds: Folds = 10,
    one_se: bool = False,
    risk: Risk = "criterion",
) -> Tree:
    """The smallest pruning of least risk + alpha·leaves.

    A split lowers the risk by its node's share of the rows times its score, as in scikit-learn,
    where alpha 0 prunes nothing; or, with `risk: error`, by the training cost that it saves.
    Without an `alpha`, inner cross-validation picks the one of least misclassification cost, or
    with `one_se` the largest within one standard error of that.

    Source: Breiman, Friedman, Olshen and Stone (1984).
    """
    if alpha == 0 or not tree.n_splits:
        return tree
    alphas = _alphas(tree, data, risk)
    if alpha is None:
        steps = np.unique(alphas)
        steps = steps[np.append(np.diff(steps) > 1e-9 * steps[1:], True)]  # ties but for rounding
        tried = np.append(np.sqrt(steps[:-1] * steps[1:]), np.inf)
        total = data.class_counts.sum()
        mean, mean_square = _held_out_costs(data, folds, risk, tried) / total
        error = np.sqrt(np.maximum(mean_square - mean**2, 0) / total)[mean.argmin()]
        alpha = steps[np.flatnonzero(mean <= mean.min() * (1 + 1e-10) + one_se * error)[-1]]
    return tree.collapse(alphas <= alpha * (1 + 1e-10) + 1e-15)


def _held_out_costs(data: TrainingData, folds: int, risk: Risk, tried: Array) -> Array:
    """[2, alpha] the sums over all rows of their cost, and of its square, when held out."""
    fold_of, sums = data.folds(folds), np.zeros((2, len(tried)))
    for fold in np.unique(fold_of) if fold_of.any() else ():
        tree = data.take(fold_of != fold).grow()
        ends = data.take(fold_of == fold).route(tree)
        # A split's saving counts for every alpha below its own.
        reach = np.searchsorted(tried, _alphas(tree, data, risk) * (1 - 1e-10) - 1e-15)
        for power in (1, 2):
            as_leaf = _cost(tree, tree.sum_up(ends), data, power)
            stays = _cost(tree, ends, data, power) * (tree.n_children > 0)
            saved = np.bincount(reach, _saved_by_splitting(tree, as_leaf) - stays, len(tried) + 1)
            sums[power - 1] += as_leaf[0] - np.cumsum(saved[::-1])[::-1][1:]
    return np.asarray(np.maximum(sums, 0))
