#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""overlap.py [SECONDS [PROGRAM...]]: how well the software source finds the hot edges.

Overlap is the sum, over edges, of the smaller of an edge's exact and sampled
shares. The exact counts are callgrind's. It counts no returns, so the edges are
the jumps and calls within the text of the program's main binary. "Halves" is the
overlap of one half of the recording with the other, which shows what noise costs.

With "+default" a program is recorded without -F, for half the time. "Early" is then
the overlap after the first sixth of that.
"""
import subprocess
from pathlib import Path

from edges import (CALLGRIND, RATE, RECORD_EDGES, RECORD_TYPES, Edges, cached, exact_edges,
                   record_server, sampled_edges, steady_edges, total)
from programs import Program, arguments, programs, scratch_folder
from servers import SERVERS, Server, prepared


def run(prefix: list[str], program: Program, requests: int) -> None:
    subprocess.run(prefix + program.argv, input=program.request * requests, text=True,
                   stdout=subprocess.DEVNULL, check=True)


def overlap(a: Edges, b: Edges) -> float:
    total_a, total_b = a.total(), b.total() or 1
    return sum(min(count / total_a, b[edge] / total_b) for edge, count in a.items())


def row(name: str, exact: Edges, first: Edges, second: Edges) -> str:
    both = first + second
    return (f"{name:16}{len(exact):8}{both.total():10}{overlap(exact, both):9.1%}"
            f"{overlap(first, second):8.1%}")


def measure_program(name: str, program: Program, seconds: float, scratch: Path) -> str:
    by_default = name.endswith("+default")
    requests = 1 if program.name == "cc1" else 4
    data, job = scratch / "perf.data", scratch / "requests"

    def count() -> Edges:
        run(CALLGRIND + [f"--callgrind-out-file={scratch}/{program.name}.%p"], program, requests)
        return exact_edges(program.binary, scratch.glob(f"{program.name}.*"))

    exact = cached(program.name, program.binary, program.work + program.request * requests, count)

    job.write_text(program.request * requests)
    repeat = f'while ((SECONDS < {round(seconds / (1 + by_default))})); do "$@" <{job}; done'
    run([*(RECORD_TYPES if by_default else RECORD_EDGES), "-o", str(data),
         "bash", "-c", repeat, "bash"], program, 0)

    sampled = sampled_edges(program.binary, data)
    early = f"{overlap(exact, total(sampled[:len(sampled) // 6])):8.1%}" if by_default else ""
    return row(name, exact, total(sampled[::2]), total(sampled[1::2])) + early


def measure_server(server: Server, seconds: float) -> str:
    exact = steady_edges(server)
    with server.running(), server.loaded() as pid:
        first, second = (record_server(server, pid, seconds / 2) for _ in range(2))
    return row(server.name, exact, first, second)


def main() -> None:
    with scratch_folder() as scratch:
        known = {program.name: program for program in programs(scratch)}
        known |= {f"{name}+default": program for name, program in known.items()}
        seconds, names = arguments(120, [*known, *SERVERS])
        print(f"Overlap with callgrind's edge counts, {seconds:g} s at -F {RATE} (target: 90%)")
        print(f"{'':16}{'edges':>8}{'entries':>10}{'overlap':>9}{'halves':>8}{'early':>8}")
        for name in names:
            if name in known:
                print(measure_program(name, known[name], seconds, scratch), flush=True)
            else:
                with prepared(name) as server:
                    print(measure_server(server, seconds), flush=True)


if __name__ == "__main__":
    main()
