/* Passing a text's lines to the forms. */
#include "reader/source/memory/dump/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ODD_PERCENT 5u
#define MOST_FORMS 3u

/* A line goes to the first that takes it. */
static const struct text_form *const addressed_forms[MOST_FORMS + 1] = { &intel_hex_form,
									 &s_record_form,
									 &listing_form };
static const struct text_form *const plain_forms[] = { &plain_hex_form, NULL };

/* A list of these ends with no form. */
struct form_state {
	const struct text_form *form;
	void *state;
	uint64_t lines;
};

/* A serial log has some noise. In UTF-16 every other byte is zero, but never two in a row. */
bool dump_is_text(const uint8_t *bytes, size_t size)
{
	size_t odd = 0;

	for (size_t i = 0; i < size; i++) {
		if (!bytes[i] || bytes[i] == UINT8_MAX)
			odd += i && bytes[i - 1] == bytes[i];
		else
			odd += bytes[i] < ' ' && !strchr("\b\t\n\r\033", bytes[i]);
	}
	return odd * 100 <= size * MAX_ODD_PERCENT;
}

void text_damage(const struct text_load *load, uint64_t line, const char *what)
{
	if (load->meta)
		meta_warn(load->meta, "line %" PRIu64 " %s", line, what);
}

const char *text_last_word(const struct line *line, size_t *length)
{
	const char *end = line->text + line->length;
	const char *start;

	while (end > line->text && (uint8_t)end[-1] <= ' ')
		end--;
	for (start = end; start > line->text && !strchr(" \t]>", start[-1]);)
		start--;
	*length = (size_t)(end - start);
	return start;
}

/* Returns whether any form wants the next line too. */
static bool survey(const struct form_state *states, const struct line *line)
{
	bool wanted = line->overlong;

	for (; states->form && !line->overlong; states++)
		wanted |= states->form->survey && states->form->survey(states->state, line);
	return wanted;
}

static int offer(struct text_load *load, struct form_state *states, const struct line *line,
		 struct tb_error *error)
{
	if (line->overlong) {
		text_damage(load, line->number,
			    "is longer than the limit of 64 KiB, and was skipped");
		return TB_OK;
	}

	for (; states->form; states++) {
		int taken = states->form->line(load, states->state, line, error);

		states->lines += taken > 0;
		if (taken)
			return taken < 0 ? taken : TB_OK;
	}
	return TB_OK;
}

/* Goes through the text once: to survey it, or to offer its lines. */
static int walk(struct text_load *load, struct form_state *states, struct input *input,
		bool surveying, struct tb_error *error)
{
	struct lines *lines = NULL;
	struct line line;
	int status = input_rewind(input, error);

	if (!status)
		status = lines_open(input, &lines, error);
	for (bool wanted = true;
	     wanted && !status && (status = lines_next(lines, &line, error)) > 0;) {
		wanted = !surveying || survey(states, &line);
		status = surveying ? TB_OK : offer(load, states, &line, error);
	}
	lines_close(lines);
	return status;
}

/* The text is called by the form that took the most lines. */
static int conclude(struct text_load *load, const struct form_state *states, struct tb_error *error)
{
	uint64_t most = 0;
	int status = TB_OK;

	for (; !status && states->form; states++) {
		if (states->lines)
			status = states->form->end(load, states->state, error);
		if (states->lines > most) {
			most = states->lines;
			load->form = states->form->name;
		}
	}
	return status;
}

int text_load(struct text_load *load, struct input *input, struct tb_error *error)
{
	const struct text_form *const *forms = load->plain ? plain_forms : addressed_forms;
	struct form_state states[MOST_FORMS + 1] = { 0 };
	int status = TB_OK;

	for (size_t i = 0; !status && forms[i]; i++) {
		states[i] = (struct form_state){ forms[i], calloc(1, forms[i]->state_bytes), 0 };
		if (!states[i].state)
			status = error_memory(error);
	}
	if (!status)
		status = walk(load, states, input, true, error);
	if (!status)
		status = walk(load, states, input, false, error);
	if (!status)
		status = conclude(load, states, error);

	for (size_t i = 0; i < MOST_FORMS; i++)
		free(states[i].state);
	return status;
}
