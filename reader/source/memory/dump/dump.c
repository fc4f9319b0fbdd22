/* The source of last resort: any file that may have a buffer somewhere in it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "reader/source/buffer/finder.h"
#include "reader/source/memory/dump/core.h"
#include "reader/source/memory/dump/text.h"
#include "reader/source/source.h"

#define MAX_FILE_BYTES (1ull << 40)

#define ADVICE "check that it covers the buffer's addresses, and was taken after tracing began"
#define CORE_ADVICE                                                                             \
	"check that tracing had begun. For a process, give its TBUF_BUFFER file: a core holds " \
	"that only if bit 3 of /proc/PID/coredump_filter is set"
#define PROGRAM_ADVICE "give a dump of the target's memory as the source, and the program as --elf"
#define TEXT_ADVICE \
	"none of its lines is ftrace text, Intel HEX, an S-record, plain hex, or an address followed by hex values"

/* One way to take the file, and what was found that way. */
struct reading {
	const char *form;
	const char *advice;
	bool raw; /* addresses are offsets in the file */
	struct ranges *ranges;
	struct finder finder;
};

struct dump {
	struct meta *meta;
	struct input *input;
	int fd;
	int buffer_fd; /* of a file that a core names, or -1 */
	uint64_t size;
	struct reading best;
};

static void reading_free(struct reading *reading)
{
	if (reading->ranges)
		reading->ranges->memory.close(&reading->ranges->memory);
	finder_free(&reading->finder);
	*reading = (struct reading){ 0 };
}

/* Narrows the offsets to the first stretch that is not a hole. Without that call, all is data. */
static void find_data(int fd, uint64_t *start, uint64_t *end)
{
#ifdef SEEK_DATA
	off_t data = lseek(fd, (off_t)*start, SEEK_DATA);
	off_t hole = data < 0 ? -1 : lseek(fd, data, SEEK_HOLE);

	if ((data < 0 && errno == ENXIO) || (data >= 0 && (uint64_t)data >= *end)) {
		*start = *end;
	} else if (hole > data) {
		*start = (uint64_t)data;
		*end = (uint64_t)hole < *end ? (uint64_t)hole : *end;
	}
#else
	(void)fd, (void)start, (void)end;
#endif
}

/* No magic begins in a hole of the file, nor in a repeating row but for the last. */
static int scan_range(struct reading *reading, const struct range *range, struct tb_error *error)
{
	uint64_t to_address = range->origin - range->offset;
	uint64_t size = range->end - range->address;
	uint64_t searched = reading->finder.searched;
	int status = TB_OK;

	if (range->period)
		status = finder_scan(
			&reading->finder,
			range->end - (size < REGION_MAGIC_BYTES ? size : REGION_MAGIC_BYTES),
			range->end, error);

	for (uint64_t at = range->address; !range->period && !status && at < range->end;) {
		uint64_t start = at - to_address, end = range->end - to_address;

		find_data(reading->ranges->fd, &start, &end);
		at = end + to_address;
		status = finder_scan(&reading->finder, start + to_address, at, error);
	}

	reading->finder.searched = searched + size;
	return status;
}

/* The size of the buffer that a raw file begins with, or 0. */
static uint64_t leading_buffer_bytes(struct reading *reading)
{
	struct region region;

	if (!reading->raw || region_open(&region, &reading->ranges->memory, 0, NULL))
		return 0;
	return region_bytes(&region);
}

static int scan(struct reading *reading, uint64_t file_size, struct tb_error *error)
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
	if (!finder->candidates.count) {
		finder->searched = finder->refused = 0;
		for (size_t i = 0; !status && i < ranges->list.count; i++)
			status = scan_range(reading, &ranges->list.items[i], error);
	}

	if (fills_file && finder->candidates.count == 1 &&
	    !finder->candidates.items[0].region.address)
		reading->form = "buffer";
	return status;
}

/* Searches the reading's ranges, and keeps it unless an earlier one found as much or more. */
static int try_reading(struct dump *dump, struct reading *reading, bool wins_ties,
		       struct tb_error *error)
{
	int status = scan(reading, dump->size, error);

	if (!status && (!dump->best.ranges || finder_evidence(&reading->finder) + wins_ties >
						      finder_evidence(&dump->best.finder))) {
		reading_free(&dump->best);
		dump->best = *reading;
		*reading = (struct reading){ 0 };
	}
	return status;
}

static int try_raw(struct dump *dump, const char *form, const char *advice, struct tb_error *error)
{
	struct reading reading = { .form = form, .advice = advice, .raw = true };
	int status = ranges_open(dump->meta->path, dump->fd, &reading.ranges, error);

	if (!status)
		status = ranges_refer(reading.ranges, 0, dump->size, 0, error);
	if (!status)
		status = try_reading(dump, &reading, false, error);
	reading_free(&reading);
	return status;
}

static bool found_any(const struct dump *dump)
{
	return dump->best.finder.candidates.count;
}

/* From here on the dump stands for that file. */
static int try_buffer_file(struct dump *dump, const struct core_notes *notes,
			   struct tb_error *error)
{
	off_t size;

	dump->buffer_fd = core_open_buffer_file(dump->meta, dump->fd, notes);
	if (dump->buffer_fd < 0)
		return TB_OK;

	size = lseek(dump->buffer_fd, 0, SEEK_END);
	dump->fd = dump->buffer_fd;
	dump->size = size < 0 ? 0 : (uint64_t)size;
	return try_raw(dump, "buffer", ADVICE, error);
}

static int try_core(struct dump *dump, struct tb_error *error)
{
	struct reading reading = { .form = "ELF core", .advice = CORE_ADVICE };
	struct core_notes notes = { 0 };
	int status = ranges_open(dump->meta->path, dump->fd, &reading.ranges, error);

	if (!status)
		status = core_load(dump->meta, reading.ranges, dump->size, &notes, error);
	if (!status)
		status = try_reading(dump, &reading, false, error);
	reading_free(&reading);

	/* Of a mapped file a core may hold the first page alone. */
	if (!status && finder_evidence(&dump->best.finder) <= EVIDENCE_WEAK)
		status = try_buffer_file(dump, &notes, error);
	if (status || found_any(dump))
		return status;

	status = try_raw(dump, "ELF core", CORE_ADVICE, error);
	if (found_any(dump))
		meta_warn(dump->meta,
			  "the core's program headers are damaged, so it is read as a raw "
			  "image, and addresses are offsets in the file");
	return status;
}

static int try_text_as(struct dump *dump, struct text_load *load, struct tb_error *error)
{
	struct reading reading = { .advice = ADVICE };
	int status = ranges_open(dump->meta->path, -1, &reading.ranges, error);

	load->ranges = reading.ranges;
	if (!status)
		status = text_load(load, dump->input, error);
	reading.form = load->form;
	if (!status && load->form) {
		/* Where nothing is found, the first form that any line was of names the text. */
		bool is_first_form = dump->best.raw;

		status = try_reading(dump, &reading, is_first_form, error);
	}

	/* With nothing found any way, a header that was refused shows which way is right. */
	if (reading.finder.refused && !dump->best.finder.refused && !found_any(dump)) {
		reading_free(&dump->best);
		dump->best = reading;
	} else {
		reading_free(&reading);
	}
	return status;
}

static int try_text(struct dump *dump, struct tb_error *error)
{
	struct text_load load = { .meta = dump->meta };
	int status = try_text_as(dump, &load, error);

	/* A listing does not say in which order a word's bytes lay, but seals hold in only one. */
	if (!status && load.has_words && finder_evidence(&dump->best.finder) != EVIDENCE_ENTRIES)
		status = try_text_as(dump, &(struct text_load){ .big_endian = true }, error);
	if (!status && !found_any(dump))
		status = try_text_as(dump, &(struct text_load){ .meta = dump->meta, .plain = true },
				     error);
	return status;
}

static int try_all(struct dump *dump, struct tb_error *error)
{
	const uint8_t *bytes;
	size_t size = input_peek(dump->input, &bytes);
	enum elf_kind elf = elf_kind(bytes, size);
	bool text = dump_is_text(bytes, size);
	int status;

	if (elf == ELF_CORE)
		return try_core(dump, error);

	status = try_raw(dump, "memory image", ADVICE, error);
	if (status || found_any(dump))
		return status;

	if (elf == ELF_PROGRAM) {
		dump->best.form = "ELF program";
		dump->best.advice = PROGRAM_ADVICE;
		return TB_OK;
	}
	if (text && !dump->best.finder.refused) {
		dump->best.form = "text";
		dump->best.advice = TEXT_ADVICE;
	}
	return text ? try_text(dump, error) : TB_OK;
}

static void report_missing(struct meta *meta, const struct ranges *ranges,
			   const struct region *region)
{
	uint64_t at = region->address;
	uint64_t end = at + region_bytes(region);

	for (size_t i = ranges_from(ranges, at); at < end; i++) {
		const struct range *range = &ranges->list.items[i];
		uint64_t next = i + 1 < ranges->list.count ? range[1].address : UINT64_MAX;
		char place[sizeof(", after line 18446744073709551615")] = "";

		at = next < end ? next : end;
		if (range->line)
			snprintf(place, sizeof(place), ", after line %" PRIu64, range->line);
		if (range->end < at)
			meta_warn(meta,
				  "%" PRIu64 " bytes of the buffer are missing at 0x%" PRIx64 "%s",
				  at - range->end, range->end, place);
	}
}

/* A raw file is mapped, so that it can be followed and written while its target runs. */
static int open_chosen(const struct source_request *request, struct dump *dump,
		       const struct region *region, struct source **source, struct tb_error *error)
{
	struct memory *memory = &dump->best.ranges->memory;
	bool mapped = dump->best.raw && (!input_is_copy(dump->input) || dump->buffer_fd >= 0);
	bool writable = request->flags & TB_OPEN_WRITE;
	uint64_t size = region_bytes(region);
	int status = TB_OK;

	if (writable && (!mapped || dump->buffer_fd >= 0))
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s: only a buffer or a memory image in a plain file can be written",
			dump->meta->path);
	report_missing(dump->meta, dump->best.ranges, region);

	if (size > dump->size - region->address)
		size = dump->size - region->address;
	if (mapped)
		status = mapped_open(dump->meta->path, dump->fd, region->address, size, writable,
				     &memory, error);
	else
		dump->best.ranges = NULL;
	return status ? status
		      : buffer_source_open(request, memory, region->address, source, error);
}

static int measure(struct dump *dump, struct tb_error *error)
{
	uint64_t limit = MAX_FILE_BYTES;
	int status = input_rewind(dump->input, error);

	if (!status)
		status = meta_setting_size(dump->meta, "max-size", &limit, error);
	if (status)
		return status;

	dump->fd = input_fd(dump->input);
	dump->size = input_size(dump->input);
	if (!dump->size && dump->meta->cut_short)
		return error_set(
			error, TB_E_INPUT,
			"%s: none of it can be decompressed; copy it again, or unpack it first",
			dump->meta->path);
	if (!dump->size)
		return error_set(error, TB_E_INPUT,
				 "%s: is empty; check that whatever wrote it succeeded",
				 dump->meta->path);
	if (dump->size > limit)
		return error_set(error, TB_E_INPUT,
				 "%s: is larger than the limit of %" PRIu64
				 " bytes; raise it with --max-size",
				 dump->meta->path, limit);
	return TB_OK;
}

static int dump_open(const struct source_request *request, struct source **source,
		     struct tb_error *error)
{
	struct dump dump = { .meta = request->meta, .input = request->input, .buffer_fd = -1 };
	struct region region;
	int status = measure(&dump, error);

	if (!status)
		status = try_all(&dump, error);
	if (!status) {
		dump.meta->form = dump.best.form;
		status = finder_choose(&dump.best.finder, dump.meta, dump.best.advice, &region,
				       error);
	}
	if (!status)
		status = open_chosen(request, &dump, &region, source, error);

	reading_free(&dump.best);
	if (dump.buffer_fd >= 0)
		close(dump.buffer_fd);
	return status;
}

static bool anything(struct meta *meta, const uint8_t *bytes, size_t size)
{
	(void)meta;
	(void)bytes;
	(void)size;
	return true;
}

const struct source_type dump_source = { .probe = anything, .open = dump_open };
