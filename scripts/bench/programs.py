# SPDX-License-Identifier: GPL-2.0
"""The real programs on which the software source is measured."""
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
WORKLOADS = TOP / "scripts/bench/workloads"
PERF = str(TOP / "build/perf")
STOCK = str(TOP / "build/perf-stock")
RELEASE = str(TOP / "build/perf-release")
SOFTWARE = ["record", "-B", "-N", "--branch-source=sw"]
RECORD_ALOUD = [PERF, *SOFTWARE]
RECORD = RECORD_ALOUD + ["-q"]
RECORD_PLAIN = [STOCK, "record", "-q", "-B", "-N", "-e", "cpu-clock:u"]

# Nothing that we start outlives us, even if we are killed.
TIED = ["setpriv", "--pdeathsig=TERM"]

os.environ["PYTHONHASHSEED"] = "0"


@dataclass
class Program:
    """A program that does fixed work for each request on its input, and then prints a line."""
    name: str
    binary: str
    argv: list[str]
    request: str
    # The text of its script or input file, if any. A change invalidates the cached exact counts.
    work: str = ""
    threads: int = 1


def output(*argv: str) -> str:
    return subprocess.check_output(argv, text=True).strip()


def captured(*argv: str) -> tuple[str, str]:
    """Run a command, and return its stdout and stderr. Exit if it fails."""
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {' '.join(argv)} failed. It said:\n{done.stderr}")
    return done.stdout, done.stderr


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


def arguments(seconds: float, known: list[str]) -> tuple[float, list[str]]:
    """A benchmark's command line, [SECONDS [NAME...]]. The default is every known name."""
    try:
        seconds = float(sys.argv[1]) if sys.argv[1:] else seconds
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf or set(sys.argv[2:]) - set(known):
        sys.exit(f"usage: {sys.argv[0]} [SECONDS [{' | '.join(known)}]...]")
    return seconds, sys.argv[2:] or known


def summary(said: str) -> tuple[int, int]:
    """The branches and the bursts, from what RECORD_ALOUD printed."""
    found = re.search(r"Software source: (\d+) branches in (\d+) bursts", said)
    if not found:
        sys.exit(f"error: perf record gave no summary. It said:\n{said}")
    return int(found[1]), int(found[2])


@contextmanager
def busy(program: Program) -> Iterator[int]:
    """Run the program on an endless stream of requests. Yields its pid."""
    with subprocess.Popen([*TIED, "yes", "--", program.request.removesuffix("\n")],
                          stdout=subprocess.PIPE) as requests:
        with subprocess.Popen([*TIED, *program.argv], stdin=requests.stdout,
                              stdout=subprocess.DEVNULL) as process:
            try:
                yield process.pid
            finally:
                process.kill()
                requests.kill()


def programs(scratch: Path) -> list[Program]:
    cc1 = output("gcc", "-print-prog-name=cc1")
    tools = TOP / "build/linux/tools"
    source = str(scratch / "source.i")
    output("gcc", "-E", f"-I{tools}/include", f"{tools}/lib/rbtree.c", "-o", source)
    compile_each_line = 'while read -r _; do "$@"; echo; done'

    return [
        Program("sqlite3", output("gcc", "-print-file-name=libsqlite3.so.0"), ["sqlite3"],
                (WORKLOADS / "work.sql").read_text()),
        Program("python3", "/usr/bin/python3", ["/usr/bin/python3", f"{WORKLOADS}/work.py"], "\n",
                (WORKLOADS / "work.py").read_text()),
        Program("lua", "/usr/bin/lua5.4", ["lua5.4", f"{WORKLOADS}/work.lua"], "\n",
                (WORKLOADS / "work.lua").read_text()),
        Program("cc1", cc1, ["sh", "-c", compile_each_line, "sh",
                             cc1, "-quiet", "-O2", source, "-o", "/dev/null"], "\n",
                (tools / "lib/rbtree.c").read_text()),
    ]
