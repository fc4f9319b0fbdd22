/* Connecting, negotiating, deciding in which state the target is to be left, and leaving it so. */
#include "reader/source/memory/gdb/connect.h"

#include <stdlib.h>
#include <string.h>

#include "reader/os/connection.h"
#include "reader/source/memory/gdb/servers.h"
#include "reader/source/memory/probe.h"

#define DEFAULT_PACKET_BYTES 256u
#define LEAST_PACKET_BYTES 20u
#define LINGER_MS 1000

/* Some servers refuse the request with no list of features. These two change only stop replies. */
#define SUPPORTED "qSupported:swbreak+;hwbreak+"

static int open_link(struct gdb_target *target, const char *address, struct tb_error *error)
{
	struct gdb_link *link = &target->link;
	int status = probe_timeout(target->meta, "gdb", &link->timeout_ms, error);

	if (status)
		return status;

	link->is_serial = strchr(address, '/');
	link->fd = link->is_serial
			   ? serial_open(link->path, address, true, &target->port_settings, error)
			   : tcp_connect(link->path, address,
					 "start the GDB server first, or QEMU with -gdb", error);
	if (link->fd < 0)
		return link->fd;

	gdb_set_state(target, TARGET_HELD);
	return gdb_send_byte(link, '+', error);
}

static int negotiate(struct gdb_target *target, struct gdb_greeting *greeting,
		     struct tb_error *error)
{
	static const char size_key[] = "PacketSize=";
	struct gdb_link *link = &target->link;
	int status = gdb_exchange(target, SUPPORTED, error);
	const char *size;

	greeting->announced = !status && gdb_stop_signal(link) >= 0;
	if (greeting->announced)
		status = gdb_ask_after_stop(target, SUPPORTED, error);
	if (status)
		return status;

	memccpy(greeting->features, link->reply, '\0', sizeof(greeting->features) - 1);
	size = strstr(link->reply, size_key);
	target->packet_bytes =
		size ? strtoul(size + strlen(size_key), NULL, 16) : DEFAULT_PACKET_BYTES;
	target->reads_binary = strstr(link->reply, "binary-upload+");
	if (target->packet_bytes > GDB_REPLY_BYTES / 2)
		target->packet_bytes = GDB_REPLY_BYTES / 2;
	if (target->packet_bytes < LEAST_PACKET_BYTES)
		target->packet_bytes = LEAST_PACKET_BYTES;

	/* A serial line can damage a packet, and only an acknowledged one is sent again. */
	if (link->is_serial || !strstr(link->reply, "QStartNoAckMode+"))
		return TB_OK;
	status = gdb_exchange(target, "QStartNoAckMode", error);
	link->no_ack = !status && !strcmp(link->reply, "OK");
	return status;
}

/* `said` is the setting "target", which overrides what was found. */
static void settle(struct gdb_target *target, enum found_state found, const char *said)
{
	bool stays_halted = said ? !strcmp(said, "halted") : found == FOUND_HALTED;

	if (found == FOUND_RUNNING && !stays_halted) {
		gdb_set_state(target, TARGET_FREE);
	} else if (stays_halted && target->resumes_on_leaving) {
		gdb_leave_halted(target, "the target is halted");
	} else if (stays_halted) {
		/* Under a monitor's control, each halt asks for the state anew. */
		gdb_set_state(target, target->control ? TARGET_FREE : TARGET_HALTED);
	} else if (!said && found == FOUND_LIKELY_HALTED) {
		gdb_set_state(target, TARGET_HALTED);
		meta_warn(target->meta,
			  "the target is halted, and is left so; if it was connecting "
			  "that halted it, give --target running");
	} else if (!said && found == FOUND_LIKELY_RAN) {
		meta_warn(target->meta,
			  "%s cannot tell whether the target ran before tbuf connected, so it is "
			  "left running%s",
			  target->server_name,
			  target->resumes_on_leaving ? "" : "; --target halted keeps it halted");
	}
}

/* The link failed before the target's state was known, so only a sure sign has it resumed. */
static int abandon(struct gdb_target *target, bool ran, int status, struct tb_error *error)
{
	const struct gdb_link *link = &target->link;

	if (ran || target->state != TARGET_HELD)
		return gdb_fail(target, status, error);

	gdb_set_state(target, TARGET_HALTED);
	if (error && link->broken && (link->heard || link->late))
		error_write(error, status, "%s; if connecting halted the target, it is left halted",
			    error->message);
	return status;
}

int gdb_connect(struct gdb_target *target, struct meta *meta, const char *address,
		struct tb_error *error)
{
	const char *said = meta_setting(meta, "target");
	bool said_running = said && !strcmp(said, "running");
	struct gdb_greeting greeting = { 0 };
	int status, found;

	target->meta = meta;
	target->link.path = meta->path;
	target->link.fd = -1;
	if (said && !said_running && strcmp(said, "halted"))
		return error_set(error, TB_E_USAGE, "--target takes running or halted, not \"%s\"",
				 said);

	status = open_link(target, address, error);
	if (!status)
		status = negotiate(target, &greeting, error);
	found = status ? status : gdb_identify_server(target, &greeting, error);
	if (found < 0)
		return abandon(target, said ? said_running : greeting.announced, found, error);

	settle(target, (enum found_state)found, said);
	if (target->side_effect)
		meta_warn(meta, "%s %s", target->server_name, target->side_effect);
	status = gdb_check_timeout(target, error);
	return status ? gdb_fail(target, status, error) : TB_OK;
}

static void end_session(struct gdb_target *target)
{
	const struct run_control *control = target->control;

	if (target->leave_by == LEAVE_BY_HALT_AND_DETACH && !target->link.broken &&
	    !gdb_halt(target, NULL) && !gdb_exchange(target, "D", NULL)) {
		gdb_set_state(target, TARGET_FREE);
		return;
	}

	gdb_release(target);
	if (target->leave_by == LEAVE_BY_DETACH)
		gdb_exchange(target, "D", NULL);
	if (control && target->resumes_on_leaving && target->state == TARGET_FREE &&
	    !gdb_command(target, control->status, NULL) && strstr(target->printed, control->halted))
		gdb_leave_halted(target, "the target is halted");
}

void gdb_disconnect(struct gdb_target *target)
{
	struct gdb_link *link = &target->link;

	if (link->fd < 0)
		return;
	end_session(target);

	if (link->is_serial) {
		serial_close(link->fd, &target->port_settings);
		return;
	}

	/*
	 * Nothing else confirms a resume in no-ack mode. Once the server has closed its end, it has
	 * taken every request, and is ready for the next debugger.
	 */
	if (link->no_ack && tcp_stop_sending(link->fd))
		gdb_next_packet(target, LINGER_MS, NULL);
	file_close(link->fd);
}
