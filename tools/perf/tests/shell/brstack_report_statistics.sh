#!/bin/bash
# Branch stacks: report, the Branch Statistics footer
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

synthesize <<'EOF'
rec = Recording("any,u,save_type")
alpha = rec.mmap("prog")["alpha"]
rec.sample([Entry(alpha + n, alpha + 32, type="EXTEND_ABI", new_type=n) for n in (0, 1, 1, 8, 15)])
rec.write("perf.data")
EOF
check_equal "report's footer counts extended types, but no unknown ones" "$(shares)" \
	"$(footer -s addr_from)"

finish
