/* Receives frames from a serial port, a TCP connection, a pipe or a file, with a timeout. */
#ifndef READER_SOURCE_STREAM_RECEIVER_H
#define READER_SOURCE_STREAM_RECEIVER_H

#include "reader/os/connection.h"
#include "reader/source/source.h"
#include "reader/source/stream/decode.h"
#include "reader/source/stream/deframe.h"

enum carrier {
	CARRIER_FILE,
	CARRIER_PIPE,
	CARRIER_SERIAL,
	CARRIER_TCP,
};

enum reception {
	RECEIVED_FRAME,
	RECEIVED_BYTES, /* and no frame yet */
	RECEIVED_NOTHING,
	RECEIVED_END,
};

#define RECEIVE_BYTES 16384u

struct receiver {
	struct meta *meta;
	enum carrier carrier;
	struct input *input; /* for a file or a pipe */
	int fd;		     /* for the others */
	struct serial_settings before;
	bool follow;

	uint64_t timeout_s; /* with no frame for this long, it ends; 0 is never */
	uint64_t limit_ns;  /* the same for the first frame of a port or a connection */
	uint64_t heard_ns;
	uint64_t text_bytes; /* the deframer's, and when they last changed */
	uint64_t text_ns;
	bool warned_quiet;
	bool finishing;
	uint64_t finish_offset;
	uint64_t overdue_offset; /* how far it is searched after the duration, or 0 */
	char ending[128];	 /* why it ended, if that is worth saying */

	uint64_t bytes;		       /* read so far */
	uint64_t frames;	       /* of our version */
	uint32_t version;	       /* of the last frame that was not */
	uint64_t other_version_frames; /* how many were not */

	struct deframer deframer;
	const uint8_t *at;
	const uint8_t *end;
	uint8_t buffer[RECEIVE_BYTES];
};

/* `receiver` is zeroed. It is closed with receiver_close(), even if this fails. */
int receiver_open(struct receiver *receiver, const struct source_request *request,
		  enum carrier carrier, struct tb_error *error);
void receiver_close(struct receiver *receiver);

/* Returns an enum reception, or a status. */
int receive(struct receiver *receiver, struct stream_frame *frame, int wait_ms,
	    struct tb_error *error);

/* Has it end once it has given what has arrived by now. */
void receiver_finish(struct receiver *receiver);

/* Says why no frame came, as far as the bytes show. Returns the status. */
int receiver_explain(const struct receiver *receiver, struct tb_error *error);

static inline uint64_t receiver_offset(const struct receiver *receiver)
{
	return receiver->bytes - (uint64_t)(receiver->end - receiver->at);
}

#endif
