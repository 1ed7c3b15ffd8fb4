#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# series.sh [TOPIC [DIR]]: fill DIR, or build/series, with a mail for each patch of the
# topic or of the whole. A mail also has the new files that its patch names.
#
# The commits stay in build/linux: refs/brstack/series, on top of refs/brstack/needed.
# With DIR they are other-series and other-needed.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/tree-lib.sh"

topic=${1-}
out=${2:-$BUILD/series}
letter=patches/${topic:+$topic/}cover-letter
mapfile -t patches < <(patch_files)
declare -A commit_of

[ -z "$topic" ] || grep -qxF -- "$topic" <(topics) ||
	die "there is no TOPIC=$topic. Choose one of these, or none for everything:" "$(topics | xargs)"

# check_new_files: each is in exactly one "New-file:" line, by itself or by its folder
check_new_files() {
	local -a named
	local path strays

	mapfile -t named < <(trailers New-file "${patches[@]}")
	for path in "${named[@]}"; do
		[ -e "$path" ] || die "a patch has \"New-file: $path\", which does not exist."
	done
	strays=$({ files_in "${named[@]}"; new_files; } | sort | uniq -c | awk '$1 != 2 { print $2 }')
	[ -z "$strays" ] ||
		die "exactly one patch must name each of these in a \"New-file:\" line:" "$strays"
}

# commit_index PARENT <MESSAGE
commit_index() {
	tree_git commit-tree -p "$1" "$(tree_git write-tree)"
}

# Make a commit of each patch, on the one before, up to the last of the topic.
commit_everything() {
	local -a named
	local patch text file last

	last=$(patch_files | grep -F "patches/${topic:+$topic/}" | tail -n 1)
	tip=$(tree_git rev-parse base)
	tree_git read-tree base
	for patch in "${patches[@]}"; do
		text=$(patch_text "$patch")
		apply_to_index <<<"$text"
		mapfile -t named < <(trailers New-file "$patch")
		[ ${#named[@]} -eq 0 ] ||
			files_in "${named[@]}" | tree_git -C "$TOP" --git-dir="$TREE/.git" \
				--work-tree=. update-index --add --stdin
		for file in $(trailers Tools-copy "$patch"); do
			tree_git update-index --add \
				--cacheinfo "100644,$(tree_git hash-object -w "$TOP/$file"),tools/$file"
		done
		# A fix for a fault that only a port has is empty here.
		if ! tree_git diff-index --cached --quiet "$tip"; then
			tip=$(patch_message <<<"$text" | sed '/^\(New-file\|Tools-copy\): /d' |
				git stripspace | commit_index "$tip")
			commit_of[$patch]=$tip
		fi
		[ "$patch" != "$last" ] || break
	done
}

# needs TOPIC: the topics that it needs, directly or not
needs() {
	local need

	for need in $(trailers Needs "patches/$1/cover-letter"); do
		echo "$need"
		needs "$need"
	done
}

# pick LINES: commit again, on the tip, each patch whose name starts with one of the lines
pick() {
	local patch

	for patch in $(printf '%s\n' "${patches[@]}" | grep -F "/${1//$'\n'/$'\n'/}"); do
		[ -n "${commit_of[$patch]-}" ] || continue
		tree_git diff-tree -p --full-index --no-commit-id "${commit_of[$patch]}" |
			tree_git apply --cached --3way --quiet --whitespace=nowarn 2>/dev/null ||
			die "$patch does not apply with only what $topic needs." \
				"Add a \"Needs: TOPIC\" or a \"Shares: TOPIC/PATCH\" line to $letter."
		tip=$(tree_git log -1 --format=%B "${commit_of[$patch]}" | git stripspace |
			commit_index "$tip")
	done
}

# subjects <FILES: the first line of each, indented
subjects() {
	xargs head -q -n 1 | sed 's/^\(Subject: \)\?/  /'
}

blurb() {
	local needed shared

	sed -e 1,2d -e '/^\(To\|Needs\|Shares\): /d' "$letter" | git stripspace
	echo
	needed=$(trailers Needs "$letter" | sed 's,.*,patches/&/cover-letter,')
	if [ -n "$needed" ]; then
		echo "It applies to Linux $BASE after these series, and after those that they need:"
		subjects <<<"$needed"
	else
		echo "It applies to plain Linux $BASE, and needs no other series."
	fi
	shared=$(printf '%s\n' "${!commit_of[@]}" | sort | grep -Ff <(trailers Shares "$letter")) ||
		return 0
	printf '\nThese patches are also in another series. Skip them if that went in first:\n'
	subjects <<<"$shared"
}

check_new_files

# Whoever sends the series is its author.
name=$(git config user.name || echo brstack)
email=$(git config user.email || echo brstack@localhost)
export GIT_AUTHOR_NAME=$name GIT_COMMITTER_NAME=$name
export GIT_AUTHOR_EMAIL=$email GIT_COMMITTER_EMAIL=$email
export GIT_INDEX_FILE=$STATE/index

commit_everything
start=$(tree_git rev-parse base)
if [ -n "$topic" ]; then
	tip=$start
	tree_git read-tree base
	needed=$(needs "$topic" | sed 's,$,/,')
	[ -z "$needed" ] || pick "$needed"
	start=$tip
	pick "$(trailers Shares "$letter"; echo "$topic/")"
fi
tree_git update-ref "refs/brstack/${2:+other-}needed" "$start"
tree_git update-ref "refs/brstack/${2:+other-}series" "$tip"

rm -rf "$out"
mapfile -t lists < <(trailers To "$letter")
tree_git format-patch -q --cover-letter --no-signature --zero-commit "${lists[@]/#/--to=}" \
	-o "$out" "$start..$tip"
blurb | sed -i -e "s|\*\*\* SUBJECT HERE \*\*\*|$(head -n 1 "$letter")|" \
	-e '/^\*\*\* BLURB HERE \*\*\*$/{r /dev/stdin' -e 'd}' "$out/0000-cover-letter.patch"
mv "$out"/0000-cover-letter.{patch,txt}
out=${out#"$TOP"/}
echo "$out holds a cover letter and $(tree_git rev-list --count "$start..$tip") patches:" \
	"git am $out/*.patch"
