/*
 * Fuzzes the command line, a word to a line: options, times, sizes, lists, settings and the names
 * of sources. The source "story" is a buffer. Any other ends at the sandbox, unopened.
 */
#include "reader/cli/commands.h"

#include "support/fuzz.h"

#define MAX_WORDS 24

/* An interval so short makes, rightly, more rows than a fuzzer has time for. */
#define LEAST_EVERY_NS 1000

/* What parse_duration() reads, exact_duration_text() can say again. */
static void check_units(const char *word)
{
	uint64_t value, again;

	if (parse_duration(word, &value) && value != TB_UNKNOWN)
		REQUIRE(parse_duration(exact_duration_text(value).text, &again) && again == value);
	if (parse_size(word, &value))
		REQUIRE(value >= strtoull(word, NULL, 10));
}

/* Whether it would start a program, write a file, wait, or look at this machine. */
static bool reaches_out(struct cli *cli)
{
	const char *budgets = cli_value(cli, "budgets");

	return !strcmp(cli->command->name, "record") || !strcmp(cli->command->name, "view") ||
	       cli->program || cli->output_path || cli->view.follow ||
	       !strncmp(cli->source, "linux:", strlen("linux:")) || !strcmp(cli->source, "-") ||
	       (budgets && !strcmp(budgets, "-"));
}

static bool may_run(char **words)
{
	struct cli cli = { 0 };
	uint64_t every_ns = LEAST_EVERY_NS;
	bool safe = !*words || arguments_find_command(&cli, *words) ||
		    arguments_parse(&cli, words + 1) || !reaches_out(&cli);

	cli_duration(&cli, "every", &every_ns);
	selection_free(&cli.selection);
	free(cli.operands.items);
	free(cli.given.items);
	return safe && (!every_ns || every_ns >= LEAST_EVERY_NS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *words[MAX_WORDS + 1] = { "tbuf" };
	const uint8_t *end = data + size;
	size_t count = 1;

	for (const uint8_t *at = data; at < end && count < MAX_WORDS; at++) {
		const uint8_t *newline = memchr(at, '\n', (size_t)(end - at));
		size_t length = (size_t)((newline ? newline : end) - at);

		words[count] = fuzz_string(at, length);
		check_units(words[count++]);
		at += length - !newline;
	}

	fuzz_alias("story", fuzz_story());
	if (may_run(words + 1))
		fuzz_command((const char *const *)words);
	while (--count)
		free(words[count]);
	return 0;
}
