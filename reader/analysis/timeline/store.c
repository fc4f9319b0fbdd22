/* Keeps stretches in a temporary file, and finds those of a window. */
#include "reader/analysis/timeline/store.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/os/spool.h"
#include "reader/trace/seek.h"

#define BLOCK_STRETCHES 1024u
#define ROUGH_SHIFTS 3u
#define MOST_OFFERED_STRETCHES (2 * MOST_EXACT_STRETCHES)

/* A level that was taken from a summary. */
struct taken_level {
	size_t offset; /* in `level_file` */
	size_t size;
	uint64_t begin_ns;
	unsigned int shift;
};

struct timeline_store {
	struct tb_trace *trace;
	const struct selection *kept;
	struct time_range times; /* of `kept`, once the trace has begun */
	bool has_times;
	struct stretch_feed *feed;
	struct spool spool;
	ARRAY(struct time_range) blocks; /* what each spans, by which most can be passed over */
	ARRAY(struct taken_level) levels;
	struct spill_file level_file;
	size_t level_bytes;
	struct tb_error error;

	bool detailed;
	enum picture_grain grain;
	/* What was taken from summaries counts only once their segments have been skipped. */
	ARRAY(struct stretch) offered;
	size_t sure_levels;
	const struct index_segment *group_end; /* of the group last taken; or NULL */
	bool has_looked_ahead;
	bool is_dense; /* the summaries' counts show that the window is drawn from cells */
};

static inline bool touches(struct time_range window, uint64_t from_ns, uint64_t until_ns)
{
	return until_ns >= window.from_ns && from_ns <= window.until_ns;
}

static NEVER_INLINE void find_times(struct timeline_store *store)
{
	uint64_t first_ns = tb_trace_info(store->trace)->first_ns;

	store->times = store->kept ? (struct time_range){ selection_since(store->kept, first_ns),
							  selection_until(store->kept, first_ns) }
				   : (struct time_range){ 0, UINT64_MAX };
	store->has_times = first_ns != TB_UNKNOWN;
}

static inline struct time_range kept_times(struct timeline_store *store)
{
	if (!store->has_times)
		find_times(store);
	return store->times;
}

static enum tb_next keep(void *user, const struct stretch *stretch)
{
	struct timeline_store *store = user;
	size_t index = store->spool.count;
	struct time_range *block;
	struct stretch *added;

	if (store->error.status)
		return TB_STOP;
	if (!touches(kept_times(store), stretch->from_ns, stretch->until_ns))
		return TB_CONTINUE;
	block = must(array_at(&store->blocks, index / BLOCK_STRETCHES));
	added = spool_push(&store->spool, &store->error);
	if (!added)
		return TB_STOP;

	*added = *stretch;
	if (index % BLOCK_STRETCHES == 0 || stretch->from_ns < block->from_ns)
		block->from_ns = stretch->from_ns;
	block->until_ns = later(block->until_ns, stretch->until_ns);
	return TB_CONTINUE;
}

int timeline_store_new(struct tb_trace *trace, const struct selection *kept, bool detailed,
		       struct timeline_store **made, struct tb_error *error)
{
	struct timeline_store *store = must(calloc(1, sizeof(*store)));

	*made = store;
	store->trace = trace;
	store->kept = kept;
	store->detailed = detailed;
	store->spool = SPOOL_OF(struct stretch);
	store->level_file = SPILL_FILE("write");
	return stretch_feed_new(trace, (struct stretch_sink){ store, keep }, detailed, &store->feed,
				error);
}

void timeline_store_free(struct timeline_store *store)
{
	if (!store)
		return;
	stretch_feed_free(store->feed);
	spool_free(&store->spool);
	free(store->blocks.items);
	free(store->offered.items);
	free(store->levels.items);
	spill_close(&store->level_file);
	free(store);
}

int timeline_store_status(const struct timeline_store *store, struct tb_error *error)
{
	if (store->error.status && error)
		*error = store->error;
	return store->error.status;
}

/* Gives `sink` the kept stretches that touch the window, until it says to stop. */
static inline void visit_kept(const struct timeline_store *store, struct time_range window,
			      struct stretch_sink sink)
{
	for (size_t first = 0; first < store->spool.count; first += BLOCK_STRETCHES) {
		const struct time_range *block = &store->blocks.items[first / BLOCK_STRETCHES];

		if (!touches(window, block->from_ns, block->until_ns))
			continue;
		for (size_t i = first; i < first + BLOCK_STRETCHES && i < store->spool.count; i++) {
			const struct stretch *stretch = spool_at(&store->spool, i);

			if (touches(window, stretch->from_ns, stretch->until_ns) &&
			    sink.take(sink.user, stretch) == TB_STOP)
				return;
		}
	}
}

static enum tb_next count_up(void *user, const struct stretch *stretch)
{
	size_t *count = user;

	(void)stretch;
	return ++*count > MOST_EXACT_STRETCHES ? TB_STOP : TB_CONTINUE;
}

static unsigned int shift_for(struct time_range window)
{
	unsigned int shift = EXACT;

	while ((window.until_ns - window.from_ns) >> shift >= MOST_CELLS)
		shift++;
	return shift;
}

/* Summaries */

struct offered_summary {
	struct timeline_store *store;
	struct index_reader *index;
	const struct index_segment *segment;
	struct segment_summary head;
	struct time_range window;
};

static struct byte_source string_of(const struct offered_summary *summary, uint32_t string)
{
	return index_string(summary->index, summary->segment, PIECE_SUMMARY + string);
}

static bool open_head(struct offered_summary *summary)
{
	return summary_open(&summary->head, string_of(summary, SUMMARY_HEAD));
}

static const struct index_segment *end_of_segments(const struct index_reader *index)
{
	return index->directory.segments.items + index->directory.segments.count;
}

static void offer_stretch(void *user, const struct stretch *stretch)
{
	const struct offered_summary *summary = user;
	struct timeline_store *store = summary->store;

	if ((store->detailed || !activity_is_detail(&stretch->key)) &&
	    touches(summary->window, stretch->from_ns, stretch->until_ns))
		*must(array_push(&store->offered)) = *stretch;
}

/* `strings` has a bit for each. */
static bool take_whole(struct offered_summary *summary, uint32_t strings)
{
	const struct track_sink sink = { .user = summary, .stretch = offer_stretch };
	size_t before = summary->store->offered.count;
	bool taken =
		(summary->head.strings & strings) == strings && before < MOST_OFFERED_STRETCHES;

	for (uint32_t string = 0; taken && string < SUMMARY_LEVELS; string++)
		if (strings >> string & 1)
			taken = tracks_replay(string_of(summary, string), EXACT,
					      summary->head.own.begin_ns, &sink);
	if (!taken)
		summary->store->offered.count = before;
	return taken;
}

/* The window is as long as the trace is known to be. It can only grow, and its cells with it. */
static unsigned int wanted_shift(const struct offered_summary *summary)
{
	const struct time_range window = {
		later(summary->window.from_ns, tb_trace_info(summary->store->trace)->first_ns),
		earlier(summary->window.until_ns, end_of_segments(summary->index)[-1].from_ns)
	};

	return window.from_ns < window.until_ns ? shift_for(window) : EXACT;
}

/* The nearest to `wanted`: from below if it can be, or up to `slack` above; or EXACT. */
static unsigned int best_shift(uint64_t shifts, unsigned int wanted, unsigned int slack)
{
	for (unsigned int shift = wanted; shift != EXACT; shift--)
		if (shifts >> shift & 1)
			return shift;
	for (unsigned int shift = wanted;
	     shift != EXACT && shift <= earlier(wanted + slack, MOST_SHIFT); shift++)
		if (shifts >> shift & 1)
			return shift;
	return EXACT;
}

static bool take_level(const struct offered_summary *summary, enum summary_string first,
		       unsigned int shift, uint64_t begin_ns)
{
	struct timeline_store *store = summary->store;
	struct byte_source tracks;
	size_t size;

	if (shift == EXACT)
		return false;
	tracks = string_of(summary, first + shift);
	size = (size_t)(tracks.end - tracks.at);
	if (tracks.failed || store->error.status ||
	    (size &&
	     spill_write(&store->level_file, tracks.at, size, store->level_bytes, &store->error)))
		return false;

	*must(array_push(&store->levels)) =
		(struct taken_level){ store->level_bytes, size, begin_ns, shift };
	store->level_bytes += size;
	return true;
}

static bool has_outdated_marks(const struct offered_summary *summary,
			       const struct summary_levels *levels,
			       const struct index_segment *segment)
{
	return summary->store->detailed && levels->has_marks &&
	       !index_has_same_marks(summary->index, segment);
}

/* Only a group that is about to be skipped from its first segment to its last. */
static bool take_group(const struct offered_summary *first)
{
	const struct index_segment *segment = first->segment;
	struct offered_summary last = *first;
	unsigned int shift;

	if ((size_t)(segment - first->index->directory.segments.items) % GROUP_SEGMENTS ||
	    (size_t)(end_of_segments(first->index) - segment) < GROUP_SEGMENTS)
		return false;
	last.segment += GROUP_SEGMENTS - 1;
	if (!open_head(&last) || last.head.group.begin_ns != first->head.own.begin_ns)
		return false;

	shift = best_shift(last.head.group.shifts, wanted_shift(first), 0);
	for (; shift != EXACT && segment <= last.segment; segment++)
		if (segment->must_be_read || has_outdated_marks(first, &last.head.group, segment))
			return false;
	if (!take_level(&last, SUMMARY_GROUP_LEVELS, shift, last.head.group.begin_ns))
		return false;
	first->store->group_end = segment;
	return true;
}

/* Whether the segments that lie within the window, from this one on, have too many stretches. */
static bool is_dense_ahead(struct offered_summary summary)
{
	const struct time_range window = summary.window;
	uint64_t count = 0;

	for (; summary.segment < end_of_segments(summary.index) &&
	       summary.segment->until_ns <= window.until_ns && count <= MOST_EXACT_STRETCHES;
	     summary.segment++)
		if (summary.segment->from_ns >= window.from_ns && open_head(&summary))
			count += summary.store->detailed ? summary.head.detailed_count
							 : summary.head.plain_count;
	return count > MOST_EXACT_STRETCHES;
}

/* Levels are taken only once the window is known to be drawn from cells. */
static bool take_summary(void *user, struct index_reader *index,
			 const struct index_segment *segment)
{
	struct timeline_store *store = user;
	struct offered_summary summary = { store, index, segment, .window = kept_times(store) };
	const struct summary_levels *own = &summary.head.own;
	bool has_cells;

	if (store->group_end && segment < store->group_end)
		return true;
	if (!open_head(&summary))
		return false;
	if (own->begin_ns > summary.window.until_ns)
		return take_whole(&summary, 1u << SUMMARY_CARRIED);

	if (!store->has_looked_ahead)
		store->is_dense = is_dense_ahead(summary);
	store->has_looked_ahead = true;
	has_cells = store->grain != GRAIN_EXACT &&
		    (store->is_dense ||
		     store->spool.count + store->offered.count > MOST_EXACT_STRETCHES);
	if (has_cells && take_group(&summary))
		return true;

	if (has_outdated_marks(&summary, own, segment))
		return false;
	return (has_cells && take_level(&summary, SUMMARY_LEVELS,
					best_shift(own->shifts, wanted_shift(&summary),
						   store->grain == GRAIN_ROUGH ? ROUGH_SHIFTS : 0),
					own->begin_ns)) ||
	       take_whole(&summary,
			  1u << SUMMARY_PLAIN | (uint32_t)store->detailed << SUMMARY_DETAIL);
}

static void settle_offers(void *user, bool skipped)
{
	struct timeline_store *store = user;

	for (size_t i = 0; skipped && i < store->offered.count; i++)
		keep(store, &store->offered.items[i]);
	store->offered.count = 0;
	store->group_end = NULL;
	if (skipped)
		store->sure_levels = store->levels.count;
	store->levels.count = store->sure_levels;
	if (store->level_bytes > store->level_file.mapped_bytes && !store->error.status)
		spill_map(&store->level_file, store->level_bytes, false, &store->error);
}

static struct time_range times_kept(void *store, uint64_t first_ns)
{
	(void)first_ns;
	return kept_times(store);
}

void timeline_store_use_index(struct timeline_store *store, enum picture_grain grain)
{
	store->grain = grain;
	trace_carry(store->trace, (struct carried_state){ store, .jumped = settle_offers });
	trace_set_window(store->trace, (struct trace_window){ store, times_kept, take_summary });
}

/* Drawing */

unsigned int timeline_store_fit(const struct timeline_store *store, struct time_range *window)
{
	const struct tb_trace_info *info = tb_trace_info(store->trace);
	unsigned int shift = shift_for(*window);
	uint64_t within_cell;
	size_t count = 0;

	visit_kept(store, *window, (struct stretch_sink){ &count, count_up });
	if (count <= MOST_EXACT_STRETCHES && !store->levels.count)
		return EXACT;

	for (size_t i = 0; store->grain == GRAIN_ROUGH && i < store->levels.count; i++)
		shift = (unsigned int)later(shift, store->levels.items[i].shift);
	within_cell = (1ull << shift) - 1;
	if (window->from_ns > info->first_ns)
		window->from_ns = (window->from_ns + within_cell) & ~within_cell;
	if (window->until_ns < info->last_ns)
		window->until_ns &= ~within_cell;
	return shift;
}

/* Stands between the stretches and a sink, to keep back what lies outside a window. */
struct window_visit {
	struct time_range window;
	uint64_t first_cell;
	uint64_t last_cell;
	const struct track_sink *sink;
	struct track_sink self;
};

static void pass_stretch(void *user, const struct stretch *stretch)
{
	const struct window_visit *visit = user;

	if (touches(visit->window, stretch->from_ns, stretch->until_ns))
		visit->sink->stretch(visit->sink->user, stretch);
}

static void pass_cells(void *user, const struct track_key *key, const struct track_cell *cells,
		       size_t count)
{
	const struct window_visit *visit = user;

	for (; count && cells->index < visit->first_cell; count--)
		cells++;
	while (count && cells[count - 1].index > visit->last_cell)
		count--;
	if (count)
		visit->sink->cells(visit->sink->user, key, cells, count);
}

static enum tb_next offer(void *visit, const struct stretch *stretch)
{
	coarsen_stretch(&((struct window_visit *)visit)->self, stretch);
	return TB_CONTINUE;
}

void timeline_store_visit(const struct timeline_store *store, struct time_range window,
			  const struct track_sink *sink)
{
	bool at_end = window.until_ns >= tb_trace_info(store->trace)->last_ns;
	struct window_visit visit = {
		.window = window,
		.first_cell = window.from_ns >> sink->shift,
		.last_cell = (window.until_ns - !at_end) >> sink->shift,
		.sink = sink,
		.self = { sink->shift, &visit, pass_stretch, pass_cells },
	};

	visit_kept(store, window, (struct stretch_sink){ &visit, offer });
	for (size_t i = 0; i < store->levels.count; i++) {
		const struct taken_level *level = &store->levels.items[i];
		const uint8_t *bytes = (const uint8_t *)store->level_file.mapping;

		if (level->size && level->shift <= sink->shift)
			tracks_replay((struct byte_source){ bytes + level->offset,
							    bytes + level->offset + level->size,
							    false },
				      level->shift, level->begin_ns, &visit.self);
	}
	stretch_feed_visit_open(store->feed, (struct stretch_sink){ &visit, offer });
}
