/*
 * libyaml gets the text a line at a time. It cannot go on after an error, so a new one is started
 * at the next line that begins a record or a document.
 */
#include "reader/source/xray/parser.h"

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
	struct lines *lines;
	struct line line; /* the last one read */
	int status;	  /* of reading it; 0 at the end */
	struct tb_error error;

	yaml_parser_t yaml;
	bool running;
	const char *preface; /* what libyaml gets before the line */
	size_t given;	     /* of the line and its newline */
	size_t event_bytes;
	uint64_t first_line; /* the number of what libyaml takes for line 0 */
	uint64_t resumed_at; /* the line at which this libyaml began */

	uint32_t depth;
	enum section section;
	bool has_key; /* so a value comes next */
	enum xray_key key;
};

static bool read_line(struct xray_parser *parser)
{
	parser->status = lines_next(parser->lines, &parser->line, &parser->error);
	parser->given = 0;
	return parser->status > 0;
}

static int give_text(void *user, unsigned char *buffer, size_t size, size_t *count)
{
	struct xray_parser *parser = user;
	const struct line *line = &parser->line;

	*count = 0;
	if (*parser->preface) {
		buffer[(*count)++] = (unsigned char)*parser->preface++;
		return 1;
	}
	if (parser->status <= 0 || (parser->given > line->length && !read_line(parser)))
		return parser->status == 0;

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

static bool starts_record(const struct line *line)
{
	return !strncmp(line->text + strspn(line->text, " "), "- ", 2);
}

static bool starts_document(const struct line *line)
{
	return !strncmp(line->text, "header:", strlen("header:"));
}

/* Starts libyaml on the present line, if it has not been tried, or else the next good one. */
static int start(struct xray_parser *parser, struct tb_error *error)
{
	while (parser->status > 0 &&
	       (parser->line.number <= parser->resumed_at ||
		!(starts_record(&parser->line) || starts_document(&parser->line))))
		read_line(parser);
	if (parser->status <= 0)
		return XRAY_END;
	if (!yaml_parser_initialize(&parser->yaml))
		return error_memory(error);

	yaml_parser_set_input(&parser->yaml, give_text, parser);
	yaml_parser_set_encoding(&parser->yaml, YAML_UTF8_ENCODING);
	parser->running = true;
	parser->preface = starts_record(&parser->line) ? "records:\n" : "\n";
	parser->given = parser->event_bytes = 0;
	parser->resumed_at = parser->line.number;
	parser->first_line = parser->line.number - 1;
	parser->depth = 0;
	parser->section = SECTION_NONE;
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
	int status = parser ? lines_open(input, &parser->lines, error) : error_memory(error);

	if (status) {
		free(parser);
		return status;
	}
	parser->meta = meta;
	read_line(parser);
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

static uint32_t mapping_depth(const struct xray_parser *parser)
{
	if (parser->section == SECTION_HEADER)
		return IN_SECTION;
	return parser->section == SECTION_RECORDS ? IN_RECORD : MAX_DEPTH + 1;
}

static void take_key(struct xray_parser *parser, const char *text)
{
	parser->key = xray_key_of(text);
	parser->has_key = true;
	if (parser->key == XRAY_KEYS)
		meta_warn(parser->meta, "XRay has no key \"%.40s\"; it is ignored", text);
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
		take_key(parser, text);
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
	stop(parser);
	return XRAY_DAMAGE;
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
		stop(parser);
		return XRAY_DAMAGE;
	case YAML_STREAM_END_EVENT:
		stop(parser);
		return XRAY_END;
	default:
		return GO_ON;
	}
}

static int take_error(struct xray_parser *parser, struct xray_place *place, struct tb_error *error)
{
	bool memory = parser->yaml.error == YAML_MEMORY_ERROR;

	place->line = parser->line.number;
	if (parser->yaml.error != YAML_READER_ERROR)
		place->line = parser->first_line + parser->yaml.problem_mark.line;
	if (parser->line.overlong || parser->event_bytes > MAX_EVENT_BYTES)
		complain(place, "a line or a value is too long", NULL);
	complain(place, parser->yaml.problem ? parser->yaml.problem : "it is not YAML", NULL);
	stop(parser);
	return memory ? error_memory(error) : XRAY_DAMAGE;
}

static int step(struct xray_parser *parser, struct xray_fields *fields, struct xray_place *place,
		struct tb_error *error)
{
	yaml_event_t event;
	int result;

	if (!parser->running)
		return start(parser, error);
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
