#!/bin/bash
# Branch stacks: report, the Branch Statistics footer
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

# footer [OPTION...]
footer() {
	perf report --stdio "$@" |
		awk '/Branch Statistics/ { on = 1 }
		     on && /%/ && !/CROSS|_[FB]WD/ { print $1, $2 }' |
		sort
}

shares() {
	count brstack 'type != "(null)" { print type }' | awk '
		{ n[$2] = $1; total += $1 }
		END { for (type in n) printf "%s: %.1f%%\n", type, 100 * n[type] / total }' | sort
}

mixed_recording perf.data
check_equal "report's footer has each type's share of all branches" "$(shares)" "$(footer)"
check_equal "report's footer does not depend on the sort keys" "$(shares)" "$(footer -s comm)"

synthesize <<'EOF'
rec = Recording("any,u,save_type")
alpha = rec.mmap("prog")["alpha"]
rec.sample([Entry(alpha, alpha + 8, type="EXTEND_ABI", new_type=n) for n in (0, 1, 1, 8, 15)])
rec.write("perf.data")
EOF
check_equal "report's footer counts extended types, but no unknown ones" "$(shares)" "$(footer)"

finish
