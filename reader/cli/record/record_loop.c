/* The consumer behind `tbuf record`: limits, flushing, progress and the summary. */
#include "reader/cli/record/record_loop.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "reader/cli/index/indexing.h"
#include "reader/cli/progress_bar.h"
#include "reader/os/file.h"
#include "reader/os/locks.h"
#include "reader/os/monotonic.h"
#include "reader/os/sink.h"
#include "reader/source/recording/block.h"
#include "reader/source/recording/recorder.h"
#include "reader/source/source.h"
#include "reader/trace/trace.h"

#define EVENTS_PER_LOOK 1024u

/* How long a row may wait for its block to fill. A small block compresses badly. */
#define FLUSH_NS (20 * NS_PER_MS)
#define COMPRESSED_FLUSH_NS NS_PER_S

#define WATCH_NS (10 * NS_PER_MS)
/* A process that has frozen for a fault gets this long to dump its core and go. */
#define DYING_NS (5 * NS_PER_S)
#define PROGRESS_NS (250 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

struct record_loop {
	struct cli *cli;
	const struct record_plan *plan;
	const char *path;
	int fd; /* our own, since cli->out closes its when it puts the file in place */
	struct sink *sink;
	struct recorder *recorder;
	const struct recorder_totals *totals;
	bool is_indexed;
	struct indexing indexing;
	uint64_t rows_to_flush; /* where the user has chosen the segments */
	bool placed;
	int failure;	    /* a status, with cli->error */
	const char *ending; /* why it was stopped */

	uint32_t until_look;
	uint64_t start_ns;
	uint64_t flushed_ns;
	uint64_t watched_ns;
	uint64_t watched_events;
	uint64_t dying_ns; /* since when a writer has outlived its fault, or 0 */
	int writer;	   /* the last that was seen to trace into the source */
	bool told_waiting;
	bool ended_early; /* the command left processes that may trace later */

	bool shows_progress;
	uint64_t shown_ns;
	uint64_t shown_events;
};

static void put_in_place(struct record_loop *capture)
{
	capture->placed = true;
	capture->failure = writer_commit(capture->cli->out, &capture->cli->error);
}

/* A process that is in an exec holds no lock, but has not closed the buffer either. */
static bool has_writer(struct record_loop *capture)
{
	int fd = trace_fd(capture->cli->trace);

	if (!file_has_tracer(fd))
		return file_was_left_open(fd) && process_runs(capture->writer);
	file_find_tracer(fd, &capture->writer);
	return true;
}

static bool command_is_over(struct record_loop *capture)
{
	const struct record_plan *plan = capture->plan;
	int fd = trace_fd(capture->cli->trace);
	bool tracing;

	if (!child_has_ended(&plan->program->child))
		return false;
	/* What it left running, such as a probe's server, has no part in a board's trace. */
	if (!plan->commands_own && !file_has_tracer(fd))
		return true;

	tracing = plan->commands_own &&
		  (has_writer(capture) || capture->totals->events != capture->watched_events);
	capture->watched_events = capture->totals->events;
	if (program_is_over(plan->program, tracing)) {
		capture->ended_early = child_has_left_processes(&plan->program->child) ||
				       (plan->commands_own && file_has_tracer(fd));
		return true;
	}

	if (tracing && !capture->told_waiting) {
		capture->told_waiting = true;
		cli_note("%s has ended; recording what it left running, until that ends or Ctrl-C",
			 plan->program->child.name);
	}
	return false;
}

/* A process's fault is no end, since its next run thaws the buffer and writes on in it. */
static bool is_frozen_for_good(struct record_loop *capture, uint64_t now)
{
	const struct tb_header *header = &trace_meta(capture->cli->trace)->header;
	bool frozen =
		(header->control & TB_CONTROL_FROZEN) && !trace_source(capture->cli->trace)->lags;
	int fd = trace_fd(capture->cli->trace);

	if (frozen && (header->freeze_reason != TB_FREEZE_FAULT || !header->pid || fd < 0 ||
		       capture->plan->ends_with_writer))
		return true;

	if (!frozen || !file_has_tracer(fd))
		capture->dying_ns = 0;
	else if (!capture->dying_ns)
		capture->dying_ns = now;
	return capture->dying_ns && now - capture->dying_ns >= DYING_NS;
}

static const char *reason_to_end(struct record_loop *capture, uint64_t now)
{
	const struct record_plan *plan = capture->plan;
	/* Any other source ends by itself, and to stop it would drop what it still holds. */
	bool endless = trace_source(capture->cli->trace)->finish;

	if (cli_interrupted())
		return "interrupted";
	if (plan->duration_ns && now - capture->start_ns >= plan->duration_ns)
		return "the duration was reached";
	if (endless && plan->following && is_frozen_for_good(capture, now))
		return "the buffer is frozen";
	if (now - capture->watched_ns < WATCH_NS)
		return NULL;

	capture->watched_ns = now;
	if (endless && command_is_over(capture))
		return "the command ended";
	if (endless && plan->ends_with_writer && !has_writer(capture))
		return "the writer has gone";
	/* Polled, since with a quiet source no write would come to report it. */
	if (file_has_hung_up(capture->fd))
		return "the pipe was closed";
	return NULL;
}

struct loss_text {
	char text[2 * UNIT_TEXT_BYTES];
};

/* Events from a CPU with no ring took no slots, so they too make the count a lower bound. */
static struct loss_text loss_text(const struct record_loop *capture)
{
	const struct recorder_totals *totals = capture->totals;
	bool exact = !totals->uncounted_gaps && !trace_meta(capture->cli->trace)->header.strays;
	struct loss_text loss = { "an unknown number" };

	if (exact || totals->lost)
		snprintf(loss.text, sizeof(loss.text), "%s%" PRIu64, exact ? "" : "at least ",
			 totals->lost);
	return loss;
}

static void show_progress(struct record_loop *capture, uint64_t now)
{
	const struct recorder_totals *totals = capture->totals;
	double seconds = (double)(now - capture->shown_ns) / (double)NS_PER_S;

	/* The cursor goes back, so that a warning or the command's output writes over the line. */
	fprintf(stderr, CLEAR_LINE "%" PRIu64 " events, %.0f a second; slots lost: %s; %s\r",
		totals->events, (double)(totals->events - capture->shown_events) / seconds,
		loss_text(capture).text, size_text(totals->bytes).text);
	capture->shown_ns = now;
	capture->shown_events = totals->events;
}

/* The periodic work, which is too slow to do at each event. */
static enum tb_next look_around(void *user)
{
	struct record_loop *capture = user;
	const struct record_plan *plan = capture->plan;
	uint64_t now = monotonic_ns();

	capture->until_look = EVENTS_PER_LOOK;
	if (plan->live &&
	    now - capture->flushed_ns >=
		    (plan->compress && !plan->copy ? COMPRESSED_FLUSH_NS : FLUSH_NS)) {
		capture->flushed_ns = now;
		if (!recorder_flush(capture->recorder))
			return TB_STOP;
	}
	if (capture->is_indexed)
		indexing_go_on(&capture->indexing, now);
	if (plan->live && !capture->placed && capture->totals->events)
		put_in_place(capture);
	if (capture->shows_progress && now - capture->shown_ns >= PROGRESS_NS)
		show_progress(capture, now);

	if (!capture->ending) {
		capture->ending = reason_to_end(capture, now);
		if (capture->ending)
			tb_trace_stop(capture->cli->trace);
	}
	return capture->failure ? TB_STOP : TB_CONTINUE;
}

/* A size limit covers the part of the index that is still to be written. */
static bool reaches_size(const struct record_loop *capture, uint64_t bytes)
{
	if (capture->is_indexed)
		bytes += indexing_bytes_to_come(&capture->indexing, bytes);
	return bytes >= capture->plan->size;
}

static enum tb_next added(struct record_loop *capture, bool written)
{
	const struct recorder_totals *totals = capture->totals;

	if (!written)
		return TB_STOP;

	/* A segment is of whole blocks. */
	if (capture->rows_to_flush && !--capture->rows_to_flush) {
		capture->rows_to_flush = capture->plan->index_rows;
		if (!recorder_flush(capture->recorder))
			return TB_STOP;
	}

	/* The waiting rows' compressed size is known only once they are written. */
	if (capture->plan->size && reaches_size(capture, totals->bytes + totals->waiting_bytes) &&
	    (!recorder_flush(capture->recorder) || reaches_size(capture, totals->bytes))) {
		capture->ending = "the size was reached";
		return TB_STOP;
	}
	return --capture->until_look ? TB_CONTINUE : look_around(capture);
}

static enum tb_next take_hidden(struct record_loop *capture, struct tb_record record)
{
	struct record_copy *copy = capture->plan->copy;

	if (copy && copy->keeps_hidden && !copy->keeps_hidden(copy, &record))
		return TB_CONTINUE;
	return added(capture, recorder_add(capture->recorder, &record));
}

static enum tb_next take_record(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct record_loop *capture = user;

	if (record->flags & TB_RECORD_HIDDEN)
		return take_hidden(capture, *record);
	return added(capture, recorder_add(capture->recorder, record));
}

static enum tb_next take_gap(void *user, const struct tb_gap *gap)
{
	struct record_loop *capture = user;

	return added(capture, recorder_add_gap(capture->recorder, gap));
}

static const char *ending(const struct record_loop *capture)
{
	const char *sources = meta_property(trace_meta(capture->cli->trace), "ended");

	if (capture->ending)
		return capture->ending;
	if (cli_interrupted())
		return "interrupted";
	return sources ? sources : SOURCE_ENDED;
}

/* A ring counts its loss in slots, of which an event takes one or more. */
static void summarise(const struct record_loop *capture)
{
	const struct recorder_totals *totals = capture->totals;
	char cleared[2 * UNIT_TEXT_BYTES] = "";

	if (totals->cleared)
		snprintf(cleared, sizeof(cleared), "%" PRIu64 " cleared, ", totals->cleared);
	cli_note("%s: %" PRIu64 " events; slots: %" PRIu64 " saved, %s%s lost, %s in %s (%s); %s",
		 capture->path, totals->events, recorder_slots_saved(capture->recorder), cleared,
		 loss_text(capture).text, size_text(totals->bytes).text,
		 duration_text(monotonic_ns() - capture->start_ns).text, capture->sink->name,
		 ending(capture));
	if (totals->hidden)
		cli_note("%s keeps %" PRIu64 " hidden %s, which `tbuf unhide` brings back",
			 capture->path, totals->hidden, totals->hidden == 1 ? "entry" : "entries");
}

static int start(struct record_loop *capture)
{
	struct cli *cli = capture->cli;
	struct meta *meta = trace_meta(cli->trace);
	const struct record_copy *copy = capture->plan->copy;
	bool own_file = !copy && cli->out->temporary;

	capture->placed = copy;
	capture->fd = file_duplicate(copy ? copy->fd : cli->out->fd);
	if (capture->fd < 0)
		return error_errno(&cli->error, "%s: cannot write", capture->path);

	/* The indexer reads the file, and the index's offsets count from its start. */
	capture->is_indexed = !capture->plan->without_index &&
			      file_info(capture->fd).kind == FILE_PLAIN && !file_size(capture->fd);
	file_announce_recorder(capture->fd);
	if (own_file && !capture->plan->plain_writes)
		capture->sink = async_sink_new(capture->fd, BLOCK_MAX_WORDS);
	if (!capture->sink)
		capture->sink = plain_sink_new(capture->fd);
	if (!capture->sink)
		return error_memory(&cli->error);

	if (!meta_property(meta, "recorded_from"))
		meta_add_property(meta, "recorded_from=%s", meta->form);
	return recorder_new(meta, capture->sink, capture->path, capture->plan->compress,
			    &capture->recorder, &cli->error);
}

static int process(struct record_loop *capture)
{
	struct tb_consumer consumer = {
		.user = capture, .event = take_record, .gap = take_gap, .idle = look_around
	};
	const struct record_plan *plan = capture->plan;
	struct cli *cli = capture->cli;
	int status;

	capture->totals = recorder_totals(capture->recorder);
	capture->until_look = 1;
	capture->rows_to_flush = plan->index_rows;
	capture->indexing = (struct indexing){ capture->fd, plan->index_rows, plan->live,
					       .writer = { .recorder = capture->recorder } };
	capture->start_ns = capture->shown_ns = capture->flushed_ns = monotonic_ns();

	/* A live source has a line of its own, and whoever reads our output may print meanwhile. */
	capture->shows_progress = plan->live && !plan->copy && file_is_terminal(STANDARD_ERROR);
	if (capture->shows_progress || (!plan->copy && !cli->out->path))
		progress_bar_stop();

	/* An older file stays until there is something to take its place. */
	if (plan->live && !capture->placed && cli->out->temporary &&
	    !path_info(cli->out->path).kind)
		put_in_place(capture);
	status =
		capture->failure ? capture->failure : trace_tap(cli->trace, &consumer, &cli->error);

	if (capture->ended_early) {
		meta_warn(trace_meta(cli->trace),
			  "%s left processes running; what they trace from now on is not recorded, "
			  "so the trace ends in a gap",
			  plan->program->child.name);
		recorder_add_unknown_loss(capture->recorder);
	}
	return status;
}

static int close_recording(struct record_loop *capture, struct tb_error *error)
{
	/* After a fast writer, the indexer has a long way to go. */
	if (capture->shows_progress)
		progress_bar_start();
	if (capture->is_indexed && indexing_is_due(&capture->indexing) &&
	    recorder_drain(capture->recorder) && !indexing_finish(&capture->indexing) &&
	    !capture->plan->copy && recorder_drain(capture->recorder))
		cli_note("%s is whole, but its index is not, so some windows will be slow; "
			 "converting it makes another",
			 capture->path);
	return recorder_finish(capture->recorder, error);
}

/* What was received is kept, and the first error is the one that is reported. */
static int finish(struct record_loop *capture, int status)
{
	struct tb_error *error = &capture->cli->error;
	bool kept = capture->plan->live && (capture->placed || capture->totals->events);
	struct tb_error trouble = *error;
	int written = close_recording(capture, &trouble);
	bool reader_left = written == TB_E_SYSTEM && errno == EPIPE;

	if (capture->shows_progress)
		fputs(CLEAR_LINE, stderr);
	if (reader_left)
		return status;

	if (!status && !written && !capture->placed)
		put_in_place(capture);
	else if (kept && !capture->placed)
		writer_commit(capture->cli->out, NULL);

	if (written && !status)
		return error_set(error, written, "%s%s", trouble.message,
				 kept ? "; the blocks before that are kept" : "");
	if (status && kept && !written)
		capture->ending = "the source failed";
	if (capture->plan->copy) {
		capture->plan->copy->events = capture->totals->events;
		capture->plan->copy->ending = ending(capture);
	} else if (!written && !capture->failure && (!status || kept)) {
		summarise(capture);
	}
	return status ? status : capture->failure;
}

int capture(struct cli *cli, const struct record_plan *plan)
{
	struct record_loop capture = { .cli = cli, .plan = plan, .fd = -1 };
	int status;

	capture.path = plan->copy	? "a temporary file (TMPDIR moves it)"
		       : cli->out->path ? cli->output_path
					: "standard output";
	status = start(&capture);
	if (!status && cli->program && !plan->program->child.name)
		status = child_start(&plan->program->child, cli->program, !cli->out->path,
				     plan->program->folder, &cli->error);
	if (!status)
		status = finish(&capture, process(&capture));

	indexing_free(&capture.indexing);
	recorder_free(capture.recorder);
	if (capture.sink)
		capture.sink->close(capture.sink);
	/*
	 * Some file systems report a full disk only now. A conversion has checked for that already.
	 */
	if (capture.fd >= 0 && !file_close(capture.fd) && plan->live && !status)
		status = error_errno(&cli->error, "cannot write %s", capture.path);
	return status;
}
