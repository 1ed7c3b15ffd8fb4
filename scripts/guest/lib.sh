# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by the scripts that build the parts of a guest, each a folder in build/guest.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

HARNESS=$TOP/tools/testing/selftests/branch_stack/guest
GUEST=$BUILD/guest
DEBIAN=bookworm

# select_target NAME: for a name that starts with powerpc, powerpc-be or x86_64
select_target() {
	case $1 in
	powerpc-be*)	ARCH=powerpc ENDIAN=big CROSS=powerpc64-linux-gnu- DEBIAN_ARCH= ;;
	powerpc*)	ARCH=powerpc ENDIAN=little CROSS=powerpc64le-linux-gnu- DEBIAN_ARCH=ppc64el ;;
	x86_64*)	ARCH=x86_64 ENDIAN=little CROSS=x86_64-linux-gnu- DEBIAN_ARCH=amd64 ;;
	*)		die "there is no guest called $1." ;;
	esac
}

# make_part NAME DESCRIPTION FUNCTION INPUT...
#
# Has FUNCTION fill the empty folder build/guest/NAME, its working directory,
# unless that was last done with input files of the same content.
make_part() {
	local dir=$GUEST/$1 checksum

	checksum=$(cat "${@:4}" | sha1sum)
	[ "$checksum" != "$(cat "$dir/made-from" 2>/dev/null)" ] || return 0
	rm -rf "$dir"
	mkdir -p "$dir"
	strict_step "guest-$1" "$2" "$dir" "$3"
	echo "$checksum" >"$dir/made-from"
}

# strict_step NAME DESCRIPTION DIR FUNCTION
#
# "step" tests its command's status, which turns "set -e" off inside a function.
# A job that was started beforehand keeps it.
strict_step() {
	local log=$BUILD/log/$1.log

	mkdir -p "$BUILD/log"
	echo "$2 (${log#"$TOP"/})" >&2
	set +e
	(set -e; cd "$3"; "$4") >"$log" 2>&1 </dev/null
	local status=$?
	set -e
	[ $status -eq 0 ] || die_with_log "$2" "$log"
}

# The Debian mirror that this machine uses.
debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' |
		grep -m 1 . ||
		die "the guest is made of Debian's packages, and apt knows no Debian mirror." \
			"Run apt-get update on Debian 12 or later."
}

# use_private_apt ARCHITECTURE SUITE TYPE...
#
# From here on, apt-get keeps its state in ./apt and believes that nothing is
# installed. The machine's own sources and lists are not touched.
use_private_apt() {
	local state=$PWD/apt mirror type

	mirror=$(debian_mirror)
	mkdir -p "$state"/{lists/partial,archives/partial,empty}
	: >"$state/status"
	for type in "${@:3}"; do
		echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main"
	done >"$state/sources.list"
	cat >"$state/apt.conf" <<-EOF
		APT::Architecture "$1";
		#clear APT::Architectures;
		APT::Architectures { "$1"; };
		#clear APT::Update;
		#clear APT::Default-Release;
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Debug::NoLocking "true";
		Dir::State "$state";
		Dir::State::lists "$state/lists";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		Dir::Cache::archives "$state/archives";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/empty";
		Dir::Etc::Preferences "$state/empty/preferences";
		Dir::Etc::PreferencesParts "$state/empty";
	EOF
	private_apt update --error-on=any
}

private_apt() {
	apt-get -c "$PWD/apt/apt.conf" "$@"
}
