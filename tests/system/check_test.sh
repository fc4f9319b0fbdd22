#!/usr/bin/env bash
# tbuf check: budgets and findings on schedules with exact times, and on the example kernel.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/schedule.sh
. "$ROOT/tests/support/schedule.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

unset TBUF_ENTRIES TBUF_MODE TBUF_COUNTERS
export TBUF_BUFFER=buffer

# judged STATUS "COUNT BREACHES WORST_NS" OPTION...: of the first budget, on the file "trace".
judged() {
	local status=$1 expected=$2
	shift 2
	exits "$status" tbuf check trace --format csv "$@"
	equal "$expected" "$(columns count breaches worst_ns <out | sed -n 1p)"
}

findings() {
	tbuf check --format csv "$1" | columns check name worst_ns | paste -sd,
}

# interrupts FROM COUNT SPACING LENGTH
interrupts() {
	awk -v from="$1" -v count="$2" -v spacing="$3" -v span="$4" 'BEGIN {
		for (at = from; count--; at += spacing)
			printf "%d 0 enter 5\n%d 0 exit 5\n", at, at + span }'
}

test_breaches_are_counted_and_a_value_equal_to_its_budget_holds() {
	rounds 10 50 30 50 20 | schedule >trace
	judged 0 "5 0 50000" --max-ready t1=50us
	judged 1 "5 2 50000" --max-ready t1=49999ns
	judged 1 "5 3 50000" --max-ready 1=20us
	judged 0 "5 0 150000" --max-response 't*=150us'
	judged 1 "5 2 150000" --max-response 't*=149us'

	exits 1 tbuf check trace --max-ready t1=40us
	contains "$(cat out)" "t1:1 (priority 1) was ready for 50.00 us before it ran on CPU 0."
}

test_a_percentile_is_exact() {
	# shellcheck disable=SC2046
	rounds $(seq 200) | schedule >trace
	judged 0 "200 2 200000" --max-ready t1=p99:198us
	judged 1 "200 3 200000" --max-ready t1=p99:197999ns
	judged 1 "200 2 200000" --max-ready t1=p99.001:198us
	judged 0 "200 100 200000" --max-ready t1=p50:100us
}

# From its first wait on, the periods are 980, 1020 and 970 us. It runs 500 of 4120 us: 12.1359%.
test_jitter_and_share() {
	rounds 10 50 30 50 20 | schedule >trace
	judged 0 "2 0 50000" --max-jitter t1=50us
	judged 1 "2 1 50000" --max-jitter t1=40us
	judged 1 "3 1 30000" --max-jitter t1=20us/1ms
	judged 0 "1 0 500000" --max-share t1=12.136%
	judged 1 "1 1 500000" --max-share t1=12.1359%
	judged 0 "1 0 100000" --max-share t1=10% --since 1ms --until 2ms
}

test_a_response_lasts_through_preemption() {
	printf '%s\n' "0 0 wake 2" "10 0 switch R 2" "20 0 wake 1" "30 0 switch R 1" "70 0 switch S 2" \
		"90 0 switch S 0" | schedule >trace
	judged 1 "1 1 90000" --max-response t2=89us
}

test_interrupts_and_spans() {
	printf '%s\n' "0 0 wake 1" "0 0 switch R 1" "10 0 begin step" "20 0 enter 5" "30 0 enter 6" \
		"45 0 exit 6" "60 0 exit 5" "100 0 end" | schedule >trace
	judged 0 "1 0 25000" --max-irq i5=25us
	judged 1 "2 1 25000" --max-irq '*=15us'
	equal "5 i5" "$(columns id name <out)"
	judged 0 "1 0 90000" --max-span step=90us
	judged 1 "1 1 90000" --max-span step=89us
	contains "$(allowing 1 tbuf check trace --max-span step=89us || true)" "For 25.00 us, interrupt i5 held CPU 0."
}

test_functions() {
	local calls
	TBUF_BUFFER=trace "$BUILD/tests/system/programs/calls" 1 >counts
	calls=$(awk '$1 == "fib" { print $2 }' counts)
	exits 0 tbuf check trace --max-function fib=1h --format csv
	equal "$calls 0" "$(columns count breaches <out)"
	exits 1 tbuf check trace --max-function fib=0
}

test_what_the_trace_ends_in_can_break_a_budget() {
	printf '%s\n' "0 0 wake 2" "0 0 switch R 2" "5 0 begin step" "10 0 wake 1" "90 0 enter 5" "95 0 wake 3" |
		schedule >trace
	judged 1 "1 1 85000" --max-ready t1=84us
	judged 1 "1 1 95000" --max-response t2=94us
	judged 1 "1 1 90000" --max-span step=89us
	judged 1 "1 1 5000" --max-irq 5=4us
}

test_an_unfinished_value_is_the_worst_once_it_is_the_greatest() {
	{ rounds 10 20 && printf '%s\n' "2000 0 wake 1" "2070 0 begin x"; } | schedule >trace
	judged 0 "2 0 70000" --max-ready t1=70us
	equal 1 "$(columns unfinished <out)"
	contains "$(cat out)" "at least 70.00 us"
}

test_a_gap_over_the_worst_delay_is_inconclusive_wherever_it_falls() {
	local edit
	rounds 10 900 20 | schedule >trace
	judged 1 "3 1 900000" --max-ready t1=100us
	for edit in '/^1000 /a 0 0 lost' '/^1000 /c 0 0 lost' '/^1000 /,/^2000 0 switch/c 0 0 lost' \
		'/^1000 /a 1100 1 begin x\n0 1 lost\n1200 1 end'; do
		rounds 10 900 20 | sed "$edit" | schedule >trace
		exits 3 tbuf check trace --max-ready t1=100us
		contains "$(cat out)" "The check is inconclusive."
		exits 3 tbuf check trace --max-ready t1=p50:100us
		exits 3 tbuf check trace --strict
		exits 3 tbuf check trace --format json
		contains "$(cat err)" "1 gap, which may hide a finding"
		exits 1 tbuf check trace --max-ready t1=5us
	done
}

test_a_source_that_is_cut_short_is_inconclusive() {
	rounds 10 20 | schedule >whole
	exits 0 tbuf check whole --max-ready t1=1s
	gzip <whole | head -c -4 >trace
	exits 3 tbuf check trace --max-ready t1=1s
	{ cat whole && printf 'swapper-0 [0'; } >trace
	exits 3 tbuf check trace --max-ready t1=1s
}

test_an_event_from_a_cpu_with_no_ring_is_a_loss() {
	scene stray
	exits 3 tbuf check stray --max-ready 1=100us
	contains "$(cat out)" "0 of 1 over the limit"
	exits 3 tbuf check stray --strict
}

test_nothing_passes_where_there_is_nothing_to_look_at() {
	rounds 10 20 | schedule >trace
	exits 0 tbuf check trace --strict
	exits 3 tbuf check trace --strict --since 1s
	judged 3 "0 0 -" --max-share t1=1% --until @1s
	scene calls
	exits 3 tbuf check calls --strict
	contains "$(cat out)" "no switch and no interrupt"
}

test_a_deadlock_counts_from_when_its_cycle_closes() {
	scene deadlock
	exits 1 tbuf check deadlock --strict --until 40us --format csv
	equal "deadlock 5000040000 60000" "$(columns check time_ns worst_ns <out)"
	exits 0 tbuf check deadlock --strict --until 39us
}

test_since_leaves_a_gap_out() {
	rounds 10 900 20 30 | sed '/^1000 /a 0 0 lost' | schedule >trace
	judged 0 "1 0 30000" --max-ready t1=100us --since 2.5ms
}

test_nothing_matched_and_unknown_lengths_are_inconclusive() {
	local budget
	rounds 10 20 | schedule >trace
	for budget in ready=t2=1s response=t2=1s jitter=t2=1s share=t2=1% 'irq=*=1s' 'span=*=1s' 'function=*=1s'; do
		judged 3 "0 0 -" "--max-${budget%%=*}" "${budget#*=}"
	done
	rounds 10 20 | sed '/^1000 0 wake/d' | schedule >trace
	judged 3 "2 0 10000" --max-ready t1=1s
	judged 3 "2 0 110000" --max-response t1=1s
	printf '%s\n' "0 0 enter 5" "5 0 exit 5" "90 0 exit 5" | schedule >trace
	judged 3 "2 0 5000" --max-irq 5=1s
}

test_budgets_in_a_file() {
	rounds 10 50 | schedule >trace
	printf '\xef\xbb\xbf# limits\r\n\r\nmax-ready t1 = 50 us # at most\r\n--max-response\t"t*=p50:110us"\r\n' >budgets
	exits 0 tbuf check trace --budgets budgets --format csv
	equal "max-ready 50000,max-response 110000" "$(columns check limit_ns <out | paste -sd,)"

	refused "is the file of budgets" check trace --budgets budgets -o budgets

	echo "max-redy t1=1ms" >>budgets
	exits 2 tbuf check trace --budgets budgets
	contains "$(cat err)" "budgets: line 5: max-redy"
	echo "# none" >budgets
	exits 2 tbuf check trace --budgets budgets
	contains "$(cat err)" "holds no budget"
}

test_bad_budgets_are_refused() {
	local budget
	rounds 10 | schedule >trace
	for budget in t1 =1ms t1= t1=500 t1=-1ms t1=1,5ms t1=p0:1ms t1=p101:1ms t1=p99 t1=1ms/2ms t1=5%; do
		exits 2 tbuf check trace --max-ready "$budget"
		contains "$(cat err)" "--max-ready $budget: "
	done
	exits 2 tbuf check trace --max-share t1=101%
	exits 2 tbuf check trace --max-ready t1=p99:1ms --freeze
	exits 2 tbuf check trace --max-ready t1=1ms --freeze
}

# late_run HOLDER INTERRUPTS: t9 is ready for 300 ms, while that thread has the CPU.
late_run() {
	{
		printf '%s\n' "0 0 switch R $1" "0 0 wake 9"
		interrupts 1000 "$2" 1000 10
		echo "300000 0 switch R 9"
	} | schedule >trace
}

test_starvation_and_an_idle_cpu_need_a_cpu_that_is_alive() {
	late_run 1 200
	equal "starvation t9 300000000" "$(findings trace)"
	exits 0 tbuf check trace
	contains "$(cat out)" "t1:1 (priority 1) held CPU 0"
	exits 1 tbuf check trace --strict

	late_run 0 3
	equal "idle-while-ready t9 299970000" "$(findings trace)"

	late_run 1 199
	equal "" "$(findings trace)"
	late_run 0 2
	equal "" "$(findings trace)"
	exits 0 tbuf check trace --strict
}

test_a_storm_needs_many_interrupts_that_are_each_close_to_the_last() {
	interrupts 0 100 20 5 | schedule >trace
	equal "interrupt-storm i5 1985000" "$(findings trace)"
	interrupts 0 99 20 5 | schedule >trace
	equal "" "$(findings trace)"
	{ interrupts 0 1 0 900000 && interrupts 901000 300 1000 5; } | schedule >trace
	equal "" "$(findings trace)"
}

test_a_broken_hook_is_a_finding_with_its_time_in_a_recording_too() {
	printf '%s\n' "0 0 switch R 2" "40 0 switch S 0 3" | schedule >trace
	tbuf record trace -o trace.tb 2>/dev/null
	equal "broken-hook 100000040000" "$(tbuf check trace --format csv | columns check time_ns)"
	equal "broken-hook 100000040000" "$(tbuf check trace.tb --format csv | columns check time_ns)"
	exits 3 tbuf check trace --max-ready t3=1s
}

test_the_example_kernel_has_an_inversion_until_it_inherits() {
	local cpus
	for cpus in 1 4; do
		minikernel --ticks 120 --cpus $cpus >report
		equal "priority-inversion 4 high 2 low 3 medium" \
			"$(tbuf check buffer --format csv |
				columns check id name owner owner_name intruder intruder_name)"
		contains "$(tbuf check buffer)" "for the lock bus"
		minikernel --ticks 120 --cpus $cpus --inherit >report
		exits 0 tbuf check buffer --strict
	done
}

test_freeze_keeps_the_breach_in_a_live_buffer() {
	minikernel --ticks 1000000 >report &
	eventually tbuf info buffer
	exits 1 timeout 120 tbuf check buffer --max-span 'control step=1us' --freeze
	contains "$(tbuf ctl buffer)" "state: frozen"
	exits 1 tbuf check buffer --max-span 'control step=1us'
}

run_tests
