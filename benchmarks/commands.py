"""The command line, from the start of the process to its end."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import polars as pl

import graftree
import peers
from measuring import duration, print_table, race, times
from tables import READ_OPTIONS, public, synthetic, write_arff

GRAFTREE = [sys.executable, "-m", "graftree"]
SCIKIT_LEARN = """import sys, pandas, pickle, sklearn.tree
frame = pandas.read_csv(sys.argv[1])
tree = sklearn.tree.DecisionTreeClassifier().fit(frame.iloc[:, :-1], frame.iloc[:, -1])
pickle.dump(tree, open("tree.pickle", "wb"))"""


def _seconds(command: list[Any], folder: str, **environment: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        command, cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )
    return time.perf_counter() - started


def command_line(data: Path | None) -> None:
    iris, (X, y) = graftree.read_data("sklearn:iris"), synthetic(100_000)
    with tempfile.TemporaryDirectory() as folder:
        iris.X.with_columns(y=iris.y).write_csv(Path(folder, "iris.csv"))
        pl.DataFrame(X).with_columns(y=y).write_csv(Path(folder, "large.csv"))
        commands = {
            "`--help`": [*GRAFTREE, "--help"],
            "`fit` on iris": [*GRAFTREE, "fit", "c45", "iris.csv", "-o", "iris.json"],
            "a script with pandas and scikit-learn": [
                sys.executable,
                "-c",
                SCIKIT_LEARN,
                "iris.csv",
            ],
            "`fit` on 100,000 × 20": [*GRAFTREE, "fit", "cart", "large.csv", "-o", "large.json"],
            "that script on it": [sys.executable, "-c", SCIKIT_LEARN, "large.csv"],
            "`predict` on it": [*GRAFTREE, "predict", "large.json", "large.csv"],
            "`show` on it": [*GRAFTREE, "show", "large.json"],
        }
        timings = race(
            {name: functools.partial(_seconds, each, folder) for name, each in commands.items()}
        )
        rows = [[name, duration(timing.seconds)] for name, timing in timings.items()]
        first_runs = {
            "`fit`": commands["`fit` on iris"],
            "`run quickstart`": [*GRAFTREE, "run", "quickstart"],
        }
        for number, (name, command) in enumerate(first_runs.items()):
            seconds = _seconds(command, folder, NUMBA_CACHE_DIR=f"{folder}/cache{number}")
            rows.append([f"the first {name} after installing", duration(seconds)])
    print_table("The command line", "Command | Time", rows)


def experiments(data: Path | None) -> None:
    names = sorted(path.stem for path in data.glob("tabular/*.arff")) if data else []
    if not names or not peers.has_j48():
        return
    with tempfile.TemporaryDirectory() as folder:
        sets = {name: public(data / "tabular", name) for name in names}
        files = [
            write_arff(Path(folder, f"{name}.arff"), each.X, each.y) for name, each in sets.items()
        ]
        experiment = {
            "datasets": [str(path) for path in files],
            "models": ["c45"],
            "evaluation": {"folds": 10, "repeats": 10, "metrics": ["accuracy"]},
        }
        Path(folder, "c45.yaml").write_text(json.dumps(experiment))
        peer = _seconds([*peers.J48, "cv", *files], folder)
        rows = [["J48, on all cores", duration(peer), ""]]
        for jobs in ("-1", "1"):
            own = _seconds(
                [*GRAFTREE, "run", "c45.yaml", "--jobs", jobs, "--out", f"out{jobs}"], folder
            )
            rows.append([f"`graftree run --jobs {jobs}`", duration(own), times(peer / own)])
    print_table(f"10 × 10 folds of C4.5 on {len(names)} sets", "Command | Time | Faster by", rows)
    rows = [_overhead(data, name) for name in ("letter", "spambase", "optdigits", "adult")]
    print_table("What the runner adds: 10 × 10 folds", "Data | Run | Its fits | Added", rows)


def _overhead(data: Path, name: str) -> list[object]:
    """Reading, folds, predicting, metrics, keeping each fold, and the report."""
    experiment = {
        "datasets": [{"path": sorted(data.rglob(f"{name}.*"))[0], **READ_OPTIONS.get(name, {})}],
        "models": ["c45"],
        "evaluation": {"folds": 10, "repeats": 10, "metrics": ["accuracy", "fit_time"]},
    }

    def run() -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            results = graftree.run_experiment(experiment, folder)
            return time.perf_counter() - started, results.to_polars()["fit_time"].sum()

    whole, fits = min(run(), run())
    return [name, duration(whole), duration(fits), f"{whole / fits - 1:.0%}"]
