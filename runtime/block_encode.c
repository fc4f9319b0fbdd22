/* The encoder of blocks, and its table of sites. */
#include "block_encode.h"
#include "state.h"

#define UNCOUNTED 0xffu
#define MAX_EPOCHS_KEPT 64u /* well below the 256 that a site can tell apart */
#define SHORTEST_RECORD 3u

/* Sites */

TB_INLINE uint8_t *bucket_of(struct tb_encoder *e, uint32_t kind, uint32_t ip, uint32_t first)
{
	return &e->buckets[(kind + ip + first) * TB_SEAL_K32_ >> (32 - TB_SITE_BUCKET_BITS)];
}

/*
 * Finds the link in a chain that leads to site `index`, or would. A chain runs from higher indexes
 * to lower, so that no damage to the table can make it endless.
 */
static TB_UNTRACED uint8_t *link_to(struct tb_encoder *e, uint8_t *link, uint32_t index)
{
	for (uint32_t limit = e->site_count; *link - 1u > index && *link - 1u < limit;) {
		limit = *link - 1u;
		link = &e->sites[limit].link;
	}
	return link;
}

TB_INLINE bool is_free(const struct tb_encoder *e, const struct tb_site *site)
{
	return !site->kind || (uint8_t)(e->epoch - site->epoch) >= e->epochs_kept;
}

/* Gives a free site to `slot`, if more than `reserve` are free. Returns it, or TB_NO_SITE. */
static TB_UNTRACED uint32_t define_site(struct tb_encoder *e, const struct tb_entry *slot,
					uint32_t ip, uint8_t *bucket, uint32_t reserve)
{
	uint32_t second = (uint32_t)slot->payload[1];
	uint32_t index = e->hand;
	struct tb_site *site;
	uint8_t *link;

	if (e->free_sites == UNCOUNTED) {
		e->free_sites = 0;
		for (uint32_t i = 0; i < e->site_count; i++)
			e->free_sites = (uint8_t)(e->free_sites + is_free(e, &e->sites[i]));
	}
	if (e->free_sites <= reserve)
		return TB_NO_SITE;

	/* The count may be too high, since a free site that is used again is not taken off it. */
	while (!is_free(e, site = &e->sites[index])) {
		index = index + 1 < e->site_count ? index + 1 : 0;
		if (index == e->hand) {
			e->free_sites = 0;
			return TB_NO_SITE;
		}
	}
	e->hand = (uint8_t)index;
	e->free_sites--;

	/* It is in the chain of its first word, or in the one for any first word. */
	for (uint32_t any = 0; any < 2; any++) {
		link = link_to(e, bucket_of(e, site->kind, site->ip, any ? 0 : site->first), index);
		if (*link == index + 1)
			*link = site->link;
	}
	link = link_to(e, bucket, index);
	site->link = *link;
	*link = (uint8_t)(index + 1);

	site->kind = slot->kind;
	site->ip = ip;
	site->first = (uint32_t)slot->payload[0];
	site->second = (uint16_t)(TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH ? second >> 16 : second);
	tb_port_publish(site, sizeof(*site));
	e->site_changes++;
	return index;
}

/* The site with this kind and IP, whose first word is `first` in the bits of `compared`. */
TB_INLINE uint32_t look_up_site(struct tb_encoder *e, uint32_t kind, uint32_t ip, uint32_t first,
				uint32_t compared)
{
	uint32_t index = *bucket_of(e, kind, ip, first & compared) - 1u;

	for (uint32_t limit = e->site_count; index < limit; index = e->sites[index].link - 1u) {
		const struct tb_site *site = &e->sites[index];

		if (!((site->first ^ first) & compared) && site->kind == kind && site->ip == ip)
			return index;
		limit = index;
	}
	return TB_NO_SITE;
}

/*
 * For a slot that has no site of its own yet. It gets one if its first word is an id. The last
 * eighth of the table is kept for sites that serve a call whatever its first word, so that many ids
 * cost a few bytes each, and crowd no call out.
 */
static TB_UNTRACED uint32_t choose_site(struct tb_encoder *e, const struct tb_entry *slot)
{
	uint32_t kind = slot->kind;
	uint32_t ip = kind & TB_ENTRY_CONTINUES ? 0 : (uint32_t)slot->ip;
	uint32_t index = TB_NO_SITE;

	if (!(kind & (TB_ENTRY_CONTINUES | TB_EV_USER | TB_EV_LOG)))
		index = define_site(e, slot, ip, bucket_of(e, kind, ip, (uint32_t)slot->payload[0]),
				    e->site_count / 8u);
	if (index == TB_NO_SITE)
		index = look_up_site(e, kind, ip, 0, 0);
	if (index == TB_NO_SITE)
		index = define_site(e, slot, ip, bucket_of(e, kind, ip, 0), 0);
	return index;
}

/* Records */

TB_INLINE uint8_t *records_of(const struct tb_encoder *e)
{
	return (uint8_t *)(e->block + 1);
}

/* Returns the offset after the number, which is past the room if the number did not fit. */
TB_APART uint32_t put_number(const struct tb_encoder *e, uint32_t at, uint32_t number)
{
	for (; at < e->room; number >>= 7) {
		if (number < 0x80) {
			records_of(e)[at] = (uint8_t)number;
			break;
		}
		records_of(e)[at++] = (uint8_t)(number | 0x80);
	}
	return at + 1;
}

TB_INLINE uint32_t put_correction(const struct tb_encoder *e, uint32_t at, uint32_t difference)
{
	return put_number(e, at, difference << 1 ^ -(difference >> 31));
}

/* Writes down the exact echoes that only the fill has counted. Returns the offset after them. */
static TB_UNTRACED uint32_t put_echoes(const struct tb_encoder *e)
{
	uint32_t at = TB_FILL_BYTES(e->fill);
	uint32_t echoes = TB_FILL_ECHOES(e->fill);

	if (!echoes)
		return at;
	if (at < e->room)
		records_of(e)[at] = echoes > 1 ? TB_RECORD_ECHOES : TB_FORM_ECHO | TB_ECHO_BIAS;
	return echoes > 1 ? put_number(e, at + 1, echoes) : at + 1;
}

/* Takes a record into the block. A reader accepts the block after either store. */
TB_INLINE void commit_record(struct tb_encoder *e, uint32_t fill, uint32_t word)
{
	e->fill = fill;
	e->check = tb_block_check(e->check, word);
	tb_arch_store_release(&e->block->fill, fill);
	tb_arch_store_release(&e->block->check, e->check);
}

/* The fill with an echo whose step is `longer` than the one before it, or 0 if it does not fit. */
TB_APART uint32_t put_echo(struct tb_encoder *e, uint32_t longer)
{
	bool after_one = TB_FILL_ECHOES(e->fill) == 1;
	uint32_t at;

	if (e->echoes >= TB_MAX_BLOCK_ECHOES)
		return 0;
	if (!longer) {
		e->echoes++;
		return e->fill + TB_FILL(0, 1);
	}

	at = after_one ? TB_FILL_BYTES(e->fill) : put_echoes(e);
	if (at >= e->room)
		return 0;
	records_of(e)[at] = (uint8_t)(TB_FORM_ECHO | (after_one ? TB_ECHO_AFTER_ONE : 0) |
				      (longer + TB_ECHO_BIAS));
	return at + 1;
}

/* Compares a slot with all of the guess. Returns TB_WRONG_*, and the differences by word. */
TB_APART uint32_t compare_all(const struct tb_encoder *e, const struct tb_entry *slot,
			      uint32_t site, uint32_t step, uint32_t *differences)
{
	struct tb_entry guess;
	uint32_t wrong;

	tb_model_guess(&e->model, tb_site_at(e->sites, site), step, &guess);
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

TB_APART void learn_all(struct tb_encoder *e, const struct tb_entry *slot)
{
	const struct tb_block_model *m = &e->model;

	tb_model_learn(&e->model, slot);
	e->unusual = m->ip_high | m->ctx_high | m->first_high | m->pmc[0] | m->pmc[1];
}

/* Whether the guess is right in all but the payload's low halves and a tick of the kernel clock. */
TB_INLINE bool is_usual(const struct tb_encoder *e, const struct tb_entry *slot)
{
	uint64_t words = slot->ip | slot->ctx | slot->payload[0] | slot->payload[1];

	return !((uint32_t)(words >> 32) | slot->pmc[0] | slot->pmc[1] | e->unusual |
		 (slot->kind & TB_ENTRY_CONTINUES)) &&
	       (uint32_t)(slot->tsc >> 32) == e->model.tsc_high &&
	       (uint32_t)slot->ctx == e->model.ctx && slot->kclock - e->model.kclock <= 1;
}

/* tb_model_learn(), for a usual slot. */
TB_INLINE void learn_usual(struct tb_block_model *model, const struct tb_entry *slot)
{
	model->tsc = (uint32_t)slot->tsc;
	model->kclock = slot->kclock;
	if (TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH) {
		model->ctx = (uint32_t)slot->payload[0];
		model->priority = (uint32_t)slot->payload[1] >> 16;
	}
}

/* The fill with a record, or 0 if it does not fit. */
TB_INLINE uint32_t put_record(struct tb_encoder *e, uint32_t site, uint32_t step, bool hidden,
			      uint32_t wrong, const uint32_t *differences)
{
	uint32_t at = TB_FILL_ECHOES(e->fill) ? put_echoes(e) : e->fill;
	uint32_t low = step << TB_STEP_SHIFT | hidden;
	uint8_t *record;

	if (at + SHORTEST_RECORD > e->room)
		return 0;
	record = records_of(e) + at;
	at += SHORTEST_RECORD;
	if (step >> TB_STEP_BITS) {
		low |= TB_STEP_LONG;
		at = put_number(e, at, step >> TB_STEP_BITS);
	}
	record[1] = (uint8_t)low;
	record[2] = (uint8_t)(low >> 8);

	if (wrong == TB_WRONG(TB_WORD_SECOND)) {
		site |= TB_FORM_SECOND;
		at = put_correction(e, at, differences[TB_WORD_SECOND]);
	} else if (wrong) {
		site |= TB_FORM_MASKED;
		at = put_number(e, at, wrong);
		for (; wrong >>= 1; differences++)
			if (wrong & 1)
				at = put_correction(e, at, *differences);
	}
	record[0] = (uint8_t)site;
	return at <= e->room ? at : 0;
}

/* Only an interrupt's entry and exit are echoed, since an echo has no bit for tb_hide(). */
TB_INLINE bool may_echo(const struct tb_entry *slot)
{
	return (TB_KIND_TYPE(slot->kind) | 1) == TB_EV_IRQ_EXIT && !(slot->seal & TB_SEAL_HIDDEN);
}

TB_UNTRACED bool tb_encoder_put(struct tb_encoder *e, const struct tb_entry *slot)
{
	uint32_t differences[TB_SLOT_WORDS];
	uint32_t step = (uint32_t)slot->tsc - e->model.tsc;
	uint32_t site, wrong, shape, fill;
	bool usual;

	if (!e->block)
		return false;
	site = look_up_site(e, slot->kind, (uint32_t)slot->ip, (uint32_t)slot->payload[0], ~0u);
	if (site == TB_NO_SITE)
		site = choose_site(e, slot);
	if (site != TB_NO_SITE)
		e->sites[site].epoch = e->epoch;

	usual = site != TB_NO_SITE && is_usual(e, slot);
	if (usual) {
		wrong = slot->kclock - e->model.kclock;
		differences[TB_WORD_SECOND] =
			(uint32_t)slot->payload[1] -
			tb_guess_second(&e->model, slot->kind, e->sites[site].second);
		differences[TB_WORD_FIRST] = (uint32_t)slot->payload[0] - e->sites[site].first;
		if (differences[TB_WORD_SECOND])
			wrong |= TB_WRONG(TB_WORD_SECOND);
		if (differences[TB_WORD_FIRST])
			wrong |= TB_WRONG(TB_WORD_FIRST);
	} else {
		step = slot->kind & TB_ENTRY_CONTINUES ? 0 : step;
		wrong = compare_all(e, slot, site, step, differences);
	}

	shape = tb_shape(site, wrong);
	if (shape == e->model.echo[0].shape && shape && may_echo(slot) &&
	    step - e->model.echo[0].step + TB_ECHO_BIAS - 1 < TB_ECHO_STEP_MASK)
		fill = put_echo(e, step - e->model.echo[0].step);
	else
		fill = put_record(e, site, step, slot->seal >> 31, wrong, differences);
	if (!fill)
		return false;

	commit_record(e, fill, slot->seal & ~TB_SEAL_HIDDEN);
	tb_model_note_echo(&e->model, shape, step);
	if (usual)
		learn_usual(&e->model, slot);
	else
		learn_all(e, slot);
	return true;
}

TB_UNTRACED bool tb_encoder_lose(struct tb_encoder *e, uint32_t count, enum tb_loss_cause cause)
{
	uint32_t loss = count << TB_LOSS_BITS | cause;
	uint32_t at, fill;

	/* A great loss begins a block, which keeps each block within TB_MAX_BLOCK_SPAN. */
	if (!e->block || (count > TB_MAX_LOSS / TB_MAX_BLOCK_BYTES && e->fill))
		return false;
	at = put_echoes(e);
	fill = put_number(e, at + 1, loss);
	if (fill > e->room)
		return false;

	records_of(e)[at] = TB_RECORD_LOSS;
	commit_record(e, fill, loss);
	return true;
}

TB_UNTRACED void tb_encoder_open(struct tb_encoder *e, struct tb_block_head *block, uint32_t first,
				 uint32_t salt)
{
	e->block = block;
	e->fill = 0;
	e->check = first + salt;
	e->unusual = 0;
	e->echoes = 0;
	tb_model_reset(&e->model);

	/* Emptied first, so that the sites which only it used are free from here on. */
	tb_arch_store_release(&block->fill, 0);
	tb_arch_store_release(&block->first, first);
	tb_arch_store_release(&block->check, e->check);
	e->epoch = (uint8_t)(++e->opened >> e->epoch_shift);
	e->free_sites = UNCOUNTED;
}

TB_UNTRACED void tb_encoder_start(struct tb_encoder *e, struct tb_site *sites, uint32_t site_count,
				  uint32_t block_bytes, uint32_t blocks_kept)
{
	/* Volatile, or the compiler would call memset. */
	for (size_t i = 0; i < sizeof(*e); i++)
		((volatile uint8_t *)e)[i] = 0;

	e->sites = sites;
	e->site_count = (uint8_t)site_count;
	e->room = (uint16_t)(block_bytes - sizeof(struct tb_block_head));
	while (blocks_kept >> e->epoch_shift > MAX_EPOCHS_KEPT)
		e->epoch_shift++;
	e->epochs_kept = (uint8_t)((blocks_kept >> e->epoch_shift) + (e->epoch_shift ? 2 : 0));
}
