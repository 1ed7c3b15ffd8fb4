#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""overhead.py [SECONDS [PROGRAM...]]: what the software source costs the program.

A machine's speed drifts by far more than that cost. So one process does the same
short piece of work over and over, and --control turns sampling on for one of each
pair, in random order. With "+busy", a loop keeps each of the other CPUs busy. A
server's work is counted by the packets on loopback, so nothing else may use loopback.
"In all" leaves out no pair, and so shows a cost that comes in rare spikes.
"""
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from interval import interval
from programs import (PERF, RECORD, TIED, TOP, Program, arguments, output, programs,
                      scratch_folder)
from servers import SERVERS, prepared

CPUS = len(os.sched_getaffinity(0))
SERVER_WINDOW = 0.05


class Recording:
    """perf record at default settings, which can be turned on and off."""

    def __init__(self, target: list[str], data: Path) -> None:
        control, self.control = os.pipe()
        self.ack, ack = os.pipe()
        self.data = data
        self.perf = subprocess.Popen(
            RECORD + ["-j", "any,u", "-o", str(data), f"--control=fd:{control},{ack}"] + target,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1,
            pass_fds=(control, ack))

    def switch(self, sampled: bool) -> None:
        os.write(self.control, b"enable\n" if sampled else b"disable\n")
        os.read(self.ack, 16)
        # Give the tracer time to act, which it does just after perf's acknowledgement.
        time.sleep(0.003)

    def request(self, text: str) -> float:
        assert self.perf.stdin and self.perf.stdout
        self.perf.stdin.write(text)
        self.perf.stdout.readline()
        return 1


def measure(name: str, recording: Recording, work: Callable[[], float], seconds: float,
            cpus: int = 1) -> None:
    """Print the slowdown of work(), which runs briefly and returns how much it got done."""
    ratios: list[float] = []
    rates = [0.0, 0.0]

    def window(on: bool) -> tuple[float, float]:
        recording.switch(on)
        before = time.perf_counter()
        return work(), time.perf_counter() - before

    # Warm up for a second, since a recording samples faster at its start.
    sampled = 0.0
    while sampled < 1:
        sampled += window(True)[1]
    start, sampled = time.monotonic(), 0
    while time.monotonic() < start + seconds:
        windows = {on: window(on) for on in random.sample([False, True], 2)}
        (plain, plain_took), (done, took) = windows[False], windows[True]
        ratios.append(plain / plain_took * took / done - 1)
        rates = [rates[0] + plain / plain_took, rates[1] + done / took]
        sampled += took
    recording.perf.communicate()

    stacks = output(PERF, "script", "-i", str(recording.data), "-F", "brstack",
                    "--time", f"{start:.6f},")
    slowdown, error = interval(ratios)
    print(f"{name:14}{slowdown:6.1%} +-{error:5.1%}{rates[0] / rates[1] - 1:8.1%}{len(ratios):7}"
          f"{len(stacks.split()) / sampled / cpus:14,.0f}", flush=True)


@contextmanager
def spinning() -> Iterator[None]:
    with subprocess.Popen([*TIED, "sh", "-c", "while :; do :; done"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def measure_program(name: str, program: Program, seconds: float, data: Path) -> None:
    with ExitStack() as others:
        for _ in range(CPUS - 1 if name.endswith("+busy") else 0):
            others.enter_context(spinning())
        recording = Recording(["--", *program.argv], data)
        measure(name, recording, lambda: recording.request(program.request), seconds,
                min(program.threads, CPUS))


def packets_in_a_window() -> float:
    counter = Path("/sys/class/net/lo/statistics/rx_packets")
    before = int(counter.read_text())
    time.sleep(SERVER_WINDOW)
    return max(int(counter.read_text()) - before, 1)


def measure_server(name: str, seconds: float, data: Path) -> None:
    with prepared(name) as server, server.running(), server.loaded() as pid:
        measure(name, Recording(["-p", str(pid), "--", "cat"], data), packets_in_a_window, seconds)


def threaded(scratch: Path) -> list[Program]:
    """The same work in one thread and in 64."""
    subject = str(scratch / "subject")
    output("gcc", "-O1", "-pthread", "-o", subject,
           f"{TOP}/tools/perf/tests/shell/lib/swbranch_subject.c")
    return [Program(f"threads={n}", subject, [subject, "pool", str(n)], "\n", threads=n)
            for n in (1, 64)]


def main() -> None:
    with scratch_folder() as scratch:
        real = programs(scratch)
        known = {program.name: program for program in real + threaded(scratch)}
        known |= {f"{program.name}+busy": program for program in real}
        seconds, names = arguments(30, [*known, *SERVERS])
        print("Slowdown at default settings (target: 2.5%, and 3% for a server)")
        print(f"{'':12}{'slowdown':>16}{'in all':>8}{'pairs':>7}{'entries/CPU-s':>14}")
        for name in names:
            if name in known:
                measure_program(name, known[name], seconds, scratch / "perf.data")
            else:
                measure_server(name, seconds, scratch / "perf.data")


if __name__ == "__main__":
    main()
