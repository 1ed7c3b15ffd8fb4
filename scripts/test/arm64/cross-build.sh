#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What can be shown of a build on arm64 without an arm64 machine.

# shellcheck source=scripts/test/arm64/lib.sh
. "$(dirname "$0")/lib.sh"

has_the_engine() {
	"${CROSS}nm" "$BUILD/perf-arm64" >"$SCRATCH/symbols"
	grep -w ra_cpu__run_vector "$SCRATCH/symbols"
	grep -w swbranch__new "$SCRATCH/symbols"
}

packages_install() {
	local wanted

	mapfile -t wanted < <(list scripts/packages/{base,perf,demo,install,deb,arm64-machine})
	cd "$SCRATCH"
	use_private_apt arm64 "$DEBIAN" deb
	private_apt install --simulate "${wanted[@]}"
}

# Build here, where the progress shows.
scripts/guest/root.sh arm64
scripts/guest/perf.sh arm64 >/dev/null

check "perf builds for arm64, with the software source" has_the_engine
check "Debian's arm64 has the packages of make, make demo and make deb" packages_install
