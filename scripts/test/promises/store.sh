#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# store.sh COMMIT CHECKOUT: store what a release writes and prints, in the folder COMMIT.
# CHECKOUT is that release, built: "make first-release" leaves the first in build/release.
# The folder must have its lists already: start from those of the release before.
# Recordings that are there are kept. It needs x86-64, and root or user namespaces.

[ $# -eq 2 ] || { echo "usage: $0 COMMIT CHECKOUT" >&2; exit 2; }
checkout=$(realpath "$2")

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh
# shellcheck source=scripts/test/promises/lib.sh
. scripts/test/promises/lib.sh

set=$PROMISES/$1
[ -f "$set/views" ] || die "$set has no list of views."
cd "$SCRATCH"
cp "$checkout/build/perf" perf
use_perf "$SCRATCH/perf"
build_app

# In /mnt, with the machine's names and sizes hidden. Without a /tmp to copy the
# vdso to, perf leaves out its build ID.
record() {
	gcc -shared -fPIC -o uname.so -xc - <<-'END'
		#include <sys/utsname.h>
		int uname(struct utsname *u)
		{
			*u = (struct utsname){ "Linux", "example", "6.12.0", "", "x86_64" };
			return 0;
		}
	END
	echo 'model name : x86-64' >cpuinfo
	echo 'MemTotal: 1048576 kB' >meminfo
	unshare --map-root-user --mount bash -e <<-'END'
		mount --bind . /mnt
		cd /mnt
		mount --bind cpuinfo /proc/cpuinfo
		mount --bind meminfo /proc/meminfo
		for hidden in /tmp /sys/devices/system/{node,memory,cpu/cpu*/cache}; do
			[ ! -d "$hidden" ] || mount -t tmpfs -o ro none "$hidden"
		done
		record() {
			HOME=/mnt LD_PRELOAD=/mnt/uname.so \
				./perf record --branch-source=sw -N "$@" ./app
		}
		record -F 1000 -j any,u -o any.data
		record -F 1000 -j cond,any_call,save_type,priv --branch-depth 8 -g -z -o typed.data
		record -F 500 -b --branch-depth 8 -o - >pipe.data
	END
	install -m 644 any.data typed.data pipe.data "$set"
}

[ -e "$set/any.data" ] || record
sha256sum app >"$set/app.sha256"
unpack "$set"

rm -rf "$set/printed"
mkdir "$set/printed"
while read -r name command; do
	view "$name" "$command" >"$set/printed/$name"
done < <(list "$set/views")

{
	options record report script annotate
	# The long ones are in tools/perf/tests/shell/branch_fields.sh.
	options branch | grep ,
} >"$set/options"
sort_keys >"$set/sort-keys"
said script -h -F | sed -n 's/.* Fields: //p' | tr , '\n' >"$set/script-fields"
make -C "$checkout" -pn help | sed -n 's/^\.PHONY: //p' | xargs -n 1 | grep -vx FORCE |
	sort -u >"$set/targets"
