/* Tells functions apart by their file and their address in it, and names them. */
#include "reader/analysis/calls/functions.h"

#define IMAGE_SHIFT 48
#define LABEL_BYTES 512

struct function *function_at(struct map *functions, struct meta *meta, uint64_t traced,
			     bool from_xray)
{
	uint64_t key = traced;
	struct function *function;

	if (!from_xray) {
		const struct symbol *symbol = symbol_of_function(meta, key);

		key = symbol->address ^ (uint64_t)symbol->image_index << IMAGE_SHIFT;
	}

	function = map_get(functions, key);
	if (function)
		return function;
	function = map_obtain(functions, key, sizeof(*function));
	if (!function)
		return NULL;

	function->index = (uint32_t)functions->count - 1;
	function->traced = traced;
	function->from_xray = from_xray;
	function->id =
		function->from_xray ? (int32_t)function->traced : (int64_t)function->index + 1;
	return function;
}

struct symbol function_symbol(struct meta *meta, const struct function *function)
{
	if (!function->from_xray)
		return *symbol_of_function(meta, function->traced);
	return (struct symbol){ .function = meta_name(meta, TB_NAME_FUNCTION, function->traced),
				.address = TB_UNKNOWN };
}

const char *function_label(struct meta *meta, const struct function *function)
{
	struct symbol symbol = function_symbol(meta, function);
	char buffer[LABEL_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (symbol.function)
		return symbol.function;
	if (function->from_xray)
		text_printf(&text, "#%d", (int)function->id);
	else
		text_symbol(&text, &symbol);
	return meta_text(meta, text_string(&text), sizeof(buffer));
}
