/* The source for Linux's ftrace text. */
#include <inttypes.h>
#include <stdlib.h>

#include "reader/source/import/ftrace/events.h"
#include "reader/source/import/ftrace/text.h"
#include "reader/source/source.h"

#define LINES_A_PULL 256

struct ftrace {
	struct source source;
	struct ftrace_text text;
	struct ftrace_survey survey;
	struct translator translator;
	size_t gaps_fed;
	uint64_t now_ns;
};

/* Feeds the gaps that are placed up to and including that position. */
static void feed_gaps(struct ftrace *ftrace, struct feed *feed, uint64_t line)
{
	for (; ftrace->gaps_fed < ftrace->survey.gaps.count; ftrace->gaps_fed++) {
		struct placed_gap *placed = &ftrace->survey.gaps.items[ftrace->gaps_fed];

		if (placed->after_line > line)
			break;
		placed->gap.time_ns = ftrace->now_ns;
		feed_gap(feed, &placed->gap);
	}
}

static void lose_event(struct ftrace *ftrace, struct feed *feed, const struct ftrace_line *event)
{
	const struct line *line = &ftrace->text.line;
	const struct tb_gap gap = {
		.time_ns = event->time_ns,
		.from_ns = event->time_ns,
		.until_ns = TB_UNKNOWN,
		.count = 1,
		.cpu = event->cpu,
		.cause = TB_GAP_TORN,
		.classes = TB_CLASS_ALL,
	};

	meta_warn(ftrace->translator.meta, "line %" PRIu64 " is %s, and its event counts as lost",
		  line->number,
		  line->overlong  ? "longer than the limit of 64 KiB"
		  : line->unended ? "cut short"
				  : "damaged");
	ftrace->survey.unread += ftrace_is_scheduler_event(event);
	feed_gap(feed, &gap);
}

/* Warnings about single lines are rate-limited, so the total comes at the end. */
static int end_of_trace(struct ftrace *ftrace)
{
	if (ftrace->survey.unread)
		meta_warn(ftrace->translator.meta,
			  "scheduler lines that were not understood, and count as lost: %" PRIu64,
			  ftrace->survey.unread);
	ftrace->survey.unread = 0;
	return PULL_END;
}

static void feed_event(struct ftrace *ftrace, struct feed *feed, struct ftrace_line *event)
{
	struct translator *translator = &ftrace->translator;
	const struct line *line = &ftrace->text.line;
	bool late = event->time_ns < ftrace->now_ns;

	if (late)
		meta_warn(translator->meta,
			  "line %" PRIu64 " is %" PRIu64 " ns earlier than one before it",
			  line->number, ftrace->now_ns - event->time_ns);
	else
		ftrace->now_ns = event->time_ns;

	translator->feed = feed;
	translator->line = event;
	translator->flags = late ? TB_RECORD_LATE : 0;
	if (line->overlong || !ftrace_translate(translator))
		lose_event(ftrace, feed, event);
	else if (line->unended)
		meta_warn(translator->meta,
			  "line %" PRIu64 " has no ending, so its last value may be cut short",
			  line->number);
	feed_gaps(ftrace, feed, ftrace->text.position);
}

static int ftrace_pull(struct source *source, struct feed *feed, uint32_t queue,
		       struct tb_error *error)
{
	struct ftrace *ftrace = (struct ftrace *)source;

	(void)queue;
	feed_gaps(ftrace, feed, 0);
	for (int i = 0; i < LINES_A_PULL; i++) {
		struct ftrace_line line;
		int status = ftrace_text_next(&ftrace->text, &line, error);

		if (status < 0)
			return status;
		if (!status || ftrace->text.position > ftrace->survey.last_line)
			return end_of_trace(ftrace);
		if (line.kind == FTRACE_EVENT)
			feed_event(ftrace, feed, &line);
	}
	return PULL_MORE;
}

static void ftrace_close(struct source *source)
{
	struct ftrace *ftrace = (struct ftrace *)source;

	ftrace_text_close(&ftrace->text);
	translator_free(&ftrace->translator);
	free(ftrace->survey.gaps.items);
	free(ftrace);
}

static int ftrace_open(const struct source_request *request, struct source **source,
		       struct tb_error *error)
{
	struct ftrace *ftrace = calloc(1, sizeof(*ftrace));
	struct meta *meta = request->meta;
	int status;

	if (!ftrace)
		return error_memory(error);

	ftrace->text.input = request->input;
	status = ftrace_survey(&ftrace->text, meta, &ftrace->survey, error);
	if (!status)
		status = syscall_name_numbers(&ftrace->survey.syscalls, meta, error);
	if (!status)
		status = ftrace_text_rewind(&ftrace->text, NULL, error);
	if (status) {
		ftrace_close(&ftrace->source);
		return status;
	}

	meta->form = ftrace->survey.page ? "ftrace text in a systrace page" : "ftrace text";
	if (!ftrace->survey.nuttx)
		meta->header.flags |= TB_HEADER_LOW_IS_URGENT;
	meta->header.control = ftrace->survey.has_switches ? TB_CLASS_SCHED : 0;
	ftrace->now_ns = ftrace->survey.first_ns;
	ftrace->translator.meta = meta;
	ftrace->translator.survey = &ftrace->survey;
	ftrace->source =
		(struct source){ .pull = ftrace_pull, .close = ftrace_close, .ordered = true };
	*source = &ftrace->source;
	return TB_OK;
}

const struct source_type ftrace_source = { .owns_line = ftrace_owns_line, .open = ftrace_open };
