# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests that stop every process of a machine, or change its settings
# for good. They run in /work of the x86_64 guest, beside a static ./worker.

if [ ! -e /guest/command ]; then
	echo "error: ${0##*/} is only for the QEMU guest." >&2
	exit 1
fi

BRANCH_WORKER=/work/worker

# Hide the kernel's symbols, or each perf would spend seconds reading them.
echo 2 >/proc/sys/kernel/kptr_restrict

# shellcheck source=tools/perf/tests/shell/lib/swbranch_workers.sh
. /usr/bin/tests/shell/lib/swbranch_workers.sh

# Set a rate: visits are slow on a debug kernel, so the default pacing would make very few.
RATE=(-F 200)
# shellcheck disable=SC2034
STACKS=(-j "any,u" "${RATE[@]}")

# check_refused TITLE REGEX ARGUMENT...: perf fails, says so, and does not start the command
check_refused() {
	rm -f started
	launch_perf "${@:3}" -- touch started
	if wait "$perf_pid" || [ -e started ]; then
		fail "$1" "perf succeeded, or the command ran" "$(cat record.log)"
	else
		check_match "$1" "$2" "$(cat record.log)"
	fi
}
