/* Finding the buffer behind a debug probe, which is too slow, and too risky, for a blind search. */
#include "reader/source/memory/search.h"

#include <stdlib.h>
#include <string.h>

#include "reader/source/buffer/finder.h"
#include "reader/symbols/elf_setting.h"
#include "reader/symbols/image.h"

#define ADVICE "check that the target runs that program, and has started tracing"

static void add_place(void *user, uint64_t address, uint64_t size, const char *variable)
{
	struct places *places = user;
	uint64_t loaded = places->physical ? image_load_address(places->image, address) : address;
	struct address_range *span;

	if (size < REGION_LEAST_BYTES)
		return;
	span = variable ? array_push(&places->variables) : array_push(&places->sections);
	if (span)
		*span = (struct address_range){ loaded == address ? address + places->bias : loaded,
						variable ? 1 : size };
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

int search_plan_make(struct search_plan *plan, struct meta *meta, struct tb_error *error)
{
	int status;

	*plan = (struct search_plan){ .physical.physical = true };
	status = meta_setting_number(meta, "address", &plan->address, error);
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

void search_plan_free(struct search_plan *plan)
{
	free_places(&plan->virtual);
	free_places(&plan->physical);
}

int search_target(struct meta *meta, struct probe_memory *probe, const struct search_plan *plan,
		  const struct places *places, struct region *region, struct tb_error *error)
{
	struct memory *memory = &probe->memory;
	uint64_t address = plan->address;
	struct tb_error fault;
	int status = TB_OK;

	probe->scanning = true;
	if (!meta_setting(meta, "address"))
		status = plan->span.size ? find_buffer(meta, memory, plan->span.start,
						       plan->span.size, &address, error)
					 : find_in_places(meta, memory, places, &address, error);
	if (!status && region_open(region, memory, address, &fault))
		status = fault.status == TB_E_SYSTEM
				 ? error_set(error, fault.status, "%s", fault.message)
				 : error_set(error, fault.status, "%s: %s", meta->path,
					     fault.message);
	probe->scanning = false;
	return status;
}
