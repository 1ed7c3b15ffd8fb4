#!/bin/bash
# Branch stacks: perf branch on a program with known odds
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

require "known odds" python3 objdump dot
cp "$brstack_lib/branch_odds.py" .

build odds branch_odds.c -fno-inline
build other branch_odds.c -fno-inline -DTAKEN_IN_FOUR=3
record -F 10000 -j any,u ./other 20000000
mv perf.data other.data
record -F 10000 -j any,u ./odds 20000000

"${AS_USER[@]}" python3 branch_odds.py "the software source" perf.data ||
	fail "every view gives the known odds"

check_match "Graphviz renders the graph" '<svg' "$(perf branch graph coin_toss | dot -Tsvg)"
check_equal "diff of two builds puts the changed branch first" "one_in_four 50" \
	"$(perf branch diff other.data perf.data --json | python3 -c 'import json, sys
row = json.load(sys.stdin)["rows"][0]
print(row["symbol"], 10 * round(10 * abs(row["change"])))')"

record -z -j any,u ./odds 5000000
check_match "a compressed recording is read" 'IND_CALL.*often' "$(perf branch targets)"
check_match "a recording is read as it is made" 'IND_CALL.*often' \
	"$("${RECORD[@]}" -q -o - -j any,u ./odds 5000000 | perf branch targets)"

finish
