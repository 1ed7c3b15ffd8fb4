#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# lint.sh [FILE...]: style checks on the given files, or on all of ours.
# lint.sh --mails: only checkpatch, on the whole series as it would be sent.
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

# checkpatch DIR --patch|--file FILE...: it leaves a cache in DIR, where the files are
# shellcheck disable=SC2317
checkpatch() {
	printf '%s\n' "${@:3}" | env -C "$1" GIT_DIR=none xargs -P "$JOBS" -n 8 \
		"$TREE/scripts/checkpatch.pl" --strict --quiet --terse --no-summary --show-types \
		--showfile --root "$TREE" --no-signoff "$2" \
		--ignore "$(exceptions 'NF == 1' | paste -sd,)" >"$1/said" ||
		[ -s "$1/said" ] || return
	! grep -vf <(exceptions 'NF == 2 { print $2 ":.*:" $1 ": " }') "$1/said"
}

# shellcheck disable=SC2317
checkpatch_files() {
	rm -rf "$BUILD/lint"
	mkdir -p "$BUILD/lint"
	cp --parents "$@" "$BUILD/lint"
	checkpatch "$BUILD/lint" --file "$@"
}

checkpatch_mails() {
	local mails

	scripts/build/series.sh '' "$BUILD/lint" >/dev/null || return
	mapfile -t mails < <(find "$BUILD/lint" -name '*.patch' -printf '%f\n' | sort)
	echo "Running checkpatch on ${#mails[@]} mails" >&2
	checkpatch "$BUILD/lint" --patch "${mails[@]}"
}

if [ "${1-}" = --mails ]; then
	checkpatch_mails
	exit
fi

status=0
if [ $# -gt 0 ]; then
	check '\.[chS]$' checkpatch_files
else
	# The mails have all the other source files.
	checkpatch_mails || status=1
	check '^scripts/.*\.[chS]$' checkpatch_files
fi
check '\.[ch]$' "$TREE/scripts/kernel-doc" -none -Werror
check '\.sh$|^\.ci/run$' shellcheck -x -P SCRIPTDIR -P "$TREE/tools/perf/tests/shell"
check '\.py$' flake8 --max-line-length 100
check '^scripts/.*\.py$' mypy --strict --cache-dir "$BUILD/mypy"
exit $status
