/* A trace may declare a field anywhere in it, so a file is read ahead until each name is found. */
#include "reader/cli/field_names.h"

#include "reader/os/file.h"
#include "reader/trace/trace.h"

struct name_search {
	const struct field_columns *columns;
	struct tb_trace *trace;
	uint64_t revision; /* of the trace's names, when they were last searched */
};

static enum tb_next search_names(void *user, const void *event)
{
	struct name_search *search = user;
	const struct meta *meta = trace_meta(search->trace);
	struct tb_error ignored;

	(void)event;
	if (search->revision == meta->revision)
		return TB_CONTINUE;
	search->revision = meta->revision;
	return field_columns_check(search->columns, meta, &ignored) ? TB_CONTINUE : TB_STOP;
}

int check_field_names(struct cli *cli, const struct field_columns *columns)
{
	const struct meta *meta = trace_meta(cli->trace);
	struct tb_open_options options = { .size = sizeof(options), .settings = meta->settings };
	struct name_search search = { columns, .revision = UINT64_MAX };
	struct tb_consumer consumer = { sizeof(consumer), &search, .event = search_names };
	struct tb_error ignored;
	int status = 1;

	if (!field_columns_check(columns, meta, &ignored))
		return TB_OK;
	if (cli->view.follow || !strcmp(cli->source, "-") ||
	    path_info(cli->source).kind != FILE_PLAIN ||
	    tb_trace_open(cli->source, &options, &search.trace, &ignored))
		return 1;

	/* The command's own pass will report any damage. */
	if (!tb_trace_consume(search.trace, TB_STREAM_ENTRIES, &consumer, &ignored) &&
	    tb_trace_process(search.trace, &ignored) >= 0)
		status = field_columns_check(columns, trace_meta(search.trace), &cli->error);
	tb_trace_close(search.trace);
	return status;
}

void warn_of_absent_fields(const struct field_columns *columns)
{
	const struct column_set *set = &columns->set;

	for (size_t i = set->fixed_count; i < set->count; i++)
		if (!(columns->seen >> i & 1))
			cli_warn("%s: no entry that was read has the field \"%s\"", set->options[i],
				 set->columns[i].name);
}
