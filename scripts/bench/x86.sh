#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The old and the new drivers' filters, on the branches of libc.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

out=$BUILD/obj/x86-lbr
scripts/test/x86/build.sh bench
objcopy -O binary -j .text "$(gcc -print-file-name=libc.so.6)" "$out/libc.text"
"$out/bench" "$out/libc.text"
