#!/usr/bin/env bash
# tbuf export --to ctf, read back by babeltrace2.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/exports/inputs.sh
. "$ROOT/tests/exports/inputs.sh"

# read_back SOURCE: fills "events" with "TIME NAME CPU ..." lines, and "discarded" with warnings.
read_back() {
	tbuf export "$1" --to ctf -o exported
	babeltrace2 --clock-seconds --no-delta exported 2>discarded |
		sed -E 's/^\[([0-9]+)\.([0-9]+)\] ([a-z_]+): \{ cpu_id = ([0-9]+) \},/\1\2 \3 \4/; s/^0+([0-9])/\1/' >events
}

# The logged events, as `list` names them.
as_listed() {
	awk '
		BEGIN {
			type["sched_switch"] = "switch"
			type["sched_waking"] = type["tbuf_waking"] = "ready"
			type["irq_handler_entry"] = type["irq_softirq_entry"] = "irq_enter"
			type["irq_handler_exit"] = type["irq_softirq_exit"] = "irq_exit"
		}
		$10 == 0 { print $1 "," $3 "," ($2 in type ? type[$2] : substr($2, length("tbuf_") + 1)) }' events
}

agrees_with_list() {
	read_back "$1"
	# A gap on all CPUs is filed under the first.
	equal "$(csv list "$1" time_ns,cpu,type | sed 's/,,/,0,/; s/handoff/switch/' | sort)" "$(as_listed | sort)"
	equal "$(csv list "$1" cpu,text --where 'type == "lost"' | sed -nE 's/^([0-9]+),"?([0-9]+) .*/\1 \2/p' | sort)" \
		"$(sed -E 's/^WARNING: Tracer discarded ([0-9]+) event.*tbuf_cpu([0-9]+)".*/\2 \1/' discarded | sort)"
}

# event TIME NAME: its fields.
event() {
	sed -nE "s/^$1 $2 [0-9]+ \{[^}]*\}, \{ (.*) \}$/\1/p" events
}

test_events_times_and_loss_are_those_of_list() {
	on_every_input agrees_with_list
}

test_a_real_trace_agrees_with_list() {
	on_a_real_trace agrees_with_list
}

test_each_kind_of_span_has_a_label_and_a_masked_section_its_length() {
	play_spans_and_masks
	agrees_with_list trace
	contains "$(event 20000 tbuf_span_begin)" 'label = "o1"'
	contains "$(event 50000 tbuf_span_end)" 'label = "f1"'
	contains "$(event 300000 tbuf_masked)" 'at_least = 0, length_ns = 200000'
}

test_events_have_the_names_and_fields_of_lttng() {
	scene story
	read_back story
	equal 'prev_comm = "high", prev_tid = 3, prev_prio = 3, prev_state = 1, next_comm = "medium", next_tid = 2, next_prio = 2, logged_state = 1' \
		"$(event 5000200000 sched_switch)"
	contains "$(event 5001000000 sched_switch)" 'prev_state = 64,'
	equal 'comm = "logger", tid = 4, prio = 0, target_cpu = -1' "$(event 5000302000 sched_waking)"
	equal 'irq = 7, name = "uart"' "$(event 5000300000 irq_handler_entry)"
	equal 'irq = 7, ret = 1' "$(event 5000315000 irq_handler_exit)"
	equal 'text = "adc -12 on channel left"' "$(event 5000340000 tbuf_log)"
	equal 'text = "depth=-3", label = "depth", value = -3' "$(event 5000360000 tbuf_value)"

	write_ftrace
	read_back ftrace
	equal 'vec = 3' "$(event 7000020000 irq_softirq_entry)"
	equal 'vec = 3' "$(event 7000025000 irq_softirq_exit)"
}

test_values_keep_their_types() {
	scene samples
	read_back samples
	equal "3.7 0.5 18446744073709551615 -3 inf 1 1000" "$(sed -nE 's/.* value = (.*) \}$/\1/p' events | xargs)"
}

test_the_environment_is_what_trace_compass_looks_for() {
	scene story
	read_back story
	babeltrace2 -c sink.text.details exported >details
	contains "$(cat details)" 'domain: kernel'
	contains "$(cat details)" 'tracer_name: lttng-modules'
	contains "$(cat details)" 'tracer_minor: 12'
}

test_a_loss_lies_between_the_entries_around_it() {
	scene gap
	read_back gap
	contains "$(cat discarded)" 'discarded 5 events between [5.000010000] and [5.000060000]'
}

test_no_run_crosses_a_gap_or_an_unhooked_switch() {
	scene rough
	read_back rough
	equal "$(lines '000 idle' '010 net' '020 low' '040 usb' '050 (unknown)' '060 usb' '070 low' '075 (unknown)' \
		'090 2' '090 low' '100 idle' '120 (unknown)')" \
		"$(sed -nE 's/^5000(...)000 sched_switch 0 .*next_comm = "([^"]*)".*/\1 \2/p' events)"
	equal "3 3" "$(grep -c irq_handler_entry events) $(grep -c irq_handler_exit events)"
	equal 4 "$(sed -nE 's/.*next_comm = "(net|usb|low|heir)", next_tid = ([0-9]+).*/\2/p' events | sort -u | wc -l)"
}

test_a_state_that_turns_out_otherwise_is_amended_and_the_logged_one_is_kept() {
	{
		echo 'a-1 [000] 7.000000: sched_switch: a:1 [1] D ==> b:2 [1]'
		for _ in {1..9000}; do
			echo 'b-2 [000] 7.000005: sched_waking: b:2 [1] CPU:0'
		done
		echo 'b-2 [000] 7.000010: sched_switch: b:2 [1] S ==> a:1 [1]'
		echo 'a-1 [000] 7.000020: sched_switch: a:1 [1] S ==> b:2 [1]'
	} >ftrace
	read_back ftrace
	[ "$(wc -c <exported/tbuf_cpu0)" -gt 131072 ]
	equal "8 2 0 1 1 1" \
		"$(sed -nE 's/.*inferred = 0.*prev_state = ([0-9]+).*logged_state = ([0-9]+).*/\1 \2/p' events | xargs)"
}

test_a_wake_up_whose_switch_is_not_logged_is_no_sched_waking() {
	{
		echo 'a-1 [000] 7.000000: sched_switch: a:1 [1] D ==> b:2 [1]'
		echo 'b-2 [000] 7.000005: sched_waking: a:1 [1] CPU:0'
		for _ in {1..9000}; do
			echo 'b-2 [000] 7.000006: sched_waking: a:1 [1] CPU:0'
		done
		echo 'a-1 [001] 7.000010: sched_switch: a:1 [1] S ==> c:3 [1]'
	} >ftrace
	read_back ftrace
	equal 0 "$(grep -c sched_waking events || true)"
	equal 'comm = "a", tid = 1, prio = 1, target_cpu = -1' "$(event 7000005000 tbuf_waking)"
	contains "$(event 7000000000 sched_switch)" "prev_state = 8"
}

test_text_is_valid_and_has_no_control_bytes() {
	scene odd
	read_back odd
	# These are in babeltrace2's own quoting.
	contains "$(event 5000000000 sched_switch)" 'next_comm = "a,\"b\""'
	contains "$(event 5000100000 sched_switch)" 'next_comm = "\\x1b[2Jwipe\\n"'
	contains "$(event 5000300000 sched_switch)" 'next_comm = "<&>\\xff'$'\xc3\xa9"'
}

test_an_empty_trace_is_an_empty_export() {
	scene fresh
	read_back fresh
	equal "" "$(cat events discarded)"
}

test_an_earlier_export_is_replaced_whole() {
	scene story
	scene gap
	mkdir real
	ln -s real exported
	tbuf export story --to ctf -o exported/
	equal "real/metadata real/tbuf_all real/tbuf_cpu0 real/tbuf_cpu1" "$(echo real*/*)"
	agrees_with_list gap
	equal "real/metadata real/tbuf_all real/tbuf_cpu0" "$(echo real*/*)"
	[ -L exported ]
}

test_nothing_else_is_replaced() {
	scene story
	refused 'name it with -o' export story --to ctf
	refused 'Not a directory' export story --to ctf -o story
	refused 'No such file' export story --to ctf -o missing/exported

	mkdir theirs
	echo mine >theirs/metadata
	refused 'not an earlier export' export story --to ctf -o theirs
	tbuf export story --to ctf -o exported
	echo mine >exported/notes
	refused 'not an earlier export' export story --to ctf -o exported
	equal "$(lines mine mine)" "$(cat theirs/metadata exported/notes)"
}

test_a_failed_export_leaves_the_earlier_one() {
	scene story
	tbuf export story --to ctf -o exported
	cp -r exported before
	scene busy 1000
	(ulimit -f 16 && refused 'File too large' export busy --to ctf -o exported)
	diff -r before exported
	equal exported "$(echo exported*)"
}

has_begun() {
	compgen -G 'exported.part-*/tbuf_cpu0' >/dev/null
}

test_a_signal_leaves_the_earlier_export_and_nothing_else() {
	local status=0 exporter
	scene story
	tbuf export story --to ctf -o exported
	cp -r exported before

	scene busy 20000
	tbuf record busy -o recording
	mkfifo pipe
	tbuf export - --to ctf -o exported <pipe &
	exporter=$!
	exec 3>pipe
	head -c -1000 recording >&3
	eventually has_begun
	kill -HUP $exporter
	wait $exporter || status=$?
	equal 129 $status
	diff -r before exported
	equal exported "$(echo exported*)"
}

test_memory_does_not_grow_with_the_trace() {
	fits_in_little_memory --to ctf -o exported
	contains "$(tail -c 1000 exported/tbuf_cpu0 | tr -cd '[:print:]')" 'round 199999'
}

run_tests
