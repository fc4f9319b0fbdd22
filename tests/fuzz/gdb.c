/*
 * Fuzzes what a GDB server replies. The server is a mock behind the reader's socket calls.
 *
 * An input is a script, a zero, and the target's memory. The script's first byte chooses the
 * settings, and each line after the first is sent for one request. In a line, "@" stands for the
 * right reply and "#" gets the right checksum, unless "##" stands for it alone. An empty line, and
 * all after the last, is the right reply in full.
 */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reader/base/text.h"
#include "reader/event/meta.h"
#include "support/fuzz.h"

#define SOURCE "gdb:mock:1"
#define MEMORY_AT 0x1000u
#define MAX_REQUESTS 400u
#define REPLY_BYTES 40000u
#define GVA2GPA "qRcmd,677661"
#define GPA2HVA "qRcmd,677061"
#define INTERRUPT '\003'

static const char *const settings[][5] = {
	{ "address", "0x1000" },
	{ "scan", "0+12K" },
	{ "address", "0x1000", "target", "halted" },
	{ "address", "0x1000", "target", "running" },
};

static struct server {
	const uint8_t *script;
	const uint8_t *script_end;
	uint8_t *memory;
	size_t size;
	unsigned int requests;
	struct text output;
	size_t sent;
} server;

static void add_memory(struct text *reply, const char *request)
{
	char *comma;
	uint64_t at = strtoull(request + 1, &comma, 16) - MEMORY_AT;
	uint64_t size = strtoull(comma + 1, NULL, 16);

	if (at >= server.size || size > server.size - at) {
		text_add(reply, "E01");
		return;
	}

	if (*request == 'x')
		text_char(reply, 'b');
	for (const uint8_t *byte = server.memory + at; size--; byte++) {
		if (*request == 'm') {
			text_char(reply, "0123456789abcdef"[*byte >> 4]);
			text_char(reply, "0123456789abcdef"[*byte & 15]);
		} else if (*byte && strchr("#$*}", *byte)) {
			text_char(reply, '}');
			text_char(reply, (char)(*byte ^ 0x20));
		} else {
			text_char(reply, (char)*byte);
		}
	}
}

static void add_right_reply(struct text *reply, const char *request)
{
	if (*request == 'm' || *request == 'x')
		add_memory(reply, request);
	else if (*request == '?' || *request == INTERRUPT)
		text_add(reply, "S02");
	else if (*request == 'M' || *request == 'Q' || *request == 'D')
		text_add(reply, "OK");
	else if (!strncmp(request, "qSupported", strlen("qSupported")))
		text_add(reply, "PacketSize=1000");
	else if (!strncmp(request, GVA2GPA, strlen(GVA2GPA)))
		text_add(reply, "6770613a2031303030"); /* "gpa: 1000" */
	else if (!strncmp(request, GPA2HVA, strlen(GPA2HVA)))
		text_add(reply, "292069732031"); /* ") is 1" */
}

static void add_line(const uint8_t *at, const uint8_t *end, const char *request)
{
	struct text *output = &server.output;
	const char *body = output->at;

	for (; at < end; at++) {
		uint8_t sum = 0;

		if (*at == '@') {
			add_right_reply(output, request);
		} else if (*at != '#' || (at + 1 < end && at[1] == '#' && at++)) {
			text_char(output, (char)*at);
			body = *at == '$' || *at == '%' ? output->at : body;
		} else {
			while (body < output->at)
				sum += (uint8_t)*body++;
			text_printf(output, "#%02x", sum);
		}
	}
}

static const uint8_t *next_line(void)
{
	const uint8_t *end = memchr(server.script, '\n', server.script_end - server.script);

	server.script = end ? end + 1 : server.script_end;
	return end ? end : server.script_end;
}

static void answer(const char *request)
{
	const uint8_t *line = server.script;
	const uint8_t *end = next_line();

	if (line == end) {
		line = (const uint8_t *)(*request == 'c' ? "+" : "+$@#");
		end = line + strlen((const char *)line);
	}
	if (server.output.start + server.sent == server.output.at) {
		server.output.at = server.output.start;
		server.sent = 0;
	}
	add_line(line, end, request);
}

int __wrap_tcp_connect(const char *name, const char *address, const char *advice,
		       struct tb_error *error)
{
	(void)name, (void)address, (void)advice, (void)error;
	return dup(STDIN_FILENO);
}

/* A refusal asks for a packet again, so it too gets a line. */
ssize_t __wrap_send(int fd, const char *bytes, size_t size, int flags)
{
	char *request = fuzz_string(bytes, size);

	(void)fd, (void)flags;
	if (*request != '+' && ++server.requests <= MAX_REQUESTS)
		answer(request + (*request == '$'));
	free(request);
	return (ssize_t)size;
}

static size_t waiting(void)
{
	return (size_t)(server.output.at - server.output.start) - server.sent;
}

/* After its last request, the server hangs up. */
int __wrap_poll(struct pollfd *wanted, nfds_t count, int timeout_ms)
{
	(void)wanted, (void)count, (void)timeout_ms;
	return waiting() || server.requests > MAX_REQUESTS;
}

ssize_t __wrap_recv(int fd, void *bytes, size_t size, int flags)
{
	(void)fd, (void)flags;
	if (size > waiting())
		size = waiting();
	memcpy(bytes, server.output.start + server.sent, size);
	server.sent += size;
	return (ssize_t)size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const freeze[] = {
		"tbuf", "ctl", SOURCE, "--address=0x1000", "freeze", "clear", NULL,
	};
	static char output[REPLY_BYTES];
	const uint8_t *zero = memchr(data, 0, size);
	size_t memory_bytes = zero ? size - (size_t)(zero + 1 - data) : 0;
	size_t choice = size ? *data % (COUNT_OF(settings) + 1) : 0;

	server = (struct server){ .script = data,
				  .script_end = zero ? zero : data + size,
				  .memory = fuzz_copy(data + size - memory_bytes, memory_bytes),
				  .size = memory_bytes,
				  .output = text_in(output, sizeof(output)) };
	next_line();
	fuzz_reseal(server.memory, server.size);

	if (choice < COUNT_OF(settings))
		fuzz_model(SOURCE, settings[choice], false);
	else
		fuzz_command(freeze);
	free(server.memory);
	return 0;
}
