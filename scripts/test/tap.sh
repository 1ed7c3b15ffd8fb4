# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by suites that are written in shell, after lib.sh.

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

# check NAME COMMAND...: a TAP line for COMMAND, which stops at its first failure
check() {
	local status

	set +e
	(set -ex; "${@:2}") >"$SCRATCH/check.log" 2>&1 </dev/null
	status=$?
	set -e
	if [ $status -eq 0 ]; then
		echo "ok $1"
	else
		echo "not ok $1"
		tail -n 80 "$SCRATCH/check.log" | cut -c -200 | sed 's/^/    /'
	fi
}

# fails_with TEXT COMMAND...: it fails, and says TEXT
fails_with() {
	local said

	said=$("${@:2}" 2>&1) && return 1
	grep -qF -- "$1" <<<"$said"
}
