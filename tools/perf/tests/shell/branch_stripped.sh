#!/bin/bash
# Branch stacks: every view on the distribution's own sqlite3 and python3
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"
# shellcheck source=lib/branch_rows.sh
. "$brstack_lib/branch_rows.sh"

require "stripped programs" /usr/bin/python3 /usr/bin/sqlite3 readelf
if ! perf check feature dwarf >/dev/null; then
	skip "stripped programs" "perf was built without libdw"
	exit 2
fi

# every_view NAME OBJECT COMMAND...
every_view() {
	local name=$1 object view made_up

	record -F 4000 -j any,u "${@:3}" >/dev/null
	object=$(perf buildid-list | awk -v want="$2" '$2 ~ want { print $2 }')

	check_range "$name: branches in no function, in a thousand" 0 5 \
		"$(each '(count, symbol)' -d "$object" |
		   awk '{ all += $1 } $2 == "None" { none += $1 }
		        END { print int(1000 * none / all) }')"
	made_up=$(each symbol -d "$object" | grep '^fn_')
	check_equal "$name: a made-up name is the start of a frame description" 0 \
		"$(grep -cvxFf <(readelf --debug-dump=frames,no-follow-links "$object" |
				sed -nE 's/.* FDE .* pc=0*([0-9a-f]+)\..*/fn_\1/p') <<<"$made_up")"

	for view in sites edges targets loops paths lines calls; do
		check_match "$name: $view has rows in such functions" '^fn_' \
			"$(each symbol $view -d "$object")"
	done
	check_match "$name: graph draws one" ' -> ' \
		"$(perf branch graph -d "$object" \
		   "$(each symbol loops -d "$object" | grep ^fn_ | sed -n 1p)")"
	check_match "$name: diff pairs them" '^fn_' "$(each symbol diff perf.data perf.data)"
	check_match "$name: summary says that BOLT cannot use it" 'relocations' \
		"$(perf branch summary)"
}

every_view sqlite3 /libsqlite3 /usr/bin/sqlite3 :memory: "
	CREATE TABLE t AS WITH RECURSIVE n(i) AS
		(SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 400000)
		SELECT i, printf('%x', i * 2654435761 % 99991) AS name FROM n;
	CREATE INDEX by_name ON t(name);
	SELECT count(*) FROM t WHERE name LIKE '%a%b%';"
every_view python3 /bin/python3 /usr/bin/python3 -I -c '
import json
for i in range(600): json.loads(json.dumps(sorted(str(n * 7919 % 1009) for n in range(3000))))'

finish
