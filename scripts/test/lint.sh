#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# lint.sh [FILE...]: style checks on the given files, or on all of ours.
# shellcheck disable=SC2016

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

files=("$@")
[ $# -gt 0 ] || mapfile -t files < <(find . \( -path ./build -o -name .git \) -prune -o \
	-type f -printf '%P\n' | sort)

# check PATTERN COMMAND...: run it on the files whose path matches
check() {
	local matching

	mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -E "$1")
	[ ${#matching[@]} -gt 0 ] || return 0
	echo "Running ${2##*/} on ${#matching[@]} files" >&2
	"${@:2}" "${matching[@]}" || status=1
}

# shellcheck disable=SC2317
exceptions() {
	list scripts/test/checkpatch.ignore | awk "$1"
}

# Away from the repository: it leaves a cache, and takes a tracked patch for source.
# shellcheck disable=SC2317
checkpatch() {
	local file

	rm -rf "$BUILD/lint"
	for file; do
		mkdir -p "$BUILD/lint/$(dirname "$file")"
		sed '/^\(New-file\|Tools-copy\): /d' "$file" >"$BUILD/lint/$file"
	done
	printf '%s\n' "$@" | env -C "$BUILD/lint" GIT_DIR=none xargs -P "$JOBS" -n 16 \
		"$TREE/scripts/checkpatch.pl" --strict --quiet --terse --no-summary --show-types \
		--root "$TREE" --no-signoff --ignore "$(exceptions 'NF == 1' | paste -sd,)" \
		"$([[ $1 = *.patch ]] && echo --patch || echo --file)" >"$BUILD/lint/said" ||
		[ -s "$BUILD/lint/said" ] || return
	! grep -vf <(exceptions 'NF == 2 { print "^" $2 ":.*:" $1 ": " }') "$BUILD/lint/said"
}

status=0
check '\.[chS]$' checkpatch
check '^patches/.*\.patch$' checkpatch
check '\.[ch]$' "$TREE/scripts/kernel-doc" -none -Werror
check '\.sh$|^\.ci/run$' shellcheck -x -P SCRIPTDIR -P "$TREE/tools/perf/tests/shell"
check '\.py$' flake8 --max-line-length 100
check '^scripts/.*\.py$' mypy --strict --cache-dir "$BUILD/mypy"
exit $status
