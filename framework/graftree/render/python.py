"""A tree as a Python module with no dependency. The tree is a table, so any depth will do."""

import math
from importlib import resources

import numpy as np

from graftree.errors import GraftreeError
from graftree.model import Model
from graftree.tree.tree import IS_MISSING, PRESENCE, THRESHOLD, Tree


def tree_to_export(model: Model, language: str) -> Tree:
    if model.predicting_tree is None:
        raise GraftreeError(
            f"The {language} format holds a tree, "
            "but in this model the tree only weighs the columns "
            "for another classifier, such as naive Bayes. Predict from the model file instead."
        )
    return model.predicting_tree


def _number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f"float('{value}')"


def as_python(model: Model) -> str:
    tree, schema = tree_to_export(model, "python"), model.schema
    vectorizer = schema.vectorizer
    word_of = [
        (column.name, word)
        for column in schema.inputs
        if column.kind == "text"
        for word in column.values
    ]
    plain_words = (
        vectorizer.analyzer == "word"
        and vectorizer.ngram_range == (1, 1)
        and not vectorizer.strip_accents
    )
    if word_of and not plain_words:
        raise GraftreeError(
            "The python format can count single words, "
            "but not n-grams or words stripped of accents."
        )
    n_plain, columns = len(schema.features) - len(word_of), []
    for feature in np.unique(tree.feature[tree.feature >= 0]).tolist():
        column = schema.features[feature]
        described = (column.name, column.kind, column.values)
        if feature >= n_plain:
            described = (word_of[feature - n_plain][0], "word", word_of[feature - n_plain][1:])
        columns.append(f"    {feature}: {described!a},")
    nodes = []
    for node in range(tree.n_nodes):
        scores = {label: score for label, score in enumerate(tree.scores[node].tolist()) if score}
        test = {
            THRESHOLD: f"'<=', {_number(float(tree.threshold[node]))}",
            PRESENCE: "'zero', None",
            IS_MISSING: "'missing', None",
        }.get(tree.test[node])
        if tree.n_values[node]:
            groups = enumerate(tree.branch_values(node))
            test = f"'in', { {code: branch for branch, codes in groups for code in codes} }"
        split = (
            f"({tree.feature[node]}, {test}, {tree.missing_branch[node]}, {tree.children(node)})"
            if test
            else None
        )
        nodes.append(f"    ({float(tree.weight[node])!r}, {scores}, {split}),")
    source = (resources.files("graftree.render") / "templates" / "predictor.py.txt").read_text(
        "utf-8"
    )
    return source + "\n".join(
        [
            f"\n\nCLASSES = {model.classes.tolist()!a}",
            *[f"WORDS = {(vectorizer.token_pattern, vectorizer.lowercase, vectorizer.binary)!a}"]
            * bool(word_of),
            "\n# By number: the name, the kind, and the nominal values",
            "COLUMNS = {",
            *columns,
            "}",
            "\n# The training weight, the scores by class, and any split: its column, test,",
            "# operand, branch for a missing value, and children",
            "NODES = [",
            *nodes,
            "]\n",
        ]
    )
