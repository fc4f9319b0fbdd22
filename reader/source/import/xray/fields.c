/* From the scalars of XRay's YAML to an entry. */
#include "reader/source/import/xray/fields.h"

#include <string.h>
#include <strings.h>

#include "reader/base/number.h"
#include "reader/event/types.h"

static const struct {
	const char *name;
	uint64_t most;
} keys[XRAY_KEYS] = {
	[XRAY_TYPE] = { "type", UINT16_MAX },
	[XRAY_CPU] = { "cpu", TB_MAX_CPUS - 1 },
	[XRAY_KIND] = { "kind", 0 },
	[XRAY_TSC] = { "tsc", UINT64_MAX - 1 },
	[XRAY_FUNC_ID] = { "func-id", INT32_MAX },
	[XRAY_FUNCTION] = { "function", 0 },
	[XRAY_ARGS] = { "args", UINT64_MAX },
	[XRAY_THREAD] = { "thread", UINT32_MAX },
	[XRAY_PROCESS] = { "process", UINT32_MAX },
	[XRAY_DATA] = { "data", 0 },
	[XRAY_VERSION] = { "version", UINT16_MAX },
	[XRAY_CONSTANT_TSC] = { "constant-tsc", 0 },
	[XRAY_NONSTOP_TSC] = { "nonstop-tsc", 0 },
	[XRAY_FREQUENCY] = { "cycle-frequency", UINT64_MAX },
};

void xray_fields_clear(struct xray_fields *fields)
{
	memset(fields, 0, offsetof(struct xray_fields, args));
}

enum xray_key xray_key_of(const char *name)
{
	enum xray_key key = 0;

	while (key < XRAY_KEYS && (*name != *keys[key].name || strcmp(name, keys[key].name) != 0))
		key++;
	return key;
}

const char *xray_key_name(enum xray_key key)
{
	return keys[key].name;
}

static bool read_number(const char *text, uint64_t most, uint64_t *value)
{
	return parse_number(text, value) && *value <= most;
}

static bool read_id(const char *text, uint64_t *value)
{
	bool negative = *text == '-';

	if (!read_number(text + negative, keys[XRAY_FUNC_ID].most + negative, value))
		return false;
	*value = (uint32_t)(negative ? -*value : *value);
	return true;
}

static bool read_kind(const char *text, uint64_t *value)
{
	for (uint32_t type = TB_EV_FUNCTION_ENTER; type < EVENT_TYPE_ROWS; type++) {
		const char *name = xray_kind_name(type);

		*value = type;
		if (name && !strcasecmp(text, name))
			return true;
	}
	return false;
}

static bool add_argument(struct xray_fields *fields, const char *text)
{
	uint64_t value;

	if (!read_number(text, UINT64_MAX, &value))
		return false;
	if (fields->arg_count < XRAY_ROOM_WORDS)
		fields->args[fields->arg_count++] = value;
	else
		fields->cut = true;
	return true;
}

bool xray_fields_set(struct xray_fields *fields, struct meta *meta, enum xray_key key,
		     const char *text, size_t length)
{
	uint64_t *number = &fields->numbers[key];

	fields->given |= XRAY_HAS(key);
	switch (key) {
	case XRAY_KIND:
		return read_kind(text, number);
	case XRAY_FUNC_ID:
		return read_id(text, number);
	case XRAY_FUNCTION:
		*number = length ? meta_add_string(meta, text, length) : 0;
		return true;
	case XRAY_ARGS:
		return add_argument(fields, text);
	case XRAY_DATA:
		fields->cut |= length > sizeof(fields->data);
		fields->data_bytes =
			(uint32_t)(length < sizeof(fields->data) ? length : sizeof(fields->data));
		memcpy(fields->data, text, fields->data_bytes);
		return true;
	case XRAY_CONSTANT_TSC:
	case XRAY_NONSTOP_TSC:
		*number = !strcasecmp(text, "true");
		return *number || !strcasecmp(text, "false");
	default:
		return read_number(text, keys[key].most, number);
	}
}

enum xray_key xray_fields_lack(const struct xray_fields *fields, uint32_t needed)
{
	uint32_t lacking = needed & ~fields->given;

	return lacking ? (enum xray_key)__builtin_ctz(lacking) : XRAY_KEYS;
}

void xray_fields_record(struct xray_fields *fields, struct tb_record *record, uint64_t *words)
{
	uint32_t room = (XRAY_ROOM_WORDS - fields->arg_count) * 8;
	uint32_t bytes = fields->data_bytes < room ? fields->data_bytes : room;
	uint64_t *data = words + XRAY_FIXED_WORDS + fields->arg_count;
	const uint64_t *numbers = fields->numbers;

	fields->cut |= bytes < fields->data_bytes;
	words[0] = numbers[XRAY_FUNC_ID];
	words[1] = numbers[XRAY_PROCESS] | numbers[XRAY_TYPE] << 32;
	words[2] = XRAY_SIZES(numbers[XRAY_FUNCTION], fields->arg_count, bytes);
	memcpy(words + XRAY_FIXED_WORDS, fields->args, fields->arg_count * sizeof(*words));
	memset(data, 0, (bytes + 7) / 8 * sizeof(*words));
	pack_bytes(data, 0, fields->data, bytes);

	*record = (struct tb_record){
		.tsc = numbers[XRAY_TSC],
		.ctx = numbers[XRAY_THREAD],
		.words = words,
		.word_count = XRAY_FIXED_WORDS + fields->arg_count + (bytes + 7) / 8,
		.kind = TB_KIND(numbers[XRAY_KIND], FUNCTION_FROM_XRAY),
		.cpu = (uint32_t)numbers[XRAY_CPU],
		.flags = RECORD_IMPORTED & ~TB_RECORD_NO_TSC,
		.slots = 1,
	};
}
