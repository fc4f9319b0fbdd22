/* Summing a critical path by cause. */
#include "reader/analysis/why/breakdown.h"

#include <stdlib.h>

#include "reader/analysis/why/critical_path.h"
#include "reader/base/must.h"

struct part_sums {
	struct history *history;
	struct breakdown *breakdown;
	struct map places; /* hash of a part -> its index, plus 1 */
	struct part blank; /* what the parts of the present leg share */
	bool running;
	bool masked;	    /* the occupants being added held up an awaited interrupt */
	uint64_t masked_ns; /* of the present wait */
};

static const struct part blank_part = { .irq = TB_UNKNOWN,
					.priority = TB_UNKNOWN_PRIORITY,
					.cpu = TB_ALL_CPUS };

static bool same_cause(const struct part *a, const struct part *b)
{
	return a->phase == b->phase && a->cause == b->cause && a->awaited == b->awaited &&
	       a->thread == b->thread && a->irq == b->irq && a->priority == b->priority &&
	       a->cpu == b->cpu && a->in_irq == b->in_irq;
}

static uint64_t hash_part(const struct part *part)
{
	uint64_t hash = map_mix((uintptr_t)part->awaited, (uintptr_t)part->thread);

	hash = map_mix(map_mix(hash, part->irq), (uint32_t)part->priority);
	return map_mix(map_mix(map_mix(hash, part->cpu), part->cause), part->phase);
}

static void add_part(struct part_sums *tally, const struct part *part)
{
	struct breakdown *breakdown = tally->breakdown;
	uint64_t key = hash_part(part);

	for (uintptr_t place; (place = (uintptr_t)map_get(&tally->places, key)); key++) {
		if (same_cause(&breakdown->parts.items[place - 1], part)) {
			breakdown->parts.items[place - 1].ns += part->ns;
			return;
		}
	}

	*must(array_push(&breakdown->parts)) = *part;
	must(map_put(&tally->places, key, (void *)(uintptr_t)breakdown->parts.count));
}

static bool add_occupant(void *user, const struct occupant *occupant, uint64_t ns)
{
	struct part_sums *tally = user;
	struct part part = tally->blank;

	part.ns = ns;
	if (occupant->holder != HOLDER_UNKNOWN)
		part.cpu = occupant->cpu;

	if (occupant->holder == HOLDER_IRQ) {
		part.cause = CAUSE_IRQ;
		part.irq = occupant->irq;
	} else if (occupant->holder == HOLDER_IDLE) {
		part.cause = CAUSE_IDLE;
	} else if (occupant->holder == HOLDER_THREAD) {
		part.cause = tally->running && occupant->thread == part.awaited ? CAUSE_RUNNING
										: CAUSE_THREAD;
		if (tally->masked)
			part.cause = CAUSE_MASKED;
		part.thread = occupant->thread;
		part.name = occupant->name;
		part.priority = occupant->priority;
	}
	add_part(tally, &part);
	return true;
}

static void add_masked(void *user, const struct window *masked)
{
	struct part_sums *tally = user;

	tally->masked = true;
	critical_path_occupants(tally->history, masked, add_occupant, tally);
	tally->masked = false;
	tally->masked_ns += masked->until_ns - masked->from_ns;
}

static void add_leg(void *user, const struct leg *leg)
{
	static const enum phase phases[] = { [LEG_RUNNING] = PHASE_RUN,
					     [LEG_READY] = PHASE_READY,
					     [LEG_WAITING] = PHASE_WAIT,
					     [LEG_UNKNOWN] = PHASE_UNKNOWN };
	struct part_sums *tally = user;
	struct part part = blank_part;

	part.phase = leg->depth ? PHASE_WAIT : phases[leg->kind];
	part.awaited = leg->window.thread;
	part.awaited_name = leg->dispatch ? leg->dispatch->name : leg->window.thread->name;
	if (leg->kind == LEG_RUNNING || leg->kind == LEG_READY) {
		tally->blank = part;
		tally->running = leg->kind == LEG_RUNNING;
		critical_path_occupants(tally->history, &leg->window, add_occupant, tally);
		return;
	}

	tally->blank = part;
	tally->masked_ns = 0;
	if (leg->dispatch && leg->dispatch->wakeup.in_irq)
		masking_visit(tally->history, &leg->window, leg->dispatch->wakeup.cpu,
			      leg->dispatch->wakeup.irq, add_masked, tally);

	if (leg->dispatch) {
		part.cause = CAUSE_WAIT;
		part.thread = leg->dispatch->wakeup.readier;
		part.name = leg->dispatch->wakeup.name;
		part.irq = leg->dispatch->wakeup.irq;
		part.in_irq = leg->dispatch->wakeup.in_irq;
	}
	part.ns = leg->window.until_ns - leg->window.from_ns - tally->masked_ns;
	if (part.ns)
		add_part(tally, &part);
}

static bool follows_all(const struct dispatch *dispatch)
{
	(void)dispatch;
	return true;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left;
	const struct part *b = right;

	if (a->phase != b->phase)
		return a->phase < b->phase ? -1 : 1;
	if (a->ns != b->ns)
		return a->ns > b->ns ? -1 : 1;
	if (a->cause != b->cause)
		return a->cause < b->cause ? -1 : 1;
	if (a->thread && b->thread)
		return (a->thread->index > b->thread->index) -
		       (a->thread->index < b->thread->index);
	return (a->irq > b->irq) - (a->irq < b->irq);
}

struct longest_wait {
	struct link link;
	struct window window;
};

static void keep_longest_wait(void *user, const struct leg *leg)
{
	uint64_t ns = leg->window.until_ns - leg->window.from_ns;
	struct longest_wait *longest = user;

	if (leg->kind == LEG_WAITING && ns > longest->link.ns)
		*longest = (struct longest_wait){ { *leg->dispatch, ns }, leg->window };
}

/* A cycle that a timeout has ended leads back to its start. */
static bool is_on_chain(const struct breakdown *breakdown, const struct tb_thread *thread)
{
	for (size_t i = 0; thread->id != TB_UNKNOWN && i < breakdown->chain.count; i++)
		if (breakdown->chain.items[i].dispatch.thread == thread)
			return true;
	return false;
}

static void find_chain(struct breakdown *breakdown, struct history *history)
{
	struct window window = breakdown->window;

	while (window.dispatch != NO_LINK && breakdown->chain.count < MAX_CHAIN) {
		struct longest_wait longest = { 0 };

		critical_path_walk(history, window,
				   &(struct critical_path_visitor){ .user = &longest,
								    .leg = keep_longest_wait });
		if (!longest.link.ns || is_on_chain(breakdown, window.thread))
			return;

		*must(array_push(&breakdown->chain)) = longest.link;
		window = critical_path_behind(&longest.link.dispatch, longest.window);
	}
}

void breakdown_choose(struct breakdown *breakdown, struct window window)
{
	breakdown->window = window;
	breakdown->chosen = true;
	breakdown->settled = false;
}

void breakdown_settle(struct breakdown *breakdown, struct history *history)
{
	struct part_sums tally = { .history = history,
				   .breakdown = breakdown,
				   .blank = blank_part };

	if (!breakdown->chosen || breakdown->settled)
		return;
	breakdown->settled = true;
	breakdown->parts.count = 0;
	breakdown->chain.count = 0;

	if (breakdown->window.thread) {
		critical_path_walk(history, breakdown->window,
				   &(struct critical_path_visitor){ &tally, follows_all, add_leg });
		find_chain(breakdown, history);
	} else {
		tally.blank.phase = PHASE_RUN;
		critical_path_occupants(history, &breakdown->window, add_occupant, &tally);
	}
	map_free(&tally.places, NULL);

	if (breakdown->parts.count)
		qsort(breakdown->parts.items, breakdown->parts.count, sizeof(struct part),
		      compare_parts);
}

struct part breakdown_blame(const struct breakdown *breakdown)
{
	struct part largest = { 0 };
	struct part busy = { 0 };

	for (size_t i = 0; i < breakdown->parts.count; i++) {
		const struct part *part = &breakdown->parts.items[i];

		if (part->ns > largest.ns)
			largest = *part;
		if (part->ns > busy.ns && part->cause != CAUSE_WAIT)
			busy = *part;
	}
	return busy.ns && busy.ns >= breakdown_ns(breakdown) / 4 ? busy : largest;
}

void breakdown_drop_parts(struct breakdown *breakdown)
{
	breakdown_free(breakdown);
	*breakdown = (struct breakdown){ .window = breakdown->window,
					 .chosen = breakdown->chosen,
					 .settled = true };
}

void breakdown_keep(const struct keeping *keeping, struct breakdown *breakdown)
{
	history_keep(keeping, &breakdown->window.thread, NULL);
	for (size_t i = 0; i < breakdown->parts.count; i++) {
		struct part *part = &breakdown->parts.items[i];

		history_keep(keeping, &part->awaited, &part->awaited_name);
		history_keep(keeping, &part->thread, &part->name);
	}
	for (size_t i = 0; i < breakdown->chain.count; i++)
		history_keep_dispatch(keeping, &breakdown->chain.items[i].dispatch);
}

void breakdown_free(struct breakdown *breakdown)
{
	free(breakdown->parts.items);
	free(breakdown->chain.items);
}
