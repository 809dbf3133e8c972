"""A tree as indented text, as if-then rules, and as Graphviz DOT."""

from collections.abc import Iterator

import attrs
import numpy as np

from graftree.model import Model
from graftree.render.escaping import one_line
from graftree.render.wording import Wording
from graftree.tree.tree import IS_MISSING, PRESENCE, SHARED, THRESHOLD, Tree

DEEPEST_INDENT = 40  # or a very deep tree would take space in the square of its depth


def _depth_first(tree: Tree, depth: int | None) -> Iterator[tuple[int, bool]]:
    """Each node down to a depth, and whether its children follow."""
    waiting = [0]
    while waiting:
        node = waiting.pop()
        opens = bool(tree.n_children[node]) and (depth is None or tree.node_depth[node] < depth)
        yield node, opens
        waiting += reversed(tree.children(node)) if opens else []


def _hidden(tree: Tree) -> list[str]:
    leaves = tree.sum_up(tree.n_children == 0)
    return [f" ... {count:,.0f} leaves hidden" * bool(count > 1) for count in leaves]


def as_text(model: Model, depth: int | None = None, details: bool = False) -> str:
    """With `details`, each line has its node's number, and a leaf says what made it one."""
    words, lines, tests = Wording(model), [], {0: "all rows"}
    tree, hidden = words.tree, _hidden(words.tree)
    for node, opens in _depth_first(tree, depth):
        level, line = int(tree.node_depth[node]), tests.pop(node)
        if opens:
            name = words.name(tree.feature[node])
            tests.update(
                zip(
                    tree.children(node),
                    (f"{name} {ask}" for ask in words.branches(node)),
                    strict=True,
                )
            )
        else:
            line += f": {words.prediction(node)} ({words.support(node)}){hidden[node]}"
        if details:
            why = "" if tree.n_children[node] else f", {one_line(tree.stopped_by(node))}"
            line += f"  [node {node}{why}]"
        if node or not opens:
            indent = "|   " * min(level - 1, DEEPEST_INDENT)
            lines.append(indent + f"[depth {level}] " * (level > DEEPEST_INDENT + 1) + line)
    lines += ["", f"{words.size()}. {words.role()}".strip()]
    if heaviest := words.heaviest_columns(10):
        lines.append(
            "Heaviest columns: " + ", ".join(f"{name} {weight:.3g}" for name, weight, _ in heaviest)
        )
    return "\n".join(lines) + "\n"


@attrs.frozen
class _Allowed:
    """The values of one column that pass every test of it on a path."""

    above: float | None = None
    up_to: float | None = None
    zero: bool | None = None
    codes: frozenset[int] | None = None
    known: bool = True
    missing: bool = True

    def narrowed(
        self, words: Wording, node: int, branch: int, codes: list[list[int]]
    ) -> "_Allowed":
        tree, test = words.tree, words.tree.test[node]
        new = attrs.evolve(self, missing=self.missing and words.takes_missing(node, branch))
        if test == IS_MISSING:
            return attrs.evolve(new, known=self.known and branch == 1)
        if test not in (THRESHOLD, PRESENCE):
            kept = (
                frozenset(codes[branch]) if self.codes is None else self.codes & set(codes[branch])
            )
            return attrs.evolve(new, codes=kept, known=bool(kept))
        if branch > 1:
            return attrs.evolve(new, known=False)
        if test == PRESENCE:
            return attrs.evolve(new, zero=branch == 0)
        cut = float(tree.threshold[node])
        if branch == 0:
            return attrs.evolve(new, up_to=cut if self.up_to is None else min(cut, self.up_to))
        return attrs.evolve(new, above=cut if self.above is None else max(cut, self.above))

    def in_words(self, words: Wording, feature: int) -> str:
        name = words.name(feature)
        low, high = (
            None if x is None else words.number(feature, x) for x in (self.above, self.up_to)
        )
        if not self.known:
            return f"{name} is missing"
        if self.codes is not None:
            text = f"{name} {words.among(feature, sorted(self.codes))}"
        elif self.zero is not None:
            text = f"{name} {'=' if self.zero else '!='} 0"
        elif low and high:
            text = f"{low} < {name} <= {high}"
        else:
            text = f"{name} > {low}" if low else f"{name} <= {high}" if high else f"{name} is known"
        return f"({text} or missing)" if self.missing else text


def as_rules(model: Model, depth: int | None = None) -> str:
    """A rule for each leaf, in which the tests of one column are merged."""
    words, lines = Wording(model), []
    tree, paths = words.tree, {0: dict[int, _Allowed]()}
    for node, opens in _depth_first(tree, depth):
        path, feature = paths.pop(node), int(tree.feature[node])
        if opens:
            so_far, codes = path.get(feature, _Allowed()), tree.branch_values(node)
            for branch, child in enumerate(tree.children(node)):
                paths[child] = path | {feature: so_far.narrowed(words, node, branch, codes)}
            continue
        conditions = " AND ".join(
            allowed.in_words(words, column) for column, allowed in path.items()
        )
        share = tree.weight[node] / tree.weight[0]
        support = f"({words.support(node)} right; support {100 * share:.3g}%)"
        lines.append(f"IF {conditions or 'true'} THEN {words.prediction(node)} {support}")
    if np.isin(tree.feature[tree.missing_branch == SHARED], list(model.incomplete)).any():
        lines += [
            "",
            "A row with a missing value counts in part under each rule that it could meet.",
        ]
    return "\n".join(lines + ["", words.role()] * bool(words.role())) + "\n"


def as_dot(model: Model, depth: int | None = None) -> str:
    def quoted(*lines: str) -> str:
        escaped = [
            line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
        ]
        return '"' + "\\n".join(escaped) + '"'

    words, hidden = Wording(model), _hidden(model.predicting_tree or model.tree)
    tree, lines = (
        words.tree,
        [
            "digraph tree {",
            '  node [shape=box, fontname="sans-serif"];',
            '  edge [fontname="sans-serif"];',
        ],
    )
    for node, opens in _depth_first(tree, depth):
        if not opens:
            label = quoted(words.prediction(node), words.support(node) + hidden[node])
            lines.append(
                f"  {node} [label={label}, style={'dashed' if hidden[node] else 'rounded'}];"
            )
            continue
        lines.append(f"  {node} [label={quoted(words.name(tree.feature[node]))}];")
        for child, ask in zip(tree.children(node), words.branches(node), strict=True):
            lines.append(f"  {node} -> {child} [label={quoted(ask)}];")
    return "\n".join([*lines, "}\n"])
