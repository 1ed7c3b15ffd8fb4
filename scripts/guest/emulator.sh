#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the POWER emulator, with the harness's patches, in build/guest/qemu.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/lib.sh"

build_qemu() {
	local file

	# Debian 12's own QEMU has no BHRB, and its meson is too old for one that has.
	mkdir -p work/{source,obj}
	cd work
	use_private_apt "$(dpkg --print-architecture)" "$DEBIAN-backports" deb deb-src
	private_apt source --download-only --tar-only qemu
	private_apt download meson python3-pycotap qemu-system-data
	for file in *.deb; do
		dpkg -x "$file" unpacked
	done
	tar -xf qemu_*.orig.tar.* -C source --strip-components=1 --no-same-owner
	for file in "$HARNESS"/qemu/*.patch; do
		patch -d source -p1 <"$file"
	done
	printf 'CONFIG_%s=y\n' PSERIES VIRTIO_PCI VIRTIO_SERIAL \
		>source/configs/devices/ppc64-softmmu/guest.mak

	export PYTHONPATH=$PWD/unpacked/usr/lib/python3/dist-packages PATH=$PWD/unpacked/usr/bin:$PATH
	cd obj
	../source/configure --python=/usr/bin/python3 --target-list=ppc64-softmmu \
		--without-default-features --without-default-devices --with-devices-ppc64=guest \
		--enable-fdt=system --disable-download --disable-install-blobs \
		--disable-debug-info --disable-werror --disable-qom-cast-debug -Doptimization=1 \
		--disable-tools --disable-docs
	ninja -j"$JOBS" qemu-system-ppc64
	cp qemu-system-ppc64 ../unpacked/usr/share/qemu/vof.bin ../..
	cd ../..
	rm -rf work
}

make_part qemu "Building QEMU for POWER" build_qemu "$HARNESS"/qemu/*.patch <(declare -f build_qemu)
