#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record-programs.sh SECONDS NAME...: in the guest, record each of Debian's programs
# for that long, into NAME.data and NAME.log.

set -eu
work=$(dirname "$0")/../../bench/workloads

# Its input never ends.
load() {
	while cat "$1"; do :; done
}

for name in "${@:2}"; do
	case $name in
	sqlite3)	load "$work/work.sql" | sqlite3 :memory: & ;;
	python3)	yes '' | python3 "$work/work.py" & ;;
	lua)		yes '' | lua5.4 "$work/work.lua" & ;;
	redis)		(exec -a redis-server redis-check-rdb --port 0 --unixsocket /tmp/redis) & ;;
	esac >/dev/null
	program=$! seconds=$1

	if [ "$name" = redis ]; then
		# A server's bursts are longer and rarer.
		seconds=$((2 * seconds))
		until [ -S /tmp/redis ]; do sleep 0.01; done
		redis-benchmark -s /tmp/redis -c 4 -P 16 -n 5000 -r 1000 -l -q \
			-t set,get,incr,lpush,lpop,sadd,zadd >/dev/null 2>&1 &
	fi
	perf record -v -N --no-bpf-event -j any,u,save_type -F 4000 -o "$name.data" -p $program \
		-- sleep "$seconds" 2>"$name.log"
	kill $program $! 2>/dev/null || :
	wait
done
