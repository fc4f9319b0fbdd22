/* Recordings of made-up traces: what comes back, whole and damaged. */
#include "recording_fixture.h"

TEST(every_field_comes_back)
{
	for (int form = 0; form < FORMS; form++) {
		uint64_t seed = 1;

		start(form);
		for (int round = 0; round < 6; round++) {
			add_random(&seed, random_below(&seed, 6000));
			add_gap(round % CPUS, round + 1);
			if (round % 2)
				end_block();
		}
		finish();

		assert_int_equal(read_back(0), 0);
		assert_int_equal(got.count, made.written.count);
		assert_same(0, 0, got.count);
		assert_false(warned_of("recording"));
		forget();
	}
}

TEST(a_cut_at_any_byte_keeps_every_whole_block)
{
	for (int form = 0; form < FORMS; form++) {
		size_t whole;

		make_small(form);
		whole = made.blocks;
		for (size_t size = made.size; size--;) {
			assert_int_equal(ftruncate(made.fd, size), 0);
			while (whole && made.block_end[whole - 1] > size)
				whole--;
			assert_int_equal(read_back(0), whole ? TB_OK : TB_E_INPUT);
			if (!whole)
				continue;

			assert_true(warned_of("was not closed"));
			assert_same(0, 0, made.items_end[whole - 1]);
			assert_int_equal(got.count, made.items_end[whole - 1] + (whole > 1));
			assert_true(whole == 1 || got.items[got.count - 1].is_gap);
		}
		forget();
	}
}

/* All but the items from `first` to `end` came back, and gaps that count their slots. */
static void assert_lost(size_t first, size_t end)
{
	size_t after = made.written.count - end;
	uint64_t missing[CPUS] = { 0 };

	assert_same(0, 0, first);
	assert_same(got.count - after, end, after);
	for (size_t i = first; i < end; i++)
		missing[made.written.items[i].record.cpu] += made.written.items[i].record.slots;
	for (size_t i = first; i < got.count - after; i++) {
		assert_true(got.items[i].is_gap);
		missing[got.items[i].gap.cpu] -= got.items[i].gap.count;
	}
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		assert_int_equal(missing[cpu], 0);
}

TEST(a_flip_of_any_byte_costs_just_its_block)
{
	for (int form = 0; form < FORMS; form++) {
		size_t block = 0;

		make_small(form);
		for (size_t at = 0; at < made.block_end[made.blocks - 1]; at++) {
			block += at == made.block_end[block];
			flip(at, 1u << at % 8);
			assert_int_equal(read_back(0), 0);
			flip(at, 0);

			assert_true(warned_of("damaged"));
			assert_int_equal(trace_meta(trace)->header.tsc_hz, 123456789);
			if (block && at >= made.block_end[block] - WORD_BYTES)
				assert_int_equal(got.count, made.written.count);
			else
				assert_lost(block ? made.items_end[block - 1] : 0,
					    made.items_end[block]);
		}
		forget();
	}
}

TEST(bytes_dropped_or_inserted_cost_just_their_block)
{
	for (int shift = -200; shift <= 200; shift += 3) {
		size_t at;

		make_small(false);
		at = made.block_end[1] + 210;
		assert_true(write_at(made.fd, made.bytes + at, made.size - at, at + shift));
		assert_int_equal(ftruncate(made.fd, made.size + shift), 0);
		assert_int_equal(read_back(0), 0);
		assert_lost(made.items_end[1], made.items_end[2]);
		forget();
	}
}

TEST(a_lost_gap_is_still_a_gap)
{
	uint64_t seed = 3;

	start(false);
	add_random(&seed, 1);
	end_block();
	add_gap(1, TB_UNKNOWN);
	end_block();
	finish();
	flip(made.block_end[1] + HEAD_BYTES, 1);

	assert_int_equal(read_back(0), 0);
	assert_true(got.count > 1 && got.items[1].is_gap);
	assert_int_equal(got.items[1].gap.count, TB_UNKNOWN);
	forget();
}

TEST(names_and_strings_outlive_the_blocks_that_brought_them)
{
	for (size_t damaged = 1; damaged <= 3; damaged++) {
		uint64_t seed = 4;

		start(false);
		add_thread_event(TB_EV_THREAD_CREATE, 77, "net");
		meta_set_string(&made.meta, 9, 1, "adc %d", SIZE_MAX);
		meta_set_name(&made.meta, TB_NAME_IRQ, 5, "uart", SIZE_MAX);
		for (int block = 0; block < 4; block++) {
			add_random(&seed, 1);
			end_block();
		}
		finish();

		/* After a single lost block they are back at once, without the file's end. */
		if (damaged == 1)
			assert_int_equal(ftruncate(made.fd, made.block_end[2]), 0);
		for (size_t block = 0; block < damaged; block++)
			flip(made.block_end[block], 1);

		assert_int_equal(read_back(0), 0);
		assert_string_equal(tb_trace_thread(trace, 0, 77)->name, "net");
		assert_string_equal(tb_trace_string(trace, 9), "adc %d");
		assert_string_equal(tb_trace_name(trace, TB_NAME_IRQ, 5), "uart");
		forget();
	}
}

TEST(a_thread_created_in_a_lost_block_is_a_new_thread)
{
	start(false);
	add_thread_event(TB_EV_THREAD_CREATE, 77, "net");
	end_block();
	add_thread_event(TB_EV_THREAD_EXIT, 77, "");
	add_thread_event(TB_EV_THREAD_CREATE, 77, "usb");
	end_block();
	finish();
	flip(made.block_end[1], 1);

	assert_int_equal(read_back(0), 0);
	assert_string_equal(tb_trace_thread(trace, 0, 77)->name, "usb");
	assert_string_equal(trace_thread_at(trace, tb_trace_thread(trace, 0, 77)->index - 1)->name,
			    "net");
	forget();
}

TEST(more_names_and_warnings_than_a_block_holds_come_back)
{
	char name[32];

	start(FORMS - 1);
	for (uint32_t id = 0; id < 20000; id++)
		meta_set_name(&made.meta, TB_NAME_OBJECT, id, name, sprintf(name, "lock %u", id));
	meta_warn(&made.meta, "the clock was %s", "odd");
	meta_add_property(&made.meta, "board=%s", "m4");
	add_thread_event(TB_EV_THREAD_CREATE, 77, "net");
	finish();

	assert_int_equal(read_back(0), 0);
	assert_same(0, 0, 1);
	for (uint32_t id = 0; id < 20000; id++) {
		sprintf(name, "lock %u", id);
		assert_string_equal(tb_trace_name(trace, TB_NAME_OBJECT, id), name);
	}
	assert_string_equal(tb_trace_warning(trace, 0), "the clock was odd");
	assert_null(tb_trace_warning(trace, 1));
	assert_string_equal(meta_property(trace_meta(trace), "board"), "m4");
	forget();
}

TEST(a_second_recording_behind_the_first_is_not_joined_to_it)
{
	make_small(false);
	assert_true(write_at(made.fd, made.bytes, made.size, made.size));
	assert_int_equal(read_back(0), 0);
	assert_int_equal(got.count, made.written.count);
	assert_true(warned_of("after it are ignored"));
	forget();
}

TEST(a_block_that_is_still_being_written_is_no_damage)
{
	make_small(false);
	assert_int_equal(ftruncate(made.fd, made.block_end[2] + 100), 0);
	assert_int_equal(flock(made.fd, LOCK_EX), 0);
	assert_int_equal(read_back(0), 0);
	assert_int_equal(got.count, made.items_end[2]);
	assert_false(warned_of("recording"));
	forget();
}

static void reseal(uint64_t offset, const struct block_head *changed)
{
	uint64_t *words = (uint64_t *)(made.bytes + offset);
	struct block_head head = *changed;

	head.body_sum = words_sum(words + HEAD_WORDS, head.stored);
	head_encode(&head, words);
	assert_true(write_at(made.fd, made.bytes, made.size, 0));
}

TEST(a_newer_version_is_named)
{
	struct tb_error error;
	struct block_head head;

	make_small(false);
	assert_true(head_decode(made.bytes, &head));
	head.version = 2;
	reseal(0, &head);
	assert_int_equal(tb_trace_open(made.path, NULL, &trace, &error), TB_E_UNSUPPORTED);
	assert_non_null(strstr(error.message, "version 2"));
	forget();
}

/* "How it grows" in docs/recording-format.md: a block as a later writer might put it first. */
TEST(what_a_later_writer_may_add_is_passed_over)
{
	enum {
		LONGER = HEADER_NOTE_WORDS + 2,
		NOTES = 3 + 1 + LONGER,
	};
	uint64_t block[HEAD_WORDS + NOTES] = { 0 };
	uint64_t *notes = block + HEAD_WORDS;
	struct block_head head;

	make_small(false);
	assert_true(head_decode(made.bytes, &head));
	notes[0] = halves(1000, 2);
	notes[1] = notes[2] = UINT64_MAX;
	notes[3] = halves(NOTE_HEADER, LONGER);
	header_to_words(&(struct tb_header){ .tsc_hz = 42 }, notes + 4);
	notes[NOTES - 3] = 0x100;
	notes[NOTES - 2] = notes[NOTES - 1] = UINT64_MAX;

	head.flags |= 0x8000;
	head.stored = head.notes = NOTES;
	head.body_sum = words_sum(notes, NOTES);
	head_encode(&head, block);
	assert_true(write_at(made.fd, block, sizeof(block), 0));
	assert_true(write_at(made.fd, made.bytes + made.block_end[0], made.size - made.block_end[0],
			     sizeof(block)));
	assert_int_equal(ftruncate(made.fd, sizeof(block) + made.size - made.block_end[0]), 0);

	assert_int_equal(tb_trace_open(made.path, NULL, &trace, NULL), TB_OK);
	assert_int_equal(trace_meta(trace)->header.tsc_hz, 42);
	assert_int_equal(read_back(0), 0);
	assert_int_equal(got.count, made.written.count);
	assert_same(0, 0, got.count);
	assert_null(tb_trace_warning(trace, 0));
	forget();
}

/* The sanitizers are the judge of the rest. */
TEST(nonsense_under_a_good_checksum_spares_the_blocks_before_it)
{
	uint64_t seed = 5;

	for (int round = 0; round < 300; round++) {
		struct block_head head;
		uint64_t *body;

		make_small(round % FORMS);
		assert_true(head_decode(made.bytes + made.block_end[1], &head));
		body = (uint64_t *)(made.bytes + made.block_end[1]) + HEAD_WORDS;
		for (int i = 0; i < 4; i++)
			body[random_below(&seed, head.stored)] ^= some(&seed)
								  << random_below(&seed, 64);
		reseal(made.block_end[1], &head);

		assert_int_equal(read_back(0), 0);
		assert_same(0, 0, made.items_end[1]);
		forget();
	}
}

TEST(hiding_tells_twins_apart_in_any_order)
{
	static const size_t chosen[] = { 9000, 3, 4097, 4096 };
	const uint64_t words[2] = { 0 };
	size_t hidden = 0;

	start(FORMS - 1);
	for (int i = 0; i < 10000; i++)
		add((struct tb_record){ .words = words,
					.word_count = 2,
					.kind = TB_EV_USER,
					.flags = RECORD_IMPORTED,
					.slots = 1 });
	finish();

	assert_int_equal(read_back(TB_OPEN_WRITE), 0);
	for (size_t i = 0; i < COUNT_OF(chosen); i++)
		assert_int_equal(tb_trace_hide(trace, &got.items[chosen[i]].record, true, NULL), 0);
	got.items[0].record.time_ns++;
	assert_int_equal(tb_trace_hide(trace, &got.items[0].record, true, NULL), TB_E_INPUT);

	assert_int_equal(read_back(0), 0);
	for (size_t i = 0; i < got.count; i++)
		hidden += got.items[i].record.flags & TB_RECORD_HIDDEN;
	assert_int_equal(hidden, COUNT_OF(chosen));
	for (size_t i = 0; i < COUNT_OF(chosen); i++)
		assert_true(got.items[chosen[i]].record.flags & TB_RECORD_HIDDEN);
	forget();
}

RUN_TESTS(cmocka_unit_test(every_field_comes_back),
	  cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_block),
	  cmocka_unit_test(a_flip_of_any_byte_costs_just_its_block),
	  cmocka_unit_test(bytes_dropped_or_inserted_cost_just_their_block),
	  cmocka_unit_test(a_lost_gap_is_still_a_gap),
	  cmocka_unit_test(names_and_strings_outlive_the_blocks_that_brought_them),
	  cmocka_unit_test(a_thread_created_in_a_lost_block_is_a_new_thread),
	  cmocka_unit_test(more_names_and_warnings_than_a_block_holds_come_back),
	  cmocka_unit_test(a_second_recording_behind_the_first_is_not_joined_to_it),
	  cmocka_unit_test(a_block_that_is_still_being_written_is_no_damage),
	  cmocka_unit_test(a_newer_version_is_named),
	  cmocka_unit_test(what_a_later_writer_may_add_is_passed_over),
	  cmocka_unit_test(nonsense_under_a_good_checksum_spares_the_blocks_before_it),
	  cmocka_unit_test(hiding_tells_twins_apart_in_any_order))
