#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kunit.sh FILTER VARIABLE=VALUE...: run the KUnit suites that match FILTER in
# the guest that the variables choose, and print a TAP line for each case.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/lib.sh"

append="kunit.enable=1 kunit.autorun=1 kunit.filter_glob=${1:-*}"
cpu=
for setting in "${@:2}"; do
	case $setting in
	APPEND=*)	append+=" ${setting#*=}" ;;
	CPU=*)		cpu=${setting#*=}$cpu ;;
	ENDIAN=big)	cpu+=-be ;;
	esac
done

console=$BUILD/log/kunit-$cpu.log
rm -f "$console"
status=0
scripts/guest/run.sh "${@:2}" APPEND="$append" CONSOLE="$console" PERF=0 CMD=: || status=$?
[ -e "$console" ] || exit "$status"
awk -v prefix="kunit $cpu:" -f "$HARNESS/ktap-to-tap.awk" "$console" || exit
[ $status -eq 0 ] || echo "not ok kunit $cpu: the kernel survives the tests"
exit "$status"
