#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the tests of bad input, and of report and script, under ASan and UBSan.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$BUILD/perf-sanitize" "$scratch/perf"

export PATH=$scratch:$PATH PERF_CONFIG=$scratch/config
printf '[buildid]\n\tdir = %s\n' "$scratch/debug" >"$PERF_CONFIG"
# Findings go to files, since the tests hide some of perf's messages. perf
# leaves much for exit() to free, so leaks are not looked for.
export ASAN_OPTIONS=detect_leaks=0:log_path=$scratch/finding
export UBSAN_OPTIONS=print_stacktrace=1:log_path=$scratch/finding

for name in bad_input filter report_{addresses,flags,hierarchy,history,select,slots,statistics} \
	report_repeats; do
	failed=
	"$TREE/tools/perf/tests/shell/brstack_$name.sh" >"$scratch/output" 2>&1 || failed=1
	if [ -z "$failed" ] && ! compgen -G "$scratch/finding.*" >/dev/null; then
		echo "ok brstack_$name.sh passes, and ASan and UBSan find nothing"
		continue
	fi
	echo "not ok brstack_$name.sh passes, and ASan and UBSan find nothing"
	{ sed '/^ok/d' "$scratch/output"; find "$scratch" -name 'finding.*' -exec cat {} +; } |
		sed -n '1,60s/^/    /p'
	rm -f "$scratch"/finding.*
done
