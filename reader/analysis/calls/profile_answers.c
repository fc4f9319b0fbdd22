/* The public accessors of a finished profile. */
#include "reader/analysis/calls/profile.h"

#define MEDIAN 50
#define P99 99
#define ALL 100

int tb_profile_count(struct tb_profile *profile, uint32_t *count, struct tb_error *error)
{
	*count = 0;
	if (!profile || !profile->finished)
		return error_set(
			error, TB_E_USAGE,
			"the profile is not ready: request it, then call tb_trace_process(), then read it");

	if (profile->meta->out_of_memory)
		return error_memory(error);

	*count = (uint32_t)profile->rows.count;
	return calls_found(profile->calls, error);
}

static struct profile_row *row_of(struct tb_profile *profile, uint32_t id)
{
	return profile && profile->finished && id < profile->rows.count ? profile->rows.items[id]
									: NULL;
}

static struct symbol symbol_of(struct tb_profile *profile, uint32_t id)
{
	struct profile_row *row = row_of(profile, id);

	return row ? function_symbol(profile->meta, row->function)
		   : (struct symbol){ .address = TB_UNKNOWN };
}

const char *tb_profile_function(struct tb_profile *profile, uint32_t id)
{
	return symbol_of(profile, id).function;
}

const char *tb_profile_source(struct tb_profile *profile, uint32_t id)
{
	return symbol_of(profile, id).source;
}

uint64_t tb_profile_line(struct tb_profile *profile, uint32_t id)
{
	uint32_t line = symbol_of(profile, id).line;

	return line ? line : TB_UNKNOWN;
}

uint64_t tb_profile_address(struct tb_profile *profile, uint32_t id)
{
	return symbol_of(profile, id).address;
}

const struct tb_thread *tb_profile_thread(struct tb_profile *profile, uint32_t id)
{
	struct profile_row *row = row_of(profile, id);

	return row && row->stack ? row->stack->thread : NULL;
}

const struct tb_frame *tb_profile_frame(struct tb_profile *profile, uint32_t frame)
{
	if (!profile || !profile->finished || frame >= profile->frames.kept.count)
		return NULL;
	return &profile->frames.kept.items[frame]->shown;
}

/* NULL for a wrong id or frame. */
static struct call_sums *tally_of(struct tb_profile *profile, uint32_t id, uint32_t frame)
{
	struct profile_row *row = row_of(profile, id);
	struct call_sums *tally;

	if (!row || frame == TB_FRAME_TOTAL)
		return row ? &row->total : NULL;
	if (!tb_profile_frame(profile, frame))
		return NULL;

	tally = map_get(&profile->frames.kept.items[frame]->tallies, id);
	return tally ? tally : &profile->uncalled;
}

static void forget_times(struct tb_profile_figures *figures)
{
	figures->total_ns = figures->self_ns = TB_UNKNOWN;
	figures->cpu_ns = figures->self_cpu_ns = TB_UNKNOWN;
	figures->min_ns = figures->median_ns = figures->p99_ns = figures->max_ns = TB_UNKNOWN;
}

/* Doing it again changes nothing. */
static const struct tb_profile_figures *mark_unknown(const struct tb_profile *profile,
						     struct call_sums *tally)
{
	const struct calls_summary *summary = calls_summary(profile->calls);
	struct tb_profile_figures *figures = &tally->figures;
	bool timeless = profile->meta->timeless;

	if (!summary->scheduled)
		figures->cpu_ns = figures->self_cpu_ns = TB_UNKNOWN;

	/* A frame or a selection can hold the inner calls of a recursion, and not the outermost. */
	if ((figures->calls && !tally->has_outermost) || figures->total_ns < figures->self_ns) {
		figures->total_ns = figures->total_ticks = figures->cpu_ns = TB_UNKNOWN;
		figures->pmc[0] = figures->pmc[1] = TB_UNKNOWN;
	}
	if (!tally->has_outermost)
		figures->pmc[0] = figures->pmc[1] = TB_UNKNOWN;

	/* If time has passed and the cycle counter has not moved, that counter does not run. */
	if (!summary->has_ticks || tally->has_clipped ||
	    ((figures->total_ns || timeless) && !figures->total_ticks))
		figures->total_ticks = figures->self_ticks = TB_UNKNOWN;
	if (tally->has_untimed && !timeless)
		figures->total_ticks = figures->self_ticks = TB_UNKNOWN;
	if (timeless || tally->has_untimed)
		forget_times(figures);
	return figures;
}

const struct tb_profile_figures *tb_profile_figures(struct tb_profile *profile, uint32_t id,
						    uint32_t frame)
{
	struct call_sums *tally = tally_of(profile, id, frame);
	struct tb_profile_figures *figures;

	if (!tally)
		return NULL;
	figures = &tally->figures;

	figures->min_ns = histogram_percentile(&tally->durations, 0);
	figures->median_ns = histogram_percentile(&tally->durations, MEDIAN);
	figures->p99_ns = histogram_percentile(&tally->durations, P99);
	figures->max_ns = histogram_percentile(&tally->durations, ALL);
	figures->max_unfinished =
		!tally->has_untimed &&
		tally->unfinished_ns > (figures->max_ns == TB_UNKNOWN ? 0 : figures->max_ns);
	if (figures->max_unfinished)
		figures->max_ns = tally->unfinished_ns;
	return mark_unknown(profile, tally);
}

uint64_t tb_profile_calls(struct tb_profile *profile, uint32_t id, uint32_t frame)
{
	struct call_sums *tally = tally_of(profile, id, frame);

	return tally ? tally->figures.calls : TB_UNKNOWN;
}

uint64_t tb_profile_time(struct tb_profile *profile, uint32_t id, uint32_t frame)
{
	struct call_sums *tally = tally_of(profile, id, frame);

	return tally ? mark_unknown(profile, tally)->total_ns : TB_UNKNOWN;
}

uint64_t tb_profile_function_time(struct tb_profile *profile, uint32_t id, uint32_t frame)
{
	struct call_sums *tally = tally_of(profile, id, frame);

	return tally ? mark_unknown(profile, tally)->self_ns : TB_UNKNOWN;
}

const struct tb_profile_caller *tb_profile_callers(struct tb_profile *profile, uint32_t id,
						   uint32_t frame, size_t *cursor)
{
	struct call_sums *tally = tally_of(profile, id, frame);
	struct tb_profile_caller *caller = tally ? map_next(&tally->callers, cursor) : NULL;

	if (caller && tally->has_untimed)
		caller->total_ns = caller->self_ns = TB_UNKNOWN;
	return caller;
}
