/* Choosing Fiasco's buffer and its clock, and giving its entries and losses in order. */
#include "reader/source/import/fiasco/fiasco.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/units.h"
#include "reader/source/import/fiasco/events.h"

#define ENTRIES_A_PULL 256
#define KCLOCK_HZ 1000000u
#define MOST_HZ (UINT64_MAX / NS_PER_S)
#define LATEST_NS (UINT64_MAX / 2)

/* An entry takes its number and then reads the TSC, so two CPUs may overtake by this much. */
#define RACE_NS 1000u

struct fiasco {
	struct source source;
	struct fiasco_ring ring;
	struct fiasco_survey survey;
	struct fiasco_translator translator;
	uint64_t *times_ns; /* for each entry */
	size_t next;
	uint64_t now_ns;
};

/* Time */

static uint64_t tsc_time_ns(uint64_t tsc, uint64_t hz)
{
	return tsc / hz < LATEST_NS / NS_PER_S ? tsc / hz * NS_PER_S + tsc % hz * NS_PER_S / hz
					       : LATEST_NS;
}

/* The entries' numbers give their true order, so a time that goes back shows a wrong clock. */
static void doubt_steps_back(const struct fiasco *fiasco)
{
	uint64_t last_ns[FIASCO_CPUS] = { 0 };
	uint64_t newest_ns = 0, error_ns = 0;

	for (size_t i = 0; i < fiasco->ring.entries.count; i++) {
		const struct fiasco_entry *entry = &fiasco->ring.entries.items[i];
		uint64_t time_ns = fiasco->times_ns[i];

		if (!entry->type)
			continue;
		if (time_ns < last_ns[entry->cpu])
			error_ns = TB_UNKNOWN;
		else if (time_ns > newest_ns)
			newest_ns = time_ns;
		else if (newest_ns - time_ns > error_ns)
			error_ns = newest_ns - time_ns;
		last_ns[entry->cpu] = time_ns;
	}
	if (error_ns <= RACE_NS)
		return;

	meta_doubt_time(fiasco->ring.meta,
			(struct time_doubt){ 0, newest_ns, error_ns, TB_ALL_CPUS });
	if (error_ns == TB_UNKNOWN)
		meta_fault(fiasco->ring.meta, FAULT_CLOCK, TB_UNKNOWN,
			   "a CPU's TSC goes back, so durations are unknown");
	else
		meta_fault(fiasco->ring.meta, FAULT_CLOCK, TB_UNKNOWN,
			   "the CPUs' TSCs disagree with the entries' order by up to %" PRIu64
			   " ns",
			   error_ns);
}

static int time_by_tsc(struct fiasco *fiasco, struct tb_error *error)
{
	struct meta *meta = fiasco->ring.meta;
	uint32_t scaler = fiasco->ring.status.scaler;
	uint64_t hz = scaler ? ((uint64_t)NS_PER_S << FIASCO_SCALER_SHIFT) / scaler : 0;
	int status = meta_setting_number(meta, "tsc-hz", &hz, error);

	if (status)
		return status;
	if (hz > MOST_HZ)
		return error_set(error, TB_E_USAGE, "%s: the TSC's rate is over %" PRIu64 " Hz",
				 meta->path, (uint64_t)MOST_HZ);
	if (!hz)
		meta_warn(meta,
			  "Fiasco states the TSC's rate only on x86, so times are in ticks and "
			  "durations are unknown; give it with --tsc-hz");

	meta->timeless = !hz;
	meta->header.tsc_hz = hz;
	for (size_t i = 0; i < fiasco->ring.entries.count; i++)
		fiasco->times_ns[i] =
			tsc_time_ns(fiasco->ring.entries.items[i].tsc, hz ? hz : NS_PER_S);
	doubt_steps_back(fiasco);
	return TB_OK;
}

/*
 * The kernel clock counts microseconds but moves in ticks, which are no finer than its least step.
 */
static void time_by_kclock(struct fiasco *fiasco)
{
	const uint64_t ns_a_count = NS_PER_S / KCLOCK_HZ;
	struct meta *meta = fiasco->ring.meta;
	uint64_t now = fiasco->ring.entries.items[0].kclock;
	uint64_t least_step_ns = TB_UNKNOWN;

	for (size_t i = 0; i < fiasco->ring.entries.count; i++) {
		const struct fiasco_entry *entry = &fiasco->ring.entries.items[i];
		int32_t step = (int32_t)(entry->kclock - (uint32_t)now);

		if (entry->type && step > 0) {
			now += (uint64_t)step;
			if ((uint64_t)step * ns_a_count < least_step_ns)
				least_step_ns = (uint64_t)step * ns_a_count;
		}
		fiasco->times_ns[i] = now * ns_a_count;
	}

	meta->timeless = least_step_ns == TB_UNKNOWN;
	meta_doubt_time(meta,
			(struct time_doubt){ 0, now * ns_a_count, least_step_ns, TB_ALL_CPUS });
	meta_warn(meta, "this Fiasco logs no TSC, so times are the kernel clock's, and a duration "
			"within one of its ticks is unknown");
}

/* Giving */

/* A slot's CPU is lost with it, so the gap is on all. */
static void feed_lost(struct fiasco *fiasco, struct feed *feed, uint64_t count, uint64_t from_ns,
		      enum tb_gap_cause cause)
{
	const struct tb_gap gap = { .time_ns = fiasco->now_ns,
				    .from_ns = from_ns,
				    .until_ns = from_ns == TB_UNKNOWN ? fiasco->now_ns : TB_UNKNOWN,
				    .count = count,
				    .cpu = TB_ALL_CPUS,
				    .cause = cause,
				    .classes = TB_CLASS_ALL };

	memset(fiasco->translator.cpus, 0, sizeof(fiasco->translator.cpus));
	if (count)
		feed_gap(feed, &gap);
}

static void feed_lost_at_start(struct fiasco *fiasco, struct feed *feed)
{
	const struct fiasco_ring *ring = &fiasco->ring;
	uint64_t tail = ring->entries.items[ring->entries.count - 1].number;
	uint64_t overwritten = tail > ring->status.mask ? tail - ring->status.mask - 1 : 0;

	feed_lost(fiasco, feed, overwritten, TB_UNKNOWN, TB_GAP_OVERWRITTEN);
	feed_lost(fiasco, feed, tail - ring->entries.count - overwritten, TB_UNKNOWN,
		  TB_GAP_MISSING);
}

static void feed_next(struct fiasco *fiasco, struct feed *feed)
{
	const struct fiasco_entry *entry = &fiasco->ring.entries.items[fiasco->next];
	struct fiasco_translator *translator = &fiasco->translator;
	size_t left = fiasco->ring.entries.count - fiasco->next;
	size_t lost = 0;

	while (lost < left && !entry[lost].type && entry[lost].absent == entry->absent)
		lost++;
	if (lost) {
		feed_lost(fiasco, feed, lost, fiasco->now_ns,
			  entry->absent ? TB_GAP_MISSING : TB_GAP_TORN);
		fiasco->next += lost;
		return;
	}

	translator->feed = feed;
	translator->entry = entry;
	translator->time_ns = fiasco->times_ns[fiasco->next++];
	translator->flags = (fiasco->survey.has_tsc ? 0 : TB_RECORD_NO_TSC) |
			    (fiasco->survey.has_kclock ? 0 : TB_RECORD_NO_KCLOCK);
	if (translator->time_ns < fiasco->now_ns)
		translator->flags |= TB_RECORD_LATE;
	else
		fiasco->now_ns = translator->time_ns;
	fiasco_translate(translator);
}

static int fiasco_pull(struct source *source, struct feed *feed, uint32_t queue,
		       struct tb_error *error)
{
	struct fiasco *fiasco = (struct fiasco *)source;

	(void)queue, (void)error;
	if (!fiasco->next)
		feed_lost_at_start(fiasco, feed);
	for (int i = 0; i < ENTRIES_A_PULL && fiasco->next < fiasco->ring.entries.count; i++)
		feed_next(fiasco, feed);
	return fiasco->next < fiasco->ring.entries.count ? PULL_MORE : PULL_END;
}

static void fiasco_close(struct source *source)
{
	struct fiasco *fiasco = (struct fiasco *)source;

	fiasco_ring_free(&fiasco->ring);
	map_free(&fiasco->survey.threads, free);
	free(fiasco->times_ns);
	free(fiasco);
}

/* Opening */

static int choose_status(struct fiasco_ring *ring, const struct fiasco_finds *finds,
			 struct tb_error *error)
{
	uint64_t number = finds->count == 1;
	int status = meta_setting_number(ring->meta, "buffer", &number, error);

	if (status)
		return status;
	if (!number || number > finds->count)
		return error_set(error, TB_E_USAGE,
				 "%s: holds %zu of Fiasco's trace buffers; choose with --buffer N, "
				 "from 1 in the order of their addresses",
				 ring->meta->path, finds->count);
	ring->status = finds->items[number - 1];
	return TB_OK;
}

static int search_stretch(struct dump_reading *reading, void *ring, uint64_t start, uint64_t end,
			  struct tb_error *error)
{
	return fiasco_ring_search(ring, &reading->ranges->memory, start, end, error);
}

static int report_no_entries(const struct fiasco_ring *ring, struct tb_error *error)
{
	return error_set(error, TB_E_INPUT,
			 "%s: has the status page of Fiasco's trace buffer at 0x%" PRIx64
			 ", but %s",
			 ring->meta->path, ring->status.address,
			 ring->status.tail ? "none of its entries; dump all of the RAM"
					   : "nothing was logged; turn events on in its debugger");
}

static int prepare(struct fiasco *fiasco, const char *form, struct tb_error *error)
{
	struct fiasco_ring *ring = &fiasco->ring;
	struct meta *meta = ring->meta;
	size_t first = 0;
	int status;

	meta->form = "Fiasco trace buffer";
	meta_add_property(meta, "found in=%s", form);
	meta_add_property(meta, "found at=0x%" PRIx64, ring->status.address);
	fiasco_name_constants(meta);
	status = fiasco_survey(ring, &fiasco->survey, error);
	if (status)
		return status;

	meta->header.word_size = (uint8_t)ring->status.word_bytes;
	meta->header.kclock_hz = fiasco->survey.has_kclock ? KCLOCK_HZ : 0;
	meta->header.control = fiasco->survey.switch_type ? TB_CLASS_SCHED : 0;
	fiasco->times_ns = calloc(ring->entries.count, sizeof(*fiasco->times_ns));
	if (!fiasco->times_ns)
		return error_memory(error);
	if (fiasco->survey.has_tsc)
		status = time_by_tsc(fiasco, error);
	else
		time_by_kclock(fiasco);

	while (first + 1 < ring->entries.count && !ring->entries.items[first].type)
		first++;
	fiasco->now_ns = fiasco->times_ns[first];
	fiasco->translator.ring = ring;
	fiasco->translator.survey = &fiasco->survey;
	fiasco->source = (struct source){ .pull = fiasco_pull,
					  .close = fiasco_close,
					  .ordered = true,
					  .takes_rate = fiasco->survey.has_tsc };
	return status;
}

int fiasco_open(const struct source_request *request, struct dump_reading *reading,
		struct source **source, struct tb_error *error)
{
	struct fiasco *fiasco = calloc(1, sizeof(*fiasco));
	int status;

	*source = NULL;
	if (!fiasco)
		return error_memory(error);
	fiasco->ring.meta = request->meta;

	status = choose_status(&fiasco->ring, &reading->finder.fiasco, error);
	if (!status)
		status = reading_walk(reading, search_stretch, &fiasco->ring, error);
	if (!status)
		status = fiasco_ring_decode(&fiasco->ring, error);
	if (!status && !fiasco->ring.entries.count && fiasco->ring.status.scaler)
		status = report_no_entries(&fiasco->ring, error);
	if (!status && fiasco->ring.entries.count)
		status = request->flags & TB_OPEN_WRITE
				 ? error_set(error, TB_E_UNSUPPORTED,
					     "%s: Fiasco's trace buffer is only read; use its "
					     "debugger to change it",
					     request->meta->path)
				 : prepare(fiasco, reading->form, error);

	if (status || !fiasco->ring.entries.count)
		fiasco_close(&fiasco->source);
	else
		*source = &fiasco->source;
	return status;
}
