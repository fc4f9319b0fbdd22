/*
 * libyaml cannot go on after an error, and it reads ahead, so that an error would also cost the
 * record before it. The text is therefore cut into pieces by its indentation: the header, and then
 * each record. Each piece gets a libyaml of its own, a line at a time. A document that is all
 * in braces has no such pieces and may be one long line, so libyaml gets it whole.
 */
#include "reader/source/import/xray/parser.h"

#include <string.h>

#define OPENING_LINES 16u /* room for comments and directives */

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_header(const struct line *line)
{
	return starts_with(line->text, "header:");
}

static bool opens_braces(const struct line *line)
{
	const char *text = line->text + (starts_with(line->text, "--- ") ? strlen("--- ") : 0);

	return text[strspn(text, " ")] == '{' && line->number <= OPENING_LINES;
}

enum xray_style xray_style_of(struct meta *meta, const uint8_t *bytes, size_t size)
{
	if (lines_any(meta, bytes, size, is_header))
		return XRAY_BLOCK;
	return lines_any(meta, bytes, size, opens_braces) ? XRAY_FLOW : XRAY_NO_STYLE;
}

#ifdef HAVE_YAML

#include <stdlib.h>
#include <yaml.h>

#include "reader/base/text.h"

/* Against a quote that never closes, which libyaml would hold in memory to the end of the file. */
#define MAX_EVENT_BYTES (1u << 20)

/* How deep each part lies. */
enum depth {
	IN_DOCUMENT = 1,
	IN_SECTION = 2, /* the header, or the list of records */
	IN_RECORD = 3,
	MAX_DEPTH = 16,
};

enum section {
	SECTION_NONE, /* a key of the document comes next */
	SECTION_HEADER,
	SECTION_RECORDS,
	SECTION_OTHER,
};

/* What the steps below return, besides an xray_item or a status. */
#define GO_ON (XRAY_DAMAGE + 1)

struct xray_parser {
	struct meta *meta;
	struct input *whole; /* for XRAY_FLOW. Or else: */
	struct lines *lines;
	struct line line; /* the last one read */
	int status;	  /* of reading it; 0 at the end */
	struct tb_error error;

	yaml_parser_t yaml;
	bool running;
	size_t given; /* of the line and its newline */
	size_t event_bytes;

	uint64_t first_line; /* of the piece */
	uint64_t last_line;  /* before the present one, that was not blank */
	bool piece_ended;    /* the present line is not part of it */
	bool in_record;	     /* the piece is one */
	size_t indent;	     /* of that record's dash */
	bool list_follows;   /* the line before was "records:" */

	uint32_t depth;
	enum section section;
	bool has_key; /* so a value comes next */
	enum xray_key key;
};

static size_t indent_of(const struct line *line)
{
	return strspn(line->text, " ");
}

static bool is_blank(const struct line *line)
{
	size_t at = strspn(line->text, " \t");

	return at == line->length || line->text[at] == '#';
}

static bool starts_record(const struct line *line)
{
	const char *text = line->text + indent_of(line);

	return starts_with(text, "- ") || !strcmp(text, "-");
}

static bool starts_piece(const struct line *line)
{
	return starts_record(line) || is_header(line);
}

static bool is_between_documents(const struct line *line)
{
	return is_blank(line) || starts_with(line->text, "---") || starts_with(line->text, "...");
}

static bool read_line(struct xray_parser *parser)
{
	if (parser->status > 0 && !is_between_documents(&parser->line)) {
		parser->last_line = parser->line.number;
		parser->list_follows = starts_with(parser->line.text, "records:");
	}
	parser->status = lines_next(parser->lines, &parser->line, &parser->error);
	parser->given = 0;
	return parser->status > 0;
}

static bool ends_piece(const struct xray_parser *parser)
{
	const struct line *line = &parser->line;

	if (!parser->in_record)
		return parser->list_follows && starts_record(line);
	return !is_blank(line) && (indent_of(line) <= parser->indent ||
				   starts_with(line->text + indent_of(line), "- {"));
}

static int give_text(void *user, unsigned char *buffer, size_t size, size_t *count)
{
	struct xray_parser *parser = user;
	const struct line *line = &parser->line;

	*count = 0;
	if (parser->given > line->length)
		parser->piece_ended = !read_line(parser) || ends_piece(parser);
	if (parser->piece_ended)
		return parser->status >= 0;

	*count = line->length - parser->given < size ? line->length - parser->given : size;
	memcpy(buffer, line->text + parser->given, *count);
	parser->given += *count;
	if (*count < size) {
		buffer[(*count)++] = '\n';
		parser->given++;
	}
	parser->event_bytes += *count;
	return !line->overlong && parser->event_bytes <= MAX_EVENT_BYTES;
}

static int give_bytes(void *user, unsigned char *buffer, size_t size, size_t *count)
{
	struct xray_parser *parser = user;
	ptrdiff_t got = input_read(parser->whole, buffer, size, &parser->error);

	if (got < 0) {
		parser->status = (int)got;
		return false;
	}
	*count = (size_t)got;
	parser->event_bytes += *count;
	return parser->event_bytes <= MAX_EVENT_BYTES;
}

/* One piece, with no lines after it. */
static int start_whole(struct xray_parser *parser, struct input *input, struct tb_error *error)
{
	if (!yaml_parser_initialize(&parser->yaml))
		return error_memory(error);

	yaml_parser_set_input(&parser->yaml, give_bytes, parser);
	parser->whole = input;
	parser->running = parser->piece_ended = true;
	parser->first_line = 1;
	return TB_OK;
}

/* Starts libyaml on the piece that the present line begins. */
static int start(struct xray_parser *parser, struct tb_error *error)
{
	if (!yaml_parser_initialize(&parser->yaml))
		return error_memory(error);

	yaml_parser_set_input(&parser->yaml, give_text, parser);
	yaml_parser_set_encoding(&parser->yaml, YAML_UTF8_ENCODING);
	parser->running = true;
	parser->given = parser->event_bytes = 0;
	parser->first_line = parser->line.number;
	parser->piece_ended = false;
	parser->in_record = starts_record(&parser->line);
	parser->indent = indent_of(&parser->line);
	parser->depth = parser->in_record ? IN_DOCUMENT : 0;
	parser->section = parser->in_record ? SECTION_RECORDS : SECTION_NONE;
	return GO_ON;
}

static void stop(struct xray_parser *parser)
{
	if (parser->running)
		yaml_parser_delete(&parser->yaml);
	parser->running = false;
}

int xray_parser_open(struct meta *meta, struct input *input, struct xray_parser **result,
		     struct tb_error *error)
{
	struct xray_parser *parser = calloc(1, sizeof(*parser));
	const uint8_t *bytes;
	size_t size = input_peek(input, &bytes);
	int status;

	if (!parser)
		return error_memory(error);
	status = xray_style_of(meta, bytes, size) == XRAY_FLOW
			 ? start_whole(parser, input, error)
			 : lines_open(input, &parser->lines, error);
	if (status) {
		free(parser);
		return status;
	}

	parser->meta = meta;
	/* Skips a log in front of the document. Its lines may begin with a dash too. */
	while (parser->lines && read_line(parser) && !is_header(&parser->line) &&
	       !(parser->list_follows && starts_record(&parser->line)))
		continue;
	*result = parser;
	return TB_OK;
}

void xray_parser_close(struct xray_parser *parser)
{
	stop(parser);
	lines_close(parser->lines);
	free(parser);
}

/* Keeps the first problem of a mapping. */
static void complain(struct xray_place *place, const char *what, const char *value)
{
	struct text text = text_in(place->problem, sizeof(place->problem));

	if (*place->problem)
		return;
	text_add(&text, what);
	if (value)
		text_printf(&text, " cannot be \"%.40s\"", value);
	text_string(&text);
}

/* Gives up the rest of the piece, and whatever else lies before the next. */
static int skip_on(struct xray_parser *parser, struct xray_place *place)
{
	while (parser->running && !parser->piece_ended)
		parser->piece_ended = !read_line(parser) || ends_piece(parser) ||
				      (!parser->in_record && starts_piece(&parser->line));
	stop(parser);

	while (parser->status > 0 && !starts_piece(&parser->line))
		read_line(parser);
	place->last_line = parser->whole ? XRAY_LAST_LINE : parser->last_line;
	return XRAY_DAMAGE;
}

static int next_piece(struct xray_parser *parser, struct xray_place *place, struct tb_error *error)
{
	bool document_ended = false;
	int result;

	for (; parser->status > 0 && is_between_documents(&parser->line); read_line(parser))
		document_ended |= starts_with(parser->line.text, "...");
	if (parser->status <= 0)
		return XRAY_END;
	if (starts_piece(&parser->line))
		return start(parser, error);

	place->line = parser->line.number;
	complain(place, "no record begins there", NULL);
	result = skip_on(parser, place);

	/* What follows the last document, such as a prompt, is no lost record. */
	return document_ended && parser->status <= 0 ? XRAY_END : result;
}

static uint32_t mapping_depth(const struct xray_parser *parser)
{
	if (parser->section == SECTION_HEADER)
		return IN_SECTION;
	return parser->section == SECTION_RECORDS ? IN_RECORD : MAX_DEPTH + 1;
}

/* A key comes twice where lost bytes have joined the halves of two records. */
static void take_key(struct xray_parser *parser, const char *text, const struct xray_fields *fields,
		     struct xray_place *place)
{
	parser->key = xray_key_of(text);
	parser->has_key = true;
	if (parser->key == XRAY_KEYS)
		meta_warn(parser->meta, "XRay has no key \"%.40s\"; it is ignored", text);
	else if (fields->given & XRAY_HAS(parser->key))
		complain(place, "a second key", text);
}

static int take_scalar(struct xray_parser *parser, const yaml_event_t *event,
		       struct xray_fields *fields, struct xray_place *place)
{
	const char *text = (const char *)event->data.scalar.value;
	uint32_t depth = mapping_depth(parser);

	if (parser->depth == IN_DOCUMENT) {
		if (parser->section != SECTION_NONE)
			parser->section = SECTION_NONE;
		else if (!strcmp(text, "header"))
			parser->section = SECTION_HEADER;
		else
			parser->section = strcmp(text, "records") ? SECTION_OTHER : SECTION_RECORDS;
	} else if (parser->depth < depth) {
		if (parser->section != SECTION_RECORDS)
			return GO_ON;
		place->line = parser->first_line + event->start_mark.line;
		complain(place, "a record", text);
		return XRAY_DAMAGE;
	} else if (parser->depth == depth && !parser->has_key) {
		take_key(parser, text, fields, place);
	} else {
		if (parser->key < XRAY_KEYS &&
		    ((parser->depth > depth && parser->key != XRAY_ARGS) ||
		     !xray_fields_set(fields, parser->meta, parser->key, text,
				      event->data.scalar.length)))
			complain(place, xray_key_name(parser->key), text);
		parser->has_key = parser->depth > depth;
	}
	return GO_ON;
}

static int go_in(struct xray_parser *parser, const yaml_event_t *event, struct xray_fields *fields,
		 struct xray_place *place)
{
	if (++parser->depth == mapping_depth(parser)) {
		xray_fields_clear(fields);
		parser->has_key = false;
		parser->key = XRAY_KEYS;
		place->line = parser->first_line + event->start_mark.line;
	}
	if (parser->depth < MAX_DEPTH)
		return GO_ON;
	complain(place, "it is nested too deeply", NULL);
	return skip_on(parser, place);
}

static int go_out(struct xray_parser *parser, const struct xray_place *place)
{
	int item = parser->section == SECTION_HEADER ? XRAY_HEADER : XRAY_RECORD;
	uint32_t depth = mapping_depth(parser);
	bool whole = parser->depth-- == depth;

	if (parser->depth == depth)
		parser->has_key = false;
	if (parser->depth <= IN_DOCUMENT)
		parser->section = SECTION_NONE;
	if (!whole)
		return GO_ON;
	return *place->problem ? XRAY_DAMAGE : item;
}

static int take_event(struct xray_parser *parser, const yaml_event_t *event,
		      struct xray_fields *fields, struct xray_place *place)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return take_scalar(parser, event, fields, place);
	case YAML_MAPPING_START_EVENT:
	case YAML_SEQUENCE_START_EVENT:
		return go_in(parser, event, fields, place);
	case YAML_MAPPING_END_EVENT:
	case YAML_SEQUENCE_END_EVENT:
		return go_out(parser, place);
	case YAML_ALIAS_EVENT:
		place->line = parser->first_line + event->start_mark.line;
		complain(place, "aliases are not read", NULL);
		return skip_on(parser, place);
	case YAML_STREAM_END_EVENT:
		stop(parser);
		return GO_ON;
	default:
		return GO_ON;
	}
}

static int take_error(struct xray_parser *parser, struct xray_place *place, struct tb_error *error)
{
	if (parser->yaml.error == YAML_MEMORY_ERROR)
		return error_memory(error);

	if (parser->in_record)
		place->line = parser->first_line;
	else if (parser->yaml.error == YAML_READER_ERROR)
		place->line = parser->whole ? parser->yaml.mark.line + 1 : parser->line.number;
	else
		place->line = parser->first_line + parser->yaml.problem_mark.line;
	if (parser->line.overlong || parser->event_bytes > MAX_EVENT_BYTES)
		complain(place, "a line or a value is too long", NULL);
	complain(place, parser->yaml.problem ? parser->yaml.problem : "it is not YAML", NULL);
	return skip_on(parser, place);
}

static int step(struct xray_parser *parser, struct xray_fields *fields, struct xray_place *place,
		struct tb_error *error)
{
	yaml_event_t event;
	int result;

	if (!parser->running)
		return next_piece(parser, place, error);
	if (!yaml_parser_parse(&parser->yaml, &event))
		return take_error(parser, place, error);

	parser->event_bytes = 0;
	result = take_event(parser, &event, fields, place);
	yaml_event_delete(&event);
	return result;
}

int xray_parser_next(struct xray_parser *parser, struct xray_fields *fields,
		     struct xray_place *place, struct tb_error *error)
{
	int result;

	*place->problem = '\0';
	place->last_line = 0;
	do
		result = step(parser, fields, place, error);
	while (result == GO_ON);

	if (parser->status >= 0)
		return result;
	if (error)
		*error = parser->error;
	return parser->status;
}

#endif
