#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sparse and W=1 on the new x86 files, and a compilation of the drivers in the
# configurations that the guest does not have: one vendor alone, and 32-bit.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

ARCH=x86 CROSS=x86_64-linux-gnu-
# shellcheck source=scripts/test/kernel-lint.sh
. scripts/test/kernel-lint.sh

COMMON="EXPERT PROCESSOR_SELECT PCI X86_LOCAL_APIC"
INTEL=CPU_SUP_INTEL
AMD="CPU_SUP_AMD PERF_EVENTS_AMD_BRS"
ours=(arch/x86/events/branch.o arch/x86/lib/insn-branch.o)

step lint-x86-both "Running sparse and W=1 on the x86 files" check_new_files x86-both \
	"64BIT $COMMON $INTEL $AMD" "${ours[@]}"
step lint-x86-intel "Compiling for Intel alone" compile x86-intel "64BIT $COMMON $INTEL" \
	"${ours[@]}" arch/x86/events/{core,intel/lbr}.o
step lint-x86-amd "Compiling for AMD alone" compile x86-amd "64BIT $COMMON $AMD" \
	"${ours[@]}" arch/x86/events/{core,amd/{core,lbr,brs}}.o
step lint-x86-32 "Compiling for 32-bit x86" compile x86-32 "X86_UP_APIC $COMMON $INTEL $AMD" \
	"${ours[@]}" arch/x86/events/{core,intel/lbr,amd/{core,lbr,brs}}.o
