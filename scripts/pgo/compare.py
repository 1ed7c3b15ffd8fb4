# SPDX-License-Identifier: GPL-2.0
"""compare.py RUNS ARGUMENT...: measure the programs that demo.sh left in this folder.

Time is CPU time, in turns, as a share of the original's in the same turn. It is
noisy on a shared machine, so callgrind also counts what BOLT sets out to reduce.
"""

import random
import re
import resource
import statistics
import subprocess
import sys
from pathlib import Path

PROGRAMS = {
    "original": "not optimised",
    "samples": "no branch stacks",
    "branches": "perf record -j any,u",
    "instrumented": "instrumentation",
}
TIMED_ROUNDS = "10"
SIMULATED_ROUNDS = "4"


def run(command: list[str]) -> tuple[float, bytes]:
    """Return the CPU time and the output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def time_all(runs: int, arguments: list[str]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {program: [] for program in PROGRAMS}
    expected = run(["./original", *arguments, TIMED_ROUNDS])[1]
    for _ in range(runs):
        for program in random.sample(list(PROGRAMS), len(PROGRAMS)):
            seconds, output = run([f"./{program}", *arguments, TIMED_ROUNDS])
            if output != expected:
                sys.exit(f"error: {program} printed {output!r}, and the original {expected!r}")
            times[program].append(seconds)
    return times


def simulate(program: str, arguments: list[str]) -> tuple[int, int]:
    """Return the taken jumps, and the misses in a 32 kB instruction cache."""
    counts = Path(f"{program}.callgrind")
    run(["valgrind", "-q", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes",
         "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64",
         f"--callgrind-out-file={counts}", f"./{program}", *arguments, SIMULATED_ROUNDS])
    text = counts.read_text(encoding="utf-8")
    fields = dict(re.findall(r"^(events|totals): (.*)", text, re.MULTILINE))
    totals = dict(zip(fields["events"].split(), fields["totals"].split()))
    jumps = re.findall(r"^(?:jump|jcnd)=(\d+)", text, re.MULTILINE)
    return sum(map(int, jumps)), int(totals["I1mr"])


def main() -> None:
    runs, arguments = int(sys.argv[1]), sys.argv[2:]
    print(f"Timing each program {runs} times, and comparing their output", file=sys.stderr)
    times = time_all(runs, arguments)
    print("Simulating each program", file=sys.stderr)
    counts = {program: simulate(program, arguments) for program in PROGRAMS}

    print("\nEvery run printed the same. Against the original, with the time's 95% interval:\n")
    print(f"{'Profile':22}{'CPU time':>18}{'Taken jumps':>14}{'I-cache misses':>17}")
    gains = {}
    for program, label in list(PROGRAMS.items())[1:]:
        changes = [ours / base - 1 for ours, base in zip(times[program], times["original"])]
        error = 2 * statistics.stdev(changes) / runs ** 0.5
        jumps, misses = (ours / base - 1 for ours, base in zip(counts[program], counts["original"]))
        gains[program] = (statistics.mean(changes), jumps, misses)
        print(f"{label:22}{gains[program][0]:+9.1%} +-{error:6.1%}{jumps:+14.1%}{misses:+17.1%}")

    print("\nShare of instrumentation's gain:")
    for program in "samples", "branches":
        time, jumps, misses = (ours / best for ours, best in
                               zip(gains[program], gains["instrumented"]))
        print(f"{PROGRAMS[program]:22}{time:9.0%}{jumps:23.0%}{misses:17.0%}")


if __name__ == "__main__":
    main()
