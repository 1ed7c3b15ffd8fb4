#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# series.sh [all]: test what "make series" writes for this base: the whole, and each
# topic of fixes or, with "all", each topic.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/../build/tree-lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

mails=$SCRATCH/mails
plain=$SCRATCH/plain

plain_git() {
	TREE=$plain tree_git "$@"
}

# Upstream's copy of the files that patches touch.
make_plain() {
	mkdir "$plain"
	# shellcheck disable=SC2046
	tree_git archive base $(tree_git diff --name-only --diff-filter=MD base "$ASSEMBLED") |
		tar -C "$plain" -x
	plain_git init -q
	plain_git add -f .
	plain_git commit -qm plain
	plain_git tag plain
}

# write [TOPIC], and go back to the plain kernel
write() {
	scripts/build/series.sh "${1-}" "$mails/${1:-whole}"
	rm -rf "$plain/.git/rebase-apply"
	plain_git checkout -qf plain
}

whole_gives_the_tree() {
	local file

	write
	plain_git am -q "$mails"/whole/*.patch
	for file in $(plain_git ls-files) $(new_files); do
		cmp "$plain/$file" "$TREE/$file"
	done
}

deleted_files_are_gone() {
	local file files

	files=$(patch_files | xargs grep -h -B 1 '^deleted file mode' | sed -n 's,^diff .* b/,,p')
	[ -n "$files" ]
	for file in $files; do
		[ ! -e "$plain/$file" ]
	done
}

no_tooling_is_sent() {
	[ -n "$(plain_git ls-files tools/perf/builtin-branch.c)" ]
	! plain_git ls-files | grep -E '^(scripts|patches)/|/brstack/|qemu|bench|install'
}

# patches_with_changes TOPIC: a fix that only a port needs has none on 6.12
patches_with_changes() {
	local patch

	for patch in $(patch_files | grep "^patches/$1/"); do
		! grep -qE '^(diff --git|New-file:) ' <<<"$(patch_text "$patch")" || echo "$patch"
	done
}

# topic_applies TOPIC
topic_applies() {
	local letter=$mails/$1/0000-cover-letter.txt count

	write "$1"
	count=$(find "$mails/$1" -name '*.patch' | wc -l)
	((count >= $(patches_with_changes "$1" | wc -l) && count <= 15))
	grep -E "^Subject: \[PATCH 0+/0*$count\] $(head -c 12 "patches/$1/cover-letter")" "$letter"
	grep -iw tested "$letter"
	if [[ $1 = *-fixes ]]; then
		grep "applies to plain Linux $BASE" "$letter"
	else
		grep "applies to Linux $BASE after these series" "$letter"
		tree_git format-patch --stdout base..refs/brstack/other-needed | plain_git am -q
	fi
	plain_git am -q "$mails/$1"/*.patch
}

fixes_come_first() {
	[ "$(topics | sed 's/.*-fixes$/fixes/; t; s/.*/features/' | uniq | xargs)" = "fixes features" ]
}

make_plain
check "$BASE: git am of the whole series gives the assembled tree" whole_gives_the_tree
check "$BASE: the files that patches delete are gone" deleted_files_are_gone
check "$BASE: no patch has the repository's tooling" no_tooling_is_sent
check "$BASE: the fixes come first" fixes_come_first
check "$BASE: an unknown topic is refused, with the known ones" \
	fails_with "powerpc-fixes x86-fixes" scripts/build/series.sh powerpc-fixs "$mails/none"
for topic in $(topics); do
	[[ $topic = *-fixes || ${1-} = all ]] || continue
	check "$BASE: $topic has a cover letter and at most 15 patches, which apply" \
		topic_applies "$topic"
done
