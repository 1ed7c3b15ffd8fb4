#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""short.py [SECONDS [LENGTH...]]: what recording costs a command of 0.1 s or of 1 s.

The command is sqlite3, under a shell that reads the clock before and after it. It
runs alone and under each perf, in random order, until SECONDS have passed. "Own
time" is set against the run without perf in the same turn. "Start" and "finish"
are the times before and after the command, in milliseconds.
"""
import random
import statistics
import subprocess
import time
from pathlib import Path

from interval import interval
from programs import PERF, RELEASE, STOCK, WORKLOADS, arguments, scratch_folder

RECORD = ["record", "-q", "-N", "-o", "perf.data"]
RECORDERS: dict[str, list[str]] = {
    "nothing": [],
    "stock cpu-clock:u": [STOCK, *RECORD, "-e", "cpu-clock:u", "--"],
    "release -j any,u": [RELEASE, *RECORD, "--branch-source=sw", "-j", "any,u", "--"],
    "this -j any,u": [PERF, *RECORD, "--branch-source=sw", "-j", "any,u", "--"],
}
TIMED = ["bash", "-c",
         'LC_ALL=C; a=$EPOCHREALTIME; sqlite3 <work >/dev/null; echo $a $EPOCHREALTIME']


def run(recorder: str, scratch: Path) -> tuple[float, float, float]:
    """The seconds before the command, of it, and after it."""
    start = time.time()
    began, ended = map(float, subprocess.check_output(RECORDERS[recorder] + TIMED,
                                                      cwd=scratch).split())
    return began - start, ended - began, time.time() - ended


def measure(length: float, seconds: float, scratch: Path) -> None:
    request = (WORKLOADS / "work.sql").read_text()
    (scratch / "work").write_text(request * 10)
    each = run("nothing", scratch)[1] / 10
    (scratch / "work").write_text(request * max(1, round(length / each)))

    runs: dict[str, list[tuple[float, float, float]]] = {recorder: [] for recorder in RECORDERS}
    end = time.monotonic() + seconds
    while len(runs["nothing"]) < 2 or time.monotonic() < end:
        for recorder in random.sample(list(RECORDERS), len(RECORDERS)):
            runs[recorder].append(run(recorder, scratch))

    alone = [own for _, own, _ in runs.pop("nothing")]
    for recorder, times in runs.items():
        starts, owns, finishes = zip(*times)
        longer, error = interval([own / plain - 1 for own, plain in zip(owns, alone)])
        print(f"{statistics.median(alone):6.2f} s  {recorder:20}{longer:+7.1%} +-{error:5.1%}"
              f"{1000 * statistics.median(starts):8.0f}{1000 * statistics.median(finishes):8.0f}"
              f"{len(times):7}", flush=True)


def main() -> None:
    seconds, lengths = arguments(200, ["0.1", "1"])
    print("Short commands (target: 4% longer, at 1 s)")
    print(f"{'':30}{'own time':>15}{'start':>8}{'finish':>8}{'turns':>7}")
    with scratch_folder() as scratch:
        for length in lengths:
            measure(float(length), seconds, scratch)


if __name__ == "__main__":
    main()
