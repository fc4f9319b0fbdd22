/* Parsing a range of addresses. */
#include "reader/source/address_range.h"

#include "reader/base/number.h"

static bool parse(const char *text, struct address_range *span)
{
	return scan_number(&text, &span->start) && *text++ == '+' &&
	       parse_size(text, &span->size) && span->size &&
	       span->size <= UINT64_MAX - span->start;
}

int address_range_to_scan(const struct meta *meta, struct address_range *span,
			  struct tb_error *error)
{
	const char *text = meta_setting(meta, "scan");

	*span = (struct address_range){ 0 };
	if (text && !parse(text, span))
		return error_set(error, TB_E_USAGE,
				 "--scan takes START+SIZE, as in 0x20000000+64K, not \"%s\"", text);
	return TB_OK;
}
