/*
 * Triggers that freeze the buffer when a thread has been ready for too long. They see each event
 * just before it is written, muted ones too, so a thread that never runs again still fires one.
 */
#include "ring.h"
#include "shared/cycles_in.h"

enum trigger_phase {
	TRIGGER_NOT_READY, /* or not known to be */
	TRIGGER_RUNNING,
	TRIGGER_READY,
	TRIGGER_FIRED, /* it is still ready, and one delay fires once */
};

struct late_trigger {
	uintptr_t thread; /* 0 if the trigger is free */
	uintptr_t since;
	uintptr_t limit; /* in cycles at `hz` */
	uint32_t hz;	 /* the low half */
	uint32_t limit_us;
	uint32_t events;
	uint32_t phase; /* below the TB_CONTROL_BREAKS at which it began */
};

static struct late_trigger late_triggers[TB_MAX_TRIGGERS];

/* All ones, in as many bits as both the TSC and a machine word have. */
static TB_UNTRACED uintptr_t clock_mask(const struct tb_header *header)
{
	return header->tsc_bits < 8 * sizeof(uintptr_t) ? ((uintptr_t)1 << header->tsc_bits) - 1
							: ~(uintptr_t)0;
}

/* Half a wrap at most, which leaves the other half for an event that finds the limit passed. */
static TB_UNTRACED bool set_limit(struct late_trigger *trigger, const struct tb_header *header,
				  uint32_t limit_us)
{
	uint64_t cycles = tb_cycles_in(limit_us, header->tsc_hz);
	uintptr_t most = clock_mask(header) / 2;

	trigger->limit = cycles < most ? (uintptr_t)cycles : most;
	trigger->hz = (uint32_t)header->tsc_hz;
	return cycles <= most;
}

/* A freeze, a clear or a pause of the scheduler's class may have hidden a switch. */
static TB_UNTRACED uint32_t present_breaks(const struct tb_header *header)
{
	return tb_arch_load(&header->control) & TB_CONTROL_BREAKS;
}

static TB_UNTRACED void check_limit(struct late_trigger *trigger, uint32_t breaks, uintptr_t ctx,
				    uintptr_t ip)
{
	const struct tb_header *header = tb_state.header;
	uintptr_t since = tb_arch_load_acquire(&trigger->since); /* before the clock is read */
	uintptr_t mask = clock_mask(header);
	uint64_t ready = ((uintptr_t)tb_port_tsc() - since) & mask;

	if (trigger->hz != (uint32_t)header->tsc_hz)
		(void)set_limit(trigger, header, trigger->limit_us);

	/* Nearly a whole wrap is a small step back, as from a CPU whose clock is ahead. */
	if (ready <= trigger->limit || ready > mask - mask / 16 ||
	    !tb_arch_cas(&trigger->phase, breaks | TRIGGER_READY, breaks | TRIGGER_FIRED))
		return;
	if (!tb_may_freeze(trigger->events))
		return;

	tb_ring_write_in(ctx, TB_KIND(TB_EV_FREEZE, TB_FREEZE_LATE), trigger->thread,
			 (ready >> 32 ? 0 : ready << 32) | trigger->events, ip);
	tb_begin_freeze(TB_FREEZE_LATE, trigger->limit_us, trigger->events);
}

/* The phase that an event leaves a thread in. */
TB_INLINE uint32_t next_phase(uint32_t phase, uintptr_t thread, uint32_t kind, uintptr_t first,
			      uintptr_t ctx)
{
	uint32_t type = TB_KIND_TYPE(kind);

	if (tb_is_switch(type) && first == thread)
		return TRIGGER_RUNNING;
	if (tb_is_switch(type) && ctx == thread)
		return TB_KIND_DETAIL(kind) <= TB_YIELDED ? TRIGGER_READY : TRIGGER_NOT_READY;
	if (first != thread)
		return phase;
	if (type == TB_EV_READY && phase == TRIGGER_NOT_READY && ctx != thread)
		return TRIGGER_READY;
	if (type == TB_EV_THREAD_SUSPEND || type == TB_EV_THREAD_EXIT)
		return phase == TRIGGER_RUNNING ? phase : TRIGGER_NOT_READY;
	return phase;
}

static TB_UNTRACED void watch_threads(const struct tb_entry *entry)
{
	uintptr_t ctx = (uintptr_t)entry->ctx;
	uint32_t breaks = present_breaks(tb_state.header);

	for (struct late_trigger *trigger = late_triggers;
	     trigger < late_triggers + TB_MAX_TRIGGERS; trigger++) {
		uintptr_t thread = tb_arch_load_acquire(&trigger->thread);
		uint32_t phase, next;

		if (!thread)
			continue;
		phase = tb_arch_load_acquire(&trigger->phase) ^ breaks;
		if (phase > TRIGGER_FIRED)
			phase = TRIGGER_NOT_READY;
		if (phase == TRIGGER_READY)
			check_limit(trigger, breaks, ctx, (uintptr_t)entry->ip);

		next = next_phase(phase, thread, entry->kind, (uintptr_t)entry->payload[0], ctx);
		if (next == phase)
			continue;
		tb_arch_store(&trigger->since, (uintptr_t)tb_port_tsc());
		tb_arch_store_release(&trigger->phase, breaks | next); /* and so `since` */
	}
}

/* A ring whose `seen` differs from the control word keeps its writers on the general path. */
static TB_UNTRACED void set_watching(struct tb_header *header, bool watching)
{
	uint32_t mutes;

	do
		mutes = tb_arch_load(&TB_MUTES(header));
	while (!tb_arch_cas(&TB_MUTES(header), mutes,
			    (mutes & ~TB_MUTES_WATCHING) | (watching ? TB_MUTES_WATCHING : 0)));

	for (uint32_t cpu = 0; cpu < tb_state.cpus; cpu++) {
		uint32_t *word = &tb_ring_of(cpu)->seen;
		uint32_t seen;

		do
			seen = tb_arch_load(word);
		while (!tb_arch_cas(word, seen,
				    (seen & ~TB_CONTROL_SLOW) | tb_filter_mark(header)));
	}
}

static TB_UNTRACED struct late_trigger *trigger_of(uintptr_t thread)
{
	for (size_t i = 0; i < TB_MAX_TRIGGERS; i++)
		if (late_triggers[i].thread == thread)
			return &late_triggers[i];
	return NULL;
}

TB_UNTRACED int tb_freeze_when_late_(uintptr_t thread, uint32_t limit_us, uint32_t events)
{
	struct tb_header *header = tb_buffer();
	struct late_trigger *trigger, trial;
	bool any = false;

	if (!header)
		return TB_ERR_NO_BUFFER;
	if (!header->tsc_hz)
		return TB_ERR_UNSUPPORTED;
	if (!thread || limit_us > TB_MAX_LATE_US || !set_limit(&trial, header, limit_us))
		return TB_ERR_ARGUMENT;

	/* Those of an earlier buffer have ended with it. */
	for (size_t i = 0; !tb_state.watch && i < TB_MAX_TRIGGERS; i++)
		tb_arch_store(&late_triggers[i].thread, 0);

	trigger = trigger_of(thread);
	if (!trigger)
		trigger = trigger_of(0);
	if (!trigger)
		return limit_us ? TB_ERR_NO_ROOM : 0;

	if (trigger->thread != thread)
		trigger->phase = TRIGGER_NOT_READY;
	trigger->limit = trial.limit;
	trigger->hz = trial.hz;
	trigger->limit_us = limit_us;
	trigger->events = events;
	tb_arch_store_release(&trigger->thread, limit_us ? thread : 0);

	for (size_t i = 0; i < TB_MAX_TRIGGERS; i++)
		any |= late_triggers[i].thread != 0;
	tb_state.watch = watch_threads;
	tb_state.filter = tb_filter;
	set_watching(header, any);
	return 0;
}
