/* The encoder of blocks, and its table of sites. */
#include "block_encode.h"

#define LEAST_ROOM 6u /* a block with less is full; an echo after any count of them needs 5 */
#define WIDE (sizeof(uintptr_t) == 8)

/* Sites */

/* Finds the link in the chain of `site` that leads to it, or would. */
TB_APART uint8_t *link_to(struct tb_encoder *e, const struct tb_site *site, uint32_t index)
{
	uint8_t *link = tb_site_bucket(e, site->kind, site->ip, site->first);

	for (uint32_t limit = e->site_count; *link - 1u > index && *link - 1u < limit;) {
		limit = *link - 1u;
		link = &e->sites[limit].link;
	}
	return link;
}

/* Gives `slot` a free site below `limit`, or TB_NO_SITE. An epoch looks at each site just once. */
TB_INLINE uint32_t define_site(struct tb_encoder *e, const struct tb_entry *slot, uint32_t ip,
			       uint32_t first, uint32_t limit)
{
	uint32_t second = (uint32_t)slot->payload[1];
	struct tb_site *site;
	uint32_t index;
	uint8_t *link;

	do {
		index = e->searched;
		if (index >= limit)
			return TB_NO_SITE;
		e->searched++;
		site = &e->sites[index];
	} while (site->kind && (uint8_t)(e->epoch - site->epoch) < e->epochs_kept);

	link = link_to(e, site, index);
	if (*link == index + 1)
		*link = site->link;

	site->kind = slot->kind;
	site->ip = ip;
	site->first = first;
	site->second = (uint16_t)(tb_is_switch(slot->kind) ? second >> 16 : second);
	site->epoch = e->epoch;
	tb_port_publish(site, sizeof(*site));
	e->defined = (uint8_t)index;
	e->site_changes++;

	link = link_to(e, site, index);
	site->link = *link;
	*link = (uint8_t)(index + 1);
	return index;
}

/*
 * A slot whose first word is an id gets a site of its own if it can. Else it shares one, whose
 * first word is 0, with all from the same call. The last eighth of the table is kept for those, so
 * that many ids crowd no call out.
 */
TB_INLINE uint32_t choose_site(struct tb_encoder *e, const struct tb_entry *slot)
{
	uint32_t kind = slot->kind;
	uint32_t ip = kind & TB_ENTRY_CONTINUES ? 0 : (uint32_t)slot->ip;
	uint32_t first = (uint32_t)slot->payload[0];

	if (kind & (TB_ENTRY_CONTINUES | TB_EV_USER | TB_EV_LOG))
		first = 0;
	for (;; first = 0) {
		uint32_t index = tb_site_find(e, kind, ip, first);

		if (index == TB_NO_SITE)
			index = define_site(e, slot, ip, first,
					    e->site_count - (first ? e->site_count / 8u : 0));
		if (index != TB_NO_SITE || !first)
			return index;
	}
}

/* Records */

/* Returns the offset after the number, which is past the room if the number did not fit. */
TB_APART uint32_t put_number(const struct tb_encoder *e, uint32_t at, uint32_t number)
{
	for (; at < e->room; number >>= 7) {
		if (number < 0x80) {
			tb_encoder_records(e)[at] = (uint8_t)number;
			break;
		}
		tb_encoder_records(e)[at++] = (uint8_t)(number | 0x80);
	}
	return at + 1;
}

/*
 * Writes a record's first byte, after the count of the exact echoes that only the fill has had.
 * There is room for both. Returns the offset after it.
 */
TB_APART uint32_t begin_record(const struct tb_encoder *e, uint32_t echoes, uint32_t first)
{
	uint32_t at = TB_FILL_BYTES(e->fill);

	if (echoes) {
		tb_encoder_records(e)[at] = TB_RECORD_ECHOES;
		at = put_number(e, at + 1, echoes);
	}
	tb_encoder_records(e)[at] = (uint8_t)first;
	return at + 1;
}

TB_INLINE bool is_full(const struct tb_encoder *e)
{
	return TB_FILL_BYTES(e->fill) + LEAST_ROOM > e->room;
}

/* The fill with an echo whose step is `longer` than the one that it repeats. */
TB_INLINE uint32_t put_echo(struct tb_encoder *e, uint32_t longer)
{
	uint32_t echoes = TB_FILL_ECHOES(e->fill);
	uint32_t first = TB_FORM_ECHO | (longer + TB_ECHO_BIAS);

	if (!longer) {
		e->echoes++;
		return e->fill + TB_FILL(0, 1);
	}
	return echoes == 1 ? begin_record(e, 0, first | TB_ECHO_AFTER_ONE)
			   : begin_record(e, echoes, first);
}

/* The offset after a slot's record. `differences` has a word for each bit of `wrong` from 1 up. */
TB_APART uint32_t put_record(struct tb_encoder *e, uint32_t site, uint32_t step, bool hidden,
			     uint32_t wrong, const uint32_t *differences)
{
	uint32_t form = wrong == TB_WRONG(TB_WORD_SECOND) ? TB_FORM_SECOND
			: wrong				  ? TB_FORM_MASKED
							  : TB_FORM_PLAIN;
	uint32_t at = begin_record(e, TB_FILL_ECHOES(e->fill), form | site) + 2;
	uint32_t low = step << TB_STEP_SHIFT | (step >> TB_STEP_BITS ? TB_STEP_LONG : 0) | hidden;

	if (at > e->room)
		return at;
	tb_encoder_records(e)[at - 2] = (uint8_t)low;
	tb_encoder_records(e)[at - 1] = (uint8_t)(low >> 8);
	if (low & TB_STEP_LONG)
		at = put_number(e, at, step >> TB_STEP_BITS);
	if (form == TB_FORM_MASKED)
		at = put_number(e, at, wrong);
	for (; wrong >>= 1; differences++)
		if (wrong & 1)
			at = put_number(e, at, tb_fold(*differences));
	return at;
}

/* Compares a slot with the guess. Returns TB_WRONG_*, and the differences by word. */
TB_INLINE uint32_t compare_slot(const struct tb_encoder *e, const struct tb_entry *slot,
				uint32_t site, uint32_t step, uint32_t *differences)
{
	struct tb_entry guess;
	uint32_t wrong;

	tb_model_guess(&e->model, tb_site_at(e->sites, site), step, WIDE, &guess);
	wrong = slot->kclock == guess.kclock + 1;
	guess.kclock += wrong;
	for (uint32_t word = 0; word < TB_SLOT_WORDS; word++) {
		uint32_t place = tb_word_place(word);

		differences[word] = ((const tb_slot_word *)(const void *)slot)[place] -
				    ((const tb_slot_word *)(void *)&guess)[place];
		if (differences[word])
			wrong |= TB_WRONG(word);
	}
	return wrong;
}

/* Whether the guesses are 0 for the counters and for all high halves but the TSC's. */
TB_INLINE bool is_narrow(const struct tb_block_model *model)
{
	uint32_t high = WIDE ? model->ip_high | model->ctx_high | model->first_high : 0;

	return !(high | model->pmc[0] | model->pmc[1]);
}

/* Only an interrupt's entry and exit are echoed, since an echo has no bit for tb_hide(). */
TB_INLINE bool may_echo(const struct tb_encoder *e, uint32_t kind, uint32_t shape, uint32_t step)
{
	return shape == tb_echo_shape(&e->model) && shape && tb_is_irq(kind) &&
	       step - e->model.steps[0] + TB_ECHO_BIAS - 1 < TB_ECHO_STEP_MASK;
}

TB_UNTRACED bool tb_encoder_put(struct tb_encoder *e, const struct tb_entry *slot)
{
	uint32_t step = (uint32_t)slot->tsc - (slot->kind & TB_ENTRY_CONTINUES ? 0 : e->model.tsc);
	bool hidden = slot->seal & TB_SEAL_HIDDEN;
	uint32_t differences[TB_SLOT_WORDS];
	uint32_t site, wrong, shape, fill;

	if (is_full(e) || e->echoes >= TB_MAX_BLOCK_ECHOES)
		return false;

	site = choose_site(e, slot);
	wrong = compare_slot(e, slot, site, step, differences);
	shape = tb_shape(site, wrong);
	if (!hidden && may_echo(e, slot->kind, shape, step))
		fill = put_echo(e, step - e->model.steps[0]);
	else if ((fill = put_record(e, site, step, hidden, wrong, differences)) > e->room)
		return false;

	tb_encoder_commit(e, fill, slot->seal & ~TB_SEAL_HIDDEN);
	tb_model_note_echo(&e->model, shape, step);
	tb_model_learn(&e->model, slot, WIDE);
	e->usual_fill = is_narrow(&e->model) ? e->room + 1u - TB_USUAL_RECORD_BYTES : 0;
	return true;
}

TB_UNTRACED bool tb_encoder_lose(struct tb_encoder *e, uint32_t count, enum tb_loss_cause cause)
{
	uint32_t loss = count << TB_LOSS_BITS | cause;
	uint32_t fill;

	/* A great loss begins a block, which keeps each block within TB_MAX_BLOCK_SPAN. */
	if (is_full(e) || (count > TB_MAX_LOSS / TB_MAX_BLOCK_BYTES && e->fill))
		return false;
	fill = put_number(e, begin_record(e, TB_FILL_ECHOES(e->fill), TB_RECORD_LOSS), loss);
	if (fill > e->room)
		return false;

	tb_encoder_commit(e, fill, loss);
	return true;
}

TB_UNTRACED void tb_encoder_open(struct tb_encoder *e, struct tb_block_head *block, uint32_t first,
				 uint32_t salt)
{
	e->block = block;
	e->fill = 0;
	e->check = first + salt;
	e->echoes = 0;
	tb_model_reset(&e->model);

	/* Emptied first, so that the sites which only it used are free from here on. */
	tb_arch_store_release(&block->fill, 0);
	tb_arch_store_release(&block->first, first);
	tb_arch_store_release(&block->check, e->check);
	e->epoch = (uint8_t)(++e->opened >> e->epoch_shift);
	e->searched = 0;
}
