/* Checking a question, and having it answered. */
#include "reader/web/question.h"

#include <stdio.h>
#include <stdlib.h>

#include "reader/base/array.h"
#include "reader/base/must.h"
#include "reader/os/scratch.h"
#include "reader/os/self.h"
#include "reader/table/escape.h"

#define MOST_NOTES 16384

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name))
		names++;
	return *names;
}

static bool is_allowed_command(const struct page_subject *subject, const char *command)
{
	static const char *const others[] = { "lanes", "explain", "info", "check", NULL };

	for (const struct page_table *table = subject->tables; table->name; table++)
		if (!strcmp(table->name, command))
			return true;
	return is_among(command, others);
}

static bool is_allowed_option(const char *name)
{
	static const char *const names[] = { "at",     "by",   "each",	"exact", "histogram",
					     "limit",  "of",   "rough", "since", "sort",
					     "thread", "tree", "until", "where", NULL };

	return is_among(name, names);
}

static int answer(const struct page_subject *subject, char *const *words, int watched_fd,
		  struct tb_error *error)
{
	char messages[MOST_NOTES];
	char ending[sizeof("\f255\n")];
	struct text notes = text_in(messages, sizeof(messages));
	int fd = scratch_open(error);
	int status;

	if (fd < 0)
		return fd;
	status = self_run(
		&(struct self_run){ words, subject->recording_fd, fd, watched_fd, &notes }, error);

	snprintf(ending, sizeof(ending), "\f%d\n", (uint8_t)status);
	if (status >= 0 && !(write_all(fd, ending, strlen(ending)) &&
			     write_all(fd, messages, (size_t)(notes.at - messages))))
		status = error_errno(error, "cannot write a temporary file (TMPDIR moves it)");
	if (status >= 0)
		return fd;
	file_close(fd);
	return status;
}

int question_ask(const struct page_subject *subject, const char *command,
		 const struct question_option *options, int watched_fd, struct tb_error *error)
{
	const char *const first[] = { "tbuf", QUESTION_WORD, command, SELF_SOURCE_PATH };
	ARRAY(char *) words = { 0 };
	size_t borrowed;
	int fd;

	if (!is_allowed_command(subject, command))
		return error_set(error, TB_E_USAGE, "the page has no such command");
	for (const struct question_option *option = options; option->name; option++)
		if (!is_allowed_option(option->name))
			return error_set(error, TB_E_USAGE, "the page has no such option");

	for (size_t i = 0; i < COUNT_OF(first); i++)
		*must(array_push(&words)) = (char *)first[i];
	for (char *const *word = subject->source_options; *word; word++)
		*must(array_push(&words)) = *word;
	borrowed = words.count;

	/* One word each, so that no value can be taken for an option. */
	for (; options->name; options++) {
		char **word = must(array_push(&words));

		must(asprintf(word, "--%s%s%s", options->name, *options->value ? "=" : "",
			      options->value) >= 0);
	}
	*must(array_push(&words)) = NULL;

	fd = answer(subject, words.items, watched_fd, error);
	while (words.count > borrowed)
		free(words.items[--words.count]);
	free(words.items);
	return fd;
}

void subject_write(struct writer *out, const struct page_subject *subject)
{
	writer_text(out, "\"version\":\"" TB_VERSION "\",\"title\":");
	write_json_string(out, subject->title);
	writer_text(out, ",\"tables\":[");
	for (const struct page_table *table = subject->tables; table->name; table++) {
		writer_printf(out, "%s{\"name\":\"%s\",\"each\":%s,\"histogram\":%s,\"summary\":",
			      table == subject->tables ? "" : ",", table->name,
			      table->has_each ? "true" : "false",
			      table->has_histogram ? "true" : "false");
		write_json_string(out, table->summary);
		writer_text(out, ",\"groups\":[");
		for (size_t i = 0; table->groups[i]; i++)
			writer_printf(out, "%s\"%s\"", i ? "," : "", table->groups[i]);
		writer_text(out, "]}");
	}
	writer_text(out, "],");
}
