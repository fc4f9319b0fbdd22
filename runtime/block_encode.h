/* Encoding slots into blocks. It knows no ring, and belongs to one context at a time. */
#ifndef TB_BLOCK_ENCODE_H
#define TB_BLOCK_ENCODE_H

#include "shared/history.h"

#define TB_SITE_BUCKET_BITS 5

struct tb_encoder {
	uint8_t site_count;
	uint8_t epoch; /* counts blocks, divided by 2^epoch_shift */
	uint8_t epoch_shift;
	uint8_t epochs_kept; /* a site that was last used this long ago is in no block */
	uint8_t free_sites;  /* as counted in this epoch, or 255 if not yet */
	uint8_t hand;	     /* where the search for a free site goes on */
	uint16_t room;	     /* for records in each block */
	struct tb_site *sites;
	struct tb_block_head *block; /* NULL until one is opened */
	uint32_t fill;
	uint32_t check;
	uint32_t
		unusual; /* not 0 if the model has a counter, or a high half other than the TSC's */
	uint32_t echoes; /* the exact ones in this block */
	uint32_t opened;
	uint32_t site_changes;
	struct tb_block_model model;
	uint8_t buckets[1u << TB_SITE_BUCKET_BITS]; /* one more than a site's index, or 0 */
};

/*
 * `sites` is zeroed, or is as an earlier encoder left it. A site stays as it is until `blocks_kept`
 * blocks have been opened since its last use.
 */
void tb_encoder_start(struct tb_encoder *encoder, struct tb_site *sites, uint32_t site_count,
		      uint32_t block_bytes, uint32_t blocks_kept);

/* Empties `block`, and goes on in it with slot number `first`. A block needs no closing. */
void tb_encoder_open(struct tb_encoder *encoder, struct tb_block_head *block, uint32_t first,
		     uint32_t salt);

/*
 * Append the next slot, a private copy that is whole, or a loss of the next `count`, which is from
 * 1 to TB_MAX_LOSS. They return false if no block is open or it is full. All fits an empty block.
 */
bool tb_encoder_put(struct tb_encoder *encoder, const struct tb_entry *slot);
bool tb_encoder_lose(struct tb_encoder *encoder, uint32_t count, enum tb_loss_cause cause);

#endif
