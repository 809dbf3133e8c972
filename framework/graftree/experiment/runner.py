"""Running an experiment: plan the folds, run those not yet finished, and write the results."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from graftree.experiment import workers
from graftree.experiment.fingerprints import digest, method_fingerprint, problem_fingerprint
from graftree.experiment.folder import OutputFolder, opened
from graftree.experiment.outputs import output_names, outputs
from graftree.experiment.progress import Progress
from graftree.experiment.results import Results
from graftree.experiment.spec import Experiment, load_experiment
from graftree.experiment.tasks import Method, Outcome
from graftree.experiment.workers import Task
from graftree.threads import thread_count


def run_experiment(
    experiment: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int = 1,
    cluster: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> Results:
    """Run a shipped experiment, a YAML file or a mapping.

    Parameters
    ----------
    out : a folder for the results and the report, from which an interrupted run resumes.
        Without one, nothing is written.
    jobs : the number of local processes; -1 for one on each core
    cluster : the address of a Dask scheduler
    overrides : values by dotted path, such as {"evaluation.folds": 5}

    A fit that fails does not raise: see `Results.failures`.
    """
    loaded = load_experiment(experiment, list((overrides or {}).items()))
    return run(loaded, None if out is None else Path(out), jobs, cluster, Progress(progress))


def run(
    experiment: Experiment, out: Path | None, jobs: int, cluster: str | None, progress: Progress
) -> Results:
    tasks, n_processes = _plan(experiment), thread_count(jobs)
    with opened(out, progress.say) if out else contextlib.nullcontext() as folder:
        if folder:
            folder.check_free(output_names(experiment))
            folder.clear()
        outcomes = _outcomes(tasks, folder, n_processes, cluster, progress)
        results = Results(experiment, [(task, outcomes[task.key]) for task in tasks])
        if folder:
            for files in outputs(results):
                folder.write(files)
    return results


def _plan(experiment: Experiment) -> list[Task]:
    judged = experiment.metrics, experiment.tune_by, experiment.evaluation
    methods = [Method(contender, *judged) for contender in experiment.contenders]
    method_keys = [method_fingerprint(method) for method in methods]
    tasks = []
    for problem in experiment.problems:
        problem_key, folds = problem_fingerprint(problem), problem.folds()
        for method, method_key in zip(methods, method_keys, strict=True):
            pair = digest(problem_key, method_key)[:32]
            tasks += [
                Task(problem, method, repeat, fold, f"{pair}-{repeat}-{fold}")
                for repeat, fold in folds
            ]
    return tasks


def _outcomes(
    tasks: list[Task],
    folder: OutputFolder | None,
    n_processes: int,
    cluster: str | None,
    progress: Progress,
) -> dict[str, Outcome]:
    outcomes = dict(folder.finished) if folder else {}
    waiting = list({task.key: task for task in tasks if task.key not in outcomes}.values())
    if n_kept := sum(task.key in outcomes for task in tasks):
        progress.say(f"{n_kept:,} of {len(tasks):,} folds are already done.")
    running: Iterator[tuple[Task, Outcome]]
    if cluster and waiting:
        running = workers.run_on_cluster(waiting, cluster)
    elif n_processes > 1 and len(waiting) > 1:
        running = workers.run_in_processes(waiting, min(n_processes, len(waiting)))
    else:
        running = workers.run_here(waiting)
    with progress.counting(len(waiting)) as advance:
        for task, outcome in running:
            outcomes[task.key] = outcome
            if folder and outcome.error is None:
                folder.keep(task.key, outcome)
            advance(f"{task.problem.name}, {task.method.contender.name}")
    return outcomes
