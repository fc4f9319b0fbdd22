/* Buffers of nonsense under good seals, which no check of a slot can keep from the model. */
#include <string.h>

#include "port/fake.h"
#include "reading.h"
#include "unit.h"

#define ROUNDS 400
#define SLOTS 32u
#define MOST_CPUS 3u

static uint64_t seed;

static uint64_t below(uint64_t limit)
{
	return random_below(&seed, limit);
}

/* Small numbers, which meet each other, and the edges of every width. */
static uint64_t awkward(void)
{
	switch (below(6)) {
	case 0:
		return random_next(&seed) >> below(64);
	case 1:
		return (1ull << below(64)) - below(2);
	case 2:
		return -below(3);
	default:
		return below(4);
	}
}

static uint32_t any_kind(void)
{
	static const uint16_t types[] = {
		TB_EV_RESUME,	     TB_EV_CLOCK_CHANGE, TB_EV_COUNTER,	      TB_EV_SWITCH,
		TB_EV_SWITCH,	     TB_EV_SWITCH,	 TB_EV_READY,	      TB_EV_READY,
		TB_EV_THREAD_CREATE, TB_EV_THREAD_EXIT,	 TB_EV_THREAD_NAME,   TB_EV_IRQ_ENTER,
		TB_EV_IRQ_EXIT,	     TB_EV_BLOCK,	 TB_EV_LOG,	      TB_EV_HANDOFF,
		TB_EV_THREAD_SPACE,  TB_EV_LEND_TIME,	 TB_EV_IPC_CALL,      TB_EV_IPC_CALL_THREAD,
		TB_EV_IPC_DELIVER,   TB_EV_IPC_REPLY,	 TB_EV_SYSCALL_ENTER, TB_EV_SYSCALL_EXIT,
		TB_EV_FAULT_ENTER,   TB_EV_FAULT_EXIT,
	};
	uint32_t flags = below(4) ? 0 : (uint32_t)below(256) << 16;

	return TB_KIND(types[below(COUNT_OF(types))], below(2) ? below(3) : below(32)) | flags;
}

static void fill_ring(uint32_t cpu)
{
	uint64_t first = below(2) ? 0 : awkward() >> 2;
	uint64_t head = first + below(SLOTS + 1);
	struct tb_entry entry = { .tsc = awkward(), .kclock = (uint32_t)awkward() };

	for (uint64_t number = first; number < head; number++) {
		entry.number = (uint32_t)number;
		entry.kind = any_kind();
		entry.tsc += below(8) ? below(1000) : awkward();
		entry.kclock += (uint32_t)(below(8) ? below(2) : awkward());
		entry.ctx = awkward();
		entry.pmc[below(2)] = (uint32_t)awkward();
		entry.payload[0] = awkward();
		entry.payload[1] = awkward();
		entry.seal = tb_seal(tb_buffer()->word_size, fake_ring(cpu)->salt, &entry);
		*fake_slot(cpu, entry.number) = entry;
	}
	fake_ring(cpu)->head.wide = head;
	fake_ring(cpu)->floor[0] = (uint32_t)first;
	fake_ring(cpu)->floor[1] = (uint32_t)(first >> 32);
}

static const char *make_buffer(void)
{
	struct tb_config config = fake_config(1 + (uint32_t)below(MOST_CPUS), SLOTS);
	const char *path;

	config.tsc_bits = below(2) ? 32 * (uint32_t)below(3) : (uint32_t)below(65);
	config.kclock_bits = below(2) ? 32 : (uint32_t)below(33);
	config.tsc_hz = below(2) ? 1000000 : awkward();
	config.kclock_hz = below(2) ? 1000 : (uint32_t)awkward();
	path = fake_start(config);

	for (uint64_t left = below(4); left; left--) {
		fake_at((unsigned int)below(config.cpus), awkward());
		tb_thread_create(below(4), "name", 0);
	}
	for (uint32_t cpu = 0; cpu < config.cpus; cpu++) {
		memset(fake_slot(cpu, 0), 0, SLOTS * sizeof(struct tb_entry));
		fill_ring(cpu);
	}
	return path;
}

static void assert_accounted_for(const struct reading *r)
{
	uint64_t slots[MOST_CPUS] = { 0 };

	for (size_t i = 0; i < r->entries.count; i++)
		slots[r->entries.items[i].cpu] += r->entries.items[i].slots;
	for (const struct tb_gap *gap = r->gaps.items;
	     r->gaps.count && gap < r->gaps.items + r->gaps.count; gap++)
		if (gap->cpu != TB_ALL_CPUS && gap->cause != TB_GAP_DROPPED)
			slots[gap->cpu] += gap->count;
	for (uint32_t cpu = 0; cpu < tb_buffer()->cpus; cpu++)
		assert_int_equal(slots[cpu], fake_ring(cpu)->head.wide);
}

static void assert_within(uint64_t duration_ns, uint64_t whole_ns)
{
	if (duration_ns != TB_UNKNOWN)
		assert_in_range(duration_ns, 0, whole_ns);
}

static void assert_times_in_order(const struct reading *r)
{
	const struct tb_trace_info *info = tb_trace_info(r->trace);
	uint64_t whole_ns = info->last_ns - info->first_ns;

	for (size_t i = 1; i < r->entries.count; i++)
		assert_in_range(r->entries.items[i].time_ns, r->entries.items[i - 1].time_ns,
				TB_UNKNOWN - 1);
	for (size_t i = 0; i < r->switches.count; i++) {
		assert_within(r->switches.items[i].wait_ns, whole_ns);
		assert_within(r->switches.items[i].ready_ns, whole_ns);
		assert_within(r->switches.items[i].run_ns, whole_ns);
		assert_within(r->switches.items[i].irq_ns, r->switches.items[i].run_ns);
	}
	for (size_t i = 0; i < r->irqs.count; i++)
		assert_within(r->irqs.items[i].self_ns, whole_ns);
}

TEST(every_slot_is_accounted_for_and_no_duration_wraps)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		const struct reading *r;

		seed = round;
		r = read_trace(make_buffer());
		assert_accounted_for(r);
		assert_times_in_order(r);
	}
}

RUN_TESTS(cmocka_unit_test(every_slot_is_accounted_for_and_no_duration_wraps))
