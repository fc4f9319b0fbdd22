# shellcheck shell=bash
# What the tests of function profiles share. Source it after shell.sh.
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"

unset TBUF_MODE TBUF_COUNTERS TBUF_ENTRIES TBUF_BUFFER

# record_calls [ARGUMENT...]: runs tests/system/programs/calls.c into "trace", and sorts what it
# counted itself into "counts".
record_calls() {
	TBUF_BUFFER=trace "$BUILD/tests/system/programs/calls" "$@" | sort >counts
}

# profile "COLUMN..." ARGUMENT...: those columns of `tbuf profile`, which leaves its notes in "err".
profile() {
	tbuf profile --format csv "${@:2}" 2>err | columns "$1"
}

sum() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}
