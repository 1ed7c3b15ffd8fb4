#!/bin/bash
# Branch stacks: software source, being killed in the middle of a visit
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c
build watch swbranch_watch.c

stages=(running burst call asleep)
sigkill=$(kill -l KILL)

# A high rate, so that a visit is never far off.
start() {
	start_recording -B --synth=no -b -F 4000 -o /dev/null -p "$server"
}

# Check again after the server has run, by when a pending SIGSTOP would have stopped it.
runs_freely() {
	eventually is_free "$server" && runs_for "$server" 1 && is_free "$server"
}

# kill_once STAGE WHOM...: SIGKILL those processes at that stage of a visit. Fails if the
# server is left stopped, or if perf or a helper stays behind.
kill_once() {
	local whom victims=()

	start
	eventually find_helpers || return
	for whom in "${@:2}"; do
		victims+=("${!whom}")
	done
	./watch "$1" "$server" "$sigkill" "${victims[@]}" >>hits
	runs_for "$server" 1 && stop_recording &&
		eventually is_gone "$tracer" && eventually is_gone "$engine" && runs_freely
}

# kill_in_visits TRIES WHOM...: WHOM is recorder, tracer or engine
kill_in_visits() {
	local name="SIGKILL to ${*:2}" try stage

	: >hits
	for ((try = 0; try < $1; try++)); do
		kill_once "${stages[try % ${#stages[@]}]}" "${@:2}" || break
	done 2>/dev/null
	check_equal "$name, $1 times: the program runs on" "$1" $try

	# These two stages are brief, and easily missed on a busy machine, so retry until hit.
	for stage in burst call; do
		for ((try = 0; try < 100; try++)); do
			! grep -q $stage hits || break
			kill_once $stage "${@:2}" 2>/dev/null && continue
			fail "$name, aimed at a $stage: the program runs on"
			break
		done
	done
	check_range "$name: many came inside a visit" $(($1 / 5)) $(($1 + 200)) \
		"$(grep -vc outside hits)"
	check_match "$name: some came in a burst" burst "$(cat hits)"
	check_match "$name: some came in a carried system call" call "$(cat hits)"
}

start_server chatter 2
tries=$(scaled 60 1000)
for ((try = 0; try < tries; try++)); do
	start
	printf -v pause '0.%04d' $((RANDOM % 500))
	sleep "$pause"
	kill -KILL "$recorder"
	wait "$recorder"
	eventually runs_freely || break
done 2>/dev/null
check_equal "SIGKILL to perf as it starts, $tries times: the program runs on" "$tries" $try
kill_in_visits "$(scaled 100 1000)" recorder
stop_server "and it notices nothing of perf's deaths"

start_server chatter 2
kill_in_visits "$(scaled 24 300)" engine
stop_server "and it notices nothing of the engine's deaths"

# A tracer's death may be followed by a SIGCONT, which this server counts and is woken by.
for victims in tracer "recorder tracer engine"; do
	start_server chatter 2
	# shellcheck disable=SC2086
	kill_in_visits "$(scaled 40 500)" $victims
	kill "$server"
	eventually grep -q wrong server.log
	kill_server
	check_equal \
	    "SIGKILL to $victims: no system call is lost or repeated, and no other signal appears" \
		$'signal 15: 1 times\n0 wrong, 0 off their stack' \
		"$(sed "/^signal $(kill -l CONT):/d; s/.* interrupted, //" server.log)"
done

finish
