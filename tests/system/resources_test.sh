#!/usr/bin/env bash
# How `list` shows and pairs allocations, masked sections, levels, and the three kinds of span.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# listed COLUMNS WHERE
listed() {
	tbuf list trace --format csv --columns "$1" --where "$2" | tail -n +2 | paste -sd'|'
}

test_a_free_pairs_with_the_allocation_of_its_heap_and_address() {
	play 2 "1 0 preempt 1" "2 1 preempt 2" "10 0 alloc 7 0x100 8" "20 0 alloc 8 0x100 8" \
		"30 0 alloc 7 0x200 8" "31 0 alloc 7 0 99" "45 1 free 7 0x100" "46 0 free 7 0x200" \
		"47 0 free 8 0x100" "48 0 free 7 0x100"
	equal "35000|16000|27000|" "$(listed duration_ns 'type == free' | tr -d '"')"
	equal '"7 failed, 99 bytes"' "$(listed text 'type == alloc && address == 0')"
}

test_a_lost_free_does_not_shift_the_later_pairs() {
	play 1 "1 0 preempt 1" "10 0 alloc 7 0x100 8" "11 0 lost" "20 0 alloc 7 0x100 8" \
		"23 0 free 7 0x100" "30 0 alloc 7 0x100 8" "34 0 free 7 0x100"
	equal "3000|4000" "$(listed duration_ns 'type == free')"
}

test_spans_of_all_kinds_nest_and_have_labels_though_their_ids_are_equal() {
	play 1 "0 0 name 1" "1 0 preempt 1" "10 0 begin 1" "20 0 object_begin 1" "30 0 function_begin 1" \
		"40 0 object_begin 1" "41 0 object_end 1" "50 0 object_end 1" "62 0 function_end 1" "70 0 end 1"
	equal "o1,1000|o1,30000|f1,32000|s1,60000" "$(listed label,duration_ns 'type == span_end')"
}

test_a_masked_section_has_a_duration_only_if_it_is_exact() {
	play 1 "1 0 preempt 1" "10 0 mask @0x1234" "310 0 unmask" "400 0 mask" "600 0 preempt 2" "610 0 unmask"
	equal '300000,for 300.0 us|,"for at least 210.0 us, begun by 1"' \
		"$(listed duration_ns,text 'type == masked')"
	equal 0x1234 "$(listed ip 'duration_ns > 0')"
}

test_a_stream_carries_them_as_the_buffer_does() {
	local script=("0 0 name 7" "1 0 preempt 1" "2 0 alloc 7 0x100 8 @0x500" "3 0 heap 7 8 64" "4 0 stack 1 40 512"
		"5 0 depth 7 2 4" "6 0 refuse 7" "7 0 mask" "900 0 unmask" "901 0 free 7 0x100")
	local wanted='"o7 0x100, 8 bytes"|o7 uses 8 of 64 bytes|1 has 40 of 512 bytes free|o7 holds 2 of 4|o7|for 893.0 us|o7 0x100'
	play 1 "${script[@]}"
	equal "$wanted" "$(listed text 'type != switch')"
	play_stream 1 "${script[@]}" "902 0 flush"
	equal "$wanted" "$(listed text 'type != switch')"
}

run_tests
