"""The conformance checks for any component. A fault comes with the smallest table that shows it."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs
import cloudpickle
import numpy as np

from graftree.arrays import Array
from graftree.config import Config
from graftree.data.schema import Schema
from graftree.data.table import Table
from graftree.errors import DataError, GraftreeError
from graftree.experiment.datasets import Problem, Sample
from graftree.experiment.folds import Fold
from graftree.hooks.decorators import criterion
from graftree.hooks.dispatch import Hooks
from graftree.hooks.views import Splits, information_gain
from graftree.kit.bench import Bench
from graftree.training import fit_prepared

RUN = 4  # rows of one class that cross the cut, in the check of `convex`


@criterion(convex=True)
def _gain(splits: Splits) -> Array:
    return information_gain(splits)


@attrs.define(auto_exc=True)
class Fault(Exception):
    message: str
    table: Array | None = None

    def __str__(self) -> str:
        if self.table is None:
            return self.message
        rows = [
            [int(count) if count % 1 == 0 else count for count in row]
            for row in self.table.tolist()
        ]
        return f"{self.message}\nSmallest table, counts[branch][class]: {rows}"


def _tables(shape: tuple[int, int], counts: Sequence[float], most: int = 60) -> list[Array]:
    """Small tables that a search could meet, the smallest first."""
    every = (
        np.reshape(cells, shape) * 1.0
        for cells in itertools.product(counts, repeat=shape[0] * shape[1])
    )
    real = [table for table in every if table.any(axis=1).all() and table.any(axis=0).sum() > 1]
    real.sort(key=lambda table: (np.count_nonzero(table), table.sum()))
    return real[: most // 2] + real[most // 2 :: 1 + 2 * len(real) // most]


def _filled() -> list[Array]:
    return (
        _tables((2, 2), (1, 2, 5), 20) + _tables((3, 2), (1, 3), 10) + _tables((2, 3), (1, 3), 10)
    )


def _with_zeros() -> list[Array]:
    return (
        _tables((2, 2), (0, 1, 3), 40)
        + _tables((2, 3), (0, 1, 4), 30)
        + _tables((3, 2), (0, 2), 12)
    )


def _fractional() -> list[Array]:
    return _tables((2, 2), (0, 0.25, 1.5), 30) + _tables((2, 2), (0, 1e-6, 1e6), 20)


def _differ(one: Any, other: Any) -> bool:
    pairs = zip(one, other, strict=True)
    return any(
        np.shape(a) != np.shape(b) or not np.allclose(a, b, 1e-9, 1e-9, True) for a, b in pairs
    )


@attrs.frozen
class Subject:
    """A component in one role, with whatever else a fit needs."""

    role: str
    component: Any

    def config(self) -> Config:
        config = Config(criterion=_gain())
        if self.role in ("stopping", "pruning", "wrapper"):
            key = "wrappers" if self.role == "wrapper" else self.role
            return attrs.evolve(config, **{key: (self.component,)})  # type: ignore[arg-type]
        return (
            config if self.role == "metric" else attrs.evolve(config, **{self.role: self.component})
        )

    def hooks(self) -> Hooks:
        return Hooks(
            self.config().components() + [(self.role, self.component)] * (self.role == "metric")
        )

    @property
    def takes_batches(self) -> bool:
        return self.role in ("criterion", "stopping", "wrapper")

    def in_batch(
        self, hooks: Hooks, bench: Bench, chosen: Sequence[int], padding: int = 0
    ) -> list[Array]:
        """What its hooks say of some tables, each result with one entry for each."""
        splits = bench.splits(chosen, padding)
        before = splits.counts.copy()
        results = [hooks.score_splits(splits)]
        if hooks.has("stop_before"):
            results.append(hooks.stop_before(splits.nodes) > 0)
        if hooks.has("stop_after"):
            results.append(hooks.stop_after(splits.nodes, bench.best(splits, results[0])) > 0)
        if not np.array_equal(before, splits.counts) or _differ(
            [splits.nodes.counts], [before.sum(axis=1)]
        ):
            raise Fault("It changed the counts that it was given.")
        return results

    def on_table(self, table: Array, hooks: Hooks | None = None) -> list[Any]:
        """All that comes of one table: as a candidate, and as a whole data set."""
        hooks = hooks or self.hooks()
        bench, results = Bench([table], hooks), list[Any]()
        data, is_a_split = bench.data, table.any(axis=0).sum() > 1 and len(table) > 1
        if self.takes_batches and is_a_split:
            results += self.in_batch(hooks, bench, [0])
        if not table.any(axis=0).all():  # a data set has rows of all its classes
            return results
        before = [np.array(each) for each in (data.X, data.y, data.weight)]
        if self.role == "metric":
            sample = Sample(Table(data.X, data.features), data.y, data.weight)
            problem = Problem("check", sample, data.classes, None, (), np.zeros(0), None, "")
            results.append(hooks.measure(Fold(self.config(), problem, sample, sample, 0, 1)))
        else:
            model = fit_prepared(self.config(), hooks, Schema(data.features), data, 1)
            results += [model.tree.feature, model.tree.scores, model.feature_weights]
            results += [model.predict(data.X), model.predict_proba(data.X)]
        if _differ(before, (data.X, data.y, data.weight)):
            raise Fault("It changed the data that it was given.")
        return results


def _on_each(tables: list[Array], attempt: Callable[[Array], object]) -> None:
    refusals = []
    for table in tables:
        try:
            attempt(table)
        except DataError as error:  # a component may refuse data, so long as it says why
            refusals.append(error)
        except Fault as fault:
            raise Fault(fault.message, table if fault.table is None else fault.table) from None
        except GraftreeError as error:
            raise Fault(str(error), table) from None
    if len(refusals) == len(tables) > 3:
        raise Fault(
            f"It refused all the data, so it could not be checked: {refusals[0]}", tables[0]
        )


def _same(message: str, one: Callable[[Array], Any], other: Callable[[Array], Any]) -> None:
    def attempt(table: Array) -> None:
        if _differ(one(table), other(table)):
            raise Fault(message)

    _on_each(_filled() + _with_zeros()[:12], attempt)


def _padding(subject: Subject) -> None:
    def padded(padding: int) -> Callable[[Array], list[Array]]:
        hooks = subject.hooks()
        return lambda table: subject.in_batch(hooks, Bench([table], hooks), [0], padding)

    _same(
        "An empty branch changes its result, but batches are padded with them.",
        padded(0),
        padded(1),
    )


def _by_classes(tables: list[Array]) -> Iterator[list[Array]]:
    for n_classes in (2, 3):
        yield [table for table in tables if table.shape[1] == n_classes]


def _batching(subject: Subject) -> None:
    for tables in _by_classes(_filled() + _with_zeros()):
        hooks = subject.hooks()
        bench = Bench(tables, hooks)
        together = subject.in_batch(hooks, bench, range(len(tables)))
        for place, table in enumerate(tables):
            if _differ(
                subject.in_batch(hooks, bench, [place]), [each[[place]] for each in together]
            ):
                raise Fault("Its result for a table depends on the others in the batch.", table)


def _determinism(subject: Subject) -> None:
    _same("The same input gave two different results.", subject.on_table, subject.on_table)


def _pickling(subject: Subject) -> None:
    try:
        copy = attrs.evolve(
            subject, component=cloudpickle.loads(cloudpickle.dumps(subject.component))
        )
    except Exception as error:
        raise Fault(f"It cannot be pickled, so it cannot reach a worker: {error}") from None
    _same("It gives other results after being pickled.", subject.on_table, copy.on_table)


def _convexity(subject: Subject) -> None:
    """Move a run of one class across the cut: the score must not peak on the way."""
    starts = _tables((2, 2), (0, 1, 2, 5, 12), 600) + _tables((2, 3), (0, 1, 3, 8), 200)
    for group in _by_classes(starts):
        hooks, runs = subject.hooks(), []
        for start, label, step in itertools.product(group, range(group[0].shape[1]), (1, 5)):
            run = np.repeat(start[None], RUN + 1, axis=0)
            run[:, :, label] += step * np.array([range(RUN + 1), range(RUN, -1, -1)]).T
            runs.append(run)
        tables = list(np.concatenate(runs))
        bench = Bench(tables, hooks)
        if not hooks.is_convex(bench.data):
            continue
        scores = hooks.score_splits(bench.splits(range(len(tables)))).reshape(-1, RUN + 1)
        ends, peaks = scores[:, [0, -1]].max(axis=1), scores[:, 1:-1].max(axis=1)
        for place in np.flatnonzero((peaks > ends) & ~np.isclose(peaks, ends, 1e-8, 1e-8))[:1]:
            peak = 1 + scores[place, 1:-1].argmax()
            raise Fault(
                f"It is declared convex, but this table scores {peaks[place]:.6g}, "
                "and moving rows of one "
                f"class across the cut either way scores less: {scores[place].round(6).tolist()}. "
                "The search would skip the best cut, so remove `convex=True`.",
                runs[place][peak],
            )


def checks_for(subject: Subject) -> dict[str, Callable[[], None]]:
    """By name, functions that raise a `Fault`. The first few show that it runs at all."""
    one_class = [np.ones((1, 1)), np.ones((2, 1)), np.ones((1, 2))]
    checks: dict[str, Callable[[], None]] = {
        "shapes, NaNs and unchanged inputs": lambda: _on_each(_filled(), subject.on_table),
        "one class, in a branch or in the data": lambda: _on_each(
            one_class + _with_zeros(), subject.on_table
        ),
        "fractional weights": lambda: _on_each(_fractional(), subject.on_table),
        "determinism": lambda: _determinism(subject),
        "pickling": lambda: _pickling(subject),
    }
    if subject.takes_batches:
        checks["empty branches"] = lambda: _padding(subject)
        checks["independence from batching"] = lambda: _batching(subject)
    if getattr(subject.component, "convex", False) and subject.role in ("criterion", "wrapper"):
        checks["the claim of convex"] = lambda: _convexity(subject)
    return checks


def slowness(subject: Subject) -> float:
    """Its time to score a batch, over that of the built-in entropy."""
    rng = np.random.default_rng(0)
    tables, seconds = list(rng.integers(1, 50, (4000, 2, 2)) * 1.0), []
    for hooks in (subject.hooks(), Hooks([("criterion", _gain())])):
        bench, times = Bench(tables, hooks), list[float]()
        while len(times) < 2 or (len(times) < 7 and sum(times) < 0.5):
            splits, started = bench.splits(range(len(tables))), time.perf_counter()
            hooks.score_splits(splits)
            times.append(time.perf_counter() - started)
        seconds.append(min(times))
    return seconds[0] / seconds[1]
