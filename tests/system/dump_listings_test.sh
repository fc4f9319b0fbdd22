#!/usr/bin/env bash
# Listings with no addresses, wrapped ones, crash dumps from consoles, UF2, and copies in text mode.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"

export LC_ALL=C

# story [le32|le64|be32|be64]: copies that buffer to the file "buffer", and remembers it.
story() {
	cat "$ROOT/tests/v1/files/story-${1:-le32}.buf" >buffer
	remember buffer
}

refuses() {
	exits 2 tbuf list "$2"
	contains "$(tail -n 1 err)" "$1"
	[ ! -s out ] || fail "it printed: $(cat out)"
}

test_the_fields_samples() {
	needs_data "$FIELD/dump-uf2"
	story
	local file
	for file in "$FIELD"/dump-*; do
		exits 0 tbuf list --format csv "$file"
		diff expected out >&2 || fail "$file lists differently"
	done
}

test_every_mode_of_the_hex_dumpers() {
	local target command
	for target in le32 be64; do
		story $target
		for command in 'xxd -g4' 'xxd -g8' 'xxd -g0' 'xxd -e -g8' 'xxd -c7' 'xxd -i' 'xxd -b' \
			'xxd -d' 'od -An -v -tx1' 'od -An -v -tx4' 'od -tu1' 'od -td4' 'hexdump -d' \
			'objdump -s -b binary' base64 'base64 -w0' 'base64 -w70'; do
			$command buffer >text
			lists_alike text
		done
	done
}

test_arrays_and_string_literals() {
	story
	od -An -v -tu1 buffer | xargs | sed 's/ /, /g; s/.*/[&]/' >text
	lists_alike text
	od -An -v -tx4 buffer | xargs | sed -E 's/\b0*([0-9a-f]+)/0x\1/g' >text
	lists_alike text
	od -An -v -tx1 buffer | sed -E 's/ (..)/\1;/g' >text
	lists_alike text
	xxd -p -c 15 buffer | sed 's/../&:/g' >text
	lists_alike text
	xxd -p buffer | sed 's/../\\x&/g; s/\\x54/T/g; s/\\x0a/\\n/g; s/\\x5c/\\\\/g'"; s/.*/b'&'/" >text
	lists_alike text
}

test_what_a_printf_or_a_table_makes() {
	local target
	for target in le32 be64; do
		story $target
		od -An -v -tx1 -w1 buffer | awk '{ printf "buf[%d] = 0x%s\n", NR - 1, $1 }' >text
		lists_alike text
		od -An -v -tx1 buffer | sed -E 's/ (..)/0\1h, /g' >text
		lists_alike text
		xxd -g4 -c4 buffer | sed -E 's/(.*): (.{8}).*/0x\1 -> 0x\2/' >text
		lists_alike text
		xxd -g4 buffer | cut -c-45 | sed -E 's/:? |$/|/g' >text
		lists_alike text
		xxd -g4 buffer | cut -c-45 | sed -E 's/(\w{4})(\w{4})/\1_\2/g' >text
		lists_alike text
	done
}

test_listings_whose_rows_are_easily_misplaced() {
	local target
	for target in le32 be64; do
		story $target
		od -tx1 -c buffer >text
		lists_alike text
		hexdump -C buffer | grep -n . >text
		lists_alike text
		od -An -v -tx4 -w32 buffer | awk '{ printf "%04x:%s\n", (57312 + NR * 32) % 65536, $0 }' >text
		lists_alike text
	done
}

test_rows_that_lost_their_line_breaks() {
	local target
	for target in le32 be64; do
		story $target
		xxd -g1 buffer | tr '\n' ' ' >text
		lists_alike text
		xxd -a buffer | tr '\n' ' ' >text
		lists_alike text
		xxd -e buffer | sed -E 's/(.*): (.{35}).*/0x\1 <trace+16>: \2\\n/' | tr -d '\n' >text
		lists_alike text
	done
}

test_addresses_that_are_hashed_or_count_words_are_ignored() {
	story
	od -An -v -tx1 buffer | awk '{ printf "[ 1.5] %016x:%s\n", NR * 40503 % 65537, $0 }' >text
	lists_alike text
	od -An -v -tx2 buffer | awk '{ printf "0x%06x:%s\n", NR * 8, $0 }' >text
	lists_alike text
}

test_offsets_with_no_padding_and_no_mark() {
	story
	local format
	for format in %x %d; do
		od -An -v -tx1 buffer | awk -v format=$format '{ printf format "%s\n", NR * 16 - 16, $0 }' >text
		lists_alike text
	done
}

test_a_line_of_any_length() {
	story
	{ noise 70000 && cat buffer; } >image
	local command
	for command in 'xxd -p' base64 'od -An -v -tx4'; do
		{ echo '$ read' && $command image | tr -d '\n' && printf '\r\n$ '; } >text
		lists_alike text
	done
	iconv -t UTF-16 text >wide
	lists_alike wide
}

test_lines_wrapped_by_a_terminal_or_a_mailer() {
	story
	xxd -g1 buffer >marked
	od -Ax -tx4 -w32 buffer >unmarked
	od -An -v -tx1 buffer | tr -d '\n' >one_line
	xxd -p -c 32 buffer | sed 's/^/[00:00:01.000,000] <err> coredump: #CD:/' >logged
	local file
	for file in marked unmarked one_line logged; do
		fold -w 53 $file >text
		lists_alike text
		fold -s -w 66 $file >text
		lists_alike text
	done
}

# Both consoles begin a new line for each block of memory, so short lines lie between full ones.
test_crash_dumps_from_consoles() {
	story le64
	noise 13 >tag
	noise 100 >stack
	{
		printf 'E: r0/a1:  0x00000000  r1/a2:  0x20000010\nE: #CD:BEGIN#\n'
		for block in tag stack tag buffer tag stack; do
			xxd -p -c 32 $block | sed 's/^/E: #CD:/; 100a I: sensor ready'
		done
		echo 'E: #CD:END#'
	} >text
	lists_alike text

	split -b 1000 buffer part
	{
		echo 'Backtrace: 0x400d1234:0x3ffb5678 0x400d4321:0x3ffb8765'
		echo '================= CORE DUMP START ================='
		for block in tag part* stack; do base64 -w 64 "$block"; done
		echo '================= CORE DUMP END ==================='
	} >text
	lists_alike text
	taken_for "base64 dump" text
	sed 's/.*/[12:00:01.500] & OK/' text >stamped
	lists_alike stamped
}

test_another_listing_in_the_log_hides_nothing() {
	story
	{ noise 30000 | xxd && xxd -p buffer; } >text
	lists_alike text
}

uf2() {
	xxd -p -c 256 | awk '{
		printf "5546320a57515d9e0000000000%02x002000010000%024d%s%0440d306fb10a\n", NR, 0, $0, 0
	}' | xxd -r -p
}

test_uf2() {
	story
	uf2 <buffer >blocks
	lists_alike blocks
	contains "$(tbuf info blocks)" "0x20000100"
	head -c -600 blocks >short
	exits 0 tbuf list short
	contains "$(cat err)" "the UF2 block at byte $((56 * 512)) is damaged or cut short"
	noise 2560 | uf2 >blocks
	refuses "no trace buffer in this UF2 file" blocks
}

test_a_copy_in_text_mode_is_undone_or_named() {
	local target edit
	for target in le32 be64; do
		story $target
		for edit in 's/\n/\r\n/g' 's/(?<!\r)\n/\r\n/g'; do
			perl -0777 -pe "$edit" buffer >copy
			exits 0 tbuf list --format csv copy
			diff expected out
			contains "$(cat err)" "text mode"
		done
		iconv -f latin1 -t UTF-8 buffer >copy
		refuses "text mode" copy
		tr '\n' '\r' <buffer >copy
		refuses "text mode" copy
	done

	story
	perl -0777 -pe 's/\r\n/\n/g' buffer >copy
	exits 0 tbuf list --format csv copy
	diff expected out
	printf '\r\n' | overwrite buffer 200
	perl -0777 -pe 's/\r\n/\n/g' buffer >copy
	refuses "copy it again in binary mode" copy
}

test_a_listing_that_is_partly_understood_gives_no_rows() {
	story
	od -An -tx1 buffer >text
	refuses "most of its entries fail their seals" text
	xxd -p buffer | sed 30d >text
	refuses "rows are missing or damaged" text
	xxd -p buffer | sed '215d; 250,$d' >text
	refuses "most of its entries fail their seals" text
	xxd -g1 buffer | sed '20~2s/ [0-9a-f][0-9a-f] / ?? /' >text
	refuses "most of its entries fail their seals" text
	od -An -v -tx1 buffer | sed 's, ,/,g' >text
	refuses "line 1 has a buffer's magic number" text
}

test_a_late_missing_row_without_addresses_is_explained() {
	story
	xxd -p buffer | sed 470d >text
	exits 0 tbuf list text
	contains "$(cat err)" "the rows have no addresses"
}

test_a_log_with_no_dump_is_not_called_one() {
	{ cat "$ROOT/LICENSE" && noise 64 | xxd; } >log
	refuses "no trace buffer in this text: " log
	contains "$(cat err)" "nor a listing in hex or base64"
}

run_tests
