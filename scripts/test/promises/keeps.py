#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""keeps.py OLD NEW: does the output NEW keep all that is in OLD?

By the end of OLD's name, NEW may have more:

    .csv    fields after the old ones
    .json   keys after the old ones, and other notes
    .lines  lines, and words at the end of a line

Any other must be the same.
"""

import json
import sys
from pathlib import Path


def keeps_json(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return list(new)[:len(old)] == list(old) and all(
            keeps_json(old[key], new[key]) for key in old if key != "notes")
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(keeps_json, old, new))
    return old == new


def keeps(kind: str, old: str, new: str) -> bool:
    was, now = old.splitlines(), new.splitlines()
    if kind == ".json":
        return keeps_json(json.loads(old), json.loads(new))
    if kind == ".csv":
        return len(was) == len(now) and all(
            f"{b},".startswith(f"{a},") for a, b in zip(was, now))
    if kind == ".lines":
        rest = iter(now)
        return all(any(f"{b} ".startswith(f"{a} ") for b in rest) for a in was)
    return old == new


if __name__ == "__main__":
    before, after = map(Path, sys.argv[1:])
    sys.exit(not keeps(before.suffix, before.read_text(), after.read_text()))
