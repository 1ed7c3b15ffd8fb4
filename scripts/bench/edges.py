# SPDX-License-Identifier: GPL-2.0
"""How often each jump and call was taken: by callgrind's exact count, and by a recording's.

An edge is a pair of addresses within the text of one binary, as its file has
them. Returns are left out, because callgrind counts none.
"""
import hashlib
import inspect
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from programs import PERF, RECORD, TOP, output
from servers import Server

Edges = Counter[tuple[int, int]]

CACHE = TOP / "build/exact-counts"

# Record fast: the default rate needs an hour to see a compiler's 80,000 edges often enough.
RATE = "8000"
RECORD_TYPES = RECORD + ["-j", "any,u,save_type"]
RECORD_EDGES = RECORD_TYPES + ["-F", RATE]

CALLGRIND = ["valgrind", "-q", "--tool=callgrind", "--trace-children=yes", "--collect-jumps=yes",
             "--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no",
             "--skip-plt=no", "--vgdb=no"]


def text_section(binary: str) -> tuple[range, int]:
    """Return the address range of .text, and what to add to a file offset to get an address."""
    fields = output("readelf", "-SW", binary).split(" .text ")[1].split()
    address, offset, size = (int(field, 16) for field in fields[1:4])
    return range(address, address + size), address - offset


def exact_edges(binary: str, callgrind_files: Iterable[Path]) -> Edges:
    binary = os.path.realpath(binary)
    text, _ = text_section(binary)
    edges: Edges = Counter()

    for path in callgrind_files:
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


def cached(name: str, binary: str, work: str, count: Callable[[], Edges]) -> Edges:
    """Return count(), cached in CACHE until the binary or the text in `work` changes."""
    key = hashlib.sha256(Path(binary).read_bytes() + (work + str(CALLGRIND)).encode())
    file = CACHE / f"{name}-{key.hexdigest()[:16]}.json"
    if not file.exists():
        edges = count()
        if not edges:
            sys.exit(f"error: callgrind counted no edges in {binary}")
        CACHE.mkdir(parents=True, exist_ok=True)
        part = file.with_suffix(f".{os.getpid()}")
        part.write_text(json.dumps(list(edges.items())))
        part.rename(file)
    return Counter({(source, target): n for (source, target), n in json.loads(file.read_text())})


def steady_edges(server: Server) -> Edges:
    """The exact edges of server.batch requests.

    Subtracting a run with one batch from a run with two leaves out the server's
    start, its warming up and its end.
    """
    def run(requests: int) -> Edges:
        with server.running([*CALLGRIND, f"--callgrind-out-file={server.folder}/cg.%p"]):
            output(*server.client(requests))
        files = list(server.folder.glob("cg.*"))
        edges = exact_edges(server.binary, files)
        for file in files:
            file.unlink()
        return edges

    return cached(server.name, server.binary, f"{server.batch} {inspect.getsource(type(server))}",
                  lambda: run(2 * server.batch) - run(server.batch))


def edges_within(text: range, shift: int, entries: Counter[str]) -> Edges:
    """Count the edges in `text`. An entry is perf script's FROM/TO/PRED/TX/ABORT/CYCLES/TYPE."""
    edges: Edges = Counter()
    for entry, count in entries.items():
        fields = entry.split("/")
        edge = int(fields[0], 16) + shift, int(fields[1], 16) + shift
        if fields[6] != "RET" and edge[0] in text and edge[1] in text:
            edges[edge] += count
    return edges


def sampled_edges(binary: str, data: Path) -> list[Edges]:
    """The edges of each process that ran the binary. Samples without a stack add nothing."""
    binary = os.path.realpath(binary)
    text, bias = text_section(binary)
    mapping = re.compile(r"MMAP2 (\d+)/\d+: \[0x(\w+)\(\w+\) @ (\w+) .*: r-xp " +
                         re.escape(binary) + "$")
    # For each process: the shift from its addresses to the file's, and its unparsed entries.
    processes: list[tuple[int, Counter[str]]] = []
    by_pid: dict[str, Counter[str]] = {}

    with subprocess.Popen([PERF, "script", "-i", str(data), "-F", "pid,brstack",
                           "--show-mmap-events"], stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout or ():
            pid, *entries = line.split()
            if "PERF_RECORD_MMAP" not in line:
                by_pid.get(pid, Counter()).update(entries)
            elif mapped := mapping.search(line):
                by_pid[mapped[1]] = Counter()
                processes.append((int(mapped[3], 16) + bias - int(mapped[2], 16),
                                  by_pid[mapped[1]]))
    if script.returncode:
        sys.exit(f"error: perf script cannot read {data}")
    return [edges_within(text, shift, counts) for shift, counts in processes]


def total(parts: Iterable[Edges]) -> Edges:
    edges: Edges = Counter()
    for part in parts:
        edges.update(part)
    return edges


def record_server(server: Server, pid: int, seconds: float) -> Edges:
    """Record the server's process `pid`, and return its edges."""
    data = server.folder / "perf.data"
    output(*RECORD_EDGES, "-o", str(data), "-p", str(pid), "--", "sleep", str(seconds))
    edges = total(sampled_edges(server.binary, data))
    data.unlink()
    return edges
