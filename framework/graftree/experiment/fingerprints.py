"""Hashes of all that a result depends on, so that a stale one is never used."""

import functools
import hashlib
import json
import sys
import uuid
from pathlib import Path
from typing import Any

import attrs
import cloudpickle

from graftree.config import plain
from graftree.experiment.datasets import Problem
from graftree.experiment.tasks import Method
from graftree.hooks.components import parameters_of
from graftree.hooks.registry import package_versions, plugin_versions, source_digest

_CORE = ("graftree", "python", "numpy", "scipy", "numba", "scikit-learn")


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def problem_fingerprint(problem: Problem) -> str:
    folds = hashlib.sha256(problem.fold_of.tobytes()).hexdigest()
    return digest(
        problem.digest, folds, problem.costs and plain(problem.costs.to_dict()), problem.side
    )


def method_fingerprint(method: Method) -> str:
    contender, evaluation = method.contender, method.evaluation
    tuning = [evaluation.inner_folds, _exactly(method.tune_by)] * (len(contender.recipes) > 1)
    recipes = [_exactly(recipe) for _, recipe in contender.recipes]
    versions = {name: version for name, version in package_versions().items() if name in _CORE}
    return digest(
        recipes,
        _exactly(method.metrics),
        tuning,
        evaluation.seed,
        versions,
        _package_source("graftree"),
    )


def _exactly(value: Any) -> Any:
    """Like `plain`, but with the source of any code, and with nothing shortened."""
    if isinstance(value, dict):
        return [[str(key), _exactly(item)] for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [_exactly(item) for item in value]
    if isinstance(value, type):
        return [value.__qualname__, _source_of(value)]
    if attrs.has(type(value)):
        return [_exactly(type(value)), _exactly(parameters_of(value))]
    if hasattr(value, "get_params"):
        return [_exactly(type(value)), _exactly(value.get_params(deep=False))]
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    return [
        hashlib.sha256(cloudpickle.dumps(value)).hexdigest(),
        callable(value) and _source_of(value),
    ]


def _source_of(code: Any) -> str:
    module = getattr(code, "__module__", None) or "__main__"
    if local := source_digest(module):
        return local
    package = module.partition(".")[0]
    if package == "__main__" or not getattr(sys.modules.get(package), "__file__", None):
        return uuid.uuid4().hex  # from a notebook or a script, whose globals may have changed
    return _package_source(package)


@functools.cache
def _package_source(package: str) -> str:
    """Versions are not enough, since a package under development changes without one."""
    module = sys.modules[package]
    version = str(getattr(module, "__version__", ""))
    if package in ("sklearn", "numpy", "scipy"):
        return version
    path = Path(module.__file__ or "")
    files = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    sources = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return digest(version, plugin_versions(package), sources)
