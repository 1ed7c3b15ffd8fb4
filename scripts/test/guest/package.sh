#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Follow the manual's page on installing: build the kernel's package, boot its
# kernel in the guest, and run there the command that validates a machine.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/../../guest/lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

PAGE=$TOP/Documentation/brstack/installing.rst
# The parts of the kernel tree that the validation needs. The whole would not fit in the guest.
SOURCES=(tools/include/uapi tools/arch/powerpc
	 tools/testing/selftests/{lib.mk,kselftest{,.h,_harness.h},branch_stack,powerpc})

# Print the page's build commands, changed to use the guest's config and to unpack, not install.
package_commands() {
	sed -n '/^  cd build.linux/,/linux-image/p' "$PAGE" |
		sed -e "s|build/linux|$TREE|; s|\.\./|$out/|g" \
		    -e "s|/boot/config-[^)]*)|$BUILD/obj/linux-$target/.config|" \
		    -e "s|sudo apt install \(.*\)|dpkg -x \1 $out/installed|"
}

build_package() {
	scripts/guest/kernel.sh "$target"
	rm -rf "$out"/{installed,*.deb}
	# A cross build skips the headers package, which needs the target's libraries.
	[ "$ARCH" = "$(uname -m)" ] ||
		export ARCH CROSS_COMPILE=$CROSS DEB_BUILD_PROFILES=pkg.linux-upstream.nokernelheaders
	bash -ex <(package_commands)
}

unpack_compiler() {
	local package

	use_private_apt "$DEBIAN_ARCH" "$DEBIAN" deb
	private_apt install -y --download-only gcc libc6-dev make
	for package in apt/archives/*.deb; do
		dpkg -x "$package" root
	done
	rm -rf apt root/usr/share root/usr/lib/*/gconv
	find root \( -name 'lib*san*' -o -name '*lto-dump*' -o -name lto1 \) -delete
}

# validate CPU FOLDER: run the page's selftest command for FOLDER in the guest, output in $out/said
validate() {
	local dir=$SCRATCH/$target kernel=("$out"/installed/boot/vmlinu*)

	mkdir -p "$dir/linux"
	cp -a "$GUEST/compiler-$target/root" "$dir/compiler"
	tar -c -C "$TREE" "${SOURCES[@]}" | tar -x -C "$dir/linux"
	scripts/guest/run.sh CPU="$1" SMP=2 PERF=0 TIMEOUT=1800 QEMU_FLAGS="-kernel ${kernel[0]}" \
		DIR="$dir" CMD="cp -an compiler/. / && uname -r && cd linux &&
			$(grep "^  make .*$2 run_tests" "$PAGE") 2>&1 | cat" | tee "$out/said"
	grep -q -- '-brstack$' "$out/said"
}

power_passes() {
	validate power10 bhrb
	[ "$(grep -cE '^ok [0-9]+ selftests: .*_test$' "$out/said")" = 4 ]
	[ "$(grep -cE 'not ok|SKIP' "$out/said")" = 0 ]
}

x86_skips() {
	validate x86_64 branch_stack
	grep -q 'SKIP no LBR' "$out/said"
	grep -q '^ok 1 selftests: .*lbr_test # SKIP' "$out/said"
}

# try TARGET NAME FUNCTION
try() {
	target=$1 out=$BUILD/package/$1
	select_target "$target"
	make_part "compiler-$target" "Unpacking a compiler for the $target guest" unpack_compiler \
		<(declare -f unpack_compiler)
	check "the manual's commands make a kernel package for $target" build_package
	check "$2" "$3"
}

try powerpc "its kernel boots on POWER10, and passes the manual's validation" power_passes
try x86_64 "its kernel boots, and the manual's validation says that there is no LBR" x86_skips
