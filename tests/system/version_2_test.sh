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
