#!/bin/bash
# Branch stacks: software source, signals, timeouts and debuggers
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c
build signals swbranch_signals.c
build waits swbranch_waits.c

# A high rate gives a fault many chances.
often=(-b -F 4000)
ms=$(scaled 1000 15000)
unharmed='0 interrupted, 0 wrong, 0 off their stack'

# sampled NAME TEXT COMMAND...: it prints TEXT, and has had bursts
sampled() {
	check_equal "$1" "$2" "$(record "${often[@]}" "${@:3}")"
	check_range "$1, and it is sampled" 1 100000 "$(threads_in leaf)"
}

if "${AS_USER[@]}" unshare --user --pid --fork true 2>/dev/null; then
	for crash in writes traps breaks; do
		aimed "process 1 of a pid namespace dies when it $crash" "all died" \
			"${often[@]}" ./signals init_$crash "$ms"
	done
	aimed "it gets no EINTR from a signal that it has no handler for" "0 interrupted" \
		"${often[@]}" unshare --user --pid --fork ./waits init_waits "$ms"
else
	skip "process 1 of a pid namespace dies" "this user cannot make a pid namespace"
fi

sampled "no handled SIGCONT is lost" "0 lost, 0 extra" ./signals cont_handled $((3 * ms))
for mode in cont_sigwait cont_signalfd others_handled others_sigwait; do
	sampled "no signal is lost: $mode" "0 lost, 0 extra" ./signals $mode "$ms"
done

install -m 666 /dev/null visits
record "${often[@]}" ./waits timeouts $((3 * ms)) >verdicts
for call in recv recvmmsg write sendfile splice accept connect tty_read epoll_wait poll \
	    nanosleep futex sigtimedwait semtimedop io_getevents io_pgetevents; do
	if grep -qx "$call: unavailable" verdicts; then
		skip "$call times out on time" "this kernel does not have it"
		continue
	fi
	check_equal "$call times out on time, while ignored signals arrive" "$call: on time" \
		"$(grep "^$call:" verdicts)"
done
# On arm64 a thread with a child is stopped at once, and so is seldom seen to be traced.
[ "$(uname -m)" = aarch64 ] && least=3 || least=15
check_range "and those calls began inside visits" "$least" 100000000 "$(wc -c <visits)"

aimed "a TCP connect() that times out gives EINPROGRESS" "0 other errors" \
	"${often[@]}" ./waits tcp_connects $((2 * ms))
if [ "$(uname -m)" = aarch64 ]; then
	sampled "no EINTR in a threaded program that forks and waits" "0 interrupted" \
		./waits forker_waits $((3 * ms))
	skip "a thread that has forked is visited with its sibling guarded" \
		"on arm64 it is stopped before it can look"
else
	aimed "no EINTR in a threaded program that forks and waits" "0 interrupted" \
		"${often[@]}" ./waits forker_waits $((3 * ms))
	check_equal "a thread that has forked is visited with its sibling guarded" guarded \
		"$(record "${often[@]}" ./waits forker_is_known 900)"
fi
sampled "no EINTR in one thread while another forks" "0 interrupted" ./waits forker_computes "$ms"
sampled "no EINTR in one thread while another is stopped" "0 interrupted" \
	./waits main_computes "$ms"
check_equal "no EINTR in a crowd of threads while one forks" "0 interrupted" \
	"$(record "${often[@]}" ./waits crowd_waits "$ms")"
if ! grep -q unavailable verdicts; then
	sampled "a thread times out on time while another is visited" "on time" \
		./waits sibling_times_out $((2 * ms))
fi
check_equal "a call is restarted on its own file" "0 mixed up" \
	"$(record "${often[@]}" ./waits two_epolls $((2 * ms)))"
aimed "a signal that only epoll_pwait() lets in ends that call" "0 slept on" \
	"${often[@]}" ./waits masked_waits $((2 * ms))
for mode in large_write large_read; do
	aimed "ignored signals lose or repeat no byte: $mode" whole \
		"${often[@]}" ./waits $mode "$ms"
done

build named swbranch_subject.c -rdynamic -Wl,--defsym=may_ptrace=main
record -b ./named spawn >/dev/null
check_equal "a symbol that ends in ptrace does not hide a program's children" 1 "$(threads_in leaf)"
aimed "PTRACE_TRACEME works in a new child" "$unharmed" "${often[@]}" ./subject trace_me 30

# perf has a notice to print about this program, on a terminal that Ctrl-S has stopped.
require "a stopped terminal" script
build checked swbranch_subject.c -fsanitize=address
cat >job <<-'END'
	touch ready
	read -r _ <go
	ASAN_OPTIONS=detect_leaks=1 ./checked spin 50 >/dev/null
	./subject spin 200 >/dev/null
	touch finished
END
mkfifo -m 666 keys go
SHELL=/bin/bash script -qec "${RECORD[*]@Q} -b sh job" /dev/null <keys >screen &
exec 3>keys
eventually test -e ready
printf '\023' >&3
sleep 0.5
echo >go
check "a stopped terminal freezes nothing" eventually test -e finished
cp screen stopped
printf '\021' >&3
wait $!
check_equal "and the notice comes after Ctrl-Q" $'stopped:0\nscreen:1' \
	"$(grep -c "'checked' is not sampled" stopped screen)"

finish
