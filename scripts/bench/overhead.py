#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""overhead.py [SECONDS [PROGRAM...]]: what the software source costs the program.

A machine's speed drifts by far more than that cost. So one process does the same
short piece of work over and over, and --control turns sampling on for one of each
pair, in random order. The figure is the mean ratio of the middle 80% of the pairs,
and the error is its 95% confidence interval, by bootstrap.
"""
import os
import random
import statistics
import subprocess
import time
from pathlib import Path

from programs import PERF, RECORD, TOP, Program, arguments, output, programs, scratch_folder


class Recording:
    """A program under perf record, at default settings."""

    def __init__(self, program: Program, data: Path) -> None:
        control, self.control = os.pipe()
        self.ack, ack = os.pipe()
        self.request = program.request
        self.perf = subprocess.Popen(
            RECORD + ["-j", "any,u", "-o", str(data), f"--control=fd:{control},{ack}", "--"] +
            program.argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
            pass_fds=(control, ack))

    def window(self, sampled: bool) -> float:
        """The seconds that one request takes."""
        assert self.perf.stdin and self.perf.stdout
        os.write(self.control, b"enable\n" if sampled else b"disable\n")
        os.read(self.ack, 16)
        # The tracer acts just after perf has answered.
        time.sleep(0.003)
        start = time.perf_counter()
        self.perf.stdin.write(self.request)
        self.perf.stdout.readline()
        return time.perf_counter() - start


def trimmed_mean(values: list[float]) -> float:
    cut = len(values) // 10
    return statistics.fmean(sorted(values)[cut:len(values) - cut])


def measure(program: Program, seconds: float, scratch: Path, cpus: int = 1) -> None:
    data = scratch / "perf.data"
    recording = Recording(program, data)
    ratios: list[float] = []
    sampled = 0.0

    # Past the faster sampling with which a recording begins.
    while sampled < 1:
        sampled += recording.window(True)
    start, sampled = time.monotonic(), 0
    while time.monotonic() < start + seconds:
        took = {on: recording.window(on) for on in random.sample([False, True], 2)}
        ratios.append(took[True] / took[False] - 1)
        sampled += took[True]
    recording.perf.communicate()

    stacks = output(PERF, "script", "-i", str(data), "-F", "brstack", "--time", f"{start:.6f},")
    error = 2 * statistics.stdev(trimmed_mean(random.choices(ratios, k=len(ratios)))
                                 for _ in range(500))
    print(f"{program.name:12}{trimmed_mean(ratios):8.1%} +-{error:5.1%}{len(ratios):7}"
          f"{len(stacks.split()) / sampled / cpus:14,.0f}", flush=True)


def threaded(scratch: Path) -> list[tuple[Program, int]]:
    """The same work in one thread and in 64, with the number of CPUs that each keeps busy."""
    subject = str(scratch / "subject")
    output("gcc", "-O1", "-pthread", "-o", subject,
           f"{TOP}/tools/perf/tests/shell/lib/swbranch_subject.c")
    return [(Program(f"threads={n}", subject, [subject, "pool", str(n)], "\n"),
             min(n, len(os.sched_getaffinity(0)))) for n in (1, 64)]


def main() -> None:
    with scratch_folder() as scratch:
        single = [(program, 1) for program in programs(scratch)]
        known = {program.name: (program, cpus) for program, cpus in single + threaded(scratch)}
        seconds, names = arguments(30, list(known))
        print("Slowdown at default settings (target: 3% at 20,000 entries a CPU-second)")
        print(f"{'':12}{'slowdown':>16}{'pairs':>7}{'entries/CPU-s':>14}")
        for program, cpus in (known[name] for name in names):
            measure(program, seconds, scratch, cpus)


if __name__ == "__main__":
    main()
