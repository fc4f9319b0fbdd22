/* The text of `perf script` with branch stacks, as an ordered source. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/source/import/brstack/sample.h"
#include "reader/source/lines.h"
#include "reader/source/source.h"

#define LINES_PER_PULL 64

struct brstack {
	struct source source;
	struct meta *meta;
	struct lines *lines;
	struct map comms;    /* thread -> pooled text */
	struct map binaries; /* pooled build id -> its uint32_t number */
	uint64_t time_ns;
	uint64_t other_lines;
	struct perf_sample sample;
	uint64_t payload[RECORD_MAX_WORDS];
};

static bool has_branches(const struct line *line)
{
	struct perf_sample sample;

	return sample_parse(line->text, &sample) != SAMPLE_NONE && sample.count;
}

static void name_thread(struct brstack *brstack, const struct tb_record *record, struct feed *feed)
{
	const struct perf_sample *sample = &brstack->sample;
	const char *comm = meta_text(brstack->meta, sample->comm.text, sample->comm.length);

	if (map_get(&brstack->comms, sample->thread) == comm)
		return;
	brstack->meta->out_of_memory |= !map_put(&brstack->comms, sample->thread, (void *)comm);
	feed_thread_name(feed, record->cpu, record->time_ns, sample->thread, comm, strlen(comm));
}

/* 0 for an address with no build id. */
static uint32_t number_binary(struct brstack *brstack, const struct field *build_id)
{
	const char *text;
	uint32_t *number;

	if (!build_id->length)
		return 0;
	text = meta_text(brstack->meta, build_id->text, build_id->length);
	number = map_obtain(&brstack->binaries, (uintptr_t)text, sizeof(*number));
	brstack->meta->out_of_memory |= !number;
	if (number && !*number) {
		*number = (uint32_t)brstack->binaries.count;
		meta_add_property(brstack->meta, BINARY_PROPERTY "=%s", *number, text);
	}
	return number ? *number : 0;
}

static int number_binaries(struct brstack *brstack, struct tb_error *error)
{
	struct perf_sample *sample = &brstack->sample;

	for (uint32_t i = 0; i < sample->count; i++)
		sample->branches[i].flags |=
			number_binary(brstack, &sample->build_ids[i][0]) << BRANCH_FROM_SHIFT |
			number_binary(brstack, &sample->build_ids[i][1]) << BRANCH_TO_SHIFT;
	if (brstack->binaries.count <= BRANCH_MAX_BINARY)
		return TB_OK;
	return error_set(error, TB_E_INPUT,
			 "%s: has more build ids than the limit of %u; split the file",
			 brstack->meta->path, BRANCH_MAX_BINARY);
}

static void feed_sample(struct brstack *brstack, struct feed *feed)
{
	const struct perf_sample *sample = &brstack->sample;
	struct tb_record record = {
		.words = brstack->payload,
		.word_count = 1 + sample->count * TB_BRANCH_WORDS,
		.kind = TB_EV_BRANCHES,
		.flags = RECORD_IMPORTED,
		.slots = 1,
	};

	if (sample->time_ns == TB_UNKNOWN)
		record.flags |= TB_RECORD_NO_TIME;
	else
		brstack->time_ns = sample->time_ns;
	record.time_ns = brstack->time_ns;

	if (sample->cpu >= TB_MAX_CPUS)
		record.flags |= TB_RECORD_NO_CPU;
	else
		record.cpu = (uint32_t)sample->cpu;

	if (sample->thread == TB_UNKNOWN)
		record.flags |= TB_RECORD_NO_CTX;
	else
		record.ctx = sample->thread;
	if (sample->comm.length && sample->thread)
		name_thread(brstack, &record, feed);

	brstack->payload[0] = sample->ip == TB_UNKNOWN ? 0 : sample->ip;
	for (uint32_t i = 0; i < sample->count; i++)
		pack_branch(brstack->payload, i, &sample->branches[i]);
	feed_record(feed, &record);
}

static int take_line(struct brstack *brstack, const struct line *line, struct feed *feed,
		     struct tb_error *error)
{
	struct perf_sample *sample = &brstack->sample;
	char first = line->text[strspn(line->text, " \t")];
	enum sample_result result;
	int status;

	if (!first || first == '#')
		return TB_OK;

	result = sample_parse(line->text, sample);
	if (result == SAMPLE_NONE) {
		brstack->other_lines++;
		return TB_OK;
	}

	/* perf ends each branch with a space, so without one its last digits may be missing. */
	if (result == SAMPLE_WHOLE && line->text[line->length - 1] != ' ') {
		if (line->overlong)
			sample->branches[sample->count - 1].cycles = 0;
		else if (line->unended)
			meta_warn(brstack->meta,
				  "line %" PRIu64
				  " has no ending, so its last value may be cut short",
				  line->number);
	}
	if (result == SAMPLE_DAMAGED || line->overlong)
		meta_warn(brstack->meta,
			  "line %" PRIu64 ": the branch stack is damaged or too long; "
			  "using its first %u branches",
			  line->number, sample->count);

	status = number_binaries(brstack, error);
	if (!status && sample->count)
		feed_sample(brstack, feed);
	return status;
}

static int pull(struct source *source, struct feed *feed, uint32_t queue, struct tb_error *error)
{
	struct brstack *brstack = (struct brstack *)source;
	struct line line;
	int result = 1;

	(void)queue;
	for (int i = 0; i < LINES_PER_PULL && result > 0; i++) {
		result = lines_next(brstack->lines, &line, error);
		if (result > 0 && take_line(brstack, &line, feed, error))
			return TB_E_INPUT;
	}
	if (result)
		return result < 0 ? result : PULL_MORE;

	if (brstack->other_lines)
		meta_warn(brstack->meta, "lines with no branch stack are ignored: %" PRIu64,
			  brstack->other_lines);
	return PULL_END;
}

static void close_brstack(struct source *source)
{
	struct brstack *brstack = (struct brstack *)source;

	lines_close(brstack->lines);
	map_free(&brstack->comms, NULL);
	map_free(&brstack->binaries, free);
	free(brstack);
}

static int open_brstack(const struct source_request *request, struct source **source,
			struct tb_error *error)
{
	struct brstack *brstack = calloc(1, sizeof(*brstack));
	int status =
		brstack ? lines_open(request->input, &brstack->lines, error) : error_memory(error);

	if (status) {
		free(brstack);
		return status;
	}

	brstack->source = (struct source){ .pull = pull, .close = close_brstack, .ordered = true };
	brstack->meta = request->meta;
	request->meta->form = "perf script text with branch stacks";
	*source = &brstack->source;
	return TB_OK;
}

const struct source_type brstack_source = { .owns_line = has_branches, .open = open_brstack };
