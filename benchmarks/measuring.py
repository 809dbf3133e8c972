"""Timing contestants in turn, so that a change in the machine's load meets them all."""

import ctypes
import gc
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import attrs

MOST_ROUNDS = 30
SECONDS_EACH = float(
    os.environ.get("BENCHMARK_SECONDS", 1.5)
)  # after which a contestant is not run again


@attrs.define
class Timing:
    seconds: float = float("inf")  # the best
    megabytes: float = float("nan")  # the peak, beyond what the process held before
    result: Any = None


def _kilobytes(field: str) -> int:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _with_peak(work: Callable[[], Any]) -> Timing:
    """Memory is measured on Linux alone."""
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _kilobytes("VmRSS")
    timing = _once(work)
    if sys.platform == "linux":
        timing.megabytes = (_kilobytes("VmHWM") - before) / 1024
    return timing


def _once(work: Callable[[], Any]) -> Timing:
    started = time.perf_counter()
    result = work()
    return Timing(time.perf_counter() - started, result=result)


def race(contestants: dict[str, Callable[[], Any]]) -> dict[str, Timing]:
    """Each one's best time. One that takes under 10 s runs at least twice, to be warm."""
    best = {name: _with_peak(work) for name, work in contestants.items()}
    spent = {name: 0.0 if each.seconds < 10 else each.seconds for name, each in best.items()}
    for round_ in range(MOST_ROUNDS):
        for name, work in contestants.items():
            if spent[name] < SECONDS_EACH:
                timing = _once(work) if round_ else _with_peak(work)
                best[name].seconds = min(best[name].seconds, timing.seconds)
                best[name].megabytes = best[name].megabytes if round_ else timing.megabytes
                spent[name] += timing.seconds
    return best


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio < 100 else f"{ratio:.0f}×"


def memory(timing: Timing) -> str:
    return "" if timing.megabytes != timing.megabytes else f"{timing.megabytes:,.0f} MB"


def print_table(title: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    """As Markdown, a row at a time. The header's cells are parted by bars."""
    print(f"\n### {title}\n\n| {header} |\n{'|---' * len(header.split('|'))}|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
