/* Cutting an interval to the selection, and handing it to the listeners. */
#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"

static inline void tell(const struct intervals *intervals, const struct interval *interval)
{
	for (size_t i = 0; i < intervals->listeners.count; i++) {
		const struct interval_listener *listener = &intervals->listeners.items[i];

		if (listener->kinds & KIND_BIT(interval->kind))
			listener->take(listener->user, interval);
	}
}

static bool has_thread(const struct selection *selection, const struct tb_thread *thread)
{
	return thread && selection_has_life(selection, thread);
}

/* A message or an IPI belongs to its sender too, and a call to its server. */
static bool is_selected(const struct selection *selection, const struct interval *interval)
{
	const uint32_t shared =
		KIND_BIT(INTERVAL_MESSAGE) | KIND_BIT(INTERVAL_IPC) | KIND_BIT(INTERVAL_IPI);

	return selection_has_cpu(selection, interval->cpu) &&
	       (!selection->threads.count || has_thread(selection, interval->thread) ||
		((KIND_BIT(interval->kind) & shared) && has_thread(selection, interval->peer)));
}

static void cut_beginning(struct interval *interval, uint64_t from_ns)
{
	interval->cut_ns = from_ns - interval->from_ns;
	interval->from_ns = from_ns;
	interval->least -= earlier(interval->least, interval->cut_ns);
	interval->is_new = false;
}

/* A deadline is missed in the window only if it passes there. */
static void cut_end(struct interval *interval, uint64_t until_ns)
{
	if (interval->least >= until_ns - interval->from_ns) {
		interval->least = until_ns - interval->from_ns;
		interval->most = interval->least + interval->cut_ns;
	}
	interval->until_ns = until_ns;
	interval->open = true;
	if (interval->kind == INTERVAL_SYSCALL || interval->kind == INTERVAL_IPC)
		interval->outcome = OUTCOME_PLAIN;

	if (interval->kind == INTERVAL_DEADLINE &&
	    (interval->outcome != OUTCOME_FAILED ||
	     interval->cut_ns + interval->least + interval->detail.job.late_ns <=
		     interval->detail.job.deadline_ns))
		interval->outcome = OUTCOME_UNJUDGED;
}

static NEVER_INLINE void give_selected(const struct intervals *intervals,
				       const struct interval *whole)
{
	struct interval interval = *whole;
	const struct time_range *window = &intervals->window;
	bool is_early = interval.from_ns < window->from_ns;
	bool is_late = interval.until_ns > window->until_ns;

	if (interval.from_ns > window->until_ns ||
	    (interval.until_ns < window->from_ns && !kind_is_reading(interval.kind)) ||
	    !is_selected(intervals->selection, &interval))
		return;
	if (kind_is_reading(interval.kind)) {
		interval.is_new &= !is_early;
		tell(intervals, &interval);
		return;
	}

	if (interval.period_ns > interval.from_ns - earlier(interval.from_ns, window->from_ns))
		interval.period_ns = TB_UNKNOWN;
	if (is_early || is_late)
		interval.pmc[0] = interval.pmc[1] = TB_UNKNOWN;
	if (is_early)
		cut_beginning(&interval, window->from_ns);
	if (is_late)
		cut_end(&interval, window->until_ns);
	tell(intervals, &interval);
}

/* --since and --until count from the first event, so the window is known only once there is one. */
void intervals_find_window(struct intervals *intervals)
{
	intervals->first_ns = tb_trace_info(intervals->trace)->first_ns;
	if (intervals->selection && intervals->first_ns != TB_UNKNOWN)
		intervals->window = (struct time_range){
			selection_since(intervals->selection, intervals->first_ns),
			selection_until(intervals->selection, intervals->first_ns)
		};
}

static NEVER_INLINE void give_any(struct intervals *intervals, const struct interval *interval)
{
	if (intervals->first_ns == TB_UNKNOWN)
		intervals_find_window(intervals);
	if (intervals->selects)
		give_selected(intervals, interval);
	else
		tell(intervals, interval);
}

/* The usual case of one listener and no selection is a tail call. */
void intervals_give(struct intervals *intervals, const struct interval *interval)
{
	const struct interval_listener *listener = intervals->listeners.items;

	if (intervals->listeners.count != 1 || intervals->selects ||
	    intervals->first_ns == TB_UNKNOWN)
		give_any(intervals, interval);
	else if (listener->kinds & KIND_BIT(interval->kind))
		listener->take(listener->user, interval);
}

void intervals_listen(struct intervals *intervals, uint32_t kinds,
		      void (*take)(void *user, const struct interval *interval), void *user)
{
	*must(array_push(&intervals->listeners)) = (struct interval_listener){ kinds, take, user };
	intervals->kinds |= kinds;
}
