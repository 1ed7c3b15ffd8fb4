#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Record with each of nine branch filters on an emulated POWER8, and show the reports.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

FILTERS=(any_call cond any_ret ind_call 'any_call,any_ret' 'any_call,ind_call' 'cond,any_ret'
	 'cond,ind_call' 'any_call,any_ret,ind_call,cond')
dir=$BUILD/demo-power

# show COMMAND: lines of the guest's script, which print the command and run it
show() {
	printf 'echo %q\n%s\n' "\$ $1" "$1"
}

nine_runs() {
	local filter

	echo 'set -e -o pipefail'
	for filter in "${FILTERS[@]}"; do
		echo echo
		show "perf record -q -e instructions:u -c 100003 -j $filter -o $filter.data ./bhrb_workload"
		show "perf report --stdio -i $filter.data --sort symbol_from,symbol_to | grep -E '%|Symbol'"
	done
}

scripts/test/power/build.sh le
rm -rf "$dir"
mkdir -p "$dir"
cp "$BUILD/power/le/bhrb_workload" "$dir"

cat <<EOF
On POWER8, under QEMU: a loop that takes every kind of branch once. Each branch
is in a function named after its kind, and lands there too. QEMU does not count
branch-misses, so these runs sample on instructions.
EOF
scripts/guest/run.sh CPU=power8 DIR="$dir" CMD="$(nine_runs)"
echo
echo "The recordings are in ${dir#"$TOP"/}. Unpatched, POWER8 accepts only the first filter."
