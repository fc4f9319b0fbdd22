#!/usr/bin/env bash
# With any one step removed, the search finds a run that breaks the promise which rests on it.
# shellcheck source=tests/model/searches.sh
. "$(dirname "$0")/searches.sh"

# These searches end early, so compiling is most of their time.
export OPTIMISE=-O0

test_a_lock_makes_a_writer_wait() { breaks NEVER_WAITS stops LOCK; }
test_waiting_for_room_makes_a_writer_wait() { breaks NEVER_WAITS stops WAIT_FOR_ROOM; }
test_a_retry_must_load_the_head_again() { breaks NEVER_WAITS overwrite STALE_RETRY; }

test_only_the_drain_may_free_slots() { breaks READ_ONLY two_readers LOOKER_FREES; }

test_without_the_seal_a_torn_entry_is_delivered() { breaks NEVER_TORN overwrite NO_SEAL; }
test_a_gap_must_end_a_long_entry() { breaks NEVER_TORN long NO_ABANDON; }

test_without_the_swap_two_writers_share_a_slot() { breaks ONCE_OR_LOST overwrite PLAIN_HEAD; }
test_a_preempted_sequence_must_start_over() { breaks ONCE_OR_LOST owned NO_RESTART; }
test_the_owner_must_be_read_inside_the_sequence() { breaks ONCE_OR_LOST owned OWNER_BEFORE_SEQUENCE; }
test_sharing_a_ring_must_visit_its_cpu() { breaks ONCE_OR_LOST owned NO_VISIT; }
test_a_ring_is_not_shared_until_the_visit() { breaks ONCE_OR_LOST owned NO_LEAVING; }
test_a_mask_alone_lets_an_nmi_share_a_slot() { breaks ONCE_OR_LOST masked MASK_ALONE; }
test_a_masked_swap_must_put_the_nmis_value_back() { breaks ONCE_OR_LOST masked NO_PUT_BACK; }
test_a_second_nmi_may_outdate_what_is_put_back() { breaks ONCE_OR_LOST masked PUT_BACK_ONCE; }
test_a_second_nmi_must_repair_a_stale_word() { breaks ONCE_OR_LOST masked NO_REPAIR; }
test_without_the_number_another_lap_is_delivered() { breaks ONCE_OR_LOST overwrite NO_NUMBER; }
test_a_skipped_slot_must_be_counted() { breaks ONCE_OR_LOST overwrite NO_LOSS_COUNT; }
test_a_drop_must_be_counted() { breaks ONCE_OR_LOST discard NO_DROP_COUNT; }
test_a_drop_must_be_counted_atomically() { breaks ONCE_OR_LOST discard PLAIN_DROP_COUNT; }
test_without_the_note_a_drop_is_told_late() { breaks ONCE_OR_LOST discard NO_NOTE; }
test_drops_must_be_read_before_the_head() { breaks ONCE_OR_LOST discard DROPS_AFTER_HEAD; }
test_drops_must_wait_for_the_backlog() { breaks ONCE_OR_LOST discard DROPS_AT_ONCE; }

test_the_clock_must_be_read_after_the_head() { breaks TIME_FORWARD timed CLOCK_BEFORE_HEAD; }
test_the_clock_must_be_read_before_the_swap() { breaks TIME_FORWARD timed CLOCK_AFTER_SWAP; }

test_a_writer_must_heed_the_tail() { breaks KEEPS_OLDEST discard NO_TAIL; }
test_the_drain_must_copy_before_it_frees() { breaks KEEPS_OLDEST discard EARLY_TAIL; }

test_hiding_by_a_store_destroys_a_newer_entry() { breaks HIDES_THAT_ONE hide HIDE_BY_STORE; }
test_hiding_by_an_or_hides_a_newer_entry() { breaks HIDES_THAT_ONE hide HIDE_BY_OR; }

test_a_search_cut_short_by_depth_is_no_proof() {
	DEPTH=20 search 2 timed
	contains "$(cat out)" "depth too small"
}

test_a_search_cut_short_by_memory_is_no_proof() {
	MEGABYTES=70 search 2 timed
	contains "$(cat out)" "MEMLIM"
}

run_tests
