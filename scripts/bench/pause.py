#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""pause.py [SECONDS [PROGRAM...]]: what bursts cost and give, beside the first release's.

The witness is stock perf, which records the thread's context switches. A stop lasts
from a switch inside the kernel's ptrace_stop() until the thread runs again. A burst
that is carried across system calls has several stops, and its pause is their sum.
"Tracer" is the CPU time of the processes that perf starts, the engine included.
"""
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from programs import (PERF, RELEASE, SOFTWARE, STOCK, arguments, busy, output, programs,
                      scratch_folder, summary)
from servers import SERVERS, prepared

WITNESS = [STOCK, "record", "-q", "-B", "-N", "-m", "16M", "--switch-events", "-g", "-c", "1",
           "--kernel-callchains", "-e", "context-switches/max-stack=6/"]
# Two stops are of one burst if the thread ran for less than this between them, in seconds.
SAME_BURST = 0.001


@dataclass
class Thread:
    """Its stops so far, as a list for each burst."""
    bursts: list[list[float]] = field(default_factory=list)
    ran: float = SAME_BURST
    running_since: float = 0
    stopped_at: float = 0

    def switch_out(self, now: float, call_chain: str) -> None:
        self.ran += now - (self.running_since or now)
        # The first release also stops a thread at its exec and its exit.
        if "ptrace_stop" in call_chain and not re.search("exec|do_exit", call_chain):
            self.stopped_at = now

    def switch_in(self, now: float) -> None:
        if self.stopped_at:
            if self.ran >= SAME_BURST:
                self.bursts.append([])
            self.bursts[-1].append(now - self.stopped_at)
            self.ran = self.stopped_at = 0
        self.running_since = now


def witnessed(data: Path) -> list[list[float]]:
    """The lengths of each burst's stops, in every thread but the shell that feeds cc1."""
    text = output(STOCK, "script", "-i", str(data), "--ns", "-F", "comm,tid,time,ip,sym",
                  "--show-switch-events", "--show-lost-events")
    if "PERF_RECORD_LOST" in text:
        sys.exit("error: the witness lost records. Run this on an idle machine.")
    threads: dict[str, Thread] = defaultdict(Thread)
    events = r"(\S+) +(\d+) +(\d+\.\d+): (PERF_RECORD_SWITCH IN)?.*((?:\n\t.*)*)"

    for name, tid, now, is_in, call_chain in re.findall(events, text):
        if is_in:
            threads[tid].switch_in(float(now))
        elif call_chain and name != "sh":
            threads[tid].switch_out(float(now), call_chain)
    return [burst for thread in threads.values() for burst in thread.bursts]


def descendants(pid: int) -> Iterator[int]:
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


def cpu_seconds(pid: int) -> float:
    # The clock that clock_getcpuclockid() would give.
    return time.clock_gettime(~pid << 3 | 2)


def measure(name: str, perf: str, pid: int, seconds: float, scratch: Path) -> list[float]:
    """Prints a row. Returns its figures that have targets."""
    switches, attach = scratch / "switches.data", ["-p", str(pid), "--"]
    with subprocess.Popen([*WITNESS, "-o", str(switches), *attach,
                           perf, *SOFTWARE, "-j", "any,u", "-o", f"{scratch}/perf.data", *attach,
                           "sh", "-c", f"sleep {seconds}; echo; read -r _ || :"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as witness:
        assert witness.stdout
        witness.stdout.readline()
        tracer = sum(cpu_seconds(helper) for helper in descendants(witness.pid)
                     if Path(f"/proc/{helper}/comm").read_text().startswith("branch-"))
        entries, count = summary(witness.communicate()[1])

    bursts = witnessed(switches)
    if not bursts:
        sys.exit(f"error: the witness saw no stop of {name}. It needs root, for kernel symbols.")
    pauses = sorted(sum(burst) for burst in bursts)
    median, held = statistics.median(pauses), sum(pauses)
    print(f"{name:10}{'this' if perf == PERF else 'release':8}{1000 * median:7.2f}"
          f"{1000 * pauses[-1]:9.2f}{statistics.median(map(len, bursts)):7.0f}"
          f"{held / seconds:7.1%}{tracer / seconds:8.1%}{count / seconds:10.1f}"
          f"{entries / held / 1e6:16.2f}", flush=True)
    return [median, tracer, count, entries / held]


def compare(name: str, pid: int, seconds: float, scratch: Path) -> None:
    old, new = (measure(name, perf, pid, seconds, scratch) for perf in (RELEASE, PERF))
    pause, tracer, bursts, entries = (ours / theirs for ours, theirs in zip(new, old))
    print(f"{'':10}{'ratio':8}{pause:7.2f}{tracer:31.2f}{bursts:10.2f}{entries:16.2f}", flush=True)


def main() -> None:
    with scratch_folder() as scratch:
        known = {program.name: program for program in programs(scratch)}
        seconds, names = arguments(8, [*known, *SERVERS])
        print(f"Pauses in milliseconds, over {seconds:g} s at default settings")
        print(f"{'':18}{'median':>7}{'longest':>9}{'stops':>7}{'held':>7}{'tracer':>8}"
              f"{'bursts/s':>10}{'entries/held us':>16}")
        print(f"{'target':18}{'0.5':>7}{'2%':>23}{'1':>8}{'1':>10}{'3':>16}")
        for name in names:
            if name in known:
                with busy(known[name]) as pid:
                    compare(name, pid, seconds, scratch)
            else:
                with prepared(name) as server, server.running(), server.loaded() as pid:
                    measure(name, PERF, pid, seconds, scratch)


if __name__ == "__main__":
    main()
