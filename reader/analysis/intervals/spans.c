/* The rule for spans. */
#include "reader/analysis/intervals/pairs.h"
#include "reader/symbols/span_name.h"

#define CACHED_SPAN_NAMES 64u

struct span_state {
	struct nested_pairs pairs;
	struct cached_name names[CACHED_SPAN_NAMES];
};

/* A string that the trace lacks leaves a span with neither a name nor an id. */
static void describe(struct nested_pairs *pairs, struct interval *interval, uint32_t type,
		     uint64_t id, const struct tb_record *end)
{
	struct span_state *state = (struct span_state *)pairs;
	struct intervals *intervals = pairs->intervals;
	uint64_t key = map_mix(id, type);
	struct cached_name *name = &state->names[key % CACHED_SPAN_NAMES];
	bool is_literal = type == TB_EV_SPAN_BEGIN;

	(void)end;
	if (name->id != key || name->revision != intervals->meta->revision + 1) {
		name->text = is_literal ? tb_trace_string(intervals->trace, (uint32_t)id)
					: span_name(intervals->meta, (struct span_key){ type, id });
		name->id = key;
		name->revision = intervals->meta->revision + 1;
	}
	interval->detail.span.id = id;
	interval->detail.span.type = type;
	interval->subject = (struct subject){ key, is_literal ? TB_UNKNOWN : id, name->text };
}

static int attach(void *state, struct tb_error *error)
{
	struct nested_pairs *pairs = state;

	(void)error;
	pairs->kind = INTERVAL_SPAN;
	pairs->class = TB_CLASS_SPAN;
	pairs->describe = describe;
	nested_pairs_start(pairs);
	return TB_OK;
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct span_state *state = user;

	CARRIES(struct span_state);
	NOT_CARRIED(state->names);
	nested_pairs_carry(carrier, &state->pairs);
}

const struct interval_rule span_rule = {
	.kinds = KIND_BIT(INTERVAL_SPAN),
	.classes = TB_CLASS_SPAN,
	.state_bytes = sizeof(struct span_state),
	.attach = attach,
	NESTED_PAIR_HANDLERS,
	.entry_classes = TB_CLASS_SPAN,
	.name = "spans",
	.carry = carry_state,
};
