#!/usr/bin/env bash
# In overwrite mode no state breaks a promise, and each search meets the races that it is there for.
# shellcheck source=tests/model/searches.sh
. "$(dirname "$0")/searches.sh"

test_two_writers_lap_each_other_and_the_reader() {
	holds overwrite lost_race lapped_writer torn_with_right_number overwritten gave_up \
		second_lap all_delivered
}

test_three_writers_run_at_once() {
	holds three_writers lost_race lapped_writer all_delivered
}

test_writers_nest_three_deep() {
	holds nested won_inside_another_write lost_race lapped_writer all_delivered
}

test_an_nmi_may_strike_inside_a_masked_swap() {
	holds masked nmi_before_the_store nmi_after_the_store stale_word put_back_twice all_delivered
}

test_unlocked_swaps_end_before_another_cpu_swaps() {
	holds owned unlocked_swap restarted left_in_mid_swap lost_race all_delivered
}

test_time_runs_forward() {
	holds timed time_passed lost_race lapped_writer
}

test_a_long_entry_is_whole_or_absent() {
	holds long long_entry half_an_entry lapped_writer all_delivered
}

test_hiding_marks_that_entry_and_no_other() {
	holds hide hidden_entry hide_too_late lapped_writer
}

test_the_words_of_a_slot_need_no_order() {
	holds shuffled torn_with_right_number lapped_writer all_delivered
}

test_a_ring_of_four_behaves_like_one_of_two() {
	holds four_slots lapped_writer overwritten second_lap all_delivered
}

run_tests
