#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the tests of bad input, of report and script, and of the software source
# under ASan and UBSan.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

scratch=$(mktemp -d)
findings=$(mktemp -d)
trap 'rm -rf "$scratch" "$findings"' EXIT
# Some tests run perf as nobody.
chmod 1777 "$findings"
ln -s "$BUILD/perf-sanitize" "$scratch/perf"

export PATH=$scratch:$PATH PERF_CONFIG=$scratch/config
printf '[buildid]\n\tdir = %s\n' "$scratch/debug" >"$PERF_CONFIG"
# Findings go to files, since the tests hide some of perf's messages. perf
# leaves much for exit() to free, so leaks are not looked for.
export ASAN_OPTIONS=detect_leaks=0:log_path=$findings/finding
export UBSAN_OPTIONS=print_stacktrace=1:log_path=$findings/finding

# check NAME COMMAND...
check() {
	local name="$1 passes, and ASan and UBSan find nothing" failed=

	"${@:2}" >"$scratch/output" 2>&1 || failed=1
	# ASan does not know the stack that clone() gives the tracer, and says so as that exits.
	find "$findings" -type f -exec \
		sed -i '/ASan is ignoring requested __asan_handle_no_return/,+2d' {} +
	find "$findings" -type f -empty -delete
	if [ -z "$failed" ] && ! compgen -G "$findings/finding.*" >/dev/null; then
		echo "ok $name"
		return
	fi
	echo "not ok $name"
	{ sed '/^ok/d' "$scratch/output"; find "$findings" -name 'finding.*' -exec cat {} +; } |
		sed -n '1,60s/^/    /p'
	rm -f "$findings"/finding.*
}

# perf_test DESCRIPTION: "perf test" takes only a number for a whole suite, and always succeeds
perf_test() {
	perf test list 2>&1 | sed -n "s/^ *\([0-9]*\): $1.*/\1/p" | xargs -r perf test -v 2>&1 |
		awk '{ print } /: Ok$/ { ok++ } /: (FAILED|Skip)/ { bad++ } END { exit bad || !ok }'
}

for name in brstack_{bad_input,filter} branch_{inputs,loops,views} \
	brstack_report_{addresses,flags,hierarchy,history,select,slots,statistics,repeats} \
	record_sw_{changes,filters,unnoticed}; do
	check "$name.sh" "$TREE/tools/perf/tests/shell/$name.sh"
done

for name in "run-ahead "{"against single-stepping","against the CPU","on awkward","on random"} \
	"software source, pacing" "the loops of a flow graph"; do
	check "perf test \"$name\"" perf_test "Branch stacks: $name"
done
