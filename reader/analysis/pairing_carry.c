/* The open pairs in a checkpoint of a recording's index. */
#include <stdlib.h>
#include <string.h>

#include "reader/analysis/pairing_state.h"
#include "reader/base/must.h"
#include "reader/event/types.h"

static void carry_opening(struct carrier *carrier, const struct pairing *pairing,
			  struct opening *opening)
{
	struct partner *partner = &opening->partner;
	struct pair_key *key = &opening->key;

	CARRIES(struct opening);
	CARRIES(struct pair_key);
	CARRIES(struct partner);
	NOT_CARRIED(opening->hashes, opening->earlier, opening->later, opening->older,
		    opening->newer);
	NOT_CARRIED(partner->slot, partner->duration_ns);
	CARRY(carrier, key->rule, key->object, key->detail, opening->step, opening->in_gap,
	      opening->ambiguous);
	CARRY_BELOW(carrier, key->opener, EVENT_TYPE_ROWS);
	CARRY_BELOW(carrier, key->class_index, CLASS_BITS);
	CARRY(carrier, partner->time_ns, partner->number, partner->ctx, partner->tag, partner->cpu,
	      partner->depth, partner->in_irq, partner->least_ns);
	carry_require(carrier, partner->cpu < pairing->lanes.count);
	partner->object = key->object;
	partner->type = key->opener;
}

/* The open ones by age, and then the spare ones. Each is linked as if it had just been opened. */
static void carry_openings(struct carrier *carrier, struct pairing *pairing)
{
	size_t count = carry_count(carrier, pairing->openings.count - 1) + 1;
	uint32_t *link = &pairing->spare;
	struct opening *all;

	if (carrier->loading) {
		map_free(&pairing->chains, NULL);
		must(array_reserve(&pairing->openings, count));
		memset(pairing->openings.items, 0, count * sizeof(*all));
		pairing->openings.count = count;
		pairing->open_count = 0;
	}
	all = pairing->openings.items;

	for (uint32_t at = 0; (at = (uint32_t)carry_below(carrier, all[at].newer, count));) {
		if (carrier->loading && !carry_require(carrier, !all[at].partner.slot))
			break;
		carry_opening(carrier, pairing, &all[at]);
		if (!carrier->loading)
			continue;
		/* Its owner goes on to visit the open ones, so a damaged one must stay out. */
		if (carry_failed(carrier))
			break;
		pairing_link(pairing, at);
	}
	for (; CARRY_BELOW(carrier, *link, count); link = &all[*link].newer) {
		if (carrier->loading && !carry_require(carrier, !all[*link].partner.slot))
			break;
		all[*link].partner.slot = *link;
	}
}

static void *carry_emptied(struct carrier *carrier, void *user, uint64_t endpoint, void *value)
{
	uint64_t *step = must(carry_object(carrier, value, sizeof(*step)));

	(void)user;
	(void)endpoint;
	CARRY(carrier, *step);
	return step;
}

void pairing_carry(struct carrier *carrier, struct pairing *pairing)
{
	CARRIES(struct pairing);
	CARRIES(struct pairing_cpu);
	NOT_CARRIED(pairing->ended, pairing->ended_step); /* they last for one entry */
	NOT_CARRIED(pairing->chains, pairing->openings, pairing->spare, pairing->open_count);
	CARRY(carrier, pairing->forgotten, pairing->lanes_in_gap, pairing->step,
	      pairing->break_step, pairing->any_gap_step, pairing->forgot_step);
	for (size_t i = 0; i < CLASS_BITS; i++)
		CARRY(carrier, pairing->open_gaps[i], pairing->gap_step[i]);

	CARRY_LENGTH(carrier, &pairing->lanes);
	carry_require(carrier, pairing->lanes.count <= TB_MAX_CPUS);
	for (size_t i = 0; i < pairing->lanes.count; i++) {
		struct pairing_cpu *lane = &pairing->lanes.items[i];

		CARRY(carrier, lane->open_classes, lane->switch_step, lane->running,
		      lane->gap_step);
	}
	carry_map(carrier, &pairing->emptied, carry_emptied, NULL, free);
	carry_openings(carrier, pairing);
}
