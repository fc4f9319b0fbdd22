/* Running the indexer beside the recorder, and putting what it makes into the recording. */
#include "reader/cli/index/indexing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/progress.h"
#include "reader/cli/command.h"
#include "reader/cli/signals.h"
#include "reader/os/monotonic.h"
#include "reader/os/scratch.h"
#include "reader/os/worker.h"
#include "reader/web/question.h"

#define LOOK_NS (20 * NS_PER_MS)
#define WAIT_NS NS_PER_MS
#define PATIENCE_NS (3 * NS_PER_S) /* for the rest of the index, after an interrupt */

/* Beside a writer this fast, a small machine has no CPU to spare. */
#define BUSY_EVENTS_PER_MS 2000u
#define ENOUGH_CPUS 4u
/* A recorder that has been held up also counts few events, just when it is behind. */
#define CALM_NS NS_PER_S

/* The indexer remembers each thread and object, and a live source may bring new ones for ever. */
#define MOST_LIVE_MEMORY (256u << 20)

static void start(struct indexing *indexing)
{
	char rows[sizeof("--every=") + UNIT_TEXT_BYTES];
	char *words[] = { "tbuf", QUESTION_WORD, "index", SELF_SOURCE_PATH, rows, NULL };

	snprintf(rows, sizeof(rows), "--every=%" PRIu64, indexing->segment_rows);
	indexing->started = true;
	indexing->parcels_fd = scratch_open(&(struct tb_error){ 0 });
	indexing->stopped =
		indexing->parcels_fd < 0 ||
		!self_job_start(&indexing->indexer, words, indexing->fd, indexing->parcels_fd);
}

bool indexing_is_due(const struct indexing *indexing)
{
	return recorder_totals(indexing->writer.recorder)->events >
	       (indexing->segment_rows ? indexing->segment_rows : SEGMENT_ROWS);
}

uint64_t indexing_bytes_to_come(const struct indexing *indexing, uint64_t file_bytes)
{
	uint64_t earned = file_bytes / INDEX_SHARE;

	if (indexing->segment_rows || indexing->stopped || !indexing_is_due(indexing))
		return 0;
	return earned > indexing->parcels_read ? earned - indexing->parcels_read : 0;
}

/* False if there is no whole one. A size of 0 ends them. */
static bool take_parcel(struct indexing *indexing, bool *is_last)
{
	uint64_t offset = indexing->parcels_read + WORD_BYTES;
	uint64_t size;
	uint8_t *bytes;

	if (indexing->stopped ||
	    !read_at(indexing->parcels_fd, &size, sizeof(size), indexing->parcels_read) ||
	    file_size(indexing->parcels_fd) - offset < size)
		return false;
	*is_last = !size;
	if (*is_last)
		return false;

	bytes = malloc((size_t)size);
	indexing->stopped = !bytes || !read_at(indexing->parcels_fd, bytes, (size_t)size, offset) ||
			    !index_writer_add(&indexing->writer,
					      (struct byte_source){ bytes, bytes + size, false });
	indexing->parcels_read = offset + size;
	file_release_space(indexing->parcels_fd, indexing->parcels_read);
	free(bytes);
	return true;
}

/* Returns whether the indexer has made its last. */
static bool take_parcels(struct indexing *indexing)
{
	bool is_last = false;

	while (take_parcel(indexing, &is_last))
		continue;
	return is_last;
}

static void keep_up(struct indexing *indexing)
{
	if (self_job_memory(&indexing->indexer) > MOST_LIVE_MEMORY)
		self_job_end(&indexing->indexer);
	take_parcels(indexing);
}

static void set_paused(struct indexing *indexing, bool paused)
{
	if (paused != indexing->paused)
		self_job_pause(&indexing->indexer, paused);
	indexing->paused = paused;
}

void indexing_go_on(struct indexing *indexing, uint64_t now_ns)
{
	uint64_t events = recorder_totals(indexing->writer.recorder)->events;
	uint64_t ms = (now_ns - indexing->looked_ns) / NS_PER_MS;
	bool busy;

	if (now_ns - indexing->looked_ns < LOOK_NS)
		return;
	if (indexing->live && (events - indexing->looked_events) / ms > BUSY_EVENTS_PER_MS &&
	    usable_cpus() < ENOUGH_CPUS)
		indexing->busy_until_ns = now_ns + CALM_NS;
	busy = now_ns < indexing->busy_until_ns;
	indexing->looked_ns = now_ns;
	indexing->looked_events = events;

	if (!indexing->started && !busy && indexing_is_due(indexing))
		start(indexing);
	set_paused(indexing, busy);
	if (indexing->started && indexing->live && !busy)
		keep_up(indexing);
}

bool indexing_finish(struct indexing *indexing)
{
	uint64_t until_ns = UINT64_MAX;

	signals_allow_hurrying();
	if (!indexing->started)
		start(indexing);
	set_paused(indexing, false);
	self_job_close_input(&indexing->indexer);

	while (!self_job_has_ended(&indexing->indexer) && !indexing->stopped &&
	       !signals_hurried() && monotonic_ns() < until_ns) {
		if (cli_interrupted() && until_ns == UINT64_MAX)
			until_ns = monotonic_ns() + PATIENCE_NS;
		if (indexing->live)
			keep_up(indexing);
		progress_report(PROGRESS_INDEXING, file_size(indexing->parcels_fd), 0);
		sleep_ns(WAIT_NS);
	}
	return take_parcels(indexing);
}

void indexing_free(struct indexing *indexing)
{
	self_job_end(&indexing->indexer);
	if (indexing->started && indexing->parcels_fd >= 0)
		file_close(indexing->parcels_fd);
	index_writer_free(&indexing->writer);
}
