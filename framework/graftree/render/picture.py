"""A tree as a picture. It grows from left to right, so each branch has a line for its text.

Everything is laid out in points: a column for each depth, and a row for each leaf.
"""

import textwrap
from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from graftree.arrays import Array
from graftree.errors import GraftreeError
from graftree.model import Model
from graftree.render.colours import OTHERS, class_colours
from graftree.render.drawing import drawing_style, picture
from graftree.render.escaping import brief
from graftree.render.wording import Wording, amount

USUAL_ROWS, USUAL_DEPTH = 40, 8
MOST_ROWS, MOST_DEPTH, MOST_BRANCHES = 400, 60, 30
LINE, BAR, PAD, GAP, ELBOW = 11.5, 6.0, 4.0, 6.0, 10.0


@attrs.define
class Box:
    """A node as it is drawn, or a stand-in for the branches that are left out."""

    depth: int
    ask: list[str]
    title: list[str]
    detail: str
    counts: Array
    kind: str  # "test", "leaf" or "hidden"
    children: list["Box"] = attrs.Factory(list)
    y: float = 0.0

    @property
    def height(self) -> float:
        return LINE * (len(self.title) + 1) + BAR + PAD


def as_picture(model: Model, form: str, depth: int | None = None) -> bytes:
    words = Wording(model, digits=5)
    depth = _depth_to_draw(words, depth)
    boxes, colours = _boxes(words, depth), class_colours(words.tree.counts[0])
    cut = f" Cut at depth {depth}: dashed boxes hide more." * (depth < words.tree.depth)
    caption = f"{words.size()}.{cut} {words.role()}".strip()
    legend = [
        (brief(name, 30), each)
        for name, each in zip(words.classes, colours, strict=True)
        if each != OTHERS
    ]
    legend += [(f"{colours.count(OTHERS)} other classes", OTHERS)] * (OTHERS in colours)
    texts = [caption, *dict(legend), *(line for box in boxes for line in box.ask + box.title)]
    with drawing_style(texts):
        return picture(_figure(boxes, colours, legend, caption), form)


def _depth_to_draw(words: Wording, wanted: int | None) -> int:
    tree = words.tree
    added = np.bincount(
        tree.node_depth, np.maximum(np.minimum(tree.n_children, MOST_BRANCHES) - 1, 0)
    )
    rows = 1 + np.append(0, np.cumsum(added))[: tree.depth + 1]  # by the depth of the cut
    if wanted is None:
        return int(min(np.flatnonzero(rows <= USUAL_ROWS)[-1], USUAL_DEPTH))
    most = int(min(np.flatnonzero(rows <= MOST_ROWS)[-1], MOST_DEPTH))
    if min(wanted, tree.depth) > most:
        raise GraftreeError(
            f"A picture holds at most {MOST_ROWS} leaves and {MOST_DEPTH} levels, which for this "
            f"tree means a depth of {most}. The html format shows all of it."
        )
    return wanted


def _wrapped(text: str, width: int) -> list[str]:
    wide = sum(ord(each) > 0x2E7F for each in text) > len(text) / 2  # as Chinese is
    lines = textwrap.wrap(text, width // (1 + wide), break_on_hyphens=False) or [""]
    return lines if len(lines) <= 3 else [*lines[:2], lines[2] + " …"]


def _boxes(words: Wording, depth: int) -> list[Box]:
    """Parents come before their children."""
    tree = words.tree
    leaves = tree.sum_up(tree.n_children == 0)

    def box_of(node: int, ask: str) -> Box:
        level, title = int(tree.node_depth[node]), words.prediction(node)
        kind, detail = "leaf", words.support(node)
        if tree.n_children[node] and level < depth:
            kind, title, detail = (
                "test",
                words.name(tree.feature[node]),
                f"n = {amount(tree.weight[node])}",
            )
        elif tree.n_children[node]:
            kind, title = "hidden", f"{leaves[node]:,.0f} more leaves"
            detail = f"n = {amount(tree.weight[node])}"
        for plain, sign in (("<= ", "≤ "), ("!= ", "≠ "), ("= ", ""), ("in {", "{")):
            if ask.startswith(plain) and ask != "= 0":
                ask = sign + ask.removeprefix(plain)
                break
        return Box(level, _wrapped(ask, 26), _wrapped(title, 24), detail, tree.counts[node], kind)

    listed = [(0, box_of(0, ""))]
    for node, box in listed:
        if box.kind != "test":
            continue
        children, asks = np.array(tree.children(node)), words.branches(node)
        order = np.argsort(-tree.weight[children], kind="stable")
        n_shown = len(order) if len(order) <= MOST_BRANCHES else MOST_BRANCHES - 1
        shown = [
            (int(children[branch]), box_of(children[branch], asks[branch]))
            for branch in sorted(order[:n_shown])
        ]
        if len(rest := children[order[n_shown:]]):
            counts, title = tree.counts[rest].sum(axis=0), f"{len(rest):,} more branches"
            shown.append(
                (
                    -1,
                    Box(
                        box.depth + 1,
                        ["others"],
                        [title],
                        f"n = {amount(counts.sum())}",
                        counts,
                        "hidden",
                    ),
                )
            )
        box.children = [child for _, child in shown]
        listed += shown
    return [box for _, box in listed]


def _width(text: str, weight: Any = "normal") -> float:
    font = FontProperties(weight=weight)
    return (
        float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])
        if text
        else 0.0
    )


def _place_rows(boxes: list[Box]) -> float:
    """Give each box its y, and return the whole height."""
    # Every row is as high as the tallest box or label, so no two in a column can meet.
    row = max(max(box.height, LINE * len(box.ask) + 2) for box in boxes) + GAP
    waiting, n_rows = [boxes[0]], 0
    while waiting:
        box = waiting.pop()
        waiting += reversed(box.children)
        if not box.children:
            box.y, n_rows = (n_rows + 0.5) * row, n_rows + 1
    for box in reversed(boxes):
        if box.children:
            box.y = (box.children[0].y + box.children[-1].y) / 2
    return n_rows * row


def _figure(
    boxes: list[Box], colours: list[str], legend: list[tuple[str, str]], caption: str
) -> Figure:
    n_columns = boxes[-1].depth + 1
    asks, widths = np.zeros(n_columns), np.full(n_columns, 56.0)
    for box in boxes:
        needed = max(_width(box.detail), *(_width(line, "bold") for line in box.title)) + 2 * PAD
        widths[box.depth] = max(widths[box.depth], needed)
        asks[box.depth] = max(
            asks[box.depth], *(_width(line) + 2 * PAD + ELBOW for line in box.ask)
        )
    asks[0] = 0
    lefts = np.cumsum(asks + widths) - widths
    width, height = max(lefts[-1] + widths[-1], _width(caption), 260), _place_rows(boxes)
    spots, x, y = [], 0.0, height + LINE
    for name, _ in legend:
        if x and x + _width(name) + 14 > width:
            x, y = 0.0, y + LINE + 2
        spots.append((x, y))
        x += _width(name) + 26
    figure = Figure((width / 72, (y + 2 * LINE) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(y + 2 * LINE, 0))
    axes.set_axis_off()
    patches, lines = [], []
    for box in boxes:
        left = lefts[box.depth]
        patches += _draw_box(axes, box, left, widths[box.depth], colours)
        right = left + widths[box.depth]
        for child in box.children:
            lines.append(
                [
                    (right, box.y),
                    (right + ELBOW, box.y),
                    (right + ELBOW, child.y),
                    (lefts[child.depth], child.y),
                ]
            )
            for number, line in enumerate(reversed(child.ask)):
                axes.text(right + ELBOW + PAD, child.y - 3.5 - LINE * number, line)
    for (name, colour), (x, top) in zip(legend, spots, strict=True):
        patches.append(Rectangle((x, top - 8), 9, 9, facecolor=colour, edgecolor="none"))
        axes.text(x + 13, top, name)
    axes.text(0, y + 1.5 * LINE, caption, color="0.3")
    axes.add_collection(
        LineCollection(lines, colors="0.55", linewidths=0.9, clip_on=False), autolim=False
    )
    axes.add_collection(PatchCollection(patches, match_original=True, clip_on=False), autolim=False)
    return figure


def _draw_box(
    axes: Axes, box: Box, left: float, width: float, colours: list[str]
) -> list[Rectangle]:
    top = box.y - box.height / 2
    for number, line in enumerate(box.title, 1):
        axes.text(
            left + PAD, top + LINE * number, line, weight="bold" if box.kind == "leaf" else "normal"
        )
    axes.text(left + PAD, top + LINE * (len(box.title) + 1), box.detail, color="0.35", size=8)
    fill, style = "0.94" if box.kind == "test" else "white", "--" if box.kind == "hidden" else "-"
    patches = [
        Rectangle((left, top), width, box.height, facecolor=fill, edgecolor="0.3", lw=0.7, ls=style)
    ]
    shares: dict[str, float] = {}
    for label in np.flatnonzero(box.counts):
        shares[colours[label]] = (
            shares.get(colours[label], 0) + box.counts[label] / box.counts.sum()
        )
    for colour, share in shares.items():
        patches.append(
            Rectangle(
                (left, top + box.height - BAR),
                share * width,
                BAR,
                facecolor=colour,
                edgecolor="none",
            )
        )
        left += share * width
    return patches
