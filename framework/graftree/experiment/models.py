"""An experiment's models: configs, scikit-learn's classifiers, grids and tuning."""

import itertools
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from graftree.config import Config, Draft, plain
from graftree.errors import ConfigError
from graftree.experiment.baselines import find_classifier, with_parameters
from graftree.hooks.registry import Provider
from graftree.structuring import Problems, located, mapping

MOST_COMBINATIONS = 10_000


@attrs.frozen(eq=False)
class Contender:
    """One model of the comparison.

    Attributes:
        recipes: configs or scikit-learn classifiers, with the settings that made each. Inner
            folds choose among them if there are several.
        family: the name in the file, which a grid's models share.
        point: its settings in that grid.
    """

    name: str
    recipes: list[tuple[dict[str, Any], Any]]
    family: str
    point: dict[str, Any]
    plugins: tuple[Provider, ...]

    def n_fits(self, inner_folds: int) -> int:
        return 1 + len(self.recipes) * inner_folds * (len(self.recipes) > 1)

    def resolved(self) -> list[dict[str, Any]]:
        return [
            recipe.to_dict()
            if isinstance(recipe, Config)
            else {"sklearn": type(recipe).__name__, "params": plain(recipe.get_params())}
            for _, recipe in self.recipes
        ]


def contenders_of(name: str, model: Any, base: Draft, folder: Path) -> list[Contender]:
    given = dict(model) if isinstance(model, Mapping) else {"extends": model}
    grid, tune = _points(given.pop("grid", None), "grid"), _points(given.pop("tune", None), "tune")
    if len(grid) * len(tune) > MOST_COMBINATIONS:
        raise ConfigError(
            f"`grid` and `tune` together make more than {MOST_COMBINATIONS:,} models."
        )
    with located("set"):
        fixed = dict(mapping(given.pop("set", {})))
    make, plugins = _maker(given, base, folder)
    return [
        Contender(
            name
            + (
                f"[{', '.join(f'{key}={label(value)}' for key, value in point.items())}]"
                if point
                else ""
            ),
            [(choice, make(fixed | point | choice)) for choice in tune],
            name,
            point,
            plugins,
        )
        for point in grid
    ]


def label(value: Any) -> str:
    """A setting, briefly."""
    value = plain(value) if not isinstance(value, type) else value.__name__
    if isinstance(value, dict):
        others = ", ".join(f"{key}={label(item)}" for key, item in value.items() if key != "name")
        return f"{value.get('name', '')}({others})" if others else str(value.get("name", ""))
    if isinstance(value, list):
        return "+".join(map(label, value)) or "none"
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def _points(axes: Any, key: str) -> list[dict[str, Any]]:
    with located(key):
        axes = mapping(axes or {}, "a mapping of keys to lists of values")
        for path, values in axes.items():
            if not isinstance(values, list | tuple | range) or not values:
                raise ConfigError(f"{path}: expected a list of values to try.")
        size = math.prod(len(values) for values in axes.values())
        if size > MOST_COMBINATIONS:
            raise ConfigError(
                f"it has {size:,} combinations, and the limit is {MOST_COMBINATIONS:,}."
            )
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _maker(
    given: dict[str, Any], base: Draft, folder: Path
) -> tuple[Callable[[dict[str, Any]], Any], tuple[Provider, ...]]:
    """A function from settings to a recipe, and the local plugin files that it uses."""
    parent: Any = given.get("extends")
    if hasattr(parent, "draft"):  # a TreeClassifier, from Python
        base = parent.draft()
        del given["extends"]
    elif hasattr(parent, "fit") or str(parent).startswith("sklearn:"):
        given["sklearn"] = given.pop("extends")
    if "sklearn" in given:
        faults = Problems()
        faults.unknown_keys(given, ("sklearn", "params", "grid", "tune"))
        faults.report()
        classifier = with_parameters(
            find_classifier(given["sklearn"]), mapping(given.get("params", {}))
        )
        return lambda settings: with_parameters(classifier, settings), ()
    draft = attrs.evolve(base.extended(given, folder), source="")

    def make(settings: dict[str, Any]) -> Config:
        return draft.with_overrides(settings.items(), folder).finish()

    return make, draft.plugins
