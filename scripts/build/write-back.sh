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

# topic_of COMMIT NAME: the one in its message, or else where a patch of that name is
topic_of() {
	{ tree_git log -1 --format=%b "$1" | sed -n 's/^Topic: //p'
	  list patches/series | awk -F / -v name="$2" '$2 == name { print $1 }'; } | sed -n 1p
}

out=$STATE/patches
rm -rf "$out"
mkdir "$out"
topic=$(topics | sed -n 1p) unplaced=''
for commit in $(tree_git rev-list --reverse base..); do
	name=$(tree_git log -1 --format=%f "$commit" | tr '[:upper:]' '[:lower:]').patch
	[ ! -e "$out/$name" ] || die "two commits in $OUT/linux would both be $name."
	# A new patch joins the topic of the one before it, unless another topic comes next.
	named=$(topic_of "$commit" "$name")
	[[ -z $unplaced || -z $named || $named = "$topic" ]] ||
		die "$unplaced is new, and could belong to $topic or to $named." \
			"Add a line \"Topic: NAME\" to its commit message."
	[ -n "$named" ] && unplaced='' || unplaced=$name
	topic=${named:-$topic}
	[ -f "patches/$topic/cover-letter" ] ||
		die "$name is for the topic $topic, which does not exist." \
			"Write patches/$topic/cover-letter, or name another topic."
	{
		tree_git log -1 --format='Subject: %B' "$commit" | sed '/^Topic: /d' | git stripspace
		echo ---
		# Blob names would change with every stable release.
		tree_git diff-tree -p --no-commit-id "$commit" | sed '/^index [0-9a-f]*\.\./d'
	} >"$out/$name"
	echo "$topic/$name" >>"$out/series"
	echo "$commit $topic $name" >>"$out/commits"
done

apart=$(cut -d / -f 1 "$out/series" | uniq | sort | uniq -d)
[ -z "$apart" ] || die "the commits of $apart do not stand together in $OUT/linux." \
	"Move them there with git rebase -i base."

write_patches() {
	patch_files | xargs rm -f
	while read -r commit topic name; do
		cp "$out/$name" "patches/$topic"
	done <"$out/commits"
	cp "$out/series" patches
}

write_port() {
	diff <(patch_names) "$out/series" >&2 ||
		die "a port has the subjects and the order of patches/series, and these differ." \
			"Make that change on 6.12 first, or list the patch in patches/$PORT/omit."
	mkdir "$out/port"
	while read -r commit topic name; do
		GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_INDEX_FILE=$STATE/index \
			env -C "$TREE" "$TOP/scripts/build/port.py" split "$TOP/patches/$topic/$name" \
			"$out/$name" "$commit^" >"$out/port/$name"
	done <"$out/commits"
	rm -f "patches/$PORT"/*.patch
	find "$out/port" -type f -size +0 -exec cp -t "patches/$PORT" {} +
}

if [ -n "$PORT" ]; then
	write_port
else
	write_patches
fi
tree_git update-ref "$ASSEMBLED" HEAD
patches_checksum >"$STATE/checksum"
scripts/build/assemble.sh
echo "patches/ now holds the $(patch_files | wc -l) commits of $OUT/linux"
