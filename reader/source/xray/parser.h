/* Reads XRay's YAML a mapping at a time, through libyaml, and finds its way back after damage. */
#ifndef READER_SOURCE_XRAY_PARSER_H
#define READER_SOURCE_XRAY_PARSER_H

#include "reader/source/lines.h"
#include "reader/source/xray/fields.h"

enum xray_item {
	XRAY_END,
	XRAY_HEADER,
	XRAY_RECORD,
	XRAY_DAMAGE, /* something was passed over */
};

struct xray_place {
	uint64_t line;
	uint64_t last_line; /* of damage, if it reaches beyond `line` */
	char problem[128];  /* with XRAY_DAMAGE */
};

struct xray_parser;

int xray_parser_open(struct meta *meta, struct input *input, struct xray_parser **parser,
		     struct tb_error *error);
void xray_parser_close(struct xray_parser *parser);

/* Returns an xray_item, or a status. */
int xray_parser_next(struct xray_parser *parser, struct xray_fields *fields,
		     struct xray_place *place, struct tb_error *error);

#endif
