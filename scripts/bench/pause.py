#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""pause.py [SECONDS [PROGRAM...]]: for how long a burst holds a thread, at default settings.

The witness is stock perf, which records the thread's context switches. A stop lasts
from a switch inside the kernel's ptrace_stop() until the thread runs again. A burst
that is carried across system calls has several stops, and its pause is their sum.
"Bursts" is the source's own count, which should be close to that of the pauses.
"""
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from programs import (RECORD_ALOUD, STOCK, Program, arguments, captured, output, programs,
                      scratch_folder, summary)
from servers import SERVERS, TIED, prepared

WITNESS = [STOCK, "record", "-q", "-B", "-N", "-m", "16M", "--switch-events", "-g", "-c", "1",
           "--kernel-callchains", "-e", "context-switches/max-stack=4/"]
# Two stops are of one burst if the thread ran for less than this between them, in seconds.
SAME_BURST = 0.001


def stops(data: Path) -> Iterator[tuple[float, float]]:
    """For each stop: how long the thread had run since the one before, and the stop's length."""
    text = output(STOCK, "script", "-i", str(data), "--ns", "-F", "time,ip,sym",
                  "--show-switch-events", "--show-lost-events")
    if "PERF_RECORD_LOST" in text:
        sys.exit("error: the witness lost records. Run this on an idle machine.")
    ran, running_since, stopped_at = 0.0, 0.0, 0.0

    for event in re.finditer(r"(\d+\.\d+): (PERF_RECORD_SWITCH IN)?.*((?:\n\t.*)*)", text):
        now = float(event[1])
        if event[2]:
            if stopped_at:
                yield ran, now - stopped_at
                ran = stopped_at = 0
            running_since = now
        elif event[3]:
            ran += now - (running_since or now)
            if "ptrace_stop" in event[3]:
                stopped_at = now


def measure(name: str, pid: int, seconds: float, scratch: Path) -> None:
    switches, attach = scratch / "switches.data", ["-t", str(pid), "--"]
    _, said = captured(*WITNESS, "-o", str(switches), *attach,
                       *RECORD_ALOUD, "-j", "any,u", "-o", f"{scratch}/perf.data", *attach,
                       "sleep", str(seconds))
    bursts: list[list[float]] = []
    for ran, length in stops(switches):
        if ran >= SAME_BURST or not bursts:
            bursts.append([])
        bursts[-1].append(1000 * length)
    if not bursts:
        sys.exit(f"error: the witness saw no stop of {name}. It needs root, for kernel symbols.")

    pauses = sorted(sum(burst) for burst in bursts)
    longest_stop = max(max(burst) for burst in bursts)
    print(f"{name:10}{statistics.median(pauses):8.2f}{pauses[len(pauses) * 99 // 100]:8.2f}"
          f"{pauses[-1]:9.2f}{longest_stop:14.2f}{statistics.median(map(len, bursts)):7.0f}"
          f"{sum(pauses) / 1000 / seconds:7.1%}{len(pauses):8}{summary(said)[1]:8}", flush=True)


@contextmanager
def busy(program: Program) -> Iterator[int]:
    """Feed it requests without end. Yields its pid."""
    with subprocess.Popen([*TIED, "yes", "--", program.request.removesuffix("\n")],
                          stdout=subprocess.PIPE) as requests:
        with subprocess.Popen([*TIED, *program.argv], stdin=requests.stdout,
                              stdout=subprocess.DEVNULL) as process:
            try:
                yield process.pid
            finally:
                process.kill()
                requests.kill()


def main() -> None:
    with scratch_folder() as scratch:
        # The witness follows one thread, and cc1 is a new process for each request.
        known = {program.name: program for program in programs(scratch) if program.name != "cc1"}
        seconds, names = arguments(8, [*known, *SERVERS])
        print(f"Milliseconds for which a burst holds its thread, over {seconds:g} s")
        print(f"{'':10}{'median':>8}{'99%':>8}{'longest':>9}{'longest stop':>14}{'stops':>7}"
              f"{'held':>7}{'pauses':>8}{'bursts':>8}")
        for name in names:
            if name in known:
                with busy(known[name]) as pid:
                    measure(name, pid, seconds, scratch)
            else:
                with prepared(name) as server, server.running(), server.loaded() as pid:
                    measure(name, pid, seconds, scratch)


if __name__ == "__main__":
    main()
