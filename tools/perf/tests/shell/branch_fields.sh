#!/bin/bash
# Branch stacks: the options and fields of perf branch that scripts rely on
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "prog")))
rec.write("perf.data")
EOF

# json_keys EXPRESSION ARGUMENT...: the keys of a Python expression in "doc", perf branch's JSON
json_keys() {
	perf branch --json -q "${@:2}" |
		python3 -c "import json, sys; doc = json.load(sys.stdin); print(*$1, sep=',')"
}

# keeps "VIEW [FILE...]" FIELDS: the view's CSV and JSON rows begin with these fields
keeps() {
	local -a view

	read -ra view <<<"$1"
	check_match "${view[0]} keeps its CSV fields" "^$2(,|\$)" \
		"$(perf branch --csv -q "${view[@]}" | sed -n 1p)"
	check_match "${view[0]} keeps its JSON fields" "^$2(,|\$)" \
		"$(json_keys 'doc["rows"][0]' "${view[@]}")"
}

place=address,symbol,srcline,dso
target=target_address,target_symbol,target_srcline,target_dso
counts=old_share,new_share,old_taken,new_taken,old_not_taken,new_not_taken
counts+=,old_mispredicted,new_mispredicted,old_odds,new_odds

keeps sites share,taken,not_taken,taken_share,mispredicted,mispredicted_share,type,$place
keeps edges share,count,mispredicted_share,type,$place,$target
keeps targets share,count,mispredicted_share,type,$place,$target
keeps loops share,iterations,exits,trips,target_address,$place
keeps paths share,count,odds,hot_step,$place,type,path
keeps "diff perf.data perf.data" $counts,change,outcome,type,$place,old_address,new_address,matched

check_match "JSON keeps its parts" '^view,recordings,notes,rows(,|$)' "$(json_keys doc)"
check_match "and what it says of a recording" '^file,samples,entries,runs,impossible_runs(,|$)' \
	"$(json_keys 'doc["recordings"][0]')"

check_equal "no option is gone" 0 \
	"$(printf -- '--%s\n' input force branch-filter comms pid tid dsos symbols csv json sort \
		top symfs vmlinux kallsyms demangle quiet verbose |
	   grep -cvxFf <(perf branch --list-opts | tr ' ' '\n'))"

finish
