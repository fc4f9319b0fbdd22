/* The two replaceable counter readers. A program that sets none links none of this. */
#include "ring.h"
#include "shared/counter_jump.h"
#include "text.h"

static const struct tb_counter *counters[2];

/* If the head has moved since A, in ring.h, this writer will start over and read again. */
static TB_UNTRACED bool follows_last(unsigned int index, uint32_t set, uint64_t value)
{
	unsigned int cpu = tb_port_cpu();
	struct tb_last_reading_ *last;
	bool follows;

	if (tb_stray(cpu))
		return false;

	last = &tb_ring_of(cpu)->last_reading_[index];
	follows = tb_counter_follows(last, set, (uint32_t)tb_arch_load(TB_HEAD(tb_ring_of(cpu))),
				     value);
	tb_port_publish(last, sizeof(*last));
	return follows;
}

/*
 * Each acquire keeps the next load behind it, and pairs with a release in tb_set_counter(). So a
 * new reader is seen with its fields, and the second load of the set is at least that reader's.
 */
static TB_UNTRACED uint32_t read_counters(uint32_t pmc[2])
{
	uint32_t set = tb_arch_load_acquire(&tb_state.header->counter_set);
	uint32_t flags = 0;

	for (unsigned int i = 0; i < 2; i++) {
		const struct tb_counter *counter = tb_arch_load_acquire(&counters[i]);
		int64_t value = counter ? counter->read(counter->argument) : -1;

		if (value < 0)
			continue;
		pmc[i] = (uint32_t)value;
		if (follows_last(i, set, (uint64_t)value))
			flags |= TB_ENTRY_PMC(i);
	}

	/* A reading taken while the readers changed belongs to neither set. */
	if (set != tb_arch_load_acquire(&tb_state.header->counter_set))
		flags = pmc[0] = pmc[1] = 0;
	return flags | (set << TB_ENTRY_COUNTER_SET_SHIFT & TB_ENTRY_COUNTER_SET);
}

TB_ENTRY_POINT int tb_set_counter(unsigned int index, const struct tb_counter *counter)
{
	struct tb_header *header = tb_buffer();
	uint64_t words[1 + TB_NAME_WORDS];
	uint32_t length;
	int error;

	if (index > 1 || (counter && (!counter->read || !counter->name || !counter->name[0])))
		return TB_ERR_ARGUMENT;
	if (!header)
		return TB_ERR_NO_BUFFER;
	error = counter && counter->open ? counter->open(counter->argument) : 0;
	if (error)
		return error;

	/* The other reader was set for an earlier buffer. */
	if (!tb_state.read_counters)
		tb_arch_store(&counters[1 - index], NULL);

	/* No reader in between, so that no entry has one set's number and the other's reading. */
	tb_arch_store_release(&counters[index], NULL);
	tb_count(&header->counter_set, 1);
	tb_arch_store_release(&counters[index], counter);
	tb_arch_store_release(&tb_state.read_counters, read_counters);

	words[0] = index;
	length = tb_pack_name(words + 1, counter ? counter->name : NULL);
	for (uint32_t i = 0; i < TB_NAME_BYTES; i++)
		header->counter_name[index][i] = counter && i < length ? counter->name[i] : '\0';

	if (counter || counters[1 - index])
		tb_control_change(0, TB_CONTROL_COUNTING, false);
	else
		tb_control_change(TB_CONTROL_COUNTING, 0, false);
	tb_ring_write(TB_EV_COUNTER, words, 1 + TB_NAME_WORDS, TB_CALLER(), NULL);
	return 0;
}
