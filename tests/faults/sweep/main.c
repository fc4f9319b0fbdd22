/*
 * Takes the place of a program's main(), and runs that once cleanly and then once for each fault.
 *
 *   PROGRAM KIND [OPTION...] -- ARGUMENT...     KIND: memory, disk, quota, cut or scribble
 *
 *   -n RUNS     only a sample, as below              -f FILE   the victim
 *   -i FILE     standard input, through a pipe       -c NAPS   Ctrl-C after so many
 *   -t KEYS     for the browser                      -l        spare the libraries' allocations
 *   -v COMMAND  shows the results                    -k        a failure may keep part of its work
 *   -r          every line of output must be true    -w        scribble on single words
 *
 * A sample is so many faults, evenly spread, and one on each path of calls that no sweep in this
 * folder has met before.
 *
 * It ends with "N runs, N struck, N failed, N wrong". It fails if any was wrong, or
 * if none failed; a victim may have been read already, so there one that struck will do.
 */
#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tbuf/format.h>
#include <unistd.h>

#include "run.h"

#define MOST_SHOWN 6
#define PAGE_BYTES 4096u
#define QUOTAS 64u
#define KNOWN_PATHS "paths"

static const char *const kinds[FAULT_KINDS] = { "memory", "disk", "quota", "cut", "scribble" };

/* How many faults are tried at each moment. */
static const uint64_t forms[FAULT_KINDS] = { 2, 2, 1, 4, 3 };

struct score {
	uint64_t runs;
	uint64_t struck;
	uint64_t failed;
	uint64_t wrong;
};

/* The same in every run of the tests. */
static uint64_t scatter(uint64_t index)
{
	return (index + 1) * 0x9e3779b97f4a7c15ull >> 24;
}

/* To nothing; at a page, where a mapping faults; at a line, where text looks whole; anywhere. */
static uint64_t place_cut(struct bytes victim, uint64_t form, uint64_t chance)
{
	uint64_t at = chance % victim.size;
	const char *line_end = memrchr(victim.start, '\n', at);
	const uint64_t places[] = { 0, at - at % PAGE_BYTES,
				    line_end ? (uint64_t)(line_end + 1 - victim.start) : at, at };

	return places[form];
}

/* A word of the header, or of the counts at the start of a ring. */
static uint64_t place_word(struct bytes victim, uint64_t chance)
{
	const struct tb_header *header = (const struct tb_header *)victim.start;
	uint64_t ring =
		header->ring_offset + chance / 8 % header->cpus * TB_RING_BYTES(header->slots);
	const uint64_t counts[] = { 0, 4, offsetof(struct tb_ring, dropped),
				    offsetof(struct tb_ring, floor) };

	return chance % 8 < 4 ? ring + counts[chance % 4] : chance / 8 % sizeof(*header) / 4 * 4;
}

static struct fault plan(const struct sweep *sweep, enum fault_kind kind,
			 const struct outcome *clean, uint64_t index)
{
	struct fault fault = { .kind = kind, .moment = 1 + index / forms[kind], .seed = index };
	uint64_t largest = clean->tally.largest_file;

	if (largest < clean->output.size)
		largest = clean->output.size;

	if (kind == FAULT_QUOTA) {
		fault.offset = (largest - 1) * index / (QUOTAS - 1);
	} else if (kind == FAULT_CUT) {
		fault.offset = place_cut(sweep->victim, index % forms[kind], scatter(index));
	} else if (kind == FAULT_SCRIBBLE) {
		fault.offset = sweep->is_subtle ? place_word(sweep->victim, scatter(index)) : 0;
		fault.length = sweep->is_subtle ? sizeof(uint32_t) : sizeof(struct tb_header);
	} else {
		fault.lasting = index % forms[kind];
	}
	return fault;
}

static void try(const struct sweep *sweep, enum fault_kind kind, uint64_t index,
		const struct outcome *clean, struct score *score)
{
	struct fault fault = plan(sweep, kind, clean, index);
	struct outcome outcome = run(sweep, &fault);
	const char *wrong = verdict(sweep, kind, clean, &outcome);

	score->runs++;
	score->struck += outcome.tally.struck;
	score->failed += outcome.status != clean->status;
	if (wrong && ++score->wrong <= MOST_SHOWN)
		printf("%s at moment %" PRIu64 "%s, offset %" PRIu64 ": %s (status %#x)\n%s",
		       kinds[kind], fault.moment, fault.lasting ? " and on" : "", fault.offset,
		       wrong, outcome.status, outcome.messages.start);
	outcome_free(&outcome);
}

/* Whether an earlier sweep in this folder has met that path with this kind. From now on one has. */
static bool is_known(enum fault_kind kind, uint64_t path)
{
	char name[64];

	snprintf(name, sizeof(name), KNOWN_PATHS "/%s-%" PRIx64, kinds[kind], path);
	mkdir(KNOWN_PATHS, S_IRWXU);
	return mkdir(name, S_IRWXU);
}

static void try_new_sites(const struct sweep *sweep, enum fault_kind kind,
			  const struct outcome *clean, struct score *score)
{
	for (unsigned int i = 0; i < clean->tally.site_count; i++) {
		const struct site *site = &clean->tally.sites[i];

		if (!is_known(kind, site->path))
			try(sweep, kind, (site->moment - 1) * forms[kind], clean, score);
	}
}

static bool sweep_all(const struct sweep *sweep, enum fault_kind kind, uint64_t most_runs)
{
	static struct outcome clean; /* where a child's leak check finds it */
	struct score score = { 0 };
	uint64_t faults;
	uint64_t runs;

	clean = run(sweep, &(struct fault){ .kind = kind });
	if (!WIFEXITED(clean.status) || WEXITSTATUS(clean.status) == STATUS_TROUBLE ||
	    WEXITSTATUS(clean.status) > STATUS_INCONCLUSIVE) {
		printf("the clean run ended with status %#x: %s", clean.status,
		       clean.messages.start);
		return false;
	}

	faults = kind == FAULT_QUOTA ? QUOTAS : clean.tally.moments * forms[kind];
	runs = faults < most_runs ? faults : most_runs;
	for (uint64_t i = 0; i < runs; i++) {
		uint64_t first = faults * i / runs;
		uint64_t span = faults * (i + 1) / runs - first;

		try(sweep, kind, first + (span > 1 ? scatter(i) % span : 0), &clean, &score);
	}
	if (runs < faults)
		try_new_sites(sweep, kind, &clean, &score);

	printf("%" PRIu64 " runs, %" PRIu64 " struck, %" PRIu64 " failed, %" PRIu64 " wrong\n",
	       score.runs, score.struck, score.failed, score.wrong);
	return (kind < FAULT_CUT ? score.failed : score.struck) && !score.wrong;
}

static bool read_options(int count, char **words, struct sweep *sweep, uint64_t *most_runs)
{
	for (int option; (option = getopt(count, words, "+n:f:i:c:t:v:lkrw")) != -1;) {
		if (option == '?')
			return false;
		if (option == 'n')
			*most_runs = strtoull(optarg, NULL, 10);
		if (option == 'f')
			sweep->stage.victim = optarg;
		if (option == 'i')
			sweep->piped = optarg;
		if (option == 'c')
			sweep->stage.last_nap = (unsigned int)strtoul(optarg, NULL, 10);
		if (option == 't')
			sweep->stage.keys = optarg;
		if (option == 'v')
			sweep->viewer = optarg;
		sweep->stage.spares_libraries |= option == 'l';
		sweep->keeps_part |= option == 'k';
		sweep->rows_are_facts |= option == 'r';
		sweep->is_subtle |= option == 'w';
	}

	/* "--" stands for the program's name. */
	sweep->arguments = words + optind - 1;
	return !strcmp(sweep->arguments[0], "--");
}

int __wrap_main(int count, char **words)
{
	static struct sweep sweep;
	enum fault_kind kind = 0;
	uint64_t most_runs = UINT64_MAX;

	while (count > 1 && kind < FAULT_KINDS && strcmp(words[1], kinds[kind]))
		kind++;
	if (count < 2 || kind == FAULT_KINDS ||
	    !read_options(count - 1, words + 1, &sweep, &most_runs)) {
		fputs("usage: PROGRAM KIND [OPTION...] -- ARGUMENT...\n", stderr);
		return 2;
	}

	backtrace(&(void *){ NULL }, 1); /* its first call allocates */
	mkdir(RESULTS, S_IRWXU);
	setenv("TMPDIR", RESULTS, 1);
	sweep.results = folder_pack(RESULTS);
	sweep.victim = bytes_load(sweep.stage.victim ? sweep.stage.victim : "/dev/null");
	return !sweep_all(&sweep, kind, most_runs);
}
