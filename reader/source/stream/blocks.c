/* Keeps what a stream's blocks need from other frames: their sites, and their earlier parts. */
#include "reader/source/stream/blocks.h"

#include <stdlib.h>
#include <string.h>

struct site_table {
	struct tb_site sites[TB_MAX_SITES];
	uint64_t seen_early; /* a bit for each site that a held frame defines */
};

struct open_block {
	uint64_t first;
	uint32_t table;
	uint32_t size;
	uint8_t records[BLOCK_RECORD_BYTES];
};

static void *obtain(struct map *map, struct meta *meta, uint32_t key, size_t size)
{
	void *value = map_obtain(map, key, size);

	meta->out_of_memory |= !value;
	return value;
}

bool blocks_add_sites(struct stream_blocks *blocks, struct meta *meta, struct stream_frame *frame,
		      bool early)
{
	uint32_t number = frame_up_to(frame, meta->header.cpus);
	struct site_table *table = obtain(&blocks->tables, meta, number, sizeof(*table));
	struct tb_site site = { 0 };

	if (table && !early)
		table->seen_early = 0;
	while (table && frame_has_more(frame)) {
		uint32_t index;
		bool standing;

		if (!decode_site(frame, &index, &standing, &site))
			return false;
		if (!early || (standing && !(table->seen_early >> index & 1)))
			table->sites[index] = site;
		table->seen_early |= (uint64_t)early << index;
	}
	return !frame->broken;
}

bool blocks_add_part(struct stream_blocks *blocks, struct meta *meta, uint32_t cpu,
		     const struct block_part *part, struct tb_block_source *block)
{
	struct site_table *table = obtain(&blocks->tables, meta, part->table, sizeof(*table));
	struct open_block *open = obtain(&blocks->open, meta, cpu, sizeof(*open));

	if (!table || !open)
		return false;
	if (part->offset &&
	    (part->first != open->first || part->table != open->table || part->offset > open->size))
		return false;

	open->first = part->first;
	open->table = part->table;
	open->size = part->offset + part->size;
	memcpy(open->records + part->offset, part->records, part->size);

	*block = (struct tb_block_source){
		.head = { (uint32_t)part->first, TB_FILL(open->size, part->echoes), part->check },
		.records = open->records,
		.room = open->size,
		.sites = table->sites,
		.site_count = TB_MAX_SITES,
		.salt = tb_salt(meta->header.boot, cpu),
		.word_size = meta->header.word_size,
	};
	return true;
}

void blocks_free(struct stream_blocks *blocks)
{
	map_free(&blocks->tables, free);
	map_free(&blocks->open, free);
}
