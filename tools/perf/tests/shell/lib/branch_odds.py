# SPDX-License-Identifier: GPL-2.0
"""branch_odds.py SOURCE PERF_DATA [OPTION...]: every view gives the odds of branch_odds.c.

A compiler may turn a condition round, so either outcome may be the taken one.
"""
import json
import re
import subprocess
import sys

source, data, *options = sys.argv[1:]
failed = False


def perf(*words):
    return subprocess.check_output(["perf", *words, "-f", "-i", data, *options], text=True)


def rows(view, symbol, *more):
    return json.loads(perf("branch", view, symbol, "--json", "-q", *more))["rows"]


def check(name, found, wanted, tolerance=0.04):
    global failed
    good = len(found) == len(wanted) and all(
        abs(a - b) <= tolerance for a, b in zip(sorted(found), sorted(wanted)))
    failed |= not good
    print(f"{'ok' if good else 'not ok'} {source}: {name}")
    if not good:
        print(f"    found {found}, wanted {wanted}")


def rarer(share):
    return min(share, 1 - share)


def edge_share(symbol):
    """Of the calls of a function, those that take its conditional branch."""
    counts = {row["type"]: row["count"] for row in rows("edges", symbol)}
    return counts["COND"] / counts["RET"]


def choices(symbol):
    """The odds of each path, except certain ones, as after a jump back to a shared return."""
    return [row["odds"] for row in rows("paths", symbol) if row["odds"] < 1]


def annotated(symbol, interface):
    return [int(taken) / int(ran) for taken, ran in
            re.findall(r"taken (\d+)/(\d+)", perf("annotate", interface, symbol))]


for symbol, odds in ("one_in_four", 1 / 4), ("seven_trips", 1 / 7), ("coin_toss", 1 / 2):
    check(f"sites gives the odds in {symbol}",
          [rarer(row["taken"] / (row["taken"] + row["not_taken"]))
           for row in rows("sites", symbol, "-j", "cond")], [odds])
    arcs = [float(share) / 100 for share in
            re.findall(r'-> b\w+ \[label=" ([\d.]+)%', perf("branch", "graph", symbol))]
    check(f"graph gives the odds in {symbol}", [arc for arc in arcs if arc < 1], [odds, 1 - odds])
    for interface in "--stdio", "--stdio2":
        check(f"annotate {interface} gives the odds in {symbol}",
              [rarer(share) for share in annotated(symbol, interface)], [odds])

for symbol, odds in ("one_in_four", 1 / 4), ("coin_toss", 1 / 2):
    check(f"edges gives the odds in {symbol}", [rarer(edge_share(symbol))], [odds])
    check(f"paths gives the odds in {symbol}", choices(symbol), [odds, 1 - odds])

check("loops gives seven trips", [row["trips"] for row in rows("loops", "seven_trips")], [7], 0.4)
shares = {row["target_symbol"]: row["share"] for row in rows("targets", "three_to_one")}
check("targets splits the call 3:1", [shares["often"], -shares["seldom"]], [0.75, -0.25])
check("paths finds the two of four that run", choices("in_step"), [0.5, 0.5])
check("sites has a branch that always goes one way",
      [rarer(row["taken_share"]) for row in rows("sites", "never", "-j", "cond")], [0], 0)
sys.exit(failed)
