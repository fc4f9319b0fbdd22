/* The build id, for a port that cannot find it by itself. */
#include "state.h"

TB_UNTRACED int tb_set_build_id(const void *bytes, size_t size)
{
	struct tb_header *header = tb_buffer_in_use();

	if (!header)
		return TB_ERR_NO_BUFFER;
	if (size > TB_BUILD_ID_MAX)
		return TB_ERR_ARGUMENT;

	/* Volatile, or the compiler would call memcpy. */
	for (size_t i = 0; i < size; i++)
		((volatile uint8_t *)header->build_id)[i] = ((const uint8_t *)bytes)[i];
	header->build_id_bytes = (uint32_t)size;
	tb_port_publish(header, sizeof(*header));
	return 0;
}
