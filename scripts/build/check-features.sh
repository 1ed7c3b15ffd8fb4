#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-features.sh NAME FEATURE...: fail if the build of build/NAME quietly left one out.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

for feature in "${@:2}"; do
	"$BUILD/$1" check -q feature "$feature" && continue
	# Forget the verdict, so that the next build looks again.
	rm -rf "$BUILD/obj/$1"/{built,feature,FEATURE-DUMP}
	die "$OUT/$1 was built without $feature: see $OUT/log/$1.log." \
		"Install its development files (scripts/packages/{perf,install}), and try again."
done
