/* The source gdb: finding the buffer in a target's memory. */
#include <stdlib.h>
#include <string.h>

#include "reader/source/address_range.h"
#include "reader/source/buffer/finder.h"
#include "reader/source/memory/gdb/remote.h"
#include "reader/source/source.h"
#include "reader/symbols/elf_setting.h"
#include "reader/symbols/image.h"

#define ADVICE "check that the target runs that program, and has started tracing"

/* Where the program's variables are, by its ELF file. */
struct places {
	ARRAY(struct address_range) variables; /* large enough to be a buffer */
	ARRAY(struct address_range)
	sections;      /* for a stripped file, or a buffer inside something */
	bool physical; /* by load address, in place of virtual address */
	const struct image *image;
	uint64_t bias;
	bool out_of_memory;
};

/* Where the settings say to look: at an address, in a span, or else in the places. */
struct search_plan {
	uint64_t address;
	struct address_range span;
	struct places virtual;
	struct places physical;
};

static void add_place(void *user, uint64_t address, uint64_t size, bool section)
{
	struct places *places = user;
	uint64_t loaded = places->physical ? image_load_address(places->image, address) : address;
	struct address_range *span;

	if (size < REGION_LEAST_BYTES)
		return;
	span = section ? array_push(&places->sections) : array_push(&places->variables);
	if (span)
		*span = (struct address_range){ loaded == address ? address + places->bias : loaded,
						section ? size : 1 };
	places->out_of_memory |= !span;
}

static int add_places(struct places *places, const struct image *image, uint64_t bias,
		      struct tb_error *error)
{
	places->image = image;
	places->bias = bias;
	image_data(image, add_place, places);
	return places->out_of_memory ? error_memory(error) : TB_OK;
}

static void free_places(struct places *places)
{
	free(places->variables.items);
	free(places->sections.items);
}

static int read_places(struct meta *meta, const char *text, struct search_plan *plan,
		       struct tb_error *error)
{
	struct elf_setting setting;
	struct image *image;
	int status = elf_setting_parse(meta, text, &setting, error);

	if (!status)
		status = image_open(setting.path, &image, error);
	if (status)
		return status;

	status = add_places(&plan->virtual, image, setting.bias, error);
	if (!status)
		status = add_places(&plan->physical, image, setting.bias, error);
	image_close(image);
	return status;
}

static int scan_spans(struct finder *finder, const struct address_range *spans, size_t count,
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
static int make_plan(struct meta *meta, struct search_plan *plan, struct tb_error *error)
{
	int status = meta_setting_number(meta, "address", &plan->address, error);

	if (!status)
		status = address_range_to_scan(meta, &plan->span, error);
	if (status || meta_setting(meta, "address") || plan->span.size)
		return status;
	if (!meta_setting(meta, "elf"))
		return error_set(
			error, TB_E_USAGE,
			"%s: say where the buffer is, with --elf FILE, --address ADDRESS or "
			"--scan START+SIZE",
			meta->path);

	for (const char *const *at = meta->settings; !status && *at; at += 2)
		if (!strcmp(at[0], "elf"))
			status = read_places(meta, at[1], plan, error);
	return status;
}

static int search(struct meta *meta, struct memory *memory, const struct search_plan *plan,
		  const struct places *places, struct region *region, struct tb_error *error)
{
	uint64_t address = plan->address;
	struct tb_error fault;
	int status = TB_OK;

	remote_set_scanning(memory, true);
	if (!meta_setting(meta, "address"))
		status = plan->span.size ? find_buffer(meta, memory, plan->span.start,
						       plan->span.size, &address, error)
					 : find_in_places(meta, memory, places, &address, error);
	if (!status && region_open(region, memory, address, &fault))
		status = fault.status == TB_E_SYSTEM
				 ? error_set(error, fault.status, "%s", fault.message)
				 : error_set(error, fault.status, "%s: %s", meta->path,
					     fault.message);
	remote_set_scanning(memory, false);
	return status;
}

/*
 * A server reads through the present page table, which may hide a kernel's memory while a user
 * program runs. So where it can, the buffer is read by physical address.
 */
static int locate(struct meta *meta, struct memory *memory, const struct search_plan *plan,
		  struct region *region, struct tb_error *error)
{
	struct tb_error virtual, physical;
	int status = search(meta, memory, plan, &plan->virtual, region, &virtual);

	if (!status && remote_has_physical(memory))
		return remote_pin(memory, region->address, region_bytes(region), error);
	if (status != TB_E_INPUT || !remote_has_physical(memory))
		return status ? error_set(error, status, "%s", virtual.message) : TB_OK;

	remote_use_physical(memory);
	status = search(meta, memory, plan, &plan->physical, region, &physical);
	if (status != TB_E_INPUT)
		return status ? error_set(error, status, "%s", physical.message) : TB_OK;
	if (!remote_was_refused(memory))
		return error_set(error, status, "%s", virtual.message);
	return error_set(
		error, status,
		"%s: no trace buffer found: not all of those addresses are mapped now, and "
		"physical memory has none there; if the target uses paging, give its "
		"physical RAM with --scan START+SIZE",
		meta->path);
}

static int gdb_open(const struct source_request *request, struct source **source,
		    struct tb_error *error)
{
	bool writable = request->flags & (TB_OPEN_WRITE | TB_OPEN_DRAIN);
	struct search_plan plan = { .physical.physical = true };
	struct meta *meta = request->meta;
	struct memory *memory = NULL;
	struct region region = { 0 };
	int status = make_plan(meta, &plan, error);

	meta->form = "target's memory";
	if (!status)
		status = remote_open(meta, request->address, writable, &memory, error);
	if (!status)
		status = locate(meta, memory, &plan, &region, error);
	free_places(&plan.virtual);
	free_places(&plan.physical);

	if (!status)
		return buffer_source_open(request, memory, region.address, source, error);
	if (memory)
		memory->close(memory);
	return status;
}

const struct source_type gdb_source = { .scheme = "gdb", .open = gdb_open };
