/*
 * The stream source: one boot's frames, from its description on.
 *
 * A reader that joins late cannot use a slot until the header, the names, the strings and the sites
 * have come round. Opening therefore holds the frames back until then, and gives the tables first.
 * Reading does the same from any block whose sites were lost on the line.
 */
#include "reader/source/stream/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/os/monotonic.h"
#include "reader/source/stream/boots.h"
#include "reader/source/stream/deliver.h"
#include "reader/source/stream/receiver.h"

#define MAX_HELD_FRAMES 65536u
#define OPENING_WAIT_MS 50
#define FRAMES_A_PULL 16
#define PAUSE_NS (250 * NS_PER_MS) /* eight rounds */

struct stream {
	struct source source;
	struct meta *meta;
	struct receiver receiver;
	struct boots boots;
	struct delivery delivery;

	uint64_t boot; /* the one to read */
	bool chosen;   /* by the user */
	bool drain;    /* for a recorder */
	bool has_header;
	bool ended;	  /* the carrier has */
	uint64_t missing; /* frames of that boot */

	/*
	 * A round that sends the tables also tells how far each ring has come, and so what was
	 * lost.
	 */
	uint64_t missing_at_tables;
	uint64_t missing_located; /* that count, once the round has ended */

	ARRAY(struct stream_frame) held;
	bool holding;	    /* the description has not all come yet */
	bool tables_follow; /* its header is among those held */
	size_t replayed;
};

static void locate_missing(struct stream *stream, struct stream_frame frame)
{
	struct tb_header header;
	uint32_t flags;

	if (frame.flags & TB_WIRE_ROUND)
		stream->missing_located = stream->missing_at_tables;
	if (frame.type == TB_WIRE_HEADER && decode_header(&frame, &header, &flags) &&
	    (flags & TB_WIRE_TABLES_FOLLOW))
		stream->missing_at_tables = stream->missing;
}

/* As receive(), but frames of other boots count as mere bytes. */
static int next_frame(struct stream *stream, struct stream_frame *frame, int wait_ms,
		      struct tb_error *error)
{
	int got = stream->ended ? RECEIVED_END : receive(&stream->receiver, frame, wait_ms, error);

	stream->ended = got == RECEIVED_END;
	if (got != RECEIVED_FRAME)
		return got;

	boots_note(&stream->boots, frame, receiver_offset(&stream->receiver));
	if (stream->boots.count > stream->boot && !stream->chosen && !stream->has_header) {
		meta_warn(stream->meta,
			  "boot %" PRIu64 " ends before its header comes round, so its %zu frames "
			  "cannot be read; going on to the next",
			  stream->boot, stream->held.count);
		stream->held.count = 0;
		stream->boot = stream->boots.count;
	}
	if (stream->boots.count != stream->boot)
		return RECEIVED_BYTES;
	stream->missing = stream->boots.missing;
	if (frame->type == TB_WIRE_HEADER || (frame->flags & TB_WIRE_ROUND))
		locate_missing(stream, *frame);
	return RECEIVED_FRAME;
}

/* Whether there is nothing more to wait for. A file is read on, so that its boots can be listed. */
static bool is_over(const struct stream *stream)
{
	const struct receiver *receiver = &stream->receiver;
	bool live = receiver->carrier > CARRIER_PIPE || receiver->follow;

	return stream->ended || (live && stream->boots.count > stream->boot);
}

/* A recorder shows no rows, and so waits out a stall of the line, which then costs it no gap. */
static enum silence silence_so_far(const struct stream *stream)
{
	uint64_t silent_ns = monotonic_ns() - stream->receiver.heard_ns;

	if (!stream->receiver.follow || silent_ns < PAUSE_NS)
		return SILENCE_BRIEF;
	return stream->drain || silent_ns < STREAM_QUIET_S * NS_PER_S ? SILENCE_PAUSE
								      : SILENCE_LONG;
}

/* Keeps a frame back. The holding ends with the last CPU's turn in a description. */
static int hold(struct stream *stream, struct stream_frame frame, struct tb_error *error)
{
	struct stream_frame *kept = array_push(&stream->held);
	struct tb_header header;
	struct slots_lead lead;
	bool last = frame.flags & TB_WIRE_ROUND;
	uint32_t flags;

	if (!kept)
		return error_memory(error);
	*kept = frame;

	if (frame.type == TB_WIRE_HEADER && decode_header(&frame, &header, &flags))
		stream->tables_follow |= flags & TB_WIRE_TABLES_FOLLOW;
	if (frame.type == TB_WIRE_SLOTS && decode_slots_lead(&frame, &lead))
		last |= lead.cpu + 1 == stream->meta->header.cpus;
	stream->holding = !(stream->tables_follow && last) && stream->held.count < MAX_HELD_FRAMES;
	return TB_OK;
}

/* Opening */

static int take_header(struct stream *stream, struct stream_frame frame, struct tb_error *error)
{
	struct meta *meta = stream->meta;
	struct tb_header header;
	const char *fault;
	uint32_t flags;

	fault = decode_header(&frame, &header, &flags) ? header_fault(&header) : "it is malformed";
	if (fault)
		return error_set(error, TB_E_INPUT, "%s: the stream's header cannot be used: %s",
				 meta->path, fault);

	if (!stream->has_header) {
		meta->header = header;
		meta->big_endian = flags & TB_WIRE_BIG_ENDIAN;
	}
	stream->has_header = true;
	return TB_OK;
}

static int explain(const struct stream *stream, struct tb_error *error)
{
	const char *path = stream->meta->path;

	if (!stream->boots.count)
		return receiver_explain(&stream->receiver, error);
	if (stream->boots.count < stream->boot)
		return error_set(error, TB_E_USAGE,
				 "%s: has no boot %" PRIu64 "; give --boot from 1 to %" PRIu64,
				 path, stream->boot, stream->boots.count);
	if (stream->receiver.deframer.damaged > stream->receiver.frames)
		return error_set(error, TB_E_INPUT,
				 "%s: %" PRIu64 " frames are damaged, and none of the %" PRIu64
				 " good ones has the header; check the baud rate, and that nothing "
				 "wraps or shortens long lines",
				 path, stream->receiver.deframer.damaged, stream->receiver.frames);
	return error_set(error, TB_E_INPUT,
			 "%s: boot %" PRIu64
			 " has %zu good frames, but none with the header, which "
			 "comes round within 4 s; capture for longer, or from the target's start",
			 path, stream->boot, stream->held.count);
}

static int await_description(struct stream *stream, struct tb_error *error)
{
	uint64_t until_ns = monotonic_ns() + STREAM_QUIET_S * NS_PER_S;
	uint64_t limit_ns = 0;
	int status = meta_setting_number(stream->meta, READ_LIMIT_SETTING, &limit_ns, error);

	if (status)
		return status;
	for (stream->holding = true; stream->holding && !is_over(stream);) {
		struct stream_frame frame;

		/* Frames with no header among them never let the receiver time out. */
		if (limit_ns && stream->held.count && monotonic_ns() > until_ns + limit_ns)
			break;

		status = next_frame(stream, &frame, OPENING_WAIT_MS, error);
		if (status < 0)
			return status;
		if (status == RECEIVED_NOTHING && stream->has_header &&
		    silence_so_far(stream) == SILENCE_LONG)
			break;
		if (stream->receiver.other_version_frames && !stream->boots.count)
			break;
		if (status != RECEIVED_FRAME)
			continue;

		status = frame.type == TB_WIRE_HEADER ? take_header(stream, frame, error) : TB_OK;
		if (!status)
			status = hold(stream, frame, error);
		if (status)
			return status;
	}
	stream->holding = false;
	return stream->has_header ? TB_OK : explain(stream, error);
}

/* Reading */

/* Delivers the next held frame, after the tables of them all. Returns its flags. */
static uint32_t replay(struct stream *stream, struct feed *feed)
{
	struct stream_frame *frame = &stream->held.items[stream->replayed];

	for (size_t i = 0; !stream->replayed && i < stream->held.count; i++)
		deliver_early(&stream->delivery, feed, stream->held.items[i]);

	if (!frame_has_text(frame))
		deliver(&stream->delivery, feed, frame);
	if (++stream->replayed == stream->held.count) {
		stream->held.count = 0;
		stream->replayed = 0;
		stream->tables_follow = false;
	}
	return frame->flags;
}

static void report_boots(struct stream *stream)
{
	char buffer[400];
	struct text list = text_in(buffer, sizeof(buffer));

	if (!stream->ended) {
		meta_warn(
			stream->meta,
			"the target has reset, so the trace ends here; run again for its new boot");
	} else if (stream->boots.count > 1) {
		boots_list(&stream->boots, &list);
		meta_warn(stream->meta,
			  "the stream holds %" PRIu64 " boots, and this is boot %" PRIu64
			  "; --boot chooses among %s",
			  stream->boots.count, stream->boot, text_string(&list));
	}
}

static void report(struct stream *stream)
{
	const struct receiver *receiver = &stream->receiver;
	uint64_t damaged = receiver->deframer.damaged + stream->delivery.malformed;
	struct meta *meta = stream->meta;

	if (*receiver->ending)
		meta_warn(meta, "%s; the %" PRIu64 " frames before that are kept", receiver->ending,
			  receiver->frames);
	report_boots(stream);
	if (damaged || stream->missing)
		meta_warn(meta,
			  "%" PRIu64 " frames were damaged or cut off, and %" PRIu64
			  " are missing from the sequence; %" PRIu64 " were good",
			  damaged, stream->missing, receiver->frames - stream->delivery.malformed);
	if (receiver->other_version_frames)
		meta_warn(meta, "%" PRIu64 " frames of stream version %u were skipped",
			  receiver->other_version_frames, receiver->version);

	meta_add_property(meta, "stream=%" PRIu64 " bytes, %" PRIu64 " frames, %" PRIu64 " damaged",
			  receiver->bytes, receiver->frames, damaged);
}

static void end_stream(struct stream *stream, struct feed *feed)
{
	/* A file still has the later boots. From any other carrier they are gone. */
	bool reset = stream->boots.count > stream->boot &&
		     !(stream->receiver.carrier == CARRIER_FILE && stream->ended);
	/* A missing frame may have held any CPU's last entries. */
	bool unlocated =
		stream->missing != stream->missing_located && stream->meta->header.cpus > 1;

	deliver_unread(&stream->delivery, feed);
	if (reset)
		meta_add_property(stream->meta, "ended=the target has reset");
	if (reset || unlocated)
		feed_cut_off(feed);
	else
		deliver_end(&stream->delivery, feed);
}

/* A pull ends with a round, since the merge takes all that a pull fed to lie before that end. */
static int stream_pull(struct source *source, struct feed *feed, uint32_t queue,
		       struct tb_error *error)
{
	struct stream *stream = (struct stream *)source;
	struct stream_frame frame = { 0 };

	(void)queue;
	source->lags = !stream->delivery.drained;
	for (int i = 0; i < FRAMES_A_PULL && !(frame.flags & TB_WIRE_ROUND); i++) {
		struct stream_frame unread;
		int got;

		stream->holding &= !is_over(stream);
		if (stream->held.count && !stream->holding) {
			frame.flags = replay(stream, feed);
			continue;
		}
		if (is_over(stream)) {
			report(stream);
			end_stream(stream, feed);
			return PULL_END;
		}

		got = next_frame(stream, &frame, 0, error);
		if (got < 0)
			return got;
		if (got == RECEIVED_NOTHING && !i) {
			enum silence silence = silence_so_far(stream);

			/* The rest of the description is not coming, so use what can be read. */
			stream->holding &= silence != SILENCE_LONG;
			if (!stream->held.count)
				deliver_silence(&stream->delivery, feed, silence);
			return PULL_IDLE;
		}
		if (got != RECEIVED_FRAME)
			break;

		unread = frame;
		if ((stream->holding || !deliver(&stream->delivery, feed, &frame)) &&
		    hold(stream, unread, error))
			return TB_E_MEMORY;
	}
	return PULL_MORE;
}

static void stream_finish(struct source *source)
{
	receiver_finish(&((struct stream *)source)->receiver);
}

static void stream_close(struct source *source)
{
	struct stream *stream = (struct stream *)source;

	receiver_close(&stream->receiver);
	delivery_free(&stream->delivery);
	free(stream->held.items);
	free(stream);
}

static int choose_boot(struct stream *stream, struct tb_error *error)
{
	int status;

	stream->boot = 1;
	stream->chosen = meta_setting(stream->meta, "boot");
	status = meta_setting_number(stream->meta, "boot", &stream->boot, error);
	if (!status && !stream->boot)
		return error_set(error, TB_E_USAGE, "--boot counts from 1");
	return status;
}

static int stream_open(const struct source_request *request, enum carrier carrier,
		       struct source **source, struct tb_error *error)
{
	struct stream *stream;
	int status;

	if (request->flags & TB_OPEN_WRITE)
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: a stream cannot be written to; record it to a file first, or "
				 "reach the buffer itself with gdb:",
				 request->meta->path);

	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return error_memory(error);
	stream->source.pull = stream_pull;
	stream->source.finish = stream_finish;
	stream->source.lags = true;
	stream->source.close = stream_close;
	stream->meta = stream->delivery.meta = request->meta;
	stream->receiver.fd = -1;
	stream->drain = request->flags & TB_OPEN_DRAIN;
	request->meta->form = "stream";

	status = choose_boot(stream, error);
	if (!status)
		status = receiver_open(&stream->receiver, request, carrier, error);
	if (!status)
		status = await_description(stream, error);
	if (status)
		stream_close(&stream->source);
	else
		*source = &stream->source;
	return status;
}

static int open_serial(const struct source_request *request, struct source **source,
		       struct tb_error *error)
{
	return stream_open(request, CARRIER_SERIAL, source, error);
}

static int open_tcp(const struct source_request *request, struct source **source,
		    struct tb_error *error)
{
	return stream_open(request, CARRIER_TCP, source, error);
}

int capture_open(const struct source_request *request, struct source **source,
		 struct tb_error *error)
{
	return stream_open(request, input_fd(request->input) < 0 ? CARRIER_PIPE : CARRIER_FILE,
			   source, error);
}

bool stream_has_scheme(const char *path)
{
	return !strncmp(path, "serial:", strlen("serial:")) ||
	       !strncmp(path, "tcp:", strlen("tcp:"));
}

const struct source_type serial_source = { .scheme = "serial", .open = open_serial };
const struct source_type tcp_source = { .scheme = "tcp", .open = open_tcp };
