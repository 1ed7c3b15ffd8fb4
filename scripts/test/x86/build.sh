#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# build.sh PROGRAM: build PROGRAM.c in build/obj/x86-lbr, linked with parts of the
# drivers three times over: cut from the unpatched kernel ("old"), from that with
# only the fix for stable kernels ("stable"), and from the patched one ("new").

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

STABLE_FIX=patches/x86-fixes/perf-x86-keep-kernel-branches-from-an-event-that-did-not-ask-for-them.patch

here=scripts/test/x86
out=$BUILD/obj/x86-lbr
events=arch/x86/events
cc=(gcc -O2 -fno-strict-aliasing -Wall -Werror -D_GNU_SOURCE -I"$out" -I"$TREE/tools/include"
    -I"$TREE/tools/include/uapi" -I"$TREE/tools/arch/x86/include")

# between FIRST END FILE: the lines from the one that matches FIRST to the one before END
between() {
	sed -n "/$1/,/$2/{/$2/!p}" "$3"
}

# functions FILE NAME...: print the definitions of those named functions that FILE has
functions() {
	local IFS='|'

	awk -v start="^[a-z].*[ *](${*:2})[(]" '$0 ~ start && !/;$/, /^}/' "$1"
}

intel() {
	between '^#define LBR_KERNEL_BIT' '^static __always_inline bool is_lbr_call' intel/lbr.c
	between '^void intel_pmu_lbr_read(void)' '^void intel_pmu_store_pebs_lbrs' intel/lbr.c |
		sed '/x86_pmu.lbr_read(/d'
	between '^static const int nhm_lbr_sel_map' '^\/\* core \*\/' intel/lbr.c
	functions intel/lbr.c branch_user_callstack intel_pmu_lbr_{add,del,save_brstack}
}

amd() {
	between '^#define LBR_SELECT_MASK' '^struct branch_entry' amd/lbr.c
	functions amd/lbr.c amd_pmu_lbr_{filter,save_brstack,add,del,select,enable_all}
	between '^static const int lbr_select_map' '^int amd_pmu_lbr_hw_config' amd/lbr.c
	functions amd/brs.c amd_brs_setup_filter

	# For driver.c: the filter call in amd_pmu_lbr_read(), and the call that saves a stack.
	echo '#define AFTER_READING' "$(functions amd/lbr.c amd_pmu_lbr_read | grep '_filter()')"
	echo '#define SAVING' "$(functions amd/core.c amd_pmu_v2_handle_irq |
		tr -d '\n' | grep -o '\w*save_brstack[^;]*;')"
}

# common AGE: write the code that both vendors' drivers share, as AGE.h and AGE-common.c
common() {
	if [ "$1" = new ]; then
		sed '/^#include <linux.perf_event.h>/d' branch.h >"$out/$1.h"
		sed '/^#include/d; /^#define KERNEL_IP_START/d' branch.c >"$out/$1-common.c"
	else
		between 'x86control flow change class' '^ssize_t x86_event_sysfs_show' perf_event.h |
			sed '1i/*' >"$out/$1.h"
		sed '/^#include/d' utils.c >"$out/$1-common.c"
	fi
}

# build_age AGE TREE: an object for each vendor, in which only AGE_VENDOR is global
build_age() (
	local compile=("${cc[@]}" -include "$TOP/$here/kernel.h" -include "$1.h" -c) vendor

	cd "$2/$events"
	common "$1"
	"${compile[@]}" "$out/$1-common.c" -o "$out/common.part"
	for vendor in intel amd; do
		$vendor >"$out/$1-$vendor.c"
		"${compile[@]}" -include "$1-$vendor.c" -DDRIVER="$1_$vendor" -D"${vendor^^}" \
			"$TOP/$here/driver.c" -o "$out/driver.part"
		ld -r "$out"/{common,driver}.part -o "$out/$1-$vendor.o"
		objcopy -G "$1_$vendor" "$out/$1-$vendor.o"
	done
)

build_drivers() {
	rm -rf "$out"/{*.o,source}
	mkdir "$out/source"
	git -C "$TREE" archive base $events | tar -x -C "$out/source"
	awk -f "$TREE"/arch/x86/{tools/gen-insn-attr-x86.awk,lib/x86-opcode-map.txt} \
		>"$out/inat-tables.c"

	build_age old "$out/source"
	patch -s -F 0 -p 1 -d "$out/source" <$STABLE_FIX
	build_age stable "$out/source"
	build_age new "$TREE"
	(cd "$out" && "${cc[@]}" -c "$TREE"/tools/arch/x86/lib/{inat,insn,insn-branch}.c \
		"$TREE/kernel/events/branch_filter.c" "$TOP/$here/kernel.c")
}

mkdir -p "$out"
if [ ! -e "$out/built" ] ||
   [ -n "$(find $here $STABLE_FIX \
		"$TREE"/{$events,arch/x86/lib,kernel/events,include/linux/branch_*} \
		-newer "$out/built" -print -quit)" ]; then
	build_drivers
	touch "$out/built"
fi
"${cc[@]}" "$here/$1.c" "$out"/*.o -o "$out/$1"
