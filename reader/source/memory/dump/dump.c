/* The source of last resort: any file that may have a buffer somewhere in it. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/os/file.h"
#include "reader/source/foreign.h"
#include "reader/source/import/fiasco/fiasco.h"
#include "reader/source/memory/dump/dump.h"
#include "reader/source/source.h"

#define MAX_FILE_BYTES (1ull << 40)

#define CORE_ADVICE                                                                             \
	"check that tracing had begun. For a process, give its TBUF_BUFFER file: a core holds " \
	"that only if bit 3 of /proc/PID/coredump_filter is set"
#define PROGRAM_ADVICE "give a dump of the target's memory as the source, and the program as --elf"

/* Searches the reading's ranges, and keeps it unless an earlier one found as much or more. */
static int try_reading(struct dump *dump, struct dump_reading *reading, struct tb_error *error)
{
	int status = reading_scan(reading, dump->size, error);

	if (!status && (!dump->best.ranges ||
			finder_evidence(&reading->finder) > finder_evidence(&dump->best.finder)))
		dump_keep(dump, reading);
	return status;
}

static int try_raw(struct dump *dump, const char *form, const char *advice, struct tb_error *error)
{
	struct dump_reading reading = { .form = form, .advice = advice, .raw = true };
	int status = ranges_open(dump->meta->path, dump->fd, &reading.ranges, error);

	if (!status)
		status = ranges_refer(reading.ranges, 0, dump->size, 0, error);
	if (!status)
		status = try_reading(dump, &reading, error);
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
	dump->buffer_fd = core_open_buffer_file(dump->meta, dump->fd, notes);
	if (dump->buffer_fd < 0)
		return TB_OK;

	dump->fd = dump->buffer_fd;
	dump->size = file_size(dump->fd);
	return try_raw(dump, "buffer", DUMP_ADVICE, error);
}

static int try_core(struct dump *dump, struct tb_error *error)
{
	struct dump_reading reading = { .form = "ELF core", .advice = CORE_ADVICE };
	struct core_notes notes = { 0 };
	int status = ranges_open(dump->meta->path, dump->fd, &reading.ranges, error);

	if (!status)
		status = core_load(dump->meta, reading.ranges, dump->size, &notes, error);
	if (!status)
		status = try_reading(dump, &reading, error);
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

static int try_uf2(struct dump *dump, struct tb_error *error)
{
	struct dump_reading reading = { .form = "UF2 file", .advice = DUMP_ADVICE };
	int status = ranges_open(dump->meta->path, dump->fd, &reading.ranges, error);

	if (!status)
		status = uf2_load(dump->meta, reading.ranges, dump->size, error);
	if (!status)
		status = try_reading(dump, &reading, error);
	reading_free(&reading);
	return status;
}

static int try_all(struct dump *dump, struct tb_error *error)
{
	const uint8_t *bytes;
	size_t size = input_peek(dump->input, &bytes);
	enum elf_kind elf = elf_kind(bytes, size);
	int status;

	if (uf2_is_block(bytes, size))
		return try_uf2(dump, error);

	status = elf == ELF_CORE ? try_core(dump, error)
				 : try_raw(dump, "memory image", DUMP_ADVICE, error);
	if (status)
		return status;

	if (elf == ELF_PROGRAM && !found_any(dump)) {
		dump->best.form = "ELF program";
		dump->best.advice = PROGRAM_ADVICE;
		return TB_OK;
	}
	if (elf == NOT_ELF && !found_any(dump) && dump_is_text(bytes, size))
		return dump_try_text(dump, error);
	return dump->buffer_fd < 0 ? dump_undo_text_mode(dump, bytes, size, error) : TB_OK;
}

/* A memory image may begin like any form, so a buffer wins, unless a container has broken it up. */
static int refuse_foreign(const struct dump *dump, const struct foreign_form *form,
			  struct tb_error *error)
{
	struct seal_count seals;

	if (dump->best.finder.fiasco.count && !form->scatters)
		return TB_OK;
	if (found_any(dump)) {
		int status =
			form->scatters ? reading_count_seals(&dump->best, &seals, error) : TB_OK;

		if (status || !form->scatters || (seals.whole && seals.broken <= 1))
			return status;
	}
	return foreign_refuse(form, dump->meta->path, error);
}

static int search(struct dump *dump, struct tb_error *error)
{
	const uint8_t *bytes;
	size_t size = input_peek(dump->input, &bytes);
	const struct foreign_form *form = foreign_form_of(bytes, size);
	int status = try_all(dump, error);

	return status || !form ? status : refuse_foreign(dump, form, error);
}

static void report_missing(struct meta *meta, const struct ranges *ranges,
			   const struct region *region)
{
	uint64_t at = region->address;
	uint64_t end = at + region_bytes(region);

	for (size_t i = ranges_from(ranges, at); at < end; i++) {
		const struct dump_range *range = &ranges->list.items[i];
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

/* A buffer of tbuf's own comes before Fiasco's. */
static int open_best(const struct source_request *request, struct dump *dump,
		     struct source **source, struct tb_error *error)
{
	struct region region;
	int status;

	if (!found_any(dump) && dump->best.finder.fiasco.count) {
		status = fiasco_open(request, &dump->best, source, error);
		if (status || *source)
			return status;
	}

	dump->meta->form = dump->best.form;
	status = finder_choose(&dump->best.finder, dump->meta, dump->best.advice, &region, error);
	return status ? status : open_chosen(request, dump, &region, source, error);
}

static int dump_open(const struct source_request *request, struct source **source,
		     struct tb_error *error)
{
	struct dump dump = { .meta = request->meta, .input = request->input, .buffer_fd = -1 };
	int status = measure(&dump, error);

	if (!status)
		status = search(&dump, error);
	if (!status)
		status = open_best(request, &dump, source, error);

	reading_free(&dump.best);
	if (dump.buffer_fd >= 0)
		file_close(dump.buffer_fd);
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
