/*
 * Choosing the answers that a report stores. Each is compressed and in base64, so that no text from
 * a trace stands in the document as it is.
 */
#include "reader/web/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

#include "reader/base/must.h"
#include "reader/base/progress.h"
#include "reader/base/units.h"
#include "reader/os/file.h"
#include "reader/sched/slices.h"
#include "reader/table/escape.h"
#include "reader/web/document.h"

#define MOST_REPORT_BYTES 19000000u
#define MOST_FINDINGS 20u /* that get their surroundings */
#define LEAST_MARGIN_NS (2 * NS_PER_MS)
#define MOST_CHOICES 5u
#define ID_BYTES 21u
#define MOST_ROWS "20000"
#define MOST_ROWS_NEARBY "5000"

#define OPTIONS(...) ((const struct question_option[]){ __VA_ARGS__, { 0 } })
#define NO_OPTIONS ((const struct question_option[]){ { 0 } })

struct report {
	struct writer *out;
	const struct page_subject *subject;
	const struct report_source *source;
	bool detailed;
	int status;
	struct tb_error *error;
	uint64_t answers;
};

/* Ended by a zero, which `size` does not count. */
struct answer_bytes {
	char *bytes;
	size_t size;
};

#ifdef HAVE_ZLIB
int report_check(struct tb_error *error)
{
	(void)error;
	return TB_OK;
}

static struct answer_bytes compressed(struct answer_bytes plain)
{
	uLongf size = compressBound(plain.size);
	char *bytes = must(malloc(size));

	must(compress((Bytef *)bytes, &size, (const Bytef *)plain.bytes, plain.size) == Z_OK);
	return (struct answer_bytes){ bytes, size };
}
#else
int report_check(struct tb_error *error)
{
	return error_set(error, TB_E_UNSUPPORTED,
			 "this tbuf was built without zlib; install zlib1g-dev and rebuild it");
}

static struct answer_bytes compressed(struct answer_bytes plain __attribute__((unused)))
{
	return (struct answer_bytes){ 0 };
}
#endif

static void write_base64(struct writer *out, struct answer_bytes data)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned int bits = 0;
	uint32_t held = 0;

	for (size_t i = 0; i < data.size; i++) {
		held = held << 8 | (uint8_t)data.bytes[i];
		for (bits += 8; bits >= 6; bits -= 6)
			writer_char(out, digits[held >> (bits - 6) & 0x3f]);
	}
	if (bits)
		writer_char(out, digits[held << (6 - bits) & 0x3f]);
}

/* Takes the descriptor over, or notes the failure that it stands for. */
static struct answer_bytes read_answer(struct report *report, int fd)
{
	struct answer_bytes answer = { .size = fd < 0 ? 0 : (size_t)file_size(fd) };

	answer.bytes = must(calloc(answer.size + 1, 1));
	if (fd < 0)
		report->status = fd;
	else if (!read_at(fd, answer.bytes, answer.size, 0))
		report->status = error_errno(report->error, "cannot read a temporary file");
	if (fd >= 0)
		file_close(fd);
	return answer;
}

static struct answer_bytes ask(struct report *report, const char *command,
			       const struct question_option *options)
{
	struct answer_bytes answer =
		read_answer(report, report->status ? report->status
						   : question_ask(report->subject, command, options,
								  -1, report->error));
	const char *ending = memchr(answer.bytes, '\f', answer.size);

	progress_report(PROGRESS_ANALYSING, ++report->answers, 0);
	if (ending && strtol(ending + 1, NULL, 10) > 3)
		report->status =
			error_set(report->error, TB_E_SYSTEM, "`tbuf %s` ended with status %ld",
				  command, strtol(ending + 1, NULL, 10));
	return answer;
}

/* Frees the answer. The page tells of one that there was no room for. */
static void write_answer(struct report *report, const char *command,
			 const struct question_option *options, struct answer_bytes answer)
{
	struct answer_bytes packed = compressed(answer);
	bool fits = report->detailed ||
		    writer_offset(report->out) + packed.size / 3 * 4 < MOST_REPORT_BYTES;

	writer_printf(report->out,
		      "<script type=\"text/plain\" data-command=\"%s\" data-options=\"", command);
	for (; options->name; options++)
		writer_printf(report->out, "%s=%s&amp;", options->name, options->value);
	writer_text(report->out, "\">");
	if (fits)
		write_base64(report->out, packed);
	writer_text(report->out, "</script>\n");

	free(packed.bytes);
	free(answer.bytes);
}

/* The options are our own text, and need no escaping. */
static void store(struct report *report, const char *command, const struct question_option *options)
{
	write_answer(report, command, options, ask(report, command, options));
}

static void store_state(struct report *report)
{
	struct writer *out;
	int fd = writer_open_scratch(&out, report->error);

	if (!fd) {
		writer_char(out, '{');
		subject_write(out, report->subject);
		writer_printf(out,
			      "\"following\":false,\"size\":0,\"saved\":true,\"hidden\":%" PRIu64
			      ",\"partial\":%s,\"ended\":",
			      report->source->hidden, report->detailed ? "false" : "true");
		write_json_string(out, report->source->ending);
		writer_char(out, '}');
		fd = writer_end_scratch(out, TB_OK, report->error);
	}
	write_answer(report, "state", NO_OPTIONS, read_answer(report, fd));
}

static bool has_row_for_each_event(const char *table)
{
	return !strcmp(table, "list") || !strcmp(table, "switches") || !strcmp(table, "ready");
}

/* A text's quotes are escaped, so a key is found only where it is one. */
static uint64_t number_in(const char *row, const char *end, const char *key)
{
	const char *at = memmem(row, (size_t)(end - row), key, strlen(key));

	return at && at[strlen(key)] != 'n' ? strtoull(at + strlen(key), NULL, 10) : TB_UNKNOWN;
}

/* The end of an answer's row, or NULL after the last. */
static const char *end_of_row(const char *row)
{
	return *row == '\f' ? NULL : strchr(row, '\n');
}

bool report_count(const struct page_subject *subject, struct report_source *source)
{
	struct report report = { .subject = subject, .error = &(struct tb_error){ 0 } };
	struct answer_bytes facts = ask(&report, "info", NO_OPTIONS);

	source->events = number_in(facts.bytes, facts.bytes + facts.size, ",\"events\":");
	source->hidden = number_in(facts.bytes, facts.bytes + facts.size, ",\"hidden\":");
	free(facts.bytes);
	return !report.status && source->events != TB_UNKNOWN && source->hidden != TB_UNKNOWN;
}

/* Where the table's name is in the list, or else is to go. */
static size_t withheld_place(const struct report_source *source, const char *table)
{
	size_t i = 0;

	while (i + 1 < MOST_WITHHELD_TABLES && source->withheld[i] &&
	       strcmp(source->withheld[i], table) != 0)
		i++;
	return i;
}

void report_withhold_cases(struct report_source *source, const char *table)
{
	source->withheld[withheld_place(source, table)] = table;
}

static bool has_cases(const struct report *report, const struct page_table *table)
{
	return table->has_each &&
	       !report->source->withheld[withheld_place(report->source, table->name)];
}

/* `group` is NULL for the default. */
static void store_table(struct report *report, const struct page_table *table, const char *group)
{
	const struct question_option by = { group ? "by" : NULL, group };

	if (!has_row_for_each_event(table->name))
		store(report, table->name,
		      report->detailed ? OPTIONS(by) : OPTIONS({ "limit", MOST_ROWS }, by));
	if (table->has_histogram)
		store(report, table->name, OPTIONS({ "histogram", "" }, by));
	if (group && has_cases(report, table) && report->detailed)
		store(report, table->name, OPTIONS({ "each", "" }, by));
}

static void store_tables(struct report *report)
{
	for (const struct page_table *table = report->subject->tables; table->name; table++) {
		store_table(report, table, NULL);
		for (size_t i = 1; i < MOST_GROUPS && table->groups[i]; i++)
			store_table(report, table, table->groups[i]);
	}
	store(report, "profile", OPTIONS({ "tree", "" }));
}

/* The options that choose some of the trace. */
struct choice {
	struct question_option list[MOST_CHOICES + 1];
	size_t count;
};

static struct choice with_option(struct choice choice, const char *name, const char *value)
{
	choice.list[choice.count++] = (struct question_option){ name, value };
	return choice;
}

static void store_causes(struct report *report, struct choice choice)
{
	store(report, "explain", choice.list);
	store(report, "explain", with_option(choice, "of", "all").list);
}

static void store_rows(struct report *report, struct choice choice)
{
	for (const struct page_table *table = report->subject->tables; table->name; table++) {
		if (has_cases(report, table))
			store(report, table->name, with_option(choice, "each", "").list);
		else if (has_row_for_each_event(table->name))
			store(report, table->name, choice.list);
	}
}

static void store_everything(struct report *report)
{
	store(report, "lanes", OPTIONS({ "exact", "" }));
	store_causes(report, (struct choice){ 0 });
	store_rows(report, (struct choice){ 0 });
}

/* The id that a finding's command gives to --thread; false if it has none. */
static bool find_thread(const char *row, const char *end, char id[static ID_BYTES])
{
	static const char key[] = ",\"command\":";
	static const char option[] = " --thread ";
	const char *at = memmem(row, (size_t)(end - row), key, strlen(key));

	at = at ? memmem(at, (size_t)(end - at), option, strlen(option)) : NULL;
	return at && sscanf(at + strlen(option), "%20[0-9a-fx]", id) == 1;
}

/* On a busy system, other threads' cases may use up the rows before those of `thread` come. */
static void store_window(struct report *report, uint64_t from_ns, uint64_t until_ns,
			 const char *thread)
{
	uint64_t margin_ns = later(LEAST_MARGIN_NS, until_ns - from_ns);
	char since[UNIT_TEXT_BYTES];
	char until[UNIT_TEXT_BYTES];
	struct choice choice = { { { "since", since }, { "until", until } }, 2 };

	snprintf(since, sizeof(since), "@%" PRIu64, from_ns - earlier(from_ns, margin_ns));
	snprintf(until, sizeof(until), "@%" PRIu64,
		 until_ns + earlier(UINT64_MAX - 1 - until_ns, margin_ns));
	store(report, "lanes", choice.list);

	choice = with_option(choice, "limit", MOST_ROWS_NEARBY);
	if (thread)
		store_causes(report, with_option(choice, "thread", thread));
	store_causes(report, choice);
	store_rows(report, choice);
}

static void store_surroundings(struct report *report, const char *findings)
{
	unsigned int count = 0;

	for (const char *end; count < MOST_FINDINGS && (end = end_of_row(findings));
	     findings = end + 1) {
		uint64_t from_ns = number_in(findings, end, ",\"time_ns\":");
		uint64_t until_ns = number_in(findings, end, ",\"until_ns\":");
		char thread[ID_BYTES];

		if (from_ns == TB_UNKNOWN)
			continue;
		store_window(report, from_ns,
			     until_ns == TB_UNKNOWN ? from_ns : later(from_ns, until_ns),
			     find_thread(findings, end, thread) ? thread : NULL);
		count++;
	}
}

int report_write(struct writer *out, const struct page_subject *subject,
		 const struct report_source *source, struct tb_error *error)
{
	struct report report = { .out = out,
				 .subject = subject,
				 .source = source,
				 .detailed = source->events <= REPORT_DETAILED_EVENTS,
				 .error = error };
	struct answer_bytes findings;
	char *rows;

	report.status = document_begin(out, false, error);
	store_state(&report);
	store(&report, "info", NO_OPTIONS);
	findings = ask(&report, "check", NO_OPTIONS);
	rows = must(strdup(findings.bytes));
	write_answer(&report, "check", NO_OPTIONS, findings);
	if (!report.detailed)
		store(&report, "lanes", NO_OPTIONS);
	store_tables(&report);

	if (report.detailed)
		store_everything(&report);
	else
		store_surroundings(&report, rows);
	free(rows);
	document_end(out);
	return report.status;
}
