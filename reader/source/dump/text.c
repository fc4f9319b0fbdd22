/* Passing a text's lines to the forms. */
#include "reader/source/dump/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/source/dump/row.h"

#define MAX_ODD_PERCENT 5u

static const struct text_form *const forms[] = { &intel_hex_form, &s_record_form, &listing_form };

struct form_state {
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

static int offer(struct text_load *load, struct form_state *states, const struct line *line,
		 struct tb_error *error)
{
	if (line->overlong) {
		text_damage(load, line->number,
			    "is longer than the limit of 64 KiB, and was skipped");
		return TB_OK;
	}

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		int taken = forms[i]->line(load, states[i].state, line, error);

		states[i].lines += taken > 0;
		if (taken)
			return taken < 0 ? taken : TB_OK;
	}
	return TB_OK;
}

static int offer_all(struct text_load *load, struct form_state *states, struct lines *lines,
		     struct tb_error *error)
{
	struct line line;
	uint64_t most = 0;
	int status;

	while ((status = rows_next_line(lines, &line, error)) > 0) {
		status = offer(load, states, &line, error);
		if (status)
			return status;
	}

	for (size_t i = 0; !status && i < COUNT_OF(forms); i++) {
		if (states[i].lines)
			status = forms[i]->end(load, states[i].state, error);
		if (states[i].lines > most) {
			most = states[i].lines;
			load->form = forms[i]->name;
		}
	}
	return status;
}

static int open_from_start(struct input *input, struct lines **lines, struct tb_error *error)
{
	int status = input_rewind(input, error);

	return status ? status : lines_open(input, lines, error);
}

static int find_radix(struct text_load *load, struct input *input, struct tb_error *error)
{
	struct lines *lines;
	int status = open_from_start(input, &lines, error);

	if (status)
		return status;
	status = rows_find_radix(lines, &load->radix, error);
	lines_close(lines);
	return status;
}

int text_load(struct text_load *load, struct input *input, struct tb_error *error)
{
	struct form_state states[COUNT_OF(forms)] = { 0 };
	struct lines *lines = NULL;
	int status = find_radix(load, input, error);

	for (size_t i = 0; !status && i < COUNT_OF(forms); i++) {
		states[i].state = calloc(1, forms[i]->state_bytes);
		if (!states[i].state)
			status = error_memory(error);
	}
	if (!status)
		status = open_from_start(input, &lines, error);
	if (!status)
		status = offer_all(load, states, lines, error);

	lines_close(lines);
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		free(states[i].state);
	return status;
}
