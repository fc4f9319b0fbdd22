/* Reading the stream's carrier. One that breaks ends the stream, so that what came is kept. */
#include "reader/source/stream/receiver.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "reader/base/progress.h"
#include "reader/os/connection.h"
#include "reader/os/monotonic.h"
#include "reader/source/stream/stream.h"

#define FINISH_BYTES (1u << 20) /* more than the system holds for a carrier */
#define TEXT_PAUSE_NS (250 * NS_PER_MS)
#define CARRIER_ENDED (-100)

static void pass_text(void *user, const char *line)
{
	struct meta *meta = user;

	if (meta->console)
		meta->console(meta->warn_user, line);
}

int receiver_open(struct receiver *receiver, const struct source_request *request,
		  enum carrier carrier, struct tb_error *error)
{
	struct meta *meta = request->meta;
	int status;

	receiver->meta = meta;
	receiver->carrier = carrier;
	receiver->input = request->input;
	receiver->fd = -1;
	receiver->follow = request->flags & TB_OPEN_FOLLOW;
	receiver->timeout_s = receiver->follow || carrier <= CARRIER_PIPE ? 0 : STREAM_QUIET_S;
	receiver->deframer.text = pass_text;
	receiver->deframer.user = meta;
	receiver->at = receiver->end = receiver->buffer;

	if (receiver->input)
		input_never_time_out(receiver->input);
	status = meta_setting_number(meta, "timeout", &receiver->timeout_s, error);
	if (!status && carrier > CARRIER_PIPE && !meta_setting(meta, "timeout"))
		status = meta_setting_number(meta, READ_LIMIT_SETTING, &receiver->limit_ns, error);
	if (!status && carrier == CARRIER_SERIAL)
		status = receiver->fd =
			serial_open(meta->path, request->address, false, &receiver->before, error);
	if (!status && carrier == CARRIER_TCP)
		status = receiver->fd =
			tcp_connect(meta->path, request->address,
				    "start the emulator or the serial server first", error);
	receiver->heard_ns = monotonic_ns();
	return status < 0 ? status : TB_OK;
}

void receiver_close(struct receiver *receiver)
{
	if (receiver->fd >= 0 && receiver->carrier == CARRIER_SERIAL)
		serial_close(receiver->fd, &receiver->before);
	else if (receiver->fd >= 0)
		file_close(receiver->fd);
}

void receiver_finish(struct receiver *receiver)
{
	receiver->finishing = true;
	receiver->finish_offset =
		receiver->carrier == CARRIER_FILE ? input_size(receiver->input) : receiver->bytes;
	receiver->finish_offset += FINISH_BYTES;
}

/* These two return a count, 0 if nothing came in time, CARRIER_ENDED or a status. */

static ptrdiff_t read_input(struct receiver *receiver, int wait_ms, struct tb_error *error)
{
	ptrdiff_t got;

	if (!input_ready(receiver->input, wait_ms))
		return 0;
	got = input_read(receiver->input, receiver->buffer, RECEIVE_BYTES, error);
	if (got)
		return got;
	if (!receiver->follow || input_fd(receiver->input) < 0)
		return CARRIER_ENDED;

	sleep_ns((unsigned int)wait_ms * NS_PER_MS);
	return 0;
}

static ptrdiff_t read_descriptor(struct receiver *receiver, int wait_ms)
{
	ptrdiff_t got;

	if (file_wait(receiver->fd, wait_ms) <= 0)
		return 0;
	got = file_read(receiver->fd, receiver->buffer, RECEIVE_BYTES);
	if (got > 0) {
		progress_report(PROGRESS_READING, receiver->bytes + (uint64_t)got, 0);
		return got;
	}
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;

	if (receiver->carrier == CARRIER_SERIAL)
		snprintf(receiver->ending, sizeof(receiver->ending),
			 "the port was unplugged or hung up");
	else if (got)
		snprintf(receiver->ending, sizeof(receiver->ending), "the connection broke (%s)",
			 strerror(errno));
	else
		snprintf(receiver->ending, sizeof(receiver->ending),
			 "the server closed the connection");
	return CARRIER_ENDED;
}

/* Warns once of each silence. Returns true if it has lasted too long. */
static bool too_quiet(struct receiver *receiver)
{
	uint64_t quiet_s = (monotonic_ns() - receiver->heard_ns) / NS_PER_S;

	if (receiver->timeout_s && quiet_s >= receiver->timeout_s) {
		snprintf(receiver->ending, sizeof(receiver->ending),
			 "no frame came for %" PRIu64 " s (--timeout waits longer)",
			 receiver->timeout_s);
		return true;
	}

	if (quiet_s >= STREAM_QUIET_S && !receiver->warned_quiet &&
	    receiver->carrier != CARRIER_FILE) {
		meta_warn(
			receiver->meta,
			"no frame for %u s, after %" PRIu64 " frames in %" PRIu64
			" bytes; still waiting. Is the target running, and calling tb_stream_poll()?",
			STREAM_QUIET_S, receiver->frames, receiver->bytes);
		receiver->warned_quiet = true;
	}
	return false;
}

static bool is_overdue(const struct receiver *receiver)
{
	if (receiver->input)
		return input_is_overdue(receiver->input);
	return receiver->limit_ns && monotonic_ns() - receiver->heard_ns >= receiver->limit_ns;
}

static bool has_more(struct receiver *receiver)
{
	return receiver->input ? input_ready(receiver->input, 0) : file_wait(receiver->fd, 0) > 0;
}

/*
 * Only a carrier that has frames is waited on past the duration, for their header. So what had come
 * by then is searched first.
 */
static bool is_overdue_with_no_frame(struct receiver *receiver)
{
	if (receiver->frames || !is_overdue(receiver))
		return false;
	if (!receiver->overdue_offset)
		receiver->overdue_offset = receiver->bytes + FINISH_BYTES;
	if (receiver->bytes < receiver->overdue_offset && has_more(receiver))
		return false;

	snprintf(receiver->ending, sizeof(receiver->ending), "the duration was reached%s",
		 receiver->input ? "" : " (--timeout waits longer)");
	return true;
}

/* A prompt, or the last line before a crash, may never get its newline. */
static void flush_paused_text(struct receiver *receiver)
{
	uint64_t now = monotonic_ns();

	if (receiver->text_bytes != receiver->deframer.text_bytes) {
		receiver->text_bytes = receiver->deframer.text_bytes;
		receiver->text_ns = now;
	} else if (now - receiver->text_ns >= TEXT_PAUSE_NS) {
		deframe_flush_text(&receiver->deframer);
	}
}

static bool take_frame(struct receiver *receiver, struct stream_frame *frame)
{
	struct deframer *deframer = &receiver->deframer;

	while (deframe(deframer, &receiver->at, receiver->end)) {
		if (decode_frame(frame, deframer->frame, deframer->frame_size)) {
			receiver->frames++;
			receiver->heard_ns = 0;
			receiver->warned_quiet = false;
			return true;
		}

		if (stream_version_is_known(frame->version)) {
			deframer->damaged++;
		} else {
			receiver->version = frame->version;
			receiver->other_version_frames++;
		}
	}
	return false;
}

int receive(struct receiver *receiver, struct stream_frame *frame, int wait_ms,
	    struct tb_error *error)
{
	ptrdiff_t got;

	if (take_frame(receiver, frame))
		return RECEIVED_FRAME;

	/* Silence counts from here, so a consumer that was slow is not taken for it. */
	if (!receiver->heard_ns)
		receiver->heard_ns = monotonic_ns();

	if (too_quiet(receiver) || is_overdue_with_no_frame(receiver) ||
	    (receiver->finishing && receiver->bytes >= receiver->finish_offset))
		got = CARRIER_ENDED;
	else if (receiver->carrier <= CARRIER_PIPE)
		got = read_input(receiver, wait_ms, error);
	else
		got = read_descriptor(receiver, wait_ms);

	if (got == CARRIER_ENDED || (!got && receiver->finishing)) {
		/* A frame that our own leaving cuts off is no damage. */
		receiver->deframer.open &= !receiver->finishing;
		deframe_end(&receiver->deframer);
		return RECEIVED_END;
	}
	if (!got)
		flush_paused_text(receiver);
	if (got <= 0)
		return got ? (int)got : RECEIVED_NOTHING;

	receiver->bytes += (uint64_t)got;
	receiver->at = receiver->buffer;
	receiver->end = receiver->buffer + got;
	return take_frame(receiver, frame) ? RECEIVED_FRAME : RECEIVED_BYTES;
}

static const char *likely_cause(const struct receiver *receiver)
{
	const struct deframer *deframer = &receiver->deframer;

	if (!receiver->bytes)
		return "check the wiring, and that the target calls tb_stream_poll()";
	if (deframer->hollow > deframer->damaged / 4)
		return "the console seems to strip the eighth bit, so send with TB_STREAM_TEXT";
	if (receiver->carrier == CARRIER_SERIAL)
		return "check the baud rate, and that the target calls tb_stream_poll()";
	if (deframer->damaged)
		return "the frames are all damaged, so check the baud rate, or send with TB_STREAM_TEXT";
	return "check that the target calls tb_stream_poll()";
}

int receiver_explain(const struct receiver *receiver, struct tb_error *error)
{
	const char *path = receiver->meta->path;

	if (receiver->other_version_frames)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s: the stream is of version %u, and this tbuf reads up to version %u; use "
			"the tbuf that the target's runtime came with",
			path, receiver->version, TB_WIRE_VERSION);
	return error_set(error, TB_E_INPUT, "%s: no frame of a stream in %" PRIu64 " bytes%s%s; %s",
			 path, receiver->bytes, *receiver->ending ? ", and " : "", receiver->ending,
			 likely_cause(receiver));
}
