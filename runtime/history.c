/* The packer. history.h says when it runs. */
#include "kept.h"
#include "ring.h"

#ifdef TB_PORT_HISTORY

struct tb_packer tb_packers[TB_PORT_PACKERS];

TB_INLINE uint32_t block_after(uint32_t index)
{
	return index < TB_PORT_HISTORY.block_count - 1 ? index + 1 : 0;
}

TB_UNTRACED bool tb_history_fits(const struct tb_header *header, uint32_t cpus, uint32_t names,
				 uint32_t string_bytes)
{
	size_t offset = TB_REGION_BYTES((size_t)0, 0, names, string_bytes);
	const struct tb_history *history = (const void *)((const char *)header + offset);

	if (!TB_HISTORY_STRIDE)
		return !(header->flags & TB_HEADER_HISTORY);
	return cpus <= TB_PORT_PACKERS &&
	       header->ring_offset == offset + cpus * TB_HISTORY_STRIDE &&
	       history->version == TB_HISTORY_VERSION &&
	       history->site_count == TB_PORT_HISTORY.site_count &&
	       history->kept_bytes == TB_PORT_HISTORY.kept_bytes &&
	       history->block_bytes == TB_PORT_HISTORY.block_bytes;
}

TB_UNTRACED void tb_history_start(bool fresh)
{
	char *place = tb_string_table() + tb_state.string_bytes;

	for (uint32_t cpu = 0; TB_HISTORY_STRIDE && cpu < tb_state.cpus; cpu++) {
		struct tb_history *history = (struct tb_history *)(void *)place;
		char *sites = (char *)(history + 1) + TB_PORT_HISTORY.kept_bytes;
		struct tb_packer *packer = &tb_packers[cpu];

		if (fresh) {
			history->version = TB_HISTORY_VERSION;
			history->site_count = (uint16_t)TB_PORT_HISTORY.site_count;
			history->block_bytes = (uint16_t)TB_PORT_HISTORY.block_bytes;
			history->kept_bytes = (uint16_t)TB_PORT_HISTORY.kept_bytes;
			history->block_count = TB_PORT_HISTORY.block_count;
			history->newest = TB_PORT_HISTORY.block_count - 1;
		}

		tb_encoder_start(&packer->encoder, (struct tb_site *)(void *)sites,
				 TB_PORT_HISTORY.site_count, TB_PORT_HISTORY.block_bytes,
				 TB_PORT_HISTORY.block_count);
		packer->encoder.opened = history->opened;
		packer->encoder.site_changes = history->site_changes;
		packer->history = history;
		packer->next = history->packed;
		packer->newest = block_after(history->newest - 1); /* which bounds it */
		packer->busy = 0;
		place += TB_HISTORY_STRIDE;
	}
}

TB_INLINE void publish_block(const struct tb_packer *packer)
{
	if (packer->encoder.block)
		tb_port_publish(packer->encoder.block, TB_PORT_HISTORY.block_bytes);
}

TB_INLINE bool discards(void)
{
	return tb_arch_load(&tb_state.header->control) & TB_CONTROL_DISCARD;
}

/* Goes on in the oldest block. In discard mode it fails until the drain is done with that one. */
TB_APART bool open_block(unsigned int cpu)
{
	struct tb_packer *packer = &tb_packers[cpu];
	struct tb_history *history = packer->history;
	uint32_t index = block_after(packer->newest);
	struct tb_block_head *block = tb_history_block(cpu, index);
	uint32_t end = tb_history_block(cpu, block_after(index))->first;

	if (discards() && block->fill && (int32_t)(end - tb_arch_load_acquire(&history->tail)) > 0)
		return false;

	publish_block(packer);
	tb_encoder_open(&packer->encoder, block, packer->next, tb_ring_of(cpu)->salt);
	packer->first = packer->next;
	packer->newest = index;
	tb_arch_store_release(&history->newest, index);
	tb_arch_store_release(&history->opened, packer->encoder.opened);
	return true;
}

/*
 * The next slot is not whole. Counts it, and any like it, as lost, unless its writer may still seal
 * it in time. Returns whether it did.
 */
TB_APART bool pack_loss(unsigned int cpu)
{
	struct tb_packer *packer = &tb_packers[cpu];
	struct tb_ring *ring = tb_ring_of(cpu);
	uint32_t slots = tb_state.mask + 1;
	uint64_t floor = tb_ring_floor(ring);
	uint64_t head = tb_ring_head(ring);
	uint32_t waiting = (uint32_t)head - packer->next;
	enum tb_loss_cause cause = TB_LOSS_TORN;
	uint32_t count = 1;

	if (head - floor < waiting) {
		cause = TB_LOSS_CLEARED;
		count = (uint32_t)floor - packer->next;
	} else if (waiting > slots) {
		cause = TB_LOSS_OVERWRITTEN;
		count = waiting - slots;
	} else if (waiting <= slots - slots / 4) {
		return false;
	}

	count = count < TB_MAX_LOSS ? count : TB_MAX_LOSS;
	while (!tb_encoder_lose(&packer->encoder, count, cause))
		if (!open_block(cpu))
			return false;
	tb_kept_loss(packer->history + 1, packer->next, count, cause);
	tb_arch_store(&packer->next, packer->next + count);
	return true;
}

/* Copies the next slot, and says whether the copy is whole. */
TB_INLINE bool load_whole(struct tb_entry *copy, struct tb_ring *ring, uint32_t number)
{
	tb_slot_copy(copy, tb_slot_of(ring, number));
	return copy->number == number && tb_own_sealed(ring->salt, copy);
}

/* Packs up to `most` slots, with the lock held. Returns whether more can be packed now. */
TB_INLINE bool pack_slots(unsigned int cpu, uint32_t most)
{
	struct tb_packer *packer = &tb_packers[cpu];
	struct tb_ring *ring = tb_ring_of(cpu);
	struct tb_entry slot;

	/* A clear has wiped it. */
	if (packer->encoder.block && tb_arch_load(&packer->encoder.block->first) != packer->first)
		packer->encoder.block = NULL;

	for (; packer->next != (uint32_t)tb_arch_load_acquire(TB_HEAD(ring)); most--) { /* R */
		if (!most)
			return true;
		if (!load_whole(&slot, ring, packer->next)) {
			if (!pack_loss(cpu))
				break;
			continue;
		}

		while (!tb_encoder_put(&packer->encoder, &slot))
			if (!open_block(cpu))
				return false;
		tb_kept_slot(packer->history + 1, &slot);
		tb_arch_store(&packer->next, packer->next + 1);
	}
	return false;
}

/* T, in ring.h. The tail never goes back, though tb_clear() may have moved it on. */
TB_APART void free_packed(struct tb_ring *ring, uint32_t next)
{
	uint32_t tail = tb_arch_load(&ring->tail);

	if ((int32_t)(next - tail) > 0)
		(void)tb_arch_cas(&ring->tail, tail, next);
	tb_port_publish(&ring->tail, sizeof(ring->tail));
}

TB_INLINE bool pack_held(unsigned int cpu, uint32_t most)
{
	struct tb_packer *packer = &tb_packers[cpu];
	uintptr_t held = tb_port_hold();
	bool more = false;

	if (tb_arch_cas(&packer->busy, 0, 1)) {
		struct tb_history *history = packer->history;

		more = pack_slots(cpu, most);
		publish_block(packer);
		tb_arch_store_release(&history->site_changes, packer->encoder.site_changes);
		tb_arch_store_release(&history->packed, packer->next);
		tb_port_publish(history, sizeof(*history) + TB_PORT_HISTORY.kept_bytes);
		if (discards())
			free_packed(tb_ring_of(cpu), packer->next);
		tb_arch_store_release(&packer->busy, 0);
	}
	tb_port_release(held);
	return more;
}

TB_UNTRACED bool tb_pack_cpu(unsigned int cpu)
{
	uint32_t at_once = TB_PORT_HOLD_MASKS ? 1 : TB_PACK_MOST;

	for (uint32_t done = 0; done < TB_PACK_MOST; done += at_once)
		if (!pack_held(TB_PORT_PACKERS > 1 ? cpu : 0, at_once))
			return false;
	return true;
}

/*
 * From the newest block back, while the packer takes them from the oldest on. It needs no lock: the
 * packer leaves a block whose first number has changed.
 */
TB_UNTRACED void tb_history_clear(unsigned int cpu)
{
	struct tb_packer *packer = &tb_packers[cpu];
	uint32_t opened = tb_arch_load_acquire(&packer->encoder.opened);
	uint32_t index = tb_arch_load(&packer->newest);

	for (uint32_t left = TB_HISTORY_STRIDE ? TB_PORT_HISTORY.block_count : 0;
	     left > tb_arch_load(&packer->encoder.opened) - opened; left--) {
		struct tb_block_head *block = tb_history_block(cpu, index);

		tb_arch_store(&block->first, tb_ring_of(cpu)->floor[0]);
		/* Volatile, or the compiler would call memset. */
		for (size_t i = 1; i < TB_PORT_HISTORY.block_bytes / sizeof(uint32_t); i++)
			((volatile uint32_t *)block)[i] = 0;
		tb_port_publish(block, TB_PORT_HISTORY.block_bytes);
		index = (index ? index : TB_PORT_HISTORY.block_count) - 1;
	}
}

#endif

TB_UNTRACED int tb_pack(void)
{
	unsigned int cpu = tb_port_cpu();

	if (!tb_buffer_in_use() || tb_stray(cpu) || !tb_history_of(cpu))
		return TB_ERR_NO_BUFFER;
	return tb_pack_cpu(cpu);
}
