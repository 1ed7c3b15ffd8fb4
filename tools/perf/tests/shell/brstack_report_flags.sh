#!/bin/bash
# Branch stacks: report, sort keys on branch flags
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

mixed_recording perf.data

check_equal "report has one row for each prediction of a function's branches" \
	"$(count brstacksym '{
		print fn(from), (prediction == "P" ? "N" : prediction == "M" ? "Y" : "N/A") }')" \
	"$(rows symbol_from,mispredict)"

check_equal "report has one row for each value of in_tx" \
	"$(count brstacksym '{ print (in_tx == "X" ? "T" : "."), fn(to) }')" \
	"$(rows in_tx,symbol_to)"

check_equal "report has one row for each value of abort" \
	"$(count brstacksym '{ print (abort == "A" ? "A" : "."), fn(to) }')" \
	"$(rows abort,symbol_to)"

check_equal "report prints large numbers of cycles" \
	"$(count brstack '{ print (cycles ? cycles : "-") }')" "$(rows cycles)"

finish
