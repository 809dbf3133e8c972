"""Why a model predicts what it does for a row."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from graftree.arrays import Matrix, first_best
from graftree.errors import GraftreeError
from graftree.model import Model
from graftree.render.wording import Wording, amount
from graftree.tree.path_costs import added_test_cost
from graftree.tree.predictors import LinearPredictor, NotCounts, as_counts
from graftree.tree.routing import Routes

MOST_WORDS, MOST_TESTS = 5, 200


def explanations(model: Model, X: Any) -> list[str]:
    """[row] the tests on its path and what they cost; or the words that counted most."""
    matrix, words = model.schema.encode(X), Wording(model)
    if isinstance(model.predictor, LinearPredictor):
        try:
            return _by_words(words, model.predictor, matrix)
        except NotCounts as error:
            raise error.named(words.features) from None
    if model.predicting_tree is None:
        raise GraftreeError(f"A {type(model.predictor).__name__} cannot be explained.")
    return _by_paths(words, matrix)


def _by_paths(words: Wording, matrix: Matrix) -> list[str]:
    tree, routes = words.tree, Routes(words.tree, matrix)
    costs, asks = added_test_cost(tree, words.model.costs), functools.cache(words.branches)

    def priced(node: int, text: str) -> str:
        return f"{words.name(tree.feature[node])} {text}" + f" (cost {amount(costs[node])})" * bool(
            costs[node]
        )

    @functools.cache
    def path_to(node: int) -> list[str]:
        tests: list[str] = []
        while node and len(tests) < MOST_TESTS:
            above = int(tree.parent[node])
            tests.append(priced(above, asks(above)[node - tree.first_child[above]]))
            node = above
        return [f"({tree.node_depth[node]:,} earlier tests)"] * bool(node) + tests[::-1]

    explained, shared = [], set(routes.shared.tolist())
    for row, node in enumerate(routes.ends.tolist()):
        tests, ending = path_to(node), f"{words.prediction(node)} ({words.support(node)})"
        if row in shared:
            tests = [*tests, priced(node, "is missing")]
            ends = sorted(routes.parts(row), key=lambda end: -end[1])
            shown = [
                f"{share:.0%} {words.prediction(end)} [{'; '.join(path_to(end)[len(tests) - 1 :])}]"
                for end, share in ends[:3]
            ]
            ending = "a blend of " + ", ".join(
                shown + [f"and {len(ends) - 3} more"] * (len(ends) > 3)
            )
        elif tree.n_children[node]:
            tests = [*tests, priced(node, "has a value without a branch here")]
        explained.append(f"{'; '.join(tests) or 'no tests'} => {ending}")
    return explained


def _by_words(words: Wording, predictor: LinearPredictor, matrix: Matrix) -> list[str]:
    if len(words.classes) < 2:
        return ["there is only one class"] * matrix.shape[0]
    counts, scores, explained = sparse.csr_array(as_counts(matrix)), predictor.scores(matrix), []
    for row, best in enumerate(first_best(scores)):
        rival = np.where(np.arange(scores.shape[1]) == best, -np.inf, scores[row]).argmax()
        cells = slice(counts.indptr[row], counts.indptr[row + 1])
        columns = counts.indices[cells]
        pull = counts.data[cells] * (
            predictor.coefficients[columns, best] - predictor.coefficients[columns, rival]
        )
        strongest = [
            place for place in np.argsort(-pull, kind="stable")[:MOST_WORDS] if pull[place] > 0
        ]
        reasons = ", ".join(
            f"{words.name(columns[place])} +{pull[place]:.2f}" for place in strongest
        )
        explained.append(
            f"for {words.classes[best]} over {words.classes[rival]}: "
            + (reasons or "the prior decides")
        )
    return explained
