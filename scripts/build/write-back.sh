#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Write build/linux back: its commits become patches/, after folding in any
# "fixup!" commits, and new files that were edited there are copied home.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/tree-lib.sh"

[ -d "$COPIED" ] || die "there is no $OUT/linux to write back: run make tree first."
if [ -d "$TREE/.git/rebase-apply" ] || [ -d "$TREE/.git/rebase-merge" ]; then
	die "a git am or rebase is under way in $OUT/linux: finish it first."
fi
[ "$(patches_checksum)" = "$(cat "$STATE/checksum")" ] ||
	die "patches/ has changed since $OUT/linux was assembled: run make tree first."
tree_git diff --stat --exit-code HEAD >&2 ||
	die "these edits in $OUT/linux belong to no patch yet. Commit them there:" \
		"git commit -a for a new patch, git commit -a --fixup=COMMIT for an existing one."

while read -r from to; do
	if [ ! -e "$COPIED/$to" ] || [ ! -e "$TREE/$to" ] || cmp -s "$TREE/$to" "$COPIED/$to" ||
	   cmp -s "$TREE/$to" "$from"; then
		continue
	fi
	cmp -s "$from" "$COPIED/$to" ||
		die "$from and $OUT/linux/$to were both edited." \
			"Put what you want in the first, and delete the second."
	cp -v "$TREE/$to" "$from"
done < <(copy_list)

if [ -n "$(tree_git rev-list -E --grep='^(fixup|amend)! ' base..)" ]; then
	GIT_SEQUENCE_EDITOR=: tree_git rebase -q -i --autosquash --empty=keep base
fi

# shared_patch_gives COMMIT NAME: the port needs no copy of that patch
shared_patch_gives() (
	export GIT_INDEX_FILE=$STATE/index
	cmp -s <(patch_message "patches/$2") <(patch_message "$out/$2") &&
		tree_git read-tree "$1^" && apply_to_index "patches/$2" 2>/dev/null &&
		tree_git diff-index --cached --quiet "$1"
)

out=$STATE/patches
rm -rf "$out"
mkdir "$out"
for commit in $(tree_git rev-list --reverse base..); do
	name=$(tree_git log -1 --format=%f "$commit" | tr '[:upper:]' '[:lower:]').patch
	[ ! -e "$out/$name" ] || die "two commits in $OUT/linux would both be patches/$name."
	{
		tree_git log -1 --format='Subject: %s%n%n%b---' "$commit"
		# Blob names would change with every stable release.
		tree_git diff-tree -p --no-commit-id "$commit" | sed '/^index [0-9a-f]*\.\./d'
	} >"$out/$name"
	echo "$name" >>"$out/series"
	[ -z "$PORT" ] || ! shared_patch_gives "$commit" "$name" || rm "$out/$name"
done

if [ -n "$PORT" ]; then
	diff <(patch_names) "$out/series" >&2 ||
		die "a port has the subjects and the order of patches/series, and these differ." \
			"Make that change on 6.12 first, or list the patch in patches/$PORT/omit."
	rm -f "$out/series" "patches/$PORT"/*.patch
else
	patch_files | xargs rm -f
fi
cp "$out"/* "patches/$PORT"
tree_git update-ref "$ASSEMBLED" HEAD
patches_checksum >"$STATE/checksum"
scripts/build/assemble.sh
echo "patches/ now holds the $(patch_files | wc -l) commits of $OUT/linux"
