# SPDX-License-Identifier: GPL-2.0
"""C programs whose trip counts are known, and their exact histories of branches."""
import random
import re
import subprocess

from brstack_data import Recording

PRELUDE = """
#define OPAQUE __attribute__((noinline))
volatile int sink, trips[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
volatile unsigned int seed = 1;
OPAQUE void f(void) { sink++; }
OPAQUE void g(void) { sink--; }
OPAQUE unsigned int toss(void) { return (seed = seed * 1103515245 + 12345) >> 16; }
int main(void);
void _start(void) { main(); __asm__("syscall" : : "a"(60), "D"(0)); }
"""
LOOPS = ("for (int i{0} = 0, n{0} = trips[{0}]; i{0} < n{0}; i{0}++) {{ {1} }}",
         "{{ int i{0} = trips[{0}]; do {{ {1} }} while (--i{0}); }}",
         "{{ int i{0} = trips[{0}]; while (i{0}--) {{ {1} }} }}")
PLAIN = ("f();", "if (toss() % 4 == 0) f(); else g();", "if (toss() & 1) g();",
         "if (__builtin_expect(toss() % 8 == 0, 0)) { f(); g(); }")


def statements(rng, unused, depth):
    """Return random C with nested loops. A call comes first, so no two loops share a header."""
    text = "g();"
    for _ in range(rng.randint(1, 2)):
        if unused and depth < 2 and (not depth or rng.random() < 0.6):
            trips = unused.pop()
            text += rng.choice(LOOPS).format(trips, statements(rng, unused, depth + 1))
        text += rng.choice(PLAIN)
    return text


def random_program(seed, functions):
    """The source, and a line "FUNCTION TRIPS" for each loop."""
    rng = random.Random(seed)
    source, loops = PRELUDE, []
    for n in range(functions):
        unused = rng.sample(range(3, 8), 5)
        body = statements(rng, unused, 0)
        source += f"OPAQUE void case{n}(void) {{ {body} sink++; }}\n"
        loops += [f"case{n} {trips}" for trips in set(range(3, 8)) - set(unused)]
    calls = "".join(f"case{n}();" for n in range(functions))
    return source + f"int main(void) {{ {calls * 2} return 0; }}\n", loops


def history(program):
    """Single-step the program, and return its taken branches, oldest first."""
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", program], text=True)
    code = [int(address, 16) for address in re.findall(r"^ *(\w+):\t", listing, re.M)]
    after = dict(zip(code, code[1:]))
    steps = [int(step, 16) for step in subprocess.check_output(["./single_step", program]).split()]
    return [(at, to) for at, to in zip(steps, steps[1:]) if after.get(at) != to]


def write(path, program, entries, name=None, callchains=False, depth=32):
    """Write the entries as stacks that overlap by one, so that each run is in exactly one."""
    rec = Recording(callchains=callchains)
    rec.mmap(program, name=name)
    for at in range(0, len(entries) - 1, depth - 1):
        rec.sample(entries[at:at + depth][::-1])
    rec.write(path)
