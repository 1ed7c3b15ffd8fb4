#!/bin/bash
# Branch stacks: every view counts the same entries
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model pie -pie --build-id

record_model <<'EOF'
def write(file, change=lambda at, entries: entries, branches="any,u", depth=16, **where):
    rec = Recording(branches, callchains=True, arch="x86_64")
    at = load(rec, "pie", **where)
    rec.trace(change(at, [entry._replace(type=0) for entry in history(at)]), depth)
    rec.write(file + ".data")

def falsify(at, entries):
    return [e._replace(target=at["driver"] + i % 61) if i % 7 == 0 and e.source == at["L_again"]
            else e for i, e in enumerate(entries)]

write("plain")
write("false", falsify, build_id=True)
write("false-no-id", falsify)
write("sourceless", lambda at, entries: [e._replace(source=0) if i % 16 == 0 else e
                                         for i, e in enumerate(entries)])
write("trace", branches="hw_index", depth=64)
write("blind", lambda at, entries: [e._replace(mispred=0, predicted=0) for e in entries])
write("spe", lambda at, _: [Entry(at["L_skip"], at["L_join"], predicted=1)] * 10 +
      [Entry(at["L_skip"], at["L_skip"] + 2, predicted=1, not_taken=1)] * 30, "hw_index", 1)

# One entry in a thousand is in the only binary that can be found.
rec = Recording(arch="x86_64")
at = load(rec, "pie")
rec.mmap_range("/absent/main", 0x400000, 0x1000)
rec.trace([(0x400100, 0x400080)] * 999 + [(at["L_again"], at["L_body"])], depth=1)
rec.write("partial.data")
EOF

# total VIEW FIELD [OPTION...]
total() {
	perf branch "$1" -f --json -q "${@:3}" 2>/dev/null | python3 -c 'import json, sys
print(sum(row[sys.argv[1]] or 0 for row in json.load(sys.stdin)["rows"]))' "$2"
}

# reported PATTERN [OPTION...]: the entries in the rows of perf report that match
reported() {
	perf report -f -b --stdio -q -F sample,mispredict "${@:2}" 2>/dev/null |
		grep "^ *[0-9].*$1" |
		awk '{ sum += $1 } END { print sum + 0 }'
}

# reconcile FILE: the views count the taken entries and mispredictions that perf script lists
reconcile() {
	local name=${1##*/} taken nr missed view

	taken=$(perf script -f -F brstack -i "$1" 2>/dev/null | tr -s ' ' '\n' |
		grep -vE '^0x0/0x0/|^[^/]*/[^/]*/.N/|^$')
	nr=$(wc -l <<<"$taken")
	missed=$(cut -d / -f 3 <<<"$taken" | grep -c M)
	check_equal "$name: report and edges count its entries" "$nr $nr" \
		"$(reported '' -i "$1") $(total edges count -i "$1")"
	check_equal "$name: so they do with -j any" "$nr $nr" \
		"$(reported '' -i "$1" -j any) $(total edges count -i "$1" -j any)"
	check_equal "$name: and so does sites" "$nr" "$(total sites count -i "$1")"
	check_equal "$name: report and edges count its mispredictions" "$missed $missed" \
		"$(reported Y -i "$1") $(total edges mispredicted -i "$1")"
	check_equal "$name: so do sites and diff" "$missed $missed" \
		"$(total sites mispredicted -i "$1") $(total diff new_mispredicted "$1" "$1")"
	check_no_match "$name: no site has only zeroes" '^[^,]*,0,0,' \
		"$(perf branch -f --csv -q -i "$1" 2>/dev/null)"
	check_equal "$name: lines counts its entries" "$nr" "$(total lines count -i "$1")"
	for view in targets loops paths calls summary "export --format=pprof -o out"; do
		# shellcheck disable=SC2086
		check "$name: ${view% -o *} reads it" perf branch $view -f -i "$1"
	done
	check_match "$name: callgrind's export takes it, or says what it lacks" \
		'^events:|needs every branch' \
		"$(perf branch export --format=callgrind -f -i "$1" -o out 2>&1 && sed 20q out)"
}

for file in plain sourceless trace spe; do
	reconcile $file.data
done
for file in "${BRANCH_CORPUS-}"/{*branch*,*.lbr,propeller*,perf-kernel.data}; do
	if [ -e "$file" ]; then
		reconcile "$file"
	else
		skip "${file##*/} is reconciled" "BRANCH_CORPUS does not have it"
	fi
done

conditional=$(total edges count -j cond -i plain.data)
for file in false false-no-id; do
	wrong=$(diff <(perf script -F brstack -i plain.data | tr -s ' ' '\n' | cat -n) \
		     <(perf script -F brstack -i $file.data | tr -s ' ' '\n' | cat -n) |
		     grep -c '^>')
	check_equal "$file: only the false targets are left out" $((conditional - wrong)) \
		"$(total edges count -j cond -i $file.data)"
	check_no_match "$file: the binary is not blamed" 'does not match' \
		"$(perf branch -i $file.data)"
done

check_match "stacks from a trace have trip counts" iter:7 \
	"$(perf report --stdio --branch-history -i trace.data)"
check_equal "entries that fell through are not taken" "10 30" \
	"$(total sites taken -i spe.data) $(total sites not_taken -i spe.data)"
check_equal "script marks them as mainline does" 30 \
	"$(perf script -F brstack -i spe.data | grep -c /PN/-/-/0/)"

for view in sites edges; do
	check_equal "a share of $view is of the whole, with what cannot be judged" 0.001 \
		"$(total $view share -j cond -i partial.data)"
done
check_match "so it is in report" '^ *0.10% ' "$(perf report --stdio -j cond -i partial.data 2>&1)"

check_match "--sort says when its figure was not recorded" 'Cannot sort by mispredicted' \
	"$(perf branch --sort mispredicted -i blind.data)"
check_match "so does --total-cycles" 'No branch has a cycle count' \
	"$(perf report --stdio --total-cycles -i plain.data 2>&1)"

clean=$(perf script -F brstack -j cond,any_call -i plain.data)
for words in "cond, any_call" " cond,,any_call," "COND ,any_call"; do
	check_equal "-j \"$words\" is the clean form" "$clean" \
		"$(perf script -F brstack -j "$words" -i plain.data)"
done
check_match "-j with no word is refused" 'unknown branch filter' "$(perf branch -j ' ,' 2>&1)"

finish
