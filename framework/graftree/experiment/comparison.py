"""One metric over all data sets and models: its means, and the tests of their differences."""

import collections

import attrs
import numpy as np

from graftree.arrays import Array
from graftree.experiment.spec import Experiment
from graftree.experiment.statistics import Ranking, corrected_t_test
from graftree.experiment.tasks import Outcome, higher_is_better
from graftree.experiment.workers import Task


@attrs.frozen(eq=False)
class Comparison:
    """The arrays are [data set, model].

    Attributes:
        mean, deviation: over the folds; NaN if a fit failed, or the metric does not apply.
        p_value: of the corrected resampled t-test against the baseline.
        verdict: 1 if significantly better than the baseline, -1 if worse, 0 if neither, or NaN.
        ranked_sets, ranked_models: masks of what the ranking covers, where no mean is absent.
    """

    metric: str
    higher_is_better: bool
    datasets: list[str]
    models: list[str]
    baseline: int
    significance: float
    mean: Array
    deviation: Array
    failed: Array
    p_value: Array
    verdict: Array
    ranked_sets: Array
    ranked_models: Array
    ranking: Ranking


def compare(
    experiment: Experiment, outcomes: list[tuple[Task, Outcome]], metric: str
) -> Comparison:
    problems, models = experiment.problems, [each.name for each in experiment.contenders]
    folds = collections.defaultdict(list)
    for task, outcome in outcomes:
        folds[task.problem.name, task.method.contender.name].append(outcome)
    mean, deviation, p_value, verdict = np.full((4, len(problems), len(models)), np.nan)
    failed, baseline = np.zeros(mean.shape, bool), models.index(experiment.baseline)
    sign, significance = (
        1 if higher_is_better(experiment.metrics[metric]) else -1,
        experiment.evaluation.significance,
    )
    for row, problem in enumerate(problems):
        tested = [folds[problem.name, model] for model in models]
        failed[row] = [any(outcome.error is not None for outcome in each) for each in tested]
        values = np.array(
            [[outcome.values.get(metric, np.nan) for outcome in each] for each in tested]
        )
        # Leave out a fold on which the metric is undefined for all, as AUC is on one class.
        values = values[:, ~np.isnan(values[~failed[row]]).all(axis=0)]
        for model in np.flatnonzero(
            ~np.isnan(values).any(axis=1) & ~failed[row] & (values.size > 0)
        ):
            with np.errstate(invalid="ignore"):  # a ratio can be infinite
                mean[row, model] = values[model].mean()
                deviation[row, model] = values[model].std(ddof=1) if values.shape[1] > 1 else np.nan
                t, p = corrected_t_test(
                    sign * (values[model] - values[baseline]), problem.test_to_train
                )
            if model != baseline and not np.isnan(p):
                p_value[row, model], verdict[row, model] = p, np.sign(t) * (p < significance)
    ranked_models = np.isfinite(mean).any(axis=0)
    ranked_sets = np.isfinite(mean[:, ranked_models]).all(axis=1) & ranked_models.any()
    ranking = Ranking.of(sign * mean[ranked_sets][:, ranked_models])
    names = [problem.name for problem in problems]
    return Comparison(
        metric, sign > 0, names, models, baseline, significance,
        mean, deviation, failed, p_value, verdict, ranked_sets, ranked_models, ranking,
    )  # fmt: skip
