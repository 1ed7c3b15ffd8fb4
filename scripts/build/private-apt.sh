# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced, after lib.sh, to download packages of another suite or architecture.

# The Debian mirror that this machine uses.
debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' |
		grep -m 1 . ||
		die "this step needs Debian's packages, and apt knows no Debian mirror." \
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
