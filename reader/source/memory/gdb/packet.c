/* The lower half of the GDB remote protocol: packets, over a socket or a serial port. */
#include "reader/source/memory/gdb/packet.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "reader/os/connection.h"

#define MAX_TRIES 4u
#define MAX_STRAY_BYTES 65536u
#define RUN_BIAS 29
#define ESCAPE '}'
#define ESCAPE_MASK 0x20
#define NO_BYTE 256

static int give_up(struct gdb_link *link, const char *cause, struct tb_error *error)
{
	link->broken = true;
	return error_set(error, TB_E_SYSTEM, "%s: %s", link->path, cause);
}

static int silent(struct gdb_link *link, struct tb_error *error)
{
	return give_up(link,
		       "the server does not answer; is it a GDB server, with no other debugger "
		       "attached? --timeout waits longer",
		       error);
}

static int lost(struct gdb_link *link, struct tb_error *error)
{
	return give_up(link, "the server closed the connection; is the target still there?", error);
}

static int garbled(struct gdb_link *link, struct tb_error *error)
{
	return give_up(
		link,
		"what the server sends is not the GDB remote protocol; for a stream, use tcp:",
		error);
}

/* Requests are so short, and so few at a time, that the socket always has room. */
static int send_bytes(struct gdb_link *link, const char *bytes, size_t size, struct tb_error *error)
{
	bool sent = link->is_serial ? write_all(link->fd, bytes, size)
				    : tcp_send(link->fd, bytes, size) == (ptrdiff_t)size;

	return sent ? TB_OK : lost(link, error);
}

int gdb_send_byte(struct gdb_link *link, char byte, struct tb_error *error)
{
	return send_bytes(link, &byte, 1, error);
}

int gdb_send(struct gdb_link *link, const char *request, struct tb_error *error)
{
	unsigned int sum = 0;

	for (const char *at = request; *at; at++)
		sum += (uint8_t)*at;
	snprintf(link->request, sizeof(link->request), "$%s#%02x", request, sum & 0xff);
	link->acknowledged = link->no_ack;
	link->resends = 0;
	return send_bytes(link, link->request, strlen(link->request), error);
}

static ptrdiff_t receive_bytes(struct gdb_link *link)
{
	return link->is_serial ? file_read(link->fd, link->input, sizeof(link->input))
			       : tcp_receive(link->fd, link->input, sizeof(link->input));
}

/* Returns the byte, NO_BYTE or a status. */
static int next_byte(struct gdb_link *link, int wait_ms, struct tb_error *error)
{
	if (link->broken)
		return lost(link, error);

	while (link->at == link->size) {
		int ready = file_wait(link->fd, wait_ms);
		ptrdiff_t got = ready > 0 ? receive_bytes(link) : -1;

		if (!ready)
			return NO_BYTE;
		if (got < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (got <= 0)
			return lost(link, error);
		link->at = 0;
		link->size = (size_t)got;
	}
	return link->input[link->at++];
}

static int need_byte(struct gdb_link *link, struct tb_error *error)
{
	int byte = next_byte(link, link->timeout_ms, error);

	if (byte == NO_BYTE) {
		link->late = true;
		byte = next_byte(link, link->grace_ms, error);
	}
	return byte == NO_BYTE ? silent(link, error) : byte;
}

static bool append(struct gdb_link *link, char byte, int count)
{
	if (count < 1 || (size_t)count > GDB_REPLY_BYTES - link->reply_size)
		return false;
	memset(link->reply + link->reply_size, byte, (size_t)count);
	link->reply_size += (size_t)count;
	return true;
}

/* A run repeats a character as it was sent, so escapes are undone only after the runs. */
static void unescape(struct gdb_link *link)
{
	size_t size = 0;

	for (size_t i = 0; i < link->reply_size; i++) {
		if (link->reply[i] == ESCAPE && i + 1 < link->reply_size)
			link->reply[size++] = link->reply[++i] ^ ESCAPE_MASK;
		else
			link->reply[size++] = link->reply[i];
	}
	link->reply[size] = '\0';
	link->reply_size = size;
}

/* Reads what follows a packet's opening. Returns whether it was sound, or a status. */
static int read_body(struct gdb_link *link, struct tb_error *error)
{
	bool sound = true, in_run = false;
	unsigned int sum = 0;
	char check[2];
	int byte;

	link->reply_size = 0;
	for (size_t count = 0; (byte = need_byte(link, error)) != '#'; count++) {
		if (byte < 0)
			return byte;
		if (count > GDB_REPLY_BYTES)
			return garbled(link, error);

		sum += (unsigned int)byte;
		if (in_run)
			sound &= link->reply_size &&
				 append(link, link->reply[link->reply_size - 1], byte - RUN_BIAS);
		else if (byte != '*')
			sound &= append(link, (char)byte, 1);
		in_run = !in_run && byte == '*';
	}

	for (size_t i = 0; i < sizeof(check); i++) {
		byte = need_byte(link, error);
		if (byte < 0)
			return byte;
		check[i] = (char)byte;
	}
	unescape(link);
	return sound && !in_run && hex_byte(check) == (int)(sum & 0xff);
}

/* Deals with a byte that is outside any packet and opens no reply. */
static int take_stray(struct gdb_link *link, int byte, struct tb_error *error)
{
	int status = TB_OK;

	if (byte == '+') {
		link->acknowledged = true;
	} else if (byte == '%') {
		status = read_body(link, error); /* a notification, which is not acknowledged */
	} else if (byte == '-' && !link->acknowledged) {
		if (++link->resends == MAX_TRIES)
			return garbled(link, error);
		status = send_bytes(link, link->request, strlen(link->request), error);
	}
	return status < 0 ? status : TB_OK;
}

int gdb_await_acknowledgement(struct gdb_link *link, struct tb_error *error)
{
	for (unsigned int strays = 0; !link->acknowledged; strays++) {
		int status =
			strays < MAX_STRAY_BYTES ? need_byte(link, error) : garbled(link, error);

		if (status == '$') {
			link->at--;
			break;
		}
		if (status >= 0)
			status = take_stray(link, status, error);
		if (status)
			return status;
	}
	return TB_OK;
}

int gdb_poll(struct gdb_link *link, int wait_ms, struct tb_error *error)
{
	unsigned int tries = 0;

	for (unsigned int strays = 0; strays < MAX_STRAY_BYTES && tries < MAX_TRIES; strays++) {
		int byte = tries || wait_ms == GDB_MUST_COME ? need_byte(link, error)
							     : next_byte(link, wait_ms, error);
		int sound, status;

		if (byte < 0 || byte == NO_BYTE)
			return byte < 0 ? byte : 0;
		if (byte != '$') {
			status = take_stray(link, byte, error);
			if (status)
				return status;
			continue;
		}

		sound = read_body(link, error);
		if (sound < 0)
			return sound;
		link->heard |= sound;
		if (link->no_ack)
			return sound ? 1
				     : give_up(link, "a packet from the server is damaged", error);

		status = gdb_send_byte(link, sound ? '+' : '-', error);
		if (status || sound)
			return status ? status : 1;
		tries++;
	}
	return garbled(link, error);
}
