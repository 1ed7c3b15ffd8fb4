#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh VARIABLE=VALUE...: "make guest", with the command's own exit status.
#
# Checks the request, builds the parts that it needs, and boots them. The
# variables are described in Documentation/brstack/guest.rst.

caller=$PWD

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/lib.sh"

DIR_LIMIT_MB=256

# Unset first, so that these are neither taken from the environment nor exported to the builds.
unset CPU DIR CMD SMP STOCK DEBUG ENDIAN PAGES APPEND PERF TIMEOUT QEMU_FLAGS CONSOLE
CPU='' DIR='' CMD='' SMP=1 STOCK=0 DEBUG=0 ENDIAN=little APPEND='' PERF='' TIMEOUT=300
QEMU_FLAGS='' CONSOLE='' PAGES=''

for setting; do
	case ${setting%%=*} in
	CPU | DIR | CMD | SMP | STOCK | DEBUG | ENDIAN | PAGES | APPEND | PERF | TIMEOUT | \
	QEMU_FLAGS | CONSOLE)
		[[ $setting = *=* ]] || die "$setting needs a value: $setting=..."
		printf -v "${setting%%=*}" %s "${setting#*=}"
		;;
	*)
		die "the guest has no variable ${setting%%=*}."
		;;
	esac
done

# require VARIABLE PATTERN EXPECTED
require() {
	[[ ${!1} =~ ^($2)$ ]] || die "$1=${!1} is not $3."
}

[[ $CPU && $CMD = *[![:space:]]* ]] ||
	die "the guest needs a CPU and a command, and takes a folder to run it in:" \
		"make guest CPU=power8 DIR=folder CMD='perf record -b ./program'"
require CPU 'power8|power9|power10|x86_64|arm64|neoverse-n1|neoverse-v1' \
	"power8, power9, power10, x86_64, arm64, neoverse-n1 or neoverse-v1"
require PAGES '4|16|64|' "a page size of 4, 16 or 64 KB"
require ENDIAN 'little|big' "little or big"
require SMP '[1-4]' "a number of CPUs from 1 to 4"
require TIMEOUT '[1-9][0-9]*' "a number of seconds"
require STOCK '0|1' "0 or 1"
require DEBUG '0|1' "0 or 1"
require PERF '0|1|' "0 or 1"

case $CPU-$ENDIAN in
power*-little)	target=powerpc packages=(guest-qemu guest-powerpc) ;;
power*-big)	target=powerpc-be packages=(guest-qemu guest-powerpc-be) PERF=${PERF:-0} ;;
*-big)		die "ENDIAN=big needs a POWER CPU." ;;
x86_64-*)	target=x86_64 packages=(guest-x86_64) ;;
*)		target=arm64 packages=(guest-arm64) ;;
esac
[[ -z $PAGES || $target = arm64 ]] || die "PAGES=$PAGES needs an arm64 CPU."
[ "$target" != x86_64 ] || [ "$(uname -m)" = x86_64 ] || die "CPU=x86_64 needs an x86_64 host."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ -z "$DIR" ]; then
	DIR=$scratch/empty
	mkdir "$DIR"
fi
DIR=${DIR/#\~\//$HOME/}
[[ $DIR = /* ]] || DIR=$caller/$DIR
[ -d "$DIR" ] || die "DIR=$DIR is not a folder."
[ -w "$DIR" ] || die "DIR=$DIR is not writable, so the command's files could not come back."
[ "$(du -sm --apparent-size "$DIR/" | cut -f 1)" -le $DIR_LIMIT_MB ] ||
	die "DIR=$DIR holds more than $DIR_LIMIT_MB MB, and would not fit in the guest's memory." \
		"Give a folder with only what the command needs."
CONSOLE=${CONSOLE:-$BUILD/log/console-$CPU.log}
[[ $CONSOLE = /* ]] || CONSOLE=$caller/$CONSOLE

kernel=$target
[ "${PAGES:-4}" = 4 ] || kernel+=-${PAGES}k
[ "$DEBUG" = 0 ] || kernel+=-debug
[ "$STOCK" = 0 ] || kernel+=-stock
select_target "$target"
KERNEL=$BUILD/obj/linux-$kernel/$IMAGE
archives=("$GUEST/root-$target/root.cpio" "$GUEST/init-$target/init.cpio")

# Guests may run side by side, but only one at a time builds.
mkdir -p "$GUEST" "$BUILD/log"
{
	flock 9
	scripts/build/packages.sh guest "${packages[@]}"
	make tree
	[ "$STOCK" = 0 ] || make stock-tree
	if [ "$target" = x86_64 ]; then
		QEMU="qemu-system-x86_64"
	elif [ "$target" = arm64 ]; then
		scripts/guest/emulator-arm64.sh
		QEMU=$GUEST/qemu-arm64/qemu-system-aarch64
	else
		scripts/guest/emulator.sh
		QEMU=$GUEST/qemu/qemu-system-ppc64
		QEMU_FLAGS="-L ${GUEST#"$TOP"/}/qemu $QEMU_FLAGS"
	fi
	scripts/guest/root.sh "$target"
	scripts/guest/kernel.sh "$kernel"
	if [ "$PERF" != 0 ]; then
		archives+=("$scratch/perf.cpio")
		scripts/guest/perf.sh "$target" >"$scratch/perf.cpio"
	fi
} >&2 9>"$GUEST/lock"

export CPU QEMU QEMU_FLAGS KERNEL APPEND SMP CMD DIR CONSOLE TIMEOUT
"$HARNESS/boot.sh" "${archives[@]}"
