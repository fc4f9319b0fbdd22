/* Summing a critical path by cause. */
#include "reader/model/account.h"

#include <stdlib.h>

#include "reader/model/path.h"

struct tally {
	struct history *history;
	struct account *account;
	struct map places; /* hash of a part -> its index, plus 1 */
	struct part blank; /* what the parts of the present leg share */
	bool running;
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

static void add_part(struct tally *tally, const struct part *part)
{
	struct account *account = tally->account;
	uint64_t key = hash_part(part);
	struct part *added;

	for (uintptr_t place; (place = (uintptr_t)map_get(&tally->places, key)); key++) {
		if (same_cause(&account->parts.items[place - 1], part)) {
			account->parts.items[place - 1].ns += part->ns;
			return;
		}
	}

	added = array_push(&account->parts);
	if (added)
		*added = *part;
	if (!added || !map_put(&tally->places, key, (void *)(uintptr_t)account->parts.count))
		tally->history->out_of_memory = true;
}

static bool add_hold(void *user, const struct hold *hold, uint64_t ns)
{
	struct tally *tally = user;
	struct part part = tally->blank;

	part.ns = ns;
	if (hold->holder != HOLDER_UNKNOWN)
		part.cpu = hold->cpu;

	if (hold->holder == HOLDER_IRQ) {
		part.cause = CAUSE_IRQ;
		part.irq = hold->irq;
	} else if (hold->holder == HOLDER_IDLE) {
		part.cause = CAUSE_IDLE;
	} else if (hold->holder == HOLDER_THREAD) {
		part.cause = tally->running && hold->thread == part.awaited ? CAUSE_RUNNING
									    : CAUSE_THREAD;
		part.thread = hold->thread;
		part.name = hold->name;
		part.priority = hold->priority;
	}
	add_part(tally, &part);
	return true;
}

static void add_leg(void *user, const struct leg *leg)
{
	static const enum phase phases[] = { [LEG_RUNNING] = PHASE_RUN,
					     [LEG_READY] = PHASE_READY,
					     [LEG_WAITING] = PHASE_WAIT,
					     [LEG_UNKNOWN] = PHASE_UNKNOWN };
	struct tally *tally = user;
	struct part part = blank_part;

	part.phase = leg->depth ? PHASE_WAIT : phases[leg->kind];
	part.awaited = leg->window.thread;
	part.awaited_name = leg->turn ? leg->turn->name : leg->window.thread->name;
	if (leg->kind == LEG_RUNNING || leg->kind == LEG_READY) {
		tally->blank = part;
		tally->running = leg->kind == LEG_RUNNING;
		path_holds(tally->history, &leg->window, add_hold, tally);
		return;
	}

	if (leg->turn) {
		part.cause = CAUSE_WAIT;
		part.thread = leg->turn->wakeup.readier;
		part.name = leg->turn->wakeup.name;
		part.irq = leg->turn->wakeup.irq;
		part.in_irq = leg->turn->wakeup.in_irq;
	}
	part.ns = leg->window.until_ns - leg->window.from_ns;
	add_part(tally, &part);
}

static bool follows_all(const struct turn *turn)
{
	(void)turn;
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
		*longest = (struct longest_wait){ { *leg->turn, ns }, leg->window };
}

static void find_chain(struct account *account, struct history *history)
{
	struct window window = account->window;

	while (window.turn != NO_LINK && account->chain.count < MAX_CHAIN) {
		struct longest_wait longest = { 0 };
		struct link *link;

		path_walk(history, window,
			  &(struct path_visitor){ .user = &longest, .leg = keep_longest_wait });
		if (!longest.link.ns)
			return;

		link = array_push(&account->chain);
		if (!link) {
			history->out_of_memory = true;
			return;
		}
		*link = longest.link;
		window = path_behind(&link->turn, longest.window);
	}
}

void account_choose(struct account *account, struct window window)
{
	account->window = window;
	account->chosen = true;
	account->settled = false;
}

void account_settle(struct account *account, struct history *history)
{
	struct tally tally = { .history = history, .account = account, .blank = blank_part };

	if (!account->chosen || account->settled)
		return;
	account->settled = true;
	account->parts.count = 0;
	account->chain.count = 0;

	if (account->window.thread) {
		path_walk(history, account->window,
			  &(struct path_visitor){ &tally, follows_all, add_leg });
		find_chain(account, history);
	} else {
		tally.blank.phase = PHASE_RUN;
		path_holds(history, &account->window, add_hold, &tally);
	}
	map_free(&tally.places, NULL);

	if (account->parts.count)
		qsort(account->parts.items, account->parts.count, sizeof(struct part),
		      compare_parts);
}

void account_keep_largest(struct account *account)
{
	struct part *largest;

	if (account->parts.count <= 1)
		return;
	largest = malloc(sizeof(*largest));
	if (!largest)
		return;

	*largest = *account->parts.items;
	free(account->parts.items);
	account->parts.items = largest;
	account->parts.count = account->parts.capacity = 1;
}

void account_free(struct account *account)
{
	free(account->parts.items);
	free(account->chain.items);
}
