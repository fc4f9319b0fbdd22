/*
 * The bytes of the packed history, and the guesses that its encoder and its decoder make alike.
 * docs/history-format.md has the layout. Integers are in the writer's byte order; records are
 * bytes.
 */
#ifndef TB_SHARED_HISTORY_H
#define TB_SHARED_HISTORY_H

#include <tbuf/format.h>

/* In tb_header.flags: the room between the strings and the rings has a history for each CPU. */
#define TB_HEADER_HISTORY 0x4u

#define TB_HISTORY_VERSION 1u
#define TB_HISTORY_ALIGN 8u

/*
 * One CPU's history: this, `kept_bytes` of state that outlives the blocks, the sites, the blocks.
 */
struct tb_history {
	uint16_t version;
	uint16_t site_count;
	uint16_t block_bytes; /* with its head; a multiple of 4 */
	uint16_t kept_bytes;  /* a multiple of 8 */
	uint32_t block_count;

	uint32_t newest; /* the index of the block that is being filled */
	uint32_t opened; /* blocks begun so far, modulo 2^32 */
	uint32_t packed; /* the first slot that is neither packed nor counted as lost */
	uint32_t tail;	 /* discard mode: the drain is done with all slots before this one */
	uint32_t reserved;
};

/* What slots from one tracing call have in common. It stays while any block refers to it. */
struct tb_site {
	uint32_t kind; /* 0 if it is free */
	uint32_t ip;   /* the low halves */
	uint32_t first;
	uint16_t second; /* of the second word; for a switch, the incoming priority */
	uint8_t link;	 /* the encoder's own, like `epoch`. Readers ignore both. */
	uint8_t epoch;
};

#define TB_MAX_SITES 63u
#define TB_NO_SITE 63u /* stands for a site of all zeros */

TB_INLINE const struct tb_site *tb_site_at(const struct tb_site *sites, uint32_t index)
{
	static const struct tb_site none = { 0 };

	return index == TB_NO_SITE ? &none : &sites[index];
}

/* Records follow it. They are only ever appended, and `fill` and then `check` take each one in. */
struct tb_block_head {
	uint32_t first; /* the number of its first slot */
	uint32_t fill;	/* TB_FILL(); 0 in an empty block */
	uint32_t check; /* tb_block_check() over the seals of its slots */
};

/* The bytes of records, and how many exact echoes follow the last of them. */
#define TB_FILL(bytes, echoes) ((uint32_t)(bytes) | (uint32_t)(echoes) << 16)
#define TB_FILL_BYTES(fill) (0xffffu & (fill))
#define TB_FILL_ECHOES(fill) ((fill) >> 16)

#define TB_MIN_BLOCK_BYTES 96u
#define TB_MAX_BLOCK_BYTES 1024u
#define TB_MAX_BLOCK_ECHOES                                                  \
	16384u /* exact ones, which bounds the work that a block can ask for \
		*/

/* A record's first byte is its form and a site. */
#define TB_FORM_MASK 0xc0u
#define TB_FORM_PLAIN 0x00u  /* the step follows */
#define TB_FORM_SECOND 0x40u /* the step, and the correction of the second word's low half */
#define TB_FORM_MASKED 0x80u /* the step, a mask of TB_WRONG_*, and a correction for each bit */
#define TB_FORM_ECHO 0xc0u   /* as the slot two before it, with a step that is near that one's */

#define TB_RECORD_LOSS (TB_FORM_PLAIN | TB_NO_SITE) /* count << TB_LOSS_BITS | cause follows */
#define TB_RECORD_ECHOES TB_FORM_ECHO		    /* a count of exact echoes follows */

/* Any other echo has the difference of the steps, plus TB_ECHO_BIAS, in its low bits. */
#define TB_ECHO_AFTER_ONE 0x20u /* one exact echo comes first */
#define TB_ECHO_STEP_MASK 0x1fu
#define TB_ECHO_BIAS 16u

/* The TSC's step is 16 bits, low byte first: these two flags, and the step's low bits. */
#define TB_STEP_HIDDEN 0x1u
#define TB_STEP_LONG 0x2u /* the rest of the step follows */
#define TB_STEP_SHIFT 2
#define TB_STEP_BITS 14

enum tb_loss_cause {
	TB_LOSS_OVERWRITTEN = 0,
	TB_LOSS_TORN = 1,
	TB_LOSS_CLEARED = 2,
};

#define TB_LOSS_BITS 2
#define TB_MAX_LOSS (1u << 29)	     /* in one record */
#define TB_MAX_BLOCK_SPAN (1u << 30) /* no loss ends further from its block's first slot */

/* A slot as the 32-bit words that the mask's bits from 1 up stand for. */
enum tb_slot_word {
	TB_WORD_SECOND,
	TB_WORD_FIRST,
	TB_WORD_CTX,
	TB_WORD_PMC_0,
	TB_WORD_PMC_1,
	TB_WORD_KCLOCK,
	TB_WORD_TSC,
	TB_WORD_IP,
	TB_WORD_KIND,
	TB_WORD_TSC_HIGH,
	TB_WORD_IP_HIGH,
	TB_WORD_CTX_HIGH,
	TB_WORD_FIRST_HIGH,
	TB_WORD_SECOND_HIGH,
	TB_SLOT_WORDS
};

#define TB_WRONG_TICK                                                              \
	0x1u /* the kernel clock is one more than the guess; no correction follows \
	      */
#define TB_WRONG(word) (2u << (word))

/* Where each word lies in a struct tb_entry, counted in words. */
TB_INLINE uint32_t tb_word_place(uint32_t word)
{
	enum {
		LOW = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
		HIGH = !LOW
	};
	static const uint8_t places[TB_SLOT_WORDS] = {
		12 + LOW, 10 + LOW, 6 + LOW,  8,	9,	  14,	     2 + LOW,
		4 + LOW,  1,	    2 + HIGH, 4 + HIGH, 6 + HIGH, 10 + HIGH, 12 + HIGH,
	};

	return places[word];
}

typedef uint32_t __attribute__((may_alias)) tb_slot_word;

/* What an echo repeats of a slot, in a byte: its site and its tick. 0 if it had a correction. */
TB_INLINE uint32_t tb_shape(uint32_t site, uint32_t wrong)
{
	return wrong > TB_WRONG_TICK ? 0 : 0x80u | site << 1 | wrong;
}

/* What the slots before it say about the next. All zeros at the start of each block. */
struct tb_block_model {
	uint32_t tsc;
	uint32_t kclock;
	uint32_t ctx;
	uint32_t priority; /* of the last switch's incoming thread */
	uint32_t tsc_high;
	uint32_t ip_high;
	uint32_t ctx_high;
	uint32_t first_high; /* of the last first word that looked like an address */
	uint32_t pmc[2];
	uint32_t shapes;   /* a byte for each slot, the newest lowest */
	uint32_t steps[2]; /* the older first */
};

#define TB_LEAST_ADDRESS 0x10000u

TB_INLINE void tb_model_reset(struct tb_block_model *model)
{
	/* Volatile, or the compiler would call memset. */
	for (size_t i = 0; i < sizeof(*model) / sizeof(uint32_t); i++)
		((volatile tb_slot_word *)model)[i] = 0;
}

/* A heap's blocks mostly lie near the address that names it. */
TB_INLINE uint32_t tb_guess_second(const struct tb_block_model *model, const struct tb_site *site)
{
	uint32_t second = site->second;

	if (tb_is_switch(site->kind))
		return second << 16 | model->priority;
	if ((TB_KIND_TYPE(site->kind) | 1) == TB_EV_FREE)
		return (site->first & ~0xffffu) | second;
	return second;
}

/*
 * All but the number and the seal. A continuation has payload where others have their clocks, so
 * its step is its first word. Only a writer with 8-byte words is `wide`, and has high halves in its
 * addresses.
 */
TB_INLINE void tb_model_guess(const struct tb_block_model *model, const struct tb_site *site,
			      uint32_t step, bool wide, struct tb_entry *guess)
{
	uint32_t keep = site->kind & TB_ENTRY_CONTINUES ? 0 : ~0u;
	uint32_t keep_high = wide ? keep : 0;
	uint32_t first_high = wide && site->first >= TB_LEAST_ADDRESS ? model->first_high : 0;

	guess->kind = site->kind;
	guess->tsc = ((model->tsc & keep) + step) | (uint64_t)(model->tsc_high & keep) << 32;
	guess->ip = site->ip | (uint64_t)(model->ip_high & keep_high) << 32;
	guess->ctx = (model->ctx & keep) | (uint64_t)(model->ctx_high & keep_high) << 32;
	guess->pmc[0] = model->pmc[0] & keep;
	guess->pmc[1] = model->pmc[1] & keep;
	guess->payload[0] = site->first | (uint64_t)first_high << 32;
	guess->payload[1] = tb_guess_second(model, site);
	guess->kclock = model->kclock;
}

TB_INLINE void tb_model_learn(struct tb_block_model *model, const struct tb_entry *slot, bool wide)
{
	uint64_t ctx = slot->ctx;

	if (slot->kind & TB_ENTRY_CONTINUES)
		return;
	if (tb_is_switch(slot->kind)) {
		ctx = slot->payload[0];
		model->priority = (uint32_t)slot->payload[1] >> 16;
	}
	model->tsc = (uint32_t)slot->tsc;
	model->tsc_high = (uint32_t)(slot->tsc >> 32);
	model->ctx = (uint32_t)ctx;
	model->pmc[0] = slot->pmc[0];
	model->pmc[1] = slot->pmc[1];
	model->kclock = slot->kclock;
	if (!wide)
		return;

	model->ip_high = (uint32_t)(slot->ip >> 32);
	model->ctx_high = (uint32_t)(ctx >> 32);
	if ((uint32_t)slot->payload[0] >= TB_LEAST_ADDRESS)
		model->first_high = (uint32_t)(slot->payload[0] >> 32);
}

/* The shape that an echo would repeat. */
TB_INLINE uint32_t tb_echo_shape(const struct tb_block_model *model)
{
	return model->shapes >> 8 & 0xff;
}

TB_INLINE void tb_model_note_echo(struct tb_block_model *model, uint32_t shape, uint32_t step)
{
	model->shapes = model->shapes << 8 | shape;
	model->steps[0] = model->steps[1];
	model->steps[1] = step;
}

/*
 * A block's check starts as its first number plus its ring's salt, and takes in each slot's seal
 * and each loss's number. The decoder seals what it has decoded, so the check covers the sites too.
 */
TB_INLINE uint32_t tb_block_check(uint32_t check, uint32_t word)
{
	return check * TB_SEAL_K32_ + word;
}

TB_INLINE uint32_t tb_history_sites_offset(const struct tb_history *history)
{
	return (uint32_t)sizeof(*history) + history->kept_bytes;
}

TB_INLINE uint32_t tb_history_blocks_offset(const struct tb_history *history)
{
	return tb_history_sites_offset(history) +
	       history->site_count * (uint32_t)sizeof(struct tb_site);
}

TB_STATIC_ASSERT_(sizeof(struct tb_history) == 32);
TB_STATIC_ASSERT_(sizeof(struct tb_site) == 16);
TB_STATIC_ASSERT_(sizeof(struct tb_block_head) == 12);

#endif
