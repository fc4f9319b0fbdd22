#!/usr/bin/env bash
# tbuf export --to perfetto, decoded by protoc and held to the rules of Perfetto's importer.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/exports/inputs.sh
. "$ROOT/tests/exports/inputs.sh"

HERE=$ROOT/tests/exports
STAND_IN=2000000000

# decode SOURCE: fills "rows", in the order in which the importer would take them.
decode() {
	tbuf export "$1" --to perfetto -o exported
	protoc -I "$HERE" --decode Trace "$HERE/perfetto.proto" <exported >text 2>complaints
	equal "" "$(cat complaints)"
	awk -f "$HERE/packets.awk" text | sort -s -n -k1,1 >rows
}

# rows KIND FIELDS: the microseconds since the whole second, and those fields, as for cut.
rows() {
	awk -F'\t' -v kind="$1" '$2 == kind' rows | cut -f "1,$2" |
		awk -F'\t' '{ $1 = substr($1, length($1) - 8) / 1000; print }'
}

# Writes "runs": the time, CPU and length of each, but for the stand-in's. Fails on a broken chain.
follow_switches() {
	awk -F'\t' -v stand_in=$STAND_IN '
		$2 != "switch" { next }
		$4 != $5 || $8 < 0 || $8 >= 2 ^ 31 || ($3 in running && running[$3] != $5) {
			print "bad switch: " $0 >"/dev/stderr"
			exit 1
		}
		$3 in running && $5 < stand_in && $7 != 8 && $1 != since[$3] {
			printf "%s,%s,%.0f\n", since[$3], $3, $1 - since[$3]
		}
		{ running[$3] = $8; since[$3] = $1 }' rows | sort >runs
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

agrees_with_the_views() {
	decode "$1"
	follow_switches
	equal "$(csv switches "$1" time_ns,cpu,run_ns --where 'run_ns > 0' | sort)" "$(cat runs)"
	equal "$(csv list "$1" time_ns,cpu --where 'type == "ready"' | sort)" \
		"$(awk -F'\t' '$2 == "waking" { print $1 "," $3 }' rows | sort)"
	slices >found
	equal "$(csv list "$1" type | grep -c '^lost')" "$(grep -c '^Gaps' found)"
}

test_runs_are_those_that_switches_knows_and_slices_balance() {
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
	equal "$(lines '100 0 1 3 0' '105 0 1 3 0' '130 0 3 2 0' '302 1 0 4 8' '795 0 1 3 0')" \
		"$(rows waking 3-6)"
	equal "$(lines 'irqs of CPU 1 uart 300 315' 'high:3/step step 120 900')" "$(slices)"
	equal '360 depth -3' "$(rows counter 3,4)"
	contains "$(rows instant 3,4)" '340 logger:4 adc -12 on channel left'
	contains "$(rows instant 3,4)" '20 low:1 lock_acquire bus'
}

test_the_stand_in_has_the_cpu_wherever_the_trace_does_not_show_who_has() {
	scene rough
	decode rough
	equal "$(lines '0 (unknown)' '10 idle' '10 net' '20 low' '40 usb' '50 (unknown)' '70 usb' \
		'70 low' '75 (unknown)' '90 2' '90 low' '100 idle' '120 (unknown)')" \
		"$(rows switch 3,9 | awk '$2 == 0 { print $1, $3 }')"
	equal "$(lines '40 low 2' '50 usb 8' '70 usb 0' '75 low 8')" \
		"$(rows switch 6,7 | awk '$1 >= 40 && $1 <= 75 && $2 != "(unknown)"')"
	equal "$(printf '0\tlost\t0')" "$(grep -P '\tlost\t' rows)"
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
		"$(rows switch 9 | head -n 4 | cut -d' ' -f2)"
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
