"""An experiment's data sets, each read with its own options and divided into folds."""

import collections
import glob
import hashlib
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from graftree.arrays import Array
from graftree.data.costs import CostSpec, load_costs
from graftree.data.dataset import Dataset
from graftree.data.labels import number_classes
from graftree.data.readers import SUFFIXES, is_remote, read_dataset
from graftree.data.readers.options import ReadOptions
from graftree.data.schema import Schema, places_of
from graftree.data.table import Table, match, text_of
from graftree.errors import ConfigError, DataError
from graftree.experiment.evaluation import Evaluation
from graftree.structuring import Problems, build, convert, located

OWN_KEYS = ("path", "name", "costs", "test", "side")


@attrs.frozen(eq=False)
class Sample:
    """Some labelled rows."""

    table: Table
    y: Array  # [row] a place in the problem's classes
    weight: Array

    def take(self, mask: Array) -> "Sample":
        rows = np.flatnonzero(mask)
        return Sample(self.table.take(rows), self.y[rows], self.weight[rows])


@attrs.frozen(eq=False)
class Problem:
    """A data set with its costs and folds: all that a worker needs of it."""

    name: str
    sample: Sample
    classes: Array
    costs: CostSpec | None
    side: tuple[str, ...]
    fold_of: Array  # [repeat, row] the fold that tests it
    test: Sample | None  # in place of folds
    digest: str

    def folds(self) -> list[tuple[int, int]]:
        n_folds = max(int(self.fold_of.max()) + 1, 1)
        return [(repeat, fold) for repeat in range(len(self.fold_of)) for fold in range(n_folds)]

    def divided(self, repeat: int, fold: int) -> tuple[Sample, Sample]:
        """The rows to train on, and those to test."""
        if self.test:
            return self.sample, self.test
        tested = self.fold_of[repeat] == fold
        return self.sample.take(~tested), self.sample.take(tested)

    @property
    def test_to_train(self) -> float:
        tested = np.count_nonzero(self.fold_of >= 0) / len(self.folds())
        return tested / (len(self.sample.y) - tested)


def load_problems(entries: list[Any], folder: Path, evaluation: Evaluation) -> list[Problem]:
    faults, problems = Problems(), []
    for number, entry in enumerate(entries):
        with faults.at(f"datasets.{number}"):
            given = dict(entry) if isinstance(entry, Mapping) else {"path": entry}
            options = {key: value for key, value in given.items() if key not in OWN_KEYS}
            faults.unknown_keys(
                options, [*OWN_KEYS, *attrs.fields_dict(ReadOptions)], f"datasets.{number}"
            )
            if options.keys() <= attrs.fields_dict(ReadOptions).keys():
                for source in _sources(given.get("path"), folder):
                    problems.append(
                        _problem(source, given, build(ReadOptions, options), folder, evaluation)
                    )
    for name, count in collections.Counter(problem.name for problem in problems).items():
        if count > 1:
            faults.add("datasets", f"more than one is called {name!r}. Give each its own `name`.")
    faults.report()
    return problems


def _sources(path: Any, folder: Path) -> Iterator[Any]:
    if isinstance(path, Dataset) or is_remote(path):
        yield path
        return
    if not isinstance(path, str | os.PathLike):
        raise ConfigError("give a path, a pattern such as data/*.arff, or sklearn:NAME, as `path`.")
    whole = folder / os.path.expanduser(path)
    if whole.is_dir() and not any(each.is_dir() for each in whole.glob("[!.]*")):  # of tables
        found = [each for each in whole.glob("[!.]*") if SUFFIXES.keys() & set(each.suffixes)]
    elif not whole.exists() and glob.has_magic(str(path)):
        matches = glob.glob(os.path.expanduser(path), root_dir=folder, recursive=True)
        found = [folder / each for each in matches]
    else:
        found = [whole]
    if not found:
        raise DataError(f"No data file matches {whole}.")
    yield from sorted(found)


def _problem(
    source: Any,
    given: Mapping[str, Any],
    options: ReadOptions,
    folder: Path,
    evaluation: Evaluation,
) -> Problem:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        data = source if isinstance(source, Dataset) else read_dataset(source, options)
    name = convert(str, given.get("name", data.name))
    for each in caught:
        warnings.warn(f"{name}: {each.message}", each.category, stacklevel=2)
    with located(name):
        classes, y = number_classes(data.y)
        sample, test = _sample(data, y), None
        if given.get("test") is None:
            fold_of = evaluation.test_folds(y)
        else:
            test, classes = _test_sample(data, classes, folder / given["test"], options)
            fold_of = np.full((1, len(y)), -1)
        names = data.table.names
        side = tuple(
            names[i]
            for i in places_of(
                convert(tuple[str | int, ...], given.get("side")), names, "to set aside"
            )
        )
        costs = None
        if given.get("costs") is not None:
            costs = load_costs(given["costs"], folder)
            costs.bind(classes.tolist(), [each for each in names if each not in side])
    digest = _digest(sample, classes.tolist(), test)
    return Problem(name, sample, classes, costs, side, fold_of, test, digest)


def _sample(data: Dataset, y: Array) -> Sample:
    return Sample(data.table, y, np.ones(len(y)) if data.weights is None else data.weights)


def _test_sample(
    train: Dataset, classes: Array, path: Path, options: ReadOptions
) -> tuple[Sample, Array]:
    """The test file's rows, and the classes with any that only it has at the end."""
    like = Schema(train.table.columns)
    test = read_dataset(path, attrs.evolve(options, target=train.target), like)
    with located(path):
        like.in_order(test.table)
    own, y = number_classes(test.y)
    places = np.array(
        match(map(text_of, own.tolist()), [text_of(each) for each in classes.tolist()])
    )
    if (places < 0).all():
        raise DataError(
            f"{path} has none of the training file's classes, but {own[0]!r} and others."
        )
    new = places < 0
    places[new] = len(classes) + np.arange(new.sum())
    classes = np.append(classes.astype(object), own[new]) if new.any() else classes
    return _sample(test, places[y]), classes


def _digest(sample: Sample, classes: list[Any], test: Sample | None) -> str:
    """A hash of what was read, which is the same however the file was spelled."""
    digest = hashlib.sha256(repr(classes).encode())
    for each in filter(None, (sample, test)):
        X, columns = each.table.X, each.table.columns
        digest.update(repr([attrs.astuple(column) for column in columns]).encode())
        cells = [X.data, X.indices, X.indptr] if each.table.is_sparse else [X.T]
        for array in (*cells, each.y, each.weight):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
