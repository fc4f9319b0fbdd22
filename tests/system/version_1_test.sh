#!/usr/bin/env bash
# The files in tests/v1 open as they always did, also with what a later writer may add.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

V1=$ROOT/tests/v1

# 1.0.0 listed a counter with no reader as 0. No counter that has one reads 0 in these files.
without_unset_counters() {
	awk '{ for (i = 8; i <= 9; i++) if ($i == "0") $i = "-" } 1'
}

# shows EXPECTED COMMAND FILE: the columns that EXPECTED has, whatever others there are by now.
shows() {
	local names options=()
	names=$(head -n 1 "$1" | tr , ' ')
	[[ $2 != @(list|switches|ready) ]] || options=(--all)
	exits 0 tbuf "$2" "$3" --format csv "${options[@]}"
	columns "$names" <out >got
	columns "$names" <"$1" >wanted
	[ "$2" != list ] || columns "$names" <"$1" | without_unset_counters >wanted
	diff wanted got >&2 || fail "$2 of $3 has changed"
}

# tells FILE NAME: info has each key and value that is expected of NAME, whatever others it has.
tells() {
	exits 0 tbuf info "$1" --format csv
	equal "" "$(grep -vxFf out "$V1/expected/$2.info.csv" || true)"
}

# opens_as FILE NAME [EDIT]: FILE gives all that is expected of the file NAME, after that sed script.
opens_as() {
	local expected command
	for expected in "$V1/expected/${2%%-*}".*.csv; do
		command=${expected%.csv}
		sed "${3:-}" "$expected" >edited
		shows edited "${command##*.}" "$1"
	done
	tells "$1" "$2"
}

test_no_file_has_changed_or_is_unlisted() {
	(cd "$V1" && sha256sum files/* expected/*) | sort >found
	sort "$V1/SHA256SUMS" | diff - found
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
