#!/usr/bin/env bash
# No trace vanishes when its writer crashes, starts again, calls exec or becomes a daemon.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

PATH=$BUILD/tests/system/programs:$PATH
export TBUF_BUFFER=buffer TBUF_ENTRIES=1024
ulimit -c 0

# words: of a list's log lines, as "a:3 b:2".
words() {
	sed -nE 's/^([a-z]+) [0-9]+$/\1/p' | uniq -c | awk '{ print $2 ":" $1 }' | xargs
}

logged() {
	tbuf list "$1" --format csv --columns text 2>/dev/null | words
}

holds() {
	[ "$(logged "$1")" = "$2" ]
}

ends_in_a_gap() {
	equal lost "$(tbuf list "$1" --format csv --columns type 2>/dev/null | tail -1)"
}

has_gone() {
	[ ! -e "/proc/$1" ] || has "/proc/$1/status" zombie
}

is_empty() {
	[ -z "$(ls "$1")" ]
}

start_recorder() {
	tbuf record buffer -o run.tb "$@" 2>summary &
	recorder=$!
	eventually test -s run.tb
}

start_follower() {
	tbuf list buffer --follow --format csv --columns text >rows 2>warnings &
	follower=$!
	eventually has rows "^a 0"
}

test_a_crash_is_kept_and_the_next_run_says_where() {
	exits 134 ender a 3 fault
	exits 0 ender b 2
	contains "$(cat err)" "its trace is kept as $PWD/buffer.first-crash"
	contains "$(tbuf info buffer)" "$PWD/buffer.first-crash"
	equal "b:2 a:3" "$(logged buffer) $(logged buffer.first-crash)"
	contains "$(tbuf ctl buffer.first-crash)" "frozen (fault)"
	equal 600 "$(stat -c %a buffer.first-crash)"
}

test_a_crash_loop_keeps_its_first_and_its_last_crash_and_no_more() {
	local run
	for run in a b c d e; do
		exits 137 ender "$run" 1 fork kill
	done
	exits 0 ender f 1
	exits 0 ender g 1
	equal "buffer buffer.first-crash buffer.last-crash" "$(echo buffer*)"
	equal "a:1 e:1" "$(logged buffer.first-crash) $(logged buffer.last-crash)"
}

test_a_clean_end_keeps_nothing() {
	ender a 1 fork
	exits 0 ender b 1
	equal "buffer b:1" "$(echo buffer*) $(logged buffer)$(cat err)"
}

test_a_daemon_that_is_killed_is_a_crash() {
	ender a 1 daemon again kill
	eventually flock -n buffer true
	ender b 1
	equal a:2 "$(logged buffer.first-crash)"
}

test_keeping_a_crash_replaces_no_other_file_and_never_loses_it() {
	echo thesis | tee buffer.first-crash >buffer.last-crash
	exits 137 ender a 1 kill
	exits 0 ender b 1
	contains "$(cat err)" "holds the trace of a crash, and cannot keep it"
	equal "thesis thesis a:1" "$(cat buffer.*-crash | xargs) $(logged buffer)"
}

test_an_exec_writes_on_in_the_same_buffer() {
	exits 0 ender a 3 exec ender b 2
	equal "buffer a:3 b:2" "$(echo buffer*) $(logged buffer)$(cat err)"
}

test_the_runs_of_a_command_all_reach_the_recording_of_a_named_file() {
	ender old 9
	# shellcheck disable=SC2016
	exits 0 tbuf record buffer -o run.tb -- sh -c 'read -r _ _ _ tbuf _ </proc/$PPID/stat
		kill -STOP $tbuf; ender a 3; ender b 2; kill -CONT $tbuf; sleep 0.2; ender c 4'
	equal "a:3 b:2 c:4" "$(logged run.tb)"
	contains "$(cat err)" " 0 lost, "
}

test_a_large_trace_is_recorded_whole_though_its_command_has_ended() {
	# shellcheck disable=SC2016
	TBUF_ENTRIES=262144 exits 0 tbuf record buffer -o run.tb -- sh -c \
		'read -r _ _ _ tbuf _ </proc/$PPID/stat; kill -STOP $tbuf; ender a 100000
		kill -CONT $tbuf'
	equal a:100000 "$(logged run.tb)"
}

test_a_recorder_follows_restarts_and_a_crash_is_still_kept() {
	ender a 3
	start_recorder --follow
	exits 137 ender b 2 kill
	ender c 4
	end_with TERM "$recorder"
	equal "a:3 b:2 c:4" "$(logged run.tb)"
	contains "$(cat summary)" " 0 lost, "
	equal "a:3 b:2" "$(logged buffer.first-crash)"
}

test_a_recorder_follows_a_restart_after_a_fault() {
	ender a 3
	start_recorder --follow
	exits 134 ender b 2 fault
	eventually holds run.tb "a:3 b:2"
	ender c 4
	end_with TERM "$recorder"
	equal "a:3 b:2 c:4" "$(logged run.tb)"
}

test_a_command_is_recorded_across_a_fault_and_a_named_file_keeps_the_crash() {
	local source
	for source in "" buffer; do
		exits 0 tbuf record $source -o run.tb -- sh -c 'ender a 3 fault; sleep 0.2; ender b 2'
		equal "a:3 b:2" "$(logged run.tb)"
		contains "$(cat err)" " 0 lost, "
	done
	equal a:3 "$(logged buffer.first-crash)"
}

test_a_fault_that_its_writer_outlives_ends_the_recording() {
	exits 0 tbuf record -o run.tb -- ender a 3 freeze await
	contains "$(cat err)" "the buffer is frozen"
	equal a:3 "$(logged run.tb)"
}

test_a_list_follows_a_restart_after_a_fault() {
	ender a 3
	start_follower
	exits 134 ender b 2 fault
	ender c 4
	end_with TERM "$follower"
	equal "a:3 b:2 c:4" "$(words <rows)"
	contains "$(tbuf ctl buffer.first-crash)" "frozen (fault)"

	ender d 1
	equal d:1 "$(logged buffer)"
}

test_a_buffer_that_cannot_be_followed_ends_the_trace_in_a_gap() {
	ender a 3
	start_follower
	start_recorder --follow
	TBUF_ENTRIES=64 ender b 2
	wait "$follower"
	wait "$recorder"
	contains "$(cat warnings)" "a new buffer has replaced"
	contains "$(cat summary)" "an unknown number lost"
	contains "$(cat summary)" "a new buffer replaced it"
	equal "a:3 b:2" "$(logged run.tb) $(logged buffer)"
	ends_in_a_gap run.tb
}

test_a_follower_does_not_leave_the_next_run_a_full_discarding_ring() {
	export TBUF_MODE=discard TBUF_ENTRIES=8
	ender a 100
	start_follower
	ender b 2
	wait "$follower"
	equal b:2 "$(logged buffer)"
}

test_a_new_boot_in_the_same_memory_ends_the_recording_in_a_gap() {
	TBUF_BUFFER=boot ender b 2
	ender a 3
	allowing 2 start_recorder --follow
	eventually holds run.tb a:3
	dd if=boot of=buffer conv=notrunc bs=1M status=none
	exits 2 wait "$recorder"
	contains "$(cat summary)" "an unknown number lost"
	ends_in_a_gap run.tb
}

test_a_recorder_waits_for_a_writer_that_is_in_an_exec() {
	ender a 3 await exec sh -c 'sleep 0.3; exec ender b 2' &
	eventually holds buffer a:3
	start_recorder
	eventually holds run.tb a:3
	touch go
	wait "$recorder"
	equal "a:3 b:2" "$(logged run.tb)"
	contains "$(cat summary)" "the writer has gone"
}

test_a_command_that_becomes_a_daemon_is_recorded_to_its_end() {
	local source
	for source in "" buffer; do
		rm -f go run.tb summary
		tbuf record $source -o run.tb -- ender a 3 daemon await again 2>summary &
		eventually has summary "recording what it left running"
		touch go
		wait $!
		equal a:6 "$(logged run.tb)"
		contains "$(cat summary)" " 0 lost, "
	done
}

test_a_process_that_is_left_running_and_does_not_trace_ends_the_trace_in_a_gap() {
	# shellcheck disable=SC2016
	exits 0 tbuf record -o run.tb -- sh -c 'ender a 3; sleep 120 & echo $! >pid'
	! has_gone "$(cat pid)" || fail "it was ended"
	kill "$(cat pid)"
	contains "$(cat err)" "sh left processes running"
	contains "$(cat err)" "an unknown number lost"
	ends_in_a_gap run.tb
}

test_a_killed_recorder_leaves_no_process_and_no_buffer() {
	mkdir scratch
	# shellcheck disable=SC2016
	TMPDIR=scratch setsid tbuf record -o run.tb -- \
		setsid -w sh -c 'ender a 3 await & echo $! >child; echo $$ >parent; wait' &
	eventually holds run.tb a:3
	eventually test -s parent
	kill -KILL -- "-$!"
	eventually has_gone "$(cat parent)"
	eventually has_gone "$(cat child)"
	eventually is_empty scratch
}

test_the_closing_line_counts_loss_in_slots() {
	# Each of these lines takes two slots.
	TBUF_ENTRIES=16 taskset -c "$(awk '{ print $39 }' /proc/self/stat)" ender a 100
	exits 0 tbuf record buffer -o run.tb
	contains "$(cat err)" "8 events; slots: 16 saved, 184 lost, "
}

test_what_was_cleared_is_not_called_lost() {
	ender a 3
	tbuf ctl buffer clear >/dev/null
	TBUF_JOIN=1 ender b 2
	exits 0 tbuf list buffer --format csv --columns text
	equal "b:2" "$(words <out)$(cat err)"
}

WAKING=' a-1 [000] d..2. %d.000000: sched_waking: comm=b pid=2 prio=120 target_cpu=000\n'

# These lines are more than a pipe holds, so tbuf is reading by the time that they are written.
test_ctrl_c_on_a_pipeline_keeps_what_the_pipe_gave() {
	mkfifo text
	tbuf record - -o run.tb <text 2>summary &
	exec 8>text
	# shellcheck disable=SC2059
	printf "$WAKING" {1..3000} >&8
	kill -INT $!
	sleep 0.2
	exec 8>&-
	wait $!
	equal 3000 "$(tbuf list run.tb --format csv --columns type | grep -cx ready)"
}

ftrace_for_ever() {
	local i
	for ((i = 1; ; i++)); do
		# shellcheck disable=SC2059
		printf "$WAKING" "$i" || return 0
		sleep 0.02
	done
}

test_a_pipe_that_never_falls_silent_does_not_outlast_the_duration() {
	exits 0 timeout 120 tbuf record - -o run.tb --duration 700ms --timeout 60 < <(ftrace_for_ever)
	contains "$(cat err)" "the duration was reached"
	contains "$(tbuf list run.tb --format csv --columns type)" ready

	exits 2 timeout 120 tbuf record - -o none.tb --duration 100ms --timeout 60 < <(
		while head -c 4096 /dev/zero; do sleep 0.01; done
	)
}

# The message tells the duration's end from that of the wait for a frame.
test_a_pipe_of_text_with_no_frame_ends_at_the_duration() {
	exits 2 timeout 120 tbuf record - -o none.tb --duration 100ms --timeout 60 < <(
		while echo booting; do sleep 0.01; done
	)
	contains "$(cat err)" "no frame of a stream"
	contains "$(cat err)" "the duration was reached"

	mkfifo line
	exec 8<>line
	printf 'hi' >&8
	exits 2 timeout 120 tbuf record - -o none.tb --duration 100ms <line
	contains "$(cat err)" "console: hi"
	contains "$(cat err)" "in 2 bytes, and the duration was reached"
}

test_a_pipe_of_frames_is_waited_on_past_the_duration_for_their_header() {
	local stream=$ROOT/tests/v1/files/story-be32-text.stream
	exits 0 tbuf record - -o run.tb --duration 100ms --timeout 60 < <(
		tail -n 2 "$stream"
		sleep 0.5
		cat "$stream"
	)
	contains "$(tbuf list run.tb --format csv --columns type)" switch
}

# The pipe stays open, so the text cannot have come from tbuf's ending.
test_console_text_with_no_newline_is_shown_at_once() {
	mkfifo line
	tbuf list - --follow <line >rows 2>console &
	exec 8>line
	printf 'panic: out of mem' >&8
	eventually has console "console: panic: out of mem$"
}

run_tests
