#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# root.sh TARGET: make that guest's programs, as build/guest/root-TARGET/root.cpio.
# The libraries that perf is linked against are left beside it.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/lib.sh"

select_target "$1"

# Libraries are named one by one: apt would add dpkg, perl and PAM to them.
PACKAGES=(bash dash coreutils debianutils diffutils findutils grep gzip mawk sed tar
	  libacl1 libattr1 libc6 libcap-ng0 libelf1 libgcc-s1 libgmp10 libpcre2-8-0 libselinux1
	  libtinfo6 zlib1g)

# What perf is linked against: the packages with the headers, and the libraries' names.
HEADERS=(libelf-dev zlib1g-dev)
LIBRARIES=(elf z)

# The arm64 guest also has programs to record, and what the software source's tests run.
PROGRAMS=()
if [ "$ARCH" = arm64 ]; then
	PROGRAMS=(sqlite3 python3 lua5.4 redis-tools binutils bsdutils procps strace libasan8
		  libdw1 libunwind8 libseccomp2 libzstd1)
	HEADERS+=(libdw-dev libunwind-dev libseccomp-dev libzstd-dev liblzma-dev)
	LIBRARIES+=(dw unwind unwind-aarch64 seccomp zstd lzma bz2)
fi

unpack_programs() {
	local package

	private_apt install -y --download-only "${PROGRAMS[@]}"
	for package in apt/archives/*.deb; do
		dpkg -x "$package" root
	done
	cp more/usr/bin/unshare root/usr/bin
	# Drop large files that nothing uses: the guest unpacks its whole root at every boot.
	rm -rf root/usr/bin/{*ld.gold,*dwp,*gp-*,*gprofng,dpkg*,perl*} \
		root/usr/lib/*/{gprofng,libgprofng*,libdb-*,perl-base}
}

unpack_debian() {
	local package name file

	use_private_apt "$DEBIAN_ARCH" "$DEBIAN" deb
	private_apt download "${PACKAGES[@]}" util-linux "${HEADERS[@]}"
	for package in "${PACKAGES[@]}"; do
		dpkg -x "$package"_*.deb root
	done
	for package in util-linux "${HEADERS[@]}"; do
		dpkg -x "$package"_*.deb more
	done
	[ ${#PROGRAMS[@]} -eq 0 ] || unpack_programs
	cp more/bin/dmesg more/usr/bin/{setarch,setpriv,setsid,taskset} root/usr/bin
	rm -rf root/usr/share root/usr/lib/*/gconv
	ln -s mawk root/usr/bin/awk
	ln -s which.debianutils root/usr/bin/which
	ln -sf dash root/bin/sh
	ln -s /bin/bash root/guest/shell

	mkdir ../lib
	mv more/usr/include ..
	for name in "${LIBRARIES[@]}"; do
		file=$(find root -name "lib$name.so.[0-9]" -o -name "lib$name.so.1.0" | sort | tail -n 1)
		cp -L "$file" ../lib
		ln -s "${file##*/}" "../lib/lib$name.so"
	done
}

# Debian 12 has no packages for big-endian POWER. That guest has a shell, and no more.
build_dash() {
	use_private_apt "$(dpkg --print-architecture)" "$DEBIAN" deb-src
	private_apt source --download-only --tar-only dash
	tar -xf dash_*.orig.tar.?z --strip-components=1 --no-same-owner
	./configure --host="${CROSS%-}" CFLAGS=-O1 LDFLAGS=-static
	make -j"$JOBS"
	install -D src/dash root/bin/sh
	ln -s /bin/sh root/guest/shell
}

make_root() {
	umask 022
	mkdir -p work/root/{dev,etc,guest,proc,root,sys,tmp,usr/bin,work}
	cd work
	if [ -n "$DEBIAN_ARCH" ]; then
		unpack_debian
	else
		build_dash
	fi
	chmod 1777 root/tmp
	chmod 777 root/work
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >root/etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >root/etc/group
	(cd root && find . | sort | cpio --quiet -o -H newc -R 0:0) >../root.cpio
	cd ..
	rm -rf work
}

make_init() {
	"${CROSS}gcc" -O2 -Wall -static -o init "$HARNESS/init.c"
	echo init | cpio --quiet -o -H newc -R 0:0 >init.cpio
}

make_part "root-$1" "Making the $1 guest's root file system" make_root scripts/guest/root.sh
make_part "init-$1" "Building the $1 guest's init" make_init "$HARNESS/init.c"
