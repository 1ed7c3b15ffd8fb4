#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""loops.py [SECONDS [LOOP...]]: what signals, threads and processes cost under recording.

Each loop does about a second's work under the software source, and the same under
stock perf record -e cpu-clock:u, in random order, until SECONDS have passed. The
figure is the median, over those pairs, of how many times as long it took under ours.
"""
import random
import statistics
import time
from pathlib import Path

from programs import (RECORD_ALOUD, RECORD_PLAIN, WORKLOADS, arguments, captured, output,
                      scratch_folder, summary)

# Each loop's title, and its number of rounds.
LOOPS = {
    "handled": ("A handled signal", 500_000),
    "ignored": ("An ignored signal", 1_500_000),
    "threads": ("Creating a thread", 20_000),
    "fork": ("fork", 5_000),
    "exec": ("exec", 2_000),
    "idle": ("Beside 4,000 idle threads", 200_000),
}


def measure(loop: str, seconds: float, scratch: Path) -> None:
    title, rounds = LOOPS[loop]
    command = ["-o", f"{scratch}/perf.data", "--", f"{scratch}/loops", loop, str(rounds)]
    stock: list[int] = []
    ours: list[int] = []
    bursts = 0
    end = time.monotonic() + seconds

    while not ours or time.monotonic() < end:
        for software in random.sample([False, True], 2):
            if software:
                took, said = captured(*RECORD_ALOUD, "-j", "any,u", *command)
                ours.append(int(took))
                bursts += summary(said)[1]
            else:
                stock.append(int(output(*RECORD_PLAIN, *command)))

    ratios = [a / b for a, b in zip(ours, stock)]
    print(f"{title:26}{statistics.median(ratios):7.2f}{min(ratios):7.2f}{max(ratios):7.2f}"
          f"{len(ratios):7}{statistics.median(stock) / 1e6:9.2f}"
          f"{bursts / sum(ours) * 1e6:10.0f}", flush=True)


def main() -> None:
    seconds, loops = arguments(15, list(LOOPS))
    print("Time, over that under stock perf record -e cpu-clock:u (target: 1.3)")
    print(f"{'':26}{'ratio':>7}{'least':>7}{'most':>7}{'pairs':>7}{'stock, s':>9}{'bursts/s':>10}")
    with scratch_folder() as scratch:
        output("gcc", "-O1", "-pthread", "-o", f"{scratch}/loops", f"{WORKLOADS}/loops.c")
        for loop in loops:
            measure(loop, seconds, scratch)


if __name__ == "__main__":
    main()
