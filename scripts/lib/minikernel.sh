# shellcheck shell=bash
# Checks the views of a minikernel's trace against the counts that it kept itself.

# column_of NAME: that column of the CSV on standard input, whose cells hold no commas.
column_of() {
	awk -F, -v name="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
		{ print $column }
		END { exit !column }'
}

# compare_counts TBUF BUFFER REPORT: prints a table, and fails unless every pair in it is equal.
compare_counts() {
	local tbuf=$1 buffer=$2 report=$3 switched woken
	switched=$("$tbuf" switches "$buffer" --format csv | column_of next) || return
	woken=$("$tbuf" ready "$buffer" --format csv | column_of thread) || return

	awk '
		function row(name, own_switches, switches, own_wakeups, wakeups) {
			same = own_switches == switches && own_wakeups == wakeups
			printf layout, name, own_switches, switches + 0, own_wakeups, wakeups + 0,
				same ? "" : "  differs"
			wrong += !same
		}
		BEGIN {
			layout = "%-12s %10s %9s %10s %9s%s\n"
			printf layout, "thread", "switches", "in trace", "wake-ups", "in trace", ""
		}
		$1 == "switched" && NF > 1 { switched[$2]++; all_switched++ }
		$1 == "woken" && NF > 1 { woken[$2]++; all_woken++ }
		$1 == "thread" { row($3, $5, switched[$2], $7, woken[$2]) }
		$1 == "switches" { own_total = $2 }
		$1 == "wakeups" { row("all", own_total, all_switched, $2, all_woken) }
		END { exit wrong || !own_total }
	' <(awk '{ print "switched", $0 }' <<<"$switched") <(awk '{ print "woken", $0 }' <<<"$woken") "$report"
}
