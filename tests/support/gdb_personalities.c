/* The habits of real GDB servers, for the mock. None is the server itself. */
#include <inttypes.h>
#include <string.h>

#include "gdb_server.h"

#define PAGE_BYTES 4096u

static bool starts(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static void resume_if_halted(struct gdb_server *server)
{
	if (!server->running)
		gdb_server_resume(server);
}

/* pyOCD. */

static bool pyocd_answer(struct gdb_server *server, const char *request)
{
	server->reads_running = true;
	server->violations += *request == 'M' && server->running;
	if (strcmp(request, "qSupported"))
		return false;
	gdb_server_reply(server, "E01");
	return true;
}

/* Its output is the reply itself. */
static void pyocd_monitor(struct gdb_server *server, const char *command)
{
	const char *output = "OK\n";
	char hex[128] = "";

	if (!strcmp(command, "status"))
		output = server->running ? "Core 0 (Cortex-M3):  Running\n"
					 : "Core 0 (Cortex-M3):  Halted\n";
	else if (!strcmp(command, "halt"))
		server->running = false;
	else if (!strcmp(command, "continue"))
		resume_if_halted(server);
	else if (!strcmp(command, "show option persist"))
		output = server->persists ? "Option 'persist' = True\n"
					  : "Option 'persist' = False\n";
	else if (!strcmp(command, "set option resume_on_disconnect=false"))
		server->keeps_debug_on = true;
	else
		output = "Error: unrecognized command\n";

	for (size_t i = 0; output[i]; i++)
		sprintf(hex + 2 * i, "%02x", output[i]);
	gdb_server_reply(server, hex);
}

static void pyocd_hung_up(struct gdb_server *server)
{
	server->exited = server->continuing; /* it would wait for a stop for ever */
	server->demcr_cleared = !server->persists && !server->keeps_debug_on;
	resume_if_halted(server);
}

const struct gdb_personality gdb_pyocd = {
	.features = "qXfer:features:read+;QStartNoAckMode+;qXfer:threads:read+;QNonStop+;"
		    "PacketSize=800;qXfer:memory-map:read+",
	.answer = pyocd_answer,
	.monitor = pyocd_monitor,
	.hung_up = pyocd_hung_up,
};

/* probe-rs. */

static bool probe_rs_answer(struct gdb_server *server, const char *request)
{
	server->exited |= !strcmp(request, "qSupported");
	if (!server->exited && !strcmp(request, "D")) {
		server->detached = true;
		gdb_server_reply(server, "OK");
	}
	if (server->exited)
		shutdown(server->fd, SHUT_RDWR);
	return server->exited || server->detached;
}

static void probe_rs_monitor(struct gdb_server *server, const char *command)
{
	server->violations += starts(command, "reset");
	gdb_server_print(server, "Supported Commands:\n\n    info - print session information\n");
}

static void probe_rs_hung_up(struct gdb_server *server)
{
	server->exited |= !server->detached;
	server->demcr_cleared = server->exited;
}

const struct gdb_personality gdb_probe_rs = {
	.features = "PacketSize=1000;vContSupported+;multiprocess+;QStartNoAckMode+;hwbreak+",
	.answer = probe_rs_answer,
	.monitor = probe_rs_monitor,
	.hung_up = probe_rs_hung_up,
};

/* st-util. */

const struct gdb_personality gdb_st_util = {
	.features = "PacketSize=3fff;qXfer:memory-map:read+;qXfer:features:read+",
	.hung_up = resume_if_halted,
};

/* Black Magic Probe. */

static bool black_magic_answer(struct gdb_server *server, const char *request)
{
	server->violations += server->continuing;
	if (!strcmp(request, "vAttach;1")) {
		server->attached = server->scanned;
		gdb_server_reply(server, server->attached ? "T05thread:1;" : "E01");
	} else if (!strcmp(request, "D")) {
		server->attached = false;
		server->detached = true;
		resume_if_halted(server);
		gdb_server_reply(server, "OK");
	} else if (!server->attached && strchr("?cmM", *request)) {
		gdb_server_reply(server, *request == '?' ? "W00" : *request == 'c' ? "X1D" : "EFF");
	} else {
		return false;
	}
	return true;
}

static void black_magic_monitor(struct gdb_server *server, const char *command)
{
	if (!strcmp(command, "version")) {
		gdb_server_print(server, "Black Magic Probe v2.0.0, Hardware Version 6\n");
		return;
	}

	server->scanned = server->scan && !strcmp(command, server->scan);
	if (server->scanned)
		gdb_server_print(server, "Available Targets:\n 1      STM32F1 M3\n");
	else
		gdb_server_reply(server, "4661696c65640a"); /* "Failed" */
}

const struct gdb_personality gdb_black_magic = {
	.features = "PacketSize=400;qXfer:memory-map:read+;qXfer:features:read+;vContSupported+;"
		    "QStartNoAckMode+",
	.answer = black_magic_answer,
	.monitor = black_magic_monitor,
};

/* QEMU. */

static uint64_t translate(const struct gdb_server *server, uint64_t address)
{
	uint64_t offset = address - server->virtual_address;

	if (!server->virtual_address)
		return address;
	if (server->resumes || offset >= server->size)
		return 0;
	return server->address + (offset ^ PAGE_BYTES);
}

static bool qemu_answer(struct gdb_server *server, const char *request)
{
	char *comma;
	uint64_t address = strtoull(request + 1, &comma, 16);

	if (!strcmp(request, "qqemu.sstepbits")) {
		gdb_server_reply(server, "ENABLE=1,NOIRQ=2,NOTIMER=4");
	} else if (!strcmp(request, "qqemu.PhyMemMode")) {
		gdb_server_reply(server, server->physical ? "1" : "0");
	} else if (starts(request, "Qqemu.PhyMemMode:")) {
		server->violations += server->running;
		server->physical = strchr(request, '1');
		gdb_server_reply(server, "OK");
	} else if (*request == 'm' && !server->physical) {
		size_t size = strtoul(comma + 1, NULL, 16);
		size_t in_page = PAGE_BYTES - address % PAGE_BYTES;

		gdb_server_read(server, translate(server, address),
				size < in_page ? size : in_page);
	} else {
		/* A device may lie anywhere else. */
		server->violations += *request == 'm' && address - server->address >= server->size;
		return false;
	}
	return true;
}

static void qemu_monitor(struct gdb_server *server, const char *command)
{
	const char *space = strchr(command, ' ');
	uint64_t address = space ? strtoull(space, NULL, 16) : 0;
	char text[96] = "No memory is mapped at that address\r\n";

	if (!strcmp(command, "info version"))
		snprintf(text, sizeof(text), "%s", server->qemu_version);
	else if (!strcmp(command, "info status"))
		snprintf(text, sizeof(text), "%s", server->qemu_status);
	else if (starts(command, "gva2gpa") && translate(server, address))
		sprintf(text, "gpa: %#" PRIx64 "\r\n", translate(server, address));
	else if (starts(command, "gpa2hva") && address - server->address < server->size)
		sprintf(text, "Host virtual address for %#" PRIx64 " (ram) is 0x7f0000\r\n",
			address);
	gdb_server_print(server, text);
}

const struct gdb_personality gdb_qemu = { .answer = qemu_answer, .monitor = qemu_monitor };
