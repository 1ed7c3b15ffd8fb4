#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Record sqlite3, then show perf report, perf annotate and perf branch summary.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/demo/lib.sh
. scripts/demo/lib.sh

mkdir -p "$BUILD/demo"
cd "$BUILD/demo"
for _ in $(seq "${DEMO_ROUNDS:-40}"); do
	cat "$TOP/scripts/bench/workloads/work.sql"
done >work.sql

# The annotated function is long, so show the 24 lines in which most branches were taken.
hottest_part() {
	awk -v size=24 '
		{
			line[NR] = $0
			taken[NR] = match($0, / taken [0-9]+/) ? substr($0, RSTART + 7) + 0 : 0
			sum += taken[NR] - taken[NR - size]
			if (sum > most) { most = sum; end = NR }
		}
		END { for (i = end - size + 1; i <= end; i++) print line[i] }' output
}

run perf record -j cond,any_call -- sqlite3 -init work.sql :memory: .quit
run perf report --branch-stack --stdio --sort symbol_from,symbol_to,branch_kind
first 16
hot=$(perf report --branch-stack --stdio -q --sort symbol_from </dev/null |
	awk '$3 !~ /^0x/ && !found++ { print $3 }')
run perf annotate --stdio "$hot"
first 4
echo ...
hottest_part

echo
echo "The recording is $OUT/demo/perf.data, and the tool is $OUT/perf."
echo "For advice it takes every branch:"

run perf record -j any,u -F 4000 -o all.data -- sqlite3 -init work.sql :memory: .quit
run perf branch summary -i all.data
cat output
