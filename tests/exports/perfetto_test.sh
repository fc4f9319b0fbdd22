#!/usr/bin/env bash
# tbuf export --to perfetto, decoded by protoc and held to the rules of Perfetto's importer.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/exports/inputs.sh
. "$ROOT/tests/exports/inputs.sh"

HERE=$ROOT/tests/exports

# decode SOURCE [OPTION...]: fills "rows", in the order in which the importer would take them.
decode() {
	tbuf export "$@" --to perfetto -o exported
	protoc -I "$HERE" --decode Trace "$HERE/perfetto.proto" <exported >text 2>complaints
	equal "" "$(cat complaints)"
	awk -f "$HERE/packets.awk" text | sort -s -n -k1,1 >rows
}

# rows KIND FIELDS: the microseconds since the whole second, and those fields, as for cut.
rows() {
	awk -F'\t' -v kind="$1" '$2 == kind' rows | cut -f "1,$2" |
		awk -F'\t' '{ $1 = substr($1, length($1) - 8) / 1000; print }'
}

# states THREAD: its states in turn, with their times in microseconds.
states() {
	awk -f "$HERE/states.awk" rows | sort -s -n -k3,3 | awk -v thread="$1" '
		function us(time) { return time == "open" ? time : substr(time, length(time) - 8) / 1000 }
		$2 == thread { printf "%s%s %s-%s", count++ ? ", " : "", $1, us($3), us($4) }'
}

# event MICROSECONDS CPU PID TEXT
event() {
	printf 't-%d [%03d] d..2 7.%06d: %s\n' "$3" "$2" "$1" "$4"
}

# switch MICROSECONDS CPU PREV STATE NEXT
switch() {
	event "$1" "$2" "$3" "sched_switch: t:$3 [1] $4 ==> t:$5 [1]"
}

# waking MICROSECONDS CPU WAKER WOKEN
waking() {
	event "$1" "$2" "$3" "sched_waking: t:$4 [1] CPU:0"
}

# Prints the track, name, start and end of each slice. Fails unless they balance.
slices() {
	awk -F'\t' '
		function us(time) { return substr(time, length(time) - 8) / 1000 }
		$2 == "begin" { open[$3, ++depth[$3]] = $3 " " $4 " " us($1); total++ }
		$2 == "end" && !depth[$3] { exit total = 1 }
		$2 == "end" { print open[$3, depth[$3]--], us($1); total-- }
		END { exit total != 0 }' rows
}

# all_known_are_drawn SOURCE STATE COLUMN: each length in that column of `switches` is drawn.
all_known_are_drawn() {
	csv switches "$1" time_ns,wait_ns,ready_ns,run_ns --where "$3 > 0" | awk -F, -v state="$2" '
		state == "waiting" { printf "%s %.0f %.0f\n", state, $1 - $3 - $2, $1 - $3 }
		state == "ready" { printf "%s %.0f %s\n", state, $1 - $3, $1 }
		state == "running" { printf "%s %s %.0f\n", state, $1, $1 + $4 }' | sort >known
	equal "" "$(cut -d' ' -f1,3,4 drawn | sort | comm -13 - known)"
}

# No thread is drawn as ready or waiting while a CPU has a gap.
no_state_crosses_a_gap() {
	awk -F'[\t ]' '
		FILENAME == "rows" && $2 == "begin" && $3 == "Gaps" { from[$6] = $1 }
		FILENAME == "rows" && $2 == "end" && $3 == "Gaps" && from[$6] < $1 { gaps[from[$6], $1] }
		FILENAME == "drawn" && $1 ~ /ready|waiting/ {
			for (gap in gaps) {
				split(gap, ends, SUBSEP)
				if ($3 < ends[2] && ($4 == "open" || $4 > ends[1]))
					print $0 " crosses " ends[1] " to " ends[2]
			}
		}' rows drawn >crossing
	equal "" "$(cat crossing)"
}

agrees_with_the_views() {
	decode "$1"
	awk -f "$HERE/states.awk" rows >drawn
	all_known_are_drawn "$1" ready ready_ns
	all_known_are_drawn "$1" waiting wait_ns
	[ "$1" = random ] || all_known_are_drawn "$1" running run_ns # it has ties that join runs
	no_state_crosses_a_gap
	equal "$(csv list "$1" time_ns --where 'type == "ready" or type == "handoff"' | sort)" \
		"$(awk -F'\t' '$2 ~ /^wak/ || $4 ~ /^ready / { print $1 }' rows | sort)"
	slices >found
	equal "$(csv list "$1" type | grep -c '^lost')" "$(grep -c '^Gaps' found)"
}

test_states_are_those_that_switches_knows_and_slices_balance() {
	on_every_input agrees_with_the_views
}

test_a_real_trace_agrees_with_the_views() {
	on_a_real_trace agrees_with_the_views
}

test_a_story_has_its_states_wakers_interrupts_logs_and_counters() {
	scene story
	decode story
	equal "$(lines '110 1 low 0 3 high 3' '200 3 high 1 2 medium 2' '700 2 medium 1 1 low 1' \
		'800 1 low 0 3 high 3' '1000 3 high 16 1 low 1')" \
		"$(rows switch 3,5-10 | awk '$2 == 0 && $1 > 10 { $2 = ""; print }' | tr -s ' ')"
	equal "$(lines '100 0 1 3 0' '130 0 3 2 0' '302 1 0 4 8' '795 0 1 3 0')" \
		"$(rows waking 3-6)"
	equal "$(lines 'irqs of CPU 1 uart 300 315' 'high:3/step step 120 900')" "$(slices)"
	equal "$(lines '250 queue: queue depth 1' '330 queue: queue depth 0' '360 depth -3')" "$(rows counter 3,4)"
	contains "$(rows instant 3,4)" '340 logger:4 adc -12 on channel left'
	contains "$(rows instant 3,4)" '105 low:1 ready high'
	contains "$(rows instant 3,4)" '20 low:1 lock_acquire bus'
}

test_the_stand_in_has_the_cpu_wherever_the_trace_does_not_show_who_has() {
	scene rough
	decode rough
	equal "$(lines '0 idle' '10 net' '20 low' '40 usb' '50 (unknown)' '60 usb' \
		'70 low' '75 (unknown)' '90 2' '90 low' '100 idle' '120 (unknown)')" \
		"$(rows switch 3,9 | awk '$2 == 0 { print $1, $3 }')"
	equal "$(lines '40 low 8' '50 usb 8' '70 usb 0' '75 low 8')" \
		"$(rows switch 6,7 | awk '$1 >= 40 && $1 <= 75 && $2 != "(unknown)"')"
	equal "$(printf '0\tlost\t0')" "$(grep -P '\tlost\t' rows)"
}

test_each_state_ends_where_a_gap_begins_on_any_cpu() {
	{
		switch 0 0 1 S 2
		waking 5 0 2 3
		switch 10 0 2 R 4
		switch 20 1 0 R 5
		switch 30 0 4 D 6
		waking 35 0 6 7
		echo 'CPU:1 [LOST 3 EVENTS]'
		waking 40 1 5 1
		switch 50 0 6 S 1
		switch 60 0 1 S 2
		switch 70 0 2 S 3
		switch 80 0 3 S 4
		switch 90 0 4 S 7
	} >ftrace
	decode ftrace
	equal 'waiting 0-20, unknown 20-40, ready 40-50, running 50-60, waiting 60-open' "$(states 1)"
	equal 'running 0-10, ready 10-20, unknown 20-60, running 60-70, waiting 70-open' "$(states 2)"
	equal 'ready 5-20, unknown 20-70, running 70-80, waiting 80-open' "$(states 3)"
	equal 'running 10-30, unknown 30-80, running 80-90, waiting 90-open' "$(states 4)"
	equal 'unknown 20-40, running 40-open' "$(states 5)"
	equal 'running 90-open' "$(states 7)"
}

test_a_thread_that_was_woken_before_it_left_is_ready_unless_it_is_woken_again() {
	{
		switch 0 0 0 R 1
		waking 5 1 9 1
		switch 10 0 1 S 2
		waking 15 1 9 2
		switch 20 0 2 S 1
		waking 30 1 9 2
		switch 40 0 1 S 2
	} >ftrace
	decode ftrace
	equal 'running 0-10, ready 10-20, running 20-40, waiting 40-open' "$(states 1)"
	equal 'running 10-20, waiting 20-30, ready 30-40, running 40-open' "$(states 2)"
}

test_a_wake_up_whose_switch_is_not_logged_begins_no_ready_time() {
	{
		switch 0 0 1 S 2
		waking 5 0 2 1
		waking 6 0 2 1
		event 7 0 2 'irq_handler_entry: irq=5 name=net'
		waking 8 0 2 3
		waking 9 0 2 4
		event 10 0 2 'irq_handler_exit: irq=5 ret=handled'
		waking 20 1 1 9
		waking 30 2 3 9
		switch 40 0 2 S 4
	} >ftrace
	decode ftrace
	equal 'unknown 0-20, running 20-open' "$(states 1)"
	equal 'running 30-open' "$(states 3)"
	equal 'ready 9-40, running 40-open' "$(states 4)"
	equal "$(lines '5 1' '8 3')" "$(rows wakeup 5)"
}

test_a_wait_whose_end_is_not_logged_is_unknown_however_long_ago_it_was_written() {
	{
		switch 0 0 1 S 2
		for _ in {1..3000}; do
			waking 5 0 2 3
		done
		switch 10 0 2 R 1
	} >ftrace
	decode ftrace
	equal 'unknown 0-10, running 10-open' "$(states 1)"
	[ "$(wc -c <exported)" -gt 65536 ]
	tbuf export ftrace --to perfetto | cmp - exported
}

test_a_ready_thread_that_is_suspended_waits() {
	scene suspended
	decode suspended
	contains "$(states 1)" 'ready 10-20, waiting 20-30, ready 30-40,'
}

test_a_thread_that_only_interrupts_show_holds_the_cpu_and_the_last_lasts_to_the_end() {
	{
		switch 0 1 0 R 8
		event 10 0 7 'irq_handler_entry: irq=1 name=tick'
		event 11 0 7 'irq_handler_exit: irq=1 ret=handled'
		event 20 0 7 'irq_handler_entry: irq=1 name=tick'
		switch 90 1 8 S 0
	} >ftrace
	decode ftrace
	equal 'running 10-open' "$(states 7)"
	equal "$(lines 'irqs of CPU 0 tick 10 11' 'irqs of CPU 0 tick 20 90')" "$(slices)"
}

test_a_thread_that_is_renamed_in_its_last_run_has_its_last_name() {
	{
		switch 0 0 0 R 7
		event 10 1 0 'task_rename: pid=7 oldcomm=t newcomm=late oom_score_adj=0'
	} >ftrace
	decode ftrace
	contains "$(cat text)" 'thread_name: "late"'
}

test_each_life_of_an_id_or_an_address_has_a_tid_of_its_own() {
	scene rough
	decode rough
	rows switch 8,9 | awk '$3 ~ /^(net|usb|low|heir)$/ { print $2, $3 }' | sort -u >tids
	equal "4 4" "$(wc -l <tids) $(cut -d' ' -f1 tids | sort -u | wc -l)"
	contains "$(head -n 1 tids)" '1 low'
}

test_slices_that_cross_or_lack_an_end_are_closed_where_the_trace_stops_showing_them() {
	scene rough
	decode rough
	equal "$(lines 'net/first first 11 13' 'net/crossing crossing 12 14' \
		'net/endless endless 15 20' 'irqs of CPU 0 6 33 34' \
		'irqs of CPU 0 uart 32 34' 'irqs of CPU 0 5 31 40' 'usb/calls 0x8 45 50' \
		'Gaps on CPU 0 1 lost (torn) 50 60' 'Gaps on all CPUs ? lost (paused) 120 150')" \
		"$(slices | sed -E 's/:[0-9]+//')"
	contains "$(rows instant 4)" '30 irq_exit 9'
}

test_each_kind_of_span_and_a_masked_section_is_a_slice() {
	play_spans_and_masks
	decode trace
	equal "$(lines 't1:1/o1 o1 20 40' 't1:1/f1 f1 30 50' 't1:1/s1 s1 10 60' \
		't1:1/interrupts masked masked at 0x1234 100 300' \
		't2:2/interrupts masked masked at 0x2468 400 610')" "$(slices)"
	equal 1 "$(grep -c 'at least this long' text)"
}

test_system_calls_faults_and_ipc_calls_are_slices_and_a_handoff_is_a_wake_up_and_a_switch() {
	play_a_call
	decode trace
	equal "$(lines 't2:2/faults fault 14 30 35' 't1:1/IPC calls label 4 to t2 11 51' \
		't1:1/system calls c5 10 60')" "$(slices)"
	contains "$(states 1)" "running 1-12, waiting 12-51"
	contains "$(states 2)" "running 12-51"
}

# Space 1 has the id of one of its threads, and space 4 that of a stranger. Thread 5 never runs.
# The importer adds a thread for each pid that is no tid.
test_a_space_is_a_process_with_the_id_of_one_of_its_threads() {
	play 1 '0 0 space 2 9' '0 0 space 2 1' '0 0 preempt 2' '1 0 syscall 1' '3 0 space 1 1' '3 0 space 3 4' \
		'3 0 space 5 8' '3 0 space 6 8' '4 0 preempt 3' '5 0 preempt 1' '6 0 preempt 4' '7 0 syscall 1'
	decode trace
	equal "$(lines '1 1' '2 1' '3 3' '4 4' '5 5' '6 5')" "$(rows thread 3,4 | cut -d' ' -f2- | sort -u)"
	equal "$(lines '1 p1' '3 p4' '4 4' '5 p8')" "$(rows process 3,4 | cut -d' ' -f2- | LC_ALL=C sort)"
	equal 0 "$(grep -c 'address space' text || true)"
}

test_a_linux_process_keeps_its_id_though_its_first_thread_has_no_line() {
	echo 'x-11 (10) [000] d..2 7.000001: sched_switch: x:11 [1] S ==> y:12 [1]' >text.txt
	tbuf record text.txt -o recording
	for source in text.txt recording; do
		decode "$source"
		equal "$(lines '11 10' '12 12')" "$(rows thread 3,4 | cut -d' ' -f2- | sort -u)"
	done
}

test_a_thread_that_runs_in_two_spaces_is_in_neither_and_has_a_slice_for_each() {
	play 1 '0 0 space 1 7' '0 0 space 2 7' '0 0 space 3 8' '1 0 preempt 1' '10 0 space 1 8' '15 0 space 1 8' '20 0 space 1 7' \
		'30 0 die 2' '40 0 preempt 3'
	decode trace
	equal "$(lines '1 1' '2 2' '3 3')" "$(rows thread 3,4 | cut -d' ' -f2- | sort -u)"
	equal "$(lines '1 1' '2 p7' '3 p8')" "$(rows process 3,4 | cut -d' ' -f2- | LC_ALL=C sort)"
	equal "0 p7,10 p8,20 p7" "$(rows begin 3,4 | sed -n 's/ [^ ]*.address space//p' | paste -sd,)"
	equal "10 20 30" "$(rows end 3 | grep 'address space' | cut -d' ' -f1 | xargs)"
}

test_depths_heaps_and_stacks_are_counters() {
	play 1 "0 0 name 7" "0 0 name 8" "0 0 create 1" "1 0 preempt 1" "10 0 send 7" "11 0 depth 7 3 4" "12 0 receive 7" \
		"20 0 heap 8 100 512" "21 0 alloc 8 0x100 24" "22 0 free 8 0x100" "30 0 stack 1 40 512" \
		"40 0 lost" "50 0 alloc 8 0x200 16"
	decode trace
	equal "$(lines '10 o7: queue depth 3' '11 o7: queue depth 3' '12 o7: queue depth 2' \
		'20 o8: heap in use 100' '21 o8: heap in use 124' '22 o8: heap in use 100' \
		'30 t1: free stack 40' '50 o8: heap in use, at least 16')" "$(rows counter 3,4)"

	tbuf hide trace --where 'type == stack_free'
	decode trace
	equal 0 "$(grep -c 'free stack' text || true)"
}

test_a_span_across_a_gap_has_no_length() {
	scene gap
	decode gap
	equal "$(lines 'Gaps on CPU 0 5 lost (torn) 10 60' '1:1/work work 70 100')" "$(slices)"
	equal "$(lines '10 work' '60 work')" "$(rows instant 4)"
}

test_soft_interrupts_have_their_own_events() {
	write_ftrace
	decode ftrace
	equal "$(lines 'irqs of CPU 0 eth0 21 22' 'softirqs of CPU 0 3 20 25')" "$(slices | grep irqs)"
}

test_every_call_that_a_program_counted_is_a_slice() {
	# shellcheck disable=SC2119 # no arguments are meant
	record_calls
	decode trace
	equal "$(cat counts)" "$(slices | awk '$1 ~ /\/calls$/ { print $2 }' | sort | uniq -c |
		awk '{ print $2, $1 }' | sort)"
}

test_text_is_valid_and_has_no_control_bytes() {
	scene odd
	decode odd
	# These are in protoc's own quoting.
	equal "$(lines 'a,\"b\"' '\\x1b[2Jwipe\\n' '=1+2' '<&>\\xff\303\251')" \
		"$(rows switch 9 | sed -n 2,5p | cut -d' ' -f2)"
	contains "$(rows instant 4)" 'after \\x1b]0;title\\x07'
}

test_a_long_line_and_a_long_name_arrive_whole() {
	local long
	long=$(printf '%05000d' 7)
	echo "a-7 [000] ...1 7.000010: tracing_mark_write: $long" >ftrace
	echo "a-7 [000] d.h1 7.000020: irq_handler_entry: irq=3 name=${long:0:200}" >>ftrace
	decode ftrace
	contains "$(rows instant 4)" "$long"
	equal "irqs of CPU 0 ${long:0:200} 20 20" "$(slices)"
}

test_a_hidden_log_is_left_out_but_a_hidden_switch_still_happened() {
	scene story
	decode story
	grep -v 'adc -12' rows >expected
	tbuf hide story --where 'type == "log" || type == "switch"'
	decode story
	cmp expected rows
}

test_the_end_of_a_span_that_is_not_hidden_is_an_instant() {
	scene story
	tbuf hide story --where 'type == span_begin'
	decode story
	equal "900 step" "$(rows instant 4 | grep step)"
	tbuf unhide story
	tbuf hide story --where 'type == span_end'
	decode story
	equal "120 step" "$(rows instant 4 | grep step)"
	equal 'irqs of CPU 1 uart 300 315' "$(slices)"
}

test_values_keep_their_types_and_those_with_no_name_share_no_track() {
	scene samples
	decode samples
	equal "$(lines '0 volts 3.7' '1 volts 0.5' '2 big 1.8446744073709552e+19' '3 big -3')" \
		"$(rows counter 3,4)"
	rows instant 4 >instants
	equal "4 5 6 7 8 9 10" "$(cut -d' ' -f1 instants | xargs)"
	contains "$(cat instants)" "$(lines '5 value (unknown name 0)=1' '6 value (unknown name 0)=1000')"
	equal "" "$(slices)"
}

test_a_stretch_in_which_the_clock_is_in_doubt_is_marked() {
	scene stopped
	decode stopped
	equal "Clock in doubt durations may be off by any amount 10" "$(slices | cut -d' ' -f1-11)"
}

test_an_empty_trace_is_an_empty_export() {
	scene fresh
	decode fresh
	[ ! -s rows ]
}

test_a_pipe_gives_the_same_bytes_as_a_file() {
	write_ftrace
	tbuf export ftrace --to perfetto -o exported
	tbuf export - --to perfetto < <(cat ftrace) | cmp - exported
}

test_what_perfetto_cannot_show_is_refused_and_the_old_file_stays() {
	echo good >exported
	echo 'a-7 [1024] ...1 7.000010: tracing_mark_write: far' >wide
	refused '1024 CPUs' export wide --to perfetto -o exported
	echo ' 401000 0x401000/0x401020/P/-/-/3' >branches
	refused 'entries with no time' export branches --to perfetto -o exported
	scene busy 1000
	(ulimit -f 16 && refused 'File too large' export busy --to perfetto -o exported)
	equal "good exported" "$(cat exported) $(echo exported*)"
}

test_memory_does_not_grow_with_the_trace() {
	fits_in_little_memory --to perfetto -o exported
	contains "$(tail -c 1000 exported | tr -cd '[:print:]')" 'round 199999'
}

run_tests
