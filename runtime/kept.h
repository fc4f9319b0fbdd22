/* The state that outlives the blocks. The packer calls these in order, while it holds its lock. */
#ifndef TB_KEPT_H
#define TB_KEPT_H

#include "shared/history.h"
#include "shared/kept.h"
#include "state.h"

struct tb_kept_item {
	struct tb_kept_record record;
	uintptr_t id;
	uintptr_t other;
};

struct tb_kept_table {
	struct tb_kept head;
	uintptr_t block_object;
	struct tb_kept_item items[];
};

/* The steps of tb_kept_slot(). They take no entry, so that the packer can keep it in registers. */
void tb_kept_begin_tick(struct tb_kept_table *table, uint32_t kclock, uint64_t tsc);
void tb_kept_end_tick(struct tb_kept_table *table, uint32_t number);
void tb_kept_change(struct tb_kept_table *table, uint32_t kind, uintptr_t first, uintptr_t ctx);
void tb_kept_resume(struct tb_kept_table *table, uint32_t dropped, uint64_t controls);

/* Makes all unknown. */
void tb_kept_forget(struct tb_kept_table *table);

/* `slot` begins an entry, and has just been packed. `kept` is this CPU's room, zeroed at first. */
TB_INLINE void tb_kept_slot(void *kept, const struct tb_entry *slot)
{
	struct tb_kept_table *table = kept;
	uint32_t type = TB_KIND_TYPE(slot->kind);
	uintptr_t first = (uintptr_t)slot->payload[0];
	bool ticks = slot->kclock + 1 != table->head.kclock_after;

	if (ticks)
		tb_kept_begin_tick(table, slot->kclock, slot->tsc);

	if (type > TB_EV_LOCK_RELEASE) {
		if (first == table->block_object && type <= TB_EV_IPC_RECEIVE)
			table->head.block_reason = 0;
	} else if (type == TB_EV_RESUME) {
		tb_kept_resume(table, (uint32_t)first, slot->payload[1]);
	} else if (type - TB_EV_IRQ_ENTER > TB_EV_IRQ_EXIT - TB_EV_IRQ_ENTER) {
		table->head.now_tsc = (uint32_t)slot->tsc;
		tb_kept_change(table, slot->kind, first, (uintptr_t)slot->ctx);
	}

	if (ticks)
		tb_kept_end_tick(table, slot->number);
}

TB_INLINE void tb_kept_loss(void *kept, uint32_t first, uint32_t count, enum tb_loss_cause cause)
{
	(void)first;
	(void)count;
	(void)cause;
	tb_kept_forget(kept);
}

#endif
