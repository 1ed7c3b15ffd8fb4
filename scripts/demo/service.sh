#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Attach to a running service, and report. "make demo-service" runs this while
# Redis answers GETs, with its process in $SERVER_PID.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/demo/lib.sh
. scripts/demo/lib.sh

[ -n "${SERVER_PID-}" ] || die "no server is running. Run: make demo-service"
mkdir -p "$BUILD/demo-service"
cd "$BUILD/demo-service"

echo "Redis is process $SERVER_PID, and redis-benchmark is sending it GETs."
run perf record -j cond,any_call -p "$SERVER_PID" -- sleep 5

run perf report --branch-stack --stdio --sort symbol_from,symbol_to,branch_kind
first 16

printf '\nEach request calls these functions once, so their counts should be close.'
run perf report --branch-stack -j any_call --stdio -q -n --sort symbol_to
printf '%s\n' readQueryFromClient processInputBuffer processCommand getCommand beforeSleep \
	writeToClient | grep -wFf - output | sed 's/[- ]*$//'

printf '\nThe same recording also shows where the time goes.'
run perf report --no-branch-stack --stdio --sort dso,symbol
first 14

echo
echo "The recording is $OUT/demo-service/perf.data, and the tool is $OUT/perf."
