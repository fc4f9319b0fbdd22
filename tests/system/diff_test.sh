#!/usr/bin/env bash
# tbuf diff, on planted cases and on seeded simulations. Times are in microseconds.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# rounds FILE COUNT LINE...: each millisecond an interrupt wakes t1. The lines, whose times count
# from then, follow. $EXTRA has lines for after the last round.
rounds() {
	local i line lines=()
	for ((i = 1000; i <= 1000 * $2; i += 1000)); do
		for line in "0 irq 1" "0 wake 1" "5 irq_exit 1" "${@:3}"; do
			lines+=("$((i + ${line%% *})) 0 ${line#* }")
		done
	done
	play 1 "0 0 create 1" "0 0 create 2" "0 0 create 3" "0 0 sleep 0" "${lines[@]}" "${EXTRA:-$i 0 mark}"
	mv trace "$1"
}

# spans FILE COUNT LENGTH
spans() {
	rounds "$1" "$2" "10 preempt 1" "10 begin 1" "$((10 + $3)) end 1" "$((10 + $3)) sleep 0"
}

# late_span AT LENGTH
late_span() {
	printf '%s\n' "$1 0 wake 1" "$1 0 preempt 1" "$1 0 begin 1" "$(($1 + $2)) 0 end 1" "$(($1 + $2)) 0 sleep 0"
}

# simulate FILE SEED MILLISECONDS [SLOWDOWN [SHAPE [BASE]]]
simulate() {
	"$BUILD/tests/system/programs/jitter" "${@:2}" >"$1"
}

# gate STATUS OPTION...: on the files "a" and "b".
gate() {
	exits "$1" tbuf diff a b --max-growth 10% "${@:2}"
}

# figure MEASURE NAME FIGURE "COLUMN..." OPTION...
figure() {
	tbuf diff a b --format csv --where "measure == \"$1\" and figure == \"$3\"" "${@:5}" 2>err |
		columns "name $4" | sed -n "s/^$2 //p"
}

test_a_slowdown_fails_only_beyond_the_limit() {
	spans a 30 100
	spans b 30 120
	equal "regressed 100000.00 120000.00 ns 20.00 30 30" "$(figure span s1 median "result before after unit growth before_count after_count")"
	gate 1
	contains "$(cat out)" "What grew most is the work of t1, from 100.0 us to 120.0 us a case."
	contains "$(cat out)" "The check failed."
	exits 0 tbuf diff a b --max-growth 25%
	contains "$(cat out)" "grew"
	exits 0 tbuf diff a b
	exits 0 tbuf diff b a --max-growth 10%
	contains "$(cat out)" "shrank"
}

test_rates_and_shares_allow_for_the_lengths() {
	spans a 20 100
	spans b 80 100
	equal "same 952.38 987.65" "$(figure irq 1 rate "result before after")"
	equal "same 9.52 9.88" "$(figure share t1 mean "result before after")"
	gate 0
	contains "$(cat out)" "No change stands out from chance."
}

test_the_cause_is_the_one_that_grew_and_not_the_greatest() {
	rounds a 30 "5 wake 2" "5 wake 3" "5 preempt 3" "305 sleep 2" "355 sleep 1" "400 sleep 0"
	rounds b 30 "5 wake 2" "5 wake 3" "5 preempt 3" "305 sleep 2" "505 sleep 1" "550 sleep 0"
	equal "regressed 355000.00 505000.00 thread t2 150000" "$(figure ready t1 median "result before after cause cause_name cause_growth_ns")"
}

# workday FILE ROUNDS [KIND]: a buffer, and its recording FILE.tb.
workday() {
	"$BUILD/tests/system/programs/workday" "${@:2}" >"$1"
	tbuf record "$1" -o "$1.tb" --index-every 0 2>/dev/null
}

# span_cause NAME BEFORE AFTER OPTION...: the cause of that span's growth, its name and its part.
span_cause() {
	tbuf diff "${@:2}" --format csv --where "measure == \"span\" and name == \"$1\"" |
		columns "cause cause_name cause_growth_ns" | grep '^[a-z]'
}

# 5,000 rounds are more than the history's memory holds, so a buffer needs a file.
test_a_recording_is_explained_with_no_temporary_file() {
	local kind cause
	workday a 5000
	for kind in "slower 20" "stalled 1000"; do
		workday b 5000 "${kind% *}"
		cause=$(TMPDIR=/nowhere span_cause work a.tb b.tb --thread 5)
		equal "running 5 ${kind#* }000" "$cause"
		equal "$cause" "$(span_cause work a - --thread 5 <b)"
	done
	TMPDIR=/nowhere exits 2 tbuf diff a b
}

# The CPU is idle for 50 us of each round.
test_a_case_that_outlasts_the_history_s_memory_is_explained_whole() {
	workday a 5000 enclosed
	workday b 12000 enclosed
	equal "idle $((7000 * 50000))" "$(span_cause day a.tb b.tb | awk '{ print $1, $NF }')"
}

test_one_long_stall_is_not_the_cause_of_a_median() {
	rounds a 30 "5 wake 2" "5 preempt 2" "55 sleep 1" "100 sleep 0"
	EXTRA=$(printf '%s\n' "31000 0 wake 1" "31000 0 wake 3" "31000 0 preempt 3" "91000 0 sleep 1" "91050 0 sleep 0") \
		rounds b 30 "5 wake 2" "5 preempt 2" "205 sleep 1" "250 sleep 0"
	equal "regressed thread t2 150000" "$(figure ready t1 median "result cause cause_name cause_growth_ns")"
}

# t1 is ready for the first time, and then has a span that lasts until the second.
test_a_process_s_host_may_move_short_times_and_wake_ups_more() {
	hosted() { EXTRA="31000 0 process" rounds "$1" 30 "$2 preempt 1" "$2 begin 1" "$3 end 1" "$3 sleep 0"; }
	hosted a 25 55
	hosted b 40 78
	gate 0
	hosted b 60 90
	gate 1 --of ready
	hosted b 25 70
	gate 1 --of span
	rounds a 30 "25 preempt 1" "55 sleep 0"
	rounds b 30 "40 preempt 1" "70 sleep 0"
	gate 1 --of ready
}

test_a_host_s_stalls_explain_a_few_far_cases_and_not_each_fourth() {
	callbacks() {
		local i lines=()
		for ((i = 1; i <= 30; i++)); do
			lines+=("$((10000 * i)) 0 begin 1" "$((10000 * i + (i % $2 ? 60 : 9000))) 0 end 1")
		done
		play 1 "0 0 process" "${lines[@]}" "320000 0 mark"
		mv trace "$1"
	}
	callbacks a 61
	callbacks b 15
	gate 0
	callbacks b 4
	gate 3
	equal "suspect 60000.00 9000000.00" "$(figure span s1 max "result before after")"
}

test_a_median_that_chance_could_have_moved_far_is_not_called_the_same() {
	mixed() {
		local i lines=()
		for ((i = 1; i <= 40; i++)); do
			lines+=("$((1000 * i)) 0 begin 1" "$((1000 * i + (i * 17 % 40 < $2 ? 800 : 100))) 0 end 1")
		done
		play 1 "${lines[@]}" "41000 0 mark"
		mv trace "$1"
	}
	mixed a 18
	mixed b 22
	equal "too-few 40 40" "$(figure span s1 median "result before_count after_count")"
	gate 0
}

# With these seeds, control preempts the span in one run and mostly not in the other.
test_the_phases_of_periodic_threads_are_no_regression() {
	simulate a 3 1000 0 heavy
	simulate b 4 1000 0 heavy
	gate 0
	equal grew "$(figure span solve median result)"
}

test_a_few_new_failures_may_be_chance() {
	refusals() {
		local i lines=()
		for ((i = 1; i <= 40; i++)); do
			lines+=("$((1000 * i)) 0 depth 5 1 8")
			((i % $2)) || lines+=("$((1000 * i)) 0 refuse 5")
		done
		play 1 "${lines[@]}" "41000 0 mark"
		mv trace "$1"
	}
	refusals a 41
	refusals b 8
	gate 0
	refusals b 6
	gate 3
	equal "suspect 6" "$(figure refused 5 rate "result after_count")"
}

test_one_far_case_is_suspect_unless_before_was_too_short_to_have_had_one() {
	spans a 40 100
	EXTRA=$(late_span 41000 900) spans b 40 100
	gate 3
	equal "suspect 100000.00 900000.00" "$(figure span s1 max "result before after")"
	spans a 10 100
	gate 0
}

test_a_tail_regresses_while_the_median_stays() {
	local i lines=()
	spans a 60 100
	for ((i = 0; i < 18; i++)); do
		lines+=("$(late_span $((41000 + 3000 * i)) 200)" "$(late_span $((42000 + 3000 * i)) 100)")
	done
	EXTRA=$(printf '%s\n' "${lines[@]}") spans b 1 100
	equal "100000.00 100000.00" "$(figure span s1 median "before after")"
	equal "regressed" "$(figure span s1 max result)"
}

test_a_thread_that_ran_twice_matters_only_if_its_time_does() {
	twice() {
		printf '%s\n' "41000 0 wake 2" "41000 0 preempt 2" "$((41000 + $1)) 0 sleep 0" \
			"45000 0 wake 2" "45000 0 preempt 2" "$((45000 + $1)) 0 sleep 0" "50000 0 mark"
	}
	EXTRA=$(twice 20) spans a 40 100
	EXTRA=$(twice 40) spans b 40 100
	equal "too-few 2 2" "$(figure exec t2 median "result before_count after_count")"
	gate 0
	EXTRA=$(twice 2000) spans a 40 100
	EXTRA=$(twice 3000) spans b 40 100
	gate 3
}

test_what_is_not_seen_whole_proves_nothing_against_after() {
	local open=$'41000 0 wake 1\n41000 0 preempt 1\n41000 0 begin 1'
	EXTRA=$open$'\n42000 0 mark' spans a 40 100
	EXTRA=$open$'\n60000 0 mark' spans b 40 100
	equal "too-few 1 1" "$(figure span s1 max "result before_unfinished after_unfinished")"
	spans a 40 100
	equal "suspect 19000000.00 1" "$(figure span s1 max "result after after_unfinished")"
}

test_a_gap_leaves_a_pass_in_doubt_but_not_a_failure() {
	spans a 30 100
	EXTRA=$'31000 0 lost\n32000 0 mark' spans b 30 100
	gate 3
	contains "$(cat out)" "AFTER has 1 gap"
	gate 0 --until 25ms
	EXTRA=$'31000 0 lost\n32000 0 mark' spans b 30 150
	gate 1
}

test_with_nothing_to_compare_the_gate_is_inconclusive() {
	spans a 2 100
	spans b 2 100
	gate 3
	contains "$(cat out)" "Nothing has enough samples"
	spans a 30 100
	rounds b 30 "10 preempt 1" "110 sleep 0"
	gate 3
	contains "$(cat out)" "nothing at all of these kinds: span"
}

test_names_appear_and_vanish() {
	spans a 30 100
	rounds b 30 "10 preempt 1" "10 begin 2" "110 end 2" "110 sleep 0"
	equal "gone 30 0" "$(figure span s1 rate "result before_count after_count")"
	equal "new 0 30" "$(figure span s2 rate "result before_count after_count")"
	gate 0
}

test_a_steady_thread_that_is_gone_keeps_the_gate_from_passing() {
	rounds a 30 "10 wake 2" "10 preempt 2" "20 sleep 1" "110 sleep 0"
	rounds b 30 "20 preempt 1" "110 sleep 0"
	gate 3
	contains "$(cat out)" "The thread t2 ran steadily in BEFORE"
}

test_locks_match_by_name_and_by_address_only_if_none_has_moved() {
	locked() { rounds "$1" 30 "10 preempt 1" "10 acquire $2" "$3 release $2" "20 acquire $4" "500 release $4" "500 sleep 0"; }
	locked a 0x2000 15 0x3000
	locked b 0x2000 19 0x3000
	equal "regressed" "$(figure lock-hold 8192 median result)"
	locked b 0x4000 15 0x2000
	gate 3
	contains "$(cat out)" "cannot be matched"
}

test_each_kind_is_compared() {
	each() {
		rounds "$1" 30 "10 preempt 1" "10 send 5" "10 call 1" "10 syscall 7" "$2 sysret 0" "$2 return 1" \
			"$2 receive 5" "$2 ipc_thread 2 9" "$2 handoff 2" "$2 deliver 1 2" "$((2 * $2)) reply 1" \
			"$((2 * $2)) handoff 1" "500 sleep 0"
	}
	each a 110
	each b 160
	equal "regressed 100000.00 150000.00" "$(figure syscall 7 median "result before after")"
	equal "regressed 100000.00 150000.00" "$(figure function f1 median "result before after")"
	equal "regressed 100000.00 150000.00" "$(figure message 5 median "result before after")"
	equal "regressed 110000.00 160000.00 t2" "$(figure call "t1 > t2: 9" median "result before after cause_name")"
	gate 0 --of irq
	gate 1 --name f1
}

test_failures_and_levels_regress() {
	rounds a 40 "10 preempt 1" "10 depth 5 1 8" "10 heap 6 1000 4000" "100 sleep 0"
	rounds b 40 "10 preempt 1" "10 depth 5 8 8" "10 refuse 5" "10 heap 6 1500 4000" "100 sleep 0"
	equal "regressed 0 40" "$(figure refused 5 rate "result before_count after_count")"
	equal "regressed 1.00 8.00 messages" "$(figure queue-depth 5 median "result before after unit")"
	equal "regressed 1000.00 1500.00 bytes" "$(figure heap 6 median "result before after unit")"
}

test_two_runs_of_one_program_pass_whatever_their_lengths() {
	local shape seed
	for shape in even skewed heavy drifting; do
		for seed in 0 2 4 6 8; do
			simulate a $seed 200 0 $shape
			simulate b $((seed + 1)) 2000 0 $shape 0x30000000
			gate 0
		done
	done
}

test_a_planted_slowdown_is_found_at_other_addresses_and_among_repeated_names() {
	local seed workers
	for seed in 0 2 4; do
		simulate a $seed 1000
		simulate b $((seed + 1)) 1000 20 even 0x30000000
		gate 1
		contains "$(cat out)" "What grew most is the work of filter"
	done
	workers=$(tbuf jobs a --name worker --format csv | columns count | paste -sd+)
	contains "$workers" +
	equal $((workers)) "$(figure job worker rate before_count)"
}

test_each_side_has_its_own_window_and_source() {
	EXTRA=$(for ((i = 31; i <= 60; i++)); do late_span "${i}000" 150; done) spans a 30 100
	exits 1 tbuf diff a a --before-until 30.5ms --after-since 30.5ms --of span --max-growth 10%
	exits 0 tbuf diff a a --until 30.5ms --max-growth 10%
	spans b 30 150
	gzip <b | exits 1 tbuf diff a - --until 30.5ms --max-growth 10%
}

# The two builds have their functions in opposite orders, so an address would match the wrong one.
test_each_side_has_its_own_elf_file() {
	build() {
		printf 'void %s(void) {}\n' "$2" "$3" >"$1.c"
		"${CC:-cc}" -O0 -nostdlib -static -no-pie -Wl,-e,"$2" "$1.c" -o "$1.elf"
		local quick slow
		quick=0x$(nm "$1.elf" | awk '$3 == "quick" { print $1 }')
		slow=0x$(nm "$1.elf" | awk '$3 == "slow" { print $1 }')
		rounds "$1" 30 "10 preempt 1" "10 call $quick" "60 return $quick" "60 call $slow" "$4 return $slow" "500 sleep 0"
	}
	build a quick slow 260
	build b slow quick 360
	equal "same 50000.00 50000.00" "$(figure function quick median "result before after" --before-elf a.elf --after-elf b.elf)"
	equal "regressed 200000.00 300000.00" "$(figure function slow median "result before after" --before-elf a.elf --after-elf b.elf)"
	exits 2 tbuf diff a b --before-elf a.elf -o a.elf
	contains "$(cat err)" "is the ELF file"
}

test_junit_agrees_with_the_status() {
	spans a 30 100
	spans b 30 120
	gate 1 --format junit --of span
	contains "$(cat out)" 'tests="4" failures="2" errors="0"'
	contains "$(cat out)" '<testcase classname="tbuf.diff" name="span s1">'
	equal 4 "$(grep -c '</testcase>' out)"
	spans a 2 120
	spans b 2 120
	gate 3 --format junit
	contains "$(cat out)" 'failures="0" errors="1"'
}

test_mistakes_are_refused() {
	local limit
	spans a 5 100
	cp a b
	exits 2 tbuf diff a
	exits 2 tbuf diff a b a
	exits 2 tbuf diff - -
	exits 2 tbuf diff a missing
	exits 2 tbuf diff a b --of nothing
	exits 2 tbuf diff a b --format junit
	exits 2 tbuf diff a b -o b
	cmp a b
	for limit in 10 % -5% nan% 0x10% 1.2.3% 10%%; do
		exits 2 tbuf diff a b --max-growth "$limit"
		contains "$(cat err)" "takes a percentage"
	done
}

test_the_halves_of_a_real_trace_pass() {
	local trace=$DATA/freertos-motor.buf.zst
	needs_data "$trace"
	exits 0 tbuf diff "$trace" "$trace" --before-until 1s --after-since 1s --max-growth 10%
	exits 0 tbuf diff "$trace" "$trace" --before-since 1s --after-until 1s --max-growth 10%
}

run_tests
