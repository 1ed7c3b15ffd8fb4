#!/bin/bash
# Branch stacks: perf branch on stacks that are made from a trace
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

# Five rounds of annotate_model.S. The first and the last skip two instructions.
build_model prog
record_model <<'EOF'
from brstack_trace import Trace, conditionals, indirect, start
rec = Trace()
at = load(rec, "prog")
trace = start(at["driver"])
for n in range(5):
    trace += conditionals(n % 4 == 0, False, *[True] * 6, False) + indirect(at["L_back"])
    trace += indirect(at["often"]) + indirect(at["L_next"]) + conditionals(True)
rec.packets(trace)
rec.write("perf.data")
EOF

# One sample, after the 32 + 3 * 34 instructions of four rounds.
itrace=--itrace=i134il64
if [ -z "$(perf script $itrace -F ip 2>/dev/null)" ]; then
	skip "perf branch reads a trace" "perf cannot decode Intel PT"
	finish
fi

# fields VIEW FIELD...: those fields of the view's rows for work(), sorted, on one line
fields() {
	perf branch "$1" $itrace --symbols work --csv -q | python3 -c 'import csv, sys
for row in csv.DictReader(sys.stdin):
    print(*(row[field] for field in sys.argv[1:]))' "${@:2}" | sort -n | paste -sd ,
}

check_match "perf branch says that a trace needs --itrace" --itrace= "$(perf branch 2>&1)"
check_equal "perf branch --itrace counts taken and not taken" "0 4,1 3,4 0,24 4" \
	"$(fields sites taken not_taken)"
check_equal "perf branch --itrace counts a loop's trips" 7.0000 "$(fields loops trips)"

finish
