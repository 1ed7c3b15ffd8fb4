# SPDX-License-Identifier: GPL-2.0
"""Generated programs, and recordings of them, for the benchmarks of reading."""
import os
import struct
import subprocess
import sys
from collections.abc import Iterable

sys.path.append(os.path.join(os.path.dirname(__file__), "../../tools/perf/tests/shell/lib"))
import brstack_data  # type: ignore  # noqa: E402

# The address of a branch, and that of its target.
Branch = tuple[int, int]
# The run-time address of each symbol.
Program = dict[str, int]


class Recording(brstack_data.Recording):  # type: ignore[misc]
    """Its entries are (source, target), without flags, which is much faster to write."""

    def entry(self, entry: Branch) -> bytes:
        return struct.pack("<QQ8x", *entry)


def function(name: str, body: str) -> str:
    return f".globl {name}\n.type {name}, @function\n{name}:\n{body}\n.size {name}, . - {name}\n"


def build(path: str, functions: Iterable[str]) -> tuple[Recording, Program]:
    """Assemble a program. Return a recording that has loaded it, and its symbols."""
    subprocess.run(["cc", "-Wl,--build-id", "-Wa,--noexecstack", "-xassembler", "-o", path, "-"],
                   input="".join(functions), text=True, check=True)
    recording = Recording("any,u")
    mapping = recording.mmap(path, build_id=True)
    return recording, {name: mapping[name] for name in mapping.symbols}
