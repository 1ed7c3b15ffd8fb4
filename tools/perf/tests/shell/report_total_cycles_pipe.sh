#!/bin/bash
# Branch stacks: report --total-cycles reads a pipe
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "prog"), rounds=40, cycles=True))
rec.write("perf.data")
rec.write("pipe.data", pipe=True)
EOF

for option in "" -b; do
	check_equal "report --total-cycles${option:+ $option} lists the blocks of piped input" \
		"$(counted blocks perf.data prog work | sort)" \
		"$(perf report -i - --stdio --total-cycles $option < <(cat pipe.data) | blocks)"
done

check_equal "report --branch-history has the same counts from a pipe" \
	"$(perf report -i perf.data --stdio --branch-history | grep -o '(cycles:.*)')" \
	"$(perf report -i - --stdio --branch-history < <(cat pipe.data) | grep -o '(cycles:.*)')"

finish
