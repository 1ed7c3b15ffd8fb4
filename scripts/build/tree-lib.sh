# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by the scripts that move changes between the repository and build/linux.
#
# build/linux is a git repository: the tag "base" is upstream, and each patch is
# a commit on top. New files are copied in beside them, untracked, so that
# editing one replays no patch.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# The repository's folders that hold new files, at their kernel paths.
NEW_FILE_DIRS=(Documentation/admin-guide arch include kernel tools)

# What patches may edit. Tracking the whole kernel would add 40 s to a first build.
TRACKED=(MAINTAINERS Documentation/admin-guide Documentation/arch arch/powerpc arch/x86
	 arch/arm64/{Kconfig.debug,include,lib} include/linux init kernel lib/Kconfig.debug tools)

STATE=$TREE/.git/brstack
# Each new file as last copied, which tells an edit here from an edit there.
COPIED=$STATE/copied
# The commit that patches/ last matched.
ASSEMBLED=refs/brstack/assembled

unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

# git in build/linux, unaffected by the user's preferences for diffs and hooks.
tree_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -C "$TREE" \
		-c user.name=brstack -c user.email=brstack@localhost "$@"
}

# patch_names: TOPIC/NAME.patch for each line of patches/series that a port does not omit
patch_names() {
	list patches/series | grep -vFf <([ -z "$PORT" ] || list "patches/$PORT/omit" | sed 's,^,/,')
}

patch_files() {
	patch_names | sed 's,^,patches/,'
}

# The topics, in the order of the series.
topics() {
	patch_names | cut -d / -f 1 | uniq
}

patches_checksum() {
	{ patch_files; [ -z "$PORT" ] || find "patches/$PORT" -type f | sort; } |
		xargs cat patches/series | sha1sum
}

# patch_text PATCH: that file, or what a port makes of it
patch_text() {
	if [ -n "$PORT" ] && [ -e "patches/$PORT/${1##*/}" ]; then
		scripts/build/port.py join "$1" "patches/$PORT/${1##*/}"
	else
		cat "$1"
	fi
}

# files_in PATH...: those files, and the files in those folders, less an editor's or Python's
files_in() {
	find "$@" -type f ! -name '.*.sw?' ! -name '*~' ! -name '*.pyc'
}

new_files() {
	files_in "${NEW_FILE_DIRS[@]}"
}

# trailers KEY PATCH...: the values of the "KEY: value" lines in the messages
trailers() {
	sed -s -n -e '/^---$/,$d' -e "s/^$1: //p" "${@:2}"
}

# One "SOURCE DESTINATION" line for each file that assembly copies into the tree.
copy_list() {
	new_files | sed 's/.*/& &/'
	# shellcheck disable=SC2046
	trailers Tools-copy $(patch_files) | sed 's,.*,& tools/&,'
}

# patch_message <PATCH: its commit message
patch_message() {
	sed -e '1s/^Subject: //' -e '/^---$/,$d'
}

# apply_to_index <PATCH
#
# A patch that only brings new files has no diff. A port shares a hunk if one
# line of its context still matches on each side.
apply_to_index() {
	tree_git apply --cached --allow-empty --whitespace=nowarn ${PORT:+-C1} 2>&1 |
		sed '/^Context reduced/d' >&2
}
