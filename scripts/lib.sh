# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by every script here. They all run from the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The base that "make KERNEL=..." chose. A port has its own patches and build folder.
BASE=${BRSTACK_KERNEL:-6.12}
PORT=${BASE#6.12}
OUT=build${PORT:+/$PORT}

TOP=$PWD
BUILD=$TOP/$OUT
TREE=$BUILD/linux
JOBS=${JOBS:-$(nproc)}

# The builds that we start are not sub-makes: our variables mean other things there.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES

# die LINE...
die() {
	printf 'error: %s\n' "$1" >&2
	shift
	[ $# -eq 0 ] || printf '  %s\n' "$@" >&2
	exit 1
}

# step NAME DESCRIPTION COMMAND...: a long step, as one line and build/log/NAME.log
step() {
	local log=$BUILD/log/$1.log description=$2

	shift 2
	mkdir -p "$BUILD/log"
	echo "$description (${log#"$TOP"/})" >&2
	"$@" >"$log" 2>&1 </dev/null && return
	die_with_log "$description" "$log"
}

# die_with_log DESCRIPTION LOG: a parallel build goes on long after its first error
die_with_log() {
	grep -m 5 -A 4 'error: ' "$2" >&2 || tail -n 30 "$2" >&2
	die "$1 failed; the full log is ${2#"$TOP"/}"
}

# The lines of a list file, less comments and blanks.
list() {
	sed -e 's/[[:space:]]*#.*//' -e '/^$/d' "$@"
}
