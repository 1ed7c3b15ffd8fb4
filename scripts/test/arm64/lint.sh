#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sparse and W=1 on the kernel's new arm64 files.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

ARCH=arm64 CROSS=aarch64-linux-gnu-
# shellcheck source=scripts/test/kernel-lint.sh
. scripts/test/kernel-lint.sh

mapfile -t ours < <(find arch/arm64 -name '*.c' | sed 's/c$/o/')

step lint-arm64 "Running sparse and W=1 on the arm64 files" check_new_files arm64 \
	"PERF_EVENTS KUNIT ARM64_INSN_BRANCH_KUNIT_TEST" "${ours[@]}"
