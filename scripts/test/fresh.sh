#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# fresh.sh [PART...]: the last commit, cloned into a bare Debian, as TAP. The parts are
# debian-12, debian-13, clang and arm64, which is only run if it is named. Each root
# stays in build/fresh, with its log beside it.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/build/private-apt.sh
. scripts/build/private-apt.sh

if [ "$(id -u)" -ne 0 ]; then
	echo "ok a bare Debian # SKIP debootstrap needs root"
	exit
fi

# make_root DIR SUITE PACKAGES [OPTION]: the least Debian, with those packages and a clone in /brstack
make_root() {
	rm -rf --one-file-system "$1" &&
		debootstrap --variant=minbase --include="$3" "${@:4}" "$2" "$1" \
			"$(debian_mirror)" &&
		git clone --no-local . "$1/brstack" || return
	# Packages must not start their servers.
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d"
	cp /etc/hosts "$1/etc"
}

# inside DIR COMMAND
#
# A chroot may not make user namespaces, so this pivots. It also hides the host's processes:
# perf looks for a recording's files in the mount namespace of whatever now has its pid.
inside() {
	# shellcheck disable=SC2016
	unshare --mount --pid --fork sh -ec '
		mount --bind "$1" "$1" && cd "$1"
		mount --rbind /dev dev && mount --rbind /sys sys && mount -t proc proc proc
		pivot_root . mnt && umount --lazy /mnt && cd /brstack
		exec env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin TERM=dumb \
			bash -c "$2"' - "$@"
}

# try PART SUITE PACKAGES COMMAND [DEBOOTSTRAP_OPTION]
try() {
	local root=$TOP/build/fresh/$1 start

	step "fresh-$1" "Installing a bare $2" make_root "$root" "$2" "$3" "${@:5}"
	start=$SECONDS
	if inside "$root" "$4" >"$root.log" 2>&1 </dev/null; then
		echo "ok a bare $2 builds and passes: $1"
	else
		echo "not ok a bare $2 builds and passes: $1"
		tail -n 40 "$root.log" | sed 's/^/    /'
	fi
	echo "    It took $(((SECONDS - start + 30) / 60)) minutes."
}

# Every program is arm64's, under qemu-user. That has no ptrace, so nothing is recorded.
try_arm64() {
	local unoptimised='DEBUG=1 NO_JEVENTS=1 EXTRA_CFLAGS=-O0'

	arch-test arm64 >/dev/null || die "this machine does not run arm64 programs." \
		"Install qemu-user-static, and register it with binfmt_misc."
	try arm64 bookworm make "make deb PERF_FLAGS='$unoptimised' &&
		apt-get install -y ./build/brperf_*_arm64.deb && brperf check feature swbranch" \
		--arch=arm64
}

mkdir -p build/fresh
[ $# -gt 0 ] || set -- debian-13 clang debian-12
for part; do
	case $part in
	debian-12)	try "$part" bookworm make 'make demo && make lint && make test' ;;
	debian-13)	try "$part" trixie make 'make demo' ;;
	clang)		try "$part" bookworm make,clang 'make demo PERF_FLAGS=CC=clang' ;;
	arm64)		try_arm64 ;;
	*)		die "$part is not debian-12, debian-13, clang or arm64." ;;
	esac
done
