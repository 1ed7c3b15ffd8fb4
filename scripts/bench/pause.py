#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""pause.py [SECONDS [PROGRAM...]]: what bursts cost and give, beside the first release's.

The witness is stock perf, which records the thread's context switches. A stop lasts
from a switch inside the kernel's ptrace_stop() until the thread runs again. A burst
that is carried across system calls has several stops, and its pause is their sum.
"Tracer" is the CPU time of the processes that perf starts, the engine included.

A machine's speed drifts, so two copies of a program work in short turns, each under
its own perf, until each has had SECONDS.
"""
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from programs import (PERF, RELEASE, SOFTWARE, STOCK, TIED, Program, arguments, output,
                      programs, scratch_folder, summary)
from servers import SERVERS, prepared

WITNESS = [STOCK, "record", "-q", "-B", "-N", "-m", "16M", "--switch-events", "-g", "-c", "1",
           "--kernel-callchains", "-e", "context-switches/max-stack=6/"]
# Two stops are of one burst if the thread ran for less than this between them, in seconds.
SAME_BURST = 0.001
TURN = 0.25


@dataclass
class Thread:
    """A thread's ptrace stops so far: for each burst, a list of their lengths."""
    bursts: list[list[float]] = field(default_factory=list)
    ran: float = SAME_BURST
    running_since: float = 0
    stopped_at: float = 0

    def switch_out(self, now: float, call_chain: str) -> None:
        self.ran += now - (self.running_since or now)
        # Stops at exec and exit, which the first release makes, are not bursts.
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
    # The id of that process's CPU-time clock, as clock_getcpuclockid() computes it.
    return time.clock_gettime(~pid << 3 | 2)


class Recording:
    """perf record on a running process, with the witness beside it."""

    def __init__(self, perf: str, pid: int, scratch: Path) -> None:
        self.perf, self.switches = perf, scratch / f"{pid}.switches"
        attach = ["-p", str(pid), "--"]
        self.witness = subprocess.Popen(
            [*WITNESS, "-o", str(self.switches), *attach,
             perf, *SOFTWARE, "-j", "any,u", "-o", f"{scratch}/{pid}.data", *attach,
             "sh", "-c", "echo; read -r _ || :"], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert self.witness.stdout
        self.witness.stdout.readline()

    def finish(self, name: str, seconds: float) -> list[float]:
        """Print a row for `seconds` of work, and return the figures that have targets."""
        tracer = sum(cpu_seconds(helper) for helper in descendants(self.witness.pid)
                     if Path(f"/proc/{helper}/comm").read_text().startswith("branch-"))
        entries, count = summary(self.witness.communicate()[1])

        bursts = witnessed(self.switches)
        if not bursts:
            sys.exit(f"error: the witness saw no stop of {name}. It needs root.")
        pauses = sorted(sum(burst) for burst in bursts)
        median, held = statistics.median(pauses), sum(pauses)
        print(f"{name:10}{'this' if self.perf == PERF else 'release':8}{1000 * median:7.2f}"
              f"{1000 * pauses[-1]:9.2f}{statistics.median(map(len, bursts)):7.0f}"
              f"{held / seconds:7.1%}{tracer / seconds:8.1%}{count / seconds:10.1f}"
              f"{entries / held / 1e6:16.2f}", flush=True)
        return [median, tracer / seconds, count / seconds, entries / held]


def take_turn(process: subprocess.Popen[str], request: str) -> float:
    assert process.stdin and process.stdout
    start = time.monotonic()
    while time.monotonic() < start + TURN:
        process.stdin.write(request)
        process.stdout.readline()
    return time.monotonic() - start


def compare(program: Program, seconds: float, scratch: Path) -> None:
    with ExitStack() as stack:
        copies = [stack.enter_context(subprocess.Popen(
            [*TIED, *program.argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            bufsize=1)) for _ in range(2)]
        for copy in copies:
            take_turn(copy, program.request)
        recordings = [Recording(perf, copy.pid, scratch)
                      for perf, copy in zip((RELEASE, PERF), copies)]
        worked = [0.0, 0.0]
        while min(worked) < seconds:
            worked = [so_far + take_turn(copy, program.request)
                      for so_far, copy in zip(worked, copies)]
        old, new = (recording.finish(program.name, time_worked)
                    for recording, time_worked in zip(recordings, worked))

    pause, tracer, bursts, entries = (ours / theirs for ours, theirs in zip(new, old))
    print(f"{'':10}{'ratio':8}{pause:7.2f}{tracer:31.2f}{bursts:10.2f}{entries:16.2f}", flush=True)


def main() -> None:
    with scratch_folder() as scratch:
        known = {program.name: program for program in programs(scratch)}
        seconds, names = arguments(20, [*known, *SERVERS])
        print(f"Pauses in milliseconds, over {seconds:g} s at default settings")
        print(f"{'':18}{'median':>7}{'longest':>9}{'stops':>7}{'held':>7}{'tracer':>8}"
              f"{'bursts/s':>10}{'entries/held us':>16}")
        print(f"{'target':18}{'0.5':>7}{'2%':>23}{'1':>8}{'1':>10}{'3':>16}")
        for name in names:
            if name in known:
                compare(known[name], seconds, scratch)
                continue
            with prepared(name) as server, server.running(), server.loaded() as pid:
                recording = Recording(PERF, pid, scratch)
                time.sleep(seconds)
                recording.finish(name, seconds)


if __name__ == "__main__":
    main()
