# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the demos, after scripts/lib.sh.

export PATH=$BUILD:$PATH PERF_PAGER=cat

# run COMMAND...: show the command, and run it with its output in the file "output".
# A pipe will not do: perf record would write its recording to it.
run() {
	printf '\n$ %s\n' "$*"
	"$@" >output </dev/null
}

# first LINES: show that many lines of the last command's output, skipping blank ones
first() {
	awk -v lines="$1" 'NF && $0 != "#" && lines-- > 0 { sub(/ +$/, ""); print }' output
}
