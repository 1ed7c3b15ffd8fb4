#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Unpack Debian's nginx and PostgreSQL in build/servers. Installing them would
# start system services.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/build/private-apt.sh
. scripts/build/private-apt.sh

servers=$TOP/build/servers

unpack() (
	rm -rf "$servers.new" && mkdir "$servers.new" && cd "$servers.new" &&
		use_private_apt "$(dpkg --print-architecture)" bookworm deb &&
		private_apt download nginx postgresql-15 postgresql-client-15 &&
		mkdir root && dpkg -x nginx_*.deb root/nginx &&
		dpkg -x postgresql-15_*.deb root/postgres &&
		dpkg -x postgresql-client-15_*.deb root/postgres &&
		rm -rf root/*/usr/share/{doc,locale} root/postgres/usr/lib/postgresql/15/lib/bitcode &&
		mv root "$servers" && rm -rf "$PWD"
)

[ -d "$servers" ] || step servers "Unpacking Debian's nginx and PostgreSQL" unpack
