#!/usr/bin/env bash
# An entry's fields keep their names and types, as babeltrace2 and protoc read them.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

write_trace() {
	TBUF_BUFFER=trace TBUF_ENTRIES=64 "$BUILD/tests/system/programs/fields"
}

test_ctf_has_typed_fields() {
	write_trace
	tbuf export trace --to ctf -o exported
	babeltrace2 exported >events
	contains "$(cat events)" 'addr = 0x7000000, length = 1500, offset = -4, gain = 0.25, label = "packet" }'
	contains "$(cat events)" 'length = 18446744073709551615, offset = 2000, gain = -1e+30'
	contains "$(cat events)" 'cpu = 9000, arg1 = 10, arg2 = -11, state = 12, arg4 = 13, label = "clash" }'
	contains "$(cat events)" 'object = 33554432, state = "lock" }'
}

test_perfetto_has_typed_arguments() {
	write_trace
	tbuf export trace --to perfetto -o exported
	protoc -I "$ROOT/tests/exports" --decode Trace perfetto.proto <exported | tr -s ' \n' ' ' >text
	contains "$(cat text)" '{ pointer_value: 117440512 name: "addr" }'
	contains "$(cat text)" '{ uint_value: 18446744073709551615 name: "length" }'
	contains "$(cat text)" '{ int_value: -4 name: "offset" }'
	contains "$(cat text)" '{ double_value: 0.25 name: "gain" }'
	contains "$(cat text)" '{ string_value: "lock" name: "state" }'
}

run_tests
