#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""overlap.py [SECONDS [PROGRAM...]]: how well the software source finds the hot edges.

Overlap is the sum, over edges, of the smaller of an edge's exact and sampled
shares. The exact counts are callgrind's. It counts no returns, so the edges are
the jumps and calls within the text of the program's main binary. "Halves" is the
overlap of the even runs with the odd ones, which shows what noise costs.
"""
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from programs import PERF, RECORD, Program, output, programs

Edges = Counter[tuple[int, int]]

# The default rate would need an hour to see a compiler's 80,000 edges often enough.
RATE = "8000"

CALLGRIND = ["valgrind", "-q", "--tool=callgrind", "--trace-children=yes", "--collect-jumps=yes",
             "--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no",
             "--skip-plt=no"]


def text_section(binary: str) -> tuple[range, int]:
    """Its addresses, and what to add to an offset in the file to get one."""
    fields = output("readelf", "-SW", binary).split(" .text ")[1].split()
    address, offset, size = (int(field, 16) for field in fields[1:4])
    return range(address, address + size), address - offset


def run(prefix: list[str], program: Program, requests: int) -> None:
    subprocess.run(prefix + program.argv, input=program.request * requests, text=True,
                   stdout=subprocess.DEVNULL, check=True)


def exact_edges(program: Program, requests: int, scratch: Path) -> Edges:
    binary = os.path.realpath(program.binary)
    text, _ = text_section(binary)
    edges: Edges = Counter()

    run(CALLGRIND + [f"--callgrind-out-file={scratch}/{program.name}.%p"], program, requests)
    for path in scratch.glob(f"{program.name}.*"):
        caller = callee = ""
        lines = iter(path.read_text().splitlines())
        for line in lines:
            key, _, value = line.partition("=")
            if key == "ob":
                caller = value
            elif key == "cob":
                callee = value
            elif key in ("jump", "jcnd", "calls"):
                count, target = value.split()[:2]
                edge = int(next(lines).split()[0], 16), int(target, 16)
                # A "rep" prefix shows as a jump to the same instruction.
                if (caller == binary and callee in ("", binary) and edge[0] != edge[1] and
                        edge[0] in text and edge[1] in text):
                    edges[edge] += int(count.split("/")[0])
                callee = ""
    return edges


def sampled_edges(program: Program, data: Path) -> tuple[Edges, Edges]:
    """Those of every other process, and those of the rest."""
    binary = os.path.realpath(program.binary)
    text, bias = text_section(binary)
    mapping = re.compile(rf"\[0x(\w+)\(\w+\) @ (\w+) .*: r-xp {re.escape(binary)}$")
    entry = re.compile(r" 0x(\w+)/0x(\w+)/(?:[^/]*/){4}(?!RET)")
    halves: tuple[Edges, Edges] = Counter(), Counter()
    processes: dict[str, tuple[int, Edges]] = {}

    with subprocess.Popen([PERF, "script", "-i", str(data), "-F", "pid,brstack",
                           "--show-mmap-events"], stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout or ():
            pid = line.split(None, 1)[0]
            if "MMAP" in line and (mapped := mapping.search(line)):
                shift = int(mapped[2], 16) + bias - int(mapped[1], 16)
                processes[pid] = shift, halves[len(processes) % 2]
            elif pid in processes:
                shift, half = processes[pid]
                found = ((int(a, 16) + shift, int(b, 16) + shift) for a, b in entry.findall(line))
                half.update(edge for edge in found if edge[0] in text and edge[1] in text)
    return halves


def overlap(a: Edges, b: Edges) -> float:
    total_a, total_b = a.total(), b.total()
    return sum(min(count / total_a, b[edge] / total_b) for edge, count in a.items())


def measure(program: Program, seconds: float, scratch: Path) -> None:
    requests = 1 if program.name == "cc1" else 4
    data, job = scratch / "perf.data", scratch / "requests"
    exact = exact_edges(program, requests, scratch)

    start = time.monotonic()
    run([], program, requests)
    runs = 2 + int(seconds / (time.monotonic() - start))
    job.write_text(program.request * requests)
    repeat = f'for i in $(seq {runs}); do "$@" <{job}; done'
    run(RECORD + ["-j", "any,u,save_type", "-F", RATE, "-o", str(data), "sh", "-c", repeat, "sh"],
        program, 0)

    even, odd = sampled_edges(program, data)
    both = even + odd
    print(f"{program.name:10}{len(exact):8}{both.total():10}{overlap(exact, both):9.1%}"
          f"{overlap(even, odd):8.1%}", flush=True)


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 120
    print(f"Overlap with callgrind's edge counts, {seconds:g} s at -F {RATE} (target: 90%)")
    print(f"{'':10}{'edges':>8}{'entries':>10}{'overlap':>9}{'halves':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for program in programs(Path(scratch)):
            if program.name in (sys.argv[2:] or [program.name]):
                measure(program, seconds, Path(scratch))


if __name__ == "__main__":
    main()
