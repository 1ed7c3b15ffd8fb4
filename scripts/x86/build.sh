#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# build.sh PROGRAM: build PROGRAM.c in build/obj/x86-lbr, linked with the LBR
# drivers' setup and filter code twice over: cut from the unpatched kernel
# ("old") and from the patched one ("new").

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

here=scripts/x86
out=$BUILD/obj/x86-lbr
events=arch/x86/events
cc=(gcc -O2 -fno-strict-aliasing -Wall -Werror -D_GNU_SOURCE -I"$out" -I"$TREE/tools/include"
    -I"$TREE/tools/include/uapi" -I"$TREE/tools/arch/x86/include")

old() {
	git -C "$TREE" show "base:$events/$1"
}

new() {
	cat "$TREE/$events/$1"
}

# between FIRST END: the lines from the one that matches FIRST to the one before END
between() {
	sed -n "/$1/,/$2/{/$2/!p}"
}

# intel AGE
intel() {
	$1 intel/lbr.c | between '^#define LBR_KERNEL_BIT' '^static void intel_pmu_lbr_filter'
	$1 intel/lbr.c | between '^void intel_pmu_lbr_read(void)' '^void intel_pmu_store_pebs_lbrs' |
		sed '1,/^}/d'
	$1 intel/lbr.c | between '^static const int nhm_lbr_sel_map' '^\/\* core \*\/'
}

# amd AGE
amd() {
	$1 amd/lbr.c | between '^#define LBR_SELECT_MASK' '^struct branch_entry'
	$1 amd/lbr.c | between '^static void amd_pmu_lbr_filter' '^static const int lbr_spec_map'
	$1 amd/lbr.c | between '^static const int lbr_select_map' '^int amd_pmu_lbr_hw_config'
}

build_drivers() {
	local age vendor

	old perf_event.h | between 'x86control flow change class' '^ssize_t x86_event_sysfs_show' |
		sed '1i/*' >"$out/old.h"
	old utils.c | sed '/^#include/d' >"$out/old-common.c"
	new branch.h >"$out/new.h"
	new branch.c | sed '/^#include/d; /^#define KERNEL_IP_START/d' >"$out/new-common.c"
	awk -f "$TREE"/arch/x86/{tools/gen-insn-attr-x86.awk,lib/x86-opcode-map.txt} \
		>"$out/inat-tables.c"

	for age in old new; do
		"${cc[@]}" -include $here/kernel.h -include "$age.h" -c "$out/$age-common.c" \
			-o "$out/$age-common.o"
		for vendor in intel amd; do
			$vendor $age >"$out/$age-$vendor.c"
			"${cc[@]}" -include $here/kernel.h -include "$age.h" -include "$age-$vendor.c" \
				-Dintel_pmu_setup_lbr_filter="${age}_setup" -DDRIVER="${age}_$vendor" \
				-D"${vendor^^}" -c $here/driver.c -o "$out/$age-$vendor.o"
		done
	done
	(cd "$out" && "${cc[@]}" -c "$TREE"/tools/arch/x86/lib/{inat,insn,insn-branch}.c \
		"$TREE/kernel/events/branch_filter.c" "$TOP/$here/kernel.c")
}

mkdir -p "$out"
if [ ! -e "$out/built" ] ||
   [ -n "$(find $here "$TREE"/{$events,arch/x86/lib,kernel/events,include/linux/branch_*} \
		-newer "$out/built" -print -quit)" ]; then
	build_drivers
	touch "$out/built"
fi
"${cc[@]}" "$here/$1.c" "$out"/*.o -o "$out/$1"
