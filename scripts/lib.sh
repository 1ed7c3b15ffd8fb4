# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by the scripts in this folder. They all run from the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

TOP=$PWD
BUILD=$TOP/build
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
	tail -n 30 "$log" >&2
	die "$description failed; the full log is ${log#"$TOP"/}"
}

# The lines of a list file, less comments and blanks.
list() {
	sed -e 's/[[:space:]]*#.*//' -e '/^$/d' "$@"
}
