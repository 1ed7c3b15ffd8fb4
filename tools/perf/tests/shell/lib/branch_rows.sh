# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced after swbranch.sh by the tests that read the JSON of perf branch.

# each EXPRESSION ARGUMENT...: for each row of "perf branch ARGUMENT...", print a Python
# expression of the row's fields, unless its value is False
each() {
	perf branch --json -q "${@:2}" | python3 -c 'import json, sys
for row in json.load(sys.stdin)["rows"]:
    value = eval(sys.argv[1], row)
    if value is not False:
        print(*value if isinstance(value, tuple) else [value])' "$1"
}

# line_of FILE TEXT: FILE:LINE of the first line that contains TEXT
line_of() {
	echo "${1##*/}:$(grep -nF -m 1 -- "$2" "$1" | cut -d : -f 1)"
}
