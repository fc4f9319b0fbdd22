/*
 * Parsing a line such as
 *
 *   comm pid/tid [cpu] 12.345678: period event:  ip symbol (dso) 0xFROM/0xTO/P/-/-/CYCLES ...
 *
 * in which any field in front of the branches may be left out.
 */
#include "reader/source/import/brstack/sample.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define IP_COLUMNS 16

/* Each of these steps `*at` past what it takes, and is false if that is not there. */

/* A letter may have either case. */
static bool take_char(const char **at, char c)
{
	if (**at != c && tolower((uint8_t) * *at) != tolower(c))
		return false;
	++*at;
	return true;
}

/* An address may have its binary's build id in front, as in "5e1f09c3:0x4006d5". */
static const char *skip_build_id(const char *at)
{
	size_t digits = hex_span(at);

	return at[digits] == ':' && hex_value(at[digits + 1]) != NOT_HEX ? at + digits + 1 : at;
}

/* "0x4006d5/", or with the field dso "0x4006d5(/bin/true)/". */
static bool take_address(const char **at, uint64_t *address, struct field *build_id)
{
	build_id->text = *at;
	*at = skip_build_id(*at);
	build_id->length = (size_t)(*at - build_id->text) - (*at > build_id->text);
	if (!take_char(at, '0') || !take_char(at, 'x') || !scan_digits(at, 16, address))
		return false;

	if (**at == '(') {
		const char *end = strstr(*at, ")/");

		if (!end)
			return false;
		*at = end + 1;
	}
	return take_char(at, '/');
}

static bool take_flags(const char **at, uint32_t *flags)
{
	*flags = take_char(at, 'P')   ? TB_BRANCH_PREDICTED
		 : take_char(at, 'M') ? TB_BRANCH_MISPREDICTED
				      : 0;
	if (!*flags && !take_char(at, '-'))
		return false;
	if (take_char(at, 'N'))
		*flags |= TB_BRANCH_NOT_TAKEN;

	/* In a transaction, and its abort. */
	return take_char(at, '/') && (take_char(at, 'X') || take_char(at, '-')) &&
	       take_char(at, '/') && (take_char(at, 'A') || take_char(at, '-')) &&
	       take_char(at, '/');
}

static bool take_branch(const char **at, struct tb_branch *branch, struct field build_ids[2])
{
	uint64_t cycles;

	if (!take_address(at, &branch->from, &build_ids[0]) ||
	    !take_address(at, &branch->to, &build_ids[1]) || !take_flags(at, &branch->flags) ||
	    !scan_decimal(at, &cycles) || cycles > UINT32_MAX)
		return false;

	branch->cycles = (uint32_t)cycles;
	if (**at == '/')
		*at += strcspn(*at, BLANKS);
	return !**at || isblank((uint8_t) * *at);
}

static const char *find_branches(const char *line)
{
	for (const char *start = line; *start; start += strcspn(start, BLANKS)) {
		const char *at = start += strspn(start, BLANKS);
		struct field build_id;
		uint64_t address;

		if (take_address(&at, &address, &build_id))
			return start;
	}
	return NULL;
}

/* The fields in front. Each test is of a whole word, from `at` to `end`. */

static bool is_cpu(const char *at, const char *end, uint64_t *cpu)
{
	return take_char(&at, '[') && scan_decimal(&at, cpu) && take_char(&at, ']') && at == end;
}

static bool is_time(const char *at, const char *end, uint64_t *time_ns)
{
	return scan_seconds(&at, time_ns) && take_char(&at, ':') && at == end;
}

static bool is_thread(const char *at, const char *end, uint64_t *thread)
{
	return scan_decimal(&at, thread) && (!take_char(&at, '/') || scan_decimal(&at, thread)) &&
	       at == end;
}

/* The word in front of the CPU or the time is the thread, and all before that is its name. */
static void take_task(const char *line, const char *word, const char *end,
		      struct perf_sample *sample)
{
	uint64_t thread;

	if (!word || !is_thread(word, end, &thread))
		return;

	sample->thread = thread;
	line = skip_blanks(line);
	while (word > line && isblank((uint8_t)word[-1]))
		word--;
	sample->comm = (struct field){ .text = line, .length = (size_t)(word - line) };
	if (sample->comm.length > LONGEST_COMM)
		comm_drop_prefix(&sample->comm, SIZE_MAX);
}

/* A period or a symbol may look like hex too, but only the IP is padded to its width. */
static bool is_ip(const char *from, const char *at, const char *end, bool alone, uint64_t *ip)
{
	at = skip_build_id(at);
	return (alone || end - from >= IP_COLUMNS) && scan_digits(&at, 16, ip) && at == end;
}

static void take_fields(const char *line, const char *branches, struct perf_sample *sample)
{
	const char *last = NULL;
	const char *last_end = line;
	const char *word = line + strspn(line, BLANKS);

	while (word < branches) {
		const char *end = word + strcspn(word, BLANKS);
		const char *next = end + strspn(end, BLANKS);
		bool first = sample->cpu == TB_UNKNOWN && sample->time_ns == TB_UNKNOWN;
		bool alone = next >= branches && (!last || last_end[-1] == ':');
		uint64_t value;

		if (is_cpu(word, end, &value))
			sample->cpu = value;
		else if (is_time(word, end, &value))
			sample->time_ns = value;
		else if (is_ip(last_end, word, end, alone, &value))
			sample->ip = value;

		if (first && (sample->cpu != TB_UNKNOWN || sample->time_ns != TB_UNKNOWN)) {
			sample->ip = TB_UNKNOWN;
			take_task(line, last, last_end, sample);
		}
		last = word;
		last_end = end;
		word = next;
	}
}

enum sample_result sample_parse(const char *line, struct perf_sample *sample)
{
	const char *at = find_branches(line);

	if (!at)
		return SAMPLE_NONE;

	sample->comm.length = 0;
	sample->thread = sample->cpu = sample->time_ns = sample->ip = TB_UNKNOWN;
	take_fields(line, at, sample);

	for (sample->count = 0; hex_prefix(skip_build_id(at)); at += strspn(at, BLANKS)) {
		if (sample->count == RECORD_MAX_BRANCHES ||
		    !take_branch(&at, &sample->branches[sample->count],
				 sample->build_ids[sample->count]))
			return SAMPLE_DAMAGED;
		sample->count++;
	}

	/* Other fields may follow, but not more branches. */
	return find_branches(at) ? SAMPLE_DAMAGED : SAMPLE_WHOLE;
}
