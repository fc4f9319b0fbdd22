/* Walking the history's links backwards. */
#include "reader/analysis/why/critical_path.h"

struct path_walk {
	struct history *history;
	const struct critical_path_visitor *visitor;
	struct window rest; /* what has not been given yet */
	uint32_t depth;
};

static void walk_thread(struct path_walk walk);

/* Cuts what lies after `from_ns` off the rest. False if that is nothing. */
static bool cut(struct path_walk *walk, uint64_t from_ns, struct window *piece)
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

static void give(struct path_walk *walk, enum leg_kind kind, const struct dispatch *dispatch,
		 uint64_t from_ns)
{
	struct leg leg = { .kind = kind, .dispatch = dispatch, .depth = walk->depth };

	if (cut(walk, from_ns, &leg.window))
		walk->visitor->leg(walk->visitor->user, &leg);
}

struct window critical_path_behind(const struct dispatch *dispatch, struct window window)
{
	window.thread =
		dispatch->wakeup.behind ? dispatch->wakeup.behind : dispatch->wakeup.readier;
	window.dispatch = dispatch->wakeup.dispatch;
	window.occupant = dispatch->wakeup.occupant;
	return window;
}

static void give_wait(struct path_walk *walk, const struct dispatch *dispatch)
{
	const struct critical_path_visitor *visitor = walk->visitor;
	struct window wait;

	if (dispatch->wakeup.dispatch == NO_LINK || walk->depth == MAX_CHAIN || !visitor->follows ||
	    !visitor->follows(dispatch)) {
		give(walk, LEG_WAITING, dispatch, dispatch->left.time_ns);
		return;
	}

	if (dispatch->wakeup.behind)
		give(walk, LEG_WAITING, dispatch,
		     later(dispatch->wakeup.behind_until_ns, dispatch->left.time_ns));
	if (cut(walk, dispatch->left.time_ns, &wait))
		walk_thread((struct path_walk){ walk->history, visitor,
						critical_path_behind(dispatch, wait),
						walk->depth + 1 });
}

static void walk_thread(struct path_walk walk)
{
	struct dispatch dispatch;

	while (walk.rest.from_ns < walk.rest.until_ns &&
	       history_get_dispatch(walk.history, walk.rest.dispatch, &dispatch)) {
		give(&walk, LEG_RUNNING, &dispatch, dispatch.in_ns);
		if (dispatch.ready_ns == TB_UNKNOWN)
			break;

		walk.rest.occupant = dispatch.occupant;
		give(&walk, LEG_READY, &dispatch, dispatch.ready_ns);
		if (dispatch.left.time_ns == TB_UNKNOWN)
			break;

		give_wait(&walk, &dispatch);
		walk.rest.dispatch = dispatch.previous;
		walk.rest.occupant = dispatch.left.occupant;
	}
	give(&walk, LEG_UNKNOWN, NULL, 0);
}

void critical_path_walk(struct history *history, struct window window,
			const struct critical_path_visitor *visitor)
{
	walk_thread((struct path_walk){ history, visitor, window, 0 });
}

void critical_path_occupants(struct history *history, const struct window *window,
			     bool (*visit)(void *user, const struct occupant *occupant,
					   uint64_t ns),
			     void *user)
{
	uint64_t until_ns = window->until_ns;
	struct occupant occupant = { .previous = window->occupant };

	while (until_ns > window->from_ns &&
	       history_get_occupant(history, occupant.previous, &occupant)) {
		uint64_t from_ns =
			occupant.time_ns > window->from_ns ? occupant.time_ns : window->from_ns;

		if (from_ns >= until_ns)
			continue;
		if (!visit(user, &occupant, until_ns - from_ns))
			return;
		until_ns = from_ns;
	}
	if (until_ns > window->from_ns)
		visit(user, &(struct occupant){ .holder = HOLDER_UNKNOWN },
		      until_ns - window->from_ns);
}
