#!/bin/bash
# Branch stacks: report, selecting branches
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

mixed_recording perf.data

beta='fn(from) == "beta" || fn(to) == "beta"'
check_equal "report --symbols keeps the branches from or to a function" \
	"$(count brstacksym "$beta { print fn(from), fn(to) }")" \
	"$(rows symbol_from,symbol_to --symbols beta)"
check_equal "report --symbols counts only those, in a row that could hold others" \
	"$(count brstacksym "$beta { print fn(to) }")" "$(rows symbol --symbols beta)"
check_equal "report --dsos keeps the branches from or to an object" \
	"$(count brstacksym '(from to) ~ /delta|epsilon/ { print fn(from), fn(to) }')" \
	"$(rows symbol_from,symbol_to --dsos libone.so)"
check_equal "report --comms counts one command's share of a row" \
	"$(count brstacksym 'comm == "second" { print fn(from) }')" \
	"$(rows symbol_from --comms second)"
check_equal "report --pid counts one process's share of a row" \
	"$(count brstacksym 'pid == 100 { print fn(from) }')" "$(rows symbol_from --pid 100)"
check_equal "report -H --symbols shows the same branches" \
	"$(count brstacksym "$beta { print comm }")" \
	"$(perf report --stdio -q -n -H -s comm,cycles --symbols beta |
		awk '/first|second/ { print $2, $3 }' | sort)"

selected=$(count brstacksym "$beta { print \"\" }")
all=$(count brstacksym '{ print "" }')
check_match "report --symbols gives shares of all branches" \
	"$(awk "BEGIN { printf \" %.2f%%\", 100 * $selected / $all }")" \
	"$(perf report --stdio -q -s socket --symbols beta)"
check_match "report --symbols --percentage relative gives shares of those selected" \
	' 100.00%' "$(perf report --stdio -q -s socket --symbols beta --percentage relative)"
check_match "report says so when no branch is selected" 'No branch .* passes' \
	"$(perf report --stdio --symbols main 2>&1)"

synthesize <<'EOF'
rec = Recording()
prog = rec.mmap("prog")
rec.sample([(prog["alpha"], prog["beta"]), (prog["beta"], 0x1000)], ip=0x1000)
rec.write("perf.data")
EOF
check_equal "report -U keeps a resolved branch of an unresolved sample" \
	"$(count brstacksym '(from to) !~ /unknown/ { print fn(from) }')" "$(rows symbol_from -U)"

finish
