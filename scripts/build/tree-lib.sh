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

# The names in patches/series, less those that a port omits.
patch_names() {
	list patches/series | grep -vxFf <([ -z "$PORT" ] || list "patches/$PORT/omit")
}

# A port has its own copy of each patch that must differ.
patch_files() {
	local name

	for name in $(patch_names); do
		[ -z "$PORT" ] || [ ! -e "patches/$PORT/$name" ] || name=$PORT/$name
		echo "patches/$name"
	done
}

patches_checksum() {
	patch_files | xargs cat patches/series | sha1sum
}

new_files() {
	local dir

	for dir in "${NEW_FILE_DIRS[@]}"; do
		[ ! -d "$dir" ] || find "$dir" -type f ! -name '.*.sw?' ! -name '*~' ! -name '*.pyc'
	done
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

# patch_message PATCH: its commit message
patch_message() {
	sed -e '1s/^Subject: //' -e '/^---$/,$d' "$1"
}

# apply_to_index PATCH
#
# A patch that only brings new files has no diff. A port shares a patch if one
# line of its context still matches on each side.
apply_to_index() {
	grep -q '^diff --git' "$1" || return 0
	tree_git apply --cached --whitespace=nowarn ${PORT:+-C1} "$TOP/$1" 2>&1 |
		sed '/^Context reduced/d' >&2
}
