#!/bin/bash
# Branch stacks: a block that cannot have run gets no IPC
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
rec = Recording(arch="x86_64")
at = load(rec, "prog")
rec.trace(history(at, rounds=40, cycles=True))
# From the top of work() to its last jump in one cycle, past a return.
rec.sample([Entry(at["L_last"], at["L_body"], cycles=1), Entry(at["L_call"], at["work"], cycles=1)])
rec.write("perf.data")
EOF

check_equal "annotate gives no IPC to an impossible block" \
	"$(counted ipc perf.data prog work)" "$(perf annotate -i perf.data --stdio2 work | ipc)"
check_equal "report --total-cycles lists no impossible block, and keeps its cycles" \
	"$(counted blocks perf.data prog work | sort)" \
	"$(perf report -i perf.data --stdio --total-cycles | blocks)"

finish
