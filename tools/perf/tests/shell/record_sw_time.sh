#!/bin/bash
# Branch stacks: software source, the time profile is true
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build rounds swbranch_rounds.c
build subject swbranch_subject.c

# percent FILE SYMBOL: its share of the time of ./rounds
percent() {
	perf report -i "$1" --no-branch-stack --stdio -q --comms rounds --percentage relative \
		--sort sym | awk -v name="$2" '$3 == name { sum += $1 } END { printf "%d\n", sum }'
}

# check_near NAME TOLERANCE EXPECTED ACTUAL
check_near() {
	check_range "$1" $(($3 - $2)) $(($3 + $2)) "$4"
}

# With 2,000 samples, two estimates of a share differ by 1.3 points or less, as a rule.
record_beside_plain -j any,u ./rounds mixture 5000
for symbol in chase first second getppid; do
	check_near "report --no-branch-stack agrees with plain cpu-clock:u on $symbol" 6 \
		"$(percent plain.data $symbol)" "$(percent perf.data $symbol)"
done

# lines FILE: "PERCENT ADDRESS" for each instruction of chase(), the hottest first
lines() {
	perf annotate -i "$1" --stdio --no-source -s chase |
		sed -nE 's/^ *([0-9]+)\.[0-9]+ .*[ :]([0-9a-f]{3,}): .*/\1 \2/p' | sort -nr
}
read -r expected address < <(lines plain.data)
check_range "plain cpu-clock:u blames one instruction for a loop's cache misses" 50 100 "$expected"
check_near "annotate's Percent column agrees" 10 "$expected" \
	"$(lines perf.data | awk -v at="$address" '$2 == at { print $1 }')"

check_equal "a sample with a stack has its newest entry's target as its ip" 0 \
	"$(stacks ip |
	   awk '{ split($2, e, "/"); bad += e[2] != "0x" $1 } END { if (NR) print bad }')"
check_equal "and stands for no time" 1 "$(stacks period | awk '{ print $1 }' | sort -u | xargs)"

# sampled_ms FILE: the time that the samples of ./subject stand for
sampled_ms() {
	perf script -i "$1" --comms subject -F period |
		awk '{ sum += $1 } END { printf "%d\n", sum / 1e6 }'
}

# The periods of the samples that have no stack.
ticks() {
	perf script -F period,brstack | awk 'NF == 1 { print $1 }'
}

# check_time NAME NUMBER: it is within 15% of the milliseconds that plain cpu-clock:u saw
check_time() {
	local plain

	plain=$(sampled_ms plain.data)
	check_near "$1" $((plain * 15 / 100)) "$plain" "$2"
}

record_beside_plain -b ./subject spin 500 >/dev/null
check_time "periods add up to the CPU time" "$(sampled_ms perf.data)"
record_beside_plain -b -z ./subject spin 500 >/dev/null
check_match "-z compresses" 'compressed \(original' "$(cat record.log)"
check_time "and loses nothing" "$(sampled_ms perf.data)"
record_beside_plain -b -F 200 ./subject spin 500 >/dev/null
check_time "-F 200 samples the time every 5 ms" $((5 * $(ticks | wc -l)))
record_beside_plain -b -c 2000000 ./subject spin 500 >/dev/null
check_time "-c is in nanoseconds" $((2 * $(ticks | wc -l)))
check_equal "and is the period of each sample of time" 2000000 "$(ticks | sort -u | xargs)"

record -b -F 1000 ./subject fair 500 >/dev/null
check_range "short threads get their share of the time, in percent" 30 70 \
	"$(perf script -F pid,tid,period | tr / ' ' |
		awk '{ all += $3; short += $3 * ($1 != $2) } END { print int(100 * short / all) }')"

# clock_rate SECONDS PROGRAM...: the clock rate that perf chooses on attaching to PROGRAM.
# Both run in a new pid namespace, so that perf does not see other processes start.
clock_rate() {
	rm -f perf.data
	# shellcheck disable=SC2016
	"${AS_USER[@]}" unshare -Urpf --mount-proc sh -c '$1 >/dev/null & shift; sleep 0.1
		"$@" -b -p $! sleep "$0"' "$1" "${*:2}" "${RECORD[@]:${#AS_USER[@]}}" 2>record.log
	perf evlist -F | sed -n 's/^cpu-clock.*sample_freq=//p'
}

# This is retried: on a busy machine, the server may hardly run while perf measures it.
gets_slow_clock() {
	[ "$(clock_rate "$@")" = 50 ] && grep -q 'only 50 times a second' record.log
}

if "${AS_USER[@]}" unshare -Urpf --mount-proc true; then
	check "a server that wakes often gets a slow clock" \
		eventually gets_slow_clock 2 ./rounds round_trip 9000
	check_match "and still gets stacks" second "$(entries brstacksym | grep -m 1 second)"
	check_equal "a program that computes does not" 1000 \
		"$(clock_rate 0.1 ./rounds nothing 9000)"
	check_equal "nor does one that starts threads" 1000 \
		"$(clock_rate 0.1 ./subject churn 100000000)"
else
	skip "the choice of a clock" "an ordinary user may not make a pid namespace"
fi

finish
