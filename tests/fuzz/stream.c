/*
 * Fuzzes a captured stream. Most mutations take a frame out of its symbols, change its bytes, and
 * spell it again with a good checksum, and with a good check if it has a block. So every input is a
 * capture that tbuf itself can be given. The runtime no longer sends version 1, whose seeds are in
 * inputs/stream.
 */
#include "reader/source/stream/blocks.h"
#include "reader/source/stream/deframe.h"
#include "support/fuzz.h"

#define MUTATIONS_A_RAW_ONE 8u
#define MUTATIONS_A_RESPELLING 16u
#define SPELLING_BYTES (2 * TB_WIRE_FRAME_BYTES)
#define BODY_BYTES (TB_WIRE_FRAME_BYTES - TB_WIRE_CHECK_BYTES)

struct picked_frame {
	size_t start; /* of its spelling in the capture */
	size_t end;
	bool text;
	size_t size;
	uint8_t bytes[TB_WIRE_FRAME_BYTES];
};

static uint8_t symbol(bool text, uint32_t bits)
{
	if (text)
		return (uint8_t)TB_WIRE_TEXT_SYMBOLS[bits];
	return TB_WIRE_SYMBOL + bits == UINT8_MAX ? TB_WIRE_FF : (uint8_t)(TB_WIRE_SYMBOL + bits);
}

static size_t spell(struct picked_frame *frame, uint8_t *line)
{
	uint32_t width = frame->text ? TB_WIRE_TEXT_BITS : TB_WIRE_SYMBOL_BITS;
	uint32_t check = tb_wire_check(frame->bytes, frame->size);
	uint32_t bits = 0, count = 0;
	uint8_t *at = line;

	for (size_t i = 0; i < TB_WIRE_CHECK_BYTES; i++)
		frame->bytes[frame->size++] = (uint8_t)(check >> 8 * i);

	if (frame->text)
		at = mempcpy(at, TB_WIRE_TEXT_OPEN, strlen(TB_WIRE_TEXT_OPEN));
	else
		*at++ = TB_WIRE_OPEN;
	for (size_t i = 0; i < frame->size; i++) {
		bits = bits << 8 | frame->bytes[i];
		for (count += 8; count >= width; count -= width)
			*at++ = symbol(frame->text, bits >> (count - width) & ((1u << width) - 1));
	}
	if (count)
		*at++ = symbol(frame->text, bits << (width - count) & ((1u << width) - 1));
	*at++ = frame->text ? (uint8_t)TB_WIRE_TEXT_CLOSE[0] : TB_WIRE_CLOSE;
	return (size_t)(at - line);
}

/* Each good frame is as likely as another. False if there is none. */
static bool pick_frame(const uint8_t *data, size_t size, unsigned int *seed,
		       struct picked_frame *frame)
{
	struct deframer deframer = { 0 };
	const uint8_t *at = data;
	unsigned int seen = 0;

	while (deframe(&deframer, &at, data + size)) {
		const uint8_t *opening;

		if ((unsigned int)rand_r(seed) % ++seen)
			continue;
		frame->text = at[-1] != TB_WIRE_CLOSE;
		opening = memrchr(data, frame->text ? TB_WIRE_TEXT_OPEN[0] : TB_WIRE_OPEN,
				  (size_t)(at - data));
		frame->start = (size_t)(opening - data);
		frame->end = (size_t)(at - data);
		frame->size = deframer.frame_size;
		memcpy(frame->bytes, deframer.frame, frame->size);
	}
	return seen;
}

/*
 * Takes a frame in as the reader would. Returns where its block's check is, and what it should be.
 */
static uint8_t *follow(struct stream_blocks *blocks, struct meta *meta, struct stream_frame *frame,
		       uint32_t *check)
{
	struct tb_block_source block;
	struct tb_decoder decoder;
	struct slots_lead lead;
	struct block_part part;
	struct tb_entry slot;

	if (frame->type == TB_WIRE_HEADER)
		decode_header(frame, &meta->header, check);
	if (frame->type == TB_WIRE_SITES)
		blocks_add_sites(blocks, meta, frame, false);
	if (frame->type != TB_WIRE_SLOTS || !decode_slots_lead(frame, &lead) ||
	    !decode_block_part(frame, &lead, &part) ||
	    !blocks_add_part(blocks, meta, lead.cpu, &part, &block))
		return NULL;

	for (tb_decoder_start(&decoder, &block); tb_decoder_next(&decoder, &slot) < TB_DECODED_END;)
		continue;
	*check = decoder.check;
	return frame->bytes + frame->at - sizeof(*check);
}

/* Without this, no changed block would get past its check. */
static void mend_check(const uint8_t *data, struct picked_frame *picked)
{
	static struct meta meta;
	struct stream_blocks blocks = { 0 };
	struct deframer deframer = { 0 };
	struct stream_frame frame;
	uint8_t *place = NULL;
	uint32_t check;

	meta.header = (struct tb_header){ 0 };
	for (const uint8_t *at = data; deframe(&deframer, &at, data + picked->start);)
		if (decode_frame(&frame, deframer.frame, deframer.frame_size))
			follow(&blocks, &meta, &frame, &check);
	if (decode_frame(&frame, picked->bytes, picked->size) && frame.version != 1)
		place = follow(&blocks, &meta, &frame, &check);

	for (size_t i = 0; place && i < sizeof(check); i++)
		picked->bytes[place - frame.bytes + i] = (uint8_t)(check >> 8 * i);
	blocks_free(&blocks);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	uint8_t line[SPELLING_BYTES];
	struct picked_frame frame;
	size_t length;

	if (!(rand_r(&seed) % MUTATIONS_A_RAW_ONE) || !pick_frame(data, size, &seed, &frame))
		return LLVMFuzzerMutate(data, size, room);

	frame.size = LLVMFuzzerMutate(frame.bytes, frame.size, BODY_BYTES);
	if (rand_r(&seed) % MUTATIONS_A_RAW_ONE)
		mend_check(data, &frame);
	frame.text ^= !(rand_r(&seed) % MUTATIONS_A_RESPELLING);
	length = spell(&frame, line);
	if (frame.start + length + (size - frame.end) > room)
		return LLVMFuzzerMutate(data, size, room);

	memmove(data + frame.start + length, data + frame.end, size - frame.end);
	memcpy(data + frame.start, line, length);
	return frame.start + length + (size - frame.end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_source(data, size);
	return 0;
}
