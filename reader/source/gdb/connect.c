/*
 * Connecting, and finding out in what state the target was.
 *
 * The protocol has no question for "was it running?", and most servers halt the target when a
 * debugger connects. So it counts as having run if the server announces a stop unasked, or gives an
 * interrupt as the reason for the stop. The setting "target" overrides that.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/base/text.h"
#include "reader/source/gdb/target.h"
#include "reader/source/tcp.h"

#define DEFAULT_TIMEOUT_S 10u
#define LONGEST_TIMEOUT_S 600u
#define DEFAULT_PACKET_BYTES 256u
#define LEAST_PACKET_BYTES 20u
#define QUIET_QEMU 8u

/* In the protocol's own numbering. */
#define SIGNAL_NONE 0
#define SIGNAL_INTERRUPT 2
#define SIGNAL_STOP 17

/* Returns whether a stop was announced first, or a status. */
static int learn_features(struct gdb_target *target, struct tb_error *error)
{
	static const char size_key[] = "PacketSize=";
	struct gdb_link *link = &target->link;
	int status = gdb_send_byte(link, '+', error);
	bool announced = false;
	const char *size;

	if (!status)
		status = gdb_send(link, "qSupported", error);
	if (!status)
		status = gdb_next_packet(link, -1, error);
	if (status > 0 && gdb_stop_signal(link) >= 0) {
		announced = true;
		status = gdb_ask_after_stop(target, "qSupported", error);
	}
	if (status < 0)
		return status;

	size = strstr(link->reply, size_key);
	target->packet_bytes =
		size ? strtoul(size + strlen(size_key), NULL, 16) : DEFAULT_PACKET_BYTES;
	target->reads_binary = strstr(link->reply, "binary-upload+");
	if (target->packet_bytes > GDB_REPLY_BYTES / 2)
		target->packet_bytes = GDB_REPLY_BYTES / 2;
	if (target->packet_bytes < LEAST_PACKET_BYTES)
		target->packet_bytes = LEAST_PACKET_BYTES;
	return announced;
}

/* Runs a command of the server's monitor, and gives the start of what it prints. */
static int monitor(struct gdb_link *link, const char *command, struct text *output,
		   struct tb_error *error)
{
	char buffer[GDB_REQUEST_BYTES];
	struct text request = text_in(buffer, sizeof(buffer));
	int status;

	text_add(&request, "qRcmd,");
	while (*command)
		text_printf(&request, "%02x", (uint8_t)*command++);
	status = gdb_send(link, text_string(&request), error);

	for (unsigned int asides = 0; !status && asides < GDB_MAX_ASIDES; asides++) {
		status = gdb_receive(link, error);
		if (status || !gdb_is_output(link))
			break;
		for (const char *at = link->reply + 1; hex_byte(at) >= 0; at += 2)
			text_char(output, (char)hex_byte(at));
	}
	return status;
}

/*
 * From 8.1 on QEMU announces nothing, and always gives a trap as the reason. Its monitor still
 * tells a plain pause from a breakpoint or a machine that never started. Returns 1, 0 or a status.
 */
static int qemu_was_paused_quietly(struct gdb_link *link, struct tb_error *error)
{
	char buffer[64], *end;
	struct text output = text_in(buffer, sizeof(buffer));
	int status = gdb_send(link, "qqemu.sstepbits", error);
	unsigned long major;

	if (!status)
		status = gdb_next_packet(link, -1, error);
	if (status < 0 || !strstr(link->reply, "ENABLE="))
		return status < 0 ? status : 0;

	status = monitor(link, "info version", &output, error);
	major = strtoul(text_string(&output), &end, 10);
	if (status || major < QUIET_QEMU || (major == QUIET_QEMU && !strncmp(end, ".0.", 3)))
		return status;

	output = text_in(buffer, sizeof(buffer));
	status = monitor(link, "info status", &output, error);
	return status ? status : strstr(text_string(&output), "paused") && !strchr(buffer, '(');
}

static int learn_state(struct gdb_target *target, bool announced, const char *said,
		       struct tb_error *error)
{
	struct gdb_link *link = &target->link;
	int signal = SIGNAL_INTERRUPT;

	if (!announced) {
		int status = gdb_send(link, "?", error);

		if (!status)
			status = gdb_next_packet(link, -1, error);
		if (status < 0)
			return status;
		signal = gdb_stop_signal(link);
	}

	if (said && !strcmp(said, "halted")) {
		gdb_set_state(target, TARGET_HALTED);
	} else if (signal == SIGNAL_NONE) {
		gdb_set_state(target, TARGET_FREE);
	} else if (!said && signal != SIGNAL_INTERRUPT && signal != SIGNAL_STOP) {
		int ran = qemu_was_paused_quietly(link, error);

		if (ran > 0)
			return TB_OK;
		gdb_set_state(target, TARGET_HALTED);
		if (ran < 0)
			return ran;
		meta_warn(target->meta,
			  "the target is halted, and is left so; if it was connecting "
			  "that halted it, give --target running");
	}
	return TB_OK;
}

int gdb_connect(struct gdb_target *target, struct meta *meta, const char *address,
		struct tb_error *error)
{
	const char *said = meta_setting(meta, "target");
	uint64_t timeout_s = DEFAULT_TIMEOUT_S;
	struct gdb_link *link = &target->link;
	int status = meta_setting_number(meta, "timeout", &timeout_s, error);

	target->meta = meta;
	link->path = meta->path;
	link->fd = -1;
	if (status)
		return status;
	if (!timeout_s || timeout_s > LONGEST_TIMEOUT_S)
		return error_set(error, TB_E_USAGE, "for gdb:, --timeout takes 1 to %u seconds",
				 LONGEST_TIMEOUT_S);
	link->timeout_ms = (int)timeout_s * 1000;
	if (said && strcmp(said, "running") && strcmp(said, "halted"))
		return error_set(error, TB_E_USAGE, "--target takes running or halted, not \"%s\"",
				 said);

	link->fd =
		tcp_connect(meta, address, "start the GDB server first, or QEMU with -gdb", error);
	if (link->fd < 0)
		return link->fd;

	gdb_set_state(target, TARGET_HELD);
	status = learn_features(target, error);
	return status < 0 ? status : learn_state(target, status, said, error);
}

/* Not by detaching, on which some servers resume the target and others do not. */
void gdb_disconnect(struct gdb_target *target)
{
	gdb_resume(target);
	if (target->link.fd >= 0)
		close(target->link.fd);
}
