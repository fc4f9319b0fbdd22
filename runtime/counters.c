/* The two replaceable counter readers. A program that sets none links none of this. */
#include "ring.h"
#include "shared/counter_jump.h"
#include "text.h"

static const struct tb_counter *counters[2];

/* If the head has moved since A, in ring.h, this writer will start over and read again. */
TB_INLINE uint32_t read_counter(unsigned int index, uint32_t set, struct tb_ring *ring,
				uint32_t head, uint32_t *reading)
{
	const struct tb_counter *counter = tb_arch_load_acquire(&counters[index]);
	struct tb_last_reading_ *last = &ring->last_reading_[index];
	int64_t value = counter ? counter->read(counter->argument) : -1;
	bool follows;

	*reading = 0;
	if (tb_unlikely(value < 0))
		return 0;

	*reading = (uint32_t)value;
	follows = tb_counter_follows(last, set, head, (uint64_t)value);
	tb_port_publish(last, sizeof(*last));
	return follows ? TB_ENTRY_PMC(index) : 0;
}

/*
 * Each acquire keeps the next load behind it, and pairs with a release in tb_set_counter(). So a
 * new reader is seen with its fields, and the second load of the set is at least that reader's.
 */
TB_INLINE uint32_t read_both(struct tb_ring *ring, uint32_t head, uint32_t pmc[2])
{
	uint32_t set = tb_arch_load_acquire(&tb_state.header->counter_set);
	uint32_t flags = read_counter(0, set, ring, head, &pmc[0]);

	flags |= read_counter(1, set, ring, head, &pmc[1]);

	/* A reading taken while the readers changed belongs to neither set. */
	if (tb_unlikely(set != tb_arch_load_acquire(&tb_state.header->counter_set)))
		flags = pmc[0] = pmc[1] = 0;
	return flags | (set << TB_ENTRY_COUNTER_SET_SHIFT & TB_ENTRY_COUNTER_SET);
}

static TB_UNTRACED uint32_t read_counters(struct tb_ring *ring, uint32_t head, uint32_t pmc[2])
{
	return read_both(ring, head, pmc);
}

static TB_UNTRACED void write_counted(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip,
				      uintptr_t prev)
{
	struct tb_fast_write w;

	if (tb_fast_begin(&w, TB_CONTROL_COUNTING)) {
		uint32_t flags = read_both(w.ring, (uint32_t)w.head, w.entry.pmc);

		if (tb_fast_reserve(&w)) {
			tb_fast_commit(&w, tb_with_irq_flag(kind) | flags, a, b, ip,
				       tb_is_switch(kind) ? prev : tb_port_context());
			return;
		}
	}

	if (tb_is_switch(kind))
		tb_ring_write_in(prev, kind, a, b, ip);
	else
		tb_ring_write_two(kind, a, b, ip);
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
	if (!counter)
		counter = TB_PORT_COUNTER(index);
	error = counter && counter->open ? counter->open(counter->argument) : 0;
	if (error)
		return error;

	/* The other reader was set for an earlier buffer. */
	if (!tb_state.read_counters)
		tb_arch_store(&counters[1 - index], TB_PORT_COUNTER(1 - index));

	/* No reader in between, so that no entry has one set's number and the other's reading. */
	tb_arch_store_release(&counters[index], NULL);
	tb_count(&header->counter_set, 1);
	tb_arch_store_release(&counters[index], counter);
	tb_arch_store_release(&tb_state.read_counters, read_counters);
	if (TB_COUNTED_PATH)
		tb_arch_store_release(&tb_state.write_counted,
				      counter || counters[1 - index] ? write_counted : NULL);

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
