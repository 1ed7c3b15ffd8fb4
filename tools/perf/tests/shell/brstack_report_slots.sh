#!/bin/bash
# Branch stacks: report, empty slots and weights
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

synthesize <<'EOF'
rec = Recording()
prog = rec.mmap("prog")
alpha, beta = prog["alpha"], prog["beta"]
for cycles in range(1, 5):
    rec.sample([Entry(alpha, beta, cycles=100), Entry(beta, alpha, cycles=cycles),
                Entry(beta, alpha, cycles=7), Entry(beta, 0, cycles=5)] + [(0, 0)] * 12)
rec.write("perf.data")
EOF

used='from != "0x0" || to != "0x0"'
check_equal "report counts no empty slot, and keeps a branch with no target" \
	"$(count brstack "$used { print comm }")" "$(rows comm)"
check_match "report's total counts no empty slot" \
	"^# Event count .*: $(count brstack "$used { print \"\" }")\$" "$(perf report --stdio)"
check_equal "report weighs each branch by its own cycles" \
	"$(count brstack "$used { print cycles }")" "$(rows local_weight)"

name="report counts no empty slot of a real recording"
real=${BRANCH_CORPUS-}/perf.data.branch-4.14
if [ -f "$real" ]; then
	check_equal "$name" "$(count brstack "$used { print comm }" -f -i "$real")" \
		"$(rows comm -f -i "$real" 2>/dev/null)"
else
	skip "$name" "BRANCH_CORPUS does not hold ${real##*/}"
fi

finish
