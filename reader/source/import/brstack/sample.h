/* One line of `perf script` with the field brstack. */
#ifndef READER_SOURCE_IMPORT_BRSTACK_SAMPLE_H
#define READER_SOURCE_IMPORT_BRSTACK_SAMPLE_H

#include "reader/event/branch.h"
#include "reader/source/pattern.h"

/* What the line does not show is TB_UNKNOWN. */
struct perf_sample {
	struct field comm; /* in the line */
	uint64_t thread;
	uint64_t cpu;
	uint64_t time_ns;
	uint64_t ip;
	uint32_t count;
	struct tb_branch branches[RECORD_MAX_BRANCHES];
	struct field build_ids[RECORD_MAX_BRANCHES][2]; /* of from and to; empty if none */
};

enum sample_result {
	SAMPLE_WHOLE,
	SAMPLE_NONE,	/* no branch stack */
	SAMPLE_DAMAGED, /* only the first `count` branches could be read */
};

enum sample_result sample_parse(const char *line, struct perf_sample *sample);

#endif
