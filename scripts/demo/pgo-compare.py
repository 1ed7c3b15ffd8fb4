# SPDX-License-Identifier: GPL-2.0
"""pgo-compare.py RUNS ARGUMENT...: measure the programs that pgo.sh left in this folder.

A machine's speed drifts by more than BOLT gains. So in each turn the programs run
together on one CPU, taking it in turns of a few milliseconds, and their CPU times
are set against the original's. Turns are repeated, RUNS times at most, until the
95% interval is within 1%. callgrind also counts what BOLT sets out to reduce.
"""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

from interval import interval

PROGRAMS = {
    "original": "not optimised",
    "samples": "no branch stacks",
    "branches": "perf record -j any,u",
    "instrumented": "instrumentation",
}
TIMED_ROUNDS = "10"
SIMULATED_ROUNDS = "4"
PRECISION = 0.01
FEWEST_TURNS = 10


def time_together(arguments: list[str], expected: bytes) -> dict[str, float]:
    """Return each program's CPU time."""
    cpu = str(random.choice(list(os.sched_getaffinity(0))))
    running = {program: subprocess.Popen(["taskset", "-c", cpu, f"./{program}", *arguments],
                                         stdout=subprocess.PIPE)
               for program in random.sample(list(PROGRAMS), len(PROGRAMS))}
    times = {}
    for program, process in running.items():
        _, status, usage = os.wait4(process.pid, 0)
        output = process.communicate()[0]
        if status or output != expected:
            sys.exit(f"error: {program} printed {output!r}, and the original {expected!r}")
        times[program] = usage.ru_utime + usage.ru_stime
    return times


def time_all(runs: int, arguments: list[str]) -> dict[str, tuple[float, float]]:
    """Return the change in each optimised program's time, and its error."""
    expected = subprocess.check_output(["./original", *arguments])
    turns = [time_together(arguments, expected)]
    while True:
        turns.append(time_together(arguments, expected))
        changes = {program: interval([turn[program] / turn["original"] - 1 for turn in turns])
                   for program in list(PROGRAMS)[1:]}
        if len(turns) >= runs or (len(turns) >= FEWEST_TURNS and is_precise(changes)):
            return changes


def is_precise(changes: dict[str, tuple[float, float]]) -> bool:
    return all(error <= PRECISION for _, error in changes.values())


def simulate(program: str, arguments: list[str]) -> tuple[int, int]:
    """Return the taken jumps, and the misses in a 32 kB instruction cache."""
    counts = Path(f"{program}.callgrind")
    subprocess.check_output(
        ["valgrind", "-q", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes",
         "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64",
         f"--callgrind-out-file={counts}", f"./{program}", *arguments, SIMULATED_ROUNDS])
    text = counts.read_text(encoding="utf-8")
    fields = dict(re.findall(r"^(events|totals): (.*)", text, re.MULTILINE))
    totals = dict(zip(fields["events"].split(), fields["totals"].split()))
    jumps = re.findall(r"^(?:jump|jcnd)=(\d+)", text, re.MULTILINE)
    return sum(map(int, jumps)), int(totals["I1mr"])


def main() -> None:
    runs, arguments = int(sys.argv[1]), sys.argv[2:]
    print(f"Timing the programs up to {runs} times, and comparing their output", file=sys.stderr)
    changes = time_all(runs, [*arguments, TIMED_ROUNDS])
    is_quiet = runs >= FEWEST_TURNS and is_precise(changes)
    print("Simulating each program", file=sys.stderr)
    counts = {program: simulate(program, arguments) for program in PROGRAMS}

    print("\nEvery run printed the same. Against the original, with the time's 95% interval:\n")
    print(f"{'Profile':22}{'CPU time':>18}{'Taken jumps':>14}{'I-cache misses':>17}")
    gains = {}
    for program, label in list(PROGRAMS.items())[1:]:
        change, error = changes[program]
        jumps, misses = (ours / base - 1 for ours, base in zip(counts[program], counts["original"]))
        gains[program] = (change, jumps, misses)
        print(f"{label:22}{change:+9.1%} +-{error:6.1%}{jumps:+14.1%}{misses:+17.1%}")

    if not is_quiet:
        print(f"\nThe machine is too noisy to time them to within {PRECISION:.0%} in {runs} runs,"
              "\nso no gain in time is claimed. Try an idle machine, or a higher RUNS.")

    print("\nShare of instrumentation's gain:")
    for program in "samples", "branches":
        time, jumps, misses = (ours / best for ours, best in
                               zip(gains[program], gains["instrumented"]))
        share = f"{time:.0%}" if is_quiet and changes["instrumented"][0] < -PRECISION else "-"
        print(f"{PROGRAMS[program]:22}{share:>9}{jumps:23.0%}{misses:17.0%}")


if __name__ == "__main__":
    main()
