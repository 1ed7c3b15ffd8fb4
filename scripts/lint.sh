#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# lint.sh [FILE...]: style checks on the given files, or on all of ours.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

files=("$@")
[ $# -gt 0 ] || mapfile -t files < <(find . \( -name build -o -name .git \) -prune -o \
	-type f -printf '%P\n' | sort)

# check PATTERN COMMAND...: run it on the files whose path matches
check() {
	echo "Running ${2##*/} on $1" >&2
	printf '%s\n' "${files[@]}" | { grep -E "$1" || :; } | xargs -r "${@:2}" || status=1
}

checkpatch=("$TREE/scripts/checkpatch.pl" --strict --quiet --terse --no-summary --show-types
	    --root "$TREE" --ignore "$(list scripts/checkpatch.ignore | paste -sd,)")

status=0
check '\.[chS]$' "${checkpatch[@]}" --file
check '^patches/[^/]*\.patch$' "${checkpatch[@]}" --no-signoff
check '\.[ch]$' "$TREE/scripts/kernel-doc" -none -Werror
check '\.sh$|^\.ci/run$' shellcheck -x -P SCRIPTDIR -P "$TREE/tools/perf/tests/shell"
check '\.py$' flake8 --max-line-length 100
check '^scripts/.*\.py$' mypy --strict --cache-dir "$BUILD/mypy"
exit $status
