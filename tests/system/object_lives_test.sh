#!/usr/bin/env bash
# Objects that follow each other at one address, and queues that are reset. Times are in microseconds.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/columns.sh
. "$ROOT/tests/support/columns.sh"
# shellcheck source=tests/support/play.sh
. "$ROOT/tests/support/play.sh"

# holds AT COUNT [CPU]: lock 0x20001000 is taken and released so many times.
holds() {
	local i
	for ((i = 0; i < $2; i++)); do
		printf '%s\n' "$(($1 + 2 * i)) ${3:-0} acquire 0x20001000" "$(($1 + 2 * i + 1)) ${3:-0} release 0x20001000"
	done
}

# lives [FILE]: each lock's name and its count of holds.
lives() {
	tbuf locks "${1:-trace}" --format csv 2>err | columns "name count" | LC_ALL=C sort | paste -sd,
}

# The names in the order of the holds, with repeats left out.
order() {
	tbuf list trace --where "type == lock_acquire" --format csv | columns text | uniq | xargs
}

four_lives() {
	printf '%s\n' "1 0 preempt 1" "2 0 rename 0x20001000 1" "$(holds 10 1)" "19 0 delete 0x20001000" "19 0 $1" \
		"$(holds 20 2)" "29 0 delete 0x20001000" "29 0 $1" "30 0 rename 0x20001000 2" "$(holds 30 3)" "39 0 delete 0x20001000" \
		"39 0 $1" "40 0 rename 0x20001000 1" "$(holds 40 4)"
}

test_each_name_has_its_own_entries_and_row_in_a_buffer_and_a_recording() {
	play 1 "$(four_lives mark)"
	equal "o1 0x20001000 o2 o1" "$(order)"
	equal "0x20001000 2,o1 5,o2 3" "$(lives)"
	tbuf record trace -o kept.tb 2>err
	equal "0x20001000 2,o1 5,o2 3" "$(lives kept.tb)"
}

test_each_name_has_its_own_row_in_a_stream() {
	play_stream 1 "$(four_lives flush)" "50 0 flush"
	equal "0x20001000 2,o1 5,o2 3" "$(lives)"
}

test_an_object_with_no_name_does_not_take_that_of_the_next() {
	local lines=("1 0 preempt 1" "$(holds 10 4)" "19 0 delete 0x20001000" "$(holds 20 1)" "23 0 delete 0x20001000")
	play 1 "${lines[@]}" "30 0 rename 0x20001000 2" "$(holds 30 2)"
	equal "0x20001000 5,o2 2" "$(lives)"
	play_stream 1 "${lines[@]}" "24 0 flush" "30 0 rename 0x20001000 2" "$(holds 30 2)" "50 0 flush"
	equal "0x20001000 5,o2 2" "$(lives)"
}

test_a_name_that_comes_late_still_covers_its_whole_object() {
	play 1 "1 0 preempt 1" "$(holds 10 2)" "18 0 delete 0x3000" "20 0 rename 0x20001000 1" "$(holds 20 1)"
	equal "o1 3" "$(lives)"
}

test_a_deletion_that_was_overwritten_still_ends_its_name() {
	local marks
	marks=$(seq -f '%g 0 mark' 100 1200)
	play 1 "1 0 preempt 1" "2 0 rename 0x20001000 1" "19 0 delete 0x20001000" "$marks" "$(holds 2000 2)"
	equal "0x20001000 2" "$(lives)"
	play 1 "1 0 preempt 1" "2 0 rename 0x20001000 1" "19 0 delete 0x20001000" "20 0 rename 0x20001000 2" "$marks" \
		"$(holds 2000 2)" "2010 0 delete 0x20001000" "2020 0 rename 0x20001000 3" "$(holds 2020 1)"
	equal "o2 2,o3 1" "$(lives)"
}

test_an_address_that_is_used_again_after_a_freeze_keeps_its_name() {
	play 1 "1 0 preempt 1" "2 0 rename 0x20001000 1" "$(holds 10 2)" "18 0 crash" "19 0 delete 0x20001000" "20 0 rename 0x20001000 2"
	equal "o1 2" "$(lives)"
}

test_a_name_holds_on_every_cpu_from_the_deletion() {
	play 2 "1 0 preempt 1" "1 1 preempt 2" "2 0 rename 0x20001000 1" "$(holds 10 2 1)" "19 0 delete 0x20001000" \
		"20 0 rename 0x20001000 2" "$(holds 20 3 1)"
	equal "o1 2,o2 3" "$(lives)"
}

test_no_receive_pairs_with_a_message_that_a_reset_threw_away() {
	play 1 "1 0 preempt 1" "5 0 depth 1 0 4" "10 0 send 1 4" "11 0 send 1 8" "20 0 reset 1" "30 0 send 1 4" "37 0 receive 1 4"
	equal "3 1 7000 2 4" "$(tbuf queues trace --format csv | columns "sent received latency_max_ns depth_max capacity")"
}

test_a_waiter_s_message_has_no_false_sender_and_takes_no_room_in_a_full_queue() {
	play 1 "1 0 preempt 1" "5 0 depth 1 0 1" "10 0 send 1 4" "20 0 send_for_waiter 1 8" "22 0 receive 1 8" "30 0 receive 1 4"
	equal "2 2 1" "$(tbuf queues trace --format csv | columns "sent received depth_max")"
	equal "2000 -,20000 1" "$(tbuf queues trace --each --format csv | columns "latency_ns sender" | sort -n | paste -sd,)"
}

test_the_greatest_depth_counts_the_message_that_a_queue_s_first_entry_receives() {
	play 1 "1 0 preempt 1" "10 0 receive 1 4" "11 0 depth 1 2 3"
	equal "3 2" "$(tbuf queues trace --format csv | columns "depth_max depth")"
}

run_tests
