# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the demos, after lib.sh.

export PATH=$BUILD:$PATH PERF_PAGER=cat

# run COMMAND...: not through a pipe, to which perf record would write its recording
run() {
	printf '\n$ %s\n' "$*"
	"$@" >output </dev/null
}

# first LINES: of what the last command printed
first() {
	awk -v lines="$1" 'NF && $0 != "#" && lines-- > 0 { sub(/ +$/, ""); print }' output
}
