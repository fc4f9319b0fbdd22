/* Reads XRay's YAML a mapping at a time, through libyaml, and finds its way back after damage. */
#ifndef READER_SOURCE_IMPORT_XRAY_PARSER_H
#define READER_SOURCE_IMPORT_XRAY_PARSER_H

#include "reader/source/import/xray/fields.h"
#include "reader/source/lines.h"

enum xray_item {
	XRAY_END,
	XRAY_HEADER,
	XRAY_RECORD,
	XRAY_DAMAGE, /* something was passed over */
};

#define XRAY_LAST_LINE UINT64_MAX

struct xray_place {
	uint64_t line;
	uint64_t last_line; /* of damage, if it reaches beyond `line`; or XRAY_LAST_LINE */
	char problem[128];  /* with XRAY_DAMAGE */
};

/* How the document is laid out. */
enum xray_style {
	XRAY_NO_STYLE, /* it has no header */
	XRAY_BLOCK,    /* by indentation, as llvm-xray writes it */
	XRAY_FLOW,     /* all in braces, as JSON is */
};

/* By an input's first bytes. It needs no libyaml. */
enum xray_style xray_style_of(struct meta *meta, const uint8_t *bytes, size_t size);

struct xray_parser;

int xray_parser_open(struct meta *meta, struct input *input, struct xray_parser **parser,
		     struct tb_error *error);
void xray_parser_close(struct xray_parser *parser);

/* Returns an xray_item, or a status. */
int xray_parser_next(struct xray_parser *parser, struct xray_fields *fields,
		     struct xray_place *place, struct tb_error *error);

#endif
