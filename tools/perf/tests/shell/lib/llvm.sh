# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced to make each LLVM command, such as perf2bolt, the newest that is installed.
#
# Debian has a folder for each version, and links only its default into /usr/bin.
# A folder of the user's that comes before /usr/bin on the PATH still wins.

# path_with_newest_llvm PATH [LIB]: LIB is the folder that holds llvm-N/bin
path_with_newest_llvm() {
	local path=:$1: versions

	versions=$(printf '%s\n' "${2:-/usr/lib}"/llvm-*/bin | sort -rV | tr '\n' :)
	[[ $path = *:/usr/bin:* ]] || path+=/usr/bin:
	path=${path/:\/usr\/bin:/:$versions/usr/bin:}
	echo "${path:1:-1}"
}

PATH=$(path_with_newest_llvm "$PATH")
