#!/bin/bash
# Branch stacks: cycles go to the block that took them
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "prog"), rounds=40, cycles=True))
rec.write("perf.data")
EOF

listing=$(perf annotate -i perf.data --stdio2 work)
check_equal "a branch's IPC is that of all the blocks that end at it" \
	"$(counted ipc perf.data prog work)" "$(ipc <<<"$listing")"
# Of the twelve instructions, the two at L_cold never run.
check_match "IPC coverage counts the instructions that ran" 'IPC Coverage: 83.3%' "$listing"

check_equal "report --total-cycles has a row for each block, with its own cycles" \
	"$(counted blocks perf.data prog work | sort)" \
	"$(perf report -i perf.data --stdio --total-cycles | blocks)"

finish
