/* The source gdb: finding the buffer in a target's memory. */
#include "reader/source/memory/gdb/remote.h"
#include "reader/source/memory/search.h"
#include "reader/source/source.h"

/*
 * A server reads through the present page table, which may hide a kernel's memory while a user
 * program runs. So where it can, the buffer is read by physical address.
 */
static int locate(struct meta *meta, struct probe_memory *probe, const struct search_plan *plan,
		  struct region *region, struct tb_error *error)
{
	struct memory *memory = &probe->memory;
	struct tb_error virtual, physical;
	int status = search_target(meta, probe, plan, &plan->virtual, region, &virtual);

	if (!status && remote_has_physical(memory))
		return remote_pin(memory, region->address, region_bytes(region), error);
	if (status != TB_E_INPUT || !remote_has_physical(memory))
		return status ? error_set(error, status, "%s", virtual.message) : TB_OK;

	remote_use_physical(memory);
	status = search_target(meta, probe, plan, &plan->physical, region, &physical);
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
	struct search_plan plan;
	struct meta *meta = request->meta;
	struct probe_memory *probe = NULL;
	struct region region = { 0 };
	int status = search_plan_make(&plan, meta, error);

	meta->form = "target's memory";
	if (!status)
		status = remote_open(meta, request->address, writable, &probe, error);
	if (!status)
		status = locate(meta, probe, &plan, &region, error);
	search_plan_free(&plan);

	if (!status)
		return buffer_source_open(request, &probe->memory, region.address, source, error);
	if (probe)
		probe->memory.close(&probe->memory);
	return status;
}

const struct source_type gdb_source = { .scheme = "gdb", .open = gdb_open };
