/* Parsing "WHO=[pNN:]LIMIT[/PERIOD]", and files of "max-MEASURE WHO=LIMIT" lines. */
#include "reader/cli/commands/check.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "reader/base/must.h"
#include "reader/base/text.h"
#include "reader/source/lines.h"
#include "reader/table/column.h"

#define PER_PERCENT (WHOLE / 100)
#define BLANKS " \t"

struct chooser {
	struct selection selection;
	char *words; /* a copy of the text, cut up */
	char text[];
};

/* What has no name goes by its id, so that `*` leaves nothing out. */
static bool matches(void *chooser, uint64_t id, const char *name)
{
	char buffer[LABEL_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (!name) {
		text_id(&text, id);
		name = text_string(&text);
	}
	return selection_has_thread(&((struct chooser *)chooser)->selection, id, name);
}

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	for (length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* Without the quotes that a shell would have taken off. */
static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* "99.9", exactly, in millionths of the whole. Returns the end, or NULL. */
static char *scan_percent(char *at, uint64_t *millionths)
{
	uint64_t unit = PER_PERCENT;

	if (!isdigit((uint8_t)*at))
		return NULL;
	for (*millionths = 0; isdigit((uint8_t)*at) && *millionths <= WHOLE; at++)
		*millionths = *millionths * 10 + (uint64_t)(*at - '0') * unit;
	if (*at == '.')
		for (at++; isdigit((uint8_t)*at) && (unit /= 10); at++)
			*millionths += (uint64_t)(*at - '0') * unit;
	return *millionths <= WHOLE ? at + strspn(at, BLANKS) : NULL;
}

static bool parse_limit(char *text, uint64_t *ns)
{
	return parse_duration_with_unit(trim(text), ns) && *ns != TB_UNKNOWN;
}

/* Returns what is wrong, or NULL. */
static const char *parse_value(struct budget *budget, char *value)
{
	enum limit_unit unit = measures[budget->measure].unit;
	char *period = strchr(value, '/');
	uint64_t percentile;

	if (unit == LIMIT_FAILURES || unit == LIMIT_MESSAGES)
		return parse_number(value, &budget->limit) && budget->limit != TB_UNKNOWN
			       ? NULL
			       : "a limit is a whole number, as in 0 or 6";
	if (unit == LIMIT_BYTES || unit == LIMIT_FREE_BYTES)
		return parse_size(value, &budget->limit) && budget->limit != TB_UNKNOWN
			       ? NULL
			       : "a limit is a number of bytes, as in 256 or 48K";
	if (unit == LIMIT_SHARE) {
		value = scan_percent(value, &budget->limit);
		return value && !strcmp(value, "%") ? NULL
						    : "a share is from 0% to 100%, as in 12.5%";
	}

	if (tolower((uint8_t)*value) == 'p') {
		value = scan_percent(value + 1, &percentile);
		if (!value || *value++ != ':' || !percentile)
			return "a percentile is over 0 and up to 100, as in p99.9:500us";
		budget->percentile = (uint32_t)percentile;
	}
	if (period && budget->measure == MEASURE_JITTER) {
		*period = '\0';
		if (!parse_limit(period + 1, &budget->period_ns) || !budget->period_ns)
			return "a period is a duration with its unit, as in 50us/10ms";
	}
	return parse_limit(value, &budget->limit)
		       ? NULL
		       : "a limit is a duration with its unit, as in 500us or 1.5ms";
}

/* Returns TB_OK, or TB_E_USAGE with `*fault` saying what is wrong. */
static int add_budget(struct checker *checker, enum measure measure, const char *text,
		      const char **fault)
{
	size_t size = strlen(text) + 1;
	struct chooser *chooser = must(calloc(1, sizeof(*chooser) + 2 * size));
	struct budget *budget = must(array_push(&checker->budgets));
	char *equals;

	*budget = (struct budget){ .measure = measure,
				   .text = memcpy(chooser->text, text, size),
				   .chooser = chooser,
				   .percentile = WHOLE,
				   .period_ns = TB_UNKNOWN };
	chooser->words = memcpy(chooser->text + size, text, size);

	*fault = "give a name, a glob or an id, then = and the limit";
	equals = strrchr(chooser->words, '=');
	if (!equals)
		return TB_E_USAGE;
	*equals = '\0';
	chooser->words = unquote(trim(chooser->words));
	if (!*chooser->words)
		return TB_E_USAGE;

	*fault = parse_value(budget, trim(equals + 1));
	return *fault ? TB_E_USAGE
		      : selection_add_thread(&chooser->selection, chooser->words, NULL);
}

/* MEASURES if there is none of that name. */
static enum measure measure_named(const char *name)
{
	enum measure measure = 0;

	while (measure < MEASURES && strcasecmp(measures[measure].name, name))
		measure++;
	return measure;
}

/* A comment begins a line or follows a blank, since a name may hold a "#". */
static void cut_comment(char *text)
{
	for (char *at = text; (at = strchr(at, '#')); at++) {
		if (at == text || strchr(BLANKS, at[-1])) {
			*at = '\0';
			return;
		}
	}
}

static int add_line(struct cli *cli, struct checker *checker, const char *path, struct line *line)
{
	const char *fault =
		"the measures are those of `tbuf check --help`, such as max-ready, and a "
		"comment begins with #";
	int status = TB_E_USAGE;
	char *name;
	char *rest;

	if (line->overlong || strlen(line->text) != line->length)
		return error_set(&cli->error, TB_E_INPUT, "%s: line %" PRIu64 " is not a budget",
				 path, line->number);
	cut_comment(line->text);
	name = trim(line->text);
	if (!*name)
		return TB_OK;

	name += strspn(name, "-");
	rest = name + strcspn(name, BLANKS);
	if (*rest)
		*rest++ = '\0';
	rest = unquote(trim(rest));
	if (measure_named(name) < MEASURES)
		status = add_budget(checker, measure_named(name), rest, &fault);

	if (status == TB_E_USAGE)
		return error_set(&cli->error, TB_E_INPUT, "%s: line %" PRIu64 ": %.40s %.120s: %s",
				 path, line->number, name, rest, fault);
	return TB_OK;
}

static int add_file(struct cli *cli, struct checker *checker, const char *path)
{
	size_t count = checker->budgets.count;
	struct input *input = NULL;
	struct lines *lines = NULL;
	struct line line;
	struct meta meta;
	int status = meta_init(&meta, path, NULL) ? input_open(&meta, false, &input, &cli->error)
						  : error_memory(&cli->error);

	if (!status)
		status = lines_open(input, &lines, &cli->error);
	while (!status && (status = lines_next(lines, &line, &cli->error)) > 0)
		status = add_line(cli, checker, path, &line);

	/* A file that is cut short or empty would pass a build that it was meant to judge. */
	if (!status && meta.warnings.count)
		status = error_set(&cli->error, TB_E_INPUT, "%s: %s", path, meta.warnings.items[0]);
	if (!status && checker->budgets.count == count)
		status = error_set(&cli->error, TB_E_INPUT,
				   "%s: holds no budget; a line is like: max-ready control=500us",
				   path);

	if (lines)
		lines_close(lines);
	input_close(input);
	meta_free(&meta);
	return status;
}

static int add_option(struct cli *cli, struct checker *checker, const struct given_option *given)
{
	const char *name = given->option->name;
	const char *fault;
	int status;

	if (!strcmp(name, "budgets") && !strcmp(given->value, "-") && !strcmp(cli->source, "-"))
		return cli_usage(cli, "the source and the budgets cannot both be standard input");
	if (!strcmp(name, "budgets"))
		return add_file(cli, checker, given->value);
	if (measure_named(name) == MEASURES)
		return TB_OK;

	status = add_budget(checker, measure_named(name), given->value, &fault);
	if (status == TB_E_USAGE)
		return cli_usage(cli, "--%s %.120s: %s", name, given->value, fault);
	return TB_OK;
}

int budgets_read(struct cli *cli, struct checker *checker)
{
	int status = TB_OK;

	checker->matches = matches;
	for (size_t i = 0; !status && i < cli->given.count; i++)
		status = add_option(cli, checker, &cli->given.items[i]);
	return status;
}

void budgets_free(struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct chooser *chooser = checker->budgets.items[i].chooser;

		selection_free(&chooser->selection);
		free(chooser);
	}
	checker_free(checker);
}
