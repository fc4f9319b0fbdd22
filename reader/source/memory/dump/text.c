/* Reading a text in one layout: its lines are cleaned, unwrapped, and passed to the forms. */
#include "reader/source/memory/dump/text.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"

#define MOST_FORMS 3u
#define TAB_COLUMNS 8u
#define DIGITS_BESIDE_TICK 4u
#define ALIKE_COLUMNS 32u
#define LEAST_ROW_BYTES 4u

/* A line goes to the first that takes it. */
static const struct text_form *const addressed_forms[MOST_FORMS + 1] = { &intel_hex_form,
									 &s_record_form,
									 &listing_form };
static const struct text_form *const plain_forms[] = { &plain_form, NULL };

/* A list of these ends with no form. */
struct form_state {
	const struct text_form *form;
	void *state;
	uint64_t lines;
};

/* Drops the NULs that telnet sends, and the tick in fffff800`20000000, 2000'0000 or 2000_0000. */
static void clean(struct line *line)
{
	char *text = line->text;
	size_t kept = strcspn(text, "`'_"), digits = 0;

	while (text[kept] && hex_span(text + kept + 1) < DIGITS_BESIDE_TICK)
		kept += 1 + strcspn(text + kept + 1, "`'_");
	if (kept == line->length)
		return;

	kept = 0;
	for (size_t i = 0; i < line->length; i++) {
		bool is_tick = (text[i] == '`' || text[i] == '\'' || text[i] == '_') &&
			       digits >= DIGITS_BESIDE_TICK &&
			       hex_span(text + i + 1) >= DIGITS_BESIDE_TICK;

		digits = hex_value(text[i]) == NOT_HEX ? 0 : digits + 1;
		if (text[i] && !is_tick)
			text[kept++] = text[i];
	}
	text[kept] = 0;
	line->length = kept;
}

/* The line reader gives only the start of an overlong line, so those come from the whole file. */
struct long_lines {
	char *file;
	size_t at;
};

static int complete(struct text_load *load, struct long_lines *source, struct line *line,
		    struct tb_error *error)
{
	size_t size = (size_t)load->dump->size;
	int status = source->file ? TB_OK : dump_load(load->dump, &source->file, error);

	while (!status && line->overlong && source->at < size) {
		char *start = source->file + source->at;
		const char *end = memchr(start, '\n', size - source->at);
		size_t length = end ? (size_t)(end - start) : size - source->at;

		source->at += length + 1;
		if (length > LINE_MAX_BYTES) {
			start[length] = 0;
			*line = (struct line){ .text = start,
					       .length = length,
					       .number = line->number };
		}
	}
	return status;
}

/* A number of one digit and its separator can stand for a whole word. */
static bool make_room(struct text_load *load, size_t length)
{
	size_t most = (length + 1) * (load->layout.notation.width / 2u + 1);

	return array_reserve(&load->decoded, most) && array_reserve(&load->held, most);
}

int text_walk(struct text_load *load, line_visitor *visit, void *user, struct tb_error *error)
{
	struct long_lines long_lines = { 0 };
	struct lines *lines = NULL;
	struct line line;
	int status = input_rewind(load->dump->input, error);

	if (!status)
		status = lines_open(load->dump->input, &lines, error);
	for (bool more = !status; more && (status = lines_next(lines, &line, error)) > 0;) {
		if (line.overlong && load->dump->size <= DUMP_MAX_LOADED_BYTES &&
		    (status = complete(load, &long_lines, &line, error)) < 0)
			break;

		/* A tick counts towards the margin, so it stays until wrapped lines are joined. */
		if (load->layout.wrap == WRAP_NONE || strlen(line.text) < line.length)
			clean(&line);
		status = make_room(load, line.length) ? visit(load, user, &line, error)
						      : error_memory(error);
		more = status > 0;
	}
	lines_close(lines);
	free(long_lines.file);
	return status;
}

static size_t columns_of(const char *text)
{
	size_t columns = 0;

	for (; *text; text++)
		columns += *text == '\t' ? TAB_COLUMNS - columns % TAB_COLUMNS : 1;
	return columns;
}

/* Joins the pieces of each wrapped line, and gives the whole line to `visit`. */
struct unwrapper {
	line_visitor *visit;
	void *user;
	size_t margin;	/* the width of the widest row */
	size_t columns; /* of the last piece in `text` */
	ARRAY(char) text;
	struct line line;
};

static int find_margin(struct text_load *load, void *user, const struct line *line,
		       struct tb_error *error)
{
	struct listing_row row = { .bytes = load->decoded.items };
	size_t *margin = user, columns = columns_of(line->text);

	(void)error;
	if (columns > *margin)
		row_find(line->text, &load->layout.notation, &row);
	if (row.size >= LEAST_ROW_BYTES)
		*margin = columns;
	return 1;
}

/* Whether two lines begin with blanks and punctuation in the same places, as two rows do. */
static bool begin_alike(const char *first, const char *second)
{
	bool has_punctuation = false;

	for (size_t i = 0; i < ALIKE_COLUMNS; i++) {
		bool in_word = is_alphanumeric(first[i]);

		if (!first[i] || (in_word ? !is_alphanumeric(second[i]) : first[i] != second[i]))
			return false;
		has_punctuation |= !in_word;
	}
	return has_punctuation;
}

/* Blanks at the margin have been trimmed, so a piece that was wrapped may fall short of it. */
static bool continues(struct text_load *load, const struct unwrapper *unwrapper,
		      const struct line *line)
{
	struct listing_row row = { .bytes = load->decoded.items };
	size_t slack =
		load->layout.wrap == WRAP_AT_MARGIN ? TAB_COLUMNS : strcspn(line->text, " \t") + 2;

	return unwrapper->line.length && unwrapper->columns + slack >= unwrapper->margin &&
	       !is_repeat_mark(line) && !begin_alike(unwrapper->line.text, line->text) &&
	       !(row_parse(line->text, NULL, &load->layout.notation, &row) && row.size);
}

static int give_joined(struct text_load *load, struct unwrapper *unwrapper, struct tb_error *error)
{
	struct line line = unwrapper->line;

	unwrapper->line.length = 0;
	if (!line.length)
		return 1;
	clean(&line);
	return make_room(load, line.length) ? unwrapper->visit(load, unwrapper->user, &line, error)
					    : error_memory(error);
}

static int unwrap(struct text_load *load, void *user, const struct line *line,
		  struct tb_error *error)
{
	struct unwrapper *unwrapper = user;
	struct line *joined = &unwrapper->line;
	int status = continues(load, unwrapper, line) ? 1 : give_joined(load, unwrapper, error);

	if (status <= 0)
		return status;
	if (!array_reserve(&unwrapper->text, joined->length + line->length + 2))
		return error_memory(error);

	joined->text = unwrapper->text.items;
	if (!joined->length)
		joined->number = line->number;
	else if (load->layout.wrap == WRAP_AT_BLANKS || unwrapper->columns < unwrapper->margin)
		joined->text[joined->length++] = ' ';
	memcpy(joined->text + joined->length, line->text, line->length + 1);
	joined->length += line->length;
	joined->unended = line->unended;
	unwrapper->columns = columns_of(line->text);
	return 1;
}

/* As text_walk(), but joins the lines that were wrapped at `margin`, unless that is 0. */
static int walk_rows(struct text_load *load, size_t margin, line_visitor *visit, void *user,
		     struct tb_error *error)
{
	struct unwrapper unwrapper = { .visit = visit, .user = user, .margin = margin };
	int status = margin ? text_walk(load, unwrap, &unwrapper, error)
			    : text_walk(load, visit, user, error);

	if (!status)
		status = give_joined(load, &unwrapper, error);
	free(unwrapper.text.items);
	return status < 0 ? status : TB_OK;
}

static int survey(struct text_load *load, void *user, const struct line *line,
		  struct tb_error *error)
{
	bool wanted = line->overlong;

	(void)error;
	for (const struct form_state *states = user; states->form && !line->overlong; states++)
		wanted |= states->form->survey && states->form->survey(load, states->state, line);
	return wanted;
}

static int offer(struct text_load *load, void *user, const struct line *line,
		 struct tb_error *error)
{
	int taken = 0;

	if (line->overlong) {
		text_damage(load, line->number,
			    "is longer than the limit of 64 KiB for a text of over 64 MiB, and was "
			    "skipped");
		return 1;
	}

	for (struct form_state *states = user; states->form && !taken; states++) {
		taken = states->form->line(load, states->state, line, error);
		states->lines += taken > 0;
	}
	load->other_bytes += taken ? 0 : line->length;
	return taken < 0 ? taken : 1;
}

/* The text is named after the form that took the most lines. */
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

int text_load(struct text_load *load, struct tb_error *error)
{
	const struct text_form *const *forms =
		load->layout.placement == PLACE_BY_ADDRESS ? addressed_forms : plain_forms;
	struct form_state states[MOST_FORMS + 1] = { 0 };
	size_t margin = 0;
	int status = TB_OK;

	for (size_t i = 0; !status && forms[i]; i++) {
		states[i] = (struct form_state){ forms[i], calloc(1, forms[i]->state_bytes), 0 };
		if (!states[i].state)
			status = error_memory(error);
	}
	if (!status && load->layout.wrap != WRAP_NONE)
		status = text_walk(load, find_margin, &margin, error);
	if (!status)
		status = walk_rows(load, margin, survey, states, error);
	if (!status)
		status = walk_rows(load, margin, offer, states, error);
	if (!status)
		status = conclude(load, states, error);

	for (size_t i = 0; i < MOST_FORMS; i++)
		free(states[i].state);
	return status;
}
