#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make demo", inside the arm64 guest.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/../guest/lib.sh"

dir=$BUILD/demo-arm64
rm -rf "$dir"
copy_scripts "$dir" scripts/{demo/sqlite.sh,demo/lib.sh,bench/workloads/work.sql}

echo "On an emulated Neoverse V1, which has SVE and pointer authentication but no branch records."
scripts/guest/run.sh CPU=neoverse-v1 DIR="$dir" TIMEOUT=900 CMD='DEMO_ROUNDS=4 scripts/demo/sqlite.sh'
echo
echo "Those paths are the guest's. Here the recordings are in ${dir#"$TOP"/}/build/demo."
