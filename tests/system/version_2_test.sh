#!/usr/bin/env bash
# The files in tests/v2 open as they always did.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/stored.sh
. "$ROOT/tests/support/stored.sh"

V2=$ROOT/tests/v2

test_no_file_has_changed_or_is_unlisted() {
	is_as_listed "$V2"
}

test_a_scene_of_version_1_reads_the_same_in_version_2() {
	local name
	for name in story-le64.stream story-be32-text.stream rough-le32.stream; do
		opens_as "$V2/files/$name" $name
	done
}

test_each_backlog_gives_its_expected_output() {
	local file
	for file in "$V2"/files/backlog-*; do
		shows "$V2/expected/backlog.list.csv" list "$file"
		equal "" "$(cat err)"
		shows "$V2/expected/backlog.ready.csv" ready "$file"
	done
}

test_each_buffer_with_a_history_and_each_file_of_new_types_gives_its_expected_output() {
	local file name
	for file in "$V2"/files/{history,servers}-*; do
		name=${file##*/}
		shows "$V2/expected/${name%%-*}.list.csv" list "$file"
	done
}

test_a_history_holds_the_newest_entries_of_the_backlog() {
	local names='time_ns cpu number type ctx'
	columns "$names" <"$V2/expected/history.list.csv" | grep -vw lost >kept
	columns "$names" <"$V2/expected/backlog.list.csv" >sent
	equal 462 "$(grep -cxFf sent kept)"
	equal "$(tail -n 1 sent)" "$(tail -n 1 kept)"
}

# The call is made at 21 us, and its client runs again at 41. The index is of another build.
test_a_window_of_the_indexed_recording_has_the_call_that_the_script_made() {
	tbuf ipc "$V2/files/servers-le64.tb" --since @20us --until @45us --format csv >calls 2>err
	equal "1 1 20000" "$(columns 'count errors max_ns' <calls)"
}

# By writer.c: 200 ticks, and 20 runs of the worker that each begin 2 us after it is ready.
test_the_expected_output_is_what_the_writer_did() {
	equal "200 irq_enter 200 irq_exit 20 log 20 ready 40 switch 1 thread_create" \
		"$(columns type <"$V2/expected/backlog.list.csv" | sort | uniq -c | xargs)"
	equal "20 2000" "$(columns latency_ns <"$V2/expected/backlog.ready.csv" | uniq -c | xargs)"
}

test_todays_runtime_sends_the_same_backlog() {
	"$BUILD/tests/v2/writer" stream >today
	shows "$V2/expected/backlog.ready.csv" ready today
}

run_tests
