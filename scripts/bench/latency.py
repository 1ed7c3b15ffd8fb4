#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""latency.py [SECONDS [CLIENTS...]]: the latency of Redis's GET, with and without recording.

redis-benchmark runs for about two seconds at a time: alone, under stock perf, and
under the software source at default settings, in random order, for SECONDS in all.
Each figure is the median over those runs, except "longest", which is their maximum.
"""
import csv
import random
import statistics

from programs import RECORD_ALOUD, RECORD_PLAIN, arguments, captured, scratch_folder, summary
from servers import Redis

RUN_SECONDS = 2
SOFTWARE = "-j any,u"
RECORDERS: dict[str, list[str]] = {
    "nothing": [],
    "stock cpu-clock:u": RECORD_PLAIN,
    SOFTWARE: RECORD_ALOUD + ["-j", "any,u"],
}


def run(redis: Redis, recorder: str, requests: int, clients: int) -> dict[str, float]:
    """redis-benchmark's figures by their names, and the number of bursts."""
    prefix = RECORDERS[recorder]
    if prefix:
        prefix = [*prefix, "-o", f"{redis.folder}/perf.data", "-p", str(redis.process.pid), "--"]
    table, said = captured(*prefix, *redis.client(requests, clients))
    row, = csv.DictReader(table.splitlines())
    figures = {name: float(value) for name, value in row.items() if name != "test"}
    return figures | {"bursts": summary(said)[1] if recorder == SOFTWARE else 0}


def measure(redis: Redis, clients: int, seconds: float) -> None:
    requests = int(RUN_SECONDS * run(redis, "nothing", 50_000, clients)["rps"])
    runs: dict[str, list[dict[str, float]]] = {recorder: [] for recorder in RECORDERS}

    for _ in range(max(1, round(seconds / RUN_SECONDS / len(RECORDERS)))):
        for recorder in random.sample(list(RECORDERS), len(RECORDERS)):
            runs[recorder].append(run(redis, recorder, requests, clients))

    for recorder, results in runs.items():
        median = {name: statistics.median(result[name] for result in results)
                  for name in results[0]}
        longest = max(result["max_latency_ms"] for result in results)
        print(f"{clients:7}  {recorder:18}{median['p50_latency_ms']:8.3f}"
              f"{median['p99_latency_ms']:8.3f}{longest:9.3f}{median['rps']:12,.0f}"
              f"{median['bursts'] * median['rps'] / requests:10.0f}", flush=True)


def main() -> None:
    seconds, clients = arguments(42, ["1", "50"])
    print("Milliseconds for a GET from Redis")
    print(f"{'clients':9}{'recorded by':18}{'median':>8}{'99%':>8}{'longest':>9}"
          f"{'requests/s':>12}{'bursts/s':>10}")
    with scratch_folder() as folder:
        redis = Redis(folder)
        with redis.running():
            for count in clients:
                measure(redis, int(count), seconds)


if __name__ == "__main__":
    main()
