/* Packets of the GDB remote protocol: checksums, acknowledgements, run lengths and escapes. */
#ifndef READER_SOURCE_MEMORY_GDB_PACKET_H
#define READER_SOURCE_MEMORY_GDB_PACKET_H

#include "reader/base/error.h"
#include "reader/base/number.h"

#define GDB_REPLY_BYTES 32768u
#define GDB_REQUEST_BYTES 2048u
#define GDB_MUST_COME (-1)

struct gdb_link {
	const char *path;
	int fd;
	bool is_serial;
	bool no_ack; /* both sides have agreed to send no acknowledgements */
	int timeout_ms;
	int grace_ms; /* a further wait after the timeout, to keep in step with a slow server */

	bool heard;  /* a sound packet has come */
	bool late;   /* the timeout has passed once */
	bool broken; /* nothing more can be received; requests still go out, in case they arrive */
	bool acknowledged;
	unsigned int resends;

	char request[GDB_REQUEST_BYTES + sizeof("$#00")]; /* the last, as sent */
	size_t reply_size;
	char reply[GDB_REPLY_BYTES + 1]; /* decoded, and terminated */

	size_t at;
	size_t size;
	uint8_t input[4096];
};

/* Outside any packet: an acknowledgement, or the interrupt. */
int gdb_send_byte(struct gdb_link *link, char byte, struct tb_error *error);

/* `request` is text with nothing to escape. The functions below send it again if it is refused. */
int gdb_send(struct gdb_link *link, const char *request, struct tb_error *error);

/* For a request that has no reply for now. */
int gdb_await_acknowledgement(struct gdb_link *link, struct tb_error *error);

/*
 * Returns 1 with the next packet in `reply`, 0 if none begins within `wait_ms`, or a status. With
 * GDB_MUST_COME it fails after the link's timeout and grace.
 */
int gdb_poll(struct gdb_link *link, int wait_ms, struct tb_error *error);

#endif
