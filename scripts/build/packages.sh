#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# packages.sh NAME...: install what is missing of scripts/packages/NAME.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

mapfile -t wanted < <(list "${@/#/scripts/packages/}" | sort -u)

if ! command -v apt-get >/dev/null; then
	notice=$BUILD/packages-$1.told
	[ -e "$notice" ] || echo "No apt here. This step needs what Debian calls: ${wanted[*]}" >&2
	mkdir -p "$BUILD"
	touch "$notice"
	exit 0
fi

mapfile -t missing < <(
	{ dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || :; } |
		sed -n 's/^installed //p' | sort -u | comm -13 - <(printf '%s\n' "${wanted[@]}"))
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=()
if [ "$(id -u)" -ne 0 ]; then
	echo "Asking sudo, to install: ${missing[*]}" >&2
	sudo -v || die "packages are missing, and installing them needs root or sudo. As root, run:" \
		"apt-get install --no-install-recommends ${missing[*]}"
	as_root=(sudo)
fi

apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)

# sources LABEL: the addresses of the machine's sources that have that label
sources() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Identifier: Packages'
}

# Debian 12 has Linux 6.12 only in its security archive, which debootstrap leaves out.
# Use that archive for this one installation, without changing the machine's sources.
add_security_archive() {
	local parts=$BUILD/apt-sources mirror codename

	mirror=$(sources Debian | sed -n 1p)
	[[ $mirror && -z $(sources Debian-Security) ]] || return 0
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	rm -rf "$parts"
	cp -rL /etc/apt/sources.list.d "$parts"
	echo "deb ${mirror%/}-security $codename-security main" >"$parts/brstack-security.list"
	apt+=(-o Dir::Etc::SourceParts="$parts")
	"${apt[@]}" update
}

apt_install() {
	# A source that is down must not stop us if the others have the packages.
	"${apt[@]}" update || :
	add_security_archive || :
	"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}
step "packages-$1" "Installing ${missing[*]}" apt_install
