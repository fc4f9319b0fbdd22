/* Reading and hiding entries from inside the traced system. */
#include "ring.h"

#define TB_DECODER_SEAL(source, slot) tb_own_seal((source)->salt, slot)
#include "shared/block_decode.h"

TB_UNTRACED void tb_slot_load(struct tb_entry *copy, const volatile struct tb_entry *slot)
{
	tb_slot_copy(copy, slot);
}

TB_UNTRACED int tb_range(unsigned int cpu, uint32_t *first, uint32_t *end)
{
	struct tb_ring *ring;
	uint64_t floor;
	uint64_t head;
	uint64_t held;

	if (!tb_buffer())
		return TB_ERR_NO_BUFFER;
	if (cpu >= tb_state.cpus)
		return TB_ERR_ARGUMENT;

	ring = tb_ring_of(cpu);
	floor = tb_ring_floor(ring);
	head = tb_ring_head(ring);
	held = head - floor > tb_state.mask ? tb_state.mask + 1 : head - floor;
	*first = (uint32_t)(head - held);
	*end = (uint32_t)head;
	return 0;
}

TB_UNTRACED int tb_read(unsigned int cpu, uint32_t number, struct tb_entry *entry)
{
	uint32_t first;
	uint32_t end;
	int error = tb_range(cpu, &first, &end);

	if (error)
		return error;
	if (number - first >= end - first)
		return TB_ERR_NO_ENTRY;

	tb_slot_load(entry, tb_slot_of(tb_ring_of(cpu), number));
	if (entry->number != number || !tb_own_sealed(tb_ring_of(cpu)->salt, entry))
		return TB_ERR_NO_ENTRY;
	return 0;
}

/*
 * The seal names the entry, so the swap fails if another has taken the slot. It needs to be atomic
 * but not ordered: all CPUs agree on the order of the stores to one word.
 */
static TB_UNTRACED int mark_in_ring(unsigned int cpu, uint32_t number, uint32_t hidden)
{
	struct tb_entry entry;
	uint32_t *seal;

	do {
		int error = tb_read(cpu, number, &entry);

		if (error)
			return error;
		seal = &tb_slot_of(tb_ring_of(cpu), number)->seal;
	} while (!tb_arch_cas(seal, entry.seal, (entry.seal & ~TB_SEAL_HIDDEN) | hidden));

	tb_port_publish(seal, sizeof(*seal));
	return 0;
}

#ifdef TB_PORT_HISTORY

static TB_UNTRACED int mark_in_block(unsigned int cpu, struct tb_block_head *block, uint32_t number,
				     uint32_t hidden)
{
	struct tb_block_source source;
	struct tb_decoder decoder;
	enum tb_decoded decoded;
	struct tb_entry slot;
	uint32_t *word, old, value;

	source.head.first = tb_arch_load_acquire(&block->first);
	source.head.fill = tb_arch_load_acquire(&block->fill);
	source.records = (const uint8_t *)(block + 1);
	source.room = tb_packers[cpu].encoder.room;
	source.sites = tb_history_sites(cpu);
	source.site_count = TB_PORT_HISTORY.site_count;
	source.salt = tb_ring_of(cpu)->salt;
	source.word_size = sizeof(uintptr_t);

	tb_decoder_start(&decoder, &source);
	do
		decoded = tb_decoder_next(&decoder, &slot);
	while (decoded < TB_DECODED_END && (int32_t)(decoder.number - number) <= 0);
	if (decoded != TB_DECODED_SLOT || slot.number != number)
		return TB_ERR_NO_ENTRY;
	if (!decoder.flags_at)
		return hidden ? TB_ERR_UNSUPPORTED : 0;

	word = (uint32_t *)(block + 1) + decoder.flags_at / sizeof(*word);
	do {
		uint8_t *flags = (uint8_t *)&value + decoder.flags_at % sizeof(*word);

		value = old = tb_arch_load_acquire(word);
		if (tb_arch_load(&block->first) != source.head.first)
			return TB_ERR_NO_ENTRY;
		*flags = (uint8_t)((*flags & ~TB_STEP_HIDDEN) | (hidden ? TB_STEP_HIDDEN : 0));
	} while (!tb_arch_cas(word, old, value));
	tb_port_publish(word, sizeof(*word));
	return 0;
}

/* The ring comes first, so that a slot which is packed meanwhile takes its mark along. */
static TB_UNTRACED int mark(unsigned int cpu, uint32_t number, uint32_t hidden)
{
	int error = mark_in_ring(cpu, number, hidden);
	struct tb_block_head *nearest = NULL;
	uint32_t least = INT32_MAX;

	if ((error && error != TB_ERR_NO_ENTRY) || !tb_history_of(cpu))
		return error;

	/* A packer that is at this very slot may have read it before the mark. */
	if (tb_arch_load_acquire(&tb_packers[cpu].busy) &&
	    tb_arch_load_acquire(&tb_packers[cpu].next) == number)
		return TB_ERR_NO_ENTRY;
	if ((int32_t)(number - tb_arch_load_acquire(&tb_packers[cpu].next)) >= 0)
		return error;

	for (uint32_t index = 0; index < TB_PORT_HISTORY.block_count; index++) {
		struct tb_block_head *block = tb_history_block(cpu, index);

		if (block->fill && number - block->first < least) {
			least = number - block->first;
			nearest = block;
		}
	}
	if (!nearest)
		return error;

	/* A swap that is not atomic could undo what a packer adds to the same word. */
	if (TB_ARCH_NO_ATOMICS && !tb_arch_try_claim(&tb_packers[cpu].busy))
		return TB_ERR_NO_ENTRY;
	error = mark_in_block(cpu, nearest, number, hidden);
	if (TB_ARCH_NO_ATOMICS)
		tb_arch_end_claim(&tb_packers[cpu].busy);
	return error;
}

#else
#define mark mark_in_ring
#endif

#if TB_ARCH_NO_ATOMICS

/* A swap that is not atomic could undo a writer's seal, so it is made where no writer can run. */
static TB_UNTRACED int mark_safely(unsigned int cpu, uint32_t number, uint32_t hidden)
{
	uintptr_t mask = tb_arch_mask();
	int error = TB_ERR_UNSUPPORTED;

	if (cpu == tb_port_cpu() || cpu >= tb_state.cpus)
		error = mark(cpu, number, hidden);
	tb_arch_unmask(mask);
	return error;
}

#else
#define mark_safely mark
#endif

TB_UNTRACED int tb_hide(unsigned int cpu, uint32_t number)
{
	return mark_safely(cpu, number, TB_SEAL_HIDDEN);
}

TB_UNTRACED int tb_unhide(unsigned int cpu, uint32_t number)
{
	return mark_safely(cpu, number, 0);
}
