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
	return header->ring_offset == offset + cpus * TB_HISTORY_STRIDE &&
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
TB_INLINE bool pack_loss(unsigned int cpu)
{
	struct tb_packer *packer = &tb_packers[cpu];
	struct tb_ring *ring = tb_ring_of(cpu);
	uint32_t slots = tb_state.mask + 1;
	uint32_t cleared = tb_arch_load(&ring->floor[0]) - packer->next;
	uint32_t waiting = (uint32_t)tb_arch_load_acquire(TB_HEAD(ring)) - packer->next;
	enum tb_loss_cause cause = TB_LOSS_TORN;
	uint32_t count = 1;

	/* A masked swap that an NMI interrupts shows other CPUs an older head for a moment. */
	if (TB_ARCH_NO_ATOMICS && (int32_t)waiting < 0)
		return false;

	if (cleared - 1 < waiting) {
		cause = TB_LOSS_CLEARED;
		count = cleared;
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
	if (TB_PORT_HISTORY.kept_bytes)
		tb_kept_loss(packer->history + 1, packer->next, count, cause);
	tb_arch_store(&packer->next, packer->next + count);
	return true;
}

/* Packs the next slot, or counts it as lost. Returns false if it has to be left for now. */
TB_APART bool pack_any(unsigned int cpu)
{
	struct tb_packer *packer = &tb_packers[cpu];
	struct tb_ring *ring = tb_ring_of(cpu);
	const volatile tb_slot_word *words = (void *)tb_slot_of(ring, packer->next);
	struct tb_entry slot;
	uint32_t seal;

	/* The writer's own code seals the copy anew, which spares the flash a second seal. */
	for (size_t i = sizeof(slot) / sizeof(uint32_t); i--;)
		((tb_slot_word *)(void *)&slot)[i] = words[i];
	seal = slot.seal;
	tb_slot_store(&slot, ring->salt, &slot);
	if (slot.number != packer->next || !TB_KIND_TYPE(slot.kind) ||
	    slot.seal != (seal & ~TB_SEAL_HIDDEN))
		return pack_loss(cpu);

	slot.seal = seal;
	while (!tb_encoder_put(&packer->encoder, &slot))
		if (!open_block(cpu))
			return false;
	if (TB_PORT_HISTORY.kept_bytes && !(slot.kind & TB_ENTRY_CONTINUES))
		tb_kept_slot(packer->history + 1, &slot);
	tb_arch_store(&packer->next, packer->next + 1);
	return true;
}

TB_INLINE uint32_t word_of(const volatile struct tb_entry *slot, enum tb_slot_word word)
{
	return ((const volatile tb_slot_word *)(const volatile void *)slot)[tb_word_place(word)];
}

/*
 * Loads the usual slot: it is whole, not hidden, in the model's context, and has ids of 32 bits and
 * no counter. Words that are almost never otherwise are not loaded, since the seal tests them too.
 */
TB_INLINE bool load_usual(struct tb_entry *slot, const volatile struct tb_entry *in_ring,
			  const struct tb_block_model *model, uint32_t number, uint32_t salt)
{
	uint32_t unusual = word_of(in_ring, TB_WORD_SECOND_HIGH);

	slot->number = number;
	slot->kind = in_ring->kind;
	unusual |= slot->kind & (TB_EV_USER | TB_EV_LOG | TB_ENTRY_CONTINUES | TB_ENTRY_PMC(0) |
				 TB_ENTRY_PMC(1));
	if (sizeof(uintptr_t) > sizeof(uint32_t))
		unusual |= word_of(in_ring, TB_WORD_IP_HIGH) | word_of(in_ring, TB_WORD_CTX_HIGH) |
			   word_of(in_ring, TB_WORD_FIRST_HIGH);
	if (unusual)
		return false;

	slot->tsc = word_of(in_ring, TB_WORD_TSC) | (uint64_t)model->tsc_high << 32;
	slot->ip = word_of(in_ring, TB_WORD_IP);
	slot->ctx = model->ctx;
	slot->pmc[0] = 0;
	slot->pmc[1] = 0;
	slot->payload[0] = word_of(in_ring, TB_WORD_FIRST);
	slot->payload[1] = word_of(in_ring, TB_WORD_SECOND);
	slot->kclock = in_ring->kclock;
	slot->seal = tb_own_seal(salt, slot);
	return slot->seal == in_ring->seal;
}

/* Appends a record's first byte and its step, unless that needs more than three bytes. */
TB_INLINE bool put_step(uint8_t *records, uint32_t *fill, uint32_t first, uint32_t step)
{
	uint8_t *record = records + *fill;
	uint32_t low = step << TB_STEP_SHIFT;

	record[0] = (uint8_t)first;
	*fill += 3;
	if (tb_unlikely(step >> TB_STEP_BITS)) {
		if (step >> (TB_STEP_BITS + 7))
			return false;
		low |= TB_STEP_LONG;
		record[3] = (uint8_t)(step >> TB_STEP_BITS);
		*fill += 1;
	}
	record[1] = (uint8_t)low;
	record[2] = (uint8_t)(low >> 8);
	return true;
}

/*
 * What tb_encoder_put() does with a usual slot, in a quarter of the time. Returns false, with the
 * block and the model as they were, unless the slot has a site, a step of up to three bytes, and at
 * most a tick or a correction of the second word.
 */
TB_INLINE bool put_usual(struct tb_encoder *e, const struct tb_entry *slot)
{
	struct tb_block_model *model = &e->model;
	uint32_t first =
		tb_site_find(e, slot->kind, (uint32_t)slot->ip, (uint32_t)slot->payload[0]);
	uint32_t more, fill;
	uint8_t *records;

	if (first == TB_NO_SITE)
		return false;

	more = (uint32_t)slot->payload[1] - tb_guess_second(model, &e->sites[first]);
	if (tb_unlikely(slot->kclock != model->kclock)) {
		if (more || slot->kclock != model->kclock + 1)
			return false;
		first |= TB_FORM_MASKED;
		more = TB_WRONG_TICK;
	} else if (more) {
		first |= TB_FORM_SECOND;
		more = tb_fold(more);
	}

	records = tb_encoder_records(e);
	fill = e->fill;
	if (!put_step(records, &fill, first, (uint32_t)slot->tsc - model->tsc))
		return false;
	if (more) {
		for (; tb_unlikely(more >> 7); more >>= 7) {
			records[fill++] = (uint8_t)(more | 0x80);
			if (fill == e->room)
				return false;
		}
		records[fill++] = (uint8_t)more;
	}
	tb_encoder_commit(e, fill, slot->seal);

	model->tsc = (uint32_t)slot->tsc;
	model->kclock = slot->kclock;
	if (tb_is_switch(slot->kind)) {
		model->ctx = (uint32_t)slot->payload[0];
		model->priority = (uint32_t)slot->payload[1] >> 16;
	}
	return true;
}

/*
 * Packs the next slot if it continues an entry with one small word, as an allocation's size is.
 * The seal tests that all else is 0.
 */
TB_APART bool pack_last_word(struct tb_packer *packer, struct tb_ring *ring)
{
	const volatile struct tb_entry *in_ring = tb_slot_of(ring, packer->next);
	struct tb_encoder *e = &packer->encoder;
	struct tb_entry slot;
	uint32_t fill = e->fill;
	uint32_t site;

	slot.kind = in_ring->kind;
	if (!(slot.kind & TB_ENTRY_CONTINUES) || fill >= e->usual_fill)
		return false;

	slot.number = packer->next;
	slot.tsc = word_of(in_ring, TB_WORD_TSC);
	slot.ip = slot.ctx = slot.payload[0] = slot.payload[1] = 0;
	slot.pmc[0] = slot.pmc[1] = 0;
	slot.kclock = e->model.kclock;
	slot.seal = tb_own_seal(ring->salt, &slot);
	if (slot.seal != in_ring->seal)
		return false;

	site = tb_site_find(e, slot.kind, 0, 0);
	if (site == TB_NO_SITE || tb_guess_second(&e->model, &e->sites[site]) ||
	    !put_step(tb_encoder_records(e), &fill, site, (uint32_t)slot.tsc))
		return false;

	tb_encoder_commit(e, fill, slot.seal);
	packer->next++;
	return true;
}

/* Packs usual slots, up to number `end`. */
TB_APART void pack_usual(struct tb_packer *packer, struct tb_ring *ring, uint32_t end)
{
	struct tb_encoder *e = &packer->encoder;
	struct tb_entry slot;

	/* Hidden, so that each member is an offset from it, and not an address to be loaded. */
	__asm__("" : "+r"(e));
	packer = (struct tb_packer *)(void *)e;

	/* That is less than the decoder knows, so no echo will refer to these slots. */
	e->model.shapes = 0;
	while (e->fill < e->usual_fill &&
	       load_usual(&slot, tb_slot_of(ring, packer->next), &e->model, packer->next,
			  ring->salt) &&
	       put_usual(e, &slot)) {
		if (TB_PORT_HISTORY.kept_bytes)
			tb_kept_slot(packer->history + 1, &slot);
		if (++packer->next == end)
			break;
	}
}

/* Whether one interrupt comes again with nothing between, as the tick does on an idle system. */
TB_INLINE bool looks_idle(struct tb_ring *ring, uint32_t number)
{
	const volatile struct tb_entry *slot = tb_slot_of(ring, number);
	const volatile struct tb_entry *later = tb_slot_of(ring, number + 2);

	return tb_is_irq(slot->kind) && slot->kind == later->kind &&
	       word_of(slot, TB_WORD_FIRST) == word_of(later, TB_WORD_FIRST);
}

/* Packs slots up to number `end`, with the lock held. Returns whether it got there. */
TB_INLINE bool pack_slots(unsigned int cpu, uint32_t end)
{
	struct tb_packer *packer = &tb_packers[cpu];
	struct tb_encoder *e = &packer->encoder;
	struct tb_ring *ring = tb_ring_of(cpu);
	bool echoes = looks_idle(ring, packer->next);

	/* A clear has wiped the open block, and the sites that the buckets lead to. */
	if (e->block && tb_arch_load(&e->block->first) != packer->first) {
		e->fill = TB_NO_BLOCK;
		/* Volatile, or the compiler would call memset. */
		for (size_t i = 0; i < sizeof(e->buckets); i++)
			((volatile uint8_t *)e->buckets)[i] = 0;
	}

	while ((int32_t)(end - packer->next) > 0) {
		if (!echoes) {
			pack_usual(packer, ring, end);
			if (packer->next != end && pack_last_word(packer, ring))
				continue;
		}
		if (packer->next != end && !pack_any(cpu))
			return false;
	}
	return true;
}

/*
 * T, in ring.h. The tail never goes back, though tb_clear() may have moved it on. With no atomic
 * instruction a clear can be undone here, and the next packing then passes the cleared slots.
 */
TB_INLINE void free_packed(struct tb_ring *ring, uint32_t next)
{
	uint32_t tail = tb_arch_load(&ring->tail);

	if ((int32_t)(next - tail) <= 0)
		return;
	if (TB_ARCH_NO_ATOMICS)
		tb_arch_store_release(&ring->tail, next);
	else
		(void)tb_arch_cas(&ring->tail, tail, next);
	tb_port_publish(&ring->tail, sizeof(ring->tail));
}

TB_INLINE bool pack_held(unsigned int cpu, uint32_t most)
{
	struct tb_packer *packer = &tb_packers[cpu];
	uintptr_t held = tb_port_hold();
	bool more = false;

	if (tb_arch_try_claim(&packer->busy)) {
		struct tb_history *history = packer->history;
		uint32_t head = (uint32_t)tb_arch_load_acquire(TB_HEAD(tb_ring_of(cpu))); /* R */
		uint32_t end = head - packer->next > most ? packer->next + most : head;

		more = pack_slots(cpu, end) && end != head;
		publish_block(packer);
		tb_arch_store_release(&history->packed, packer->next);
		tb_port_publish(history, sizeof(*history) + TB_PORT_HISTORY.kept_bytes);
		if (discards())
			free_packed(tb_ring_of(cpu), packer->next);
		tb_arch_end_claim(&packer->busy);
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

TB_UNTRACED void tb_pack_if_due(void)
{
	unsigned int cpu = tb_port_cpu();

	if (TB_HISTORY_STRIDE && !tb_stray(cpu) &&
	    (uint32_t)tb_arch_load(TB_HEAD(tb_ring_of(cpu))) -
			    tb_arch_load(&tb_packers[cpu].next) >=
		    TB_PACK_LEAST)
		(void)tb_pack_cpu(cpu);
}

/* Volatile, or the compiler would call memset. */
TB_INLINE void wipe_words(void *start, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
		((volatile tb_slot_word *)start)[i] = 0;
}

/*
 * The sites hold parts of entries. They go first, so that any block which used one is wiped too.
 * The blocks go from the newest back, while the packer takes them from the oldest on. It needs no
 * lock: the packer leaves a block whose first number has changed.
 */
TB_UNTRACED void tb_history_clear(unsigned int cpu)
{
	struct tb_packer *packer = &tb_packers[cpu];
	size_t site_bytes = TB_PORT_HISTORY.site_count * sizeof(struct tb_site);
	uint32_t opened, index;

	if (!TB_HISTORY_STRIDE)
		return;
	wipe_words(tb_history_sites(cpu), site_bytes);
	tb_port_publish(tb_history_sites(cpu), site_bytes);

	opened = tb_arch_load_acquire(&packer->encoder.opened);
	index = tb_arch_load(&packer->newest);
	for (uint32_t left = TB_PORT_HISTORY.block_count;
	     left > tb_arch_load(&packer->encoder.opened) - opened; left--) {
		struct tb_block_head *block = tb_history_block(cpu, index);

		tb_arch_store(&block->first, tb_ring_of(cpu)->floor[0]);
		wipe_words((char *)block + sizeof(block->first),
			   TB_PORT_HISTORY.block_bytes - sizeof(block->first));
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
