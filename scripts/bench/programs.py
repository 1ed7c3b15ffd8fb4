# SPDX-License-Identifier: GPL-2.0
"""The real programs on which the software source is measured."""
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
WORKLOADS = TOP / "scripts/bench/workloads"
PERF = str(TOP / "build/perf")
RECORD = [PERF, "record", "-q", "-B", "-N", "--branch-source=sw"]

os.environ["PYTHONHASHSEED"] = "0"


@dataclass
class Program:
    """It answers each request on its input with a line, having done a fixed amount of work."""
    name: str
    binary: str
    argv: list[str]
    request: str


def output(*argv: str) -> str:
    return subprocess.check_output(argv, text=True).strip()


def programs(scratch: Path) -> list[Program]:
    cc1 = output("gcc", "-print-prog-name=cc1")
    tools = TOP / "build/linux/tools"
    source = str(scratch / "source.i")
    output("gcc", "-E", f"-I{tools}/include", f"{tools}/lib/rbtree.c", "-o", source)
    compile_each_line = 'while read -r _; do "$@"; echo; done'

    return [
        Program("sqlite3", output("gcc", "-print-file-name=libsqlite3.so.0"), ["sqlite3"],
                (WORKLOADS / "work.sql").read_text()),
        Program("python3", "/usr/bin/python3", ["/usr/bin/python3", f"{WORKLOADS}/work.py"], "\n"),
        Program("lua", "/usr/bin/lua5.4", ["lua5.4", f"{WORKLOADS}/work.lua"], "\n"),
        Program("cc1", cc1, ["sh", "-c", compile_each_line, "sh",
                             cc1, "-quiet", "-O2", source, "-o", "/dev/null"], "\n"),
    ]
