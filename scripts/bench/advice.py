#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""advice.py [SECONDS [PROGRAM...]]: how good the estimates of misses, and the advice, are.

The estimates are compared with cachegrind's simulated predictor, which callgrind
also has, and which it reports for each instruction.
"""
import json
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

from interval import interval
from programs import PERF, RECORD, TOP, Program, arguments, output, programs, scratch_folder

SIMULATE = ["valgrind", "-q", "--tool=callgrind", "--branch-sim=yes", "--dump-instr=yes",
            "--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--vgdb=no",
            "--trace-children=yes"]
TUTORIAL = TOP / "tools/perf/tests/shell/lib/branch_advice.c"
ROUNDS = 15


def simulate(program: Program, scratch: Path) -> tuple[Counter[int], int]:
    """Return the simulated misses by address, and how many branches needed predicting."""
    subprocess.run([*SIMULATE, f"--callgrind-out-file={scratch}/{program.name}.%p", *program.argv],
                   input=program.request, text=True, stdout=subprocess.DEVNULL, check=True)
    binary = os.path.realpath(program.binary)
    misses: Counter[int] = Counter()
    branches = 0
    for path in scratch.glob(f"{program.name}.*"):
        inside = False
        lines = iter(path.read_text().splitlines())
        for line in lines:
            if line.startswith("ob="):
                inside = line[3:] == binary
            elif line.startswith("calls="):
                next(lines)
            elif inside and line.startswith("0x"):
                address, *events = [int(word, 0) for word in line.split()] + [0] * 5
                _, conditional, missed, indirect, indirect_missed = events[:5]
                misses[address] += missed + indirect_missed
                branches += conditional + indirect
    return misses, branches


def seconds_for(*argv: str) -> float:
    start = time.perf_counter()
    subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def compare(program: Program, seconds: float, scratch: Path) -> str:
    simulated, branches = simulate(program, scratch)
    data, job = str(scratch / "perf.data"), scratch / "request"
    job.write_text(program.request)
    output(*RECORD, "-j", "any,u", "-F", "8000", "-o", data, "bash", "-c",
           f'while ((SECONDS < {round(seconds)})); do "$@" <{job} >/dev/null; done',
           "bash", *program.argv)

    rows = json.loads(output(PERF, "branch", "-q", "--json", "-i", data, "--sort=estimated_misses",
                             "-d", os.path.realpath(program.binary)))["rows"]
    known = [row for row in rows if row["estimated_misses"] is not None]
    rate = (sum(row["estimated_misses"] for row in known) /
            sum(row["taken"] + row["not_taken"] for row in known))
    hottest = sorted(known, key=lambda row: -int(row["taken"] + row["not_taken"]))

    def covered(order: list[dict[str, str]], top: int) -> float:
        return (sum(simulated[int(row["address"], 16)] for row in order[:top]) /
                sum(count for _, count in simulated.most_common(top)))

    sites, summary = (min(seconds_for(PERF, "branch", view, "-i", data) for _ in range(3))
                      for view in ("sites", "summary"))
    return (f"{program.name:10}{rate:10.1%}{simulated.total() / branches:11.1%}"
            f"{covered(known, 10):8.0%}{covered(known, 100):9.0%}{covered(hottest, 100):9.0%}"
            f"{summary / sites:15.2f}")


def follow_advice(scratch: Path) -> str:
    slow, fixed = str(scratch / "slow"), str(scratch / "fixed")
    output("cc", "-O2", "-o", slow, str(TUTORIAL))
    output("cc", "-O2", "-DFIXED", "-o", fixed, str(TUTORIAL))
    mean, error = interval([seconds_for(slow, "1000") / seconds_for(fixed, "1000")
                            for _ in range(ROUNDS)])
    return f"Following the advice makes the example {mean:.2f} ± {error:.2f} times as fast"


def main() -> None:
    with scratch_folder() as scratch:
        known = {program.name: program for program in programs(scratch)}
        seconds, names = arguments(10, list(known))
        print(f"Estimated misses in {seconds:g} s at -F 8000, against cachegrind's predictor")
        print(f"{'':10}{'estimated':>10}{'simulated':>11}{'top 10':>8}{'top 100':>9}"
              f"{'by heat':>9}{'summary/sites':>15}")
        for name in names:
            print(compare(known[name], seconds, scratch), flush=True)
        print(follow_advice(scratch))


if __name__ == "__main__":
    main()
