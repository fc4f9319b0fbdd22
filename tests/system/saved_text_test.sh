#!/usr/bin/env bash
# Each text input gives the same result however an editor, a terminal or a mailer has saved it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/samples.sh
. "$ROOT/tests/support/samples.sh"

export LC_ALL=C
shopt -s extglob

WAYS=(crlf cr cr_cr_lf mixed_endings no_last_ending byte_order_mark utf16_little utf16_big
	blank_lines blank_ends trailing_spaces trailing_tabs no_trailing_spaces
	tabs_expanded no_break_spaces indented dos_end)

# saved WAY: a filter.
saved() {
	case $1 in
	crlf) sed 's/\r*$/\r/' ;;
	cr) tr -d '\r' | tr '\n' '\r' ;;
	cr_cr_lf) sed 's/\r*$/\r\r/' ;;
	mixed_endings) sed 's/\r*$//; 1~2s/$/\r/' ;;
	no_last_ending) sed 's/\r*$//' | head -c -1 ;;
	byte_order_mark) sed '1s/^/\xef\xbb\xbf/' ;;
	utf16_little) saved byte_order_mark | saved crlf | iconv -f UTF-8 -t UTF-16LE ;;
	utf16_big) saved byte_order_mark | iconv -f UTF-8 -t UTF-16BE ;;
	blank_lines) sed '1~2G; 2~4s/$/\n \t/' ;;
	blank_ends) printf '\n\n  \n' && cat && printf '\n \n\n' ;;
	trailing_spaces) sed 's/\r*$/   /' ;;
	trailing_tabs) sed 's/\r*$/\t/' ;;
	no_trailing_spaces) sed 's/[ \t\r]*$//' ;;
	tabs_expanded) expand ;;
	no_break_spaces) sed 's/ /\xc2\xa0/g' ;;
	indented) sed 's/^/    /' ;;
	dos_end) saved crlf && printf '\032' ;;
	upper_case) tr '[:lower:]' '[:upper:]' ;;
	lower_case) tr '[:upper:]' '[:lower:]' ;;
	*) sed -E "$1" ;;
	esac
}

# A last line with no ending looks like one that was cut short, and may be warned of.
read_trace() {
	tbuf list "$1" --all --format csv 2>&1 | grep -vE '^tbuf: (console:|warning: line [0-9]+ has no ending)'
}

read_budgets() {
	tbuf check buffer --budgets "$1" --since 70us --format csv 2>&1
}

# reads_alike SAMPLE ROWS [WAY...]: in those ways too. A clean one gives that many rows, and no
# warning. READER shows the result.
reads_alike() {
	local way wrong=''
	sample "$1"
	"${READER:-read_trace}" "$1" >clean
	equal "$(($2 + 1))" "$(wc -l <clean)"
	for way in "${WAYS[@]}" "${@:3}"; do
		saved "$way" <"$1" >variant
		"${READER:-read_trace}" variant >got || true
		cmp -s clean got || wrong+="$1, $way: $(diff clean got | head -n 4 || true)"$'\n'
	done
	equal "" "$wrong"
}

# The story has 112 events, and a gap where a ring wrapped.
STORY_ROWS=113

test_intel_hex() { reads_alike ihex $STORY_ROWS lower_case; }
test_s_records() { reads_alike srec $STORY_ROWS lower_case; }
test_xxd() { reads_alike xxd $STORY_ROWS upper_case; }
test_plain_hex() { reads_alike plain_hex $STORY_ROWS upper_case; }
test_od() { reads_alike od $STORY_ROWS; }
test_hexdump() { reads_alike hexdump $STORY_ROWS upper_case; }
test_gdb() { reads_alike gdb $STORY_ROWS upper_case; }
test_qemu() { reads_alike qemu $STORY_ROWS upper_case; }
test_openocd() { reads_alike openocd $STORY_ROWS upper_case; }
test_jlink() { reads_alike jlink $STORY_ROWS lower_case; }
test_uboot() { reads_alike uboot $STORY_ROWS upper_case; }

# In these, names and base64 have a case of their own. Only the words of the form may change theirs.
test_a_stream_in_text() {
	reads_alike text $STORY_ROWS
}

test_ftrace() {
	reads_alike ftrace 18
}

# YAML has its own rule for indenting.
test_xray_yaml() {
	WAYS=("${WAYS[@]/indented/crlf}")
	reads_alike xray 6 's/true/True/' 's/true/TRUE/' 's/kind: [a-z-]+/\U&/; s/KIND/kind/'
}

# It may be one long line, so libyaml gets its bytes, and takes only what YAML allows.
test_xray_yaml_in_braces() {
	WAYS=("${WAYS[@]/@(blank_lines|no_break_spaces|dos_end)/crlf}")
	reads_alike xray_flow 6 G
}

test_branch_stacks() {
	reads_alike branches 3 's/0x[0-9a-f]+/\U&/g' 's/ ffff[0-9a-f]+/\U&/' 's,/(PN|P|M)/,\L&,g'
}

test_utf16_with_no_mark_or_with_damage_is_named() {
	local name
	for name in ftrace branches xray xxd; do
		sample $name
		iconv -f UTF-8 -t UTF-16LE $name >wide
		exits 2 tbuf list wide
		contains "$(cat err)" "UTF-16 with no byte-order mark"
	done
	{ saved utf16_big <ftrace && printf '\xd8\x3d\0a'; } >wide
	exits 2 tbuf list wide
	contains "$(cat err)" "begins as UTF-16, but is damaged"
}

test_each_form_behind_a_long_boot_log() {
	local name
	for name in ftrace branches xray; do
		sample $name
		tbuf list $name --format csv >clean
		{ printf '\0\0' && seq -f '- [ 0.%06g] usb 1-1: new device' 4000 && cat $name; } >log
		tbuf list log --format csv | diff clean -
		gzip <log | tbuf list - --format csv | diff clean -
	done
}

test_a_prompt_after_xrays_document_is_no_loss() {
	sample xray
	tbuf list xray >clean
	{ cat xray && printf '...\n```\nuser@host:~$ \n'; } >pasted
	exits 0 tbuf list pasted
	diff clean out
	equal "" "$(cat err)"
}

test_branch_stacks_with_build_ids() {
	sample branches
	sed -E 's/0x[0-9a-f]+/0e1f09c3:&/g; s/ (ffff[0-9a-f]+)/ 0e1f09c3:\1/' branches >with_ids
	contains "$(cat with_ids)" /0e1f09c3:0x
	equal "$(read_trace branches)" "$(read_trace with_ids | sed 's/0e1f09c3://g')"
}

test_budgets() {
	sample buffer
	READER=read_budgets reads_alike budgets 6 's/^max-[a-z]+/\U&/' 's/^max-/Max-/' 's/^max/--max/'
}

run_tests
