# SPDX-License-Identifier: GPL-2.0
#
# Turns KUnit's nested results on a console into one TAP line for each case:
# "ok PREFIX SUITE.CASE". Fails if a case did, or if there was none.

function result(line, name,	verdict) {
	verdict = line ~ /^ *ok/ ? "ok" : "not ok"
	sub(/^ *(not )?ok [0-9]+ /, "", line)
	print verdict, prefix, name line
	if (verdict != "ok") {
		printf "%s", said
		failed = suite_failed = 1
	}
	said = ""
	results++
	cases++
}

/^    # Subtest: /		{ suite = $3; said = ""; cases = suite_failed = 0; next }
/^    (not )?ok [0-9]+ /	{ result($0, suite "."); next }

# A suite gets a line of its own only if it had no cases, or failed although none of them did.
/^(not )?ok [0-9]+ / {
	if (!cases || (/^not/ && !suite_failed))
		result($0, "")
	next
}

!/^ +ok [0-9]+ /		{ said = said "    " $0 "\n" }

END {
	if (!results)
		print "not ok", prefix, "no KUnit test ran"
	exit failed || !results
}
