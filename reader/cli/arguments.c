/* From the words of a command line to a struct call. */
#include "reader/cli/arguments.h"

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

int arguments_find_command(struct call *call, const char *name)
{
	struct guess guess = { .typed = name, .length = strlen(name) };

	for (const struct command *const *command = commands; *command; command++) {
		if (consider(&guess, (*command)->name)) {
			call->command = *command;
			return TB_OK;
		}
	}
	if (guess.best)
		return cli_usage(call, "no command \"%s\"; did you mean %s?", name, guess.best);
	return cli_usage(call, "no command \"%s\"; the form is: tbuf COMMAND SOURCE [options]",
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
static const struct cli_option *find_option(struct call *call, const char *name, size_t length)
{
	const struct command *command = call->command;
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
		(void)cli_usage(call, "--%s does not apply to %s", common->option.name,
				command->name);
		return NULL;
	}

	if (!option && guess.best)
		(void)cli_usage(call, "%s has no option --%.*s; did you mean --%s?", command->name,
				(int)length, name, guess.best);
	else if (!option)
		(void)cli_usage(call, "%s has no option --%.*s", command->name, (int)length, name);
	return option;
}

static int give(struct call *call, const struct cli_option *option, const char *value)
{
	struct given_option *given;

	if (!option->repeats && cli_given(call, option->name))
		return cli_usage(call, "--%s is given twice", option->name);
	given = array_push(&call->given);
	if (!given)
		return error_memory(&call->error);
	*given = (struct given_option){ option, value };
	return TB_OK;
}

/* Takes the option at `**words`, and steps on to its value if that is the next word. */
static int take_option(struct call *call, char ***words)
{
	const char *word = **words;
	bool is_long = word[1] == '-';
	const char *name = is_long ? word + 2 : "output";
	size_t length = strcspn(name, "=");
	const char *value = name[length] ? name + length + 1 : NULL;
	const struct cli_option *option;

	if (!is_long && word[1] != 'o')
		return cli_usage(call, "%s has no option %s", call->command->name, word);
	if (!is_long && word[2])
		value = word + 2;
	option = find_option(call, name, length);
	if (!option)
		return TB_E_USAGE;

	if (!option->value)
		return value ? cli_usage(call, "--%s takes no value", option->name)
			     : give(call, option, "");
	if (!value && (*words)[1] && strncmp((*words)[1], "--", 2))
		value = *++*words;
	if (!value || !*value)
		return cli_usage(call, "--%s needs a value: %s", option->name, option->value);
	return give(call, option, value);
}

static int take_operand(struct call *call, const char *word)
{
	const char **operand;

	if (!call->source) {
		call->source = word;
		return TB_OK;
	}
	if (!(call->command->takes & TAKES_OPERANDS))
		return cli_usage(call, "%s takes one source, but \"%s\" follows \"%s\"",
				 call->command->name, word, call->source);

	operand = array_push(&call->operands);
	if (!operand)
		return error_memory(&call->error);
	*operand = word;
	return TB_OK;
}

static int take_words(struct call *call, char **words)
{
	bool only_operands = false;
	int status = TB_OK;

	for (; !status && *words && !call->program; words++) {
		if (only_operands || **words != '-' || !strcmp(*words, "-"))
			status = take_operand(call, *words);
		else if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
			status = ARGUMENTS_WANT_HELP;
		else if (strcmp(*words, "--"))
			status = take_option(call, &words);
		else if (!(call->command->takes & TAKES_PROGRAM))
			only_operands = true;
		else if (words[1])
			call->program = words + 1;
		else
			status = cli_usage(call, "a command must follow --");
	}
	return status;
}

static int read_format(struct call *call)
{
	static const char *const names[] = {
		[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"
	};
	const char *name = cli_value(call, "format");

	for (size_t i = 0; name && i < COUNT_OF(names); i++) {
		if (!strcmp(name, names[i])) {
			call->view.format = (enum table_format)i;
			return TB_OK;
		}
	}
	return name ? cli_usage(call, "--format takes table, csv or json, and not \"%s\"", name)
		    : TB_OK;
}

static int read_selection(struct call *call)
{
	struct selection *selection = &call->selection;
	int status = cli_moment(call, "since", &selection->since);
	const char *value;

	if (!status)
		status = cli_moment(call, "until", &selection->until);
	if (!status && selection->until.given && selection->since.ns > selection->until.ns &&
	    selection->since.absolute == selection->until.absolute)
		status = cli_usage(call, "--since is later than --until");

	for (size_t at = 0; !status && (value = cli_next_value(call, "cpu", &at));)
		status = selection_add_cpus(selection, value, &call->error);
	for (size_t at = 0; !status && (value = cli_next_value(call, "thread", &at));)
		status = selection_add_thread(selection, value, &call->error);
	return status;
}

int arguments_parse(struct call *call, char **words)
{
	int status = take_words(call, words);

	if (!status && !call->source && !(call->command->takes & TAKES_NO_SOURCE))
		status = cli_usage(call, "%s needs a source: a file, or - for standard input",
				   call->command->name);
	if (!status)
		status = read_format(call);
	if (!status)
		status = read_selection(call);
	if (!status)
		status = cli_number(call, "limit", 1, UINT64_MAX, &call->view.limit);

	call->view.selection = &call->selection;
	call->view.where = cli_value(call, "where");
	call->view.spent_filter = &call->spent_filter;
	call->view.sort = cli_value(call, "sort");
	call->view.columns = cli_value(call, "columns");
	call->view.follow = cli_given(call, "follow");
	call->output_path = cli_value(call, "output");
	return status;
}
