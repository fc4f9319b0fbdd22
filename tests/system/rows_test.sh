#!/usr/bin/env bash
# info, list, switches, ready and hide, on scenes whose figures follow from their times by hand.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"

test_list_says_what_each_entry_means() {
	scene story
	equal "$(lines 'irq_enter,uart:7' 'ready,logger:4' 'irq_exit,uart:7' \
		'switch,idle [0] preempted -> logger:4 [0]' 'ipc_receive,queue message 42' \
		'log,adc -12 on channel left' 'event,sample length=512 offset=-4 flags=0xbeef gain=0.5' \
		'value,depth=-3' 'switch,logger:4 [0] sleep -> idle [0]')" "$(csv list story type,text --cpu 1)"
	contains "$(tbuf list story --format csv)" \
		time_ns,cpu,number,type,ctx,ip,tsc,pmc1,pmc2,kclock,hidden,text,
	equal 5000190000,0,15,3,5000190000,,,140,0 \
		"$(csv list story time,cpu,number,ctx,tsc,pmc1,pmc2,kclock,hidden --where 'type == block')"
}

test_list_pairs_messages_locks_and_spans() {
	scene story
	equal "$(lines ipc_receive,80000,0,17 lock_release,770000,0,9 span_end,780000,0,13)" \
		"$(csv list story type,duration,partner_cpu,partner --where 'partner is known')"
	contains "$(tbuf list story --since 330us --limit 1)" \
		'0.000330000    1       4  logger:4  ipc_receive  80.00 us  queue message 42 (from 0#17)'
}

test_a_span_across_a_gap_has_no_duration() {
	scene gap
	equal "$(lines 'span_begin,work,' 'lost,5 lost (torn),' 'span_end,work,' 'span_begin,work,' \
		'span_end,work,30000')" "$(csv list gap type,text,duration --since 10us)"
	contains "$(tbuf list gap --thread 1)" "5 lost"
	equal "5000030000,lost" "$(csv list gap time,type --since 30us --limit 1)"
	equal "5000060000,span_end" "$(csv list gap time,type --since 60us --limit 1)"
	equal "10 5 5" "$(tbuf info gap --format json | jq -r '"\(.written) \(.delivered) \(.lost)"')"
}

test_a_window_that_a_wrapped_ring_does_not_cover_says_so() {
	scene wrapped
	equal "$(lines '5000060000,0,12 lost (overwritten)' 5000100000,1,seldom=10 5000120000,0,often=12)" \
		"$(csv list wrapped time,cpu,text --since 60us --until 120us)"
	equal "" "$(csv list wrapped text --since 120us --where 'type == lost')"
	contains "$(tbuf info wrapped)" "all CPUs cover the last 70.00 us: --since 120us"
}

test_the_common_window_ends_where_the_first_ring_that_discards_is_full() {
	scene full
	contains "$(tbuf info full)" "all CPUs cover the first 70.00 us: --until 70us"
	equal "5000000000 5000070000" \
		"$(tbuf info full --format json | jq -r '"\(.common_ns) \(.common_until_ns)"')"
	exits 0 tbuf check full --strict --until 70us
	exits 3 tbuf check full --strict --until 71us
}

test_ticks_of_an_unknown_rate_are_no_durations() {
	scene rateless
	equal "span_end,,2" "$(csv list rateless type,duration,partner --where 'type == span_end')"
	equal "1," "$(csv ready rateless thread,latency --legacy)"
	equal "null null" \
		"$(tbuf info rateless --format json | jq -r '"\(.cpu[0].covers_ns) \(.other_threads[0].for_ns)"')"
	contains "$(tbuf info rateless)" "500000 ticks"
	exits 2 tbuf why rateless
	contains "$(tail -n 1 err)" "--tsc-hz"
}

test_a_source_with_no_times_has_no_length() {
	echo "401000 0x401000/0x402000/P/-/-/1" >stacks
	equal "1 null null" "$(tbuf info stacks --format json | jq -r '"\(.events) \(.first_ns) \(.cpu[0].covers_ns)"')"
}

test_a_counter_is_empty_where_it_has_no_reader_or_no_answer() {
	scene counters
	equal "$(lines before=0,, answered=0,200, silent=0,,)" \
		"$(csv list counters text,pmc1,pmc2 --where 'type == value')"
}

test_an_unknown_type_is_shown_raw_and_reading_goes_on() {
	scene odd
	equal "$(lines 'unknown,type 999 detail 4: 0xabc 0xdef' 'log,after \x1b]0;title\x07')" \
		"$(csv list odd type,text --since 500us)"
	equal 1 "$(csv list odd number --where 'type == unknown' | wc -l)"
}

test_odd_names_are_bounded_and_escaped_in_every_output() {
	local command format
	scene odd
	equal "$(lines '"a,""b"""' '\x1b[2Jwipe\n' "'=1+2" '<&>\xffé' 0123456789abcdef0123456789abcdef)" \
		"$(csv switches odd next_name)"
	equal '["a,\"b\"","\u001b[2Jwipe\n","=1+2","<&>\\xffé","0123456789abcdef0123456789abcdef"]' \
		"$(tbuf switches odd --format json | jq -sc 'map(.next_name)')"

	for command in list switches info; do
		for format in table csv json; do
			tbuf $command odd --format $format
		done
	done >all
	LC_ALL=C.UTF-8 tbuf timeline odd >>all
	tbuf timeline odd --svg >>all
	iconv -f UTF-8 -t UTF-8 all >/dev/null
	equal 0 "$(tr -dc '\000-\011\013-\037\177' <all | wc -c)"
}

test_a_fresh_buffer_has_0_events() {
	scene fresh
	exits 0 tbuf info fresh
	contains "$(cat out)" "0 events"
	equal "" "$(cat err)"
	equal '[0,null]' "$(tbuf info fresh --format json | jq -c '[.events, .cpu[1].first_ns]')"
	equal 1 "$(tbuf switches fresh --format csv | wc -l)"
	equal "" "$(tbuf list fresh --format json)"
	equal "0 wake-ups" "$(tbuf ready fresh --histogram)"
}

test_info_gives_geometry_clocks_coverage_and_state() {
	scene story
	scene counters
	equal '[2,64,1000000000,1000000,["board=test bench"],29,9,100000,false,[]]' \
		"$(tbuf info story --format json | jq -c '[.cpus, .slots, .tsc_hz, .kclock_hz, .properties,
			.events, .cpu[1].events, .cpu[1].covers_ns, .frozen, .warnings]')"
	contains "$(tbuf info story --format csv)" $'\ncpu.1.first_ns,5000300000\n'
	contains "$(tbuf info counters)" "frozen (call, code 77)"
	contains "$(tbuf info counters)" "pmc1 fickle, pmc2 not set"
}

test_switches_come_in_time_order_with_their_three_times() {
	scene story
	equal "$(lines 5000010000,0,0,idle,preempted,1,low,,,,100000 \
		5000110000,0,1,low,preempted,3,high,1,,10000,90000 \
		5000200000,0,3,high,lock,2,medium,3,,70000,500000 \
		5000320000,1,0,idle,preempted,4,logger,0,,18000,80000 \
		5000400000,1,4,logger,sleep,0,idle,,,, \
		5000700000,0,2,medium,sleep,1,low,,0,590000,100000 \
		5000800000,0,1,low,preempted,3,high,1,595000,5000,200000 \
		5001000000,0,3,high,exited,1,low,,0,200000,)" \
		"$(tbuf switches story --format csv | tail -n +2 | cut -d, -f1-11)"
	contains "$(tbuf switches story --cpu 1)" "logger:4  irq uart"
}

test_rows_behind_one_long_run_keep_their_order() {
	scene busy 20000
	equal "$(seq 5000013000 10000 5200003000)" "$(csv switches busy time --cpu 0 --since 3us)"
	equal 1,200009000 "$(csv switches busy cpu,run --limit 1)"
	TMPDIR=missing exits 2 tbuf switches busy
	contains "$(cat err)" "TMPDIR"
}

test_the_common_options_choose_rows_and_change_no_figure() {
	scene story
	equal "$(lines high,medium medium,low)" "$(csv switches story prev_name,next_name --thread 'med*')"
	equal "$(lines 4 0)" "$(csv switches story next --thread 0x4)"
	equal "$(lines 500000 80000)" "$(csv switches story run --since 200us --until @5.00032s)"
	equal "$(lines 590000 200000)" "$(csv switches story ready --sort -ready --limit 2)"
	equal "$(lines 0,90000 0,100000 0,100000 0,200000 0,500000 0, 1,80000 1,)" \
		"$(csv switches story cpu,run --sort cpu,run)"
	equal 595000 "$(csv switches story wait --where 'wait > run and next_name ~ ^h')"
}

test_ready_leaves_out_redundant_events_unless_asked() {
	scene story
	equal "$(lines 5000100000,0,3,high,1,low,0,10000 5000130000,0,2,medium,3,high,0,70000 \
		5000302000,1,4,logger,0,idle,1,18000 5000795000,0,3,high,1,low,0,5000)" \
		"$(tbuf ready story --format csv | tail -n +2 | cut -d, -f1-8)"
	equal "$(lines woke,10000 'redundant,' woke,5000)" "$(csv ready story effect,latency --all --thread high)"
}

test_the_histogram_counts_each_latency_in_its_step() {
	scene story
	equal "$(lines from_ns,below_ns,count,cumulative 5000,10000,1,25.00 10000,20000,2,75.00 \
		20000,50000,0,75.00 50000,100000,1,100.00)" "$(tbuf ready story --histogram --format csv)"
	exits 0 tbuf ready story --histogram --thread high
	contains "$(cat out)" "2 wake-ups: min 5.000 us, median 5.000 us, p99 10.00 us, max 10.00 us"
	contains "$(cat out)" "####"
	refused 'does not apply to --histogram' ready story --histogram --limit 1
}

test_hiding_lasts_and_changes_no_figure() {
	scene story
	cp story original
	equal "2 entries hidden" "$(tbuf hide story --where 'type == switch and subject_name == high')"
	equal "0 entries hidden" "$(tbuf hide story --where 'type == switch and subject_name == high')"
	equal "$(csv switches original time,wait,ready,run --where 'next != 3')" \
		"$(csv switches story time,wait,ready,run)"
	equal "27 29" "$(csv list story number | wc -l) $(csv list story number --all | wc -l)"
	equal "$(lines 12 21)" "$(csv list story number --all --where hidden)"

	equal "1 entry unhidden" "$(tbuf unhide story --until 500us)"
	equal "1 entry unhidden" "$(tbuf unhide story)"
	cmp story original
}

test_hide_needs_a_choice_and_a_source_that_it_can_write() {
	scene story
	refused 'say what to hide' hide story
	gzip story
	refused story.gz hide story.gz --cpu 0
}

run_tests
