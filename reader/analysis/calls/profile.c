/* Sums calls up by function, frame and caller. */
#include "reader/analysis/calls/profile.h"

#include <stdlib.h>

#include "reader/event/record.h"
#include "reader/trace/trace.h"

/* All interrupts count as one thread. */
enum group {
	GROUP_THREADS,
	GROUP_INTERRUPTS,
	GROUP_FIRST_THREAD,
};

static void clear_tally(struct call_sums *tally)
{
	histogram_free(&tally->durations);
	map_free(&tally->callers, free);
}

static void release_tally(void *tally)
{
	clear_tally(tally);
	free(tally);
}

static void release(void *part)
{
	struct tb_profile *profile = part;

	for (size_t i = 0; i < profile->rows.count; i++)
		clear_tally(&profile->rows.items[i]->total);
	map_free(&profile->rows_by_key, free);
	free(profile->rows.items);
	frames_free(&profile->frames);
	call_tree_free(&profile->tree);
	free(profile);
}

static void *checked(struct tb_profile *profile, void *allocated)
{
	profile->meta->out_of_memory |= !allocated;
	return allocated;
}

static uint32_t group_of(const struct tb_profile *profile, const struct call_stack *stack)
{
	if (stack->irq_level)
		return GROUP_INTERRUPTS;
	return profile->options.by_thread ? GROUP_FIRST_THREAD + stack->index : GROUP_THREADS;
}

static struct profile_row *row_for(struct tb_profile *profile, const struct function *function,
				   const struct call_stack *stack)
{
	bool by_thread = profile->options.by_thread;
	uint64_t key = (uint64_t)(by_thread ? group_of(profile, stack) : 0) << 32 | function->index;
	struct profile_row *row = NULL;

	if (array_reserve(&profile->rows, profile->rows.count + 1))
		row = map_obtain(&profile->rows_by_key, key, sizeof(*row));
	if (!checked(profile, row) || row->function)
		return row;

	row->function = function;
	row->stack = by_thread ? stack : NULL;
	row->id = (uint32_t)profile->rows.count;
	profile->rows.items[profile->rows.count++] = row;
	return row;
}

static void count_caller(struct tb_profile *profile, struct call_sums *tally,
			 const struct call_end *call)
{
	uint64_t key = call->caller ? call->caller->index + 1ull : 0;
	struct tb_profile_caller *caller = map_obtain(&tally->callers, key, sizeof(*caller));

	if (!checked(profile, caller))
		return;
	if (!caller->calls++) {
		struct profile_row *row =
			call->caller ? row_for(profile, call->caller, call->stack) : NULL;

		caller->id = row ? row->id : TB_PROFILE_NO_ID;
	}
	caller->total_ns += call->outermost ? call->total_ns : 0;
	caller->self_ns += call->self_ns;
}

/*
 * A call that was skipped ended at some time before that came to light, so it has no least length.
 */
static NEVER_INLINE void count_partial(struct call_sums *tally, const struct call_end *call)
{
	tally->figures.incomplete += !call->record;
	tally->has_clipped |= call->clipped;
	if (call->ending != CALL_UNWOUND && call->total_ns > tally->unfinished_ns)
		tally->unfinished_ns = call->total_ns;
}

static ALWAYS_INLINE void count_figures(struct tb_profile *profile, struct call_sums *tally,
					const struct call_end *call)
{
	struct tb_profile_figures *figures = &tally->figures;

	figures->calls++;
	figures->self_ns += call->self_ns;
	figures->self_ticks += call->self_ticks;
	figures->self_cpu_ns = sum_or_unknown(figures->self_cpu_ns, call->self_cpu_ns);
	if (call->outermost) {
		tally->has_outermost = true;
		figures->total_ns += call->total_ns;
		figures->total_ticks += call->total_ticks;
		figures->cpu_ns = sum_or_unknown(figures->cpu_ns, call->cpu_ns);
		figures->pmc[0] = sum_or_unknown(figures->pmc[0], call->pmc[0]);
		figures->pmc[1] = sum_or_unknown(figures->pmc[1], call->pmc[1]);
	}

	if (!call->record || call->clipped)
		count_partial(tally, call);
	else if (!histogram_add(&tally->durations, call->total_ns))
		profile->meta->out_of_memory = true;
}

static void count_call(struct tb_profile *profile, struct call_sums *tally,
		       const struct call_end *call)
{
	if (elapsed_ns(profile->meta, call->time_ns - call->total_ns, call->time_ns) == TB_UNKNOWN)
		tally->has_untimed = profile->has_untimed = true;
	count_figures(profile, tally, call);
	if (profile->options.callers)
		count_caller(profile, tally, call);
}

/* Frames */

/* At either edge of a gap, since the end of any frame may lie in it. */
static void follow_gaps(struct tb_profile *profile)
{
	uint64_t changes = calls_summary(profile->calls)->gap_changes;

	if (profile->gap_changes != changes)
		frames_abandon(&profile->frames);
	profile->gap_changes = changes;
}

static bool is_wanted(const struct tb_profile *profile, const struct tb_frame *frame)
{
	return frame->number == profile->options.frame_number && frame->name &&
	       !strcmp(frame->name, profile->options.frame_name);
}

/* Returns whether the frame of the options is among them. */
static bool count_in_frames(struct tb_profile *profile, struct profile_row *row,
			    const struct call_end *call)
{
	bool wanted = false;

	follow_gaps(profile);
	for (uint32_t i = 0; i < profile->frames.open_count; i++) {
		struct profile_frame *frame = profile->frames.open[i];
		struct call_sums *tally;

		/* A call that was cut ends in the past. */
		if (call->time_ns < frame->shown.time_ns)
			continue;
		frame->shown.calls++;
		wanted |= profile->options.frame_name && is_wanted(profile, &frame->shown);
		if (!profile->options.frame_figures)
			continue;
		tally = checked(profile, map_obtain(&frame->tallies, row->id, sizeof(*tally)));
		if (tally)
			count_call(profile, tally, call);
	}
	return wanted;
}

static void on_other(void *user, const struct tb_record *record)
{
	struct tb_profile *profile = user;
	struct profile_frame *frame;

	if (record_type(record) != TB_EV_FRAME_BEGIN && record_type(record) != TB_EV_FRAME_END)
		return;

	follow_gaps(profile);
	if (record_type(record) == TB_EV_FRAME_END) {
		frames_end(&profile->frames, record);
		return;
	}
	frame = frames_begin(&profile->frames, record, calls_summary(profile->calls)->gaps_open);
	if (frame && profile->options.frame_name)
		profile->found_frame |= is_wanted(profile, &frame->shown);
}

/* Calls */

static void *on_enter(void *user, const struct call_start *call)
{
	struct tb_profile *profile = user;

	return checked(profile,
		       call_tree_enter(&profile->tree, call, group_of(profile, call->stack)));
}

static NEVER_INLINE void on_leave(void *user, const struct call_end *call)
{
	struct tb_profile *profile = user;
	struct profile_row *row = *call->slot;
	bool in_wanted_frame;

	if (call->clipped && !call->total_ns)
		return;
	if (profile->options.accept && !profile->options.accept(profile->options.user, call))
		return;
	if (!row)
		*call->slot = row = row_for(profile, call->function, call->stack);
	if (!row)
		return;

	in_wanted_frame = profile->frames.open_count && count_in_frames(profile, row, call);
	if (profile->options.frame_name && !in_wanted_frame)
		return;
	count_call(profile, &row->total, call);
	if (call->data)
		call_tree_count(call->data, call);
}

/* The fast path for a flat profile with no selection, on a clock that is not in doubt. */
static void on_leave_plain(void *user, const struct call_end *call)
{
	const struct meta *meta = ((struct tb_profile *)user)->meta;
	struct profile_row *row = *call->slot;

	if (row && !(meta->timeless | meta->doubt_count))
		count_figures(user, &row->total, call);
	else
		on_leave(user, call);
}

static uint64_t clip(void *user, uint64_t time_ns)
{
	const struct tb_profile *profile = user;

	return profile->options.clip(profile->options.user, time_ns);
}

static void on_end(void *user)
{
	struct tb_profile *profile = user;

	/* Looked up late, since a stream that was joined midway sends its strings only later. */
	for (size_t i = 0; i < profile->frames.kept.count; i++) {
		struct profile_frame *frame = profile->frames.kept.items[i];
		const struct meta_string *name = meta_string(profile->meta, frame->name_id);

		frame->shown.name = name ? name->text : NULL;
	}
	call_tree_finish(&profile->tree);
	profile->finished = true;
}

int profile_request(struct tb_trace *trace, const struct profile_options *options,
		    struct tb_profile **result, struct tb_error *error)
{
	struct meta *meta = trace_meta(trace);
	struct tb_profile *profile = meta_add_part(meta, sizeof(*profile), release);
	bool framed = options->frames || options->frame_name;
	struct call_consumer consumer = {
		.user = profile,
		.enter = options->tree ? on_enter : NULL,
		.leave = framed || options->callers || options->tree || options->accept ||
					 options->clip
				 ? on_leave
				 : on_leave_plain,
		.other = framed ? on_other : NULL,
		.end = on_end,
		.clip = options->clip ? clip : NULL,
	};
	int status;

	*result = NULL;
	if (!profile)
		return error_memory(error);
	profile->meta = meta;
	profile->options = *options;
	profile->tree.is_windowed = options->clip;
	profile->frames = (struct frames){ .meta = meta,
					   .keep = options->frames,
					   .release_tally = release_tally };

	status = calls_consume(trace, &consumer, &profile->calls, error);
	if (!status && options->clip && !framed)
		calls_allow_skipping(profile->calls);
	if (!status)
		*result = profile;
	return status;
}

int tb_profile_request(struct tb_trace *trace, uint32_t flags, struct tb_profile **profile,
		       struct tb_error *error)
{
	struct profile_options options = {
		.by_thread = flags & TB_PROFILE_BY_THREAD,
		.callers = true,
		.frames = !(flags & TB_PROFILE_TOTAL_ONLY),
		.frame_figures = !(flags & TB_PROFILE_TOTAL_ONLY),
	};

	if (!trace || !profile || flags & ~(TB_PROFILE_BY_THREAD | TB_PROFILE_TOTAL_ONLY))
		return error_set(
			error, TB_E_USAGE,
			"tb_profile_request() needs a trace, a place for the profile, and TB_PROFILE_* flags");
	return profile_request(trace, &options, profile, error);
}
