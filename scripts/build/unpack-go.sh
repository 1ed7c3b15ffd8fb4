#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Unpack Debian 13's Go in build/go. Debian 12's cannot build from a profile.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/build/private-apt.sh
. scripts/build/private-apt.sh

go=$TOP/build/go
version=1.24

unpack() (
	rm -rf "$go.new" && mkdir "$go.new" && cd "$go.new" &&
		use_private_apt "$(dpkg --print-architecture)" trixie deb &&
		private_apt download golang-$version-{go,src} &&
		dpkg -x golang-$version-go_*.deb root && dpkg -x golang-$version-src_*.deb root &&
		ln -s usr/lib/go-$version/bin root/bin &&
		mv root "$go" && rm -rf "$PWD"
)

[ -d "$go" ] || step go "Unpacking Debian 13's Go" unpack
