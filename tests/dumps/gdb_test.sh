#!/usr/bin/env bash
# What gdb saves and prints of a buffer.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"

HANG_SECONDS=120
USUAL_FILTER=0x33
SHARED_FILES_TOO=0x3b

debug() {
	timeout $HANG_SECONDS gdb-multiarch -nx -batch -iex 'set debuginfod enabled off' "$@"
}

# at_the_crash PROGRAM GDB_OPTION...: runs it, and acts once it has frozen its buffer.
at_the_crash() {
	timeout $HANG_SECONDS gdb -nx -batch -iex 'set debuginfod enabled off' \
		-x "$ROOT/scripts/tbuf.gdb" -ex 'break main' -ex run -ex 'tbuf-dump early' \
		-ex 'break crashed' -ex continue -ex finish "${@:2}" --args "$1" buffer >gdb.log 2>&1 || fail "$(cat gdb.log)"
	remember buffer
}

test_gcore_and_tbuf_dump_of_a_process() {
	echo $SHARED_FILES_TOO >/proc/self/coredump_filter
	at_the_crash "$PROGRAMS/dump_buffer" -ex 'gcore core' \
		-ex 'tbuf-dump saved' -ex 'tbuf-dump wrong &main'
	lists_alike core
	taken_for "ELF core" core
	lists_alike saved
	equal 600 "$(stat -c %a saved)"
	cmp saved <(head -c "$(ring_at buffer 2)" buffer)
	contains "$(cat gdb.log)" "there is no buffer at"
	contains "$(cat gdb.log)" "no buffer is in use"
	[[ ! -e wrong && ! -e early ]] || fail "it saved what is not a buffer"
}

test_a_core_without_its_buffer_leads_to_the_file_while_that_is_the_same() {
	echo $USUAL_FILTER >/proc/self/coredump_filter
	at_the_crash "$PROGRAMS/dump_buffer" -ex 'gcore core'
	exits 0 tbuf list --format csv core
	diff expected out
	contains "$(cat err)" "/buffer, which it had mapped"

	"$PROGRAMS/dump_buffer" buffer
	exits 2 tbuf list core
	contains "$(cat err)" "/buffer now holds another process's buffer"
}

test_tbuf_dump_needs_no_debugging_information() {
	strip --strip-debug -o program "$PROGRAMS/dump_buffer"
	at_the_crash ./program -ex 'tbuf-dump saved'
	lists_alike saved
}

test_examine_in_each_size_and_byte_order() {
	make_buffer
	"$PROGRAMS/dump_swap" <buffer >big

	local order size letter bytes commands
	bytes=$(wc -c <buffer)
	for order in L:buffer B:big; do
		printf '.data\ntrace: .incbin "%s"\n.type trace, %%object\n.size trace, . - trace\n' \
			"${order:2}" | arm-none-eabi-as "-E${order:0:1}" -o image.o
		arm-none-eabi-ld "-E${order:0:1}" -Tdata=0x20000000 -e 0 image.o -o image
		commands=()
		for size in b1 h2 w4 g8; do
			letter=${size:0:1}
			commands+=(-ex "pipe x/$((bytes / ${size:1}))x$letter 0x20000000 | cat >$letter")
		done
		debug "${commands[@]}" image
		grep -q '^0x20000010 <trace+16>:' w
		for letter in b h w g; do
			lists_alike $letter
		done
		expand b >spaced
		lists_alike spaced
	done
}

run_tests
