#!/bin/bash
# Branch stacks: perf branch's counts, formats and notes
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

# A name that is a formula to a spreadsheet, and that needs quoting in every format.
odd='=1+2,"a\b'
build_model pie -pie
cp pie "$odd"
cp pie.labels "$odd.labels"
mkdir root

ODD=$odd record_model <<'EOF'
import os

def write(file, branches="any,u", flags=True, program="pie", keep="", **mmap):
    rec = Recording(branches, arch="x86_64")
    at = load(rec, program, **mmap)
    rec.trace([e._replace(type=0) for e in history(at, flags=flags) if keep in e.type])
    rec.write(file, file == "pipe.data")

write("perf.data")
write("pipe.data")
write("blind.data", flags=False)
write("odd.data", program=os.environ["ODD"])
write("filtered.data", "any_call,u", keep="CALL")
write("moved.data", name="/moved/pie")

rec = Recording(arch="x86_64")
rec.comm("first", 100)
rec.comm("second", 200)
rec.trace(history(load(rec, "pie")))
rec.trace(history(load(rec, "pie", pid=200, base=0x7f0000000000)), pid=200)
rec.write("two.data")
EOF

# fields VIEW "FIELD..." [OPTION...]: those fields of each of the view's JSON rows, sorted
fields() {
	perf branch "$1" --json -q "${@:3}" | python3 -c 'import json, sys
for row in json.load(sys.stdin)["rows"]:
    print(*(row[field] for field in sys.argv[1].split()))' "$2" | sort
}

# counted_edges FILE: "FROM TO COUNT" from perf script, with the load address subtracted
counted_edges() {
	perf script -i "$1" -F brstack | tr -s ' ' '\n' | grep . | cut -d / -f 1,2 |
		sort | uniq -c |
		while IFS=' /' read -r count from to; do
			printf '%x %x %d\n' \
				$((from - 0x555555554000)) $((to - 0x555555554000)) "$count"
		done | sort
}

edges=(edges "address target_address count")
expected=$(counted_edges perf.data)
check_equal "edges counts what perf script lists" "$expected" "$(fields "${edges[@]}")"
check_equal "edges reads a pipe" "$expected" "$(fields "${edges[@]}" -i - < <(cat pipe.data))"
check_equal "edges adds up two load addresses" "$(awk '{ $3 *= 2; print }' <<<"$expected")" \
	"$(fields "${edges[@]}" -i two.data)"
check_equal "--comms selects one of them" "$expected" \
	"$(fields "${edges[@]}" -i two.data -c second)"
check_equal "--symbols selects by the source" work "$(fields edges symbol -S work | uniq)"
check_match "--dsos says when it selects nothing" 'nothing in the selected' "$(perf branch -d none)"

check_equal "addresses and types are objdump's" \
	"$("$OBJDUMP" -d pie | sed -nE 's/^ *([0-9a-f]+):.*\tcall +\*.*/\1 IND_CALL/p')" \
	"$(fields sites "address type" -j ind_call)"
check_equal "CSV holds what JSON does" "$(fields sites "address taken not_taken")" \
	"$(perf branch --csv -q | python3 -c 'import csv, sys
for row in csv.DictReader(sys.stdin):
    print(row["address"], row["taken"], row["not_taken"])' | sort)"
check_equal "an odd name is text in JSON" "$odd" "$(fields sites dso -i odd.data | uniq)"
check_equal "an odd name is text in CSV" "'$odd" \
	"$(perf branch --csv -q -i odd.data | python3 -c 'import csv, sys
print(*{row["dso"] for row in csv.DictReader(sys.stdin)})')"

check_equal "prediction that was not recorded is null" None \
	"$(fields sites mispredicted -i blind.data | uniq)"
check_no_match "prediction that was recorded is a number" None "$(fields sites mispredicted)"
check_equal "and it counts the entries that perf script flags" \
	"$(perf script -F brstack | tr -s ' ' '\n' | grep -c /M/)" \
	"$(fields edges mispredicted | awk '{ sum += $1 } END { print sum }')"
check_equal "a filtered recording has no not-taken counts" None \
	"$(fields sites not_taken -i filtered.data | uniq)"
for view in loops paths; do
	check_match "$view says what to record instead" 'perf record -j any' \
		"$(perf branch $view -i filtered.data)"
done

check_equal "a missing binary's rows stay, untyped" \
	"$(awk '{ print $3, "UNKNOWN" }' <<<"$expected" | sort)" \
	"$(fields edges "count type" -i moved.data)"
check_match "a missing binary is named" /moved/pie "$(perf branch -i moved.data)"
check_match "-j counts what it could not judge" \
	"could not judge $(awk '{ n += $3 } END { print n }' <<<"$expected") entries" \
	"$(perf branch -i moved.data -j cond)"
install -D pie root/moved/pie
check_equal "--symfs finds it" "$expected" "$(fields "${edges[@]}" -i moved.data --symfs root)"

check_equal "diff of a run with itself shows no change" 0 \
	"$(fields diff change perf.data pipe.data | grep -v None | uniq)"
# complete_words WORD...: what perf's completion offers for the last word
complete_words() (
	COMP_WORDS=(perf "$@")
	COMP_CWORD=$#
	# shellcheck source=/dev/null
	. "$brstack_lib/../../../perf-completion.sh" 2>/dev/null
	_perf 2>/dev/null
	echo "${COMPREPLY[@]}"
)

if [ -e "$brstack_lib/../../../perf-completion.sh" ]; then
	check_equal "views are completed" "sites summary" "$(complete_words branch s)"
	check_equal "so are options" "--inline" "$(complete_words branch lines --inl)"
	check_equal "and formats" "pprof" "$(complete_words branch export --format p)"
else
	skip "completion" "perf-completion.sh is not beside the tests"
fi
for view in sites edges targets loops paths lines calls "diff --all pipe.data perf.data"; do
	# shellcheck disable=SC2086
	check_match "${view%% *} says what its share is of" '^# Share: ' "$(perf branch $view)"
done

check_match "an unknown view is refused" 'unknown view' "$(perf branch sights 2>&1)"
check_match "an unknown sort field is refused by name" bogus "$(perf branch -s bogus 2>&1)"

finish
