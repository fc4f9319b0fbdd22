/* The tables of sites that a stream has sent, and each CPU's block, put together from its parts. */
#ifndef READER_SOURCE_STREAM_BLOCKS_H
#define READER_SOURCE_STREAM_BLOCKS_H

#include "reader/event/meta.h"
#include "reader/source/stream/decode.h"
#include "shared/block_decode.h"

/* Starts zeroed. */
struct stream_blocks {
	struct map tables; /* TB_WIRE_*_TABLE -> struct site_table */
	struct map open;   /* CPU -> struct open_block */
};

/*
 * Takes in a frame of sites. Returns false if it is malformed.
 *
 * Frames that were held back are all given `early` first, and then again in their turn. Early, a
 * description's site is taken unless a frame before it defines that site, since it then stood so
 * for all of those frames.
 */
bool blocks_add_sites(struct stream_blocks *blocks, struct meta *meta, struct stream_frame *frame,
		      bool early);

/*
 * Adds a part to a CPU's block, and gives the block so far, which lasts until the next call.
 * Returns false if an earlier part has not come.
 */
bool blocks_add_part(struct stream_blocks *blocks, struct meta *meta, uint32_t cpu,
		     const struct block_part *part, struct tb_block_source *block);

void blocks_free(struct stream_blocks *blocks);

#endif
