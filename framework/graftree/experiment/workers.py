"""Where folds run: in this process, in local processes, or on a Dask cluster."""

import collections
import functools
import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from pathlib import Path
from typing import Any

import attrs
import cloudpickle

from graftree.errors import GraftreeError
from graftree.experiment.datasets import Problem
from graftree.experiment.tasks import Method, Outcome, run_fold
from graftree.hooks.registry import package_versions
from graftree.threads import available_cores

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA")


@attrs.frozen(eq=False)
class Task:
    problem: Problem
    method: Method
    repeat: int
    fold: int
    key: str  # under which its outcome is kept


def run_here(tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
    for task in tasks:
        yield task, run_fold(task.problem, task.method, task.repeat, task.fold, available_cores())


def run_in_processes(tasks: list[Task], n_processes: int) -> Iterator[tuple[Task, Outcome]]:
    """Each data set and model is written once, and read by the workers that need it."""
    with tempfile.TemporaryDirectory(prefix="graftree-") as folder:

        @functools.cache
        def parcel(thing: object) -> Path:
            path = Path(folder, str(id(thing)))
            path.write_bytes(cloudpickle.dumps(thing))
            return path

        waiting = collections.deque(tasks)
        n_threads = max(available_cores() // n_processes, 1)
        while waiting:
            suspects = yield from _until_a_worker_dies(waiting, parcel, n_processes, n_threads)
            for task in suspects:  # one at a time, to tell which of them kills its worker
                if (
                    yield from _until_a_worker_dies(collections.deque([task]), parcel, 1, n_threads)
                ):
                    yield (
                        task,
                        Outcome(error="The worker process died, perhaps for lack of memory."),
                    )


def _until_a_worker_dies(
    waiting: collections.deque[Task],
    parcel: Callable[[object], Path],
    n_processes: int,
    n_threads: int,
) -> Generator[tuple[Task, Outcome], None, list[Task]]:
    """Yields outcomes, and returns the tasks that were under way if the pool broke."""
    from joblib.externals import loky

    limits = {f"{library}_NUM_THREADS": str(n_threads) for library in _THREAD_LIMITS}
    pool = loky.ProcessPoolExecutor(
        n_processes, initializer=_end_with, initargs=(os.getpid(),), env=limits
    )
    running: dict[futures.Future[Outcome], Task] = {}
    try:
        while waiting or running:
            while waiting and len(running) < 3 * n_processes:
                task = waiting[0]
                parcels = parcel(task.problem), parcel(task.method)
                running[pool.submit(_run_parcels, *parcels, task.repeat, task.fold, n_threads)] = (
                    task
                )
                waiting.popleft()
            for done in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                outcome = done.result()
                yield running.pop(done), outcome
    except futures.BrokenExecutor:
        return list(running.values())
    finally:
        pool.shutdown(kill_workers=bool(running))
    return []


def _end_with(parent: int) -> None:
    """Keep a worker from outliving a run that was killed, or from reporting its Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@functools.lru_cache(maxsize=4)
def _opened(path: Path) -> Any:
    return cloudpickle.loads(path.read_bytes())


def _run_parcels(problem: Path, method: Path, repeat: int, fold: int, n_threads: int) -> Outcome:
    return run_fold(_opened(problem), _opened(method), repeat, fold, n_threads)


def run_on_cluster(tasks: list[Task], address: str) -> Iterator[tuple[Task, Outcome]]:
    """Each data set is sent once. Components from local files travel inside their models."""
    try:
        import distributed
    except ImportError:
        raise GraftreeError(
            "--cluster needs graftree's `cluster` extra: pip install 'dask[distributed]'"
        ) from None
    try:
        client: Any = distributed.Client(address, timeout=15, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise GraftreeError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")

        # As a task, unlike scattered data, it can be sent again when a worker is lost.
        @functools.cache
        def sent(thing: object) -> Any:
            return client.submit(cloudpickle.loads, cloudpickle.dumps(thing), pure=False)

        versions = package_versions()
        submitted = {
            client.submit(
                _run_remotely,
                sent(task.problem),
                sent(task.method),
                task.repeat,
                task.fold,
                versions,
                pure=False,
            ): task
            for task in tasks
        }
        for done in distributed.as_completed(submitted, loop=client.loop):  # type: ignore[no-untyped-call]
            try:
                outcome = done.result()
            except Exception as error:
                outcome = Outcome(error=f"On the cluster: {type(error).__name__}: {error}")
            yield submitted[done], outcome


_ONE_FOLD_AT_A_TIME = threading.Lock()


def _run_remotely(
    problem: Problem, method: Method, repeat: int, fold: int, versions: dict[str, str]
) -> Outcome:
    import distributed

    for name, version in package_versions().items():
        if name != "python" and versions.get(name, version) != version:
            return Outcome(
                error=f"A worker has {name} {version}, but this run has {versions[name]}."
            )
    # Warnings and times are caught for a whole process, so a worker's threads go to one fit.
    with _ONE_FOLD_AT_A_TIME:
        return run_fold(problem, method, repeat, fold, distributed.get_worker().state.nthreads)
