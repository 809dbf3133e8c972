"""An experiment's figures."""

import functools
import numbers
import re
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graftree.experiment.comparison import Comparison
from graftree.experiment.models import Contender, label
from graftree.experiment.results import Results
from graftree.experiment.spec import Experiment
from graftree.experiment.statistics import FEWEST_DATA_SETS
from graftree.render.colours import colour
from graftree.render.escaping import brief

MARKERS = "osD^vPX<>*"
MOST_LINES = 12


@attrs.frozen
class Chart:
    name: str  # of its files
    caption: str
    draw: Callable[[Results], Figure | None]  # None if the results leave nothing to show


def charts(experiment: Experiment) -> list[Chart]:
    """All are of the first metric."""
    metric, found = next(iter(experiment.metrics)), []
    if len(experiment.contenders) > 1:
        caption = (
            f"Critical-difference diagram of the mean ranks by {metric}. A bar joins models that "
            "the Wilcoxon tests, with Holm's correction, do not tell apart."
        )
        found.append(
            Chart(
                "critical_difference", caption, lambda results: _ranks(results.comparisons[metric])
            )
        )
    quality = "accuracy" if "accuracy" in experiment.metrics else metric
    if "leaves" in experiment.metrics and quality != "leaves":
        caption = f"Mean {quality} against the size of the tree, over the data sets."
        found.append(
            Chart(
                f"{_safe(quality)}_against_size", caption, lambda results: _sizes(results, quality)
            )
        )
    families = dict.fromkeys(each.family for each in experiment.contenders if each.point)
    for number, family in enumerate(families, 1):
        members = [each for each in experiment.contenders if each.family == family]
        for axis, key in enumerate(members[0].point, 1):
            others = ", averaged over its other keys" * (len(members[0].point) > 1)
            draw = functools.partial(_curve, metric=metric, members=members, key=key)
            found.append(
                Chart(
                    f"grid_{number}_{axis}_{_safe(family)}",
                    f"The grid of {family} along {key}{others}.",
                    draw,
                )
            )
    return found


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[:40]


def _ranks(comparison: Comparison) -> Figure | None:
    ranking, names = comparison.ranking, np.array(comparison.models)[comparison.ranked_models]
    n_models, ranks = len(names), ranking.mean_ranks
    if n_models < 2 or not ranking.n_data_sets:
        return None
    tested = ranking.n_data_sets >= FEWEST_DATA_SETS
    cliques = ranking.cliques(comparison.significance) if tested else []
    order, half, top = (
        np.argsort(ranks, kind="stable"),
        (n_models + 1) // 2,
        0.4 * len(cliques) + 0.8,
    )
    figure = Figure((5.5, 0.24 * (top + half) + 0.3))
    axes = figure.add_axes((0, 0, 1, 1))
    margin = (n_models - 1) * 0.04
    for place, model in enumerate(order):
        left = place < half
        height, edge = (
            top + (place if left else n_models - 1 - place),
            1 - margin if left else n_models + margin,
        )
        axes.plot(
            [ranks[model], ranks[model], edge],
            [0, height, height],
            color="0.35",
            lw=0.9,
            clip_on=False,
        )
        axes.text(
            edge,
            height,
            f" {brief(names[model], 60)} ({ranks[model]:.2f}) ",
            ha="right" if left else "left",
            va="center",
        )
    for level, clique in enumerate(cliques, 1):
        ends = ranks[clique].min() - margin / 4, ranks[clique].max() + margin / 4
        axes.plot(ends, [0.4 * level] * 2, color="black", lw=3.5, clip_on=False)
    axes.set(
        xlim=(1, n_models),
        ylim=(top + half, 0),
        yticks=[],
        xticks=range(1, n_models + 1, 1 + n_models // 20),
    )
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    sets = f"{ranking.n_data_sets} data set{'s' * (ranking.n_data_sets > 1)}"
    axes.set_title(
        f"Mean rank by {comparison.metric}, on {sets}{' (too few to test)' * (not tested)}", size=10
    )
    return figure


def _sizes(results: Results, metric: str) -> Figure | None:
    quality, leaves = results.comparisons[metric], results.comparisons["leaves"]
    models = np.flatnonzero(quality.ranked_models & leaves.ranked_models)
    sets = quality.ranked_sets & leaves.ranked_sets
    if not len(models) or not sets.any():
        return None
    figure = Figure((5.5, 3.8))
    axes = figure.subplots()
    for place, model in enumerate(models):
        size = np.exp(np.log(leaves.mean[sets, model]).mean())
        style: dict[str, Any] = {
            "color": colour(place),
            "marker": MARKERS[place % len(MARKERS)],
            "s": 55,
        }
        axes.scatter(size, quality.mean[sets, model].mean(), **style)
    axes.set(xscale="log", xlabel="leaves (geometric mean)", ylabel=metric)
    axes.xaxis.set_major_formatter("{x:g}")
    low, high = axes.get_xlim()
    axes.xaxis.set_minor_formatter("{x:g}" if high / low < 8 else "")
    axes.grid(alpha=0.3)
    _legend(axes, list(axes.collections), [quality.models[model] for model in models])
    return figure


def _curve(results: Results, metric: str, members: list[Contender], key: str) -> Figure | None:
    comparison = results.comparisons[metric]
    values = {label(each.point[key]): each.point[key] for each in members}
    is_numeric = all(
        isinstance(each, numbers.Real) and not isinstance(each, bool) for each in values.values()
    )
    ticks = sorted(values, key=values.__getitem__) if is_numeric else list(values)
    x = np.array([values[tick] for tick in ticks] if is_numeric else range(len(ticks)), float)
    places = [
        [comparison.models.index(each.name) for each in members if label(each.point[key]) == tick]
        for tick in ticks
    ]
    means = np.column_stack([comparison.mean[:, some].mean(axis=1) for some in places])
    if np.isnan(means).all():
        return None
    figure = Figure((5.5, 3.6))
    axes = figure.subplots()
    named, lines = len(means) <= MOST_LINES, []
    for place, row in enumerate(means):
        style: dict[str, Any] = (
            {"color": colour(place), "marker": MARKERS[place % len(MARKERS)]}
            if named
            else {"color": "0.8"}
        )
        lines += axes.plot(x, row, lw=1, ms=4, **style)
    names = comparison.datasets if named else []
    lines, complete = lines[: len(names)], means[~np.isnan(means).any(axis=1)]
    if len(complete) > 1:
        lines, names = (
            lines + axes.plot(x, complete.mean(axis=0), color="black", lw=2.5),
            [*names, "mean"],
        )
    if is_numeric and x[0] > 0 and x[-1] / x[0] >= 30:
        axes.set_xscale("log")
        axes.minorticks_off()
    if not is_numeric or len(ticks) <= 8:
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, ticks)) > 45 else {}
        axes.set_xticks(x, [brief(tick, 40) for tick in ticks], **slant)
    axes.set(xlabel=brief(key, 60), ylabel=metric, title=brief(members[0].family, 60))
    axes.grid(alpha=0.3)
    _legend(axes, lines, names)
    return figure


def _legend(axes: Axes, handles: list[Any], names: list[str]) -> None:
    texts = [" " + brief(name, 60) for name in names]  # a leading underscore would hide an entry
    axes.legend(
        handles,
        texts,
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        frameon=False,
        ncols=1 + len(names) // 21,
    )
