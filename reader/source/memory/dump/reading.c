/* Searching one reading of a dump for buffers, and measuring how many of their seals hold. */
#include <stdlib.h>
#include <string.h>

#include "reader/os/file.h"
#include "reader/source/memory/dump/dump.h"

#define SAMPLED_SLOTS 1024u /* in all the rings of a buffer together */

void reading_free(struct dump_reading *reading)
{
	if (reading->ranges)
		reading->ranges->memory.close(&reading->ranges->memory);
	finder_free(&reading->finder);
	*reading = (struct dump_reading){ 0 };
}

/* Skips the holes of a sparse file, and all but the end of a repeated row: neither has a magic. */
static int walk_range(struct dump_reading *reading, const struct dump_range *range,
		      stretch_visitor *visit, void *user, struct tb_error *error)
{
	uint64_t to_address = range->origin - range->offset;
	uint64_t size = range->end - range->address;
	int status = TB_OK;

	if (range->period)
		return visit(reading, user,
			     range->end - (size < REGION_MAGIC_BYTES ? size : REGION_MAGIC_BYTES),
			     range->end, error);

	for (uint64_t at = range->address; !status && at < range->end;) {
		uint64_t start = at - to_address, end = range->end - to_address;

		file_find_data(reading->ranges->fd, &start, &end);
		at = end + to_address;
		status = visit(reading, user, start + to_address, at, error);
	}
	return status;
}

int reading_walk(struct dump_reading *reading, stretch_visitor *visit, void *user,
		 struct tb_error *error)
{
	int status = TB_OK;

	for (size_t i = 0; !status && i < reading->ranges->list.count; i++)
		status = walk_range(reading, &reading->ranges->list.items[i], visit, user, error);
	return status;
}

static int scan_stretch(struct dump_reading *reading, void *user, uint64_t start, uint64_t end,
			struct tb_error *error)
{
	(void)user;
	return finder_scan(&reading->finder, start, end, error);
}

/* The size of the buffer that a raw file begins with, or 0. */
static uint64_t leading_buffer_bytes(struct dump_reading *reading)
{
	struct region region;

	if (!reading->raw || region_open(&region, &reading->ranges->memory, 0, NULL))
		return 0;
	return region_bytes(&region);
}

int reading_scan(struct dump_reading *reading, uint64_t file_size, struct tb_error *error)
{
	struct ranges *ranges = reading->ranges;
	struct finder *finder = &reading->finder;
	int status = ranges_finish(ranges, error);
	uint64_t leading = status ? 0 : leading_buffer_bytes(reading);
	bool fills_file = leading && file_size < leading + REGION_LEAST_BYTES;

	/*
	 * A file that is one buffer and no more, the usual case, needs no search however large it
	 * is. A header that reaches beyond the file may be an old one, with the real buffer behind
	 * it.
	 */
	finder->memory = &ranges->memory;
	if (fills_file && leading <= file_size)
		status = finder_scan(finder, 0, 1, error);
	if (!status && !finder->candidates.count) {
		finder->searched = finder->refused = finder->to_search = 0;
		for (size_t i = 0; i < ranges->list.count; i++)
			finder->to_search +=
				ranges->list.items[i].end - ranges->list.items[i].address;
		status = reading_walk(reading, scan_stretch, NULL, error);
		finder->searched = finder->to_search;
	}

	if (fills_file && finder->candidates.count == 1 &&
	    !finder->candidates.items[0].region.address)
		reading->form = "buffer";
	return status;
}

/* The number of slots in use, or all of them if the ring's header has a wrong salt. */
static int count_written(const struct region *region, uint32_t cpu, uint64_t *written,
			 struct tb_error *error)
{
	uint64_t address = region_ring_address(region, cpu) + offsetof(struct tb_ring, salt);
	struct ring_counts counts;
	uint32_t salt = 0;
	ptrdiff_t got = region->memory->read(region->memory, address, &salt, sizeof(salt), error);

	if (got > 0)
		got = region_read_counts(region, cpu, &counts, error);

	*written = region->header.slots;
	if (got > 0 && region_word(region, salt) == tb_salt(region->header.boot, cpu) &&
	    counts.head < *written)
		*written = counts.head;
	return got < 0 ? (int)got : TB_OK;
}

static int count_ring(const struct region *region, uint32_t cpu, struct seal_count *count,
		      struct tb_error *error)
{
	static const struct tb_entry blank;
	uint64_t written;
	int status = count_written(region, cpu, &written, error);
	uint64_t step = 1 + written * region->header.cpus / SAMPLED_SLOTS;

	for (uint64_t number = 0; !status && number < written; number += step) {
		uint64_t address = region_slot_address(region, cpu, number);
		struct tb_entry slot;
		ptrdiff_t got = region_read_slots(region, address, &slot, 1, error);

		if (got < 0)
			status = (int)got;
		else if (!got &&
			 region->memory->skip(region->memory, address) - address < sizeof(slot))
			count->broken++;
		else if (!got)
			count->absent++;
		else if (region_sealed(region, cpu, &slot))
			count->sealed++;
		else
			count->broken += memcmp(&slot, &blank, sizeof(slot)) != 0;
	}
	return status;
}

int reading_count_seals(const struct dump_reading *reading, struct seal_count *count,
			struct tb_error *error)
{
	const struct ranges *ranges = reading->ranges;
	const struct buffer_candidate *best = reading->finder.candidates.items;
	int status = TB_OK;
	uint64_t end;

	*count = (struct seal_count){ 0 };
	if (!reading->finder.candidates.count)
		return TB_OK;
	for (size_t i = 1; i < reading->finder.candidates.count; i++)
		if (candidate_better(&reading->finder.candidates.items[i], best))
			best = &reading->finder.candidates.items[i];

	count->whole = best->whole;
	end = best->region.address + region_bytes(&best->region);
	for (size_t i = ranges_from(ranges, best->region.address) + 1;
	     i < ranges->list.count && ranges->list.items[i].address < end; i++)
		count->holes += ranges->list.items[i].address != ranges->list.items[i - 1].end;

	for (uint32_t cpu = 0; !status && cpu < best->region.header.cpus; cpu++)
		status = count_ring(&best->region, cpu, count, error);
	return status;
}

void dump_keep(struct dump *dump, struct dump_reading *reading)
{
	reading_free(&dump->best);
	dump->best = *reading;
	*reading = (struct dump_reading){ 0 };
}

int dump_load(const struct dump *dump, char **bytes, struct tb_error *error)
{
	*bytes = calloc(1, (size_t)dump->size + 1);
	if (!*bytes)
		return error_memory(error);
	if (!read_at(dump->fd, *bytes, (size_t)dump->size, 0))
		return error_errno(error, "%s: cannot read", dump->meta->path);
	return TB_OK;
}
