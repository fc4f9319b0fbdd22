/*
 * Fuzzes the decoder of blocks, and the join of a history to its ring. The input is one CPU's
 * history. A mutation breaks a block's check, so that is made again unless it is 0.
 */
#include "shared/block_decode.h"
#include "support/fuzz.h"

#define BOOT 1u
#define MAX_SLOTS 2000u /* in a block that is let through, to keep a run short */

/* Decodes from a copy of just the records' size. Returns the number after the last slot. */
static uint32_t check_anew(struct tb_block_head *head, const struct tb_history *history,
			   uint32_t word_size)
{
	uint32_t room = history->block_bytes - (uint32_t)sizeof(*head);
	uint8_t *records = fuzz_copy(head + 1, room);
	uint8_t *sites = fuzz_copy((const char *)history + tb_history_sites_offset(history),
				   history->site_count * sizeof(struct tb_site));
	struct tb_block_source source = { .head = *head,
					  .records = records,
					  .room = room,
					  .sites = (void *)sites,
					  .site_count = history->site_count,
					  .salt = tb_salt(BOOT, 0),
					  .word_size = word_size };
	uint32_t slots = 0, end = 0;
	struct tb_decoder decoder;
	enum tb_decoded decoded;
	struct tb_entry slot;

	tb_decoder_start(&decoder, &source);
	while ((decoded = tb_decoder_next(&decoder, &slot)) < TB_DECODED_END) {
		REQUIRE(++slots <= TB_MAX_BLOCK_ECHOES + room);
		REQUIRE(decoded == TB_DECODED_LOSS || tb_sealed(word_size, source.salt, &slot));
	}

	source.head.check = decoder.check;
	REQUIRE(tb_block_verify(&source, &end) == (decoded == TB_DECODED_END));
	REQUIRE(decoded != TB_DECODED_END || end == decoder.number);
	if (head->check)
		head->check = slots <= MAX_SLOTS ? decoder.check : 0;
	free(records);
	free(sites);
	return decoder.number;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t room = (size + sizeof(struct tb_history) + 63) / 64 * 64;
	size_t total = sizeof(struct tb_header) + room + TB_RING_BYTES(TB_MIN_SLOTS);
	struct tb_header *header = calloc(1, total);
	struct tb_history *history = (void *)(header + 1);
	struct tb_ring *ring = (void *)((char *)history + room);
	uint32_t end = 0;

	memcpy(history, data, size);
	*header = (struct tb_header){ .magic = { TB_MAGIC_0, TB_MAGIC_1 },
				      .version = TB_FORMAT_VERSION,
				      .word_size = size % 2 ? 4 : 8,
				      .boot = BOOT,
				      .flags = TB_HEADER_HISTORY,
				      .cpus = 1,
				      .slots = TB_MIN_SLOTS,
				      .name_offset = sizeof(*header),
				      .string_offset = sizeof(*header),
				      .ring_offset = (uint32_t)(sizeof(*header) + room),
				      .tsc_bits = 32,
				      .kclock_bits = 32,
				      .kclock_hz = 1000,
				      .tsc_hz = 168000000,
				      .control = TB_CLASS_ALL };

	if (history->site_count <= TB_MAX_SITES && history->block_bytes >= TB_MIN_BLOCK_BYTES &&
	    !((history->block_bytes | history->kept_bytes) % sizeof(uint32_t))) {
		for (size_t at = tb_history_blocks_offset(history);
		     at + history->block_bytes <= room; at += history->block_bytes) {
			uint32_t after = check_anew((void *)((char *)history + at), history,
						    header->word_size);

			end = after > end ? after : end;
		}
	}

	if (header->word_size == 4)
		ring->head.narrow[0] = end;
	else
		ring->head.wide = end;
	fuzz_source((uint8_t *)header, total);
	free(header);
	return 0;
}
