/* Encoding slots into blocks. It knows no ring, and belongs to one context at a time. */
#ifndef TB_BLOCK_ENCODE_H
#define TB_BLOCK_ENCODE_H

#include "shared/history.h"
#include "state.h"

#define TB_SITE_BUCKET_BITS 6
#define TB_MAX_EPOCHS_KEPT 64u	       /* well below the 256 that a site can tell apart */
#define TB_NO_BLOCK TB_FILL(0xffff, 0) /* which reads as full */

struct tb_encoder {
	uint8_t site_count;
	uint8_t epoch; /* counts blocks, divided by 2^epoch_shift */
	uint8_t epoch_shift;
	uint8_t epochs_kept; /* a site that was last used this long ago is in no block */
	uint8_t searched;    /* the sites before this one are not free in this epoch */
	uint8_t defined;     /* the site that was defined last; a slot defines at most one */
	uint16_t room;	     /* for records in each block */
	struct tb_site *sites;
	struct tb_block_head *block;
	uint32_t fill; /* the block's own, or TB_NO_BLOCK */
	uint32_t check;
	uint32_t usual_fill; /* the fill below which a usual slot may be put, or 0 */
	uint32_t echoes;     /* the exact ones in this block */
	uint32_t opened;
	uint32_t site_changes;
	struct tb_block_model model;
	uint8_t buckets[1u << TB_SITE_BUCKET_BITS]; /* one more than a site's index, or 0 */
};

/*
 * `sites` is zeroed, or is as an earlier encoder left it. A site stays as it is until `blocks_kept`
 * blocks have been opened since its last use.
 */
TB_INLINE void tb_encoder_start(struct tb_encoder *e, struct tb_site *sites, uint32_t site_count,
				uint32_t block_bytes, uint32_t blocks_kept)
{
	uint8_t shift = 0;

	/* Volatile, or the compiler would call memset. */
	for (size_t i = 0; i < sizeof(*e); i++)
		((volatile uint8_t *)e)[i] = 0;

	e->fill = TB_NO_BLOCK;
	e->sites = sites;
	e->site_count = (uint8_t)site_count;
	e->room = (uint16_t)(block_bytes - sizeof(struct tb_block_head));
	while (blocks_kept >> shift > TB_MAX_EPOCHS_KEPT)
		shift++;
	e->epoch_shift = shift;
	e->epochs_kept = (uint8_t)((blocks_kept >> shift) + (shift ? 2 : 0));
}

/* Empties `block`, and goes on in it with slot number `first`. A block needs no closing. */
void tb_encoder_open(struct tb_encoder *encoder, struct tb_block_head *block, uint32_t first,
		     uint32_t salt);

/*
 * Append the next slot, a private copy that is whole, or a loss of the next `count`, which is from
 * 1 to TB_MAX_LOSS. They return false if no block is open or it is full. All fits an empty block.
 */
bool tb_encoder_put(struct tb_encoder *encoder, const struct tb_entry *slot);
bool tb_encoder_lose(struct tb_encoder *encoder, uint32_t count, enum tb_loss_cause cause);

/* For the packer's own path for the usual slot, which writes the same records. */

#define TB_USUAL_RECORD_BYTES 5u /* the most that it writes with no look at the room */

TB_INLINE uint8_t *tb_encoder_records(const struct tb_encoder *e)
{
	return (uint8_t *)(e->block + 1);
}

TB_INLINE uint8_t *tb_site_bucket(struct tb_encoder *e, uint32_t kind, uint32_t ip, uint32_t first)
{
	return &e->buckets[(kind + ip + first) * TB_SEAL_K32_ >> (32 - TB_SITE_BUCKET_BITS)];
}

/*
 * The site with these three, which it marks as in use; or TB_NO_SITE. A chain runs from higher
 * indexes to lower, so that no damage to the table can make it endless or lead out of it.
 */
TB_INLINE uint32_t tb_site_find(struct tb_encoder *e, uint32_t kind, uint32_t ip, uint32_t first)
{
	uint32_t index = *tb_site_bucket(e, kind, ip, first) - 1u;

	for (uint32_t limit = e->site_count; index < limit;) {
		struct tb_site *site = &e->sites[index];

		if (site->first == first && site->kind == kind && site->ip == ip) {
			site->epoch = e->epoch;
			if (index >= TB_MAX_SITES)
				__builtin_unreachable(); /* which spares the caller a test */
			return index;
		}
		limit = index;
		index = site->link - 1u;
	}
	return TB_NO_SITE;
}

TB_INLINE bool tb_is_irq(uint32_t kind)
{
	return (TB_KIND_TYPE(kind) | 1) == TB_EV_IRQ_EXIT;
}

/* A correction as it is written: small, whichever its sign. */
TB_INLINE uint32_t tb_fold(uint32_t difference)
{
	return difference << 1 ^ -(difference >> 31);
}

/* Takes a record into the block. A reader accepts the block after either store. */
TB_INLINE void tb_encoder_commit(struct tb_encoder *e, uint32_t fill, uint32_t word)
{
	struct tb_block_head *block = e->block;
	uint32_t check = tb_block_check(e->check, word);

	e->fill = fill;
	e->check = check;
	tb_arch_store_release(&block->fill, fill);
	tb_arch_store_release(&block->check, check);
}

#endif
