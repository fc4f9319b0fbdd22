/* tbuf list: the entries of all CPUs, in time order. */
#include <inttypes.h>

#include "reader/cli/command.h"
#include "reader/output/entry_rows.h"

#define READABLE "time,cpu,number,thread,type,duration,details"
#define READABLE_WITH_SYMBOLS "time,cpu,number,thread,type,duration,function,location,details"

struct listing {
	struct call *call;
	bool all;
	bool out_of_memory;
	struct entry_rows rows;
};

static enum tb_next list_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct listing *listing = user;
	int made = entry_rows_entry(&listing->rows, record);

	listing->out_of_memory = made < 0;
	if (made < 0 || cli_is_past(listing->call, record->time_ns))
		return TB_STOP;
	if (!made || ((record->flags & TB_RECORD_HIDDEN) && !listing->all))
		return TB_CONTINUE;
	return table_add(listing->call->table, listing->rows.row);
}

static enum tb_next list_gap(void *user, const struct tb_gap *gap)
{
	struct listing *listing = user;

	entry_rows_gap(&listing->rows, gap);
	return table_add(listing->call->table, listing->rows.row);
}

static int run(struct call *call)
{
	struct listing listing = { .call = call, .all = cli_given(call, "all") };
	struct tb_consumer consumer = { .user = &listing, .event = list_entry, .gap = list_gap };
	int status = cli_open_rows(call, entry_columns, ENTRY_COLUMNS,
				   cli_given(call, "elf") ? READABLE_WITH_SYMBOLS : READABLE);

	if (status)
		return status;
	if (!entry_rows_init(&listing.rows, call->trace, table_used(call->table)))
		return error_memory(&call->error);

	status = cli_consume(call, TB_STREAM_ENTRIES, &consumer);
	if (!status)
		status = cli_process(call);
	if (!status && listing.out_of_memory)
		status = error_memory(&call->error);
	if (pairing_forgotten(listing.rows.pairing))
		cli_warn("over %u spans, locks and messages were open at once; the oldest %" PRIu64
			 " were not paired",
			 PAIRING_MAX_OPEN, pairing_forgotten(listing.rows.pairing));
	entry_rows_free(&listing.rows);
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
		"A span's end, a receive and a lock's release name their partner as CPU#NUMBER,\n"
		"and give the time since it.\n",
	.example = "tbuf list trace.tb --thread 'net*' --since 2ms --until 3ms\n"
		   "tbuf list trace.tb --where 'type == span_end and duration > 100us'\n"
		   "tbuf list trace.tb --columns time,tsc,pmc1,pmc2,text\n",
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = entry_columns,
	.column_count = ENTRY_COLUMNS,
	.run = run,
};
