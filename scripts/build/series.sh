#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Write build/series: each patch as a mail, with the new files that it names.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/tree-lib.sh"

out=$BUILD/series
mapfile -t patches < <(patch_files)

# files_of PATCH...: a "New-file:" line names a file, or a folder and all in it
files_of() {
	local path

	trailers New-file "$@" | while read -r path; do
		new_files | grep -E "^${path%/}(/|\$)" ||
			die "a patch has \"New-file: $path\", which does not exist."
	done
}

named=$(files_of "${patches[@]}")
strays=$({ echo "$named"; new_files; } | sort | uniq -c | awk '$1 != 2 { print $2 }')
[ -z "$strays" ] || die "exactly one patch must name each of these in a \"New-file:\" line:" "$strays"

# add_to_index SOURCE DESTINATION
add_to_index() {
	local mode=100644

	[ ! -x "$1" ] || mode=100755
	tree_git update-index --add --cacheinfo "$mode,$(tree_git hash-object -w "$TOP/$1"),$2"
}

# Whoever sends the series is its author.
name=$(git config user.name || echo brstack)
email=$(git config user.email || echo brstack@localhost)
export GIT_AUTHOR_NAME=$name GIT_COMMITTER_NAME=$name
export GIT_AUTHOR_EMAIL=$email GIT_COMMITTER_EMAIL=$email
export GIT_INDEX_FILE=$STATE/index

commit=$(tree_git rev-parse base)
tree_git read-tree base
for patch in "${patches[@]}"; do
	apply_to_index "$patch"
	for file in $(files_of "$patch"); do
		add_to_index "$file" "$file"
	done
	for file in $(trailers Tools-copy "$patch"); do
		add_to_index "$file" "tools/$file"
	done
	commit=$(patch_message "$patch" | sed '/^\(New-file\|Tools-copy\): /d' | git stripspace |
		tree_git commit-tree -p "$commit" "$(tree_git write-tree)")
done
tree_git update-ref refs/brstack/series "$commit"

rm -rf "$out"
tree_git format-patch -q --cover-letter --no-signature --zero-commit -o "$out" "base..$commit"
sed -i -e "s|\*\*\* SUBJECT HERE \*\*\*|$(head -n 1 patches/cover-letter)|" \
	-e '/^\*\*\* BLURB HERE \*\*\*$/{r /dev/stdin' -e 'd}' "$out/0000-cover-letter.patch" \
	< <(tail -n +3 patches/cover-letter)
mv "$out"/0000-cover-letter.{patch,txt}
echo "$OUT/series holds a cover letter and ${#patches[@]} patches: git am $OUT/series/*.patch"
