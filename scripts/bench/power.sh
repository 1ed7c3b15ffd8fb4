#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The instructions in one sampling interrupt, against the stock kernel's "any".

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

selftests=$TREE/tools/testing/selftests
bhrb=$selftests/powerpc/pmu/bhrb
out=$BUILD/power/cost

# The absolute branches in labelled.S reach only the first 32 MB.
mkdir -p "$out"
powerpc64le-linux-gnu-gcc -O2 -Wall -Werror -static -D_GNU_SOURCE -fno-pie -no-pie \
	-Wl,-Ttext-segment=0x1000000 -I"$bhrb" -I"$selftests/powerpc/include" -o "$out/cost" \
	scripts/bench/power-cost.c "$selftests/branch_stack/branch_check.c" "$bhrb"/*.S

echo "Instructions in one BHRB sampling interrupt"
printf '%-8s %-9s %-24s %9s %8s %6s\n' CPU loop filter 'stock any' patched ratio
for cpu in power8 power10; do
	for stock in 1 0; do
		scripts/guest/run.sh CPU=$cpu STOCK=$stock PERF=0 DIR="$out" CMD=./cost \
			APPEND=sysctl.kernel.perf_cpu_time_max_percent=0 |
			sed "s/^/$stock /"
	done | awk -v cpu=$cpu '
		$1 && $2 == "#"		{ next } # the faults of the stock kernel
		$2 != "cost"		{ print >"/dev/stderr"; exit 1 }
		$1 && $4 == "any"	{ stock[$3] = $5 }
		!$1 {
			printf "%-8s %-9s %-24s %9d %8d %6.2f\n", cpu, $3, $4, stock[$3], $5,
			       $5 / stock[$3]
		}'
done
