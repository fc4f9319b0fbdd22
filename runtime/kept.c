/*
 * Keeps the table of shared/kept.h, by the rules of the reader's model.
 *
 * A record is either right or absent: whatever may hide a change wipes them all, and a thread or a
 * lock that finds no room has none. The one exception is the running thread, whose record stays as
 * it was until it leaves. The entries show which thread that is. With several CPUs the rings are
 * not packed in the order of time, so no record is made.
 */
#include "kept.h"

#include "history.h"

#ifdef TB_PORT_HISTORY

#define KEPT_MAX_HOLDS 0xffu

_Static_assert(offsetof(struct tb_kept_table, items) == TB_KEPT_HEAD_BYTES(sizeof(uintptr_t)) &&
		       sizeof(struct tb_kept_item) == TB_KEPT_RECORD_BYTES(sizeof(uintptr_t)),
	       "the layout that readers know");

/*
 * By a reciprocal, exact for 16 bits: with no optimisation a small core calls a library to divide.
 */
TB_INLINE struct tb_kept_item *items_end(struct tb_kept_table *table)
{
	const uint32_t reciprocal = ((1u << 20) - 1) / sizeof(struct tb_kept_item) + 1;
	uint32_t bytes =
		TB_PORT_HISTORY.kept_bytes - (uint32_t)offsetof(struct tb_kept_table, items);

	return table->items + (bytes * reciprocal >> 20);
}

TB_INLINE uint32_t kind_of(const struct tb_kept_item *item)
{
	return TB_KEPT_KIND(item->record.tag);
}

/* Threads fill the table from its start and locks from its end, so each is found in a few steps. */
TB_INLINE struct tb_kept_item *find_thread(struct tb_kept_table *table, uintptr_t thread)
{
	struct tb_kept_item *item = table->items;

	do
		if (item->id == thread && (item->record.tag & TB_KEPT_CREATED))
			return item;
	while (++item != items_end(table));
	return NULL;
}

TB_APART struct tb_kept_item *find_lock(struct tb_kept_table *table, uintptr_t lock)
{
	for (struct tb_kept_item *item = items_end(table); item-- != table->items;)
		if (item->id == lock && item->record.tag && !(item->record.tag & TB_KEPT_CREATED))
			return item;
	return NULL;
}

/* A free record, or else a released lock's; or NULL. */
TB_APART struct tb_kept_item *find_room(struct tb_kept_table *table, bool from_end)
{
	struct tb_kept_item *best = NULL;

	if (tb_state.cpus > 1)
		return NULL;
	for (struct tb_kept_item *item = table->items; item != items_end(table); item++)
		if (kind_of(item) <= TB_KEPT_RELEASED &&
		    (!best || kind_of(item) < kind_of(best) + from_end))
			best = item;
	return best;
}

/* Into `item`, or with NULL where there is room. The tag is 0 meanwhile, in case of a halt. */
TB_APART void keep(struct tb_kept_table *table, struct tb_kept_item *item, uint32_t tag,
		   uintptr_t id, uintptr_t other)
{
	volatile struct tb_kept_item *place =
		item ? item : find_room(table, !(tag & TB_KEPT_CREATED));
	uint32_t wraps = table->head.now_wraps;
	uint32_t clock = table->head.now_clock;
	uint32_t tsc = table->head.now_tsc;

	if (!place)
		return;

	place->record.tag = 0;
	place->record.wraps = wraps;
	place->record.clock = clock;
	place->record.tsc = tsc;
	place->id = id;
	place->other = other;
	place->record.tag = tag | tb_kept_check(tag, wraps, clock, tsc, id, other);
}

TB_UNTRACED void tb_kept_forget(struct tb_kept_table *table)
{
	for (struct tb_kept_item *item = table->items; item != items_end(table); item++)
		tb_arch_store(&item->record.tag, 0);
	table->head.block_reason = 0;
}

/* Its id may pass to another thread, which must not inherit its locks. */
TB_APART void forget_thread(struct tb_kept_table *table, uintptr_t thread)
{
	for (struct tb_kept_item *item = table->items; item != items_end(table); item++)
		if ((item->record.tag & TB_KEPT_CREATED ? item->id : item->other) == thread)
			item->record.tag = 0;
}

TB_INLINE bool is_kept_ready(const struct tb_kept_item *item)
{
	return item &&
	       (kind_of(item) == TB_KEPT_WOKEN ||
		(kind_of(item) == TB_KEPT_LEFT && TB_KEPT_DETAIL(item->record.tag) < TB_WAIT));
}

TB_INLINE void keep_holds(struct tb_kept_item *item, uint32_t holds)
{
	const struct tb_kept_record *record = &item->record;
	uint32_t tag = TB_KEPT_TAG(TB_KEPT_HELD, holds, 0);

	item->record.tag = tag | tb_kept_check(tag, record->wraps, record->clock, record->tsc,
					       item->id, item->other);
}

/* Of a lock with several holders only the newest is kept, and any other's release forgets it. */
TB_APART void keep_lock(struct tb_kept_table *table, uint32_t kind, uintptr_t lock, uintptr_t ctx)
{
	uint32_t type = TB_KIND_TYPE(kind);
	struct tb_kept_item *item = find_lock(table, lock);
	bool by_thread = type != TB_EV_MUTE && !(kind & TB_ENTRY_IN_IRQ);
	bool own = by_thread && item && kind_of(item) == TB_KEPT_HELD && item->other == ctx;
	uint32_t holds = own ? TB_KEPT_DETAIL(item->record.tag) : 0;

	if (lock == table->block_object)
		table->head.block_reason = 0;

	/* A count that is too low forgets the lock early, and never late. */
	holds += type == TB_EV_LOCK_ACQUIRE ? by_thread && holds < KEPT_MAX_HOLDS : -(uint32_t)own;
	if (own && holds)
		keep_holds(item, holds);
	else if (holds)
		keep(table, item, TB_KEPT_TAG(TB_KEPT_HELD, 1, 0), lock, ctx);
	else if (item)
		item->record.tag = TB_KEPT_RELEASED;
}

/*
 * After two steps of the control word or more, the class of locks may have been off and on again.
 */
TB_UNTRACED void tb_kept_resume(struct tb_kept_table *table, uint32_t dropped, uint64_t controls)
{
	uint32_t changes = tb_control_after_muting((uint32_t)(controls >> 32)) ^ (uint32_t)controls;

	if (dropped != table->head.dropped ||
	    (changes & (TB_CONTROL_MASKINGS | TB_CONTROL_BREAKS | TB_CLASS_LOCK)))
		tb_kept_forget(table);
	table->head.dropped = dropped;
}

TB_APART void keep_seldom(struct tb_kept_table *table, uint32_t kind, uintptr_t thread,
			  uintptr_t ctx)
{
	uint32_t type = TB_KIND_TYPE(kind);
	struct tb_kept_item *item = find_thread(table, thread);

	if (type == TB_EV_CLOCK_CHANGE && !tb_state.header->kclock_hz) {
		tb_kept_forget(table); /* ages would be cycles of two rates */
	} else if (type == TB_EV_MUTE && TB_KIND_DETAIL(kind) == TB_NAME_OBJECT) {
		keep_lock(table, kind, thread, ctx);
	} else if (type == TB_EV_THREAD_EXIT) {
		forget_thread(table, thread);
	} else if (type == TB_EV_THREAD_SUSPEND && is_kept_ready(item)) {
		keep(table, item, TB_KEPT_TAG(TB_KEPT_LEFT, TB_WAIT_SUSPENDED, 0), thread, 0);
	} else if (type == TB_EV_THREAD_CREATE && thread && thread != ctx &&
		   !(item && kind_of(item) == TB_KEPT_WOKEN)) {
		forget_thread(table, thread);
		keep(table, NULL, TB_KEPT_CREATED, thread, 0);
	}
}

TB_UNTRACED void tb_kept_change(struct tb_kept_table *table, uint32_t kind, uintptr_t first,
				uintptr_t ctx)
{
	uint32_t type = TB_KIND_TYPE(kind);
	uint32_t detail = TB_KIND_DETAIL(kind);

	if (tb_is_switch(type)) {
		uint32_t tag = TB_KEPT_TAG(TB_KEPT_LEFT, detail, table->head.block_reason & 0xff);

		table->head.block_reason = 0;
		if (detail == TB_EXITED)
			forget_thread(table, ctx);
		else if (ctx)
			keep(table, find_thread(table, ctx), tag, ctx, table->block_object);
	} else if (type == TB_EV_READY) {
		struct tb_kept_item *item = find_thread(table, first);

		/* Woken before it has left, it may not wait for its object at all. */
		if (first == ctx)
			table->head.block_reason = 0;
		else if (first && !is_kept_ready(item))
			keep(table, item, TB_KEPT_WOKEN, first, 0);
	} else if (type == TB_EV_BLOCK) {
		table->block_object = first;
		table->head.block_reason = kind & TB_ENTRY_IN_IRQ ? 0 : detail;
	} else if (type > TB_EV_BLOCK) {
		keep_lock(table, kind, first, ctx);
	} else {
		keep_seldom(table, kind, first, ctx);
	}
}

TB_UNTRACED void tb_kept_begin_tick(struct tb_kept_table *table, uint32_t kclock, uint64_t tsc)
{
	uint32_t clock = tb_coarse_clock(tb_state.header, kclock, tsc);

	table->head.now_wraps += clock < table->head.now_clock;
	table->head.now_clock = clock;

	/* With no kernel clock this stays 0, so that each entry is a tick. */
	if (tb_state.header->kclock_hz)
		table->head.kclock_after = kclock + 1;
}

TB_UNTRACED void tb_kept_end_tick(struct tb_kept_table *table, uint32_t number)
{
	volatile struct tb_kept *head = &table->head;

	head->number = number;
	head->wraps = head->now_wraps;
	head->clock = head->now_clock;
}

#endif
