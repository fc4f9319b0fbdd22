/* UF2, the format of drag-and-drop boot loaders: blocks of 512 bytes, each with its own address. */
#include <inttypes.h>
#include <string.h>

#include "reader/base/integer.h"
#include "reader/os/file.h"
#include "reader/source/memory/dump/dump.h"

#define UF2_MAGIC "UF2\nWQ]\x9e"
#define BLOCK_BYTES 512u
#define ADDRESS_AT 12u
#define SIZE_AT 16u
#define DATA_AT 32u
#define MAX_DATA_BYTES 476u

bool uf2_is_block(const uint8_t *bytes, size_t size)
{
	return size >= DATA_AT && !memcmp(bytes, UF2_MAGIC, strlen(UF2_MAGIC));
}

int uf2_load(struct meta *meta, struct ranges *ranges, uint64_t size, struct tb_error *error)
{
	int status = TB_OK;

	for (uint64_t at = 0; !status && at < size; at += BLOCK_BYTES) {
		uint8_t block[DATA_AT] = { 0 };
		uint64_t bytes;

		if (size - at >= BLOCK_BYTES && !read_at(ranges->fd, block, sizeof(block), at))
			return error_errno(error, "%s: cannot read", meta->path);

		bytes = integer_at(block + SIZE_AT, 4, false);
		if (uf2_is_block(block, sizeof(block)) && bytes <= MAX_DATA_BYTES)
			status = ranges_refer(ranges, integer_at(block + ADDRESS_AT, 4, false),
					      bytes, at + DATA_AT, error);
		else
			meta_warn(meta, "the UF2 block at byte %" PRIu64 " is damaged or cut short",
				  at);
	}
	return status;
}
