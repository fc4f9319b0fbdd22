/* The figures that the tables' columns are made of: of a subject's sums, or of one interval. */
#ifndef READER_VIEW_TABLES_FIGURES_H
#define READER_VIEW_TABLES_FIGURES_H

#include "reader/analysis/intervals/subjects.h"
#include "reader/base/text.h"
#include "reader/table/column.h"

/* What a figure is taken from. */
struct figure_source {
	const struct intervals *intervals;
	const struct subject *subject;
	enum interval_kind kind;
	const struct interval_sums
		*sums; /* all zeros if the subject has none of the column's kind */
	bool has_sums;
	const struct interval *interval; /* with --each, in place of the sums */
	struct text text;		 /* room for a text, which lasts as long as the row */
};

typedef union cell figure_function(struct figure_source *source);

static inline union cell number_cell(uint64_t number)
{
	return (union cell){ .number = number };
}

/* "name:7", or unknown for NULL. */
union cell thread_cell(struct figure_source *source, const struct tb_thread *thread);

/* Of either. A subject with no name goes by its id. */
figure_function figure_name, figure_id, figure_site, figure_location, figure_ip, figure_thread,
	figure_peer, figure_capacity;

/* Of sums. */
figure_function figure_count, figure_unfinished, figure_failed, figure_unjudged, figure_added,
	figure_removed;
figure_function figure_total, figure_median, figure_p99, figure_max, figure_max_at,
	figure_max_unfinished;
figure_function figure_cpu_total, figure_cpu_median, figure_cpu_max, figure_pmc1, figure_pmc2;
figure_function figure_period_min, figure_period_median, figure_period_max;
figure_function figure_level_min, figure_level_min_at, figure_level_max, figure_level_max_at,
	figure_level_last, figure_level_at_least;

/* Of one interval. Its length is that of an unfinished one too, which each_unfinished marks. */
figure_function each_time, each_at, each_cpu, each_length, each_unfinished, each_cpu_time,
	each_pmc1, each_pmc2, each_period, each_amount, each_level, each_address, each_depth;

#endif
