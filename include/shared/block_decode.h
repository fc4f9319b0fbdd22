/* Decoding a block of the packed history. Every byte of the block and of the sites is untrusted. */
#ifndef TB_SHARED_BLOCK_DECODE_H
#define TB_SHARED_BLOCK_DECODE_H

#include "shared/history.h"

/* The head and the sites are in this machine's byte order. */
struct tb_block_source {
	struct tb_block_head head;
	const uint8_t *records;
	uint32_t room; /* the bytes that may be read at `records` */
	const struct tb_site *sites;
	uint32_t site_count;
	uint32_t salt;
	uint32_t word_size;
};

enum tb_decoded {
	TB_DECODED_SLOT,
	TB_DECODED_LOSS,
	TB_DECODED_END,
	TB_DECODED_DAMAGE,
};

struct tb_decoder {
	const struct tb_block_source *source;
	struct tb_block_model model;
	uint32_t number; /* of the next slot */
	uint32_t check;
	uint32_t at;
	uint32_t exact;	   /* exact echoes that are due before the next record */
	uint32_t near;	   /* 0, or the biased step of an echo that is due after those */
	uint32_t trailing; /* exact echoes that follow the last record */
	uint32_t echoes;   /* exact ones so far */
	bool damaged;

	uint32_t flags_at; /* where the last slot has TB_STEP_HIDDEN; 0 for an echo, which has none
			    */
	uint32_t lost;	   /* the last loss */
	enum tb_loss_cause cause;
};

/*
 * A writer that decodes its own blocks names its own seal, so a small core gets no 64-bit product.
 */
#ifndef TB_DECODER_SEAL
#define TB_DECODER_SEAL(source, slot) tb_seal((source)->word_size, (source)->salt, slot)
#endif

#define TB_DECODE static inline __attribute__((unused)) TB_UNTRACED

TB_DECODE void tb_decoder_start(struct tb_decoder *d, const struct tb_block_source *source)
{
	d->source = source;
	tb_model_reset(&d->model);
	d->number = source->head.first;
	d->check = source->head.first + source->salt;
	d->at = 0;
	d->exact = 0;
	d->near = 0;
	d->trailing = TB_FILL_ECHOES(source->head.fill);
	d->echoes = 0;
	d->damaged = TB_FILL_BYTES(source->head.fill) > source->room;
}

TB_DECODE uint32_t tb_decode_byte_(struct tb_decoder *d)
{
	d->damaged |= d->at >= TB_FILL_BYTES(d->source->head.fill);
	return d->damaged ? 0 : d->source->records[d->at++];
}

TB_DECODE uint32_t tb_decode_number_(struct tb_decoder *d)
{
	uint32_t number = 0;

	for (uint32_t shift = 0; shift < 32; shift += 7) {
		uint32_t byte = tb_decode_byte_(d);

		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	d->damaged = true;
	return 0;
}

/* Makes a slot from its site, its step and the corrections that `wrong` announces. */
TB_DECODE enum tb_decoded tb_decode_slot_(struct tb_decoder *d, uint32_t site, uint32_t step,
					  uint32_t wrong, struct tb_entry *slot)
{
	tb_slot_word *words = (tb_slot_word *)(void *)slot;
	bool wide = d->source->word_size == 8;

	if ((site != TB_NO_SITE && site >= d->source->site_count) ||
	    wrong >= TB_WRONG(TB_SLOT_WORDS))
		return TB_DECODED_DAMAGE;

	tb_model_guess(&d->model, tb_site_at(d->source->sites, site), step, wide, slot);
	slot->kclock += wrong & TB_WRONG_TICK;
	for (uint32_t word = 0; wrong >= TB_WRONG(word); word++) {
		if (wrong & TB_WRONG(word)) {
			uint32_t folded = tb_decode_number_(d);

			words[tb_word_place(word)] += (folded >> 1) ^ -(folded & 1);
		}
	}
	if (d->damaged || !TB_KIND_TYPE(slot->kind))
		return TB_DECODED_DAMAGE;

	slot->number = d->number++;
	slot->seal = TB_DECODER_SEAL(d->source, slot);
	d->check = tb_block_check(d->check, slot->seal);
	tb_model_learn(&d->model, slot, wide);
	tb_model_note_echo(&d->model, tb_shape(site, wrong), step);
	return TB_DECODED_SLOT;
}

TB_DECODE enum tb_decoded tb_decode_echo_(struct tb_decoder *d, struct tb_entry *slot)
{
	uint32_t shape = tb_echo_shape(&d->model);
	uint32_t step = d->model.steps[0];

	if (d->exact) {
		d->exact--;
		d->echoes++;
	} else {
		step += d->near - TB_ECHO_BIAS;
		d->near = 0;
	}
	if (!shape || d->echoes > TB_MAX_BLOCK_ECHOES)
		return TB_DECODED_DAMAGE;

	d->flags_at = 0;
	return tb_decode_slot_(d, shape >> 1 & TB_NO_SITE, step, shape & TB_WRONG_TICK, slot);
}

TB_DECODE enum tb_decoded tb_decode_loss_(struct tb_decoder *d)
{
	uint32_t loss = tb_decode_number_(d);
	uint32_t cause = loss & ((1u << TB_LOSS_BITS) - 1);

	d->lost = loss >> TB_LOSS_BITS;
	if (d->damaged || !d->lost || cause > TB_LOSS_CLEARED ||
	    d->number - d->source->head.first + d->lost > TB_MAX_BLOCK_SPAN)
		return TB_DECODED_DAMAGE;

	d->cause = (enum tb_loss_cause)cause;
	d->number += d->lost;
	d->check = tb_block_check(d->check, loss);
	return TB_DECODED_LOSS;
}

TB_DECODE enum tb_decoded tb_decode_record_(struct tb_decoder *d, uint32_t first,
					    struct tb_entry *slot)
{
	uint32_t flags, step, wrong = 0;
	enum tb_decoded decoded;

	d->flags_at = d->at;
	flags = tb_decode_byte_(d);
	step = (flags | tb_decode_byte_(d) << 8) >> TB_STEP_SHIFT;
	if (flags & TB_STEP_LONG)
		step |= tb_decode_number_(d) << TB_STEP_BITS;

	if ((first & TB_FORM_MASK) == TB_FORM_SECOND)
		wrong = TB_WRONG(TB_WORD_SECOND);
	else if ((first & TB_FORM_MASK) == TB_FORM_MASKED)
		wrong = tb_decode_number_(d);

	decoded = tb_decode_slot_(d, first & ~TB_FORM_MASK, step, wrong, slot);
	if (decoded == TB_DECODED_SLOT && (flags & TB_STEP_HIDDEN))
		slot->seal |= TB_SEAL_HIDDEN;
	return decoded;
}

/* Gives the next slot, sealed, or the next loss. Trust only what tb_block_verify() vouches for. */
TB_DECODE enum tb_decoded tb_decoder_next(struct tb_decoder *d, struct tb_entry *slot)
{
	uint32_t first;

	if (d->damaged)
		return TB_DECODED_DAMAGE;
	if (d->exact || d->near)
		return tb_decode_echo_(d, slot);

	if (d->at == TB_FILL_BYTES(d->source->head.fill)) {
		d->exact = d->trailing;
		d->trailing = 0;
		return d->exact ? tb_decode_echo_(d, slot) : TB_DECODED_END;
	}

	first = tb_decode_byte_(d);
	if (first == TB_RECORD_LOSS)
		return tb_decode_loss_(d);
	if ((first & TB_FORM_MASK) != TB_FORM_ECHO)
		return tb_decode_record_(d, first, slot);

	d->near = first & TB_ECHO_STEP_MASK;
	d->exact = first == TB_RECORD_ECHOES ? tb_decode_number_(d) : !!(first & TB_ECHO_AFTER_ONE);
	return (first == TB_RECORD_ECHOES ? d->exact : d->near) ? tb_decode_echo_(d, slot)
								: TB_DECODED_DAMAGE;
}

/*
 * Whether a block is whole. `*end` is then the number after its last slot or loss. An encoder that
 * stopped between its stores of the fill and the check leaves a block that is whole without its
 * last.
 */
TB_DECODE bool tb_block_verify(const struct tb_block_source *source, uint32_t *end)
{
	struct tb_decoder d;
	struct tb_entry slot;
	bool whole = false;

	for (tb_decoder_start(&d, source);;) {
		uint32_t number = d.number;
		bool matches = d.check == source->head.check;
		enum tb_decoded decoded = tb_decoder_next(&d, &slot);

		if (decoded == TB_DECODED_DAMAGE)
			return false;
		if (matches)
			*end = number;
		if (decoded == TB_DECODED_END)
			return whole || matches;
		whole = matches;
	}
}

#endif
