#!/bin/bash
# Branch stacks: observations, the errors of shares, and what diff takes for a change
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

require "errors" python3
python3 "$brstack_lib/branch_errors.py" || fail "the errors of an imagined program"

build odds branch_odds.c -fno-inline

# run FILE HEADS [ROUNDS]
run() {
	record -F 10000 -j any,u ./odds "${3-10000000}" "$2"
	mv perf.data "$1"
}

# A burst that ended early may have found no branch, and then it is not in the file.
run old.data 50
read -r made early < \
	<(sed -n 's/.* in \([0-9]*\) bursts, \([0-9]*\) ended early.*/\1 \2/p' record.log)
bursts=$(seq -s '|' $((made - early)) "$made")
for view in sites edges targets loops paths "diff old.data" "graph coin_toss"; do
	# shellcheck disable=SC2086
	check_match "${view% *} rests on the bursts that perf record counted" \
		"Independent observations: ($bursts) bursts" \
		"$(perf branch $view -i old.data)"
done
check_match "CSV says so beside its rows" 'Independent observations' \
	"$(perf branch --csv -i old.data 2>&1 >/dev/null)"

record -F 8000 -j any,u dd if=/dev/zero of=/dev/null bs=1 count=2000000
check_match "so it is where bursts span system calls" \
	" branches in $(perf branch | sed -n 's/.*observations: \([0-9]*\) .*/\1/p') bursts" \
	"$(cat record.log)"

quiet=0
for _ in {1..20}; do
	run old.data 50
	run new.data 50
	perf branch diff old.data new.data >table
	if grep -q '^# No change' table; then
		quiet=$((quiet + 1))
	else
		cat table
	fi
done >alarms
if [ $quiet -ge 19 ]; then
	pass "identical runs show no change in 19 tries of 20"
else
	fail "identical runs show no change in 19 tries of 20" "$(cat alarms)"
fi

sites=$({ perf branch -i old.data --csv -q; perf branch -i new.data --csv -q; } |
	awk -F, '/"coin_toss"|"in_step"/ { print $8 }' | sort -u | wc -l)
for format in --csv --json --all; do
	check_equal "diff $format keeps every row" "$sites" \
		"$(perf branch diff old.data new.data $format -q -S coin_toss,in_step |
		   grep -c 'coin_toss\|in_step')"
done

run old.data 50 80000000
run new.data 60 80000000
check_match "odds that go from 50% to 60% are a change" '[-+]([789]|1[012])\.[0-9]+% .* coin_toss' \
	"$(perf branch diff old.data new.data -q | head -n 2)"

finish
