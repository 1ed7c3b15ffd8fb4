#!/bin/bash
# Branch stacks: report --total-cycles averages add up
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "prog"), cycles=True))
rec.write("perf.data")
EOF

check_equal "the Avg Cycles% of all blocks add up to 100" 100 \
	"$(perf report -i perf.data --stdio --total-cycles |
		awk '/ -> / { sum += $3 } END { printf "%.0f\n", sum }')"
check_equal "--symbols leaves only that function's blocks" \
	"$(perf report -i perf.data --stdio --total-cycles | grep -c ' -> work+')" \
	"$(perf report -i perf.data --stdio --total-cycles --symbols work | grep -c '\] .*prog$')"

finish
