/*
 * Deciding which segments to skip, and skipping them.
 *
 * The source pauses at the end of each segment that is read. A run of segments that can be skipped
 * is then replaced by their notes, the checkpoint behind them, and their gaps. Whatever goes wrong,
 * the state from before is put back, and the rest of the file is read without the index.
 */
#include <stdlib.h>
#include <string.h>

#include "reader/os/file.h"
#include "reader/trace/checkpoint.h"
#include "reader/trace/trace_state.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `state` is a name to declare. */
#define EACH_STATE(seeker, state)                                        \
	for (const struct carried_state *state = (seeker)->states.items; \
	     state && state < (seeker)->states.items + (seeker)->states.count; state++)
/* NOLINTEND(bugprone-macro-parentheses) */

void trace_carry(struct tb_trace *trace, struct carried_state state)
{
	struct carried_state *added = array_push(&trace->seeker.states);

	if (added)
		*added = state;
	trace->meta.out_of_memory |= !added;
}

bool always_needs_all(void *user)
{
	(void)user;
	return true;
}

void trace_set_window(struct tb_trace *trace, struct trace_window window)
{
	trace->seeker.window = window;
}

void trace_on_blocks(struct tb_trace *trace,
		     void (*after_block)(void *user, const struct recording_place *place),
		     void *user)
{
	trace->seeker.after_block = after_block;
	trace->seeker.block_user = user;
}

uint64_t trace_rows_begun(struct tb_trace *trace, enum tb_stream stream)
{
	return stream == TB_STREAM_SWITCH_DATA ? trace->scheduler.switches
					       : trace->scheduler.readies;
}

bool trace_may_hide(struct tb_trace *trace, uint64_t time_ns)
{
	struct index_reader *index = &trace->seeker.index;

	for (size_t i = 0; i < index->directory.segments.count; i++) {
		struct index_segment *segment = &index->directory.segments.items[i];

		if (segment->from_ns > time_ns || segment->until_ns < time_ns ||
		    segment->hides_none)
			continue;
		if (!index_hides_none(index, segment))
			return true;
		segment->hides_none = true;
	}
	return false;
}

/* Jumping */

/* Gives the log's items of one sort to the source or to the states. */
static bool replay_log(struct tb_trace *trace, struct byte_source log, enum logged_item sort)
{
	struct carrier carrier = { .loading = true, .in = log };

	while (carrier.in.at != carrier.in.end && !carry_failed(&carrier)) {
		uint64_t item = carry_below(&carrier, 0, LOGGED_GAP + 1);
		struct tb_gap gap = { 0 };
		uint64_t number;

		if (item == LOGGED_GAP)
			carry_gap(&carrier, &gap);
		number = carry_number(&carrier, 0);
		if (item != sort || carry_failed(&carrier))
			continue;

		if (item == LOGGED_NOTES)
			carry_require(&carrier, recording_take_notes(trace->source, number));
		EACH_STATE(&trace->seeker, state)
		{
			if (item == LOGGED_GAP && state->skipped_gap)
				state->skipped_gap(state->user, &gap, number);
		}
	}
	return !carry_failed(&carrier);
}

static struct byte_source checkpoint_behind(struct seeker *seeker, size_t index)
{
	const struct index_segment *segment = &seeker->index.directory.segments.items[index];

	return index_ends_there(&seeker->index, segment)
		       ? index_string(&seeker->index, segment, PIECE_CHECKPOINT)
		       : (struct byte_source){ .failed = true };
}

/* Over the segments from the next one up to `end`. */
static bool jump(struct tb_trace *trace, size_t end)
{
	struct seeker *seeker = &trace->seeker;
	const struct index_segment *segments = seeker->index.directory.segments.items;
	struct byte_sink before = { 0 };
	struct byte_sink log = { 0 };
	struct byte_source checkpoint;
	bool happened;

	for (size_t i = seeker->next; i < end && !log.failed; i++) {
		struct byte_source part = index_string(&seeker->index, &segments[i], PIECE_LOG);

		if (part.at != part.end)
			bytes_put(&log, part.at, (size_t)(part.end - part.at));
		log.failed |= part.failed;
	}
	checkpoint = checkpoint_behind(seeker, end - 1);
	trace_remember(trace, &before);

	happened = !log.failed && !checkpoint.failed && !before.failed;
	if (happened) {
		happened = replay_log(trace, bytes_of(&log), LOGGED_NOTES) &&
			   trace_load_checkpoint(trace, checkpoint) &&
			   recording_place(trace->source).offset == segments[end - 1].end_offset;
		if (happened)
			replay_log(trace, bytes_of(&log), LOGGED_GAP);
		else
			trace_put_back(trace, &before);
	}
	EACH_STATE(seeker, state)
	{
		if (state->jumped)
			state->jumped(state->user, happened);
	}

	free(before.bytes.items);
	free(log.bytes.items);
	return happened;
}

/* Deciding */

static bool is_before(const struct seeker *seeker, const struct index_segment *segment)
{
	return segment->until_ns < seeker->times.from_ns;
}

/* Loads the checkpoint before the window, to ask the states there how far back they need to go. */
static bool find_lead_in(struct tb_trace *trace)
{
	struct seeker *seeker = &trace->seeker;
	const struct index_directory *directory = &seeker->index.directory;
	struct byte_sink before = { 0 };
	size_t end = seeker->next;
	bool asks = false;
	bool loaded;

	EACH_STATE(seeker, state)
	{
		asks |= state->needs_from_ns != NULL;
	}
	while (end < directory->segments.count &&
	       is_before(seeker, &directory->segments.items[end]))
		end++;
	if (!asks || end == seeker->next)
		return true;

	trace_remember(trace, &before);
	loaded = !before.failed && trace_load_checkpoint(trace, checkpoint_behind(seeker, end - 1));
	EACH_STATE(seeker, state)
	{
		if (loaded && state->needs_from_ns)
			seeker->times.from_ns =
				earlier(seeker->times.from_ns, state->needs_from_ns(state->user));
	}
	if (!before.failed)
		trace_put_back(trace, &before);
	free(before.bytes.items);
	return loaded;
}

static bool has_old_marks(struct seeker *seeker)
{
	for (; seeker->marks_known < seeker->next; seeker->marks_known++)
		if (!index_has_same_marks(
			    &seeker->index,
			    &seeker->index.directory.segments.items[seeker->marks_known]))
			return false;
	return true;
}

/* What the states still wait for, once the window has passed. False if they need every entry. */
static bool find_awaited(struct seeker *seeker, uint32_t *reaches)
{
	EACH_STATE(seeker, state)
	{
		if ((state->needs_all && state->needs_all(state->user)) ||
		    (state->shows_hidden && !has_old_marks(seeker)))
			return false;
		*reaches |= state->reaches;
	}
	return true;
}

static bool is_after(const struct seeker *seeker, const struct index_segment *segment,
		     uint32_t reaches)
{
	for (; reaches; reaches &= reaches - 1)
		if (segment->reach_ns[__builtin_ctz(reaches)] <= seeker->times.until_ns)
			return false;
	return segment->from_ns > seeker->times.until_ns;
}

/* No run of segments begins before the window and ends after it, so the states see it begin. */
static size_t end_of_skippable(struct seeker *seeker)
{
	const struct index_segment *segments = seeker->index.directory.segments.items;
	const struct trace_window *window = &seeker->window;
	const size_t count = seeker->index.directory.segments.count;
	size_t end = seeker->next;
	uint32_t reaches = 0;

	while (end < count && !segments[end].must_be_read && is_before(seeker, &segments[end]))
		end++;
	if (end > seeker->next || end == count ||
	    (segments[end].from_ns <= seeker->times.until_ns && !window->take_summary) ||
	    !find_awaited(seeker, &reaches))
		return end;

	while (end < count && !segments[end].must_be_read &&
	       (is_after(seeker, &segments[end], reaches) ||
		(window->take_summary &&
		 window->take_summary(window->user, &seeker->index, &segments[end]))))
		end++;
	return end;
}

/* A converted recording has its whole index behind its rows, which is far more than a window. */
static void pass_index(struct tb_trace *trace)
{
	uint64_t offset = recording_place(trace->source).offset;
	uint64_t count = index_pass_own_blocks(&trace->seeker.index, &offset);

	recording_pass_blocks(trace->source, count, offset);
}

static void skip_ahead(void *user, struct merge *merge)
{
	struct tb_trace *trace = user;
	struct seeker *seeker = &trace->seeker;
	const struct index_directory *directory = &seeker->index.directory;
	const struct recording_place place = recording_place(trace->source);
	const uint64_t first_ns = trace->scheduler.first_ns;

	seeker->merge = merge;
	if (place.met_damage ||
	    place.offset != directory->segments.items[seeker->next++].end_offset)
		return;

	if (!seeker->has_times && first_ns != TB_UNKNOWN) {
		seeker->times = seeker->window.times(seeker->window.user, first_ns);
		seeker->has_times = true;
		if (!find_lead_in(trace))
			return;
	}
	for (size_t end; seeker->has_times && (end = end_of_skippable(seeker)) > seeker->next;) {
		if (!jump(trace, end))
			return;
		if (seeker->marks_known == seeker->next ||
		    is_before(seeker, &directory->segments.items[end - 1]))
			seeker->marks_known = end;
		seeker->next = end;
	}

	if (seeker->next < directory->segments.count)
		recording_pause_at(trace->source,
				   directory->segments.items[seeker->next].end_offset);
	else
		pass_index(trace);
}

static void give_block(void *user, struct merge *merge)
{
	struct tb_trace *trace = user;
	const struct recording_place place = recording_place(trace->source);

	trace->seeker.merge = merge;
	trace->seeker.after_block(trace->seeker.block_user, &place);
	recording_pause_at(trace->source, place.offset + 1);
}

/* Starting */

static bool is_carried(const struct seeker *seeker, const struct tb_consumer *consumer)
{
	EACH_STATE(seeker, state)
	{
		if (state->user == consumer->user)
			return true;
	}
	return !consumer->event && !consumer->gap;
}

static bool may_skip(struct tb_trace *trace)
{
	const struct consumers *consumers = &trace->consumers[TB_FIRST_PASS];

	for (size_t i = 0; i < consumers->list.count; i++)
		if (!is_carried(&trace->seeker, &consumers->list.items[i].consumer))
			return false;
	return !strcmp(trace->meta.form, RECORDING_FORM) && trace_fd(trace) >= 0 &&
	       !trace->request.flags && !trace->consumers[TB_SECOND_PASS].list.count &&
	       !trace->scheduler.sweeper.enabled && !meta_sets_clock(&trace->meta);
}

void seeker_start(struct tb_trace *trace, struct pass_plan *plan)
{
	struct seeker *seeker = &trace->seeker;
	struct recording_place place;

	plan->user = trace;
	if (seeker->after_block) {
		plan->paused = give_block;
		recording_pause_at(trace->source, 0);
		return;
	}
	if (!seeker->window.times || !may_skip(trace))
		return;

	place = recording_place(trace->source);
	seeker->index.fd = trace_fd(trace);
	seeker->index.identity = place.identity;
	if (!index_open(&seeker->index, earlier(file_size(seeker->index.fd), place.end_offset)))
		return;
	plan->paused = skip_ahead;
	recording_pause_at(trace->source, seeker->index.directory.segments.items->end_offset);
}

void seeker_free(struct seeker *seeker)
{
	free(seeker->states.items);
	index_close(&seeker->index);
}
