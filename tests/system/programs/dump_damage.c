/*
 * Damages a dump again and again, and reads it each time. Every outcome must be a refusal with a
 * message, or entries that the whole dump has too, with a warning or a gap if some are missing.
 *
 *   dump_damage FILE TRIALS    that many seeded cuts, and as many changed and dropped bytes;
 *                              with 0, a cut at every byte
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "reader/base/map.h"
#include "reader/os/scratch.h"
#include "unit.h"

#define MAX_BYTES (1u << 22)
#define DAMAGED "damaged"

struct outcome {
	bool learning;
	size_t entries;
	size_t made_up;
	uint64_t gaps; /* and the slots in them */
	bool warned;
};

static char bytes[MAX_BYTES];
static size_t size;
static struct map whole_entries;
static struct outcome whole;
static size_t partial, refused;

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct outcome *outcome = user;
	uint64_t key = map_mix(map_mix(record->cpu, record->ip), record->ctx);

	if (record->flags & TB_RECORD_IMPLIED)
		return TB_CONTINUE;
	key = map_mix(map_mix(key, record->kind), (uint32_t)record->tsc);
	for (uint32_t i = 0; i < record->word_count; i++)
		key = map_mix(key, record->words[i]);

	outcome->entries++;
	if (outcome->learning)
		map_put(&whole_entries, key, outcome);
	outcome->made_up += !map_get(&whole_entries, key);
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	((struct outcome *)user)->gaps += 1 + (gap->count == TB_UNKNOWN ? 0 : gap->count);
	return TB_CONTINUE;
}

static int read_trace(const char *path, struct outcome *outcome, struct tb_error *error)
{
	const struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = outcome, .event = on_entry, .gap = on_gap
	};
	struct tb_trace *trace;
	int status = tb_trace_open(path, NULL, &trace, error);

	if (status)
		return status;
	status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
	if (!status)
		status = tb_trace_process(trace, error);
	outcome->warned = tb_trace_warning(trace, 0);
	tb_trace_close(trace);
	return status;
}

/* Reads the dump with its bytes from `start` to `end` left out. */
static void try_without(size_t start, size_t end, const char *damage)
{
	int fd = open(DAMAGED, O_WRONLY | O_CREAT, 0600);
	struct outcome outcome = { 0 };
	struct tb_error error = { 0 };
	const char *fault = NULL;
	int status;

	if (!write_at(fd, bytes, start, 0) || !write_at(fd, bytes + end, size - end, start) ||
	    ftruncate(fd, (off_t)(size - (end - start))) || close(fd))
		exit(2);

	status = read_trace(DAMAGED, &outcome, &error);
	if (outcome.made_up)
		fault = "an entry was made up";
	else if (status && (status == TB_E_MEMORY || status == TB_E_SYSTEM || !*error.message))
		fault = "the refusal is not about the input";
	else if (!status && outcome.entries < whole.entries && !outcome.warned &&
		 outcome.gaps == whole.gaps)
		fault = "entries went missing without a word";
	if (fault) {
		fprintf(stderr, "%s at byte %zu: %s. %s\n", damage, start, fault, error.message);
		exit(1);
	}

	refused += !!status;
	partial += !status && outcome.entries && outcome.entries < whole.entries;
}

static void try_at_random(uint64_t *seed)
{
	static const char strays[] = "0f7 :*\n?";
	size_t at = random_below(seed, size);
	char byte = bytes[at];

	try_without(at, size, "cut");
	try_without(at, at + 1, "a byte dropped");
	bytes[at] = strays[random_below(seed, sizeof(strays))];
	try_without(at, at, "a byte changed");
	bytes[at] = byte;
}

int main(int argc, char **argv)
{
	FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
	long trials = file ? strtol(argv[2], NULL, 0) : 0;
	uint64_t seed = 1;

	if (!file)
		return 2;
	size = fread(bytes, 1, sizeof(bytes), file);
	fclose(file);
	whole.learning = true;
	if (!size || size == sizeof(bytes) || read_trace(argv[1], &whole, NULL) || !whole.entries)
		return 2;

	for (long i = 0; i < trials; i++)
		try_at_random(&seed);
	for (size_t at = 0; !trials && at < size; at++)
		try_without(at, size, "cut");

	printf("partial %zu\nrefused %zu\n", partial, refused);
	map_free(&whole_entries, NULL);
	return 0;
}
