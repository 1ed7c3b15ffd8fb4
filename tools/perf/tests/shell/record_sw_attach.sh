#!/bin/bash
# Branch stacks: software source, attaching, detaching and being killed
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c

start_server() {
	rm -f serving
	"${AS_USER[@]}" ./subject serve "$1" >server.log &
	server=$!
	eventually test -e serving
}

# stop_server NAME: it has seen only our own signal, and nothing has gone wrong
stop_server() {
	kill "$server"
	eventually grep -q wrong server.log || kill -KILL "$server"
	wait "$server"
	check_equal "$1" $'signal 15: 1 times\n0 interrupted, 0 wrong, 0 off their stack' \
		"$(cat server.log)"
}

cpu_ticks() {
	awk '{ print $14 }' "/proc/$1/stat"
}

has_run() {
	[ "$(cpu_ticks "$server")" -ge "$1" ]
}

# interrupt_after TICKS ARGUMENT...: record until the server has had that much more CPU time
interrupt_after() {
	local perf

	"${RECORD[@]}" -b "${@:2}" 2>record.log &
	perf=$!
	eventually is_traced "$server"
	eventually has_run $(($(cpu_ticks "$server") + $1))
	kill -INT $perf
	wait $perf
}

start_server 16
interrupt_after 200 -p "$server"
check_equal "-p samples all 16 threads" 16 "$(threads_in leaf)"
check "Ctrl-C detaches" is_free "$server"

thread=$(find "/proc/$server/task" -mindepth 1 -maxdepth 1 ! -name "$server" -printf '%f' -quit)
interrupt_after 100 -t "$thread"
check_equal "-t samples that thread alone" "$thread" "$(perf script -F tid | sort -u | xargs)"

kill -STOP "$server"
eventually grep -q '^State:.T' "/proc/$server/status"
record -b -p "$server" sleep 0.1
check "a stopped process stays stopped" eventually grep -q '^State:.T' "/proc/$server/status"
kill -KILL "$server"
wait "$server" 2>/dev/null

start_server 4
interrupt_after 20 -p "$server"
stop_server "the process notices nothing"

# kill_at_random WHOM TRIES: at a high rate, so that a stop is often under way
kill_at_random() {
	local try perf victim casualties=0 attached=0 pause

	for ((try = 0; try < $2 && !casualties; try++)); do
		"${RECORD[@]}" -B --synth=no -b -c 2000 -o /dev/null -p "$server" 2>/dev/null &
		perf=$! victim=$!
		# One try in four comes while perf is starting or attaching.
		[[ $1 = perf && $((try % 4)) = 0 ]] || eventually is_traced "$server"
		printf -v pause '0.%04d' $((RANDOM % 200))
		sleep "$pause"
		[ "$1" = perf ] || victim=$(pgrep -P $perf)
		is_traced "$server" && attached=$((attached + 1))
		kill -KILL "$victim" $perf
		wait $perf
		eventually is_free "$server" || casualties=1
	done 2>/dev/null
	check_equal "SIGKILL to $1, $2 times: the program runs on" "$2 0" "$try $casualties"
	check_range "and most came while it was attached" $(($2 / 2)) "$2" $attached
}

start_server 2
kill_at_random perf "${BRANCH_KILLS:-1000}"
stop_server "and it notices nothing"

# Then the kernel sends SIGCONT, which this server would count.
start_server 2
kill_at_random "the tracer too" 50
kill -KILL "$server"
wait "$server" 2>/dev/null

finish
