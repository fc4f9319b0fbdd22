/*
 * The source openocd: a target's memory through OpenOCD's Tcl port. No command here attaches to the
 * target or halts it, so it may write between any two accesses of ours.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"
#include "reader/os/connection.h"
#include "reader/source/memory/search.h"
#include "reader/source/memory/tcl.h"
#include "reader/source/source.h"

#define BUS_BYTES 4u /* every access is an aligned word, so that none is torn */
#define MOST_READ_BYTES 4096u
#define QUOTED "%.120s"

_Static_assert((MOST_READ_BYTES / BUS_BYTES + 2) * sizeof("0x12345678") < TCL_REPLY_BYTES,
	       "a read's reply fits");

struct openocd {
	struct probe_memory probe;
	struct tcl_link link;
	bool swapped; /* the target's byte order is not ours */
	bool halted;  /* when we connected */
	bool has_read;
	uint64_t refused_at; /* the last read that OpenOCD refused */
	bool was_refused;
};

/* OpenOCD deals in numbers, and struct memory in bytes as they lie. */
static uint32_t reorder(const struct openocd *openocd, uint32_t word)
{
	return openocd->swapped ? __builtin_bswap32(word) : word;
}

static int unexpected(const struct tcl_link *link, struct tb_error *error)
{
	return error_set(error, TB_E_SYSTEM,
			 "%s: OpenOCD gives the unexpected answer \"" QUOTED "\"", link->path,
			 link->result);
}

static int cannot_read(const struct openocd *openocd, struct tb_error *error)
{
	return error_set(error, TB_E_SYSTEM,
			 "%s: OpenOCD cannot read the memory at 0x%" PRIx64
			 "; check the address, and that the board is powered and awake. For a core "
			 "that must be halted to be read, use gdb:",
			 openocd->link.path, openocd->refused_at);
}

static bool parse_words(const struct openocd *openocd, uint32_t *words, size_t count)
{
	const char *text = openocd->link.result;

	for (size_t i = 0; i < count; i++) {
		uint64_t word;

		if ((i && *text++ != ' ') || !scan_number(&text, &word) || word > UINT32_MAX)
			return false;
		words[i] = reorder(openocd, (uint32_t)word);
	}
	return !*text;
}

static ptrdiff_t read_once(struct probe_memory *probe, uint64_t address, uint8_t *bytes,
			   size_t size, struct tb_error *error)
{
	struct openocd *openocd = (struct openocd *)probe;
	uint32_t words[MOST_READ_BYTES / BUS_BYTES + 1];
	size_t lead = address % BUS_BYTES;
	size_t count = (lead + size + BUS_BYTES - 1) / BUS_BYTES;
	int done = tcl_run(&openocd->link, error, "read_memory 0x%" PRIx64 " 32 %zu",
			   address - lead, count);

	if (done < 0)
		return done;
	if (!done) {
		openocd->was_refused = true;
		openocd->refused_at = address;
		/* Once the buffer is found, a refusal means that the probe has lost the target. */
		return probe->scanning || size > PROBE_WORD_BYTES ? 0 : cannot_read(openocd, error);
	}
	if (!parse_words(openocd, words, count))
		return unexpected(&openocd->link, error);

	openocd->has_read = true;
	memcpy(bytes, (const uint8_t *)words + lead, size);
	return (ptrdiff_t)size;
}

static int write_refused(const struct tcl_link *link, uint64_t address, struct tb_error *error)
{
	return error_set(error, TB_E_SYSTEM, "%s: OpenOCD cannot write at 0x%" PRIx64 ": " QUOTED,
			 link->path, address, link->result);
}

/*
 * It is not atomic. As one script, only the probe's own delay lies between the load and the store.
 */
static int openocd_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
			struct tb_error *error)
{
	struct openocd *openocd = (struct openocd *)memory;
	struct tcl_link *link = &openocd->link;
	int done = tcl_run(link, error,
			   "set same [expr {[read_memory 0x%" PRIx64 " 32 1] == %" PRIu32 "}]; "
			   "if {$same} {write_memory 0x%" PRIx64 " 32 %" PRIu32 "}; set same",
			   address, reorder(openocd, old), address, reorder(openocd, value));

	if (done <= 0)
		return done ? done : write_refused(link, address, error);
	if (strcmp(link->result, "0") && strcmp(link->result, "1"))
		return unexpected(link, error);
	return link->result[0] == '1';
}

static int openocd_zero(struct memory *memory, uint64_t address, size_t size,
			struct tb_error *error)
{
	struct tcl_link *link = &((struct openocd *)memory)->link;
	size_t unit = (address | size) % BUS_BYTES ? 1 : BUS_BYTES;
	int done = tcl_run(link, error, "write_memory 0x%" PRIx64 " %zu [lrepeat %zu 0]", address,
			   8 * unit, size / unit);

	return done > 0 ? TB_OK : done ? done : write_refused(link, address, error);
}

static void openocd_close(struct memory *memory)
{
	struct openocd *openocd = (struct openocd *)memory;

	if (openocd->link.fd >= 0)
		file_close(openocd->link.fd);
	free(openocd);
}

/* Gives TB_OK with the script's result in the link, or else a status. */
static int ask(struct tcl_link *link, const char *script, struct tb_error *error)
{
	int done = tcl_run(link, error, "%s", script);

	if (done)
		return done < 0 ? done : TB_OK;
	return error_set(error, TB_E_SYSTEM, "%s: OpenOCD has no target to read: " QUOTED,
			 link->path, link->result);
}

static int learn_target(struct openocd *openocd, struct tb_error *error)
{
	struct tcl_link *link = &openocd->link;
	int status = ask(link, "[target current] cget -endian", error);

	if (status)
		return status;
	if (strcmp(link->result, "big") && strcmp(link->result, "little"))
		return unexpected(link, error);
	openocd->swapped = !strcmp(link->result, "big") != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	status = ask(link, "[target current] curstate", error);
	if (status)
		return status;
	openocd->halted = !strcmp(link->result, "halted");

	status = ask(link, "info commands read_memory", error);
	if (!status && !link->result[0])
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: this OpenOCD has no read_memory; use 0.12 or later, or gdb:",
				 link->path);
	return status;
}

static int connect_and_search(struct openocd *openocd, const struct source_request *request,
			      const struct search_plan *plan, struct region *region,
			      struct tb_error *error)
{
	struct tcl_link *link = &openocd->link;
	int status = probe_timeout(request->meta, "openocd", &link->timeout_ms, error);

	if (status)
		return status;
	link->fd = tcp_connect(link->path, request->address,
			       "start OpenOCD first; its Tcl port is 6666 by default", error);
	status = link->fd < 0 ? link->fd : learn_target(openocd, error);
	if (!status)
		status = search_target(request->meta, &openocd->probe, plan, &plan->virtual, region,
				       error);
	if (status == TB_E_INPUT && openocd->was_refused && !openocd->has_read)
		return cannot_read(openocd, error);
	return status;
}

/* If the target reused a slot in the middle of our swap, the old seal would tear the new entry. */
static int refuse_to_hide(struct source *source, const struct tb_record *record, bool hidden,
			  struct tb_error *error)
{
	(void)source, (void)record, (void)hidden;
	return error_set(error, TB_E_UNSUPPORTED,
			 "the target is recording, and a mark made through openocd: could damage a "
			 "new entry; run `tbuf ctl SOURCE freeze` first, and `thaw` afterwards");
}

static int openocd_open(const struct source_request *request, struct source **source,
			struct tb_error *error)
{
	bool writable = request->flags & (TB_OPEN_WRITE | TB_OPEN_DRAIN);
	struct openocd *openocd = calloc(1, sizeof(*openocd));
	struct region region = { 0 };
	struct search_plan plan;
	int status;

	if (!openocd)
		return error_memory(error);
	openocd->probe = (struct probe_memory){ .memory = { .read = probe_read,
							    .skip = probe_skip,
							    .swap = writable ? openocd_swap : NULL,
							    .zero = writable ? openocd_zero : NULL,
							    .close = openocd_close,
							    .live = true,
							    .racy = true },
						.read_once = read_once,
						.most_bytes = MOST_READ_BYTES };
	openocd->link.path = request->meta->path;
	openocd->link.fd = -1;
	request->meta->form = "target's memory";

	status = search_plan_make(&plan, request->meta, error);
	if (!status)
		status = connect_and_search(openocd, request, &plan, &region, error);
	search_plan_free(&plan);
	if (status) {
		openocd_close(&openocd->probe.memory);
		return status;
	}

	status = buffer_source_open(request, &openocd->probe.memory, region.address, source, error);
	if (!status && !openocd->halted && !(region.header.control & TB_CONTROL_FROZEN))
		(*source)->hide = refuse_to_hide;
	return status;
}

const struct source_type openocd_source = { .scheme = "openocd", .open = openocd_open };
