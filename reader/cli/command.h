/*
 * A command is one file that defines a struct command, and one line in command_list.c.
 *
 * Its run() takes what it needs from the helpers below, and returns an exit status, or a tb_status
 * with `cli->error` filled in. main() then prints the error, finishes the table, puts the output
 * in place or throws it away, and closes the trace. So a view is:
 *
 *   status = cli_open_table(cli, columns, COUNT_OF(columns));
 *   if (!status)
 *           status = cli_consume(cli, TB_STREAM_ENTRIES, &consumer);   // calls table_add()
 *   return status ? status : cli_process(cli);
 */
#ifndef READER_CLI_COMMAND_H
#define READER_CLI_COMMAND_H

#include "reader/base/array.h"
#include "reader/table/table.h"

enum exit_status {
	STATUS_FINE = 0,
	STATUS_CHECK_FAILED = 1,
	STATUS_TROUBLE = 2, /* wrong usage, or unreadable input */
	STATUS_INCONCLUSIVE = 3,
};

/* The common options that a command takes. Any other is refused. All take the source options. */
#define TAKES_FORMAT 0x001u
#define TAKES_WHERE 0x002u
#define TAKES_CPU 0x004u
#define TAKES_THREAD 0x008u
#define TAKES_TIMES 0x010u /* --since, --until */
#define TAKES_SORT 0x020u
#define TAKES_LIMIT 0x040u
#define TAKES_COLUMNS 0x080u
#define TAKES_FOLLOW 0x100u
#define TAKES_OUTPUT 0x200u
#define TAKES_JUNIT 0x800u /* --format junit, which the command writes itself */
#define TAKES_SELECTION (TAKES_CPU | TAKES_THREAD | TAKES_TIMES)
#define TAKES_TABLE \
	(TAKES_FORMAT | TAKES_WHERE | TAKES_SORT | TAKES_LIMIT | TAKES_COLUMNS | TAKES_OUTPUT)

/* What else may stand on its line. */
#define TAKES_NO_SOURCE 0x1000u /* SOURCE may be left out */
#define TAKES_OPERANDS 0x2000u	/* further words after SOURCE */
#define TAKES_PROGRAM 0x4000u	/* "-- COMMAND..." */

struct cli_option {
	const char *name;  /* without its dashes */
	const char *value; /* what the help calls its value, or NULL if it takes none */
	const char *help;
	bool repeats; /* else giving it twice is refused */
};

struct cli;
struct interval_table;

struct command {
	const char *name;
	const char *summary;		  /* a few words, for the list of commands */
	const char *usage;		  /* what follows the name; NULL means "SOURCE [options]" */
	const char *help;		  /* whole lines, of at most 80 columns */
	const char *example;		  /* likewise */
	uint32_t takes;			  /* TAKES_* */
	const struct cli_option *options; /* its own, ended by one with no name; or NULL */
	const struct column *columns;	  /* for the help; or NULL */
	size_t column_count;
	const struct interval_table *const *tables; /* in place of those, ended by NULL; or NULL */
	int (*run)(struct cli *cli);
};

struct given_option {
	const struct cli_option *option;
	const char *value; /* "" for one that takes none */
};

/* The entries that a command's figures lack. Set the last two before processing. */
struct loss_tally {
	uint64_t slots;
	bool unsized;	  /* some gap has no count */
	bool counts_wrap; /* the figures are of a whole run, so what a ring overwrote counts */
	bool shown;	  /* the output has a row for each gap */
};

/* What in a command keeps threads or their names from one event to the next. Each may be NULL. */
struct thread_holders {
	struct labels *labels;
	struct calls *calls;
};

/* One run of a command. Its strings are those of argv. */
struct cli {
	const struct command *const *all_commands; /* ended by NULL */
	const struct command *command;
	const char *source; /* a command may set it before it opens the trace */
	ARRAY(const char *) operands;
	char **program; /* what follows "--", ended by NULL; or NULL */
	ARRAY(struct given_option) given;

	/* The common options. */
	struct selection selection;
	struct table_options view; /* its selection is the one above */
	const char *output_path;
	bool private_output; /* set it to give that file mode 0600, whatever the source's */

	uint64_t read_limit_ns; /* set it to bound the opening of a pipe, a port or a connection */
	bool quiet; /* set it to keep warnings off the screen; tb_trace_warning() still has them */

	/* Made by the helpers, and ended by main(). */
	struct tb_trace *trace;
	struct writer *out;
	struct table *table;
	struct thread_holders holders; /* as given to cli_forget_threads() */
	struct filter *spent_filter;   /* of --where, once its table is freed */
	struct loss_tally loss;
	struct tb_error error;
};

/* Options, by name. Those that return int return a status. */

/* NULL if it was not given. */
const char *cli_value(const struct cli *cli, const char *name);
bool cli_given(const struct cli *cli, const char *name);

/* The view's format is then that of a table, since junit is no form of rows. */
bool cli_wants_junit(const struct cli *cli);

/* Steps through the values of one that repeats: start with `*cursor` 0. NULL at the end. */
const char *cli_next_value(const struct cli *cli, const char *name, size_t *cursor);

/* These leave the result alone if the option was not given. */
int cli_number(struct cli *cli, const char *name, uint64_t least, uint64_t most, uint64_t *value);
int cli_duration(struct cli *cli, const char *name, uint64_t *ns); /* with its unit */
int cli_moment(struct cli *cli, const char *name, struct moment *moment);

/* Returns TB_E_USAGE, to which main() adds where to find help. */
#define cli_usage(cli, ...) error_set(&(cli)->error, TB_E_USAGE, __VA_ARGS__)

/* The trace and the output */

/*
 * Opens cli->source as cli->trace, with the source options, and TB_OPEN_FOLLOW for --follow.
 * Warnings are printed as they come. From here on SIGINT and SIGTERM stop a source that is followed
 * or is not a plain file, and the command ends as usual; else, or the second time, they end the
 * program and leave no output file.
 */
int cli_open(struct cli *cli, uint32_t flags);

/* Whether such a signal has come. */
bool cli_interrupted(void);

/* Opens cli->out: standard output, or what will become the file of -o if the command succeeds. */
int cli_open_output(struct cli *cli);

/* An output is for its owner alone, unless it is made from plain files that everyone may read. */
bool cli_output_is_private(const struct cli *cli);

/* Makes cli->table under cli->view, and opens the trace and the output if they are not open. */
int cli_open_table(struct cli *cli, const struct column *columns, size_t count);

/*
 * As cli_open_table(), for rows that each have a time: `readable` is the --columns of the table for
 * people, and --sort is refused with --follow.
 */
int cli_open_rows(struct cli *cli, const struct column *columns, size_t count,
		  const char *readable);

/* Whether that time is after --until. */
bool cli_is_past(struct cli *cli, uint64_t time_ns);

/* Finishes and frees cli->table, for a command that has more to write after it. */
int cli_end_table(struct cli *cli);

/* tb_trace_consume(); it fills in the consumer's size. */
int cli_consume(struct cli *cli, enum tb_stream stream, const struct tb_consumer *consumer);

/* tb_trace_process(), during which the output is flushed whenever a live source is idle. */
int cli_process(struct cli *cli);

/* What cli_process() does after tb_trace_process(). */
void cli_warn_of_wraps(const struct cli *cli);

/*
 * Processes the trace, and gives `deliver` the items of a stream whose struct begins with its
 * `index`: in time order, or with --follow as they complete.
 */
int cli_process_in_order(struct cli *cli, enum tb_stream stream, size_t item_size,
			 enum tb_next (*deliver)(void *user, const void *item), void *user);

/* With --follow, lets the open trace forget exited threads. */
void cli_forget_threads(struct cli *cli, struct thread_holders holders);

/* One line on standard error, escaped: "tbuf: warning: ..." and "tbuf: ...". */
void cli_warn(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_note(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
