#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# assemble.sh: bring build/linux up to date with patches/ and the new files.
# assemble.sh --am: replay the patches with "git am", to mend one that does not apply.
#
# Only files whose content changes are written, and never one that was edited there.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/tree-lib.sh"

track_upstream() {
	rm -rf "$TREE/.git"
	tree_git init -q -b series
	echo '*' >"$TREE/.git/info/exclude"
	tree_git config gc.auto 0
	tree_git -c core.compression=0 add -f "${TRACKED[@]}"
	tree_git commit -q -m "Linux, unpatched"
	tree_git update-ref "$ASSEMBLED" HEAD
	tree_git tag base
	mkdir -p "$COPIED"
}

# A tree that an older release assembled may track less than patches now edit.
track_the_rest() {
	local path tree missing=()

	for path in "${TRACKED[@]}"; do
		tree_git cat-file -e "base:$path" 2>/dev/null || missing+=("$path")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	GIT_INDEX_FILE=$STATE/index tree_git read-tree base
	GIT_INDEX_FILE=$STATE/index tree_git add -f "${missing[@]}"
	tree=$(GIT_INDEX_FILE=$STATE/index tree_git write-tree)
	tree_git update-ref refs/tags/base "$(tree_git commit-tree -m "Linux, unpatched" "$tree")"
}

# Prints the last of a chain of commits, one for each patch, made in a spare index.
commit_patches() {
	local commit patch text

	export GIT_INDEX_FILE=$STATE/index
	export GIT_AUTHOR_DATE='@1 +0000' GIT_COMMITTER_DATE='@1 +0000'
	rm -f "$GIT_INDEX_FILE.lock"
	commit=$(tree_git rev-parse base)
	tree_git read-tree base
	for patch in $(patch_files); do
		text=$(patch_text "$patch")
		apply_to_index <<<"$text" ||
			die "$patch does not apply to $(cat "$BUILD/ksrc")." \
				"Run ${PORT:+BRSTACK_KERNEL=$PORT }scripts/build/assemble.sh --am," \
				"mend the rejects in $OUT/linux, run it again to go on," \
				"then make patches${PORT:+ KERNEL=$PORT}."
		commit=$(patch_message <<<"$text" |
			tree_git commit-tree -p "$commit" "$(tree_git write-tree)")
	done
	echo "$commit"
}

# require_no_own_commits [COMMIT]: HEAD is what patches/ last gave, or COMMIT
require_no_own_commits() {
	local head

	head=$(tree_git rev-parse HEAD)
	[ "$head" = "$(tree_git rev-parse "$ASSEMBLED")" ] || [ "$head" = "${1-}" ] ||
		die "patches/ has changed, and $OUT/linux has commits that are not in it." \
			"Note them (git -C $OUT/linux branch mine), run" \
			"git -C $OUT/linux reset --keep $ASSEMBLED, then make, and cherry-pick them."
}

# git would overwrite a new file that a patch now brings, edits and all.
require_no_edits_taken_over() {
	local file

	for file in $(tree_git diff --name-only --diff-filter=A HEAD "$1"); do
		[ ! -e "$COPIED/$file" ] || ! edited_in_tree "$file" ||
			die "$file now belongs to a patch, but $OUT/linux/$file was edited." \
				"Move it away or delete it."
	done
}

update_patches() {
	local checksum commit

	checksum=$(patches_checksum)
	[ "$checksum" != "$(cat "$STATE/checksum" 2>/dev/null)" ] || return 0

	echo "Applying $(patch_files | wc -l) patches to $OUT/linux" >&2
	track_the_rest
	commit=$(commit_patches)
	require_no_own_commits "$commit"
	require_no_edits_taken_over "$commit"
	tree_git checkout -q -B series "$commit" ||
		die "patches/ changes the files above, which were edited in $OUT/linux." \
			"Run git -C $OUT/linux stash, make, then git -C $OUT/linux stash pop."
	tree_git update-ref "$ASSEMBLED" "$commit"
	echo "$checksum" >"$STATE/checksum"
}

replay_with_am() {
	local patch

	if [ -d "$TREE/.git/rebase-apply" ]; then
		tree_git add -u
		tree_git am --empty=keep --continue
		return
	fi
	require_no_own_commits
	tree_git checkout -q -B series base
	patches_checksum >"$STATE/checksum"
	for patch in $(patch_files); do
		printf 'From 0 Mon Sep 17 00:00:00 2001\nFrom: brstack <brstack@localhost>\n'
		# Without a diff to follow it, "---" would be taken for a broken one.
		patch_text "$patch" | sed '${/^---$/d}'
	done | tree_git am ${PORT:+-C1} --keep --empty=keep --reject --patch-format=mbox
}

edited_in_tree() {
	[ -e "$TREE/$1" ] && ! cmp -s "$TREE/$1" "$COPIED/$1"
}

update_new_files() {
	local -A wanted
	local from to

	while read -r from to; do
		wanted[$to]=1
		[ -f "$from" ] || die "a patch has \"Tools-copy: $from\", which does not exist."
		[ -x "$from" ] && [ -e "$TREE/$to" ] && [ ! -x "$TREE/$to" ] && chmod +x "$TREE/$to"
		if [ -e "$TREE/$to" ] && [ -e "$COPIED/$to" ]; then
			# The record carries its source's date.
			[ "$from" -nt "$COPIED/$to" ] || [ "$from" -ot "$COPIED/$to" ] || continue
			if cmp -s "$from" "$COPIED/$to"; then
				touch -r "$from" "$COPIED/$to"
				continue
			fi
		fi
		if edited_in_tree "$to" && ! cmp -s "$from" "$TREE/$to"; then
			die "$from and $OUT/linux/$to were both edited." \
				"Put what you want in the first, and delete the second."
		fi
		mkdir -p "$TREE/${to%/*}" "$COPIED/${to%/*}"
		cp "$from" "$TREE/$to.part"
		mv "$TREE/$to.part" "$TREE/$to"
		cp -p "$from" "$COPIED/$to"
	done < <(copy_list)

	while read -r to; do
		[ -z "${wanted[$to]-}" ] || continue
		# A patch may have taken the file over.
		if tree_git cat-file -e "HEAD:$to" 2>/dev/null; then
			rm "$COPIED/$to"
			continue
		fi
		! edited_in_tree "$to" ||
			die "$to has left the repository, but $OUT/linux/$to was edited." \
				"Move it away or delete it."
		rm -f "$TREE/$to" "$COPIED/$to"
	done < <(find "$COPIED" -type f -printf '%P\n')
}

for patch in $(patch_files); do
	[ -f "$patch" ] || die "patches/series lists $patch, which does not exist."
done
twice=$({ topics; patch_names | cut -d / -f 2; } | sort | uniq -d)
[ -z "$twice" ] || die "patches/series lists $twice twice." \
	"A patch has a name of its own, and the patches of a topic stand together."

for name in $(list patches/*/omit) $(find patches/[0-9]* -name '*.patch' -printf '%f\n') \
	    $(trailers Shares patches/*/cover-letter); do
	grep -qF "/${name##*/}" patches/series ||
		die "patches/series has no $name, but a port or a cover letter names it." \
			"If its subject has changed, rename it there too."
done

[ -d "$COPIED" ] || track_upstream
if [ "${1-}" = --am ]; then
	replay_with_am
else
	update_patches
	update_new_files
fi
