# SPDX-License-Identifier: GPL-2.0
"""Check perf branch's error margins against how much its figures vary between recordings.

The recordings are synthetic. Each burst falls in one of three functions, and has odds of
its own there, so that the entries of a burst are far from independent.
"""
import json
import random
import statistics
import subprocess
import sys
from collections import defaultdict

from brstack_data import Entry, Recording

RECORDINGS, BURSTS, TRIPS = 40, 150, 30
FUNCTIONS = {0x1000: 5, 0x2000: 3, 0x3000: 2}
failed = False


def check(name, good, found):
    global failed
    failed |= not good
    print(f"ok {name}" if good else f"not ok {name}\n    found {found}")


def trip(at, odds):
    """Yield one trip round a loop that has a conditional branch and an indirect call."""
    if random.random() < odds:
        yield Entry(at + 0x10, at + 0x20, type="COND")
    callee = at + (0x100 if random.random() < odds else 0x200)
    yield Entry(at + 0x30, callee, type="IND_CALL")
    yield Entry(callee + 8, at + 0x32, type="RET")
    yield Entry(at + 0x40, at, type="UNCOND")


def write(path, first_odds=0.5, bursts=BURSTS, software=True, drift=0.25):
    recording = Recording("any,u,save_type", software=software, arch="x86_64")
    recording.comm("imagined")
    for at in random.choices(list(FUNCTIONS), FUNCTIONS.values(), k=bursts):
        odds = (first_odds if at == 0x1000 else 0.5) + random.uniform(-drift, drift)
        history = [entry for _ in range(TRIPS) for entry in trip(at, odds)]
        if software:
            recording.sample(period=1000000)
        recording.trace(history, 32 if software else len(history))
    recording.write(path)
    return path


def branch(*words):
    return json.loads(subprocess.check_output(["perf", "branch", *words, "-f", "-q", "--json"]))


def check_errors(files, source, view, field):
    """The stated error, a 95% interval, must be about twice the field's standard deviation."""
    rows = defaultdict(list)
    for file in files:
        for row in branch(view, "-i", file)["rows"]:
            rows[row["address"], row.get("target_address"), row.get("path")].append(row)
    ratios = [statistics.mean(row[field + "_error"] for row in same) /
              statistics.stdev(row[field] for row in same)
              for same in rows.values() if len({row[field] for row in same}) > len(files) / 2]
    check(f"{view} gives the error of {field}, in {source}",
          ratios and 1.6 < statistics.mean(ratios) < 2.7 and 1.3 < min(ratios), ratios)


def changed(old, new):
    return [row["address"] for row in branch("diff", old, new)["rows"] if row["significant"]]


random.seed(1)
for source, software in ("bursts", True), ("hardware samples", False):
    files = [write(f"{software}{i}.data", software=software) for i in range(RECORDINGS)]
    totals = branch("-i", files[0])["recordings"][0]
    check(f"the observations are the {source}",
          (totals["observations"], totals["bursts"]) == (BURSTS, BURSTS * software), totals)
    for view in "sites", "edges", "targets", "loops", "paths":
        check_errors(files, source, view, "share")
    check_errors(files, source, "sites", "taken_share")
    check_errors(files, source, "paths", "odds")
    alarms = [pair for pair in zip(files[::2], files[1::2]) if changed(*pair)]
    check(f"diff takes no chance for change, in {source}", len(alarms) <= 1, alarms)

alarms = [file for file in files[:20] if changed(file, write("few.data", bursts=3))]
check("nor does it beside a recording of three bursts", len(alarms) <= 1, alarms)

found = [changed(*(write(f"{odds}.data", odds, 2 * BURSTS, drift=0.05) for odds in (0.5, 0.6)))
         for _ in range(10)]
# The callees' returns change their shares with the odds of the call.
check("diff finds the two branches whose odds went from 50% to 60%, and no other",
      all(set(addresses) - {"1108", "1208"} == {"1010", "1030"} for addresses in found), found)

row = branch("-i", write("one.data", bursts=1))["rows"][0]
check("one burst gives no error", row["share"] and row["share_error"] is None, row)

found = changed(write("short.data", 0.1, 30, drift=0.05), write("long.data", 0.9, 300, drift=0.05))
check("diff finds a change between a short recording and a long one", "1010" in found, found)

# Three bursts of four stacks in each of two threads, whose stacks and ticks alternate.
recording = Recording(software=True)
for stack in range(12):
    for pid in 100, 200:
        recording.sample(pid=pid, period=1000000)
        recording.sample([(0x1040, 0x1000)], pid=pid, starts_burst=not stack % 4)
recording.write("threads.data")
totals = branch("-i", "threads.data")["recordings"][0]
check("the bursts of two threads are told apart", totals["bursts"] == 6, totals)

# Older recordings have no time samples, and a burst's stacks are one nanosecond apart.
recording = Recording(software=True)
for stack in range(12):
    recording.time -= 999 if stack % 4 else 0
    recording.sample([(0x1040, 0x1000)], period=5000)
recording.write("older.data")
totals = branch("-i", "older.data")["recordings"][0]
check("so are those of a recording without time samples", totals["bursts"] == 3, totals)
sys.exit(failed)
