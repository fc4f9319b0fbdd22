/*
 * The history in a checkpoint. The journals stay behind, so only what begins after the checkpoint
 * can be explained. Links to older items are lost, but each CPU's occupant and each thread's
 * dispatch is entered again, since those last beyond it.
 */
#include "reader/analysis/why/history_state.h"
#include "reader/base/must.h"
#include "reader/trace/seek.h"

/* Of a CPU whose tick is overdue: enough for masking.c to see what has held it up. */
#define MOST_EARLIER_OCCUPANTS 32u

#define CARRY_LINK(carrier, link) ((link) = carry_link(carrier, link))

static void carry_departure(struct carrier *carrier, struct departure *left)
{
	CARRIES(struct departure);
	CARRY(carrier, left->time_ns, left->object, left->ip, left->label, left->state,
	      left->priority, left->has_label, left->by_handoff);
	CARRY_LINK(carrier, left->occupant);
}

static void carry_wakeup(struct carrier *carrier, struct wakeup *wakeup)
{
	CARRIES(struct wakeup);
	CARRY_THREAD(carrier, wakeup->readier);
	CARRY_THREAD(carrier, wakeup->behind);
	wakeup->name = carry_text(carrier, wakeup->name);
	CARRY(carrier, wakeup->behind_until_ns, wakeup->irq, wakeup->ip, wakeup->in_irq,
	      wakeup->seen);
	CARRY_ANY_CPU(carrier, wakeup->cpu);
	CARRY_LINK(carrier, wakeup->dispatch);
	CARRY_LINK(carrier, wakeup->occupant);
}

static void carry_awaited(struct carrier *carrier, struct awaited *awaited)
{
	CARRIES(struct awaited);
	if (!CARRY_THREAD(carrier, awaited->thread))
		return;
	CARRY(carrier, awaited->until_ns);
	CARRY_LINK(carrier, awaited->dispatch);
	CARRY_LINK(carrier, awaited->occupant);
}

/* All that a walk from after the checkpoint takes of a dispatch from before it. */
static uint64_t add_stub(struct history *history, const struct tb_thread *thread, const char *name)
{
	const struct dispatch stub = { .thread = thread,
				       .name = name,
				       .left = no_departure,
				       .wakeup = no_wakeup,
				       .ready_ns = TB_UNKNOWN };

	return journal_add(&history->dispatches, &stub);
}

static void carry_thread_past(struct carrier *carrier, struct history *history, uint32_t index)
{
	const struct tb_thread *thread = trace_thread_at(history->trace, index);
	struct thread_past *past = &history->threads.items[index];
	bool has_dispatch = carry_number(carrier, past->dispatch != NO_LINK);

	CARRIES(struct thread_past);
	NOT_CARRIED(past->reused, past->on_chain);
	CARRY_LINK(carrier, past->dispatch);
	if (carry_require(carrier, thread) && has_dispatch && past->dispatch == NO_LINK)
		past->dispatch = add_stub(history, thread, thread->name);

	carry_departure(carrier, &past->left);
	carry_wakeup(carrier, &past->wakeup);
	CARRY(carrier, past->wake_index);
	CARRY_THREAD(carrier, past->server);
	carry_awaited(carrier, &past->answer);
}

static void carry_occupant(struct carrier *carrier, struct occupant *occupant)
{
	CARRIES(struct occupant);
	CARRY(carrier, occupant->time_ns, occupant->irq, occupant->priority);
	CARRY_CPU(carrier, occupant->cpu);
	CARRY_BELOW(carrier, occupant->holder, HOLDER_IRQ + 1);
	CARRY_LINK(carrier, occupant->previous);
	CARRY_THREAD(carrier, occupant->thread);
	occupant->name = carry_text(carrier, occupant->name);
	occupant->by_switch = carry_number(carrier, occupant->by_switch);
	occupant->by_irq_entry = carry_number(carrier, occupant->by_irq_entry);
	carry_require(carrier, occupant->thread || (occupant->holder != HOLDER_THREAD &&
						    occupant->holder != HOLDER_IDLE));
}

/* The newest first. Loading enters them in the journal, and returns the link to the newest. */
static uint64_t carry_occupants(struct carrier *carrier, struct history *history, uint32_t index)
{
	const struct cpu_past *cpu = &history->cpus.items[index];
	struct occupant chain[1 + MOST_EARLIER_OCCUPANTS] = { cpu->latest };
	uint64_t due_ns = masking_due_ns(&history->masking, index);
	size_t count = cpu->occupant != NO_LINK;
	uint64_t link = NO_LINK;

	while (!carrier->loading && count && count < COUNT_OF(chain) &&
	       chain[count - 1].time_ns > due_ns &&
	       history_get_occupant(history, chain[count - 1].previous, &chain[count]))
		count++;
	CARRY_BELOW(carrier, count, COUNT_OF(chain) + 1);
	for (size_t i = 0; i < count; i++)
		carry_occupant(carrier, &chain[i]);
	if (!carrier->loading)
		return cpu->occupant;

	while (count--) {
		chain[count].previous = link;
		link = journal_add(&history->occupants, &chain[count]);
	}
	return link;
}

static void carry_cpu_past(struct carrier *carrier, struct history *history, uint32_t index)
{
	struct cpu_past *cpu = &history->cpus.items[index];
	const struct tb_thread *running = CARRY_THREAD(carrier, cpu->running);

	CARRIES(struct cpu_past);
	carry_occupant(carrier, &cpu->latest);
	cpu->occupant = carrier->own ? carry_link(carrier, cpu->occupant)
				     : carry_occupants(carrier, history, index);
	CARRY(carrier, cpu->idle_end_ns, cpu->has_ipi, cpu->ipi);
	CARRY_LINK(carrier, cpu->left_idle);
	carry_awaited(carrier, &cpu->ipi_sender);

	/* The rest of it is looked at only as the thread arrives. */
	cpu->dispatch.name = carry_text(carrier, cpu->dispatch.name);
	if (carrier->loading && !carrier->own && running && running->id &&
	    running->name != cpu->dispatch.name)
		past_of(history, running)->dispatch =
			add_stub(history, running, cpu->dispatch.name);
}

static void carry_history(struct carrier *carrier, void *user)
{
	struct history *all = user;

	CARRIES(struct history);
	NOT_CARRIED(all->max_bytes, all->ageing, all->user, all->trace, all->occupants,
		    all->dispatches, all->age, all->given_up);
	NOT_CARRIED(all->stand_in, all->swept);
	CARRY(carrier, all->gap_ns, all->start_ns, all->entries, all->has_calls, all->has_ipis,
	      all->has_switches, all->has_irqs);

	CARRY_LENGTH(carrier, &all->threads);
	for (uint32_t i = 0; i < all->threads.count; i++)
		carry_thread_past(carrier, all, i);
	while (carrier->loading && trace_thread_at(all->trace, (uint32_t)all->threads.count))
		*must(array_push(&all->threads)) = (struct thread_past){ .left = no_departure };

	masking_carry(carrier, &all->masking);
	CARRY_LENGTH(carrier, &all->cpus);
	carry_require(carrier, all->cpus.count <= carried_cpus(carrier));
	for (uint32_t i = 0; i < all->cpus.count; i++)
		carry_cpu_past(carrier, all, i);

	ipis_carry(carrier, &all->ipis);
	for (size_t i = 0; i < all->ipis.pending.count; i++) {
		CARRY_LINK(carrier, all->ipis.pending.items[i].tag[0]);
		CARRY_LINK(carrier, all->ipis.pending.items[i].tag[1]);
	}
}

void history_allow_skipping(struct history *history)
{
	trace_carry(history->trace,
		    (struct carried_state){ history, "history", .carry = carry_history });
}
