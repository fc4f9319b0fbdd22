/* The part of the history that explains an interval. */
#ifndef READER_ANALYSIS_WHY_INTERVAL_WINDOW_H
#define READER_ANALYSIS_WHY_INTERVAL_WINDOW_H

#include "reader/analysis/intervals/interval.h"
#include "reader/analysis/why/history.h"

static inline bool interval_has_window(const struct interval *interval)
{
	return interval->least && !kind_is_reading(interval->kind) &&
	       (interval->thread || interval->cpu != TB_ALL_CPUS);
}

/* That of its thread, or else of its CPU. Ask as the interval is given. */
static inline struct window interval_window(struct history *history,
					    const struct interval *interval)
{
	struct window window =
		interval->thread ? history_window(history, interval->thread, interval->from_ns)
				 : history_cpu_window(history, interval->cpu, interval->from_ns);

	window.until_ns = interval->until_ns;
	return window;
}

#endif
