# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced, after lib.sh, to compile parts of the kernel with ARCH and CROSS.

# compile NAME OPTIONS MAKE_ARGUMENT...: with only those options, and -Werror
compile() {
	local out=$BUILD/obj/lint-$1 option
	local kbuild=(make -s -C "$TREE" O="$out" -j"$JOBS" ARCH="$ARCH" CROSS_COMPILE="$CROSS")

	mkdir -p "$out"
	for option in WERROR $2; do
		echo "CONFIG_$option=y"
	done >"$out/wanted"
	"${kbuild[@]}" KCONFIG_ALLCONFIG="$out/wanted" allnoconfig || return
	! grep -vxFf "$out/.config" "$out/wanted" && "${kbuild[@]}" "${@:3}"
}

# check_new_files NAME OPTIONS OBJECT...: sparse and W=1, but not on upstream's headers
check_new_files() {
	# kbuild can reach arch/*/lib by two paths, and would build one object twice at once.
	local JOBS=1

	compile "$1" "$2" W=1 C=2 "${@:3}" 2>&1 |
		awk '{ print } /(branch|bhrb|tests\/)[^ ]*:[0-9:]+ (warning|error)/ { bad = 1 }
		     END { exit bad }'
}
