/* The source gdb:HOST:PORT: finding the buffer in a target's memory. */
#include <stdlib.h>
#include <string.h>

#include "reader/base/elf_setting.h"
#include "reader/base/image.h"
#include "reader/source/finder.h"
#include "reader/source/gdb/remote.h"
#include "reader/source/source.h"
#include "reader/source/span.h"

#define ADVICE "check that the target runs that program, and has started tracing"

/* Where the program's variables are, by its ELF file. */
struct places {
	ARRAY(struct span) variables; /* large enough to be a buffer */
	ARRAY(struct span) sections;  /* for a stripped file, or a buffer inside something */
	uint64_t bias;
	bool out_of_memory;
};

static void add_place(void *user, uint64_t address, uint64_t size, bool section)
{
	struct places *places = user;
	struct span *span;

	if (size < REGION_LEAST_BYTES)
		return;
	span = section ? array_push(&places->sections) : array_push(&places->variables);
	if (span)
		*span = (struct span){ address + places->bias, section ? size : 1 };
	places->out_of_memory |= !span;
}

static int read_places(struct meta *meta, const char *text, struct places *places,
		       struct tb_error *error)
{
	struct elf_setting setting;
	struct image *image;
	int status = elf_setting_parse(meta, text, &setting, error);

	if (!status)
		status = image_open(setting.path, &image, error);
	if (status)
		return status;

	places->bias = setting.bias;
	image_data(image, add_place, places);
	image_close(image);
	return places->out_of_memory ? error_memory(error) : TB_OK;
}

static int scan_spans(struct finder *finder, const struct span *spans, size_t count,
		      struct tb_error *error)
{
	int status = TB_OK;

	for (size_t i = 0; !status && i < count; i++)
		status = finder_scan(finder, spans[i].start, spans[i].start + spans[i].size, error);
	return status;
}

static int find_in_places(struct meta *meta, struct memory *memory, const struct places *places,
			  uint64_t *address, struct tb_error *error)
{
	struct finder finder = { .memory = memory };
	struct region region;
	int status = scan_spans(&finder, places->variables.items, places->variables.count, error);

	if (!status && finder_evidence(&finder) == EVIDENCE_STALE)
		status = scan_spans(&finder, places->sections.items, places->sections.count, error);
	if (!status)
		status = finder_choose(&finder, meta, ADVICE, &region, error);
	if (!status)
		*address = region.address;
	finder_free(&finder);
	return status;
}

/* Reads the settings before connecting, since connecting may halt the target. */
static int plan(struct meta *meta, uint64_t *address, struct span *span, struct places *places,
		struct tb_error *error)
{
	int status = meta_setting_number(meta, "address", address, error);

	if (!status)
		status = span_to_scan(meta, span, error);
	if (status || meta_setting(meta, "address") || span->size)
		return status;
	if (!meta_setting(meta, "elf"))
		return error_set(
			error, TB_E_USAGE,
			"%s: say where the buffer is, with --elf FILE, --address ADDRESS or "
			"--scan START+SIZE",
			meta->path);

	for (const char *const *at = meta->settings; !status && *at; at += 2)
		if (!strcmp(at[0], "elf"))
			status = read_places(meta, at[1], places, error);
	return status;
}

static int gdb_open(const struct source_request *request, struct source **source,
		    struct tb_error *error)
{
	bool writable = request->flags & (TB_OPEN_WRITE | TB_OPEN_DRAIN);
	struct meta *meta = request->meta;
	struct memory *memory = NULL;
	struct places places = { 0 };
	uint64_t address = 0;
	struct span span;
	int status = plan(meta, &address, &span, &places, error);

	meta->form = "target's memory";
	if (!status)
		status = remote_open(meta, request->address, writable, &memory, error);
	if (!status && !meta_setting(meta, "address")) {
		remote_set_scanning(memory, true);
		status = span.size
				 ? find_buffer(meta, memory, span.start, span.size, &address, error)
				 : find_in_places(meta, memory, &places, &address, error);
		remote_set_scanning(memory, false);
	}
	free(places.variables.items);
	free(places.sections.items);

	if (!status)
		return buffer_source_open(request, memory, address, source, error);
	if (memory)
		memory->close(memory);
	return status;
}

const struct source_type gdb_source = { .scheme = "gdb", .open = gdb_open };
