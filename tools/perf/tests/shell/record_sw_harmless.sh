#!/bin/bash
# Branch stacks: software source, the program is not disturbed
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c

# same NAME THREADS COMMAND...: it does as when not recorded, and THREADS threads are sampled
same() {
	local expected

	expected=$("${AS_USER[@]}" "${@:3}"; echo "status $?")
	check_equal "$1" "$expected" "$(record -b "${@:3}"; echo "status $?")"
	check_range "$1, and it is sampled" "$2" 100000 "$(threads_in leaf)"
}

same "exit status and output" 1 sh -c './subject spin 30; exit 42'
# shellcheck disable=SC2016
same "death by a signal" 1 sh -c './subject spin 30; kill -USR1 $$' 2>/dev/null
name="no signal shows in threads that block them all"
check_equal "$name" "0 interrupted, 0 wrong, 0 off their stack" "$(record -b ./subject blocked 8)"
check_range "$name, and it is sampled" 8 8 "$(threads_in leaf)"
same "no EINTR" 1 ./subject waits
same "a socket's timeout is not put off" 1 ./subject timeout
same "signal handlers, on an alternate stack" 1 ./subject handlers
same "job control" 1 ./subject jobs
same "vfork" 1 ./subject spawn
same "exec from a thread" 1 ./subject thread_exec
same "a crash, and its core dump" 1 ./subject crash
same "10,000 short-lived threads" 10 ./subject churn 10000
check_equal "standard input" hello "$(echo hello | record -b cat)"
inherited='ls /proc/self/fd | wc -l; exec grep "^Sig[BI]" /proc/self/status'
check_equal "signal masks and open files are those under plain perf record" \
	"$(perf record -q -N -o perf.data -e cpu-clock:u sh -c "$inherited")" \
	"$(record -b sh -c "$inherited")"

# shellcheck disable=SC2016
echo '.globl _start; _start: mov $1, %eax; mov $7, %ebx; int $0x80' |
	cc -m32 -nostdlib -static -o narrow -x assembler - 2>/dev/null
./narrow 2>/dev/null
if [ $? = 7 ]; then
	record -b ./narrow
	check_equal "a 32-bit program runs" 7 $?
	check_match "and is named" "'narrow' is not sampled: .*32-bit" "$(cat record.log)"
else
	skip "a 32-bit program runs" "this machine does not build and run i386 programs"
fi

build checked swbranch_subject.c -fsanitize=address
check_equal "a LeakSanitizer build runs" "$(./checked spin 20; echo $?)" \
	"$(record -b ./checked spin 20; echo $?)"
check_match "and is named" "'checked' is not sampled: LeakSanitizer" "$(cat record.log)"
check_equal "a leak check works, though it waits for a visit" "$(./checked end_in_visit)" \
	"$(record -b -F 4000 \
	   sh -c 'for _ in 1 2 3 4 5 6 7 8; do ./checked end_in_visit; done 2>&1' |
	   sort -u)"
LSAN_OPTIONS=detect_leaks=0 record -b ./checked spin 50 >/dev/null
check_equal "and is sampled as the message says" 1 "$(threads_in leaf)"

build checked swbranch_subject.c -fsanitize=address -static-libasan
check_equal "so does one with the sanitizer linked in" "$(./checked spin 20; echo $?)" \
	"$(record -b ./checked spin 20; echo $?)"

if [ "$(id -u)" = 0 ]; then
	install -o 1 -m 4755 subject setuid
	check_equal "a set-uid program keeps its privilege" "$("${AS_USER[@]}" ./setuid identity)" \
		"$(record -b ./setuid identity)"
	check_match "and is named" "'setuid' is not sampled: it is set-uid" "$(cat record.log)"
	check_equal "and runs to its end" 0 "$(record -b ./setuid spin 300 >/dev/null; echo $?)"
	chmod 4711 setuid
	check_equal "so does one that cannot be read" "$("${AS_USER[@]}" ./setuid identity)" \
		"$(record -b ./setuid identity)"
	rm setuid
else
	skip "a set-uid program keeps its privilege" "only root can make one for another user"
fi

require "programs that are traced" strace
same "a program that traces its own child" 0 strace -o /dev/null ./subject spin 20
strace -f -o /dev/null "${RECORD[@]}" -b touch started 2>record.log
check_match "an already traced program is refused" 'already traced, by process [0-9]+ \(strace\)' \
	"$(cat record.log)"
check "before it starts" test ! -e started

finish
