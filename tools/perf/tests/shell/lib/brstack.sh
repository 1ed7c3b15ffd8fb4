# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the branch stack tests. It moves to an empty folder that is removed
# on exit. Each check prints "ok NAME" or "not ok NAME", and a test ends with "finish".

brstack_lib=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
brstack_scratch=$(mktemp -d "${TMPDIR:-/tmp}/__perf_test.brstack.XXXXXX")
brstack_failed=0
brstack_passed=0

trap 'rm -rf "$brstack_scratch"' EXIT
trap 'exit 1' INT TERM
cd "$brstack_scratch" || exit 1

export LC_ALL=C PYTHONPATH=$brstack_lib PYTHONDONTWRITEBYTECODE=1 DEBUGINFOD_URLS=

# pass NAME
pass() {
	echo "ok $1"
	brstack_passed=1
}

# fail NAME [DETAIL...]
fail() {
	echo "not ok $1"
	shift
	printf '%s\n' "$@" | head -n 40 | sed 's/^/    /'
	brstack_failed=1
}

# skip NAME CAUSE
skip() {
	echo "ok $1 # SKIP $2"
}

# check NAME COMMAND...: the command succeeds
check() {
	local output

	if output=$("${@:2}" 2>&1); then
		pass "$1"
	else
		fail "$1" "failed: ${*:2}" "$output"
	fi
}

# check_equal NAME EXPECTED ACTUAL: they are equal, and not empty, which would prove nothing
check_equal() {
	if [ -n "$2" ] && [ "$2" = "$3" ]; then
		pass "$1"
	else
		fail "$1" "< expected, > actual" "$(diff <(echo "$2") <(echo "$3"))"
	fi
}

# check_match NAME REGEX TEXT: a line matches the extended regular expression
check_match() {
	if grep -aqE -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "no line matches: $2" "$3"
	fi
}

# check_no_match NAME REGEX TEXT: there is text, and no line matches
check_no_match() {
	if [ -n "$3" ] && ! grep -aqE -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "no text, or a line matches: $2" "$(grep -aE -- "$2" <<<"$3")"
	fi
}

# require NAME PROGRAM...: skip the whole test unless they are installed
require() {
	local program

	for program in "${@:2}"; do
		command -v "$program" >/dev/null && continue
		skip "$1" "$program is not installed"
		exit 2
	done
}

# synthesize [ARGUMENT...] <SCRIPT: run Python with sys and the names of brstack_data.py
synthesize() {
	python3 -c "import sys; from brstack_data import *; exec(sys.stdin.read())" "$@" && return
	fail "writing a recording"
	exit 1
}

# Exits as "perf test" expects: 1 if a check failed, 2 if all were skipped.
finish() {
	[ "$brstack_failed" = 0 ] || exit 1
	[ "$brstack_passed" = 1 ] || exit 2
	exit 0
}
