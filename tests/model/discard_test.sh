#!/usr/bin/env bash
# In discard mode no state breaks a promise, and each search meets the races that it is there for.
# shellcheck source=tests/model/searches.sh
. "$(dirname "$0")/searches.sh"

test_discard_mode_counts_each_drop_at_its_place() {
	holds discard drop_in_a_note drop_at_the_end drops_raced lapped_writer all_delivered
}

test_a_writer_finishes_wherever_the_others_have_stopped() {
	holds stops others_stopped lost_race drop_at_the_end
}

test_an_nmi_may_strike_inside_a_masked_count_of_drops() {
	holds masked_discard drops_raced nmi_before_the_store nmi_after_the_store stale_word
}

test_time_runs_forward_in_discard_mode() {
	holds timed_discard time_passed lost_race drop_at_the_end
}

test_a_long_entry_is_whole_or_dropped() {
	holds long_discard long_entry half_an_entry drop_in_a_note drops_raced
}

test_a_second_reader_looks_while_the_drain_frees() {
	holds two_readers overwritten drop_in_a_note all_delivered
}

test_unlocked_swaps_count_every_drop() {
	holds owned_discard unlocked_swap restarted left_in_mid_swap drop_at_the_end
}

run_tests
