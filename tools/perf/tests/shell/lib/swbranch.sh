# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests of the software source, in place of brstack.sh.

# shellcheck source=brstack.sh
. "$(dirname "${BASH_SOURCE[0]}")/brstack.sh"

if ! perf check -q feature swbranch; then
	skip "software source" "this perf lacks it: it needs arm64, or x86-64 and Zydis"
	exit 2
fi

# build OUTPUT SOURCE [FLAG...]: SOURCE is in this folder
build() {
	require "software source" cc
	cc -O1 -g -fno-omit-frame-pointer -pthread -o "$1" "$brstack_lib/$2" "${@:3}" && return
	fail "building $2"
	exit 1
}

# Under root, run perf as nobody. AS_USER and RECORD are arrays, not functions, so that
# $! is the pid of the program itself.
AS_USER=()
if [ "$(id -u)" = 0 ]; then
	mkdir bin
	cp "$(command -v perf)" bin/perf
	chown 65534 .
	AS_USER=(setpriv --reuid=65534 --regid=65534 --clear-groups
		 env -u PERF_CONFIG HOME="$PWD" PATH="$PWD/bin:/usr/bin:/bin")
fi
RECORD=("${AS_USER[@]}" env perf record --branch-source=sw --no-buildid-cache --no-bpf-event
	-o perf.data)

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

# stacks FIELDS [OPTION...]: those fields, then the stack, of each sample that has a stack
stacks() {
	perf script -F "$1,brstack" "${@:2}" | grep ' 0x[0-9a-f]*/0x'
}

# depths: the distinct lengths of the stacks in perf.data
depths() {
	perf script -F brstack | awk 'NF { print NF }' | sort -nu
}

# threads_in FUNCTION: how many threads have a stack that ends there
threads_in() {
	stacks tid,ip,sym | awk -v name="$1" '$3 == name { print $1 }' | sort -u | wc -l
}

# record_beside_plain ARGUMENT...: record, while plain cpu-clock:u samples the same run
# into plain.data. The two then see the same machine, however busy it is.
record_beside_plain() {
	rm -f perf.data plain.data
	perf record -q -N --no-bpf-event -e cpu-clock:u -c 370000 -o plain.data -- \
		"${RECORD[@]:${#AS_USER[@]}}" "$@" 2>record.log
}

# scaled SHORT LONG: the first number, or with BRANCH_LONG the second
scaled() {
	if [ -n "${BRANCH_LONG-}" ]; then echo "$2"; else echo "$1"; fi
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

# is_free PID: it is alive, and none of its threads is traced or stopped
is_free() {
	[ -e "/proc/$1/exe" ] &&
		! grep -qsE '^(TracerPid:.[1-9]|State:.[Tt])' /proc/"$1"/task/*/status
}

# cpu_ticks PID: its time in user mode, in hundredths of a second
cpu_ticks() {
	awk '{ print $14 }' "/proc/$1/stat"
}

# has_run PID TICKS
has_run() {
	[ "$(cpu_ticks "$1")" -ge "$2" ]
}

# runs_for PID TICKS: wait until it has had that much more time
runs_for() {
	eventually has_run "$1" $(($(cpu_ticks "$1") + $2))
}

# start_server MODE THREADS: ./subject runs in the background, as $server
start_server() {
	rm -f serving
	"${AS_USER[@]}" ./subject "$@" >server.log &
	server=$!
	eventually test -e serving
}

# start_recording ARGUMENT...: perf runs in the background, as $recorder
start_recording() {
	rm -f perf.data
	"${RECORD[@]}" "$@" 2>record.log &
	recorder=$!
}

# is_gone PID: it has exited, though it may not have been reaped
is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# stop_recording: as with Ctrl-C. It fails if perf does not end.
stop_recording() {
	local hung=0

	kill -INT "$recorder"
	eventually is_gone "$recorder" || { hung=1; kill -KILL "$recorder"; }
	wait "$recorder"
	return $hung
} 2>/dev/null

# find_helpers: set $tracer and $engine to the processes that work for $recorder
find_helpers() {
	tracer=$(pgrep -P "$recorder" -x branch-tracer) || return
	# shellcheck disable=SC2034
	engine=$(pgrep -P "$tracer" -x branch-engine)
}

# is_visited PID: ./watch finds one of its threads traced, within five seconds
is_visited() {
	[ "$(./watch any "$1" 0)" != outside ]
}

# stop_server NAME: end the server, and check that it saw no error and no signal but our SIGTERM
stop_server() {
	kill "$server"
	eventually grep -q wrong server.log || kill -KILL "$server"
	wait "$server"
	check_equal "$1" $'signal 15: 1 times\n0 interrupted, 0 wrong, 0 off their stack' \
		"$(cat server.log)"
}

kill_server() {
	kill -KILL "$server"
	wait "$server"
} 2>/dev/null

# aimed NAME TEXT ARGUMENT...: the recorded program prints TEXT, and at least one of its
# await_visit() calls caught a visit in progress
aimed() {
	install -m 666 /dev/null visits
	check_equal "$1" "$2" "$(record "${@:3}" | sort -u)"
	check_range "$1, inside visits" 1 100000000 "$(wc -c <visits)"
}

# A test that is interrupted leaves no server behind.
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null; rm -rf "$brstack_scratch"' EXIT
