/* Naming a user's event and its fields. */
#include "state.h"

/*
 * Copies the next "name:type" of `*fields` to `field`, and steps past it.
 * Returns its length, 0 at the end, or an error.
 */
static TB_UNTRACED int next_field(const char **fields, char field[TB_NAME_BYTES + 1])
{
	const char *at = *fields;
	int length = 0;
	char type;

	while (*at == ' ')
		at++;
	for (; *at && *at != ' '; at++) {
		if (length == TB_NAME_BYTES)
			return TB_ERR_ARGUMENT;
		field[length++] = *at;
	}
	field[length] = '\0';
	*fields = at;

	if (!length)
		return 0;
	if (length < 3 || field[length - 2] != ':')
		return TB_ERR_ARGUMENT;
	type = field[length - 1];
	return type == 'u' || type == 'i' || type == 'x' || type == 'f' ? length : TB_ERR_ARGUMENT;
}

static TB_UNTRACED bool well_formed(const char *fields)
{
	char field[TB_NAME_BYTES + 1];

	for (uint32_t count = 0; count <= TB_MAX_ARGS; count++) {
		int length = next_field(&fields, field);

		if (length <= 0)
			return length == 0;
	}
	return false;
}

TB_UNTRACED int tb_name_event(uint32_t id, const char *name, const char *fields)
{
	char field[TB_NAME_BYTES + 1];
	int error;

	if (!fields)
		fields = "";
	if (id > TB_MAX_EVENT_ID || !name || !well_formed(fields))
		return TB_ERR_ARGUMENT;

	error = tb_put_name_(TB_NAME_EVENT, id, name);
	for (uint32_t index = 0; !error && next_field(&fields, field) > 0; index++)
		error = tb_put_name_(TB_NAME_FIELD, TB_FIELD_ID(id, index), field);
	return error;
}
