/* tbuf list: the entries of all CPUs, in time order. */
#include <inttypes.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/cli/command.h"
#include "reader/cli/field_names.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"
#include "reader/view/entry_rows.h"

#define READABLE "time,cpu,number,thread,type,duration,details"
#define READABLE_WITH_SYMBOLS "time,cpu,number,thread,type,duration,function,location,details"

struct early_gap {
	struct tb_gap gap;
	uint64_t cpu_events; /* before it. With more, it is over */
};

struct list_view {
	struct cli *cli;
	bool all;
	struct entry_rows rows;
	/* The gaps that are still open at --since. Without them the window would look whole. */
	ARRAY(struct early_gap) early_gaps;
};

static uint64_t since_ns(const struct list_view *listing, uint64_t now_ns)
{
	return selection_since(&listing->cli->selection,
			       trace_first_ns(listing->cli->trace, now_ns));
}

static uint64_t events_of(const struct list_view *listing, uint32_t index)
{
	const struct tb_cpu_info *cpu = tb_trace_cpu(listing->cli->trace, index);

	return cpu ? cpu->events : 0;
}

static void close_early_gaps(struct list_view *listing)
{
	size_t kept = 0;

	for (size_t i = 0; i < listing->early_gaps.count; i++) {
		const struct early_gap *early = &listing->early_gaps.items[i];

		if (early->cpu_events == events_of(listing, early->gap.cpu))
			listing->early_gaps.items[kept++] = *early;
	}
	listing->early_gaps.count = kept;
}

static void keep_early_gap(void *user, const struct tb_gap *gap, uint64_t cpu_events)
{
	struct list_view *listing = user;

	if (gap->cpu == TB_ALL_CPUS
		    ? gap->until_ns != TB_UNKNOWN && gap->until_ns > since_ns(listing, gap->time_ns)
		    : cpu_events == events_of(listing, gap->cpu))
		*must(array_push(&listing->early_gaps)) = (struct early_gap){ *gap, cpu_events };
}

/* Once the trace reaches the window, the open gaps are listed at its start. */
static void list_early_gaps(struct list_view *listing, uint64_t now_ns)
{
	if (now_ns < since_ns(listing, now_ns))
		return;
	for (size_t i = 0; i < listing->early_gaps.count; i++) {
		listing->early_gaps.items[i].gap.time_ns = since_ns(listing, now_ns);
		entry_rows_fill_gap(&listing->rows, &listing->early_gaps.items[i].gap);
		table_add(listing->cli->table, listing->rows.row);
	}
	listing->early_gaps.count = 0;
}

static enum tb_next list_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct list_view *listing = user;

	if (!entry_rows_learn(&listing->rows, record))
		return TB_CONTINUE;
	if (listing->early_gaps.count) {
		if (record->time_ns <= since_ns(listing, record->time_ns))
			close_early_gaps(listing);
		list_early_gaps(listing, record->time_ns);
	}

	if (cli_is_past(listing->cli, record->time_ns))
		return TB_STOP;
	if (((record->flags & TB_RECORD_HIDDEN) && !listing->all) ||
	    (listing->cli->selection.since.given &&
	     record->time_ns < since_ns(listing, record->time_ns)))
		return TB_CONTINUE;
	entry_rows_fill(&listing->rows, record);
	return table_add(listing->cli->table, listing->rows.row);
}

static enum tb_next list_gap(void *user, const struct tb_gap *gap)
{
	struct list_view *listing = user;

	entry_rows_learn_gap(&listing->rows, gap);
	if (gap->time_ns >= since_ns(listing, gap->time_ns)) {
		list_early_gaps(listing, gap->time_ns);
		entry_rows_fill_gap(&listing->rows, gap);
		return table_add(listing->cli->table, listing->rows.row);
	}
	keep_early_gap(listing, gap, events_of(listing, gap->cpu));
	return TB_CONTINUE;
}

static void carry_pairs(struct carrier *carrier, void *listing)
{
	pairing_carry(carrier, ((struct list_view *)listing)->rows.pairing);
}

static void close_skipped_gaps(void *listing, bool happened)
{
	if (happened)
		close_early_gaps(listing);
}

static int list_entries(struct cli *cli, struct field_columns *fields)
{
	struct list_view listing = { .cli = cli, .all = cli_given(cli, "all") };
	struct tb_consumer consumer = { .user = &listing, .event = list_entry, .gap = list_gap };
	int status;

	entry_rows_init(&listing.rows, cli->trace, table_used(cli->table));

	listing.rows.fields = fields;
	cli_forget_threads(cli, (struct thread_holders){ .labels = &listing.rows.labels });
	cli->loss.shown = !cli->view.sort && !cli->view.where;
	trace_carry(cli->trace,
		    (struct carried_state){ &listing, ALL_PAIRS, carry_pairs, keep_early_gap,
					    close_skipped_gaps, .needs_all = always_needs_all });
	status = cli_consume(cli, TB_STREAM_ENTRIES, &consumer);
	if (!status)
		status = cli_process(cli);
	if (pairing_forgotten(listing.rows.pairing))
		cli_warn("over %u spans, messages and blocks were open at once; the oldest %" PRIu64
			 " were not paired",
			 PAIRING_MAX_OPEN, pairing_forgotten(listing.rows.pairing));
	entry_rows_free(&listing.rows);
	free(listing.early_gaps.items);
	return status;
}

static int run(struct cli *cli)
{
	static struct field_columns fields; /* the table uses it after this returns */
	bool in_doubt;
	int status;

	field_columns_init(&fields, entry_columns, ENTRY_COLUMNS);
	cli->view.set = &fields.set;
	status = cli_open_rows(cli, entry_columns, ENTRY_COLUMNS,
			       cli_given(cli, "elf") ? READABLE_WITH_SYMBOLS : READABLE);
	if (!status)
		status = check_field_names(cli, &fields);
	if (status < 0)
		return status;

	in_doubt = status;
	status = list_entries(cli, &fields);
	if (status || table_is_full(cli->table) || cli->out->failure)
		return status;
	if (in_doubt && !cli->selection.until.given)
		status = field_columns_check(&fields, trace_meta(cli->trace), &cli->error);
	if (!status)
		warn_of_absent_fields(&fields);
	return status;
}

static const struct cli_option options[] = {
	{ "all", NULL, "hidden entries too", false },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.summary = "every entry, in time order",
	.help = "Lists the entries of all CPUs in time order. A gap is a row of type lost.\n"
		"A span's end, a receive, a lock's release, a system call's exit and a reply name\n"
		"their partner as CPU#NUMBER, and give the time since it. Each field of an event\n"
		"is a column too, such as value, object, or a name given to tb_name_event().\n",
	.example = "tbuf list trace.tb --thread 'prod*' --since 10ms --until 30ms\n"
		   "tbuf list trace.tb --where 'type == span_end and duration > 100us'\n"
		   "tbuf list trace.tb --where 'value > 3' --columns time,label,value\n"
		   "tbuf list trace.tb --columns time,tsc,pmc1,pmc2,text\n",
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = entry_columns,
	.column_count = ENTRY_COLUMNS,
	.run = run,
};
