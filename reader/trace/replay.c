/* Keeping the first pass for the second. */
#include "reader/trace/replay.h"

#include <stdlib.h>
#include <string.h>

#include "reader/os/scratch.h"
#include "reader/source/recording/recorder.h"
#include "reader/source/recording/recording.h"

struct replay {
	int fd;
	uint32_t flags; /* TB_OPEN_* */
	const char *path;
	struct sink *sink;
	struct recorder *recorder;
	uint64_t items; /* entries and gaps; a recording may grow, or the pass be stopped */
};

static enum tb_next keep_entry(void *user, const void *record)
{
	struct replay *replay = user;

	replay->items++;
	return !replay->recorder || recorder_add(replay->recorder, record) ? TB_CONTINUE : TB_STOP;
}

static enum tb_next keep_gap(void *user, const struct tb_gap *gap)
{
	struct replay *replay = user;

	replay->items++;
	return !replay->recorder || recorder_add_gap(replay->recorder, gap) ? TB_CONTINUE : TB_STOP;
}

static int start_copy(struct replay *replay, struct meta *meta, struct tb_error *error)
{
	replay->path = "the temporary file for the second pass (TMPDIR moves it)";
	replay->fd = scratch_open(error);
	if (replay->fd < 0)
		return replay->fd;

	replay->sink = plain_sink_new(replay->fd);
	if (!replay->sink)
		return error_memory(error);
	return recorder_new(meta, replay->sink, replay->path, false, &replay->recorder, error);
}

static int share_file(struct replay *replay, const struct source_request *request,
		      struct tb_error *error)
{
	replay->path = request->meta->path;
	replay->flags = request->flags & ~TB_OPEN_FOLLOW;
	replay->fd = file_duplicate(input_fd(request->input));
	return replay->fd < 0 ? error_errno(error, "%s", replay->path) : TB_OK;
}

int replay_new(const struct source_request *request, struct consumers *consumers,
	       struct replay **made, struct tb_error *error)
{
	struct replay *replay = calloc(1, sizeof(*replay));
	struct tb_consumer keeper = { .user = replay, .event = keep_entry, .gap = keep_gap };
	int status;

	if (!replay)
		return error_memory(error);

	if (!strcmp(request->meta->form, RECORDING_FORM) && input_fd(request->input) >= 0 &&
	    !meta_sets_clock(request->meta))
		status = share_file(replay, request, error);
	else
		status = start_copy(replay, request->meta, error);
	if (!status && !consumers_add(consumers, TB_STREAM_ENTRIES, &keeper))
		status = error_memory(error);
	if (status) {
		replay_free(replay);
		return status;
	}

	*made = replay;
	return TB_OK;
}

int replay_finish(struct replay *replay, struct tb_error *error)
{
	return replay->recorder ? recorder_finish(replay->recorder, error) : TB_OK;
}

int replay_run(struct replay *replay, struct pass_plan plan, struct tb_error *error)
{
	/* A meta of its own, so that the trace's names stay the final ones. */
	struct meta meta;
	struct source_request request = { .meta = &meta, .flags = replay->flags };
	int status = meta_init(&meta, replay->path, NULL) ? TB_OK : error_memory(error);

	if (!status)
		status = input_adopt(&meta, &replay->fd, &request.input, error);
	if (!status)
		status = recording_source.open(&request, &plan.source, error);
	if (!status) {
		plan.meta = &meta;
		plan.limited = true;
		plan.items = replay->items;
		status = pass_run(&plan, error);
		plan.source->close(plan.source);
	}

	input_close(request.input);
	meta_free(&meta);
	return status;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	recorder_free(replay->recorder);
	if (replay->sink)
		replay->sink->close(replay->sink);
	if (replay->fd >= 0)
		file_close(replay->fd);
	free(replay);
}
