#!/usr/bin/env bash
# tbuf record, and reading what it wrote.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/puppet.sh
. "$ROOT/tests/support/puppet.sh"

# For a recorded shell. Its parent is tbuf's keeper.
# shellcheck disable=SC2016
FIND_RECORDER='read -r _ _ _ RECORDER _ </proc/$PPID/stat; '

# lines COUNT: a dead buffer with that many log lines.
lines() {
	TBUF_BUFFER=buffer "$PUPPET" <<<"log 0 $1" >/dev/null
}

lines_in() {
	tbuf list "$1" --format csv --columns text | grep -c "^line "
}

holds_lines() {
	[ "$(lines_in "$1")" = "$2" ]
}

same_views() {
	local view
	for view in list switches ready threads; do
		tbuf "$view" "$1" --format csv --columns all >original
		tbuf "$view" "$2" --format csv --columns all >recorded
		[ "$(wc -l <original)" -gt 3 ] || fail "$view shows next to nothing"
		cmp original recorded
	done
}

test_every_view_of_a_wrapped_buffer_is_the_same_from_its_recording() {
	TBUF_BUFFER=buffer TBUF_ENTRIES=256 minikernel --ticks 150 >/dev/null
	exits 0 tbuf record buffer -o plain.tb
	exits 0 tbuf record plain.tb -o packed.tb --compress --no-io-uring
	contains "$(cat err)" "(plain writes); the source ended"
	contains "$(tbuf list plain.tb --format csv --columns type)" lost
	same_views buffer plain.tb
	same_views buffer packed.tb
	[ $(($(stat -c %s packed.tb) * 2)) -lt "$(stat -c %s plain.tb)" ] || fail "not compressed"
}

test_a_command_is_recorded_with_every_switch_that_it_counted() {
	mkdir scratch
	TMPDIR=scratch exits 0 tbuf record -o run.tb -- minikernel --ticks 100
	contains "$(cat err)" " 0 lost, "
	equal "$(awk '$1 == "switches" { print $2 }' out)" \
		"$(tbuf list run.tb --format csv --columns type | grep -cx switch)"
	equal 600 "$(stat -c %a run.tb)"
	equal "" "$(ls scratch)"
}

test_the_processes_of_a_command_share_one_recording_however_slow_the_recorder() {
	# shellcheck disable=SC2016
	exits 0 tbuf record -o run.tb -- bash -c \
		"$FIND_RECORDER"'kill -STOP $RECORDER; "$0" <<<"log 0 2"; "$0" <<<"log 1 3"; kill -CONT $RECORDER; exit 7' "$PUPPET"
	contains "$(cat err)" "ended with status 7"
	holds_lines run.tb 5
}

test_a_source_that_the_command_makes_is_waited_for() {
	lines 9
	TBUF_BUFFER=buffer exits 0 tbuf record buffer -o run.tb -- \
		bash -c "exec 5>>buffer; sleep 0.2; { echo 'log 0 4'; sleep 0.2; } | $PUPPET"
	holds_lines run.tb 4
}

test_a_live_source_is_recorded_while_a_command_runs() {
	start_puppet
	exits 0 tbuf record buffer -o run.tb -- bash -c 'echo "log 1 6" >&8; read -r -u 9'
	contains "$(cat err)" "the command ended"
	holds_lines run.tb 6
}

start_recorder() {
	tbuf record buffer -o run.tb "$@" 2>summary &
	recorder=$!
	eventually test -s run.tb
}

test_a_discarding_ring_is_freed_as_it_is_drained() {
	TBUF_MODE=discard TBUF_ENTRIES=16 start_puppet
	start_recorder
	for count in 10 20 30 40; do
		tell "log 0 10"
		eventually holds_lines run.tb "$count"
	done
	kill_puppet
	wait "$recorder"
	contains "$(cat summary)" " 0 lost, "
	contains "$(cat summary)" "the writer has gone"
}

test_loss_is_counted_in_the_summary() {
	TBUF_ENTRIES=16 lines 100
	exits 0 tbuf record buffer -o run.tb
	local written
	written=$(tbuf list buffer --format csv --columns number | tail -1)
	contains "$(cat err)" "16 events; slots: 16 saved, $((written + 1 - 16)) lost"
}

test_a_freeze_ends_it() {
	start_puppet
	start_recorder
	tell "log 0 5" "freeze 0" "log 0 5"
	wait "$recorder"
	contains "$(cat summary)" "the buffer is frozen"
	holds_lines run.tb 5
}

test_a_signal_ends_it_with_all_that_was_written() {
	start_puppet
	start_recorder --compress
	tell "log 0 5000"
	end_with TERM "$recorder"
	contains "$(cat summary)" interrupted
	exits 0 tbuf list run.tb
	equal "" "$(cat err)"
	holds_lines run.tb 5000
}

test_the_duration_ends_it_and_the_command() {
	exits 2 tbuf record -o run.tb --duration 5 -- minikernel --ticks 0
	contains "$(cat err)" "--duration takes a duration with its unit"
	exits 0 tbuf record -o run.tb --duration 50ms -- minikernel --ticks 0
	contains "$(cat err)" "the duration was reached"
}

test_the_size_ends_it() {
	lines 20000
	exits 0 tbuf record buffer -o run.tb --size 100k
	contains "$(cat err)" "the size was reached"
	local size
	size=$(stat -c %s run.tb)
	((size >= 102400 && size < 102400 + 32768)) || fail "it has $size bytes"
}

test_a_full_disk_keeps_the_whole_blocks() {
	start_puppet
	tell "log 0 20000"
	for way in --no-io-uring ""; do
		exits 2 bash -c "ulimit -f 600; exec tbuf record buffer -o run$way.tb --duration 20s $way"
		contains "$(cat err)" "cannot write: File too large; the blocks before that are kept"
		exits 0 tbuf list "run$way.tb" --format csv --columns text
		contains "$(cat err)" "was not closed"
		[ "$(grep -c "^line " out)" -gt 4000 ] || fail "the whole blocks were not read"
	done
}

test_a_failed_start_leaves_an_older_file_alone() {
	lines 20000
	echo precious >run.tb
	exits 2 tbuf record absent -o run.tb
	exits 2 tbuf record -o run.tb -- ./absent
	contains "$(cat err)" "cannot run ./absent"
	exits 2 tbuf record -o run.tb -- true
	contains "$(cat err)" "true ended without tracing"
	exits 2 tbuf record absent -o run.tb -- true
	exits 2 bash -c "ulimit -f 100; exec tbuf record buffer -o run.tb"
	equal precious "$(cat run.tb)"
	equal run.tb "$(echo run*)"

	exits 0 tbuf record buffer -o run.tb
	equal 600 "$(stat -c %a run.tb)"
}

test_wrong_usage_is_refused() {
	lines 1
	exits 2 tbuf record buffer
	contains "$(cat err)" "needs -o FILE"
	exits 2 tbuf record -o run.tb
	contains "$(cat err)" "needs a SOURCE"
	exits 2 tbuf record buffer -o ./buffer
	contains "$(cat err)" "is the source"
	exits 2 tbuf record buffer -o run.tb --size 1X
	contains "$(cat err)" "--size takes"
	exits 2 tbuf record buffer -o absent/run.tb
	holds_lines buffer 1
}

test_a_recording_goes_through_a_pipe_and_a_compressor() {
	lines 10000
	tbuf record buffer -o - | gzip | lines_in - >count
	equal 10000 "$(cat count)"
}

test_a_closed_pipe_ends_it_quietly_though_the_source_is_silent() {
	start_puppet
	tell "log 0 1"
	tbuf record buffer -o - 2>err | tbuf list - --follow --where 'type == log' --limit 1 >out
	contains "$(cat out)" "line 0"
	equal "" "$(cat err)"
}

test_hiding_lasts_and_survives_conversion() {
	lines 10000
	for way in --compress --no-io-uring; do
		tbuf record buffer -o run.tb $way
		tbuf hide run.tb --where 'text ~ "7$"'
		holds_lines run.tb 9000
		tbuf record run.tb -o again.tb
		holds_lines again.tb 9000
		tbuf unhide run.tb --where 'text ~ "77$"'
		holds_lines run.tb 9100
	done
	holds_lines buffer 10000
}

test_a_hangup_closes_the_recording_and_removes_the_commands_buffer() {
	mkdir scratch
	mkfifo orders
	# shellcheck disable=SC2016
	TMPDIR=scratch exits 0 env --default-signal=HUP tbuf record -o run.tb --compress -- bash -c \
		"$FIND_RECORDER"'"$0" <<<"log 0 5"; until [ -e run.tb ]; do sleep 0.01; done; kill -HUP $RECORDER; read -r <>orders' "$PUPPET"
	contains "$(cat err)" interrupted
	equal "" "$(ls scratch)"
	exits 0 tbuf list run.tb
	equal "" "$(cat err)"
	holds_lines run.tb 5
}

test_an_earlier_runs_buffer_does_not_pass_for_the_commands() {
	lines 9
	echo precious >run.tb
	exits 2 tbuf record buffer -o run.tb -- false
	contains "$(cat err)" "holds an earlier run"
	equal precious "$(cat run.tb)"
	exits 0 tbuf record buffer -o run.tb -- true
	contains "$(cat err)" "may hold an earlier run"
}

test_the_output_replaces_neither_the_command_nor_an_elf_file() {
	lines 1
	cp "$PUPPET" program
	exits 2 tbuf record -o program -- ./program
	contains "$(cat err)" "is the command"
	exits 2 tbuf record buffer --elf program -o ./program
	contains "$(cat err)" "is the ELF file"
	cmp "$PUPPET" program
}

# Opening /dev/ptmx makes a new pseudo-terminal, to which nothing writes.
test_a_silent_port_or_pipe_ends_at_the_duration() {
	mkfifo pipe
	exits 2 timeout 120 tbuf record serial:/dev/ptmx -o run.tb --duration 100ms
	contains "$(cat err)" "in 0 bytes, and the duration was reached"
	exits 2 timeout 120 tbuf record - -o run.tb --duration 100ms <>pipe
	contains "$(cat err)" "nothing came within the duration"
	exits 2 timeout 120 tbuf record pipe -o run.tb --duration 100ms
	contains "$(cat err)" "nothing came within the duration"
}

test_a_timeout_waits_past_the_duration_for_a_source_to_start() {
	exits 2 timeout 120 tbuf record serial:/dev/ptmx -o run.tb --duration 1ms --timeout 1
	contains "$(cat err)" "no frame came for 1 s"
	exits 0 tbuf record - -o run.tb --duration 100ms --timeout 0 < <(
		sleep 0.5
		cat "$ROOT/tests/v1/files/story-be32-text.stream"
	)
	contains "$(tbuf list run.tb --format csv --columns type)" switch
}

# As an emulator does, the command holds its RAM file open for a while before the new boot.
test_an_earlier_run_in_a_file_that_the_command_fills_is_passed_over() {
	lines 4
	mv buffer boot
	lines 9
	# shellcheck disable=SC2016
	exits 0 tbuf record buffer -o run.tb -- bash -c \
		"$FIND_RECORDER"'exec 3<>buffer; sleep 0.3; kill -STOP $RECORDER; cat boot >&3; kill -CONT $RECORDER'
	holds_lines run.tb 4
}

# tbuf itself has them blocked while it holds a target behind gdb:.
test_the_command_starts_with_no_signal_blocked() {
	start_puppet
	exits 0 env --block-signal=INT,TERM tbuf record buffer -o run.tb -- grep SigBlk /proc/self/status
	equal $'SigBlk:\t0000000000000000' "$(cat out)"
}

run_tests
