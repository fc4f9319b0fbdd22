# shellcheck shell=bash
# What the tests of dumps share. A test sources this after shell.sh.

PROGRAMS=$BUILD/tests/system/programs

# remember SOURCE: its entries are what lists_alike expects from now on.
remember() {
	tbuf list --format csv "$1" >expected 2>expected.err || fail "$(cat expected.err)"
	[ "$(wc -l <expected)" -gt 10 ] || fail "too few entries in $1: $(cat expected)"
}

# Makes the file "buffer", and remembers it. Most of the hosted port's string table is unused, and
# is cut out to keep the dumps small: the header's words at 44 and 48 give its size and its end.
make_buffer() {
	local table=4096 strings rings
	"$PROGRAMS/dump_buffer" large
	strings=$(header_word large 40) rings=$(header_word large 48)
	{
		head -c $((strings + table)) large
		tail -c +$((rings + 1)) large
	} >buffer
	printf '%08x%08x' $table $((strings + table)) | xxd -r -p | od -An -tx4 | xxd -r -p |
		overwrite buffer 44
	remember large
	lists_alike buffer
}

# lists_alike SOURCE [OPTION...]: the same entries, and no other warning.
lists_alike() {
	exits 0 tbuf list --format csv "$@"
	diff expected out >&2 || fail "$* lists differently: $(cat err)"
	diff expected.err err >&2 || fail "$* warns"
}

# taken_for FORM SOURCE
taken_for() {
	contains "$(tbuf info "$2")" "$1"
}

# header_word FILE OFFSET: of a buffer in this machine's byte order.
header_word() {
	echo $(($(od -An -tu4 -j"$2" -N4 "$1")))
}

# ring_at FILE CPU: its offset.
ring_at() {
	echo $(($(header_word "$1" 48) + $2 * (128 + 64 * $(header_word "$1" 28))))
}

# overwrite FILE OFFSET: with standard input.
overwrite() {
	dd of="$1" bs=64K seek="$2" oflag=seek_bytes conv=notrunc status=none
}

# noise BYTES: the same each time, with no pattern that a reader could lean on.
noise() {
	LC_ALL=C awk -v count="$1" 'BEGIN {
		for (x = 1; count-- > 0;) {
			x = x * 16807 % 2147483647
			printf "%c", 1 + int(x / 256) % 255
		}
	}'
}
