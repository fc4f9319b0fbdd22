#!/usr/bin/env bash
# The files in tests/v1 open as they always did, also with what a later writer may add.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/stored.sh
. "$ROOT/tests/support/stored.sh"

test_no_file_has_changed_or_is_unlisted() {
	is_as_listed "$V1"
}

test_each_file_gives_its_expected_output() {
	local file
	for file in "$V1"/files/*; do
		opens_as "$file" "${file##*/}"
	done
}

test_a_wrong_cell_or_a_missing_column_is_noticed() {
	local edit
	for edit in 's/,10000,/,10001,/' '1s/cpu/core/'; do
		sed "$edit" "$V1/expected/story.ready.csv" >wrong
		exits 1 shows_in_subshell wrong ready "$V1/files/story-le64.buf"
	done
}

shows_in_subshell() {
	(shows "$@")
}

# later FORM NAME [newer]: writes the file "later".
later() {
	"$BUILD/tests/system/programs/later_writer" "$1" "${@:3}" <"$V1/files/$2" >later
	[ "$(wc -c <later)" -gt "$(wc -c <"$V1/files/$2")" ]
}

has_no_warning() {
	exits 0 tbuf check later --since 70us --strict
	equal "" "$(cat err)"
}

test_what_a_later_writer_adds_to_a_buffer_is_passed_over() {
	local file
	for file in story-le64.buf story-le32.buf; do
		later buffer $file
		opens_as later $file
		has_no_warning
	done
}

test_what_a_later_writer_adds_to_a_recording_is_passed_over() {
	later recording story-le64.tb
	opens_as later story-le64.tb 's/(overwritten)/(missing)/'
	has_no_warning
}

test_what_a_later_writer_adds_to_a_stream_is_passed_over() {
	later stream story-be32-text.stream
	opens_as later story-be32-text.stream 's/(overwritten)/(missing)/'
	has_no_warning
}

test_a_later_version_is_refused_by_its_number() {
	local pair
	for pair in buffer:story-le64.buf recording:story-le64.tb stream:story-be32-text.stream; do
		later "${pair%:*}" "${pair#*:}" newer
		exits 2 tbuf list later
		if [ "${pair%:*}" = stream ]; then
			contains "$(cat err)" "version 3, and this tbuf reads up to version 2; use"
		else
			contains "$(cat err)" "version 2"
			contains "$(cat err)" "this tbuf reads version 1; use"
		fi
		equal "1 0" "$(wc -l <err) $(wc -c <out)"
	done
}

run_tests
