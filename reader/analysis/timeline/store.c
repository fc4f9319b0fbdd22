/* Keeps stretches in a temporary file, and finds those of a window. */
#include "reader/analysis/timeline/store.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/os/spool.h"

#define BLOCK_STRETCHES 1024u

/* A level that was taken from a summary. */
struct taken_level {
	size_t offset; /* in `level_bytes` */
	size_t size;
	uint64_t begin_ns;
	unsigned int shift;
};

struct timeline_store {
	struct tb_trace *trace;
	const struct selection *kept;
	struct stretch_feed *feed;
	struct spool spool;
	ARRAY(struct time_range) blocks; /* what each spans, by which most can be passed over */
	ARRAY(struct taken_level) levels;
	struct byte_sink level_bytes;
	struct tb_error error;
};

static inline bool touches(struct time_range window, uint64_t from_ns, uint64_t until_ns)
{
	return until_ns >= window.from_ns && from_ns <= window.until_ns;
}

static struct time_range kept_times(const struct timeline_store *store)
{
	uint64_t first_ns;

	if (!store->kept || !selection_is_timed(store->kept))
		return (struct time_range){ 0, UINT64_MAX };
	first_ns = tb_trace_info(store->trace)->first_ns;
	return (struct time_range){ selection_since(store->kept, first_ns),
				    selection_until(store->kept, first_ns) };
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
	store->spool = SPOOL_OF(struct stretch);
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
	free(store->levels.items);
	free(store->level_bytes.bytes.items);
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

static void keep_carried(void *store, const struct stretch *stretch)
{
	keep(store, stretch);
}

static void ignore_stretch(void *user, const struct stretch *stretch)
{
	(void)user;
	(void)stretch;
}

static bool take_carried(struct timeline_store *store, const struct segment_summary *summary)
{
	const struct track_sink trial = { .stretch = ignore_stretch };
	const struct track_sink sink = { .user = store, .stretch = keep_carried };

	return summary_replay(summary->carried, EXACT, summary->begin_ns, &trial) &&
	       summary_replay(summary->carried, EXACT, summary->begin_ns, &sink);
}

static bool take_level(struct timeline_store *store, const struct segment_summary *summary,
		       unsigned int shift)
{
	struct byte_source tracks;
	size_t size;

	if (!summary_find_level(summary, &shift, &tracks))
		return false;
	size = (size_t)(tracks.end - tracks.at);
	*must(array_push(&store->levels)) = (struct taken_level){ store->level_bytes.bytes.count,
								  size, summary->begin_ns, shift };
	bytes_put(&store->level_bytes, tracks.at, size);
	return must(!store->level_bytes.failed);
}

/* Levels are taken only once the window is known to be drawn from cells. It can only grow. */
bool timeline_store_take_summary(struct timeline_store *store, struct byte_source bytes,
				 uint64_t last_ns)
{
	struct time_range window = kept_times(store);
	struct segment_summary summary;

	if (!summary_open(&summary, bytes))
		return false;
	if (!touches(window, summary.reach.from_ns, summary.reach.until_ns))
		return true;
	if (summary.begin_ns > window.until_ns)
		return take_carried(store, &summary);

	window.from_ns = later(window.from_ns, tb_trace_info(store->trace)->first_ns);
	window.until_ns = earlier(window.until_ns, last_ns);
	return store->spool.count > MOST_EXACT_STRETCHES && window.from_ns < window.until_ns &&
	       take_level(store, &summary, shift_for(window));
}

unsigned int timeline_store_fit(const struct timeline_store *store, struct time_range *window)
{
	const struct tb_trace_info *info = tb_trace_info(store->trace);
	unsigned int shift = shift_for(*window);
	uint64_t within_cell = (1ull << shift) - 1;
	size_t count = 0;

	visit_kept(store, *window, (struct stretch_sink){ &count, count_up });
	if (count <= MOST_EXACT_STRETCHES && !store->levels.count)
		return EXACT;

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

static void pass_cell(void *user, const struct track_key *key, const struct track_cell *cell)
{
	const struct window_visit *visit = user;

	if (cell->index >= visit->first_cell && cell->index <= visit->last_cell)
		visit->sink->cell(visit->sink->user, key, cell);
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
		.self = { sink->shift, &visit, pass_stretch, pass_cell },
	};

	visit_kept(store, window, (struct stretch_sink){ &visit, offer });
	for (size_t i = 0; i < store->levels.count; i++) {
		const struct taken_level *level = &store->levels.items[i];
		const uint8_t *bytes = store->level_bytes.bytes.items + level->offset;

		if (level->size && level->shift <= sink->shift)
			summary_replay((struct byte_source){ bytes, bytes + level->size, false },
				       level->shift, level->begin_ns, &visit.self);
	}
	stretch_feed_visit_open(store->feed, (struct stretch_sink){ &visit, offer });
}
