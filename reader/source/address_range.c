/* Parsing a range of addresses. */
#include "reader/source/address_range.h"

#include "reader/base/number.h"

static bool parse(const char *text, struct span *span)
{
	return scan_number(&text, &span->start) && *text++ == '+' &&
	       parse_size(text, &span->size) && span->size &&
	       span->size <= UINT64_MAX - span->start;
}

int span_to_scan(const struct meta *meta, struct span *span, struct tb_error *error)
{
	const char *text = meta_setting(meta, "scan");

	*span = (struct span){ 0 };
	if (text && !parse(text, span))
		return error_set(error, TB_E_USAGE,
				 "--scan takes START+SIZE, as in 0x20000000+64K, not \"%s\"", text);
	return TB_OK;
}
