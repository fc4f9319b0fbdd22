#!/usr/bin/env bash
# Linux's ftrace text as a source, in each of its forms.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

FIGURES=time_ns,cpu,prev,next,ready_by,wait_ns,ready_ns,run_ns

# One story for every form. Thread 7 sleeps for 200 us, is woken by 9, and preempts it 50 us later.
STORY='1000000000,1,0,7,,,,100000
1000100000,1,7,9,,,,250000
1000350000,1,9,7,9,200000,50000,50000
1000400000,1,7,9,,0,50000,'
NAMES='a b:1,sleep
<x>-[2] y,preempted
a b:1,uninterruptible'

tracefs() {
	cat <<-'END'
		# tracer: nop
		#
		<idle>-0       [001] d..2.     1.000000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=a b:1 next_pid=7 next_prio=100
		 a b:1-7       [001] d..2.     1.000100: sched_switch: prev_comm=a b:1 prev_pid=7 prev_prio=100 prev_state=S ==> next_comm=<x>-[2] y next_pid=9 next_prio=120
		<x>-[2] y-9    [001] d..3.     1.000300: sched_wakeup: comm=a b:1 pid=7 prio=100 target_cpu=001
		<x>-[2] y-9    [001] d..2.     1.000350: sched_switch: prev_comm=<x>-[2] y prev_pid=9 prev_prio=120 prev_state=R+ ==> next_comm=a b:1 next_pid=7 next_prio=100
		 a b:1-7       [001] d..2.     1.000400: sched_switch: prev_comm=a b:1 prev_pid=7 prev_prio=100 prev_state=D ==> next_comm=<x>-[2] y next_pid=9 next_prio=120
	END
}

trace_cmd() {
	echo cpus=2
	tracefs | sed -E '/^#/d; s/ d\.\.[0-9]\. / /; s/R\+/R/
		s/ prev_comm=(.*) prev_pid=(.*) prev_prio=(.*) prev_state=(.*) ==> /         \1:\2 [\3] \4 ==> /
		s/next_comm=(.*) next_pid=(.*) next_prio=(.*)/\1:\2 [\3]/
		s/ comm=(.*) pid=(.*) prio=(.*) target_cpu=/         \1:\2 [\3] CPU:/'
}

# trace_cmd_raw PREEMPTED_BIT
trace_cmd_raw() {
	tracefs | sed -E "/^#/d; s/ d\.\.[0-9]\. / /; s/=R\+ ==>/=$1/; s/=R ==>/=0/; s/=S ==>/=1/; s/=D ==>/=2/"
}

as_perf() {
	sed -E '/^#|^cpus/d; s/-([0-9]+) +\[001\]( d\.\.[0-9]\.)?/ \1 [001]/; s/: sched_/: sched:sched_/'
}

csv() {
	tbuf "$1" --format csv --columns "$2" "${@:3}" | tail -n +2
}

tells_the_story() {
	equal "$STORY" "$(csv switches $FIGURES "$1" 2>err)"
	equal "" "$(cat err)"
	equal "$NAMES" "$(csv switches prev_name,prev_state "$1" | tail -n +2)"
}

# event PID CPU MICROSECONDS TEXT [FLAGS]
event() {
	printf 'task-%d [%03d] %s 1.%06d: %s\n' "$1" "$2" "${5:-....}" "$3" "$4"
}

# switch CPU MICROSECONDS PREV STATE NEXT
switch() {
	event "$3" "$1" "$2" "sched_switch: t$3:$3 [120] $4 ==> t$5:$5 [120]"
}

test_tracefs_with_and_without_its_optional_columns() {
	local edit
	for edit in '' 's/ d\.\.[0-9]\. / /' 's/ \[001\]/ (    7) [001]/' 's/ \[001\]/ (-------) [001]/' \
		's/(1\.[0-9]{6}):/\1000:/' 's/$/\r/'; do
		tracefs | sed -E "$edit" >trace
		tells_the_story trace
	done
	contains "$(tbuf info trace)" "ftrace text"
}

test_the_interrupt_flag_is_read_in_the_columns_of_preempt_rt() {
	local flags
	for flags in d.h2 d.h2. dN.h2. d..h2.. dNLH311 ...s.13 d..Z1..; do
		event 7 0 0 'sched_waking: comm=t8 pid=8 prio=120 target_cpu=000' $flags >trace
		equal "$flags 1" "$flags $(csv ready in_irq trace)"
	done
	for flags in d..2 d...2.. DNL.a1f bBl.311; do
		event 7 0 0 'sched_waking: comm=t8 pid=8 prio=120 target_cpu=000' $flags >trace
		equal "$flags 0" "$flags $(csv ready in_irq trace)"
	done
}

test_a_wake_up_needs_no_priority() {
	tracefs | sed 's/ prio=100 target/ target/' >trace
	tells_the_story trace
}

test_scheduler_lines_that_are_not_understood_are_counted_and_lost() {
	{
		switch 0 0 0 R 7
		switch 1 5 0 R 9
		for _ in {1..20}; do
			event 9 1 6 'sched_wakeup: comm=t9 pid=9 prio=120 success=0'
		done
		for _ in {1..20}; do
			echo 't7 7 0 1 10ms: sched_switch: t7:7 [120] S ==> t8:8 [120]'
		done
		switch 0 20 7 R 8
		switch 0 22 8 R 7 | sed 's/sched_switch/<new column> &/'
		switch 0 24 7 R 8 | tr '\n' ' '
		switch 0 26 8 R 7
		switch 0 28 7 R 8 | sed 's/==>/=>/'
		switch 1 30 9 S 0
		switch 1 35 0 R 9
	} >trace
	exits 0 tbuf switches --format csv --columns next,run_ns trace
	equal $'7,\n9,\n8,\n0,5000\n9,' "$(tail -n +2 out)"
	contains "$(cat err)" "line 23 names a scheduler event"
	contains "$(cat err)" "not understood, and count as lost: 23"
}

test_a_mention_of_a_scheduler_event_is_not_a_loss() {
	{
		echo 'root# echo 1 >events/sched/sched_switch/enable'
		echo '# sched_switch: on'
		tracefs
		event 9 1 500 'tracing_mark_write: sched_switch: seen'
		event 9 1 510 'probe_sched_switch: called'
		event 9 1 520 'bprint: probe_sched_switch: called'
	} >trace
	tells_the_story trace
}

test_a_layout_that_is_not_read_is_refused_with_what_to_do() {
	tracefs | sed -E 's,^(.*) \[001\] [^ ]+ +([0-9.]+): (.*),\2 | 1) \1 | | /* \3 */,' >graph
	exits 2 tbuf switches graph
	contains "$(cat err)" "function_graph"
	printf '{"traceEvents": [], "systemTraceEvents": "%s"}' "$(tracefs | sed 's/$/\\n/' | tr -d '\n')" >json
	exits 2 tbuf switches json
	contains "$(cat err)" "jq -r .systemTraceEvents"
	tracefs | sed -E 's/\[001\] [^ ]+ +1\.([0-9]+):/1 1 00000002 00000000 [000f4240] 0.\1ms (+0.1ms):/' >verbose
	exits 2 tbuf switches verbose
	contains "$(cat err)" "options/verbose"
	printf '# tracer: function_graph\n#\n 1)   0.5 us    |  schedule();\n' >graph
	exits 2 tbuf list graph
	contains "$(cat err)" "function_graph"
}

test_a_trace_that_is_mostly_unread_gives_no_rows() {
	tracefs | fold -w 100 >wrapped
	exits 2 tbuf list wrapped
	contains "$(cat err)" "wrapped its lines"
	tracefs | sed '4,$s/\[001\]/cpu1/' >mixed
	exits 2 tbuf list mixed
	equal "" "$(cat out)"
}

# latency FLAGS MARK: the story as the kernel prints it with latency-format, or at an oops.
latency() {
	tracefs | sed -E "/^#/d; s/^ *(.{1,8}).*-([0-9]+) +\[001\] [^ ]+ +1\.([0-9]+):/  \1-\2       1$1 1\3us$2:/"
}

test_the_latency_layout_of_each_kernel() {
	local flags mark
	for flags in d.. d..2 d..2. ..... d...2.. dNL.311; do
		for mark in ' ' '!'; do
			latency $flags "$mark" >trace
			tells_the_story trace
		done
	done
	for mark in + '#' '*' @ '$'; do
		latency d.h2. "$mark" >trace
		equal 1000300000,1 "$(csv ready time_ns,in_irq trace)"
	done
	tracefs | sed -E 's/ \[001\] / 1/' >trace-cmd-l
	tells_the_story trace-cmd-l
}

test_a_trace_in_a_kernel_log_has_any_prefix() {
	local prefix layout
	for prefix in '[  815.200000] ' '<0>[  815.200000][    C1] ' '[Tue Dec 29 10:15:01 2026] ' \
		'Dec 29 10:15:01 web-1 kernel: ' '2026-12-29T10:15:01,000000+00:00 ' '0,812,815200000,-;' \
		'[10:15:01.001] [  815.200000] [   T12] ' 'kern  :emerg : [  815.2] ' '> > [  815.2] '; do
		for layout in "$(latency d..2. ' ')" "$(tracefs | sed 's/^[^#]/        &/')"; do
			{
				printf 'Kernel panic\nDumping ftrace buffer:\n-----\n'
				sed '4a usb 1-1: new device' <<<"$layout"
				echo '              sh-5       1d..2. 1000500us : cpu_idle: state=1'
				printf 'CPU:1 [LOST 5 EVENTS]\n-----\nCPU: 1 PID: 7 Comm: sh\n'
			} | sed "s/^/$prefix/; s/$/\r/" >log
			equal "$STORY" "$(csv switches $FIGURES log 2>err)"
			equal "" "$(sed '/entries were lost/d' err)"
			equal 1 "$(csv list type log | grep -c lost)"
			contains "$(tbuf list log)" " sh:5 "
		done
	done
}

test_lines_that_the_kernel_log_dropped_are_a_gap() {
	latency d..2. ' ' | sed '1a ** 12 printk messages dropped **' >log
	equal $'7,\n9,250000' "$(csv switches next,run_ns log | head -n 2)"
}

test_per_cpu_files_joined_end_to_end_read_as_the_whole_trace() {
	local us cpu order
	for us in {10..39}; do
		cpu=$((us % 3))
		((us != 10 && us != 23)) || echo "CPU:$cpu [LOST 5 EVENTS]"
		switch $cpu "$us" $((10 * cpu + 1 + us % 2)) R $((10 * cpu + 2 - us % 2))
	done >whole
	equal 3000 "$(csv switches run_ns whole | sed -n 20p)"
	for order in '0 1 2' '2 0 1'; do
		for cpu in $order; do
			echo '# tracer: nop'
			grep -E "\[00$cpu\]|CPU:$cpu" whole
		done >joined
		equal "$(csv switches $FIGURES whole)" "$(csv switches $FIGURES - <joined 2>err)"
		equal "" "$(sed '/entries were lost/d' err)"
		equal "$(csv list time_ns,cpu,type whole)" "$(csv list time_ns,cpu,type joined)"
	done
}

test_nuttx() {
	local edit
	for edit in '' 's/ [a-z]+_prio=[0-9]+//g'; do
		sed -E "$edit" >trace <<-'END'
			nsh> trace dump
			Idle_Task-0   [0]   2.000000000: irq_handler_entry: irq=11
			Idle_Task-0   [0]   2.000005000: sched_waking: comm=adc pid=3 target_cpu=0
			Idle_Task-0   [0]   2.000012000: irq_handler_exit: irq=11
			Idle_Task-0   [0]   2.000012000: sched_switch: prev_comm=Idle_Task prev_pid=0 prev_prio=0 prev_state=R ==> next_comm=adc next_pid=3 next_prio=100
			     adc-3   [0]   2.000042000: sched_switch: prev_comm=adc prev_pid=3 prev_prio=100 prev_state=S ==> next_comm=Idle_Task next_pid=0 next_prio=0
		END
		equal $'adc,7000,30000\nidle,,' "$(csv switches next_name,ready_ns,run_ns trace 2>err)"
		equal 11 "$(csv ready irq trace)"
		equal "" "$(cat err)"
	done
}

test_trace_cmd_report() {
	trace_cmd >trace
	tells_the_story trace
	trace_cmd | sed -E '3,$s/: sched_/: (+100000) sched_/' >trace
	tells_the_story trace
	local bit
	for bit in 256 1024 2048 4096; do
		trace_cmd_raw $bit >trace
		tells_the_story trace
	done
}

test_perf_script() {
	tracefs | as_perf >trace
	tells_the_story trace
	trace_cmd | as_perf | sed -E 's| ([0-9]+) \[001\]| 5/\1 [001]|; s/$/\n\tffff8100 schedule+0x1 (k)\n/' >trace
	tells_the_story trace
}

test_compressed_piped_and_utf16() {
	tracefs | gzip >trace
	tells_the_story trace
	tracefs | iconv -t UTF-16 >trace
	tells_the_story trace
	equal "$STORY" "$(tracefs | csv switches $FIGURES -)"
}

test_systrace_pages() {
	{
		printf '<!DOCTYPE html>\n<html><script>\n'
		head -c 300000 /dev/zero | tr '\0' x
		printf '\n// x-1 [000] 0.5: sched_switch: a:1 [1] S ==> b:2 [1]\n</script>\n'
	} >viewer
	{
		cat viewer
		printf '<script class="trace-data" type="application/text">\nPROCESS DUMP\n</script>\n'
		printf '<script class="trace-data" type="application/text">\n'
		tracefs
		printf '  </script>\n<script class="trace-data">\n{"traceEvents": []}</script></html>\n'
	} >page
	tells_the_story page
	{
		cat viewer
		printf '<script>\nvar linuxPerfData = "\\\n'
		tracefs | sed '$!s/$/\\n\\/; $s/$/\\n";/'
		printf '</script></html>\n'
	} | gzip >page
	tells_the_story page
	exits 2 tbuf switches viewer
	contains "$(cat err)" "holds no ftrace text"
}

test_waking_anywhere_displaces_wakeup() {
	{
		switch 0 0 7 S 0
		event 0 0 10 'sched_wakeup: comm=t7 pid=7 prio=120 target_cpu=000'
		event 0 0 20 'sched_wakeup_new: comm=t8 pid=8 prio=120 target_cpu=000'
		event 9 1 30 'sched_waking: comm=t7 pid=7 prio=120 target_cpu=000' d.h.
		switch 0 70 0 R 7
	} >trace
	equal $'1000020000,8,0\n1000030000,7,9' "$(csv ready time_ns,thread,by trace)"
	equal 1000030000 "$(csv ready time_ns --where 'in_irq == 1' trace)"
}

test_a_loss_makes_unknown_what_spans_it_on_any_cpu() {
	local marker
	for marker in 'CPU:1 [LOST 5 EVENTS]' 'CPU:1 [5 EVENTS DROPPED]  ' 'CPU:1 [EVENTS DROPPED]'; do
		{
			switch 1 0 0 R 9
			switch 0 10 7 R 8
			switch 0 20 8 R 7
			echo "$marker"
			switch 1 30 9 S 0
			switch 0 40 7 R 8
			switch 0 60 8 R 7
		} >trace
		equal $'9,,\n8,,10000\n7,,20000\n0,,\n8,,20000\n7,20000,' "$(csv switches next,ready_ns,run_ns trace)"
		equal lost "$(csv list type trace | sed -n 2p)"
	done
	sed -i 's/EVENTS/5 &/' trace
	[[ $(csv list text trace | sed -n 2p) =~ ^\"?5\  ]] || fail "the count is not first"
}

test_a_ring_that_starts_late_is_a_gap_from_the_beginning() {
	{
		switch 0 10 7 R 8
		switch 0 20 8 R 7
		echo '##### CPU 1 buffer started ####'
		switch 1 30 9 S 0
		switch 0 40 7 R 8
		switch 0 60 8 R 7
	} >trace
	equal $'8,\n7,\n0,\n8,\n7,20000' "$(csv switches next,ready_ns trace)"
}

test_a_pid_that_is_used_again_is_another_thread() {
	{
		event 5 0 0 'sched_process_fork: comm=sh pid=5 child_comm=sh child_pid=7'
		switch 0 10 5 S 7 | sed s/t7/sh/
		event 7 0 20 'task_rename: pid=7 oldcomm=sh newcomm=first oom_score_adj=0'
		event 7 0 30 'sched_process_exit: comm=first pid=7 prio=120'
		switch 0 40 7 R 5 | sed s/t7/first/
		switch 0 50 5 R 7 | sed s/t7/first/
		switch 0 55 7 Z 5 | sed s/t7/first/
		event 5 0 60 'sched_process_fork: comm=sh pid=5 child_comm=t7 child_pid=7'
		switch 0 70 5 S 7
		switch 0 72 7 S 0
	} >trace
	equal $'sh,,30000\nfirst,0,5000\nt7,,2000' \
		"$(csv switches next_name,wait_ns,run_ns --where 'next == 7' trace)"
	equal 2 "$(csv list type trace | grep -c thread_create)"
	[[ $(csv list text trace) != *priority* ]] || fail "a fork gives no priority"
}

test_interrupts_marks_and_other_events() {
	{
		event 7 0 0 'irq_handler_entry: irq=30 name=eth 0' d.h.
		event 7 0 1 'irq_handler_exit: irq=30 ret=handled' d.h.
		event 7 0 2 'softirq_entry: vec=3 [action=NET_RX]' ..s.
		event 7 0 3 'local_timer_entry: vector=236' d.H.
		event 7 0 4 'local_timer_exit: vector=236' d.H.
		event 7 0 5 'softirq_exit: vec=3 [action=NET_RX]' ..s.
		event 7 0 6 'tracing_mark_write: B|7|outer'
		event 7 0 7 'print: tracing_mark_write: B|7|in|ner'
		event 7 0 8 'tracing_mark_write: E'
		event 7 0 9 'tracing_mark_write: C|7|depth|-3'
		event 7 0 10 'tracing_mark_write: E|7'
		event 7 0 11 'cpu_idle: state=2 cpu_id=0'
	} >trace
	local rows expected row=0
	mapfile -t rows < <(csv list type,text trace)
	for expected in 'enter.*eth 0' 'exit.*eth 0' enter.*NET_RX enter.*local_timer exit.*local_timer \
		exit.*NET_RX begin.*outer 'begin.*in\|ner' 'end.*in\|ner' depth.*-3 end.*outer \
		'cpu_idle.*state=2 cpu_id=0'; do
		[[ ${rows[row]} =~ $expected ]] || fail "row $row is not $expected: ${rows[row]}"
		row=$((row + 1))
	done
	equal $row ${#rows[@]}
}

test_damage_is_named_and_costs_only_its_line() {
	tracefs | sed '4s/next_pid=9/next_p/; 5s/.*/garbage/' >trace
	printf 'a b:1-7 [001] d..2. 1.000500: sched_switch: prev_comm=a' >>trace
	exits 0 tbuf switches --format csv --columns time_ns,run_ns trace
	equal $'1000000000,\n1000350000,50000\n1000400000,' "$(tail -n +2 out)"
	contains "$(cat err)" "line 4 is damaged"
	contains "$(cat err)" "line 5 is not an event"
	contains "$(cat err)" "line 8 is cut short"
}

test_time_never_runs_backwards() {
	{ switch 0 20 7 S 8 && switch 0 10 8 S 7; } >trace
	equal $'1000020000,\n1000020000,' "$(csv switches time_ns,run_ns trace 2>err)"
	contains "$(cat err)" "line 2 is 10000 ns earlier"
}

test_a_real_trace_gives_the_rows_that_another_program_computed() {
	needs_data "$DATA"/android-8cpu.{ftrace.txt,switches.csv}
	tbuf switches --format csv --columns $FIGURES "$DATA/android-8cpu.ftrace.txt" >rows
	tr -d '\r' <"$DATA/android-8cpu.switches.csv" | diff - rows
}

run_tests
