"""An experiment file, read and validated whole before anything is fitted."""

import collections
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from graftree.config import Draft, names_a_file, nested
from graftree.errors import ConfigError, suggestion
from graftree.experiment.datasets import Problem, load_problems
from graftree.experiment.evaluation import Evaluation
from graftree.experiment.models import Contender, contenders_of
from graftree.hooks.components import name_of
from graftree.hooks.registry import Provider, find_preset
from graftree.structuring import Problems, as_list, build, located, mapping
from graftree.yaml_files import read_yaml

KEYS = ("description", "plugins", "datasets", "models", "evaluation")
MOST_FITS = 2_000_000


@attrs.frozen(eq=False)
class Experiment:
    name: str
    description: str
    problems: list[Problem]
    contenders: list[Contender]
    evaluation: Evaluation
    metrics: dict[str, Any]
    tune_by: Any
    plugins: tuple[Provider, ...]  # the local files

    @property
    def baseline(self) -> str:
        return self.evaluation.baseline or self.contenders[0].name


def load_experiment(source: Any, overrides: Sequence[tuple[str, Any]] = ()) -> Experiment:
    """From a shipped name, a path or a mapping. Overrides are dotted paths and their values."""
    path = None
    if isinstance(source, str | os.PathLike):
        path = Path(source) if names_a_file(source) else find_preset(str(source), experiment=True)
        source = read_yaml(path)
    with located(path):
        given = mapping(source, "a mapping with `datasets` and `models`")
        if isinstance(given.get("models"), list | tuple | str):
            given = {**given, "models": _named_models(as_list(given["models"]))}
        folder = data_folder = path.parent if path else Path()
        for key, value in overrides:
            given = _overridden(given, key.split("."), value)
            data_folder = Path() if key == "datasets" else data_folder  # as typed in the shell
        return _experiment(given, path, folder, data_folder)


def _named_models(models: list[Any]) -> dict[str, Any]:
    if not all(isinstance(model, str) for model in models) or len(set(models)) < len(models):
        raise ConfigError(
            "models: give a mapping of names to models, or a list of distinct presets."
        )
    return {model.removesuffix(".yaml"): model for model in models}


def _overridden(given: Mapping[str, Any], path: list[str], value: Any) -> Any:
    if path == ["models"] and not isinstance(value, Mapping):
        value = _named_models(as_list(value))
    if path[0] == "datasets" and len(path) > 1:
        raise ConfigError("--set: `datasets` is a list, so set it whole.")
    if path[0] == "models" and len(path) > 2:
        models = mapping(given.get("models", {}))
        if path[1] not in models:
            raise ConfigError(
                f"--set: there is no model {path[1]!r}. {suggestion(path[1], models)}"
            )
        model, rest = models[path[1]], path[2:]
        if rest[0] in ("grid", "tune"):  # their keys are dotted paths themselves
            rest = [rest[0], ".".join(rest[1:])][: len(rest)]
        elif rest[0] not in ("extends", "plugins", "sklearn", "params"):
            rest = ["set", ".".join(rest)]
        model = model if isinstance(model, Mapping) else {"extends": model}
        path, value = path[:2], nested(model, rest, value)
    return nested(given, path, value)


def _experiment(
    given: Mapping[str, Any], path: Path | None, folder: Path, data_folder: Path
) -> Experiment:
    faults, base, evaluation = Problems(), Draft(), Evaluation()
    faults.unknown_keys(given, KEYS)
    with faults.at():
        base = base.extended({"plugins": given.get("plugins")}, folder)
    with faults.at():
        evaluation = build(Evaluation, given.get("evaluation") or {}, "evaluation")
    metrics: dict[str, Any] = {}
    tune_by = None
    for metric in evaluation.metrics:
        with faults.at("evaluation.metrics"):
            component = base.component("metric", metric)
            if name_of(type(component)) in (*metrics, "dataset", "model", "repeat", "fold"):
                raise ConfigError(
                    f"the results already have a column {name_of(type(component))!r}."
                )
            metrics[name_of(type(component))] = component
    with faults.at("evaluation.tune_by"):
        tune_by = base.component("metric", evaluation.tune_by) if evaluation.tune_by else None
    contenders: list[Contender] = []
    with faults.at("models"):
        for name, model in mapping(given.get("models") or {}).items():
            with faults.at(f"models.{name}"):
                contenders += contenders_of(str(name), model, base, folder)
    lists = {key: given.get(key) for key in ("datasets", "models")}
    for key, listed in (lists | {"evaluation.metrics": evaluation.metrics}).items():
        if not listed:
            faults.add(key, "give at least one.")
    names = [contender.name for contender in contenders]
    if not faults.any() and evaluation.baseline not in (None, *names):
        faults.add(
            "evaluation.baseline",
            f"there is no such model. {suggestion(evaluation.baseline, names)}",
        )
    for name, count in collections.Counter(names).items():
        if count > 1:
            faults.add("models", f"more than one is called {name!r}.")
    faults.report()  # before the data, which may take a while to read
    fits_per_fold = sum(each.n_fits(evaluation.inner_folds) for each in contenders)
    n_fits = fits_per_fold * evaluation.repeats * (1 if evaluation.holdout else evaluation.folds)
    if n_fits > MOST_FITS:
        raise ConfigError(
            f"It asks for {n_fits:,} fits on each data set. The limit is {MOST_FITS:,}."
        )
    problems = load_problems(as_list(given["datasets"]), data_folder, evaluation)
    plugins = (*base.plugins, *(plugin for each in contenders for plugin in each.plugins))
    name, description = path.stem if path else "experiment", str(given.get("description") or "")
    tune_by = tune_by or next(iter(metrics.values()))
    return Experiment(
        name, description, problems, contenders, evaluation, metrics, tune_by, plugins
    )
