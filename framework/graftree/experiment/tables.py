"""Summaries as tables, for the terminal, Markdown and LaTeX."""

import re
import shutil
import textwrap

import attrs
from rich.cells import cell_len, set_cell_size

from graftree.experiment.summary import Cell, Row, Summary
from graftree.render.escaping import one_line

GAP = 2
# What a page of the article class holds in \footnotesize, in characters and in rows.
LATEX_WIDTH, LATEX_HEIGHT = 86, 42


def _plain(cell: Cell) -> str:
    spread = f"±{cell.spread}" if cell.spread else ""
    return " ".join(filter(None, [cell.text, spread, cell.mark]))


def _lines(summary: Summary) -> list[list[str]]:
    body = [[label, *map(_plain, cells)] for label, cells in summary.rows + summary.footer]
    return [[summary.metric, *summary.columns], *body]


def _widths(summary: Summary) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*_lines(summary), strict=True)]


def _fitting(summary: Summary, width: int) -> list[Summary]:
    """If it is too wide it loses its spreads, and then goes on in further tables."""
    if sum(_widths(summary)) + GAP * len(summary.columns) <= width:
        return [summary]
    summary = summary.without_spreads()
    label_width, *widths = _widths(summary)
    parts, first, used = [], 0, label_width
    for column, needed in enumerate(widths):
        if column > first and used + GAP + needed > width:
            parts.append(summary.part(slice(first, column)))
            first, used = column, label_width
        used += GAP + needed
    return [*parts, summary.part(slice(first, None))]


def as_text(summaries: list[Summary]) -> str:
    """For a terminal. A note is given once, however many tables it holds for."""
    width = shutil.get_terminal_size((120, 0)).columns
    blocks: list[str] = []
    said: set[str] = set()
    for summary in summaries:
        parts = _fitting(summary, width)
        blocks += map(_text_table, parts)
        if notes := [note for note in parts[0].all_notes if note not in said]:
            blocks.append("\n".join(textwrap.fill(note, width) for note in notes))
        said.update(notes)
    return "\n\n".join(blocks)


def _text_table(summary: Summary) -> str:
    widths = _widths(summary)
    lines = [(" " * GAP).join(map(set_cell_size, cells, widths)) for cells in _lines(summary)]
    rule = "─" * (sum(widths) + GAP * len(summary.columns))
    if summary.footer:
        lines.insert(-len(summary.footer), rule)
    lines.insert(1, rule)
    return "\n".join(line.rstrip() for line in lines)


def as_markdown(summaries: list[Summary], failures: list[str]) -> str:
    lines = []
    for summary in summaries:
        lines += [f"## {_markdown(summary.title)}", ""]
        lines.append(_markdown_row(["", *map(_markdown, summary.columns)]))
        lines.append("|---" * (len(summary.columns) + 1) + "|")
        for label, cells in summary.rows + summary.footer:
            lines.append(_markdown_row([_markdown(label), *map(_markdown_cell, cells)]))
        lines += ["", _markdown(" ".join(summary.all_notes)), ""]
    if failures:
        lines += ["## Failures", "", *(f"- {_markdown(one_line(each))}" for each in failures), ""]
    return "\n".join(lines)


def _markdown(text: str) -> str:
    # An underscore within a word is plain text.
    text = re.sub(r"[\\`*\[\]|$~#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_cell(cell: Cell) -> str:
    return _plain(attrs.evolve(cell, text=f"**{cell.text}**") if cell.best else cell)


def _markdown_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # which would be options of the line break above
}


def as_latex(summaries: list[Summary]) -> str:
    """Each table fits a page."""
    lines = [r"% Needs \usepackage{booktabs}"]
    for summary in summaries:
        pages = [page for part in _fitting(summary, LATEX_WIDTH) for page in _pages(part)]
        lines += _latex_table(pages[0], " ".join([f"{summary.title}.", *pages[0].all_notes]))
        for page in pages[1:]:
            lines += _latex_table(page, f"{summary.title}, continued.")
    return "\n".join(lines)


def _pages(summary: Summary) -> list[Summary]:
    *earlier, last = [
        summary.rows[first : first + LATEX_HEIGHT]
        for first in range(0, len(summary.rows), LATEX_HEIGHT)
    ]
    pages = [attrs.evolve(summary, rows=rows, footer=[]) for rows in earlier]
    return [*pages, attrs.evolve(summary, rows=last)]


def _latex_table(summary: Summary, caption: str) -> list[str]:
    return [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_latex(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * len(summary.columns)}}}",
        r"\toprule",
        " & ".join(["", *map(_latex, summary.columns)]) + r" \\",
        *_latex_rows(summary.rows),
        *_latex_rows(summary.footer),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
        "",
    ]


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _latex_rows(rows: list[Row]) -> list[str]:
    lines = [
        " & ".join([_latex(label), *map(_latex_cell, cells)]) + r" \\" for label, cells in rows
    ]
    return [r"\midrule", *lines] if rows else []


def _latex_cell(cell: Cell) -> str:
    text = rf"\textbf{{{cell.text}}}" if cell.best else cell.text
    if cell.spread:
        text += rf"\,{{\scriptsize$\pm${cell.spread}}}"
    if cell.mark:  # it takes no room, so that the digits stay in line
        text += rf"\rlap{{$^{{{cell.mark}}}$}}"
    return text
