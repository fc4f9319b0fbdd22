/*
 * The history while the model forgets exited threads. The journals are too long to be searched at
 * each sweep, so an item is checked when it is read.
 */
#include "reader/analysis/why/history_state.h"

static struct history_mark present_mark(const struct history *history)
{
	return (struct history_mark){ history->occupants.count, history->dispatches.count };
}

void history_begin_sweep(struct history *history, const struct tb_thread *stand_in)
{
	history->stand_in = stand_in;
	history_pin_awaited(history);
	if (history->ageing)
		history->ageing(history->user);
}

void history_forget(struct history *history, const struct tb_thread *thread)
{
	if (thread->index < history->threads.count)
		*past_of(history, thread) = (struct thread_past){ .reused = present_mark(history),
								  .left = no_departure };
}

void history_end_sweep(struct history *history)
{
	history->swept = present_mark(history);
}

/* For a thread in an item from before the last sweep. `place` has that item's link alone. */
static void refresh(const struct history *history, struct history_mark place,
		    const struct tb_thread **thread, const char **name)
{
	struct history_mark reused;

	if (!*thread)
		return;
	reused = past_of(history, *thread)->reused;
	if (place.occupants <= reused.occupants && place.dispatches <= reused.dispatches)
		*thread = history->stand_in;
	*name = (*thread)->name;
}

bool history_get_occupant(struct history *history, uint64_t link, struct occupant *occupant)
{
	if (!journal_get(&history->occupants, link, occupant))
		return false;
	if (link <= history->swept.occupants)
		refresh(history, (struct history_mark){ .occupants = link }, &occupant->thread,
			&occupant->name);
	return true;
}

bool history_get_dispatch(struct history *history, uint64_t link, struct dispatch *dispatch)
{
	const struct history_mark place = { .dispatches = link };

	if (!journal_get(&history->dispatches, link, dispatch))
		return false;
	if (link <= history->swept.dispatches) {
		refresh(history, place, &dispatch->thread, &dispatch->name);
		refresh(history, place, &dispatch->wakeup.readier, &dispatch->wakeup.name);
		refresh(history, place, &dispatch->wakeup.behind, &(const char *){ NULL });
	}
	return true;
}

void history_keep(const struct keeping *keeping, const struct tb_thread **thread, const char **name)
{
	struct tb_trace *trace = keeping->history->trace;
	bool other = *thread && *thread != keeping->own;

	if (other && keeping->drops_exited &&
	    trace_thread_state(trace, *thread).status == THREAD_EXITED) {
		*thread = keeping->history->stand_in;
		if (name)
			*name = (*thread)->name;
	}
	trace_pin(trace, other ? *thread : NULL, name ? *name : NULL);
}

void history_keep_dispatch(const struct keeping *keeping, struct dispatch *dispatch)
{
	history_keep(keeping, &dispatch->thread, &dispatch->name);
	history_keep(keeping, &dispatch->wakeup.readier, &dispatch->wakeup.name);
	history_keep(keeping, &dispatch->wakeup.behind, NULL);
}
