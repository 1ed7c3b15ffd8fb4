#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# arm64.sh [CPU...]: what a burst costs the tracer and the engine, in guest instructions.
#
# A guest's clock advances by a nanosecond an instruction, so the CPU time that
# "perf record -v" prints is a count of them, the kernel's included.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

[ $# -gt 0 ] || set -- neoverse-n1 arm64 x86_64

# Every guest has these programs. The rate is high, so that start-up is a small part of the mean.
# shellcheck disable=SC2016
measure='
	run() {
		echo "$1" $(perf record -v -N --no-bpf-event -j any,u -F 4000 -o /tmp/perf.data -- \
			timeout 2 "$@" 2>&1 >/dev/null | grep -E "Software source|run ahead")
	}
	run gzip -9 -c $(for i in {1..40}; do echo /bin/bash; done)
	run awk "BEGIN { for (;;) seen[sprintf(\"%x\", i++ * 7919 % 9973)] += sqrt(i) }"
	run bash -c "while :; do word=\${RANDOM//1/one}; done"'

echo "Guest instructions in the tracer and the engine"
printf '%-12s %-8s %7s %10s %10s %16s\n' CPU program bursts 'run ahead' 'a burst' 'each run ahead'
for cpu; do
	if [ "$cpu" = x86_64 ] && [ "$(uname -m)" != x86_64 ]; then
		echo "x86_64: that guest needs an x86_64 host"
		continue
	fi
	scripts/guest/run.sh CPU="$cpu" TIMEOUT=900 CMD="$measure" | awk -v cpu="$cpu" '
		!$10 { print "no bursts: " $0 >"/dev/stderr"; exit 1 }
		{
			printf "%-12s %-8s %7d %10d %10d %16.1f\n", cpu, $1, $10, $16 / $10,
			       $21 * 1e6 / $10, $21 * 1e6 / $16
		}'
done
