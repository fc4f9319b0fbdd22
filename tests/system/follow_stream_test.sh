#!/usr/bin/env bash
# --follow on a stream whose target falls silent: what it has sent shows while the line is open.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# follow_pipe COMMAND...: gives it the file "trace" through a pipe, which stays open as fd 3.
follow_pipe() {
	rm -f line
	mkfifo line
	"$@" <line >rows 2>err &
	follower=$!
	exec 3>line
	cat trace >&3
}

list_rows() {
	tbuf list "$1" "${@:2}" --format csv --columns cpu,type
}

has_rows() {
	[ "$(tail -n +2 rows | paste -sd ' ')" = "$1" ]
}

# shows ROWS: before the pipe closes. Its closing adds none, and they are those of the file.
shows() {
	follow_pipe list_rows - --follow
	eventually has_rows "$1"
	exec 3>&-
	wait "$follower"
	equal "$(list_rows trace 2>err)" "$(cat rows)"
}

test_one_cpu_shows_all_after_any_round() {
	local round
	for round in flush poll; do
		play_stream 1 "0 0 preempt 1" "10 0 wake 2" "20 0 preempt 2" "50000 0 $round"
		shows "0,switch 0,ready 0,switch"
	done
}

test_several_cpus_show_all_after_a_flush() {
	play_stream 3 "0 0 preempt 1" "10 1 wake 2" "20 1 preempt 2" "50000 0 flush"
	shows "0,switch 1,ready 1,switch"
}

test_a_followed_file_shows_all_after_a_flush() {
	play_stream 2 "0 0 preempt 1" "10 1 preempt 2" "50000 0 poll" "60000 1 wake 3" "70000 0 flush"
	tbuf list trace --follow --format csv --columns cpu,type >rows &
	eventually has_rows "0,switch 1,switch 1,ready"
	kill $!
}

# Nothing proves that CPU 0 logged no more while CPU 1 went on.
test_a_target_that_stops_after_a_busy_round_shows_all_and_what_is_unproved() {
	play_stream 2 "0 0 preempt 1" "10 1 preempt 2" "50000 0 poll" "60000 1 wake 3" "100000 0 poll"
	shows "0,switch 1,switch 0,lost 1,ready"
}

test_a_stall_of_the_line_costs_a_recorder_no_gap() {
	local lines=("0 0 preempt 1" "10 1 preempt 2" "50000 0 poll" "60000 1 wake 3" "100000 0 poll")
	play_stream 2 "${lines[@]}" "110000 0 wake 4" "150000 0 flush"
	mv trace whole
	play_stream 2 "${lines[@]}"
	# Each play is another boot, so only its length is of use.
	head -c "$(stat -c %s trace)" whole >start
	mv start trace
	follow_pipe tbuf record - -o run.tb
	eventually grep -q "no frame for" err
	tail -c +$(($(stat -c %s trace) + 1)) whole >&3
	exec 3>&-
	wait "$follower"
	equal "cpu,type 0,switch 1,switch 1,ready 0,ready" "$(list_rows run.tb | paste -sd ' ')"
}

run_tests
