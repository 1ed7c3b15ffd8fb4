#!/bin/bash
# Branch stacks: report, counting repeated branches
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

mixed_recording perf.data
check_equal "report's footer has each type's share of all branches" "$(shares)" "$(footer)"
check_equal "report's footer does not depend on the sort keys" "$(shares)" "$(footer -s comm)"

# Two libraries take turns at one address, a process forks, is renamed and execs, and
# a thread has no name at first. The recording avoids all that an unpatched perf gets wrong.
build libtwo.so "-fPIC -shared -O1" zeta eta
synthesize <<'EOF'
import random
pick = random.Random(2).choice
rec = Recording("any,u", callchains=True)
prog = rec.mmap("prog")
lib = rec.mmap("libone.so", 0x7f0000000000)
at = [start + offset for start in (prog["alpha"], prog["beta"], lib["delta"], 0x1000)
      for offset in (0x20, 0x80)]

def run(*pids):
    for _ in range(50):
        rec.sample([Entry(pick(at), pick(at), predicted=1, cycles=pick((0, 1, 30)))
                    for _ in range(16)], pid=pick(pids), ip=pick(at), period=pick((1, 1000)),
                   callchain=[pick(at), prog["main"] + 8], kernel=pick((False, False, True)))

run(100, 300)
rec.fork(200)
rec.comm("late", 300)
run(100, 200, 300)
rec.mmap("libtwo.so", 0x7f0000000000)
run(100, 200)
rec.comm("renamed", 200)
run(100, 200)
rec.comm("execed", 200, is_exec=True)
rec.mmap("libtwo.so", 0x7f0000000000, 200)
rec.mmap("libone.so", 0x7f0000000000)
run(100, 200)
rec.write("perf.data")
rec.write("pipe.data", pipe=True)
rec.context_switch = True
rec.write("switches.data")

# More edges and more address spaces than are remembered at once.
rec = Recording()
alpha = rec.mmap("prog")["alpha"]
for n in range(17000):
    rec.mmap_range("//anon", 0x1000, 0x1000)
    rec.sample([(alpha, alpha + 8)] * 2)
for n in range(550):
    rec.sample([Entry(alpha + n % 200, alpha + n // 200, cycles=1 + i % 1000) for i in range(1001)])
rec.write("large.data")
EOF

check_equal "report follows maps and names that change" \
	"$(count brstacksym '{ print pid, fn(from), fn(to) }' | grep -v unknown)" \
	"$(rows pid,symbol_from,symbol_to | sed 's/:[^ ]*//' | grep -v 0x)"
check_equal "a repeated branch weighs its cycles" $'1.0 -\n1.0 1\n30.0 30' \
	"$(perf report -b --stdio -q -F weight1,cycles | awk 'NF { print $1, $2 }' | sort)"
check_equal "report counts right when it has to forget edges" \
	"$(count brstack '{ print (cycles ? cycles : "-") }' -i large.data)" \
	"$(rows cycles -i large.data)"

# So many edges that report counts them by function. They come from every byte of some
# functions, of the gaps between them, and of functions that nest in or overlap another.
cc -shared -nostdlib -xassembler -o libnested.so - <<'EOF'
	.macro	function name, at, size
	.set	\name, base + \at
	.type	\name, %function
	.size	\name, \size
	.endm
base:	.skip	512
	function outer, 0, 200
	function inner, 40, 20
	function inner2, 100, 20
	function across, 180, 60
	function alone, 300, 100
	function next, 400, 8
EOF
synthesize <<'EOF'
import random
pick = random.Random(3).randrange
rec = Recording("any,u,save_type")
base = rec.mmap("libnested.so")["outer"]
rec.trace([Entry(base + pick(408), base + pick(408), type="COND") for _ in range(80000)])
rec.write("nested.data")
EOF
check_equal "report tells apart functions that overlap" \
	"$(count brstacksym '{ print fn(from), fn(to) }' -i nested.data | grep -v unknown)" \
	"$(rows symbol_from,symbol_to -i nested.data | grep -v 0x)"
check_equal "report tells apart the addresses in a function" \
	"$(count brstacksym 'from ~ /alone/ { sub(/\+0x0$/, "", from); print from }' \
		-i nested.data)" \
	"$(rows addr_from -i nested.data | grep alone)"
check_equal "report tells apart a function's forward and backward branches" \
	"$(count brstack '{ print (to "" > from "") }' -i nested.data |
		awk '$2 { printf "%.1f%%", $1 / 800 }')" \
	"$(perf report --stdio -i nested.data | awk '/COND_FWD/ { print $2 }')"

if [ ! -x "${PERF_STOCK-}" ]; then
	skip "report prints what an unpatched perf does" "PERF_STOCK is not set"
	finish
fi

# report PERF OPTION...: the report, less its random tip, and less the IPC and the
# forward and backward shares, which an unpatched perf gets wrong
report() {
	"$1" report -b --stdio "${@:2}" 2>/dev/null |
		sed -E '/^# \(|^COND_[FB]WD/d; s/([0-9.]+ +\[ *[0-9.]+%\]|-) *$//'
}

# An unpatched perf that reads source lines with libdw finds none in so small a program.
export PERF_CONFIG=$PWD/config
printf '[addr2line]\n\tstyle = addr2line\n[buildid]\n\tdir = %s/debug\n' "$PWD" >config

# same NAME OPTION...
same() {
	check_equal "report prints what an unpatched perf does: $1" \
		"$(report "$PERF_STOCK" "${@:2}")" "$(report perf "${@:2}")"
}

while read -r -u 3 options; do
	# shellcheck disable=SC2086
	same "$options" $options
done 3<<'EOF'
-n
-i pipe.data
-i nested.data -n
-i nested.data -s dso,sym
-i nested.data -s symoff
-i nested.data -s symbol_from -v
--show-cpu-utilization --show-total-period
-s comm
-s pid,dso_from,dso_to
-s comm,dso_to,symbol_to,cycles -t ,
-s dso_from,dso_to,symbol_from,symbol_to
-s dso_from,dso_to,symbol_from,symbol_to -v
-s dso,sym
-s dso,symoff
-s dso_from,dso_to,srcline_from,srcline_to
-s dso,srcline
-s dso,srcfile
-s cpu,socket,cycles
-s time,dso_from --time-quantum 20us
-s parent,dso_from -p alpha|beta
-s dso_from -p alpha -x
-s symbol_size,dso_to
-s cgroup_id,transaction,dso_from
-F overhead,sample,period,pid,cycles
-H -s comm,dso_from,cycles
--percent-limit 1
--time 0.0001,0.0002
--samples 4
--symbol-filter alpha
EOF

# A perf that has the latency column fills it if context switches were recorded.
[[ $(perf report -h 2>&1) = *--latency* ]] && latency=latency,
same "with context switches" -i switches.data -F "overhead,${latency-}sample,symbol_from"

for name in test.lbr propeller_sample_1.perfdata1 perf.data.branch_stack_spec \
	perf.data.branch_stack_hw_index; do
	if [ -f "${BRANCH_CORPUS-}/$name" ]; then
		same "$name" -f -n -i "$BRANCH_CORPUS/$name"
	else
		skip "report prints what an unpatched perf does: $name" \
			"BRANCH_CORPUS does not hold it"
	fi
done

finish
