#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# boot.sh ARCHIVE...: run a shell command in a guest, and exit with its status.
#
# The cpio ARCHIVEs make up the root file system. They bring init.c as /init,
# and a shell as /guest/shell. The rest comes from the environment:
#
#   CPU      power8, power9, power10, x86_64, arm64, or a Neoverse that QEMU knows
#   QEMU     the emulator, and QEMU_FLAGS for it
#   KERNEL   its image, and APPEND for its command line
#   SMP      the number of CPUs
#   CMD      the command
#   DIR      the folder that it gets a copy of, and to which its changes return
#   CONSOLE  the file that keeps the kernel's messages
#   TIMEOUT  the seconds after which the guest counts as hung

set -euo pipefail

GUEST_FAILED=125
REPORTS='WARNING:|BUG:|kernel BUG|Oops|Kernel panic|UBSAN:|INFO: .*(stall|blocked|non-static key)'
# QEMU's minimal firmware leaves the NVRAM unformatted.
HARMLESS='WARNING: nvram corruption'

run=$(mktemp -d)
emulator=
trap '[ -z "$emulator" ] || kill "$emulator"; rm -rf "$run"' EXIT

fail() {
	{
		echo "The end of the guest's console, $CONSOLE:"
		tail -n 60 "$CONSOLE" | sed 's/^/    /'
		echo "error: $1"
	} >&2
	exit $GUEST_FAILED
}

# Print a cpio archive of this run's files: the command, and DIR as /work.
pack_command() (
	mkdir "$run/guest"
	printf '%s\n' "$CMD" >"$run/guest/command"
	# If our stdout and stderr are one file, the guest merges them, to keep their order.
	[ -z "$one_output" ] || : >"$run/guest/merge-output"
	ln -s "$(realpath -- "$DIR")" "$run/work"
	cd "$run"
	find guest/* work/ ! -path work/ -print0 | cpio --quiet -0 -o -H newc -R 0:0
)

one_output=
[ ! /dev/fd/1 -ef /dev/fd/2 ] || one_output=1
{ cat "$@" && pack_command; } >"$run/initrd"

append="panic=-1 oops=panic kunit.enable=0"
case $CPU in
power*)
	flags=(-M "pseries,x-vof=on" -cpu "$CPU")
	append+=" console=hvc0"
	;;
x86_64)
	flags=(-M pc -cpu max)
	# State the TSC's rate, a cycle a nanosecond: calibrating it is slow under emulation.
	append+=" console=ttyS0 reboot=t tsc_early_khz=1000000 tsc=reliable no_timer_check"
	;;
arm64 | neoverse-*)
	flags=(-M "virt,gic-version=3" -cpu "${CPU/arm64/max}")
	append+=" console=ttyAMA0"
	;;
esac

# Time is counted in instructions, so a busy host changes nothing in the guest.
flags+=(-accel tcg -icount "shift=0,sleep=off" -seed 1 -rtc "base=2025-01-01,clock=vm"
	-smp "$SMP,sockets=$SMP" -m $((768 + 4 * ($(stat -c %s "$run/initrd") >> 20) & ~255))
	-nodefaults -nic none -display none -no-reboot
	-kernel "$KERNEL" -initrd "$run/initrd" -append "$append $APPEND"
	-chardev "file,id=console,path=${run//,/,,}/console" -serial chardev:console
	-device "virtio-serial-pci,ioeventfd=off,max_ports=5")
for port in stdout stderr files status; do
	: >"$run/$port"
	flags+=(-chardev "file,id=$port,path=${run//,/,,}/$port,append=on"
		-device "virtserialport,chardev=$port")
done
: >"$run/console"
read -ra more <<<"$QEMU_FLAGS"

timeout --foreground -k 5 "$TIMEOUT" "$QEMU" "${flags[@]}" "${more[@]}" \
	</dev/null >"$run/emulator" 2>&1 &
emulator=$!
follow=(tail -c +1 -f -s 0.05 --pid "$emulator")
"${follow[@]}" "$run/stdout" &
"${follow[@]}" "$run/stderr" >&2 &
"${follow[@]}" "$run/console" | stdbuf -oL tr -d '\r' >"$CONSOLE" &
ended=0
wait "$emulator" || ended=$?
emulator=
wait

status=$(cat "$run/status")
if [ -n "$status" ]; then
	(cd -- "$DIR" && cpio --quiet -idu --no-absolute-filenames --no-preserve-owner) <"$run/files" ||
		fail "the guest's files could not be copied back to $DIR."
fi

if report=$(grep -a -E -m 1 "$REPORTS" < <(grep -a -v -F "$HARMLESS" "$CONSOLE")); then
	fail "the guest's kernel reported: $report"
elif [ $ended -eq 124 ] || [ $ended -eq 137 ]; then
	fail "the guest hung, or needs more than TIMEOUT=$TIMEOUT seconds."
elif [ $ended -ne 0 ]; then
	fail "the emulator failed: $(grep -v 'warning: TCG' "$run/emulator")"
elif [ -z "$status" ]; then
	fail "the guest stopped before the command ended."
fi
exit "$status"
