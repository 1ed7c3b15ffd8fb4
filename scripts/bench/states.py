#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write an x86 state machine, and a recording of it.

    states.py PROGRAM RECORDING STATES

Each state goes on to the next or jumps to a random one, so the loops are
irreducible and nest deeply. The recording has 32 entries for each state.
"""
import random
import subprocess
import sys
from collections.abc import Iterator

import synthetic
from synthetic import Branch, Program

# In bytes, from the start of a state.
JNE_AT, JMP_AT = 2, 8


def history(program: Program, other: list[int], length: int) -> Iterator[Branch]:
    state = 0
    for _ in range(length):
        at = program[f"state{state}"]
        if random.random() < 0.5:
            at, state = at + JNE_AT, other[state]
        else:
            at, state = at + JMP_AT, (state + 1) % len(other)
        yield at, program[f"state{state}"]


def main(path: str, output: str, states: int) -> None:
    random.seed(1)
    other = random.sample(range(states), states)
    # The state labels are stripped once their addresses are known, leaving one function.
    body = "".join(f"state{state}: test $1, %al; {{disp32}} jne state{other[state]};"
                   f"jmp state{(state + 1) % states}\n" for state in range(states))
    recording, program = synthetic.build(path, [synthetic.function("main", body)])
    subprocess.run(["strip", "--wildcard", "--strip-symbol=state*", path], check=True)
    recording.trace(list(history(program, other, 32 * states)), depth=32)
    recording.write(output)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
