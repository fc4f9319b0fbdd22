#!/usr/bin/env bash
# A halt at any step of the packer costs only the oldest block, and more once a step is removed.
# shellcheck source=tests/model/searches.sh
. "$(dirname "$0")/searches.sh"

# These searches are short, so compiling is most of their time.
export OPTIMISE=-O0

test_a_halt_at_any_step_costs_only_the_block_that_is_reused() {
	holds history recycled halt_before_the_check site_reused no_site overwritten stalled_writer \
		lock_was_taken
}

test_discard_mode_reuses_only_blocks_that_were_drained() {
	holds history_discard history_full recycled halt_before_the_check
}

test_the_fill_must_be_stored_before_the_check() { breaks KEEPS_HISTORY history CHECK_BEFORE_FILL; }
test_the_check_may_be_one_record_behind() { breaks KEEPS_HISTORY history NO_FALLBACK; }
test_a_site_must_outlive_its_blocks() { breaks KEEPS_HISTORY history REUSE_SITE; }
test_two_packers_at_once_damage_a_block() { breaks KEEPS_HISTORY history NO_LOCK; }
test_what_the_packer_misses_must_be_counted() { breaks KEEPS_HISTORY history NO_LOSS_COUNT; }
test_without_the_seal_a_torn_slot_is_packed() { breaks NEVER_TORN history NO_SEAL; }
test_the_packer_must_heed_the_drain() { breaks KEEPS_OLDEST history_discard NO_TAIL; }

run_tests
