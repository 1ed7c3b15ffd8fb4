# SPDX-License-Identifier: GPL-2.0
"""Made-up branches for annotate_model.S, and figures counted from "perf script".

    annotate_model.py FIGURE PERF_DATA PROGRAM FUNCTION

prints what annotate should say, one instruction a line. The FIGUREs are the
methods of Count. They rest only on "perf script" and binutils, not on annotate.
"""
import collections
import os
import re
import subprocess
import sys

from brstack_data import Entry, Mapping

Branch = collections.namedtuple("Branch", "source target flag cycles")


def load(rec, program, **where):
    """Map the program into a Recording, and return a Mapping that has its labels."""
    return rec.mmap(program + ".labels", **{"name": os.path.abspath(program), **where})


def history(at, rounds=100, skip_every=4, flags=True, cycles=False):
    """The taken branches of that many rounds, oldest first."""
    entries = []

    def take(source, target, kind, took, missed=False):
        entries.append(Entry(at[source], at[target], type=kind, cycles=took * cycles,
                             mispred=flags and missed, predicted=flags and not missed))

    for n in range(rounds):
        skips = n % skip_every == 0
        callee = "rarely" if n % 4 == 1 else "often"
        take("L_call", "work", "CALL", 1)
        if skips:
            take("L_skip", "L_join", "COND", 2, missed=n % 5 == 0)
        take("L_again", "L_body", "COND", 10 if skips else 20)
        for _ in range(5):
            take("L_again", "L_body", "COND", 3)
        take("L_ret", "L_back", "RET", 8)
        take("L_ind", callee, "IND_CALL", 5, missed=callee == "rarely")
        take(callee, "L_next", "RET", 1)
        take("L_loop", "L_call", "COND", 4)
    return entries


def output(*command):
    return subprocess.check_output(command, text=True).splitlines()


class Count:
    """What a recording says about one function, by the addresses that objdump shows."""

    def __init__(self, data, program, function):
        objdump = os.environ.get("OBJDUMP", "objdump")
        listing = output(objdump, "--no-show-raw-insn", "--disassemble=" + function, program)
        self.code = {int(m[1], 16): m[2] for line in listing
                     if (m := re.match(r" *([0-9a-f]+):\t(.*)", line))}
        self.stacks = list(self.read(data, program))
        self.entries = [entry for stack in self.stacks for entry in stack]
        self.runs = [(older.target, newer) for stack in self.stacks
                     for newer, older in zip(stack, stack[1:])
                     if self.is_possible(older.target, newer.source)]

    @staticmethod
    def read(data, program):
        (offset, address, _), = Mapping(program, 0).code
        path = os.path.abspath(program)
        shift = {}

        def resolve(pid, at):
            return next((at - delta for (owner, span), delta in shift.items()
                         if owner == pid and at in span), None)

        for line in output("perf", "script", "-i", data, "-F", "pid,brstack",
                           "--show-mmap-events"):
            pid = line.split()[0]
            if m := re.search(r"\[(\w+)\((\w+)\) @ (\w+) .*x. (.*)", line):
                start, size, pgoff = (int(n, 16) for n in m.group(1, 2, 3))
                if m[4] == path:
                    shift[pid, range(start, start + size)] = start - pgoff + offset - address
                continue
            yield [Branch(resolve(pid, int(source, 16)), resolve(pid, int(target, 16)),
                          flag, int(cycles)) for source, target, flag, cycles in
                   re.findall(r"(0x\w+)/(0x\w+)/(.)N?/././(\d+)", line)]

    def is_possible(self, start, end):
        return (start in self.code and end in self.code and start <= end and
                not any(re.match(r"(ret|jmp|call|b|bl|blr|bctrl?)(\s|$)", self.code[at])
                        for at in self.code if start <= at < end))

    def passes(self, at):
        return sum(start <= at <= end.source for start, end in self.runs)

    def hits(self):
        """How many entries start or end at each instruction."""
        for at in self.code:
            if n := sum((e.source == at) + (e.target == at) for e in self.entries):
                print(f"{at:x} {n}")

    def marks(self):
        """The +N%, -N% and (p:N%) of --stdio."""
        for at, marks in self.all_marks():
            print(f"{at:x} {marks}")

    def all_marks(self):
        ends = sorted({end.source for _, end in self.runs})
        for at in self.code:
            marks = []
            flags = [end.flag for _, end in self.runs if end.source == at]
            if entered := sum(start == at for start, _ in self.runs):
                branch = next(end for end in ends if end >= at)
                marks.append(f"+{100 * entered / self.passes(branch):.2f}%")
            if flags:
                marks.append(f"-{100 * len(flags) / self.passes(at):.2f}%")
            flags = [entry.flag for entry in self.entries if entry.source == at] if flags else []
            if known := len(flags) - flags.count("-"):
                marks.append(f"(p:{100 * flags.count('P') / known:.2f}%)")
            if marks:
                yield at, " ".join(marks)

    def ipc(self):
        """Instructions over cycles, for the runs that end at each branch."""
        for at in self.code:
            runs = [(start, end) for start, end in self.runs if end.source == at and end.cycles]
            if runs:
                length = sum(start <= insn <= at for start, _ in runs for insn in self.code)
                print(f"{at:x} {length / sum(end.cycles for _, end in runs):.2f}")

    def blocks(self):
        """The cycles of each block, by offsets in the function; "?" for those left over."""
        first = min(self.code)
        cycles = collections.Counter()
        for entry in self.entries:
            if entry.source in self.code:
                cycles["?", entry.source] += entry.cycles
        for start, end in self.runs:
            cycles[start - first, end.source] += end.cycles
            cycles["?", end.source] -= end.cycles
        for (start, end), total in cycles.items():
            if total:
                print(f"{start} {end - first} {total}")


if __name__ == "__main__":
    getattr(Count(*sys.argv[2:]), sys.argv[1])()
