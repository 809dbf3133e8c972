"""A comparison as a table, for the terminal, Markdown and LaTeX."""

import io
import re
import shutil

import attrs
import numpy as np
import rich.box
import rich.console
import rich.table
from rich.text import Text

from graftree.arrays import Array
from graftree.experiment.comparison import Comparison
from graftree.experiment.statistics import FEWEST_DATA_SETS
from graftree.render.escaping import one_line

MARKS = {1: "+", -1: "-"}


@attrs.frozen
class Cell:
    text: str
    spread: str = ""
    mark: str = ""
    best: bool = False


@attrs.frozen
class Summary:
    """Each row is a label, and a cell for each model."""

    title: str
    models: list[str]
    rows: list[tuple[str, list[Cell]]]
    footer: list[tuple[str, list[Cell]]]
    notes: list[str]


def summarise(comparison: Comparison) -> Summary:
    largest = np.abs(comparison.mean[np.isfinite(comparison.mean)]).max(initial=0)
    digits = 4 if largest < 3 else 2 if largest < 10 else 1
    rows = [
        (
            one_line(name),
            [_cell(comparison, row, model, digits) for model in range(len(comparison.models))],
        )
        for row, name in enumerate(comparison.datasets)
    ]
    title = (
        f"{comparison.metric} ({'higher' if comparison.higher_is_better else 'lower'} is better)"
    )
    models = [one_line(model) for model in comparison.models]
    return Summary(title, models, rows, _footer(comparison, digits), _notes(comparison))


def _cell(comparison: Comparison, row: int, model: int, digits: int) -> Cell:
    means, deviation = comparison.mean[row], comparison.deviation[row, model]
    if np.isnan(means[model]):
        return Cell("failed" if comparison.failed[row, model] else "n/a")
    best = np.nanmax(means) if comparison.higher_is_better else np.nanmin(means)
    spread = "" if np.isnan(deviation) else f"{deviation:.{digits}f}"
    mark = MARKS.get(comparison.verdict[row, model], "")
    return Cell(
        f"{means[model]:.{digits}f}", spread, mark, bool(np.isclose(means[model], best, 1e-12, 0))
    )


def _footer(comparison: Comparison, digits: int) -> list[tuple[str, list[Cell]]]:
    ranking, ranked, footer = comparison.ranking, comparison.ranked_models, []

    def of_ranked(values: Array, form: str) -> list[Cell]:
        by_model = np.full(len(ranked), np.nan)
        by_model[ranked] = values
        return [Cell("" if np.isnan(value) else format(value, form)) for value in by_model]

    if ranking.n_data_sets > 1:
        means = comparison.mean[comparison.ranked_sets][:, ranked].mean(axis=0)
        footer += [("mean", of_ranked(means, f".{digits}f"))]
        footer += [("mean rank", of_ranked(ranking.mean_ranks, ".2f"))] * bool(ranked.sum() > 1)
    if not np.isnan(comparison.verdict).all():
        tallies = [
            [np.sum(column == each) for each in (1, 0, -1)] for column in comparison.verdict.T
        ]
        footer += [
            ("win/tie/loss", [Cell("/".join(map(str, each)) * any(each)) for each in tallies])
        ]
    if ranked[comparison.baseline] and not np.isnan(ranking.pairwise_p).all():
        against = ranking.pairwise_p[ranked[: comparison.baseline].sum()]
        footer += [("Wilcoxon p", of_ranked(against, ".2g"))]
    return footer


def _notes(comparison: Comparison) -> list[str]:
    ranking, baseline = comparison.ranking, one_line(comparison.models[comparison.baseline])
    notes: list[str] = []
    if comparison.ranked_models.sum() < 2:
        return notes
    if np.isnan(comparison.verdict).all():
        notes.append(
            f"No t-tests: they need several folds, and results for the baseline {baseline}."
        )
    else:
        notes.append(
            f"Mean ± standard deviation over folds. + and -: better and worse than {baseline}, by "
            f"the corrected resampled t-test at {comparison.significance:g}."
        )
    if not comparison.ranked_sets.all():
        notes.append(
            f"Means and ranks cover only the {ranking.n_data_sets} of {len(comparison.datasets)} "
            "data sets on which all the ranked models have a result."
        )
    if ranking.n_data_sets < FEWEST_DATA_SETS:
        notes.append(
            f"Too few data sets ({ranking.n_data_sets}) for the Friedman and Wilcoxon tests, which "
            f"need {FEWEST_DATA_SETS}."
        )
    else:
        notes.append(f"Wilcoxon p: against {baseline}, with Holm's correction over all pairs.")
        if not np.isnan(ranking.friedman_p):
            notes.append(
                f"Friedman test over {ranking.n_data_sets} data sets: p = {ranking.friedman_p:.2g}."
            )
    return notes


def as_text(summaries: list[Summary]) -> str:
    """For a terminal. Models that do not fit its width go on in a further table."""
    buffer, said = io.StringIO(), set[str]()
    console = rich.console.Console(file=buffer, width=10_000, color_system=None)
    for summary in summaries:
        for models in _fitting(summary, shutil.get_terminal_size((120, 0)).columns):
            table = rich.table.Table(
                box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
            )
            table.add_column(Text(summary.title.partition(" ")[0]))
            for model in models:
                table.add_column(Text(summary.models[model] + "  "), justify="left")
            for label, cells in summary.rows + summary.footer:
                table.add_row(Text(label), *(Text(_plain(cells[model])) for model in models))
            console.print(table)
            console.print()
        for note in (note for note in summary.notes if note not in said):
            buffer.write(note + "\n")
        buffer.write("\n" * (not said.issuperset(summary.notes)))
        said.update(summary.notes)
    return re.sub(r" +\n", "\n", buffer.getvalue()).rstrip()


def _plain(cell: Cell) -> str:
    return f"{cell.text}{f' ±{cell.spread}' * bool(cell.spread)} {cell.mark or ' '}"


def _fitting(summary: Summary, width: int) -> list[list[int]]:
    rows = summary.rows + summary.footer
    room = width - max(len(label) for label in [summary.title.partition(" ")[0], *dict(rows)])
    groups: list[list[int]] = [[]]
    used = 0
    for model, name in enumerate(summary.models):
        needed = max(len(name) + 2, *(len(_plain(cells[model])) for _, cells in rows)) + 2
        if groups[-1] and used + needed > room:
            groups.append([])
            used = 0
        groups[-1].append(model)
        used += needed
    return groups


def as_markdown(summaries: list[Summary], failures: list[str]) -> str:
    def escaped(text: str) -> str:
        text = re.sub(r"([\\`*_\[\]|$~#!])", r"\\\1", text)
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    def shown(cell: Cell) -> str:
        return _plain(
            attrs.evolve(cell, text=f"**{cell.text}**" if cell.best else cell.text)
        ).strip()

    lines = []
    for summary in summaries:
        lines += [f"## {escaped(summary.title)}", ""]
        lines += [
            "| | " + " | ".join(map(escaped, summary.models)) + " |",
            "|---" * (len(summary.models) + 1) + "|",
        ]
        for label, cells in summary.rows + summary.footer:
            lines.append(f"| {escaped(label)} | " + " | ".join(map(shown, cells)) + " |")
        lines += ["", escaped(" ".join(summary.notes)), ""]
    if failures:
        lines += [
            "## Failures",
            "",
            *(f"- {escaped(one_line(failure))}" for failure in failures),
            "",
        ]
    return "\n".join(lines)


_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # which would be options of the line break above
}


def as_latex(summaries: list[Summary]) -> str:
    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def shown(cell: Cell) -> str:
        text = rf"\textbf{{{cell.text}}}" if cell.best else cell.text
        return (
            text
            + rf" {{\scriptsize$\pm${cell.spread}}}" * bool(cell.spread)
            + f"$^{{{cell.mark}}}$" * bool(cell.mark)
        )

    def body(rows: list[tuple[str, list[Cell]]]) -> list[str]:
        lines = [" & ".join([escaped(label), *map(shown, cells)]) + r" \\" for label, cells in rows]
        return [r"\midrule", *lines] if rows else []

    lines = [r"% Needs \usepackage{booktabs}"]
    for summary in summaries:
        caption = escaped(" ".join([summary.title + ".", *summary.notes]))
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{{'l' * (len(summary.models) + 1)}}}", r"\toprule"]
        lines += [" & ".join(["", *map(escaped, summary.models)]) + r" \\"]
        lines += [
            *body(summary.rows),
            *body(summary.footer),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    return "\n".join(lines)
