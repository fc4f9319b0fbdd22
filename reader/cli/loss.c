/*
 * The lines that say how much of a trace was lost, and what was muted, after a command's figures.
 */
#include <inttypes.h>

#include "reader/base/text.h"
#include "reader/cli/commands.h"
#include "reader/event/muted.h"
#include "reader/table/escape.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"

#define NOTE_BYTES 1024
#define LEAST_PERCENT 0.1

/* The commands that write rows or figures for a stretch of time. `info` and `record` count loss. */
#define MAKES_FIGURES (TAKES_TIMES | TAKES_OUTPUT)

static enum tb_next count_gap(void *user, const struct tb_gap *gap)
{
	struct loss_tally *loss = user;
	bool wrapped = gap->cause == TB_GAP_OVERWRITTEN && gap->from_ns == TB_UNKNOWN;

	/* A pause or a clear loses nothing, and a ring that has wrapped only begins later. */
	if (gap->cpu == TB_ALL_CPUS || gap->cause == TB_GAP_CLEARED ||
	    (wrapped && !loss->counts_wrap))
		return TB_CONTINUE;
	if (gap->count == TB_UNKNOWN)
		loss->unsized = true;
	else
		loss->slots += gap->count;
	return TB_CONTINUE;
}

static void count_skipped_gap(void *loss, const struct tb_gap *gap, uint64_t cpu_events)
{
	(void)cpu_events;
	count_gap(loss, gap);
}

int loss_watch(struct cli *cli)
{
	const struct tb_consumer consumer = { sizeof(consumer), &cli->loss, .gap = count_gap };

	if ((cli->command->takes & MAKES_FIGURES) != MAKES_FIGURES)
		return TB_OK;
	trace_carry(cli->trace,
		    (struct carried_state){ .user = &cli->loss, .skipped_gap = count_skipped_gap });
	return tb_trace_consume(cli->trace, TB_STREAM_ENTRIES, &consumer, &cli->error);
}

static void put_share(struct text *note, const struct cli *cli)
{
	const struct tb_cpu_info *cpu;
	uint64_t lost = cli->loss.slots;
	uint64_t written = lost;
	double percent;

	for (uint32_t i = 0; (cpu = tb_trace_cpu(cli->trace, i)); i++)
		written += cpu->delivered;
	percent = 100.0 * (double)lost / (double)written;

	/* Rounded down, so that 100% means all. Below the least, a digit that is not 0 is kept. */
	text_printf(note, "%s", cli->loss.unsized ? "at least " : "");
	if (percent < LEAST_PERCENT)
		text_printf(note, "%.1g%%", percent);
	else
		text_printf(note, "%.1f%%", (double)(uint64_t)(percent * 10) / 10);
	text_printf(note, " of the entries were lost (%" PRIu64 " of %" PRIu64 ")", lost, written);
}

static void tell(struct cli *cli, const char *note)
{
	if (!cli->out || !(cli->command->takes & TAKES_FORMAT) ||
	    cli->view.format != FORMAT_TABLE || cli_wants_junit(cli)) {
		cli_warn("%s", note);
		return;
	}
	writer_char(cli->out, '\n');
	write_escaped(cli->out, note, ESCAPE_TERMINAL);
	writer_char(cli->out, '\n');
}

static void tell_of_mutes(struct cli *cli)
{
	char buffer[NOTE_BYTES];
	struct text note = text_in(buffer, sizeof(buffer));

	describe_muted(&note, trace_meta(cli->trace));
	if (*text_string(&note) && (cli->command->takes & TAKES_TIMES))
		tell(cli, text_string(&note));
}

void loss_tell(struct cli *cli)
{
	char buffer[NOTE_BYTES];
	struct text note = text_in(buffer, sizeof(buffer));

	tell_of_mutes(cli);
	if (cli->loss.shown || !(cli->loss.slots || cli->loss.unsized))
		return;

	if (cli->loss.slots)
		put_share(&note, cli);
	else
		text_printf(&note, "an unknown number of entries were lost");
	text_printf(&note, ", and are left out here; see `tbuf info`");
	tell(cli, text_string(&note));
}
