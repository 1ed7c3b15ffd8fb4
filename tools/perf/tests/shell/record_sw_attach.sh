#!/bin/bash
# Branch stacks: software source, attaching and detaching
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c
build watch swbranch_watch.c

# interrupt_after TICKS ARGUMENT...: record until the server has had that much more CPU time
interrupt_after() {
	start_recording -b "${@:2}"
	eventually is_visited "$server"
	runs_for "$server" "$1"
	stop_recording
}

start_server serve 16
interrupt_after 300 -F 4000 -p "$server"
check_equal "-p samples all 16 threads" 16 "$(threads_in leaf)"
check "Ctrl-C detaches" is_free "$server"

thread=$(find "/proc/$server/task" -mindepth 1 -maxdepth 1 ! -name "$server" -printf '%f' -quit)
interrupt_after 100 -t "$thread"
check_equal "-t samples that thread alone" "$thread" "$(perf script -F tid | sort -u | xargs)"

kill -STOP "$server"
eventually grep -q '^State:.T' "/proc/$server/status"
record -b -p "$server" sleep 0.1
check "a stopped process stays stopped" eventually grep -q '^State:.T' "/proc/$server/status"
kill_server

start_server serve 4
interrupt_after 20 -p "$server"
stop_server "the process notices nothing"

start_server crowd 8
start_recording -b -p "$server"
eventually is_visited "$server"
./watch share "$server" 2000 >shares
check_equal "idle threads are never traced" "$server" "$(cut -d ' ' -f 1 shares)"
check_range "a busy one is traced only around its bursts, in percent" 0 50 \
	"$(awk -v tid="$server" '$1 == tid { print $2 }' shares)"
stop_recording
kill_server

mkfifo requests
"${AS_USER[@]}" ./subject pool 4 <requests >replies &
server=$!
exec 3>requests
echo >&3
eventually test -s replies
start_recording -b -p "$server"
eventually find_helpers
yes '' | head -n 8 >&3
eventually awk 'END { exit NR != 9 }' replies
check "threads that have gone to sleep are let go" eventually is_free "$server"
stop_recording
check_range "though they were sampled" 1 4 "$(threads_in leaf)"
kill_server

# Stopping the engine makes one burst last until the tracer gives it up.
start_server crowd 0
start_recording -v -b -p "$server"
eventually find_helpers
runs_for "$server" 20
kill -STOP "$engine"
eventually is_gone "$engine"
runs_for "$server" 200
stop_recording
check_range "a slow burst does not end the sampling: later bursts" 5 100000 \
	"$(stacks time | awk '{ gap = NR > 1 ? $1 - last : 0; last = $1 + 0 }
			      gap > 0.4 { slow = 1 }
			      slow && gap > 0.005 { bursts++ }
			      END { print bursts }')"
stop_server "and the process notices only the delay"

finish
