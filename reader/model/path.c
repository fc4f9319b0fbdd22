/* Walking the history's links backwards. */
#include "reader/model/path.h"

struct walk {
	struct history *history;
	const struct path_visitor *visitor;
	struct window rest; /* what has not been given yet */
	uint32_t depth;
};

static void walk_thread(struct walk walk);

/* Cuts what lies after `from_ns` off the rest. False if that is nothing. */
static bool cut(struct walk *walk, uint64_t from_ns, struct window *piece)
{
	if (from_ns < walk->rest.from_ns)
		from_ns = walk->rest.from_ns;
	if (from_ns >= walk->rest.until_ns)
		return false;

	*piece = walk->rest;
	piece->from_ns = from_ns;
	walk->rest.until_ns = from_ns;
	return true;
}

static void give(struct walk *walk, enum leg_kind kind, const struct turn *turn, uint64_t from_ns)
{
	struct leg leg = { .kind = kind, .turn = turn, .depth = walk->depth };

	if (cut(walk, from_ns, &leg.window))
		walk->visitor->leg(walk->visitor->user, &leg);
}

struct window path_behind(const struct turn *turn, struct window window)
{
	window.thread = turn->wakeup.readier;
	window.turn = turn->wakeup.turn;
	window.hold = turn->wakeup.hold;
	return window;
}

static void give_wait(struct walk *walk, const struct turn *turn)
{
	const struct path_visitor *visitor = walk->visitor;
	struct window wait;

	if (turn->wakeup.turn == NO_LINK || walk->depth == MAX_CHAIN || !visitor->follows ||
	    !visitor->follows(turn))
		give(walk, LEG_WAITING, turn, turn->left.time_ns);
	else if (cut(walk, turn->left.time_ns, &wait))
		walk_thread((struct walk){ walk->history, visitor, path_behind(turn, wait),
					   walk->depth + 1 });
}

static void walk_thread(struct walk walk)
{
	struct turn turn;

	while (walk.rest.from_ns < walk.rest.until_ns &&
	       journal_get(&walk.history->turns, walk.rest.turn, &turn)) {
		give(&walk, LEG_RUNNING, &turn, turn.in_ns);
		if (turn.ready_ns == TB_UNKNOWN)
			break;

		walk.rest.hold = turn.hold;
		give(&walk, LEG_READY, &turn, turn.ready_ns);
		if (turn.left.time_ns == TB_UNKNOWN)
			break;

		give_wait(&walk, &turn);
		walk.rest.turn = turn.previous;
		walk.rest.hold = turn.left.hold;
	}
	give(&walk, LEG_UNKNOWN, NULL, 0);
}

void path_walk(struct history *history, struct window window, const struct path_visitor *visitor)
{
	walk_thread((struct walk){ history, visitor, window, 0 });
}

void path_holds(struct history *history, const struct window *window,
		bool (*visit)(void *user, const struct hold *hold, uint64_t ns), void *user)
{
	uint64_t until_ns = window->until_ns;
	struct hold hold = { .previous = window->hold };

	while (until_ns > window->from_ns && journal_get(&history->holds, hold.previous, &hold)) {
		uint64_t from_ns = hold.time_ns > window->from_ns ? hold.time_ns : window->from_ns;

		if (from_ns >= until_ns)
			continue;
		if (!visit(user, &hold, until_ns - from_ns))
			return;
		until_ns = from_ns;
	}
	if (until_ns > window->from_ns)
		visit(user, &(struct hold){ .holder = HOLDER_UNKNOWN }, until_ns - window->from_ns);
}
