/* From the words of a command line to a struct cli. */

#include "reader/base/must.h"
#include "reader/cli/commands.h"

#define LONGEST_WORD 32

/* The known word that is nearest to a mistyped one. */
struct guess {
	const char *typed;
	size_t length;
	const char *best;
	size_t distance;
};

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions and changes of a letter. */
static size_t edit_distance(const char *typed, size_t length, const char *known)
{
	size_t row[LONGEST_WORD + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *known; known++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t changed = diagonal + (typed[i - 1] != *known);

			diagonal = row[i];
			row[i] = least(changed, least(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

/* True if `known` is just what was typed. */
static bool consider(struct guess *guess, const char *known)
{
	bool begins = !strncmp(known, guess->typed, guess->length);
	size_t distance;

	if (begins && !known[guess->length])
		return true;
	if (guess->length > LONGEST_WORD || guess->length < 2)
		return false;

	distance = begins ? 1 : edit_distance(guess->typed, guess->length, known);
	if (distance <= 2 && distance < guess->length &&
	    (!guess->best || distance < guess->distance)) {
		guess->best = known;
		guess->distance = distance;
	}
	return false;
}

int arguments_find_command(struct cli *cli, const char *name)
{
	struct guess guess = { .typed = name, .length = strlen(name) };

	for (const struct command *const *command = commands; *command; command++) {
		if (consider(&guess, (*command)->name)) {
			cli->command = *command;
			return TB_OK;
		}
	}
	if (guess.best)
		return cli_usage(cli, "no command \"%s\"; did you mean %s?", name, guess.best);
	return cli_usage(cli, "no command \"%s\"; the form is: tbuf COMMAND SOURCE [options]",
			 name);
}

static const struct cli_option *find_in(const struct cli_option *options, struct guess *guess)
{
	for (; options && options->name; options++)
		if (consider(guess, options->name))
			return options;
	return NULL;
}

/* NULL once it has set the error. */
static const struct cli_option *find_option(struct cli *cli, const char *name, size_t length)
{
	const struct command *command = cli->command;
	struct guess guess = { .typed = name, .length = length };
	const struct cli_option *option = find_in(command->options, &guess);

	if (!option)
		option = find_in(source_options, &guess);
	for (const struct common_option *common = common_options; !option && common->taken_by;
	     common++) {
		struct guess aside = guess;
		bool taken = command->takes & common->taken_by;

		if (!consider(taken ? &guess : &aside, common->option.name))
			continue;
		if (taken)
			return &common->option;
		(void)cli_usage(cli, "--%s does not apply to %s", common->option.name,
				command->name);
		return NULL;
	}

	if (!option && guess.best)
		(void)cli_usage(cli, "%s has no option --%.*s; did you mean --%s?", command->name,
				(int)length, name, guess.best);
	else if (!option)
		(void)cli_usage(cli, "%s has no option --%.*s", command->name, (int)length, name);
	return option;
}

static int give(struct cli *cli, const struct cli_option *option, const char *value)
{
	struct given_option *given;

	if (!option->repeats && cli_given(cli, option->name))
		return cli_usage(cli, "--%s is given twice", option->name);
	given = must(array_push(&cli->given));
	*given = (struct given_option){ option, value };
	return TB_OK;
}

/* Takes the option at `**words`, and steps on to its value if that is the next word. */
static int take_option(struct cli *cli, char ***words)
{
	const char *word = **words;
	bool is_long = word[1] == '-';
	const char *name = is_long ? word + 2 : "output";
	size_t length = strcspn(name, "=");
	const char *value = name[length] ? name + length + 1 : NULL;
	const struct cli_option *option;

	if (!is_long && word[1] != 'o')
		return cli_usage(cli, "%s has no option %s", cli->command->name, word);
	if (!is_long && word[2])
		value = word + 2;
	option = find_option(cli, name, length);
	if (!option)
		return TB_E_USAGE;

	if (!option->value)
		return value ? cli_usage(cli, "--%s takes no value", option->name)
			     : give(cli, option, "");
	if (!value && (*words)[1] && strncmp((*words)[1], "--", 2))
		value = *++*words;
	if (!value || !*value)
		return cli_usage(cli, "--%s needs a value: %s", option->name, option->value);
	return give(cli, option, value);
}

static int take_operand(struct cli *cli, const char *word)
{
	const char **operand;

	if (!cli->source) {
		cli->source = word;
		return TB_OK;
	}
	if (!(cli->command->takes & TAKES_OPERANDS))
		return cli_usage(cli, "%s takes one source, but \"%s\" follows \"%s\"",
				 cli->command->name, word, cli->source);

	operand = must(array_push(&cli->operands));
	*operand = word;
	return TB_OK;
}

static int take_words(struct cli *cli, char **words)
{
	bool only_operands = false;
	int status = TB_OK;

	for (; !status && *words && !cli->program; words++) {
		if (only_operands || **words != '-' || !strcmp(*words, "-"))
			status = take_operand(cli, *words);
		else if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
			status = ARGUMENTS_WANT_HELP;
		else if (strcmp(*words, "--"))
			status = take_option(cli, &words);
		else if (!(cli->command->takes & TAKES_PROGRAM))
			only_operands = true;
		else if (words[1])
			cli->program = words + 1;
		else
			status = cli_usage(cli, "a command must follow --");
	}
	return status;
}

static int read_format(struct cli *cli)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"
	};
	const char *name = cli_value(cli, "format");
	bool junit = cli->command->takes & TAKES_JUNIT;

	for (size_t i = 0; name && i < COUNT_OF(names); i++) {
		if (!strcmp(name, names[i])) {
			cli->view.format = (enum table_format)i;
			return TB_OK;
		}
	}
	if (!name || cli_wants_junit(cli))
		return TB_OK;
	return cli_usage(cli, "--format takes table, csv%s, and not \"%s\"",
			 junit ? ", json or junit" : " or json", name);
}

static int read_selection(struct cli *cli)
{
	struct selection *selection = &cli->selection;
	int status = cli_moment(cli, "since", &selection->since);
	const char *value;

	if (!status)
		status = cli_moment(cli, "until", &selection->until);
	if (!status && selection->until.given && selection->since.ns > selection->until.ns &&
	    selection->since.absolute == selection->until.absolute)
		status = cli_usage(cli, "--since is later than --until");

	for (size_t at = 0; !status && (value = cli_next_value(cli, "cpu", &at));)
		status = selection_add_cpus(selection, value, &cli->error);
	for (size_t at = 0; !status && (value = cli_next_value(cli, "thread", &at));)
		status = selection_add_thread(selection, value, &cli->error);
	for (size_t at = 0; !status && (value = cli_next_value(cli, "space", &at));)
		status = selection_add_space(selection, value, &cli->error);
	return status;
}

int arguments_parse(struct cli *cli, char **words)
{
	int status = take_words(cli, words);

	if (!status && !cli->source && !(cli->command->takes & TAKES_NO_SOURCE))
		status = cli_usage(cli, "%s needs a source: a file, or - for standard input",
				   cli->command->name);
	if (!status)
		status = read_format(cli);
	if (!status)
		status = read_selection(cli);
	if (!status)
		status = cli_number(cli, "limit", 1, UINT64_MAX, &cli->view.limit);

	cli->view.selection = &cli->selection;
	cli->view.where = cli_value(cli, "where");
	cli->view.spent_filter = &cli->spent_filter;
	cli->view.sort = cli_value(cli, "sort");
	cli->view.columns = cli_value(cli, "columns");
	cli->view.follow = cli_given(cli, "follow");
	cli->output_path = cli_value(cli, "output");
	return status;
}
