/* Resolves addresses through the map of images, and remembers the answers. */
#include "reader/symbols/symbols.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "reader/base/array.h"
#include "reader/base/integer.h"
#include "reader/event/branch.h"
#include "reader/os/file.h"
#include "reader/symbols/images.h"

#ifdef HAVE_LIBIBERTY
#include <libiberty/demangle.h>
#endif

#define SIGNATURE_BYTES 4u
#define LOCATION_BYTES 288

enum usage {
	AS_INSTRUCTION,
	AS_RETURN_ADDRESS,
	AS_FUNCTION,
	USAGES,
};

struct answer {
	struct symbol symbol;
	uint64_t revision; /* of the meta: an address with no name may get one later */
};

struct symbols {
	struct images images;
	struct map answers[USAGES];
	ARRAY(struct image_symbol) variables; /* by their addresses in the trace */
	struct map object_names;
	bool has_variables;
	struct tb_error error; /* from opening the given files */
};

static const struct symbol no_symbol;

static void release(void *part)
{
	struct symbols *symbols = part;

	for (size_t i = 0; i < USAGES; i++)
		map_free(&symbols->answers[i], free);
	map_free(&symbols->object_names, NULL);
	free(symbols->variables.items);
	images_free(&symbols->images);
	free(symbols);
}

static struct symbols *symbols_of(struct meta *meta)
{
	struct symbols *symbols = meta_part(meta, release);

	if (symbols)
		return symbols;
	symbols = meta_add_part(meta, sizeof(*symbols), release);
	if (!symbols)
		return NULL;

	symbols->images.meta = meta;
	for (size_t i = 0; i < USAGES; i++)
		symbols->answers[i].hot = true;
	if (images_open_given(&symbols->images, &symbols->error)) {
		images_free(&symbols->images);
		symbols->images = (struct images){ .meta = meta };
	}
	return symbols;
}

int symbols_open(struct meta *meta, struct tb_error *error)
{
	struct symbols *symbols = symbols_of(meta);

	if (!symbols)
		return error_memory(error);
	if (error && symbols->error.status)
		*error = symbols->error;
	return symbols->error.status;
}

static const char *demangled(struct meta *meta, const char *name)
{
#ifdef HAVE_LIBIBERTY
	char *plain = cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);

	name = meta_text(meta, plain ? plain : name, SIZE_MAX);
	free(plain);
#else
	if (!strncmp(name, "_Z", 2))
		meta_warn(meta,
			  "C++ names stay mangled: this tbuf was built without libiberty-dev");
#endif
	return name;
}

static const char *location_of(struct meta *meta, const struct symbol *symbol)
{
	char buffer[LOCATION_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	text_source_line(&text, symbol);
	return symbol->source ? meta_text(meta, text_string(&text), sizeof(buffer)) : NULL;
}

static struct symbol resolve(struct symbols *symbols, uint64_t address, enum usage usage)
{
	struct symbol symbol = { .address = address };
	uint64_t back = usage == AS_RETURN_ADDRESS;
	const struct image_symbol *function;
	struct placed_image placed;
	struct source_line line;

	/* A call that ends the code returns to just beyond it, and Thumb adds one more. */
	if (!images_find(&symbols->images, address - 2 * back, &placed))
		return symbol;

	symbol.image = placed.path;
	symbol.build_id = placed.build_id;
	symbol.image_index = placed.index + 1;
	symbol.address = address - placed.bias;
	if (!placed.image)
		return symbol;

	symbol.address = image_code_address(placed.image, symbol.address);
	function = image_function(placed.image, symbol.address - back);
	if (function) {
		symbol.function = demangled(symbols->images.meta, function->name);
		symbol.offset = symbol.address - function->address;
	}

	/* Only errno distinguishes a lack of memory from an address with no line. */
	errno = 0;
	line = image_line(placed.image, symbol.address - back, usage == AS_FUNCTION);
	symbols->images.meta->out_of_memory |= !line.file && errno == ENOMEM;
	symbol.source = line.file;
	symbol.line = line.line;
	symbol.location = location_of(symbols->images.meta, &symbol);
	return symbol;
}

/* An id of the caller's own may fall inside some other function's code. */
static struct symbol resolve_function(struct symbols *symbols, uint64_t function)
{
	const char *given = meta_name(symbols->images.meta, TB_NAME_FUNCTION, function);
	struct symbol symbol = resolve(symbols, function, AS_FUNCTION);

	if (symbol.offset)
		symbol = (struct symbol){ .address = function };
	if (given)
		symbol.function = given;
	return symbol;
}

static NEVER_INLINE const struct symbol *find_out(struct meta *meta, uint64_t address,
						  enum usage usage)
{
	struct symbols *symbols = symbols_of(meta);
	struct answer *answer =
		symbols ? map_obtain(&symbols->answers[usage], address, sizeof(*answer)) : NULL;

	if (!answer) {
		meta->out_of_memory = true;
		return &no_symbol;
	}

	if (symbols->error.status)
		meta_warn(meta, "no symbols: %s", symbols->error.message);
	if (usage == AS_FUNCTION)
		answer->symbol = resolve_function(symbols, address);
	else if (!answer->symbol.function)
		answer->symbol = resolve(symbols, address, usage);
	answer->revision = meta->revision;
	return &answer->symbol;
}

static const struct symbol *look_up(struct meta *meta, uint64_t address, enum usage usage)
{
	const struct symbols *symbols = meta_part(meta, release);
	const struct answer *answer = symbols ? map_get(&symbols->answers[usage], address) : NULL;

	return answer && answer->revision == meta->revision ? &answer->symbol
							    : find_out(meta, address, usage);
}

const struct symbol *symbol_at(struct meta *meta, uint64_t address)
{
	return look_up(meta, address, AS_INSTRUCTION);
}

struct symbol symbol_in_binary(struct meta *meta, uint64_t address, uint32_t binary)
{
	const struct symbol *symbol = symbol_at(meta, address);
	char key[sizeof(BINARY_PROPERTY "4294967295")];
	const char *id;

	if (!binary)
		return *symbol;
	snprintf(key, sizeof(key), BINARY_PROPERTY, binary);
	id = meta_property(meta, key);
	if (!id || (symbol->build_id && !strncasecmp(symbol->build_id, id, strlen(id))))
		return *symbol;
	return (struct symbol){ .build_id = id, .address = address };
}

const struct symbol *symbol_of_ip(struct meta *meta, uint64_t ip)
{
	return look_up(meta, ip, AS_RETURN_ADDRESS);
}

const struct symbol *symbol_of_function(struct meta *meta, uint64_t function)
{
	return look_up(meta, function, AS_FUNCTION);
}

struct variable_walk {
	struct symbols *symbols;
	uint64_t bias;
};

/* A variable of no size shares its address with the next. */
static void add_variable(void *user, uint64_t address, uint64_t size, const char *name)
{
	struct variable_walk *walk = user;
	struct image_symbol *variable = name && size ? array_push(&walk->symbols->variables) : NULL;

	if (variable)
		*variable = (struct image_symbol){ name, address + walk->bias, size };
	walk->symbols->images.meta->out_of_memory |= name && size && !variable;
}

static int compare_variables(const void *left, const void *right)
{
	const struct image_symbol *a = left;
	const struct image_symbol *b = right;

	return a->address == b->address	 ? strcmp(a->name, b->name)
	       : a->address < b->address ? -1
					 : 1;
}

static int compare_with_variable(const void *key, const void *item)
{
	const struct image_symbol *variable = item;
	uint64_t address = *(const uint64_t *)key;

	return address < variable->address ? -1 : address - variable->address >= variable->size;
}

/* Only in the files that the user gave, so that naming a lock never opens a process's libraries. */
static const struct image_symbol *variable_around(struct symbols *symbols, uint64_t address)
{
	struct placed_image placed;

	if (!symbols->has_variables) {
		for (size_t i = 0; images_given(&symbols->images, i, &placed); i++)
			image_data(placed.image, add_variable,
				   &(struct variable_walk){ symbols, placed.bias });
		if (symbols->variables.count)
			qsort(symbols->variables.items, symbols->variables.count,
			      sizeof(struct image_symbol), compare_variables);
		symbols->has_variables = true;
	}
	if (!symbols->variables.count)
		return NULL;
	return bsearch(&address, symbols->variables.items, symbols->variables.count,
		       sizeof(struct image_symbol), compare_with_variable);
}

const char *symbols_variable_name(struct meta *meta, uint64_t object)
{
	struct symbols *symbols = symbols_of(meta);
	const struct image_symbol *variable = symbols ? variable_around(symbols, object) : NULL;
	const char *name = variable ? map_get(&symbols->object_names, object) : NULL;
	char buffer[LOCATION_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (name || !variable)
		return name;

	text_symbol(&text, &(struct symbol){ .function = demangled(meta, variable->name),
					     .offset = object - variable->address });
	name = meta_text(meta, buffer, strlen(text_string(&text)));
	meta->out_of_memory |= !map_put(&symbols->object_names, object, (void *)name);
	return name;
}

const char *symbols_object_name(struct meta *meta, uint64_t object)
{
	const char *name = meta_name(meta, TB_NAME_OBJECT, object);

	return name ? name : symbols_variable_name(meta, object);
}

void text_symbol(struct text *text, const struct symbol *symbol)
{
	if (symbol->function) {
		text_add(text, symbol->function);
	} else if (symbol->image) {
		text_add(text, base_name(symbol->image));
	} else {
		if (symbol->build_id)
			text_printf(text, "%s:", symbol->build_id);
		text_hex(text, symbol->address);
		return;
	}

	if (symbol->offset || !symbol->function) {
		text_char(text, '+');
		text_hex(text, symbol->function ? symbol->offset : symbol->address);
	}
}

void text_source_line(struct text *text, const struct symbol *symbol)
{
	if (!symbol->source)
		return;
	text_add(text, base_name(symbol->source));
	if (symbol->line) {
		text_char(text, ':');
		text_decimal(text, symbol->line);
	}
}

/* The id holds only the low bits of the address, which is enough within one section. */
static bool read_format(struct meta *meta, const struct placed_image *placed, uint32_t id)
{
	struct image_section section;
	uint32_t signature;
	const char *format;
	uint64_t offset;
	size_t room;

	if (!image_section(placed->image, TB_FORMATS_SECTION, &section))
		return false;
	offset = (id * 4ull - section.address - (section.loaded ? placed->bias : 0)) %
		 (TB_LOG_ID_IN_ELF * 4ull);
	if (offset + SIGNATURE_BYTES >= section.size)
		return false;

	signature =
		(uint32_t)integer_at(section.bytes + offset, SIGNATURE_BYTES, section.big_endian);
	format = (const char *)section.bytes + offset + SIGNATURE_BYTES;
	room = section.size - (size_t)offset - SIGNATURE_BYTES;
	meta_set_string(meta, id, signature, format, strnlen(format, room));
	return true;
}

const struct meta_string *symbols_string(struct meta *meta, uint32_t id)
{
	const struct meta_string *string = meta_string(meta, id);
	struct placed_image placed;
	struct symbols *symbols;
	size_t cursor = 0;

	if (string || !(id & TB_LOG_ID_IN_ELF))
		return string;

	symbols = symbols_of(meta);
	while (symbols && images_next(&symbols->images, &cursor, &placed))
		if (read_format(meta, &placed, id))
			return meta_string(meta, id);

	meta_warn(meta, "some log formats are in the ELF file alone; give it with --elf");
	return NULL;
}
