#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Test the assembly of the tree and the way back, in a copy of the repository, on a small base
# that has the files that the patches touch.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/../build/tree-lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

base=$SCRATCH/base
mkdir "$base" "$SCRATCH/copy"
# shellcheck disable=SC2046
tree_git archive base $(tree_git diff --name-only --diff-filter=MD base "$ASSEMBLED") |
	tar -C "$base" -x
cp "$TREE/Makefile" "$base"
for path in "${TRACKED[@]}"; do
	[ ! -d "$TREE/$path" ] || { mkdir -p "$base/$path" && touch "$base/$path/.keep"; }
	[ ! -f "$TREE/$path" ] || [ -e "$base/$path" ] || install -D /dev/null "$base/$path"
done
cp -a --parents Makefile patches scripts Documentation "${NEW_FILE_DIRS[@]}" "$SCRATCH/copy"
cd "$SCRATCH/copy"
unset KSRC

new=kernel/events/branch_filter.c
upstream=tools/perf/builtin-record.c

wrong_base_is_named() {
	mkdir "$SCRATCH/old"
	printf 'VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = 9\n' >"$SCRATCH/old/Makefile"
	fails_with "is Linux 6.1.9" make tree KSRC="$SCRATCH/old"
	fails_with "$SCRATCH/none does not exist" make tree KSRC="$SCRATCH/none"
	fails_with "not a Linux source" make tree KSRC="$SCRATCH/copy/scripts"
}

tree_is_made_from_a_folder() {
	make tree KSRC="$base"
	cmp build/linux/$upstream <(tree_git show "$ASSEMBLED:$upstream")
	cmp build/linux/$new $new
}

one_edit_touches_one_file() {
	touch "$SCRATCH/before"
	echo '/* at home */' >>tools/perf/util/branch-source.c
	make tree
	[ "$(find build/linux -name .git -prune -o -type f -newer "$SCRATCH/before" -print)" = \
	  build/linux/tools/perf/util/branch-source.c ]
}

edits_in_the_tree_survive() {
	echo '/* in the tree */' | tee -a build/linux/$new >>build/linux/$upstream
	echo '# changed' >>patches/series
	make tree
	grep -q 'in the tree' build/linux/$new
	grep -q 'in the tree' build/linux/$upstream
}

edits_come_home() {
	fails_with "belong to no patch yet" make patches
	TREE=$PWD/build/linux tree_git commit -qam $'perf record: Try it\n\nTopic: trial'
	fails_with "Write patches/trial/cover-letter" make patches
	mkdir patches/trial
	printf 'A trial\n\nTo: nobody\n' >patches/trial/cover-letter
	make patches
	[ "$(tail -n 1 patches/series)" = trial/perf-record-try-it.patch ]
	grep -q '^+/\* in the tree' patches/trial/perf-record-try-it.patch
	# The small base has no .gitattributes, so git heads its hunks differently.
	diff -r -I ^@@ -x trial -x series patches "$TOP/patches"
	grep -q 'in the tree' $new
}

two_edits_stop_the_build() {
	echo '/* there */' >>build/linux/$new
	echo '/* here */' >>$new
	fails_with "were both edited" make tree
	grep -q '/\* there' build/linux/$new
	rm build/linux/$new
	make tree
}

taken_over_file_survives() {
	local file=kernel/events/trial.c patch=patches/trial/perf-record-try-it.patch

	echo one >$file
	make tree
	echo mine >>build/linux/$file
	rm $file
	cp $patch "$SCRATCH/patch"
	printf '%s\n' "diff --git a/$file b/$file" 'new file mode 100644' '--- /dev/null' \
		"+++ b/$file" '@@ -0,0 +1 @@' +one >>$patch
	fails_with "now belongs to a patch" make tree
	grep mine build/linux/$file
	echo one >build/linux/$file
	make tree
	grep one build/linux/$file
	cp "$SCRATCH/patch" $patch
}

stale_name_is_refused() {
	echo gone.patch >>patches/7.3/omit
	fails_with "patches/series has no gone.patch" make tree
	sed -i '$d' patches/7.3/omit
}

bad_patch_is_named() {
	sed -i 's/^ }$/ not upstream/' patches/trial/perf-record-try-it.patch
	fails_with "patches/trial/perf-record-try-it.patch does not apply" make tree
}

qemu_patches_are_named() {
	local patch

	for patch in scripts/guest/qemu/*; do
		grep -qF "${patch##*/}" Documentation/brstack/guest.rst
	done
}

check "the manual names every patch to QEMU" qemu_patches_are_named
check "a KSRC that is not Linux 6.12 is named" wrong_base_is_named
check "KSRC may be a folder" tree_is_made_from_a_folder
check "editing one new file rewrites only that file" one_edit_touches_one_file
check "edits in the assembled tree survive a rebuild" edits_in_the_tree_survive
check "make patches brings them home" edits_come_home
check "a file edited in both places stops the build" two_edits_stop_the_build
check "so does an edited file that a patch takes over" taken_over_file_survives
check "a port may not name a patch that has gone" stale_name_is_refused
check "a patch that does not apply is named" bad_patch_is_named
