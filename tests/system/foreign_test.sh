#!/usr/bin/env bash
# Files of other tools are named, with what to do, and never mistaken for a trace.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

BUFFER=$ROOT/tests/v1/files/story-le32.buf

# A file's first bytes, for printf, and then what its message says.
FORMS=(
	'\x17\x08\x44tracing6\0' 'trace-cmd report'
	'PERFILE2\x68\0' 'perf script'
	'2ELIFREP\0\0' 'perf script'
	'\xc1\x1f\xfc\xc1' CTF
	'\x57\x1d\xd1\x75' CTF
	';\n; Version     SEGGER SystemViewer V3.52\n;\n' SystemView
	'\0\0\0\0\0\0\0\0\0\0\x0a\x05\x18\x0c' SystemView
	'BTXT\xff\xff\xff\xff' TraceX
	'\0FSP\x0e\0' Tracealyzer
	'\1\2\3\4qrst\xf1\xf2\xf3\xf4' Tracealyzer
	'makedumpfile\0\0\0\0\0\0\0\0\0\0\0\1' 'makedumpfile -R'
	'KDUMP   \6\0\0\0' 'makedumpfile -E'
	'capturing trace... done\nTRACE:\nx\x9c' 'atrace -z'
	'H4sIAAAAAAAAA' 'base64 -di'
	'iVRCUkVDDQoBAAAA' 'a recording in base64'
	'\3\0\0\0\3\0\0\0\0\x94\x35\x77\0\0\0\0' 'llvm-xray convert'
)

# is_named FILE WORDS: also when it is compressed and piped.
is_named() {
	exits 2 tbuf list "$1"
	contains "$(cat err)" "$2"
	equal "1 0" "$(wc -l <err) $(wc -c <out)"
	gzip <"$1" | exits 2 tbuf list -
	contains "$(cat err)" "$2"
}

test_each_form_is_named_but_a_buffer_behind_its_magic_opens() {
	local i
	tbuf list "$BUFFER" --format csv >rows
	for ((i = 0; i < ${#FORMS[@]}; i += 2)); do
		{ printf '%b' "${FORMS[i]}" && head -c 300 /dev/zero; } >other
		is_named other "${FORMS[i + 1]}"
		cat other "$BUFFER" | tbuf list - --format csv | diff rows -
	done
}

test_its_own_exports_are_named() {
	tbuf export "$BUFFER" --to perfetto -o trace.pftrace
	is_named trace.pftrace "a Perfetto trace"
	head -c 1000 trace.pftrace >short
	is_named short "a Perfetto trace"
	tbuf export "$BUFFER" --to ctf -o ctf
	is_named ctf/metadata babeltrace2
	exits 2 tbuf list ctf
	contains "$(cat err)" CTF
}

test_an_archive_of_texts_is_not_read_as_one_text() {
	seq -f 'sh-1 [000] 1.%06g: sched_switch: a:1 [120] S ==> b:2 [120]' 2000 >ftrace
	echo ' 0x10/0x20/P/-/-/1 ' >branches
	tar -cf one.tar ftrace branches
	is_named one.tar "tar -xf"
	tar -cf two.tar branches ftrace
	is_named two.tar "tar -xf"
}

test_no_trace_of_several_in_an_archive_is_chosen_silently() {
	local first
	for first in story-le32.buf story-le64.tb; do
		tar -cf both.tar -C "$ROOT/tests/v1/files" $first xray-import.tb
		is_named both.tar "tar -xf"
	done
}

test_a_buffer_that_a_flattened_kdump_has_split_gives_no_rows() {
	local piece
	split -b 1024 "$BUFFER" piece.
	{
		printf 'makedumpfile%4084s' ''
		for piece in piece.*; do
			printf '\0\0\0\0\0\0\4\0\0\0\0\0\0\0\4\0' && cat "$piece"
		done
	} >flat
	is_named flat "flattened kdump"
}

run_tests
