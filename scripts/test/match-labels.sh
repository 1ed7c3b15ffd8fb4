#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# match-labels.sh LABELS PERF_DATA PREDICTION: as perf reads it, the recording
# holds each "FROM TO TYPE" line of LABELS, and no other branch from those sources.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

expected=$(awk -v prediction="$3" '
	BEGIN { split("COND UNCOND IND CALL IND_CALL RET - - COND_CALL COND_RET", types) }
	{ print $1, $2, prediction, "- - 0", types[$3] }' "$1" | sort)
recorded=$("$BUILD/perf" script -f -i "$2" -F brstack | tr -s ' ' '\n' |
	awk -F / 'NR == FNR { split($0, label, " "); labelled[label[1]]; next }
		  $1 in labelled { print $1, $2, $3, $4, $5, $6, $7 }' "$1" - | sort -u)
[ -n "$expected" ]
diff <(echo "$expected") <(echo "$recorded")
