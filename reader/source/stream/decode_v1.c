/* The coding of slots in version 1 of the stream. docs/stream-format.md has the layout. */
#include "reader/source/stream/decode.h"

/* A slot's first byte: its site, and which guesses were wrong. */
#define V1_SITES 16u
#define V1_PAYLOAD(index) (0x10u << (index))
#define V1_KCLOCK 0x40u
#define V1_EXTRA 0x80u

/* Its extra byte. */
#define V1_NEW_SITE 0x01u
#define V1_WORDS 0x02u /* a continuation: it has no site, and six words */
#define V1_FLAGS 0x04u
#define V1_DETAIL 0x08u
#define V1_CTX 0x10u
#define V1_PMC(index) (0x20u << (index))
#define V1_HIDDEN 0x80u

/* A value's first byte: an index of the recent values, a small number, or a length. */
#define V1_RECENT 16u
#define V1_LONG 0xf8u
#define V1_SMALL (V1_LONG - V1_RECENT)

/* A tracing call with one kind, and the payload that it last had. */
struct v1_site {
	uint64_t ip;
	uint64_t payload[TB_FIRST_WORDS];
	uint32_t kind;
};

/* It starts afresh in each frame, so that no frame needs another. */
struct v1_model {
	struct v1_site sites[V1_SITES];
	uint64_t recent[V1_RECENT];
	uint64_t tsc;
	uint64_t ip; /* of the newest site */
	uint64_t ctx;
	uint32_t pmc[2];
	uint32_t kclock;
	uint32_t priority;     /* of the last switch's incoming thread */
	uint32_t site_count;   /* made so far; the next replaces the oldest */
	uint32_t recent_count; /* likewise */
};

static struct v1_site *add_site(struct v1_model *model, uint32_t kind, uint64_t ip)
{
	struct v1_site *site = &model->sites[model->site_count++ % V1_SITES];

	site->kind = kind;
	site->ip = ip;
	site->payload[0] = 0;
	site->payload[1] = 0;
	model->ip = ip;
	return site;
}

static void remember(struct v1_model *model, uint64_t value)
{
	model->recent[model->recent_count++ % V1_RECENT] = value;
}

/* Takes in a slot that is not a continuation. */
static void learn(struct v1_model *model, const struct tb_entry *slot)
{
	model->tsc = slot->tsc;
	model->ctx = slot->ctx;
	model->pmc[0] = slot->pmc[0];
	model->pmc[1] = slot->pmc[1];
	if (TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH) {
		model->ctx = slot->payload[0];
		model->priority = (uint32_t)slot->payload[1] >> 16;
	}
}

/* Exchanges a switch's two priorities, so that the one that cannot be guessed is the low one. */
static uint64_t swap_priorities(uint64_t word)
{
	return word >> 32 << 32 | (uint32_t)word << 16 | (uint32_t)word >> 16;
}

static uint64_t get_value(struct stream_frame *frame, struct v1_model *model, uint64_t guess)
{
	uint32_t first = frame_byte(frame);
	uint64_t folded = 0;

	if (first < V1_RECENT) {
		frame->broken |= first >= model->recent_count;
		return first < model->recent_count ? model->recent[first] : 0;
	}
	if (first < V1_LONG)
		return first - V1_RECENT;

	for (uint32_t i = 0; i <= first - V1_LONG; i++)
		folded |= (uint64_t)frame_byte(frame) << 8 * i;
	remember(model, guess + unfold_difference(folded));
	return guess + unfold_difference(folded);
}

static uint32_t get_kind(struct stream_frame *frame, uint32_t extra)
{
	uint32_t kind = frame_up_to(frame, UINT16_MAX);

	frame->broken |= !kind;
	if (extra & V1_FLAGS)
		kind |= frame_byte(frame) << 16;
	if (extra & V1_DETAIL)
		kind |= frame_byte(frame) << 24;
	frame->broken |= !(kind & TB_ENTRY_CONTINUES) != !(extra & V1_WORDS);
	return kind;
}

static void get_continuation(struct stream_frame *frame, struct v1_model *model,
			     struct tb_entry *slot)
{
	slot->tsc = get_value(frame, model, 0);
	slot->ip = get_value(frame, model, 0);
	slot->ctx = get_value(frame, model, 0);
	slot_set_pmc_word(slot, get_value(frame, model, 0));
	slot->payload[0] = get_value(frame, model, 0);
	slot->payload[1] = get_value(frame, model, 0);
}

static void get_entry(struct stream_frame *frame, struct v1_model *model, struct tb_entry *slot,
		      uint32_t lead, uint32_t extra)
{
	struct v1_site *site = &model->sites[lead % V1_SITES];

	if (extra & V1_NEW_SITE) {
		site = add_site(model, slot->kind, model->ip + frame_difference(frame));
	} else if (lead % V1_SITES >= model->site_count) {
		frame->broken = true;
		return;
	}

	slot->kind = site->kind;
	slot->ip = site->ip;
	slot->tsc = model->tsc + frame_difference(frame);
	slot->ctx = extra & V1_CTX ? get_value(frame, model, model->ctx) : model->ctx;
	for (uint32_t i = 0; i < 2; i++) {
		slot->pmc[i] = model->pmc[i] + (extra & V1_PMC(i) ? frame_word(frame) : 0);
		if (lead & V1_PAYLOAD(i))
			site->payload[i] = get_value(frame, model, site->payload[i]);
		slot->payload[i] = site->payload[i];
	}

	if (TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH)
		slot->payload[1] = swap_priorities(slot->payload[1]) ^ model->priority;
	learn(model, slot);
}

static void get_slot(struct stream_frame *frame, struct v1_model *model, struct tb_entry *slot)
{
	uint32_t lead = frame_byte(frame);
	uint32_t extra = lead & V1_EXTRA ? frame_byte(frame) : 0;

	if (extra & (V1_NEW_SITE | V1_WORDS))
		slot->kind = get_kind(frame, extra);
	if (lead & V1_KCLOCK)
		model->kclock += (uint32_t)frame_difference(frame);
	slot->kclock = model->kclock;
	slot->seal = extra & V1_HIDDEN ? TB_SEAL_HIDDEN : 0;

	if (extra & V1_WORDS)
		get_continuation(frame, model, slot);
	else
		get_entry(frame, model, slot, lead, extra);
}

bool decode_v1_slots(struct stream_frame *frame, uint64_t number,
		     struct tb_entry slots[V1_MAX_SLOTS], size_t *count)
{
	struct v1_model model = { 0 };

	for (*count = 0; frame_has_more(frame) && !frame->broken; ++*count) {
		slots[*count].number = (uint32_t)(number + *count);
		get_slot(frame, &model, &slots[*count]);
	}
	return !frame->broken;
}
