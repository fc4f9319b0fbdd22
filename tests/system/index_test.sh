#!/usr/bin/env bash
# A recording's index: that it is used, and that no fault in it changes a result.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/indexed.sh
. "$ROOT/tests/support/indexed.sh"

MS=1000000
SOME='^(list|switches|threads|timeline|profile).* WINDOW( --format csv| --svg)?$'

# 36 rounds of 1 ms. Thread 1 is in one call throughout, and thread 3 waits from the first to the last.
steady() {
	local round t line
	{
		printf '%s\n' "0 0 wake 3" "1 0 preempt 3" "2 0 wait 1" "3 0 call 1"
		for ((round = 0, t = 10; round < 36; round++, t = round * 1000 + 10)); do
			for line in "call 2" "begin 1" "acquire 7" "send 5" "alloc 9 16 8 @1" "release 7" "end 1" \
				"syscall 4" "sysret 0" "mark" "return 2" "ipc 20 1" "irq 1" "wake 2" "irq_exit 1" \
				"wait_reply 2" "deliver 1 2" "receive 5" "free 9 16" "depth 5 0 4" "reply 1" "wake 1" "sleep 1"; do
				echo "$((t += 40)) 0 $line"
			done
		done
		printf '%s\n' "36000 0 wake 3" "36001 0 preempt 3"
	} | "$BUILD/tests/system/programs/play" 1 >trace
	both trace 30 "$@"
}

# blocks FILE: for each, its offset, its rows and the words of its body.
blocks() {
	od -An -v -tu4 -w8 "$1" | awk '$1 == 1380078729 && $2 == 168641349 { at = NR } at && NR == at + 3 { print (at - 1) * 8, $2, $1 }'
}

# flip FILE OFFSET
flip() {
	printf '%b' "\\x$(printf %02x $(($(od -An -tu1 -j "$2" -N1 "$1") ^ 0x10)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# damage_rows N: in the Nth block that has any.
damage_rows() {
	flip indexed/r.tb $(($(blocks indexed/r.tb | awk -v n="$1" '$2 && !--n { print $1 }') + 80))
}

# Without its warnings, since a reader that meets a damaged block of the index says so.
same_output() {
	local status
	answer plain "$@"
	answer indexed "$@"
	cmp plain/answer indexed/answer || fail "tbuf $*"
}

# What is not read cannot be found damaged. A view whose state the index lacks would read it.
test_every_view_skips_what_lies_before_and_after_its_window() {
	steady
	damage_rows 7
	damage_rows 22
	contains "$(tbuf list indexed/r.tb 2>&1 >/dev/null)" "of the recording are damaged"
	# The wait of thread 3 is a part of this question.
	VIEWS=("${VIEWS[@]/explain R/explain R --thread 2}")
	for_window $((18 * MS)) $((19 * MS)) 18090000 same
	contains "$(tbuf why indexed/r.tb --at @18090000ns)" "The span s1"
}

test_a_window_does_not_read_the_whole_index() {
	steady
	flip indexed/r.tb $(($(blocks indexed/r.tb | awk '!$2 && $3 > 200 && ++n == 9 { print $1 }') + 400))
	contains "$(tbuf list indexed/r.tb 2>&1 >/dev/null)" "of the recording are damaged"
	same threads R --since 18ms --until 19ms
}

test_a_compressed_recording_is_skipped_too() {
	steady --compress
	damage_rows 7
	VIEW=$SOME for_window $((18 * MS)) $((19 * MS)) 0 same
}

test_a_picture_of_the_whole_is_drawn_from_summaries() {
	steady
	damage_rows 15
	same timeline R --svg
	same --ask lanes R
}

# 120,000 entries have more stretches than are drawn one by one.
test_cells_from_summaries_are_those_from_entries() {
	local options
	TMPDIR=$PWD "$BUILD/tests/bench/read" write trace 120000
	both trace 3000
	damage_rows 3
	damage_rows 35
	for options in "" "--since 20ms" "--since 3ms --until 541ms"; do
		# shellcheck disable=SC2086
		same timeline R --svg $options && same --ask lanes R $options
	done
}

# 400 segments. The 200th loses its rows and its own summary, so only its group's levels have it.
test_a_wide_picture_is_drawn_from_groups_of_segments() {
	local offset words options
	TMPDIR=$PWD "$BUILD/tests/bench/read" write trace 120000
	both trace 300
	read -r offset _ words < <(blocks indexed/r.tb | awk '!$2 && $3 > 200 && ++n == 200')
	dd if=/dev/zero of=indexed/r.tb bs=8 seek=$((offset / 8 + 8)) count="$words" conv=notrunc status=none
	damage_rows 200
	for options in "" "--since 3ms --until 551ms"; do
		# shellcheck disable=SC2086
		same timeline R --svg $options && same --ask lanes R $options
	done
}

test_a_mark_that_is_hidden_afterwards_leaves_its_group() {
	local before
	awk 'BEGIN {
		print "# tracer: nop"
		for (t = 1; t <= 40000; t++) {
			line = sprintf("t-%d [000] d... 1.%06d:", t % 3 + 1, t * 9)
			if (t == 20000)
				print line, "tracing_mark_write: words"
			printf "%s sched_switch: prev_comm=t prev_pid=%d prev_prio=120 prev_state=R ==> next_comm=t next_pid=%d next_prio=120\n",
				line, t % 3 + 1, (t + 1) % 3 + 1
		}
	}' >trace
	both trace 100
	same --ask lanes R
	before=$(<indexed/answer)
	contains "$before" '"activity":"mark"'
	tbuf hide plain/r.tb --where 'type != switch' >out 2>err
	tbuf hide indexed/r.tb --where 'type != switch' >out 2>err
	same --ask lanes R
	[[ $(<indexed/answer) != *'"activity":"mark"'* ]] || fail "the mark is still drawn"
}

test_a_table_skips_the_segments_in_which_none_of_its_intervals_ends() {
	{
		printf '%s\n' "0 0 preempt 1" "1 0 begin 1"
		seq -f '%g 0 mark' 10 10 6000
		printf '%s\n' "7001 0 end 1" "7002 0 mark"
	} | "$BUILD/tests/system/programs/play" 1 >trace
	both trace 30
	damage_rows 10
	same queues R
	same spans R --each --format csv
	contains "$(<indexed/answer)" 7000000
}

test_a_damaged_index_changes_no_result() {
	local offset words step=0
	steady
	cp indexed/r.tb whole.tb
	while read -r offset _ words; do
		cp whole.tb indexed/r.tb
		flip indexed/r.tb $((offset + 64 + (++step * 977) % (words * 8)))
		same_output threads R --since 18ms --until 19ms
		same_output timeline R --svg
	done < <(blocks whole.tb | awk '!$2 && $3 > 200 && NR % 3 == 0')
	[ $step -gt 5 ] || fail "only $step blocks of the index were found"
}

test_a_recording_that_was_cut_keeps_the_index_that_it_has() {
	steady
	truncate -s $(($(blocks indexed/r.tb | awk '!$2 && $3 > 200 && ++n == 20 { print $1 }') + 100)) indexed/r.tb
	damage_rows 7
	exits 0 tbuf list indexed/r.tb --since 18ms --format csv
	[[ $(<err) == *"was not closed"* && $(<err) != *damaged* ]] || fail "$(<err)"
	equal "$(tbuf list plain/r.tb --since 18ms --format csv)" "$(sed '$d' out)"
}

test_an_index_whose_offsets_have_moved_is_ignored() {
	local offset
	steady
	offset=$(blocks indexed/r.tb | awk '$2 && ++n == 7 { print $1 }')
	{ head -c "$offset" indexed/r.tb && printf 12345678 && tail -c +$((offset + 1)) indexed/r.tb; } >moved.tb
	mv moved.tb indexed/r.tb
	VIEW=$SOME for_window $((18 * MS)) $((19 * MS)) 0 same_output
}

test_what_is_hidden_afterwards_stays_hidden() {
	local folder
	steady
	for folder in plain indexed; do
		tbuf hide $folder/r.tb --where 'type == function_enter and time < 1ms' 2>err
		tbuf hide $folder/r.tb --where 'type == switch and time > 35ms' 2>err
		tbuf hide $folder/r.tb --where 'type == value and time > 9ms and time < 12ms' 2>err
	done
	same export R --to folded --since 18ms --until 19ms
	contains "$(<indexed/answer)" "(hidden)"
	same switches R --since 34ms --until 35.7ms
	same --ask lanes R
}

# The queue's depth is never told, so its messages are held back across the checkpoints.
test_what_is_held_back_is_named_from_an_elf_file() {
	local play=$BUILD/tests/system/programs/play queue t
	queue=0x$(nm "$play" | awk '$3 == "streamer" { print $1 }')
	for ((t = 1; t <= 100; t++)); do
		printf '%s\n' "${t}00 0 send $queue" "${t}50 0 receive $queue"
	done | "$play" 1 >trace
	both trace 10
	same queues R --each --since 5ms --until 6ms --elf "$play"
	contains "$(<indexed/answer)" streamer
	same queues R --since 5ms --until 6ms --elf "$play"
}

# The two runs' functions are the same to the indexer, but not with another file for the second run.
test_a_program_that_ran_twice() {
	local calls=$BUILD/tests/system/programs/calls since bias
	tbuf record -o trace -- sh -c "'$calls' 1 && '$calls' 1" >/dev/null 2>err
	both trace 100
	since=$(tbuf list trace --format csv --columns time | tail -300 | sed -n 1p)
	bias=$(tbuf info trace | awk '/image=.*calls$/ { bias = $4 } END { print bias }')
	same profile R --since "@${since}ns" --format csv --elf "$BUILD/tests/system/programs/play@0x$bias"
	damage_rows 3
	same profile R --since "@${since}ns" --format csv
}

test_corrected_clocks_do_not_use_it() {
	steady
	same threads R --since 9ms --until 10ms --tsc-hz 2000000000
	same list R --since 18ms --until 19ms --clock-offset 0=+1ms
}

test_converting_adds_an_index_of_at_most_a_twentieth() {
	local option plain indexed
	TMPDIR=$PWD "$BUILD/tests/bench/read" write trace 200000
	for option in --no-io-uring --compress; do
		tbuf record trace -o plain.tb --index-every 0 $option 2>err
		tbuf record plain.tb -o indexed.tb $option 2>err
		tbuf record plain.tb -o again.tb $option 2>err
		cmp indexed.tb again.tb
		plain=$(stat -c %s plain.tb) indexed=$(stat -c %s indexed.tb)
		((indexed > plain + 10000 && indexed * 100 <= plain * 105)) || fail "$indexed bytes, of $plain"
	done
}

test_a_size_limit_leaves_room_for_the_index() {
	local size limit=$((10 << 20))
	TMPDIR=$PWD "$BUILD/tests/bench/read" write trace 200000
	exits 0 tbuf record trace -o indexed.tb --size $limit
	contains "$(<err)" "the size was reached"
	size=$(stat -c %s indexed.tb)
	((size < limit + 16384 && size * 100 > limit * 95)) || fail "$size bytes"
}

# lacks_file PROCESS NAME
lacks_file() {
	[[ $(readlink /proc/"$1"/fd/*) != *"$2"* ]]
}

# The recorder closes the indexer's input when it begins to wait for it.
test_a_second_interrupt_gives_up_the_index_and_closes_the_recording() {
	local recorder indexer input
	steady
	mkfifo pipe
	"$BUILD/tbuf" record pipe -o live.tb --index-every 30 2>said &
	recorder=$!
	exec 3>pipe
	head -c -100 plain/r.tb >&3
	eventually test -e live.tb
	eventually has_index live.tb
	read -r indexer _ < <(cat /proc/$recorder/task/*/children && echo)
	input=$(readlink "/proc/$indexer/fd/0")
	kill -STOP "$indexer"
	kill $recorder
	eventually lacks_file $recorder "$input"
	kill $recorder 2>/dev/null || true
	wait $recorder
	contains "$(<said)" "is whole, but its index is not"
	exits 0 tbuf threads live.tb
	[[ $(<err) != *"was not closed"* ]] || fail "$(<err)"
}

has_no_child() {
	[ -z "$(cat /proc/"$1"/task/*/children)" ]
}

# After a quiet start, 150,000 threads come and go.
test_a_live_indexer_is_ended_before_it_fills_the_memory() {
	local recorder
	awk 'BEGIN {
		for (i = 1; i <= 170000; i++) {
			if (i <= 20000)
				printf "%d0 0 mark\n", i
			else
				printf "%d0 0 wake %d\n%d1 0 preempt %d\n%d2 0 call 1\n%d3 0 die 0\n", i, i, i, i, i, i
			if (i % 100 == 0)
				printf "%d4 0 flush\n", i
		}
	}' | "$BUILD/tests/system/programs/play" 1 stream >trace
	mkfifo pipe
	"$BUILD/tbuf" record pipe -o live.tb 2>said &
	recorder=$!
	exec 3>pipe
	cat trace >&3
	# A checkpoint, which names its states, shows that the indexer has started.
	eventually grep -qa stretches live.tb
	eventually has_no_child $recorder
	exec 3>&-
	wait $recorder
	contains "$(<said)" "is whole, but its index is not"
	contains "$(<said)" "620000 events"
}

# A name is written in two blocks in a row, and without both the window would lack it in silence.
test_lost_names_are_told_of_though_they_lie_before_the_window() {
	local t offset
	for ((t = 1; t <= 3000; t++)); do
		[ $t != 1500 ] || echo "${t}00 0 name_syscall 98765"
		printf '%s\n' "${t}10 0 syscall 98765" "${t}20 0 sysret 0" "${t}30 0 flush"
	done | "$BUILD/tests/system/programs/play" 1 stream | tbuf record - -o piped.tb --index-every 100 2>err
	while read -r offset; do
		flip piped.tb "$offset"
	done < <(grep -boa c98765 piped.tb | cut -d: -f1 | head -2)
	exits 0 tbuf list piped.tb --since 290ms --until 291ms
	contains "$(<err)" "of the recording are damaged"
}

test_a_recording_is_whole_though_its_indexer_cannot_work() {
	steady
	TMPDIR=$PWD/absent exits 0 tbuf record plain/r.tb -o indexed/r.tb --index-every 30
	contains "$(<err)" "is whole, but its index is not"
	same list R --all --format csv
	same threads R --since 18ms --until 19ms
}

test_a_recording_of_1_0_0_gains_an_index() {
	both "$ROOT/tests/v1/files/story-le64.tb" 5
	damage_rows 3
	contains "$(tbuf list indexed/r.tb 2>&1 >/dev/null)" "of the recording are damaged"
	same list R --since "$(length_ns)ns"
}

# A reader of another version must pass over the index, and so meets the damage.
test_the_index_of_another_version_is_ignored() {
	steady
	damage_rows 7
	exits 0 "$BUILD/tests/system/programs/other_version" threads indexed/r.tb --since 18ms --until 19ms
	contains "$(<err)" "of the recording are damaged"
	exits 0 tbuf threads indexed/r.tb --since 18ms --until 19ms
	equal "" "$(<err)"
}

has_index() {
	[ "$(blocks "$1" | awk '!$2 && $3 > 200' | wc -l)" -gt 20 ]
}

test_a_live_recording_is_indexed_as_it_grows() {
	steady
	mkfifo pipe
	tbuf record pipe -o indexed/live.tb --index-every 30 2>err &
	exec 3>pipe
	head -c -100 plain/r.tb >&3
	eventually test -e indexed/live.tb
	eventually has_index indexed/live.tb
	mv indexed/live.tb indexed/r.tb
	damage_rows 7
	VIEW=$SOME for_window $((18 * MS)) $((19 * MS)) 0 same
	exec 3>&-
	wait $!
}

run_tests
