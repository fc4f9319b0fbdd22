# shellcheck shell=bash
# What the calls of tests/system/programs/values.c must read as, on any target.

VALUES_SOURCE=$ROOT/tests/system/programs/values.c
VALUES_FLAGS=(-D_GNU_SOURCE -Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror -I"$ROOT/include")
export VALUES_SOURCE VALUES_FLAGS

expected_values() {
	cat <<-'END'
		volts=3.7
		single=3.7
		sum=0.30000000000000004
		long=-0.25
		huge=1e+300
		infinite=-inf
		unsigned=18446744073709551615
		top=9223372036854775808
		least=-9223372036854775808
		word=4294967295
		short=-2
		bits=5
		enum=16
		pointer=16
		event with an id out of range: 7
		event with an id out of range
		event 16383
		1 is a, priority ?
		idle [-32767] preempted -> a:1 [32767]
		a:1 [?] wait -> idle [-1]
		idle [30000] yielded -> a:1 [?]
		a:1 now has priority ?
		2 (wait)
		3 message 0x100000005
		token abcd
		star abcd|ab    |
		edge zzzz .
		xxx then second
		%s 1 a
		bare one and 2, three
		address 0x10 after
		abc placed
	END
}

# reads_right COMMAND...: runs that build of the program. Its buffer, its stream and a recording
# must list alike, and none may hold what lay beyond a precision. The last word is the ELF file.
reads_right() {
	local source
	rm -f buffer recording
	TBUF_BUFFER=buffer TBUF_ENTRIES=64 "$@" >stream
	tbuf record buffer -o recording --elf "${*: -1}"
	for source in buffer stream recording; do
		tbuf list $source --columns text --elf "${*: -1}" >listed
		diff <(expected_values) <(tail -n +2 listed)
	done

	# The text lies in words of eight bytes, in the writer's order, so a leak shows in some part.
	equal 0 "$(cat buffer recording | grep -acE 'SECR|CRET|RCES|TERC|xxxx' || true)"
}
