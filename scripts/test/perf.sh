#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf.sh [PATTERN]: run the "perf test" suites about branch stacks, as TAP.
#
# Ours are those whose description starts with "Branch stacks:". A shell test's
# own "ok" and "not ok" lines are counted one by one. Those with "(long)" in
# their description run only with BRANCH_LONG=1.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

export PATH=$BUILD:$PATH
export PERF_STOCK=$BUILD/perf-stock
export BRANCH_GO=$TOP/build/go/bin/go
export BRANCH_CORPUS=${BRANCH_CORPUS:-$TOP/../shared/corpus}

# Tests run in an empty folder and leave the user's build-id cache and configuration alone.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PERF_CONFIG=$scratch/config
printf '[buildid]\n\tdir = %s\n' "$scratch/debug" >"$PERF_CONFIG"
cd "$scratch"
# Linux 6.12's perf may miss the shell tests beside itself: it reads its own path unterminated.
ln -s "$TREE/tools/perf" source
mkdir -p "$BUILD/log/perf-test"

perf test list 2>&1 | sed -n 's/^ *\([0-9]*\): \(Branch stacks: .*\)/\1 \2/p' |
grep -i -- "${1-}" | while read -r number name; do
	[[ $name != *'(long)'* || ${BRANCH_LONG-} ]] || continue
	log=$BUILD/log/perf-test/$number.log
	perf test -vv "$number" >"$log" 2>&1 </dev/null || :
	awk -v suite="$name" '
		/^(not )?ok / { print; own++; failed += /^not/; next }
		match($0, / *: (Ok|FAILED!|Skip.*)$/) && /^ *[0-9.]+: / {
			name = substr($0, 1, RSTART - 1)
			sub(/^ *[0-9.]+: /, "", name)
			verdict = substr($0, RSTART)
			verdicts++
			if (verdict ~ /FAILED/) {
				if (!failed++)
					print "not ok " name
			} else if (own) {
				next
			} else if (sub(/^ *: Skip */, "", verdict)) {
				print "ok " name " # SKIP " (verdict ? verdict : said)
			} else {
				print "ok " name
			}
		}
		!/^(---|test child)/ { said = $0 }
		END {
			if (!verdicts)
				print "not ok " suite ": no verdict"
			exit failed || !verdicts
		}' "$log" || tail -n 60 "$log" | sed 's/^/    /'
done
