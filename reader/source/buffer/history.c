/* Reading a CPU's packed history. Each block is judged alone, and placed by its own numbers. */
#include "reader/source/buffer/history.h"

#include <stdlib.h>
#include <string.h>

#include "shared/block_decode.h"

#define MAX_HISTORY_BYTES (1u << 24)
#define LIVE_LOOKS 3 /* at a block that the packer may be changing */

/* A block that has passed its check. */
struct whole_block {
	uint64_t first;
	uint64_t end;
	struct tb_block_head head;
	uint32_t index;
};

struct history_copy {
	const struct region *region;
	uint32_t cpu;
	struct tb_history head;
	void *kept;
	struct tb_site sites[TB_MAX_SITES];
	uint8_t *records;	    /* of each block, by its index */
	struct whole_block *blocks; /* by their numbers, none within another */
	uint32_t count;
	uint32_t damaged;

	const struct whole_block *decoding; /* NULL if the decoder is in none */
	struct tb_block_source source;
	struct tb_decoder decoder;
};

static uint64_t histories_offset(const struct tb_header *header)
{
	return (uint64_t)header->string_offset + header->string_bytes;
}

static uint64_t stride(const struct tb_header *header)
{
	return (header->ring_offset - histories_offset(header)) / header->cpus;
}

uint64_t history_address(const struct region *region, uint32_t cpu)
{
	return region->address + histories_offset(&region->header) + cpu * stride(&region->header);
}

uint64_t history_block_address(const struct history_copy *copy, uint32_t index)
{
	return history_address(copy->region, copy->cpu) + tb_history_blocks_offset(&copy->head) +
	       (uint64_t)index * copy->head.block_bytes;
}

static uint32_t room_of(const struct history_copy *copy)
{
	return copy->head.block_bytes - (uint32_t)sizeof(struct tb_block_head);
}

static uint16_t half_word(const struct region *region, uint16_t half)
{
	return region->swapped ? __builtin_bswap16(half) : half;
}

/* What the source lacks reads as zeros. Returns whether all was there, or a status. */
static int read_bytes(const struct region *region, uint64_t address, void *bytes, size_t size,
		      struct tb_error *error)
{
	ptrdiff_t got =
		size ? region->memory->read(region->memory, address, bytes, size, error) : 0;

	if (got < 0)
		return (int)got;
	memset((char *)bytes + got, 0, size - (size_t)got);
	return (size_t)got == size;
}

static int read_head(const struct region *region, uint32_t cpu, struct tb_history *head,
		     struct tb_error *error)
{
	int found = read_bytes(region, history_address(region, cpu), head, sizeof(*head), error);

	head->version = half_word(region, head->version);
	head->site_count = half_word(region, head->site_count);
	head->block_bytes = half_word(region, head->block_bytes);
	head->kept_bytes = half_word(region, head->kept_bytes);
	head->block_count = region_word(region, head->block_count);
	head->newest = region_word(region, head->newest);
	head->opened = region_word(region, head->opened);
	head->packed = region_word(region, head->packed);
	head->tail = region_word(region, head->tail);
	return found;
}

static bool is_usable(const struct tb_history *head, uint64_t room)
{
	uint64_t bytes =
		tb_history_blocks_offset(head) + (uint64_t)head->block_count * head->block_bytes;

	return head->version == TB_HISTORY_VERSION && head->site_count <= TB_MAX_SITES &&
	       head->block_bytes >= TB_MIN_BLOCK_BYTES && head->block_bytes <= TB_MAX_BLOCK_BYTES &&
	       !((head->block_bytes | head->kept_bytes | room) % sizeof(uint32_t)) &&
	       head->block_count && bytes <= room && bytes <= MAX_HISTORY_BYTES;
}

static int read_sites(struct history_copy *copy, struct tb_error *error)
{
	const struct region *region = copy->region;
	int found = read_bytes(
		region, history_address(region, copy->cpu) + tb_history_sites_offset(&copy->head),
		copy->sites, copy->head.site_count * sizeof(*copy->sites), error);

	for (struct tb_site *site = copy->sites; site < copy->sites + copy->head.site_count;
	     site++) {
		site->kind = region_word(region, site->kind);
		site->ip = region_word(region, site->ip);
		site->first = region_word(region, site->first);
		site->second = half_word(region, site->second);
	}
	return found < 0 ? found : TB_OK;
}

/* The head is read first, so that it speaks of no record that the copy lacks. */
static int read_block(struct history_copy *copy, struct whole_block *block, struct tb_error *error)
{
	const struct region *region = copy->region;
	uint64_t address = history_block_address(copy, block->index);
	int found = read_bytes(region, address, &block->head, sizeof(block->head), error);

	block->head.first = region_word(region, block->head.first);
	block->head.fill = region_word(region, block->head.fill);
	block->head.check = region_word(region, block->head.check);
	if (found > 0 && block->head.fill)
		found = read_bytes(region, address + sizeof(block->head),
				   copy->records + (size_t)block->index * room_of(copy),
				   room_of(copy), error);
	return found < 0 ? found : TB_OK;
}

static struct tb_block_source source_of(const struct history_copy *copy,
					const struct whole_block *block)
{
	const struct tb_header *header = &copy->region->header;

	return (struct tb_block_source){
		.head = block->head,
		.records = copy->records + (size_t)block->index * room_of(copy),
		.room = room_of(copy),
		.sites = copy->sites,
		.site_count = copy->head.site_count,
		.salt = tb_salt(header->boot, copy->cpu),
		.word_size = header->word_size,
	};
}

/*
 * Gives a block its numbers, the nearest to `head` that fit, or none. Returns whether it is whole.
 */
static bool place_block(const struct history_copy *copy, struct whole_block *block, uint64_t head)
{
	struct tb_block_source source = source_of(copy, block);
	int64_t lead = (int32_t)(block->head.first - (uint32_t)head);
	uint32_t end = block->head.first;
	bool whole = !block->head.fill || tb_block_verify(&source, &end);

	if (lead < 0 && (uint64_t)-lead > head)
		lead += 1ll << 32;
	block->first = head + (uint64_t)lead;
	block->end = block->first + (whole ? end - block->head.first : 0);
	return whole;
}

/* Verifies `count` blocks with the sites as they now are, and notes those that fail. */
static int place_blocks(struct history_copy *copy, uint32_t count, uint64_t head, bool rereads,
			struct tb_error *error)
{
	int status = read_sites(copy, error);

	copy->damaged = 0;
	for (struct whole_block *block = copy->blocks; !status && block < copy->blocks + count;
	     block++) {
		if (place_block(copy, block, head))
			continue;
		copy->damaged++;
		if (rereads)
			status = read_block(copy, block, error);
	}
	return status;
}

static int compare_blocks(const void *a, const void *b)
{
	const struct whole_block *x = a, *y = b;

	if (x->first != y->first)
		return x->first < y->first ? -1 : 1;
	return (x->end < y->end) - (x->end > y->end);
}

/*
 * Copies the newest `count` blocks. The oldest go first, since the packer takes those next, and the
 * sites last, so that none is missing.
 */
static int load_blocks(struct history_copy *copy, uint32_t count, uint64_t head,
		       struct tb_error *error)
{
	uint32_t total = copy->head.block_count;
	int looks = copy->region->memory->live ? LIVE_LOOKS : 1;
	int status = TB_OK;

	copy->decoding = NULL;
	copy->count = 0;
	for (uint32_t i = 0; !status && i < count; i++) {
		copy->blocks[i].index = (copy->head.newest % total + total + 1 - count + i) % total;
		status = read_block(copy, &copy->blocks[i], error);
	}
	for (bool again = true; !status && again; again = looks && copy->damaged)
		status = place_blocks(copy, count, head, --looks, error);
	if (status)
		return status;

	qsort(copy->blocks, count, sizeof(*copy->blocks), compare_blocks);
	for (uint32_t i = 0; i < count; i++)
		if (copy->blocks[i].end > copy->blocks[i].first &&
		    copy->blocks[i].end > history_end(copy))
			copy->blocks[copy->count++] = copy->blocks[i];
	return TB_OK;
}

static int load_all(struct history_copy *copy, uint64_t head, struct tb_error *error)
{
	uint64_t kept_at = history_address(copy->region, copy->cpu) + sizeof(copy->head);
	int found;

	copy->kept = malloc(copy->head.kept_bytes + 1u);
	copy->records = calloc(copy->head.block_count, room_of(copy));
	copy->blocks = calloc(copy->head.block_count, sizeof(*copy->blocks));
	if (!copy->kept || !copy->records || !copy->blocks)
		return error_memory(error);

	found = read_bytes(copy->region, kept_at, copy->kept, copy->head.kept_bytes, error);
	return found < 0 ? found : load_blocks(copy, copy->head.block_count, head, error);
}

int history_open(const struct region *region, uint32_t cpu, uint64_t head, struct meta *meta,
		 struct history_copy **result, struct tb_error *error)
{
	struct history_copy *copy;
	struct tb_history found;
	int status;

	*result = NULL;
	if (!(region->header.flags & TB_HEADER_HISTORY))
		return TB_OK;
	status = read_head(region, cpu, &found, error);
	if (status < 0)
		return status;
	if (!is_usable(&found, stride(&region->header))) {
		if (meta)
			meta_warn(
				meta,
				"CPU %u: the history's head is damaged, missing or from a newer tbuf, so only the ring is read",
				cpu);
		return TB_OK;
	}

	copy = calloc(1, sizeof(*copy));
	if (!copy)
		return error_memory(error);
	*copy = (struct history_copy){ .region = region, .cpu = cpu, .head = found };
	status = load_all(copy, head, error);
	if (status) {
		history_close(copy);
		return status;
	}

	if (meta && copy->damaged)
		meta_warn(meta, "CPU %u: %u of the history's %u blocks failed the check", cpu,
			  copy->damaged, found.block_count);
	*result = copy;
	return TB_OK;
}

void history_close(struct history_copy *copy)
{
	if (!copy)
		return;
	free(copy->kept);
	free(copy->records);
	free(copy->blocks);
	free(copy);
}

int history_refresh(struct history_copy *copy, uint64_t head, struct tb_error *error)
{
	struct tb_history now;
	int found = read_head(copy->region, copy->cpu, &now, error);
	uint32_t opened = now.opened - copy->head.opened;

	if (found <= 0 || memcmp(&now, &copy->head, offsetof(struct tb_history, newest)))
		return found < 0 ? found : TB_OK;

	/* One more than those that were open since, because the two counts are stored in turn. */
	copy->head = now;
	return load_blocks(copy, opened + 2ull < now.block_count ? opened + 2 : now.block_count,
			   head, error);
}

/* The first block that ends after `number`, or NULL. */
static const struct whole_block *block_from(const struct history_copy *copy, uint64_t number)
{
	uint32_t low = 0, high = copy->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (copy->blocks[middle].end > number)
			high = middle;
		else
			low = middle + 1;
	}
	return low < copy->count ? &copy->blocks[low] : NULL;
}

uint64_t history_next(const struct history_copy *copy, uint64_t number)
{
	const struct whole_block *block = block_from(copy, number);

	if (!block)
		return UINT64_MAX;
	return block->first > number ? block->first : number;
}

uint64_t history_end(const struct history_copy *copy)
{
	return copy->count ? copy->blocks[copy->count - 1].end : 0;
}

static uint64_t decoder_place(const struct history_copy *copy)
{
	return copy->decoding->first + (copy->decoder.number - copy->decoding->head.first);
}

struct history_run history_read(struct history_copy *copy, uint64_t number, struct tb_entry *slots,
				size_t most)
{
	static const enum tb_gap_cause causes[] = { [TB_LOSS_OVERWRITTEN] = TB_GAP_OVERWRITTEN,
						    [TB_LOSS_TORN] = TB_GAP_TORN,
						    [TB_LOSS_CLEARED] = TB_GAP_CLEARED };
	const struct whole_block *block = block_from(copy, number);
	struct history_run run = { 0 };

	if (!block)
		return run;
	if (copy->decoding != block || decoder_place(copy) > number) {
		copy->decoding = block;
		copy->source = source_of(copy, block);
		tb_decoder_start(&copy->decoder, &copy->source);
	}

	/* A loss that follows slots is found again by the next call. */
	while (run.slots < most && decoder_place(copy) < block->end) {
		enum tb_decoded decoded = tb_decoder_next(&copy->decoder, &slots[run.slots]);

		if (decoder_place(copy) <= number)
			continue;
		if (decoded != TB_DECODED_SLOT) {
			run.lost = run.slots ? 0 : decoder_place(copy) - number;
			run.cause = causes[copy->decoder.cause];
			break;
		}
		run.slots++;
	}
	return run;
}

const void *history_kept(const struct history_copy *copy, size_t *bytes)
{
	*bytes = copy->head.kept_bytes;
	return copy->kept;
}

const struct tb_history *history_head(const struct history_copy *copy)
{
	return &copy->head;
}

/* Swaps the word that holds a record's flags, while the block is the one that was copied. */
static int set_hidden(const struct history_copy *copy, const struct whole_block *block, uint32_t at,
		      bool hidden, struct tb_error *error)
{
	enum {
		TRIES = 8
	};
	const struct region *region = copy->region;
	uint64_t start = history_block_address(copy, block->index);
	uint64_t address = start + sizeof(block->head) + (at & ~3u);
	int done = 0;

	for (int i = 0; !done && i < TRIES; i++) {
		uint32_t old, value, first;
		uint8_t *flags = (uint8_t *)&value + at % 4;

		done = read_bytes(region, address, &old, sizeof(old), error);
		if (done > 0)
			done = read_bytes(region, start, &first, sizeof(first), error);
		if (done <= 0 || region_word(region, first) != block->head.first)
			return done < 0 ? done : 0;

		value = old;
		*flags = (uint8_t)((*flags & ~TB_STEP_HIDDEN) | (hidden ? TB_STEP_HIDDEN : 0));
		done = region_swap(region, address, region_word(region, old),
				   region_word(region, value), error);
	}
	return done;
}

int history_hide(struct history_copy *copy, uint64_t number, bool hidden, struct tb_error *error)
{
	struct tb_entry slot;

	if (history_next(copy, number) != number || !history_read(copy, number, &slot, 1).slots)
		return 0;
	if (copy->decoder.flags_at)
		return set_hidden(copy, copy->decoding, copy->decoder.flags_at, hidden, error);
	if (!hidden)
		return 1;
	return error_set(
		error, TB_E_UNSUPPORTED,
		"the history holds this interrupt as a repeat of the one before, with no mark of its own; `tbuf record` makes a copy in which it can be hidden");
}
