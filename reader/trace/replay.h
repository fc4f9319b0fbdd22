/* The source of a second pass: the trace's file if that is a recording, or else a copy. */
#ifndef READER_TRACE_REPLAY_H
#define READER_TRACE_REPLAY_H

#include "reader/sched/pass.h"
#include "reader/source/source.h"

struct replay;

/* Before the first pass, to whose consumers it adds its own. `request` is the trace's. */
int replay_new(const struct source_request *request, struct consumers *consumers,
	       struct replay **replay, struct tb_error *error);

/* After it: the error, if keeping a copy failed and stopped the pass. */
int replay_finish(struct replay *replay, struct tb_error *error);

/* Gives just what the first pass gave. The plan's source and meta are not used. */
int replay_run(struct replay *replay, struct pass_plan plan, struct tb_error *error);

void replay_free(struct replay *replay);

#endif
