#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the first release's perf as build/perf-release, for benchmarks to compare with.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

RELEASE=6671524
copy=$TOP/build/release

[ ! -x build/perf-release ] || exit 0
git cat-file -e $RELEASE 2>/dev/null ||
	die "commit $RELEASE is not in this repository." "Fetch its history: git fetch --unshallow"

rm -rf "$copy"
mkdir -p "$copy"
git archive $RELEASE | tar -x -C "$copy"
[ ! -e build/ksrc ] || export KSRC=${KSRC:-$(cat build/ksrc)}
step perf-release "Building commit $RELEASE as build/perf-release" make -C "$copy" KERNEL=6.12 all
ln -sfn release/build/perf build/perf-release
