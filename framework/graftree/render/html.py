"""A model as one page, with a tree that folds. The page builds a node when it is first shown."""

import json

import numpy as np

from graftree.model import Model
from graftree.render.colours import OTHERS, class_colours
from graftree.render.escaping import one_line
from graftree.render.pages import fill
from graftree.render.wording import Wording

MOST_COLUMNS_LISTED = 500


def as_html(model: Model, depth: int | None = None) -> str:
    """`depth` is how far the tree is open at first."""
    words = Wording(model)
    tree, tests = words.tree, ["all rows"]
    for node in np.flatnonzero(tree.n_children).tolist():
        tests += [f"{words.name(tree.feature[node])} {ask}" for ask in words.branches(node)]
    colours = class_colours(tree.counts[0])
    nodes = [
        [
            tests[node],
            words.prediction(node),
            words.support(node),
            int(tree.first_child[node]),
            int(tree.n_children[node]),
            [
                [int(label), float(f"{tree.counts[node, label]:.6g}")]
                for label in np.flatnonzero(tree.counts[node])
            ],
            tree.stopped_by(node),
        ]
        for node in range(tree.n_nodes)
    ]
    if depth is None:
        depth = int(np.sum(np.cumsum(np.bincount(tree.node_depth))[1:13] <= 60)) or 1
    inputs = model.schema.inputs
    return fill(
        "tree.html",
        words=words,
        data={
            "nodes": nodes,
            "classes": words.classes,
            "colours": colours,
            "depth": min(depth, 200),
        },
        legend=[
            (name, each)
            for name, each in zip(words.classes, colours, strict=True)
            if each != OTHERS
        ]
        + [("other classes", OTHERS)] * (OTHERS in colours),
        weights=[
            each
            for each in words.heaviest_columns(40)
            if each[2] or each[1] > model.feature_weights.min()
        ],
        of_words=any(column.kind == "text" for column in inputs) or not model.predicting_tree,
        columns=[
            (
                one_line(column.name),
                column.kind,
                len(column.values),
                [one_line(each) for each in column.values[:12]],
            )
            for column in inputs[:MOST_COLUMNS_LISTED]
        ],
        n_unlisted=max(len(inputs) - MOST_COLUMNS_LISTED, 0),
        config=json.dumps(model.config, indent=2, ensure_ascii=False),
    )
