#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Unpack Debian's debug build of CPython in build/python.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/build/private-apt.sh
. scripts/build/private-apt.sh

python=$TOP/build/python

unpack() (
	rm -rf "$python.new" && mkdir "$python.new" && cd "$python.new" &&
		use_private_apt "$(dpkg --print-architecture)" bookworm deb &&
		private_apt download python3.11-dbg libpython3.11-{dbg,minimal,stdlib} &&
		printf '%s\n' ./*.deb | xargs -I DEB dpkg -x DEB root &&
		rm -rf root/usr/share root/usr/lib/{debug,python3.11/config-*} &&
		mv root "$python" && rm -rf "$PWD"
)

[ -d "$python" ] || step python "Unpacking Debian's debug build of CPython" unpack
