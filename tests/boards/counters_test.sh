#!/usr/bin/env bash
# Each architecture's counters and default clock. With -icount, QEMU counts instructions exactly.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/board.sh
. "$ROOT/tests/support/board.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

# counters.c has loops of these many instructions. A run also has the tracer's way out and in.
SHORT=100000
LONG=700000
MAX_OVERHEAD=1000

answers() {
	grep -v halted serial | xargs
}

counts_instructions_on() {
	local column in_short out_short in_long out_long short
	board_dump "$1" counters -icount shift=0,sleep=off
	equal "missing refused cycles granted instructions granted programmed granted" "$(answers)"

	for column in pmc1 pmc2; do
		read -r in_short out_short in_long out_long < <(tbuf list ram --format csv |
			columns type $column | awk '$1 == "switch" { print $2 }' | xargs)
		short=$((out_short - in_short))
		[[ $short -ge $SHORT && $short -le $((SHORT + MAX_OVERHEAD)) ]] || fail "counted $short"
		equal $((short + LONG - SHORT)) $((out_long - in_long))

		tbuf threads ram --format csv | columns name $column >totals
		equal "long $((short + LONG - SHORT))" "$(grep ^long totals)"
		equal "short $short" "$(grep ^short totals)"
	done

	[ "$1" != r5 ] || return 0

	# Until the second CPU opens the counter, its reading is unknown.
	tbuf list ram --cpu 1 --format csv | columns pmc2 type >second
	[[ $(xargs <second) =~ ^-\ event\ [0-9]+\ event$ ]] || fail "CPU 1 has: $(cat second)"
}

refuses_all_counters_on() {
	board_dump "$1" counters
	equal "missing refused cycles refused instructions refused programmed refused" "$(answers)"
	contains "$(tbuf info ram)" "pmc1 not set, pmc2 not set"
	equal "- -" "$(tbuf list ram --format csv | columns pmc1 pmc2 | sort -u)"
}

reads_rdpmc_on() {
	board_dump "$1" rdpmc
	equal 6 "$(board_value reads)"
	equal "3000 5001 3002 5003 3004 5005" \
		"$(tbuf list ram --format csv | columns type pmc1 pmc2 | sed -n 's/^ready //p' | xargs)"
}

# From sample to sample the two clocks agree, but for QEMU's rounding. A SysTick period counted
# wrongly would be 16000 or more.
has_a_default_clock_on() {
	local -A cycles_per_count=([m0]=1 [m3]=1 [r5]=41.66667 [rv32]=100) image=([r5]=cycles)
	board_dump "$1" "${image[$1]:-clock}" -icount shift=0,sleep=off
	paste <(tbuf list ram --format csv | columns tsc) \
		<(tbuf ready ram --format csv | columns thread) >samples
	[ "$(wc -l <samples)" -ge 96 ]

	awk -v scale="${cycles_per_count[$1]}" '
		{ offset = $1 / scale - $2 }
		NR > 1 && (offset - before > 50 || before - offset > 50) { print "at " $0; wrong = 1 }
		{ before = offset }
		END { exit wrong }' samples
}

for_boards counts_instructions_on r5 a15 rv32 rv64 arm64
for_boards refuses_all_counters_on m0 m4 x86-32 x86-64
for_boards reads_rdpmc_on x86-32 x86-64
for_boards has_a_default_clock_on m0 m3 r5 rv32

# dwt.c readies its thread four times. A probe disconnects between the third and its switch.
test_the_dwt_clock_recovers_when_a_probe_clears_demcr() {
	board_dump m4 dwt -icount shift=0,sleep=off
	tbuf ready ram --format csv 2>warnings | columns latency_ns >latencies
	contains "$(cat warnings)" "the port started it again"
	equal "200 200 unknown 200" \
		"$(awk '{ print $1 ~ /^[0-9]/ ? int($1 / 10000) * 10 : "unknown" }' latencies | xargs)"
}

test_a_cpu_with_no_pmu_refuses_them_all() {
	board_dump arm64 counters -cpu cortex-a53,pmu=off
	equal "missing refused cycles refused instructions refused programmed refused" "$(answers)"
	board_dump rv64 counters -cpu rv64,pmu-num=0
	equal "missing refused cycles granted instructions granted programmed refused" "$(answers)"
}

# QEMU counts instructions only with -icount, and like a Cortex-A9 accepts the event all the same.
test_an_armv7_counter_that_stands_still_is_refused() {
	board_dump a15 counters
	equal "missing refused cycles granted instructions refused programmed refused" "$(answers)"
}

run_tests
