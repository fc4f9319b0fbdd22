/* The section of `tbuf info` on what each CPU covers, and what it lost. */
#include <inttypes.h>

#include "reader/cli/commands/info.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define CAUSES (TB_GAP_PAUSED + 1)

struct coverage_counts {
	bool has_times; /* an import may give none */
	uint64_t hidden;
	uint64_t late;
	uint64_t gaps[CAUSES];
	uint64_t lost[CAUSES];
	uint64_t unsized[CAUSES];
};

static const struct column columns[] = {
	{ "cpu", COLUMN_NUMBER, 0 },	     { "events", COLUMN_NUMBER, 0 },
	{ "written", COLUMN_NUMBER, 0 },     { "delivered", COLUMN_NUMBER, 0 },
	{ "lost", COLUMN_NUMBER, 0 },	     { "gaps", COLUMN_NUMBER, 0 },
	{ "first_ns", COLUMN_TIME, 0 },	     { "last_ns", COLUMN_TIME, 0 },
	{ "covers_ns", COLUMN_DURATION, 0 },
};

static enum tb_next count_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct coverage_counts *tally = user;

	tally->has_times |= !(record->flags & (TB_RECORD_NO_TIME | TB_RECORD_IMPLIED));
	tally->hidden += !!(record->flags & TB_RECORD_HIDDEN);
	tally->late += !!(record->flags & TB_RECORD_LATE);
	return TB_CONTINUE;
}

static enum tb_next count_gap(void *user, const struct tb_gap *gap)
{
	struct coverage_counts *tally = user;
	uint32_t cause = gap->cause < CAUSES ? gap->cause : TB_GAP_MISSING;

	tally->gaps[cause]++;
	if (gap->count == TB_UNKNOWN)
		tally->unsized[cause]++;
	else
		tally->lost[cause] += gap->count;
	return TB_CONTINUE;
}

static int prepare(struct cli *cli, void *state)
{
	struct tb_consumer consumer = { .user = state, .event = count_entry, .gap = count_gap };

	return cli_consume(cli, TB_STREAM_ENTRIES, &consumer);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void tell_common_window(struct facts *facts, const struct tb_trace_info *info)
{
	struct unit_text length = duration_text(info->common_until_ns - info->common_ns);
	struct unit_text since = exact_duration_text(info->common_ns - info->first_ns);
	struct unit_text until = exact_duration_text(info->common_until_ns - info->first_ns);
	bool starts_late = info->common_ns > info->first_ns;
	bool ends_early = info->common_until_ns < info->last_ns;

	if (info->common_ns > info->common_until_ns)
		fact_line(facts, "", "no time is covered by all CPUs");
	else if (starts_late && ends_early)
		fact_line(facts, "", "all CPUs cover %s: --since %s --until %s", length.text,
			  since.text, until.text);
	else if (starts_late)
		fact_line(facts, "", "all CPUs cover the last %s: --since %s", length.text,
			  since.text);
	else if (ends_early)
		fact_line(facts, "", "all CPUs cover the first %s: --until %s", length.text,
			  until.text);
}

static void report_time(struct facts *facts, struct tb_trace *trace, bool known)
{
	const struct tb_trace_info *info = tb_trace_info(trace);
	bool has_common = known && info->common_ns <= info->common_until_ns;
	char first[UNIT_TEXT_BYTES];

	fact_number(facts, "first_ns", known ? info->first_ns : TB_UNKNOWN);
	fact_number(facts, "last_ns", known ? info->last_ns : TB_UNKNOWN);
	fact_number(facts, "common_ns", has_common ? info->common_ns : TB_UNKNOWN);
	fact_number(facts, "common_until_ns", has_common ? info->common_until_ns : TB_UNKNOWN);
	if (!known)
		return;
	if (trace_meta(trace)->timeless) {
		fact_line(facts, "time", "%" PRIu64 " ticks, at an unknown rate",
			  info->last_ns - info->first_ns);
		return;
	}

	*put_seconds(first, info->first_ns) = '\0';
	fact_line(facts, "time", "%s, from @%ss",
		  duration_text(info->last_ns - info->first_ns).text, first);
	tell_common_window(facts, info);
}

static void report_gaps(struct facts *facts, const struct coverage_counts *tally)
{
	uint64_t unsized = 0;
	uint64_t gaps = 0;

	for (uint32_t cause = 0; cause < CAUSES; cause++) {
		uint64_t count = tally->gaps[cause];

		if (count > tally->unsized[cause])
			fact_line(facts, "loss", "%s%" PRIu64 " %s, in %" PRIu64 " gap%s",
				  tally->unsized[cause] ? "at least " : "", tally->lost[cause],
				  gap_cause_name(cause), count, plural(count));
		else if (count)
			fact_line(facts, "loss", "%" PRIu64 " gap%s of unknown size (%s)", count,
				  plural(count), gap_cause_name(cause));
		unsized += tally->unsized[cause];
		gaps += count;
	}
	fact_number(facts, "gaps", gaps);
	fact_number(facts, "gaps_of_unknown_size", unsized);
}

static void report_totals(struct cli *cli, const struct coverage_counts *tally, struct facts *facts)
{
	struct tb_cpu_info all = { 0 };
	const struct tb_cpu_info *cpu;

	for (uint32_t i = 0; (cpu = tb_trace_cpu(cli->trace, i)); i++) {
		all.events += cpu->events;
		all.delivered += cpu->delivered;
	}
	/* Not the CPUs' sum: a loss from a ring that they share belongs to none of them. */
	for (uint32_t cause = 0; cause < CAUSES; cause++)
		all.lost += tally->lost[cause];

	fact_line(facts, "contents",
		  "%" PRIu64 " event%s; %" PRIu64 " written = %" PRIu64 " delivered + %" PRIu64
		  " lost",
		  all.events, plural(all.events), all.delivered + all.lost, all.delivered,
		  all.lost);
	if (tally->hidden || tally->late)
		fact_line(facts, "", "%" PRIu64 " hidden, %" PRIu64 " late", tally->hidden,
			  tally->late);
	fact_number(facts, "events", all.events);
	fact_number(facts, "written", all.delivered + all.lost);
	fact_number(facts, "delivered", all.delivered);
	fact_number(facts, "lost", all.lost);
	fact_number(facts, "hidden", tally->hidden);
	fact_number(facts, "late", tally->late);

	report_gaps(facts, tally);
	report_time(facts, cli->trace, tally->has_times);
}

static void report(struct cli *cli, void *state, struct facts *facts)
{
	const struct coverage_counts *tally = state;
	const struct tb_cpu_info *cpu;

	report_totals(cli, tally, facts);
	fact_heading(facts, "");
	facts_begin_rows(facts, "cpu", columns, COUNT_OF(columns), NULL);
	for (uint32_t i = 0; (cpu = tb_trace_cpu(cli->trace, i)); i++) {
		bool known = cpu->events && tally->has_times;

		facts_row(facts, (union cell[]){
					 { i },
					 { cpu->events },
					 { cpu->delivered + cpu->lost },
					 { cpu->delivered },
					 { cpu->lost },
					 { cpu->gaps },
					 { known ? cpu->first_ns : TB_UNKNOWN },
					 { known ? cpu->last_ns : TB_UNKNOWN },
					 { known ? elapsed_ns(trace_meta(cli->trace), cpu->first_ns,
							      cpu->last_ns)
						 : TB_UNKNOWN },
				 });
	}
	facts_end_rows(facts);
}

const struct info_section coverage_section = {
	.state_size = sizeof(struct coverage_counts),
	.prepare = prepare,
	.report = report,
};
