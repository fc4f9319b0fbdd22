#!/usr/bin/env bash
# Finding the buffer in an image, and what is said when there is none, or several.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/dump.sh
. "$ROOT/tests/support/dump.sh"

# The finder reads 128 KiB at a time, so these put the magic across two reads.
test_the_buffer_is_found_at_any_offset() {
	make_buffer
	noise 131073 >filler
	"$PROGRAMS/dump_swap" <buffer >swapped
	local offset
	for offset in 1 124 125 128 4099 131064 131065 131068 131071 131072; do
		{ head -c $offset filler && cat swapped filler; } >image
		lists_alike image
		{ head -c $offset filler && cat buffer filler; } >image
		lists_alike image
	done
	taken_for "memory image" image
	taken_for 0x20000 image
}

test_a_buffer_beyond_4_gib_is_found() {
	make_buffer
	overwrite image $(((5 << 30) + 64)) <buffer
	lists_alike image
}

test_a_bare_magic_a_stale_header_and_mirrors_are_seen_through() {
	make_buffer
	"$PROGRAMS/dump_buffer" older
	noise "$(wc -c <older)" | overwrite older 256
	local order
	{ head -c 8 buffer && noise 500; } >bare
	for order in 'bare older buffer buffer' 'older bare buffer buffer' 'buffer buffer older bare'; do
		# shellcheck disable=SC2086
		{ cat $order && head -c $(($(ring_at buffer 0) + 500)) buffer; } >image
		lists_alike image
	done
	taken_for "mirrors merged" image
}

test_several_buffers_are_listed_and_one_can_be_chosen() {
	make_buffer
	"$PROGRAMS/dump_buffer" second 9
	cat buffer second buffer >image
	exits 2 tbuf list image
	contains "$(cat err)" "holds 2 buffers; choose with --buffer N: 1 at 0x0 (2 CPUs"
	contains "$(cat err)" "$(printf '2 at 0x%x' "$(wc -c <buffer)")"

	lists_alike image --buffer 1
	remember second
	lists_alike image --buffer 2
	exits 2 tbuf list image --buffer 3
}

test_an_empty_buffer_gives_way_to_the_one_with_entries() {
	make_buffer
	"$PROGRAMS/scene" fresh empty
	cat empty buffer >image
	exits 0 tbuf list image --format csv
	diff expected out
	contains "$(cat err)" "of 2 buffers only number 2 has entries"
	contains "$(tbuf info image --buffer 1)" "0 events"
}

test_part_of_a_buffer_gives_what_is_there() {
	make_buffer
	local end
	end=$(ring_at buffer 1)
	{ noise 64 && head -c "$end" buffer; } >image
	exits 0 tbuf list --format csv image
	contains "$(cat err)" "$(printf '%d bytes of the buffer are missing at 0x%x' \
		$((128 + 32 * 64)) $((64 + end)))"
	equal "$(grep '^[0-9]*,0,' expected)" "$(grep '^[0-9]*,0,' out)"
}

test_halted_in_mid_write_loses_only_that_entry() {
	make_buffer
	{ noise 100 && cat buffer; } >image
	head -c 32 /dev/zero | overwrite image $((100 + $(ring_at buffer 0) + 128 + 5 * 64 + 32))
	exits 0 tbuf list --format csv image
	equal 1 "$(grep -c '^[0-9]*,0,37,' expected)"
	equal "$(grep -v ',lost,\|^[0-9]*,0,37,' expected)" "$(grep -v ,lost, out)"
}

test_a_stale_head_from_behind_the_cache_is_named() {
	make_buffer
	{ noise 100 && cat buffer; } >image
	printf '\x23' | overwrite image $((100 + $(ring_at buffer 0)))
	exits 0 tbuf list --format csv image
	equal "$(grep -v ,lost, expected)" "$(grep -v ,lost, out)"
	contains "$(cat err)" cache
}

test_an_image_can_be_written_but_a_copy_cannot() {
	make_buffer
	{ noise 4096 && cat buffer; } >image
	gzip -k image
	tbuf hide --where 'type == log' image
	equal 0 "$(tbuf list --format csv image | grep -c ,log,)"
	exits 2 tbuf hide --where 'type == log' image.gz
	contains "$(cat err)" "plain file"
}

test_an_image_that_is_still_written_can_be_followed() {
	make_buffer
	local ring=$((4096 + $(ring_at buffer 1)))
	{ noise 4096 && cat buffer; } >whole
	cp whole image
	head -c 8 /dev/zero | overwrite image $ring
	head -c $((32 * 64)) /dev/zero | overwrite image $((ring + 128))

	tbuf list --follow --format csv image >out &
	eventually grep -q 'sample 39' out
	tail -c +$((ring + 129)) whole | overwrite image $((ring + 128))
	dd if=whole bs=1 skip=$ring count=1 status=none | overwrite image $ring
	eventually grep -q 'overrun on uart' out
	kill $!
	wait $!
}

test_info_says_how_things_stood() {
	make_buffer
	xxd buffer >text
	tbuf info text >report
	local line
	for line in 'frozen \(fault, code 3\)' '^after a crash' '^ *0 +2 +logger +0 +- +-$' \
		'^ *1 +3 +motor +1 +7 +uart$' '^ *1 +sensor +waiting +lock +bus ' 'log .* overrun on uart( +main +dump_buffer.c:[0-9]+)?$'; do
		grep -Eq "$line" report || fail "no line is like $line: $(cat report)"
	done
	contains "$(tbuf info --format json text)" '"name":"sensor","state":"waiting","reason":"lock","on":"bus"'
}

refuses() {
	exits 2 tbuf list "${@:2}"
	contains "$(tail -n 1 err)" "$1"
	[ ! -s out ] || fail "it printed: $(cat out)"
}

test_with_no_buffer_it_says_what_it_searched() {
	make_buffer
	{ noise 5000 && head -c 8 /dev/zero; } >image
	refuses "no trace buffer in this memory image: searched 5008 bytes" image
	xxd image >text
	refuses "no trace buffer in this text dump: searched 5008 bytes" text
	objcopy -I binary -O ihex image text
	refuses "no trace buffer in this Intel HEX file: searched 5008 bytes" text
	refuses "no trace buffer in this text" "$ROOT/LICENSE"
	echo "commit 0123456789abcdef0123456789abcdef01234567" >log
	refuses "no trace buffer in this text: " log
	xxd -p image >text
	refuses "no trace buffer in this plain hex dump: searched 5008 bytes" text
	refuses "--elf" "$PROGRAMS/dump_swap"
	{ cat image && head -c 256 buffer && noise "$(wc -c <buffer)"; } >stale
	refuses "at 0x1390 is of no use (a stale header" stale
	: >empty
	refuses "empty" empty
}

test_limits_are_stated() {
	head -c 3M /dev/zero >zeros
	gzip -k zeros
	zstd -q zeros
	refuses "limit of 1000000 bytes" zeros.gz --max-size 1000000
	refuses "limit of 1000000 bytes" zeros.zst --max-size 1000000
	refuses "limit of 1000000 bytes" <(cat zeros) --max-size 1000000
	truncate -s $(((1 << 40) + 1)) huge
	refuses "limit of $((1 << 40)) bytes" huge
	head -c 65M /dev/zero | tr '\0' . >line
	refuses "no trace buffer" line
	contains "$(cat err)" "line 1 is longer than the limit of 64 KiB"
}

test_a_vast_repeat_is_not_read() {
	hexdump -C -n 128 "$ROOT/LICENSE" | sed '$d' >text
	printf '*\n7fffffffffffff00\n' >>text
	refuses "searched $((0x7fffffffffffff00)) bytes" text
}

# An earlier firmware had larger rings, and its header still opens the RAM.
test_an_old_header_that_reaches_past_the_image_hides_nothing() {
	make_buffer
	cat <(head -c 256 large) buffer >image
	[ "$(wc -c <image)" -lt "$(header_word large 48)" ]
	lists_alike image
}

test_a_place_to_look_is_refused_where_it_means_nothing() {
	make_buffer
	gzip -k buffer
	refuses "--scan is for a device or a plain file" buffer.gz --scan 0+1M
	refuses "--scan is for a device or a plain file" - --scan 0+1M <buffer
	refuses "a place in the file and not an address" buffer --offset 0x20000000
}

test_packed_data_over_the_limit_is_told_of_early() {
	noise 100000 | gzip >packed
	refuses "limit of 65536 bytes" packed --max-size 64K
	equal 1 "$(wc -l <err)"

	head -c 64M /dev/zero | gzip -1 >zeros
	refuses "limit of $((8 << 20)) bytes" zeros --max-size 8M
	contains "$(head -n 1 err)" "at that rate it passes the limit"
	exits 2 tbuf list zeros --max-size 128M
	equal 1 "$(wc -l <err)"
}

run_tests
