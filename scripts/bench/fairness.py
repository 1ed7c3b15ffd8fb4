#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""fairness.py SERVER...: test that recordings of a real server under load are fair, as TAP."""
import math
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from statistics import mean, variance

from edges import RECORD_EDGES, Edges, record_server, steady_edges
from programs import RECORD_PLAIN, STOCK, output
from servers import SERVERS, Server, prepared

LIMIT = 1.5
# Record until the typical function has been seen this often, which makes its noise 3%.
CALLS = 1000
PLAIN_SAMPLES = 3000
MOST_ERRORS = 5
TURNS = 8
TURN_SAMPLES = 1000
# With RECORD_EDGES the software source's clock ticks 4,000 times a second. The plain
# cpu-clock recording beside it runs a little slower, so that the two do not keep step.
RECORD_LIKE_OURS = RECORD_PLAIN + ["-F", "4000"]
PLAIN_RATE = 3907
KEYS = "dso", "sym"
# Left out of time profiles: cpu-clock gives extra samples to the function in which a
# thread wakes. Its share varies from 9 to 28% between two runs of stock perf on Redis.
WAKES_IN = "[.] epoll_wait"
# Stop recording after this many seconds, even if there are still too few samples.
DEADLINE = 120

# The share of the samples in each row of perf report, and the total number of samples.
Profile = tuple[dict[str, float], int]
# By sort key, the profiles of a recording and of the plain one beside it.
Pair = dict[str, tuple[Profile, Profile]]


def verdict(passed: bool, name: str, *details: str) -> None:
    print("ok" if passed else "not ok", name)
    for line in details:
        print("   ", line, flush=True)


def functions(binary: str) -> dict[int, str]:
    """The names of the exported functions, by address. Debian strips the others."""
    lines = output("nm", "--dynamic", "--defined-only", binary).splitlines()
    return {int(address, 16): name for address, kind, name in map(str.split, lines) if kind == "T"}


def calls(edges: Edges, names: dict[int, str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (_, target), count in edges.items():
        if target in names:
            counts[names[target]] += count
    return counts


def test_counts(server: Server, pid: int, exact: Edges) -> None:
    """Exported functions that callgrind saw once a request must get similar sampled counts."""
    names = functions(server.binary)
    # How often Redis compares keys depends on a hash seed that it draws at each start.
    once = [name for name, count in calls(exact, names).items()
            if abs(count / server.batch - 1) < 0.01 and not re.match("dict.*Compare", name)]
    title = f"{server.name}: functions that run once a request are counted within {LIMIT} times"
    if len(once) < 5:
        verdict(False, title, f"callgrind found only these: {once}")
        return

    seen: Counter[str] = Counter()
    deadline = time.monotonic() + DEADLINE
    while True:
        seen += calls(record_server(server, pid, 4), names)
        once.sort(key=lambda name: seen[name])
        least, typical, most = (seen[once[i]] for i in (0, len(once) // 2, -1))
        if typical >= CALLS or most >= 3 * CALLS or not most or time.monotonic() > deadline:
            break
    verdict(0 < most <= LIMIT * least, title,
            f"{len(once)} functions, with a median of {typical} calls",
            "fewest: " + ", ".join(f"{name} {seen[name]}" for name in once[:3]),
            "most: " + ", ".join(f"{name} {seen[name]}" for name in once[-3:]))


def time_profile(key: str, *report: str) -> Profile:
    """Run the `report` command, and return its profile by `key`, leaving out WAKES_IN."""
    counts: Counter[str] = Counter()
    for line in output(*report, "--stdio", "-q", "-n", "-t", ";", "-s", "dso,sym").splitlines():
        _, count, dso, sym = map(str.strip, line.split(";", 3))
        if sym != WAKES_IN:
            counts[dso if key == "dso" else sym] += int(count)
    samples = sum(counts.values())
    return defaultdict(float, {name: count / samples for name, count in counts.items()}), samples


def record_beside_plain(server: Server, pid: int, command: list[str], samples: int) -> Pair:
    """Record with `command` and plain cpu-clock at once, so that other load affects both alike."""
    first, plain = str(server.folder / "first.data"), str(server.folder / "plain.data")
    attach = ["-p", str(pid), "--"]
    wait = f"""user_time() {{ cut -d ' ' -f 14 /proc/{pid}/stat; }}
        end=$(($(user_time) + {100 * samples // PLAIN_RATE}))
        while [ "$(user_time)" -lt $end ]; do sleep 0.1; done"""
    subprocess.run([*command, "-o", first, *attach,
                    *RECORD_PLAIN, "-F", str(PLAIN_RATE), "-o", plain, *attach,
                    "timeout", str(DEADLINE), "sh", "-c", wait], check=True)
    return {key: (time_profile(key, command[0], "report", "-i", first, "--no-branch-stack"),
                  time_profile(key, STOCK, "report", "-i", plain)) for key in KEYS}


def excess(pairs: list[Pair], key: str, name: str) -> tuple[float, float]:
    """The mean, over the pairs, of a row's share less its plain share, and that mean's variance.

    The variance is the one seen among the pairs, but at least what chance alone gives.
    """
    differences, by_chance = [], []
    for (first, _), (plain, samples) in (pair[key] for pair in pairs):
        share = (first[name] + plain[name]) / 2
        differences.append(first[name] - plain[name])
        # One more sample keeps rows that have hardly any from looking far apart.
        by_chance.append(2 * (share * (1 - share) + 1 / samples) / samples)
    seen = variance(differences) if len(pairs) > 1 else 0
    return mean(differences), max(seen, mean(by_chance)) / len(pairs)


def furthest(ours: list[Pair], stock: list[Pair], key: str) -> tuple[float, str]:
    """Find the row whose excess() differs most from stock's. Return standard errors and a text."""
    rows = []
    for name in {name for pair in ours + stock for shares, _ in pair[key] for name in shares}:
        got, noise = excess(ours, key, name)
        usual, more_noise = excess(stock, key, name) if stock else (0, 0)
        # An erratic source must not hide behind its own noise.
        noise = min(noise, 4 * more_noise) if stock else noise
        errors = abs(got - usual) / math.sqrt(noise + more_noise)
        rows.append((errors, f"furthest apart: {name} is off by {got:+.1%} of all samples" +
                     (f", and under stock perf by {usual:+.1%}" if stock else "") +
                     f": {errors:.1f} standard errors"))
    return max(rows)


def test_time(server: Server, pid: int) -> None:
    """The software source's time profile must agree with a plain cpu-clock recording's.

    On a busy machine two clocks on one thread disagree even under stock perf. So on a
    disagreement, repeat in turns with stock perf in our place, and fail only if ours is worse.
    """
    ours = [record_beside_plain(server, pid, RECORD_EDGES, PLAIN_SAMPLES)]
    stock: list[Pair] = []
    if any(furthest(ours, stock, key)[0] >= MOST_ERRORS for key in KEYS):
        ours = []
        for _ in range(TURNS):
            ours.append(record_beside_plain(server, pid, RECORD_EDGES, TURN_SAMPLES))
            stock.append(record_beside_plain(server, pid, RECORD_LIKE_OURS, TURN_SAMPLES))
    for key in KEYS:
        errors, detail = furthest(ours, stock, key)
        verdict(errors < MOST_ERRORS,
                f"{server.name}: report --no-branch-stack agrees with cpu-clock:u, by {key}",
                detail)


def main() -> None:
    if not sys.argv[1:] or set(sys.argv[1:]) - set(SERVERS):
        sys.exit(f"usage: {sys.argv[0]} {' | '.join(SERVERS)}...")
    for name in sys.argv[1:]:
        with prepared(name) as server:
            exact = steady_edges(server)
            with server.running(), server.loaded() as pid:
                test_counts(server, pid, exact)
                test_time(server, pid)


if __name__ == "__main__":
    main()
