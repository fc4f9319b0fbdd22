/*
 * Fuzzes what OpenOCD's Tcl port replies. The server is a mock behind the reader's socket calls.
 *
 * An input is a script, a zero, and the target's memory. The script's first byte chooses the
 * settings, and each line after the first is sent for one request. In a line, "@" stands for the
 * right reply and "$" for the byte that ends one. An empty line, and all after the last, is "@$".
 */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reader/base/text.h"
#include "reader/event/meta.h"
#include "support/fuzz.h"

#define SOURCE "openocd:mock:1"
#define MEMORY_AT 0x1000u
#define MAX_REQUESTS 400u
#define REPLY_BYTES 40000u
#define SEGMENT_BYTES 1400u
#define READ "catch {read_memory "

static const char *const settings[][3] = { { "address", "0x1000" }, { "scan", "0+12K" } };

static struct server {
	const uint8_t *script;
	const uint8_t *script_end;
	uint8_t *memory;
	size_t size;
	bool big_endian;
	unsigned int requests;
	struct text output;
	size_t sent;
} server;

static void add_memory(struct text *reply, const char *arguments)
{
	char *width;
	uint64_t at = strtoull(arguments, &width, 16) - MEMORY_AT;
	uint64_t count = strtoull(width + strlen(" 32 "), NULL, 10);

	REQUIRE(at % 4 == 0 && count);
	if (at >= server.size || count > (server.size - at) / 4) {
		text_add(reply, "1 read_memory: failed to read memory");
		return;
	}

	text_char(reply, '0');
	for (const uint8_t *byte = server.memory + at; count--; byte += 4) {
		uint32_t word = byte[0] | byte[1] << 8 | byte[2] << 16 | (uint32_t)byte[3] << 24;

		text_printf(reply, " 0x%x", server.big_endian ? __builtin_bswap32(word) : word);
	}
}

static void add_right_reply(struct text *reply, const char *request)
{
	if (strstr(request, READ))
		add_memory(reply, strstr(request, READ) + strlen(READ));
	else if (strstr(request, "-endian"))
		text_add(reply, "0 little");
	else if (strstr(request, "curstate"))
		text_add(reply, "0 running");
	else
		text_add(reply, "0 1");
}

static const uint8_t *next_line(void)
{
	const uint8_t *end = memchr(server.script, '\n', server.script_end - server.script);

	server.script = end ? end + 1 : server.script_end;
	return end ? end : server.script_end;
}

static void answer(const char *request)
{
	const uint8_t *at = server.script;
	const uint8_t *end = next_line();

	if (at == end) {
		at = (const uint8_t *)"@$";
		end = at + 2;
	}
	server.big_endian |= end - at > 5 && !memcmp(at, "0 big", 5);
	server.output.at = server.output.start;
	server.sent = 0;
	for (; at < end; at++)
		if (*at == '@')
			add_right_reply(&server.output, request);
		else
			text_char(&server.output, *at == '$' ? '\032' : (char)*at);
}

int __wrap_tcp_connect(const char *name, const char *address, const char *advice,
		       struct tb_error *error)
{
	(void)name, (void)address, (void)advice, (void)error;
	return dup(STDIN_FILENO);
}

/* Whatever the server says, the reader may not halt the target. */
ssize_t __wrap_send(int fd, const char *bytes, size_t size, int flags)
{
	char *request = fuzz_string(bytes, size);

	(void)fd, (void)flags;
	REQUIRE(strchr(request, '\032') == request + size - 1 && !strstr(request, "halt"));
	if (++server.requests <= MAX_REQUESTS)
		answer(request);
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
	size = size < waiting() ? size : waiting();
	size = size < SEGMENT_BYTES ? size : SEGMENT_BYTES;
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
