#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The main job, on sqlite3: record, report and annotate.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

export PATH=$BUILD:$PATH PERF_PAGER=cat
mkdir -p "$BUILD/demo"
cd "$BUILD/demo"
for _ in {1..40}; do
	cat "$TOP/scripts/bench/workloads/work.sql"
done >work.sql

# show LINES COMMAND...: the command, and the start of what it prints
show() {
	printf '\n$ %s\n' "${*:2}"
	"${@:2}" | awk -v lines="$1" 'NF && $0 != "#" && lines-- > 0 { sub(/ +$/, ""); print }'
}

show 0 perf record -j cond,any_call -- sqlite3 -init work.sql :memory: .quit
show 14 perf report --branch-stack --stdio --sort symbol_from,symbol_to,branch_kind
hot=$(perf report --branch-stack --stdio -q --sort symbol_from |
	awk '$3 !~ /^0x/ && !found++ { print $3 }')
show 40 perf annotate --stdio "$hot"

echo
echo "The recording is $OUT/demo/perf.data, and the tool is $OUT/perf."
