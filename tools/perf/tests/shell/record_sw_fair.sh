#!/bin/bash
# Branch stacks: software source, counts are fair
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build rounds swbranch_rounds.c

# run MODE MS [OPTION or WRAPPER...]: record that much CPU time, and leave its entries in a file
run() {
	record -v -j any,u "${@:3}" ./rounds "$1" "$(($2 * $(scaled 1 5)))"
	entries brstacksym >branches
}

# trips FUNCTION: how often its loop went back
trips() {
	grep -c "^$1+[^/]*/$1+" branches
}

# Each function has 33.3% of the trips, within 3 points.
are_thirds() {
	local counts=("$(trips first)" "$(trips second)" "$(trips third)") count share

	for count in "${counts[@]}"; do
		share=$(ratio 1000 "$count" $((counts[0] + counts[1] + counts[2])))
		((share >= 303 && share <= 363)) || return
	done
}

# run_enough ARGUMENT...: repeat run, up to 8 times, while the trips are few or not in thirds.
# The recordings add up, so chance evens out but a real bias stays.
run_enough() {
	local tries

	: >earlier
	for ((tries = 0; tries < 8; tries++)); do
		run "$@"
		cat branches >>earlier
		cp earlier branches
		[ "$(trips first)" -lt 6000 ] || ! are_thirds || break
	done
}

calls() {
	grep -c "^[^/]*/$1+0x0/" branches
}

# ratio SCALE A B: SCALE * A / B, or nothing if B is 0
ratio() {
	[ "$3" = 0 ] || echo $(($1 * $2 / $3))
}

# check_thirds NAME
check_thirds() {
	if are_thirds; then
		pass "$1"
	else
		fail "$1" "trips: $(trips first) $(trips second) $(trips third)" "$(cat record.log)"
	fi
}

betweens=(nothing system_call read_clock short_sleep round_trip anonymous_page file_page
	  own_signal)
[ "$(uname -m)" != x86_64 ] || betweens+=(run_rdtsc run_cpuid)
for between in "${betweens[@]}"; do
	# Two modes get few bursts, so run them longer: the first bursts are too short to be fair.
	case $between in
	round_trip | own_signal) run_enough "$between" 2400 ;;
	*) run_enough "$between" 600 ;;
	esac
	check_thirds "three identical functions get a third each, around: $between"
	check_no_match "and there is no warning, around: $between" 'cut short' "$(cat record.log)"
done

run_enough system_call 600 -F 8000
check_thirds "and at a high rate"

# Each burst sees only one of the three functions, so chance alone moves the shares by some points.
run long_requests 4000 -F 8000
check_range "the first third of a long request, in percent" 22 45 \
	"$(ratio 100 "$(trips first)" $(($(trips first) + $(trips second) + $(trips third))))"

shifted=(unshare --map-root-user --time --monotonic 1000000 --fork)
if "${AS_USER[@]}" "${shifted[@]}" true 2>/dev/null; then
	run read_clock 600 "${shifted[@]}"
	check_thirds "and around a clock in another time namespace"
	check_equal "which a burst does not take for its own" 0 "$(calls time_went_back)"
	rm perf.data
	"${AS_USER[@]}" "${shifted[@]}" "${RECORD[@]:${#AS_USER[@]}}" \
		-b ./rounds nothing 600 2>record.log
	check_range "perf in a time namespace still makes visits" 3 100000 \
		"$(sed -n 's/.* in \([0-9]*\) bursts.*/\1/p' record.log)"
else
	skip "a clock in another time namespace" "this user cannot make a time namespace"
fi

run one_in_four 600
check_range "a branch to a system call, one time in four, in thousandths" 230 270 \
	"$(ratio 1000 "$(calls system_call)" "$(calls first)")"

run trips 3000
check_range "a loop of 1,000 trips before a system call" 900 1100 \
	"$(ratio 1 "$(trips first)" "$(calls first)")"
check_range "a loop of 100 trips after it" 90 110 \
	"$(ratio 1 "$(trips second)" "$(calls second)")"

run call_ptrace 600
check_match "bursts that are cut short are warned of, with the cause" \
	'cut short.*system call that cannot be followed' "$(cat record.log)"
check_match "-v says why bursts ended early" '^ +[0-9]+ ended early: system call' \
	"$(cat record.log)"

finish
