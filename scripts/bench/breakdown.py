#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""breakdown.py [SECONDS [PROGRAM...]]: where the CPU time of a visit goes.

Stock perf samples the tracer and the engine, with call chains, and each sample goes
to the first part below that names one of its functions. Sampling them makes them
about a tenth slower. It needs root, for the kernel's functions.
"""
import re
from collections import Counter
from pathlib import Path

from programs import (RECORD_ALOUD, STOCK, arguments, busy, captured, output, programs,
                      scratch_folder, summary)

PERIOD_US = 100
# The visited thread is stopped throughout a part marked "+", and for some of one marked "~".
PARTS = {
    "Comparing kept pages": "runahead__confirm|ra_shadow__confirm",
    "Making samples": "sampler__|burst__finish",
    "Prefaulting": "prefault|madvise",
    "+Asking for mappings": "ra_mappings__|ra_tracee__mapping",
    "+Reading pages": "pread|ra_tracee__|ra_kept",
    "+Translating": "ra_block__translate|ra_memo__|ra_form__|ra_emit__|Zydis",
    "+Translated code": "translated code|ra_cpu__run|ra_op__interpret",
    "+Finding blocks and pages": "ra_cache__|ra_shadow__|burst__run|runahead__",
    "~Messages": "branch-engine|sendmsg|sendto|recvfrom",
    "~ptrace and waiting": "ptrace|waitid",
    "Files of /proc": "proc_|openat|stat|seq_read|sys_close",
    "The timer, and the rest": "",
}


def measure(pid: int, seconds: float, scratch: Path) -> dict[str, float]:
    """Each part's microseconds for one burst."""
    profile = str(scratch / "profile.data")
    _, said = captured(STOCK, "record", "-q", "-B", "-N", "-g", "-m", "16M", "-e", "cpu-clock",
                       "-c", str(1000 * PERIOD_US), "-o", profile, "--",
                       *RECORD_ALOUD, "-j", "any,u", "-o", f"{scratch}/perf.data",
                       "-p", str(pid), "--", "sleep", str(seconds))
    samples = output(STOCK, "script", "-i", profile, "-F", "comm,ip,sym,dso",
                     "--comms", "branch-tracer,branch-engine").split("\n\n")
    parts = Counter(next(part for part, names in PARTS.items() if re.search(names, sample))
                    for sample in samples)
    return {part: parts[part] * PERIOD_US / summary(said)[1] for part in PARTS}


def main() -> None:
    with scratch_folder() as scratch:
        known = {program.name: program for program in programs(scratch)}
        seconds, names = arguments(20, list(known))
        columns = []
        for name in names:
            with busy(known[name]) as pid:
                columns.append(measure(pid, seconds, scratch))

    print(f"Microseconds a burst, over {seconds:g} s. The thread is held: + throughout, ~ partly")
    print(f"{'':34}" + "".join(f"{name:>9}" for name in names))
    for part in sorted(PARTS, key=lambda part: "~+".find(part[0]), reverse=True):
        print(f"{part:34}" + "".join(f"{column[part]:9.0f}" for column in columns))


if __name__ == "__main__":
    main()
