#!/usr/bin/env bash
# One buffer lists alike in every form of dump, and damage costs only the damaged part.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"

BASE=$((0x2000ff00))

# words ENDIAN BYTES_A_WORD BYTES_A_ROW ADDRESS_FORMAT <FILE: as a debugger on that target prints.
words() {
	od -An -v --endian="$1" -tx"$2" -w"$3" |
		awk -v at=$BASE -v step="$3" -v format="$4" '{ printf format "%s\n", at, $0; at += step }'
}

openocd_mdw() {
	echo "> mdw 0x2000ff00 4096"
	words "$1" 4 32 '0x%08x:' | sed 's/$/ /'
	printf '\n> '
}

jlink_mem32() {
	echo "J-Link>mem32 2000FF00, 1000"
	words "$1" 4 16 '%08x =' | tr a-f A-F | sed 's/$/ /'
	echo "J-Link>"
}

# The column of text is the worst that it could be: it looks like more values.
uboot_md() {
	echo "=> md 2000ff00 1000"
	words "$1" 4 16 '%08x:' | sed 's/$/  deadbeef 0badf00/'
	echo "=> "
}

test_hex_dumpers() {
	make_buffer
	{ noise 37 && cat buffer; } >image
	local command
	for command in xxd 'xxd -a' 'xxd -u -g1' 'xxd -g1 -c8' 'xxd -g4 -c32' 'hexdump -C' hexdump \
		'hexdump -x' od 'od -b' 'od -x' 'od -Ax -tx1z' 'od -Ad -tx4' 'od -Ax -tx8 -w32'; do
		$command image >text
		lists_alike text
	done
	grep -qx '\*' text
	xxd -e buffer >text
	lists_alike text
	taken_for "text dump" text
}

test_debuggers_listings_in_the_targets_byte_order() {
	make_buffer
	"$PROGRAMS/dump_swap" <buffer >swapped
	lists_alike swapped
	local tool
	for tool in openocd_mdw jlink_mem32 uboot_md; do
		$tool little <buffer >text
		lists_alike text
		$tool big <swapped >text
		lists_alike text
	done
	xxd swapped >text
	lists_alike text
}

test_intel_hex_and_s_records() {
	make_buffer
	local base options
	for base in 0 0x1ff00 0x8000fff0; do
		objcopy -I binary -O ihex --change-addresses $base buffer text
		lists_alike text
		objcopy -I binary -O srec --change-addresses $base buffer text
		lists_alike text
	done
	taken_for "S-record" text
	for options in -motorola '-intel -address-length=3' '-intel -obs=255'; do
		# shellcheck disable=SC2086
		srec_cat buffer -binary -offset 0xff00 -o text $options
		lists_alike text
	done
	taken_for "Intel HEX" text
}

test_what_a_terminal_adds_makes_no_difference() {
	make_buffer
	openocd_mdw little <buffer >mdw
	hexdump -C buffer >canonical
	objcopy -I binary -O ihex buffer hex
	local file edit
	for file in mdw canonical hex; do
		for edit in 's/^/[12:34:56.789] /' 's/^/2026-01-31 12:00:01.5 /' 's/^/1769860801 /' \
			's/^/(gdb) /' 's/ /\xc2\xa0/g' 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/.*/\U&/' 's/.*/\L&/' \
			's/^[^ ]*/\x1b[34m&\x1b[m/' '1i\\x00\xfe boot\nr0: 00000000 00000001'; do
			LC_ALL=C sed "$edit" $file >text
			lists_alike text
		done
		{ printf '\xff\xfe' && sed 's/$/\r/' $file | iconv -t UTF-16LE; } >text
		lists_alike text
	done
}

test_a_blank_line_after_a_star_ends_no_repeat() {
	make_buffer
	local edit
	for edit in 's/$/\n /' 's/$/\t/' 's/.*/[12:00:01] &\n[12:00:01] /'; do
		hexdump -C buffer | sed "$edit" >text
		lists_alike text
	done
}

test_a_templates_label_and_a_close_column_of_text_are_no_damage() {
	make_buffer
	words little 4 16 '0x%08x <board<int, 3>::trace+16>:' <buffer >text
	lists_alike text
	words little 1 16 '%08x:' <buffer | sed 's/$/ |TBUF.... ........|/' >text
	lists_alike text
}

test_compressed_and_piped() {
	make_buffer
	xxd buffer >text
	local file
	for file in buffer text; do
		gzip -c $file >packed
		lists_alike packed
		zstd -qc $file >packed
		lists_alike packed
		gzip -c $file | lists_alike -
		lists_alike - <$file
		lists_alike <(cat $file)
	done
}

test_sparse_hex_with_a_bad_checksum_names_the_line() {
	make_buffer
	noise 64 >vectors
	srec_cat vectors -binary buffer -binary -offset 0x80000000 -o good -intel -obs=32
	lists_alike good

	# Four lines come before the buffer. This one has the first half of CPU 1's first slot.
	local line=$((5 + ($(ring_at buffer 1) + 128) / 32))
	sed -E "${line}s/^(.{9})../\1A5/" good >bad
	exits 0 tbuf list --format csv bad
	contains "$(cat err)" "line $line has a bad checksum"
	equal 1 "$(grep -c ',1,0,switch,' expected)"
	equal 0 "$(grep -c ',1,0,switch,' out)"
	equal "$(grep -vc ,lost, expected)" $(($(grep -vc ,lost, out) + 1))
}

test_a_lost_address_record_overwrites_nothing() {
	make_buffer
	objcopy -I binary -O ihex --change-addresses $BASE buffer good
	sed 's/^:020000042001../:02000004200100/' good >bad
	exits 0 tbuf list --format csv bad
	diff expected out
	contains "$(cat err)" "bad checksum"
}

test_a_missing_line_is_a_hole_in_its_place() {
	make_buffer
	local offset=$(($(ring_at buffer 1) + 128))
	local line=$((2 + offset / 32))
	openocd_mdw little <buffer | sed ${line}d >text
	exits 0 tbuf list --format csv text
	contains "$(cat err)" "$(printf '32 bytes of the buffer are missing at 0x%x, after line %d' \
		$((BASE + offset)) $((line - 1)))"
	equal "$(grep -vc ,lost, expected)" $(($(grep -vc ,lost, out) + 1))
}

test_a_damaged_address_costs_only_its_own_line() {
	make_buffer
	local line=$((2 + ($(ring_at buffer 1) + 128) / 32))
	openocd_mdw little <buffer | sed -E "${line}s/^[^:]*/0x2000ff00/" >text
	exits 0 tbuf list --format csv text
	contains "$(cat err)" "line $line has a damaged address"
	equal "$(grep -vc ,lost, expected)" $(($(grep -vc ,lost, out) + 1))
}

test_of_two_listings_of_one_address_the_later_holds() {
	make_buffer
	{ head -c 20000 /dev/zero | uboot_md little && uboot_md little <buffer; } >text
	lists_alike text
}

test_damage_anywhere_gives_survivors_or_a_refusal() {
	make_buffer
	hexdump -C buffer >canonical
	od buffer >octal
	uboot_md little <buffer >md
	objcopy -I binary -O ihex --change-addresses $BASE buffer hex
	objcopy -I binary -O srec buffer srec
	xxd -p buffer >plain
	gzip -k buffer md
	local file
	for file in buffer buffer.gz canonical octal md md.gz hex srec plain; do
		exits 0 "$PROGRAMS/dump_damage" $file "${DAMAGE_TRIALS:-25}"
		grep -q '^partial [1-9]' out || fail "no damage to $file left some of its entries"
	done
}

test_plain_hex() {
	make_buffer
	{ noise 37 && cat buffer; } >image
	local command
	for command in 'xxd -p' 'xxd -p -u -c 8' 'xxd -p -c 256'; do
		$command image >text
		lists_alike text
	done
	taken_for "plain hex dump" text
	xxd -p image | tr -d '\n' >text
	lists_alike text
	{ echo 'r0: 00000000 00000001' && echo '0000: 01 02' && echo '$ xxd -p image' &&
		xxd -p image && echo '$ exit'; } | sed 's/^/[12:34:56.789] /; s/$/\r/' >text
	lists_alike text
}

test_a_damaged_line_of_plain_hex_moves_nothing() {
	make_buffer
	local line=$((1 + ($(ring_at buffer 1) + 128) / 32)) edit
	for edit in 's/^..//' 's/^.//' 's/^./?/' 's/^/00/'; do
		xxd -p -c 32 buffer | sed "$line$edit" >text
		exits 0 tbuf list --format csv text
		contains "$(cat err)" "line $line is damaged"
		equal "$(grep -v ',lost,\|,1,0,switch,' expected)" "$(grep -v ,lost, out)"
	done
	for edit in 's/^.\{20\}/&\n/' 's/$/[ 1.5] usb: reset/'; do
		xxd -p -c 32 buffer | sed "$line$edit" >text
		lists_alike text
	done
}

test_what_cannot_be_unpacked_is_named() {
	make_buffer
	printf 'BZh11AY&SY' | cat - buffer >packed
	exits 2 tbuf list packed
	contains "$(cat err)" "bzip2 -dc"
	printf 'PK\3\4\24\0' | cat - buffer >packed
	exits 2 tbuf list packed
	contains "$(cat err)" "this is zip data"
	zstd -qc --long=31 < <(cat buffer) >packed
	exits 2 tbuf list packed
	contains "$(cat err)" "--long=31"
	contains "$(cat err)" "none of it can be decompressed"
}

test_a_pipe_that_falls_silent_ends_at_the_timeout() {
	make_buffer
	mkfifo pipe
	exits 2 timeout 120 tbuf list pipe --timeout 1
	contains "$(cat err)" "pipe: nothing came for 1 s"

	exec 3<>pipe
	cat buffer >&3
	exits 0 timeout 120 tbuf list --format csv pipe --timeout 1
	diff expected out
	contains "$(cat err)" "the $(wc -c <buffer) bytes before that are kept"
}

test_a_short_pipe_that_has_ended_is_not_awaited_as_a_stream() {
	make_buffer
	xxd buffer >text
	lists_alike - --follow < <(cat text)
}

run_tests
