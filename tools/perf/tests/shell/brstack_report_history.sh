#!/bin/bash
# Branch stacks: report, trip counts in the branch history
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

require "trip counts in the branch history" addr2line

# Each recording has the loop of alpha+0x40 to alpha+0x80, in another shape.
synthesize <<'EOF'
def write(name, histories, branches="any,u", spread=0):
    rec = Recording(branches, callchains=True)
    prog = rec.mmap("prog")
    for i, history in enumerate(histories):
        rec.sample([Entry(prog["alpha"] + source, prog["alpha"] + target, cycles=5)
                    if source else (0, 0) for source, target in reversed(history)],
                   ip=prog["alpha"] + 0xf0 + i * spread, callchain=[prog["main"] + 8])
    rec.write(name + ".data")

before, back, after = [(0x08, 0x10)], [(0x80, 0x40)], [(0xa0, 0xe0)]
skip, call = [(0x50, 0x60)], [(0x70, 0x2000), (0x2010, 0x75)]
seven = before + back * 6 + after
write("plain", [seven])
write("mean", [before + back * (trips - 1) + after for trips in (2, 4, 12, 10)])
write("calls", [before + (call + back) * 6 + call + after])
write("varied", [before + skip + back * 2 + skip + back * 3 + skip + back + after])
write("test_first", [before + [(0x3e, 0x78)] + back * 7 + after])
write("test_at_top", [before + back * 7 + [(0x44, 0x82)] + after])
write("nested", [before + (back * 6 + [(0x90, 0x20)]) * 2 + back * 6 + after])
write("some_cut", [seven, back * 3 + after, back * 2 + after])
write("all_cut", [back * 15 + after, before + back * 15])
write("slots", [[(0, 0)] * 8 + seven])
write("deep", [[(0x02 + i % 2, 0x06) for i in range(200)] + seven])
write("merged", [before + back * (trips - 1) + after for trips in (2, 4, 12, 10)], spread=1)
rec = Recording(callchains=True)
rec.sample([(8, 1), (9, 2), (0x50, 2), (2**64 - 4, 0x40), (4, 2**64 - 8)], callchain=[1])
rec.write("wraps.data")
write("filtered", [seven], "cond,u")
EOF

# history NAME [OPTION...]
history() {
	perf report --stdio --branch-history --no-children -i "$1.data" "${@:2}"
}

# iters NAME [OPTION...]: the distinct iter:N figures in the branch history
iters() {
	history "$@" | grep -o 'iter:[0-9]*' | sort -u | xargs
}

# trips NAME: the expected iter:N, which is 1 + the backward branch's mean count in a stack
trips() {
	count brstacksym 'from == "alpha+0x80" { print "" }' -i "$1.data" |
		awk -v n="$(perf script -F pid -i "$1.data" | wc -l)" '{ print "iter:" $1 / n + 1 }'
}

check_equal "iter is a loop's trip count" "$(trips plain)" "$(iters plain)"
check_equal "iter is the same with callers first" "$(trips plain)" "$(iters plain -g caller)"
check_equal "iter is the mean over the samples" "$(trips mean)" "$(iters mean)"
check_equal "iter counts a loop with a call in it" "$(trips calls)" "$(iters calls)"
check_equal "iter counts trips that take different paths" "$(trips varied)" "$(iters varied)"
check_equal "iter counts a loop that is entered at its test" iter:7 "$(iters test_first)"
check_equal "iter counts a loop that is left at its top" iter:7 "$(iters test_at_top)"
check_equal "iter counts nested loops" "iter:3 iter:7" "$(iters nested)"
check_equal "iter leaves out a loop that the stack cuts short" iter:7 "$(iters some_cut)"
check_match "iter is found in a stack of any depth" iter:7 "$(iters deep)"
check_equal "iter survives the merging of rows" iter:7 "$(iters merged -s srcfile)"
check_no_match "there is no iter for a loop longer than the stack" iter: "$(history all_cut)"
check_no_match "there is no iter in a filtered recording" iter: "$(history filtered)"
check "a call at the end of memory returns to no low address" history wraps

line=$(addr2line -s -e prog "$(printf %x $((0x$(nm prog | sed -n 's/ T alpha//p') + 0x80)))")
check_equal "a loop is shown once, with its figures on the backward branch" \
	"alpha $line (cycles:5 iter:7 avg_cycles:5)" "$(history plain | grep -o "alpha $line .*")"
check_match "avg_cycles is the cycles of a whole trip" 'avg_cycles:15\)' "$(history calls)"
check_equal "the branch history shows no empty slot" "$(history plain -q)" "$(history slots -q)"
check_no_match "the branch history shows no prediction that was not recorded" predicted \
	"$(history plain)"

finish
