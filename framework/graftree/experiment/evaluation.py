"""How models are tested: the `evaluation` key, and the folds that it gives."""

import warnings
from typing import Any

import attrs
import numpy as np
from attrs.validators import ge, gt, le, lt, optional

from graftree.arrays import Array
from graftree.errors import DataError


@attrs.frozen
class Evaluation:
    """The `evaluation` key."""

    folds: int = attrs.field(default=10, validator=[ge(2), le(100_000)])
    repeats: int = attrs.field(default=1, validator=[ge(1), le(1000)])
    holdout: float | None = attrs.field(default=None, validator=optional([gt(0), lt(1)]))
    seed: int = attrs.field(default=0, validator=[ge(0), lt(2**32)])
    metrics: tuple[Any, ...] = ("accuracy", "leaves")
    baseline: str | None = None
    significance: float = attrs.field(default=0.05, validator=[gt(0), lt(1)])
    inner_folds: int = attrs.field(default=3, validator=ge(2))
    tune_by: Any = None

    def test_folds(self, y: Array) -> Array:
        """[repeat, row] the fold in which each row is tested; -1 for one that only trains."""
        from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit

        n_folds = 1 if self.holdout else self.folds
        if self.holdout:
            splitter = StratifiedShuffleSplit(
                self.repeats, test_size=self.holdout, random_state=self.seed
            )
        else:
            splitter = RepeatedStratifiedKFold(
                n_splits=n_folds, n_repeats=self.repeats, random_state=self.seed
            )
        # A hold-out cannot be stratified on a class with one row, so such rows always train.
        rows = np.flatnonzero(np.bincount(y)[y] > 1) if self.holdout else np.arange(len(y))
        fold_of = np.full((self.repeats, len(y)), -1, np.int32)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            try:
                for number, (_, test) in enumerate(splitter.split(rows, y[rows])):
                    fold_of[number // n_folds, rows[test]] = number % n_folds
            except ValueError as error:
                raise DataError(f"There are too few rows for this evaluation. {error}") from error
        return fold_of

    def inner(self) -> "Evaluation":
        """For tuning within a training fold."""
        return Evaluation(folds=self.inner_folds, seed=self.seed)
