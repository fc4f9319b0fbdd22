/* Reading and writing memory by the GDB remote protocol. */
#include "reader/source/memory/gdb/remote.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/text.h"
#include "reader/source/memory/gdb/connect.h"
#include "reader/source/memory/gdb/qemu.h"

#define PACKET_FRAMING (sizeof("$#00") - 1)
#define WRITE_FRAMING (sizeof("$M0123456789abcdef,fff:#00") - 1)
#define PIN_SAMPLE_BYTES 64u
#define RAM_GRANULE_BYTES 1024u /* a RAM begins and ends at a multiple of this */

struct remote {
	struct probe_memory probe;
	struct gdb_target target;
	struct qemu_pages pages; /* the buffer's, once it is pinned */
	bool has_read_running;
	bool was_refused;
};

/* Data in hex has an even length, so "E01" is never data. */
static bool refused(const struct gdb_link *link)
{
	return link->reply[0] == 'E' && (link->reply_size % 2 || hex_byte(link->reply) < 0);
}

static ptrdiff_t unexpected(const struct gdb_link *link, struct tb_error *error)
{
	return error_set(error, TB_E_SYSTEM, "%s: the server answers a read with \"%.20s\"",
			 link->path, link->reply);
}

/* One request. Returns how many bytes came, which is 0 for an error reply, or a status. */
static ptrdiff_t read_packet(struct remote *remote, uint64_t address, uint8_t *bytes, size_t size,
			     struct tb_error *error)
{
	struct gdb_link *link = &remote->target.link;
	bool binary = remote->target.reads_binary;
	size_t in_granule = RAM_GRANULE_BYTES - address % RAM_GRANULE_BYTES;
	char request[sizeof("m0123456789abcdef,0123456789abcdef")];
	int status;

	/* QEMU reads any physical address without complaint, a device's registers too. */
	if (remote->probe.scanning && remote->target.wants_physical) {
		status = qemu_is_ram(&remote->target, address, error);
		if (status <= 0)
			return status;
	}

	if (remote->probe.scanning && remote->target.hides_errors && size > in_granule)
		size = in_granule;
	address = qemu_translate(&remote->pages, address, &size);
	snprintf(request, sizeof(request), "%c%" PRIx64 ",%zx", binary ? 'x' : 'm', address, size);
	status = gdb_ask(&remote->target, request, error);
	if (status)
		return status;
	if (refused(link) || !link->reply_size) {
		remote->was_refused = true;
		return 0;
	}

	if (binary) {
		if (link->reply[0] != 'b' || link->reply_size - 1 > size)
			return unexpected(link, error);
		memcpy(bytes, link->reply + 1, link->reply_size - 1);
		return (ptrdiff_t)link->reply_size - 1;
	}

	if (link->reply_size > 2 * size)
		return unexpected(link, error);
	for (size_t i = 0; i < link->reply_size; i += 2) {
		int byte = hex_byte(link->reply + i);

		if (byte < 0)
			return unexpected(link, error);
		bytes[i / 2] = (uint8_t)byte;
	}
	return (ptrdiff_t)link->reply_size / 2;
}

/* A server that left the target running may yet be unable to read it so. */
static ptrdiff_t read_or_halt(struct probe_memory *probe, uint64_t address, uint8_t *bytes,
			      size_t size, struct tb_error *error)
{
	struct remote *remote = (struct remote *)probe;
	struct gdb_target *target = &remote->target;
	ptrdiff_t got = read_packet(remote, address, bytes, size, error);

	if (target->state != TARGET_FREE || target->halts_to_read)
		return got < 0 ? gdb_fail(target, (int)got, error) : got;

	remote->has_read_running |= got > 0;
	if (!got && !remote->has_read_running) {
		got = gdb_halt(target, error);
		if (!got)
			got = read_packet(remote, address, bytes, size, error);
		target->halts_to_read = got > 0;
	}
	return got < 0 ? gdb_fail(target, (int)got, error) : got;
}

bool remote_has_physical(const struct memory *memory)
{
	return ((const struct remote *)memory)->target.has_physical;
}

bool remote_was_refused(const struct memory *memory)
{
	return ((const struct remote *)memory)->was_refused;
}

void remote_use_physical(struct memory *memory)
{
	((struct remote *)memory)->target.wants_physical = true;
}

/* On some Cortex-M machines only the CPU sees the RAM, so the translation is verified. */
int remote_pin(struct memory *memory, uint64_t address, uint64_t size, struct tb_error *error)
{
	struct remote *remote = (struct remote *)memory;
	uint8_t virtual[PIN_SAMPLE_BYTES] = { 0 }, physical[PIN_SAMPLE_BYTES] = { 0 };
	ptrdiff_t got = probe_read(memory, address, virtual, sizeof(virtual), error);

	if (got > 0)
		got = qemu_find_pages(&remote->target, address, size, &remote->pages, error);
	if (got > 0) {
		remote->target.wants_physical = true;
		got = probe_read(memory, address, physical, sizeof(physical), error);
	}
	if (got < 0)
		return gdb_fail(&remote->target, (int)got, error);

	if (!got || memcmp(virtual, physical, sizeof(virtual))) {
		remote->target.wants_physical = false;
		remote->pages.count = 0;
	}
	return TB_OK;
}

static int write_refused(const struct gdb_target *target, uint64_t address, struct tb_error *error)
{
	return error_set(error, TB_E_SYSTEM, "%s: the server refuses to write at 0x%" PRIx64,
			 target->link.path, address);
}

/* Writes as much as one request holds, to a halted target. Returns how much, or a status. */
static ptrdiff_t write_packet(struct remote *remote, uint64_t address, const uint8_t *bytes,
			      size_t size, struct tb_error *error)
{
	struct gdb_target *target = &remote->target;
	size_t room =
		target->packet_bytes < GDB_REQUEST_BYTES ? target->packet_bytes : GDB_REQUEST_BYTES;
	size_t most = room < WRITE_FRAMING + 2 * PROBE_WORD_BYTES
			      ? sizeof(uint32_t)
			      : (room - WRITE_FRAMING) / 2 / PROBE_WORD_BYTES * PROBE_WORD_BYTES;
	char buffer[GDB_REQUEST_BYTES];
	struct text request = text_in(buffer, sizeof(buffer));
	uint64_t translated;
	int status;

	size = size < most ? size : most;
	translated = qemu_translate(&remote->pages, address, &size);
	text_printf(&request, "M%" PRIx64 ",%zx:", translated, size);
	for (size_t i = 0; i < size; i++)
		text_printf(&request, "%02x", bytes[i]);

	status = gdb_ask(target, text_string(&request), error);
	if (!status && strcmp(target->link.reply, "OK"))
		status = write_refused(target, address, error);
	return status ? status : (ptrdiff_t)size;
}

/* The protocol has no atomic write, but a halted target makes none in between. */
static int remote_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
		       struct tb_error *error)
{
	struct remote *remote = (struct remote *)memory;
	struct gdb_target *target = &remote->target;
	ptrdiff_t status = gdb_halt(target, error);
	uint32_t found = 0;

	if (!status)
		status = probe_read(memory, address, &found, sizeof(found), error);
	if (status == sizeof(found) && found != old)
		return 0;

	if (status == sizeof(found))
		status = write_packet(remote, address, (const uint8_t *)&value, sizeof(value),
				      error);
	else if (status >= 0)
		status = write_refused(target, address, error);
	return status < 0 ? gdb_fail(target, (int)status, error) : 1;
}

static int remote_zero(struct memory *memory, uint64_t address, size_t size, struct tb_error *error)
{
	static const uint8_t zeros[GDB_REQUEST_BYTES / 2];
	struct remote *remote = (struct remote *)memory;
	ptrdiff_t status = gdb_halt(&remote->target, error);

	for (size_t done = 0; status >= 0 && done < size; done += (size_t)status)
		status = write_packet(remote, address + done, zeros, size - done, error);
	return status < 0 ? gdb_fail(&remote->target, (int)status, error) : TB_OK;
}

static void remote_rest(struct memory *memory)
{
	gdb_release(&((struct remote *)memory)->target);
}

static void remote_close(struct memory *memory)
{
	struct remote *remote = (struct remote *)memory;

	gdb_disconnect(&remote->target);
	free(remote->pages.frames);
	free(remote);
}

int remote_open(struct meta *meta, const char *address, bool writable, struct probe_memory **probe,
		struct tb_error *error)
{
	struct remote *remote = calloc(1, sizeof(*remote));
	int status;

	if (!remote)
		return error_memory(error);
	remote->probe.memory = (struct memory){
		.read = probe_read,
		.skip = probe_skip,
		.swap = writable ? remote_swap : NULL,
		.zero = writable ? remote_zero : NULL,
		.rest = remote_rest,
		.close = remote_close,
		.live = true,
	};

	status = gdb_connect(&remote->target, meta, address, error);
	if (status) {
		remote_close(&remote->probe.memory);
		return status;
	}

	remote->probe.read_once = read_or_halt;
	remote->probe.most_bytes = (remote->target.packet_bytes - PACKET_FRAMING) / 2;
	*probe = &remote->probe;
	return TB_OK;
}
