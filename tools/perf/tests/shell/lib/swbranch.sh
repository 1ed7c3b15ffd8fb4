# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests of the software source, in place of brstack.sh.

# shellcheck source=brstack.sh
. "$(dirname "${BASH_SOURCE[0]}")/brstack.sh"

if ! perf check -q feature libzydis; then
	skip "software source" "this perf was built without Zydis, or not for x86-64"
	exit 2
fi
require "software source" cc

# build OUTPUT SOURCE [FLAG...]: SOURCE is in this folder
build() {
	cc -O1 -g -fno-omit-frame-pointer -pthread -o "$1" "$brstack_lib/$2" "${@:3}" && return
	fail "building $2"
	exit 1
}

# perf runs without privileges. These are arrays so that $! can be the program itself.
AS_USER=()
if [ "$(id -u)" = 0 ]; then
	mkdir bin
	cp "$(command -v perf)" bin/perf
	chown 65534 .
	AS_USER=(setpriv --reuid=65534 --regid=65534 --clear-groups
		 env -u PERF_CONFIG HOME="$PWD" PATH="$PWD/bin:/usr/bin:/bin")
fi
RECORD=("${AS_USER[@]}" perf record --branch-source=sw --no-buildid-cache --no-bpf-event -o perf.data)

perf() {
	"${AS_USER[@]}" env perf "$@"
}

# record ARGUMENT...: perf's messages go to record.log
record() {
	rm -f perf.data
	"${RECORD[@]}" "$@" 2>record.log
}

# entries [FIELD]: every entry of perf.data, one to a line
entries() {
	perf script -F "${1:-brstacksym}" | sed 's/ (/(/g' | tr -s ' ' '\n' | grep .
}

# depths: the distinct numbers of entries in its samples
depths() {
	perf script -F brstack | awk '{ print NF }' | sort -nu
}

# threads_in FUNCTION: how many threads have a sample there
threads_in() {
	perf script -F tid,ip,sym | awk -v name="$1" '$3 == name { print $1 }' | sort -u | wc -l
}

# check_range NAME LOW HIGH NUMBER
check_range() {
	if [ -n "$4" ] && [ "$4" -ge "$2" ] && [ "$4" -le "$3" ]; then
		pass "$1"
	else
		fail "$1" "'$4' is not from $2 to $3" "$(cat record.log)"
	fi
}

# eventually COMMAND...: it succeeds within twenty seconds
eventually() {
	local deadline=$((SECONDS + 20))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || return 1
		sleep 0.01
	done
}

# is_traced PID
is_traced() {
	grep -qs '^TracerPid:.[1-9]' /proc/"$1"/task/*/status
}

# is_free PID: it is alive, and none of its threads is traced or stopped
is_free() {
	[ -e "/proc/$1/exe" ] && ! grep -qsE '^(TracerPid:.[1-9]|State:.[Tt])' /proc/"$1"/task/*/status
}
