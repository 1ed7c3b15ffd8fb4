#!/bin/bash
# Branch stacks: report, source lines in a hierarchy
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

require "source lines in a hierarchy" addr2line
mixed_recording perf.data

# The line of each place that perf script names, according to addr2line.
for object in prog libone.so; do
	nm "$object" | grep -E ' (alpha|beta|gamma_|delta|epsilon)$' |
	while read -r start _ name; do
		for offset in 0x20 0x80; do
			echo "$name+$offset $(addr2line -s -e "$object" \
				"$(printf %x $((0x$start + offset)))")"
		done
	done
done >lines

# shellcheck disable=SC2016 # It is awk.
for end in from to; do
	check_equal "report -H shows srcline_$end under mispredict" \
		"$(count brstacksym '
			BEGIN { while ((getline <"lines") > 0)
				{ split($0, w, " "); line[w[1]] = w[2] } }
			{ print (prediction == "P" ? "N" : prediction == "M" ? "Y" : "N/A"),
				line['$end'] }')" \
		"$(MALLOC_PERTURB_=65 perf report -b --stdio -q -n -H -s mispredict,srcline_$end |
			awk '/^#/ { exit } $3 ~ /^(Y|N|N\/A)$/ { parent = $3; next }
			     NF { print $2, parent, $3 }' |
			sort)"
done

finish
