/* Muting single interrupts and objects. shared/mutes.h has the table and its protocol. */
#include "ring.h"

static TB_UNTRACED uint32_t *muted_ids(void)
{
	return TB_MUTED_IDS(tb_ring_of(0));
}

/* Logs the changes that a host or another writer has made. Of racing writers, one does. */
static TB_UNTRACED void log_changes(struct tb_header *header, uint32_t mutes, uintptr_t ctx,
				    uintptr_t ip)
{
	uint32_t pending = tb_mutes_pending(mutes);
	uintptr_t ids[TB_MUTE_SLOTS];

	/* Before the swap, which frees the unmuted slots for other ids. */
	for (size_t slot = 0; slot < TB_MUTE_SLOTS; slot++)
		ids[slot] = (uintptr_t)(tb_arch_load(&muted_ids()[2 * slot]) |
					(uint64_t)tb_arch_load(&muted_ids()[2 * slot + 1]) << 32);
	if (!tb_arch_cas_or_give_up(&TB_MUTES(header), mutes, mutes ^ TB_MUTE_NOTED(pending)))
		return;
	tb_port_publish(header, sizeof(*header));

	for (uint32_t slot = 0; slot < TB_MUTE_SLOTS; slot++)
		if (pending & 1u << slot)
			tb_ring_write_narrow(ctx, ids[slot], 0,
					     TB_KIND(mutes & 1u << slot ? TB_EV_MUTE : TB_EV_UNMUTE,
						     tb_mute_kind(mutes, slot)),
					     ip);
}

TB_UNTRACED bool tb_filter(struct tb_header *header, const struct tb_entry *entry)
{
	uint32_t mutes = tb_arch_load_acquire(&TB_MUTES(header)); /* and so the ids */
	uint32_t type = TB_KIND_TYPE(entry->kind);
	bool is_irq = type == TB_EV_IRQ_ENTER || type == TB_EV_IRQ_EXIT;

	/* The filter's own entries must not enter it again. */
	if (type <= TB_EV_UNMUTE || (tb_arch_load(&header->control) & TB_CONTROL_FROZEN))
		return true;
	if (tb_mutes_pending(mutes)) {
		/*
		 * A probe that mutes may stop the clock as it leaves. The next reading logs that,
		 * and takes less stack here than within the writes below.
		 */
		(void)tb_port_tsc();
		log_changes(header, mutes, (uintptr_t)entry->ctx, (uintptr_t)entry->ip);
	}
	if (tb_state.watch)
		tb_state.watch(entry);

	/* A nested one is logged, or its time and wake-ups would count as the outer one's. */
	if (is_irq ? tb_port_irq_depth() > 1 : type < TB_EV_BLOCK || type > TB_EV_QUEUE_DEPTH)
		return true;
	return !tb_mutes_matching(mutes, muted_ids(), is_irq ? TB_NAME_IRQ : TB_NAME_OBJECT,
				  (uintptr_t)entry->payload[0]);
}

/*
 * `before` is the word that a change replaced. A change that is still pending has told the rings.
 */
static TB_UNTRACED void tell_rings(struct tb_header *header, uint32_t before, uintptr_t ip)
{
	uint32_t control;

	if (!tb_mutes_pending(before)) {
		do
			control = tb_arch_load(&header->control);
		while (!tb_arch_cas(&header->control, control, tb_control_after_muting(control)));
	}
	tb_port_publish(header, sizeof(*header));
	if (!(tb_arch_load(&header->control) & TB_CONTROL_FROZEN))
		log_changes(header, tb_arch_load_acquire(&TB_MUTES(header)), tb_port_context(), ip);
}

TB_ENTRY_POINT int tb_mute_(uint32_t kind, uintptr_t id)
{
	struct tb_header *header = tb_buffer();
	uint32_t mutes, slot;

	if (!header)
		return TB_ERR_NO_BUFFER;
	if (tb_needs_regular_events(header))
		return TB_ERR_UNSUPPORTED;
	tb_state.filter = tb_filter;

	do {
		mutes = tb_arch_load_acquire(&TB_MUTES(header));
		if (tb_mutes_matching(mutes, muted_ids(), kind, id))
			return 0;
		slot = tb_mutes_free_slot(mutes);
		if (slot == TB_MUTE_SLOTS)
			return TB_ERR_NO_ROOM;
	} while (!tb_arch_cas(&TB_MUTES(header), mutes, mutes | TB_MUTE_CLAIMED(1u << slot)));

	/* Relaxed: the next swap releases them. */
	tb_arch_store(&muted_ids()[2 * (size_t)slot], (uint32_t)id);
	tb_arch_store(&muted_ids()[2 * (size_t)slot + 1], (uint32_t)((uint64_t)id >> 32));
	tb_port_publish(tb_ring_of(0), sizeof(struct tb_ring));
	do
		mutes = tb_arch_load(&TB_MUTES(header));
	while (!tb_arch_cas(&TB_MUTES(header), mutes, tb_mutes_with(mutes, slot, kind)));

	tell_rings(header, mutes, TB_CALLER());
	return 0;
}

TB_ENTRY_POINT void tb_unmute_(uint32_t kind, uintptr_t id)
{
	struct tb_header *header = tb_buffer();
	uint32_t mutes, slots;

	if (!header)
		return;
	do {
		mutes = tb_arch_load_acquire(&TB_MUTES(header));
		slots = tb_mutes_matching(mutes, muted_ids(), kind, id);
		if (!slots)
			return;
	} while (!tb_arch_cas(&TB_MUTES(header), mutes, mutes & ~TB_MUTE_WANTED(slots)));

	tell_rings(header, mutes, TB_CALLER());
}
