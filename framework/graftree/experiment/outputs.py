"""The files that a run writes."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import attrs

from graftree.config import plain
from graftree.experiment.figures import charts
from graftree.experiment.results import Results
from graftree.experiment.spec import Experiment
from graftree.experiment.tables import as_latex, as_markdown
from graftree.hooks.registry import package_versions
from graftree.render.drawing import PICTURE_FORMATS, drawing_style, picture
from graftree.render.escaping import as_csv
from graftree.render.pages import fill

TABLE_FILES = ("results.csv", "summary.md", "summary.tex", "record.json")


def output_names(experiment: Experiment) -> list[str]:
    figures = [
        f"figures/{chart.name}.{form}" for chart in charts(experiment) for form in PICTURE_FORMATS
    ]
    return [*TABLE_FILES, "report.html", *figures]


def outputs(results: Results) -> Iterator[dict[str, str | bytes]]:
    """By name, in order of importance, so that trouble with a figure cannot cost the numbers."""
    yield {"results.csv": as_csv(results.to_polars())}
    experiment, summaries = results.experiment, results.summaries
    record = json.dumps(_record(results), indent=1, ensure_ascii=False)
    yield {
        "summary.md": as_markdown(summaries, results.failures),
        "summary.tex": as_latex(summaries),
        "record.json": record + "\n",
    }
    shown = []
    names = [each.name for each in experiment.problems] + [
        each.name for each in experiment.contenders
    ]
    for chart in charts(experiment):
        with drawing_style(names):
            figure = chart.draw(results)
            files = {form: picture(figure, form) for form in PICTURE_FORMATS} if figure else {}
        if files:
            shown.append((chart.caption, base64.b64encode(files["svg"]).decode()))
            yield {f"figures/{chart.name}.{form}": content for form, content in files.items()}
    yield {
        "report.html": fill(
            "report.html", results=results, experiment=experiment, figures=shown, record=record
        )
    }


def _record(results: Results) -> dict[str, Any]:
    experiment = results.experiment
    datasets = {
        problem.name: {
            "sha256": problem.digest,
            "rows": len(problem.sample.y),
            "columns": len(problem.sample.table.columns),
            "classes": problem.classes.tolist(),
            "costs": problem.costs and problem.costs.to_dict(),
            "side": problem.side,
        }
        for problem in experiment.problems
    }
    models = {each.name: each.resolved() for each in experiment.contenders}
    tuned = [
        {
            "dataset": task.problem.name,
            "model": task.method.contender.name,
            "repeat": task.repeat,
            "fold": task.fold,
            "chosen": outcome.chosen,
        }
        for task, outcome in results.outcomes
        if outcome.chosen
    ]
    plugins = {plugin.name: plugin.version for plugin in experiment.plugins}
    evaluation = attrs.asdict(experiment.evaluation, recurse=False) | {
        "metrics": list(experiment.metrics.values()),
        "tune_by": experiment.tune_by,
        "baseline": experiment.baseline,
    }
    return dict(
        plain(
            {
                "format": "graftree-record",
                "format_version": 1,
                "experiment": experiment.name,
                "versions": package_versions(),
                "plugin_files": plugins,
                "evaluation": evaluation,
                "datasets": datasets,
                "models": {
                    name: each[0] if len(each) == 1 else each for name, each in models.items()
                },
                "tuned": tuned,
                "failures": results.failures,
            }
        )
    )
