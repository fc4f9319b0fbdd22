/* Finding where a ring ends. */
#include "reader/source/buffer/head.h"

#include <inttypes.h>

#define SLOTS_AT_ONCE 64u

static bool belongs(const struct region *region, uint32_t cpu, const struct tb_entry *slot,
		    uint64_t place)
{
	return !((slot->number ^ place) & (region->header.slots - 1)) &&
	       region_sealed(region, cpu, slot);
}

/* How far the whole slot in the place of `number` is ahead of it, or INT32_MIN if none is there. */
static int32_t lead_at(const struct region *region, uint32_t cpu, uint64_t number)
{
	struct tb_entry slot;

	if (region_read_slots(region, region_slot_address(region, cpu, number), &slot, 1, NULL) !=
		    1 ||
	    !belongs(region, cpu, &slot, number))
		return INT32_MIN;
	return (int32_t)(slot.number - (uint32_t)number);
}

/* Gives the number after the newest whole slot. Returns 1, 0 if there is none, or a status. */
static int scan(const struct region *region, uint32_t cpu, uint32_t *end, struct tb_error *error)
{
	int found = 0;

	for (uint64_t place = 0; place < region->header.slots;) {
		struct tb_entry slots[SLOTS_AT_ONCE];
		uint64_t address = region_slot_address(region, cpu, place);
		uint64_t left = region->header.slots - place;
		ptrdiff_t got = region_read_slots(
			region, address, slots, left < SLOTS_AT_ONCE ? (size_t)left : SLOTS_AT_ONCE,
			error);

		if (got < 0)
			return (int)got;
		if (!got)
			place += region_missing_slots(region, address, left);
		for (ptrdiff_t i = 0; i < got; i++, place++) {
			if (belongs(region, cpu, &slots[i], place) &&
			    (!found || (int32_t)(slots[i].number - *end) >= 0)) {
				*end = slots[i].number + 1;
				found = 1;
			}
		}
	}
	return found;
}

static bool has_moved(const struct region *region, uint32_t cpu, uint64_t head)
{
	struct ring_counts again;

	return region->memory->live && region_read_counts(region, cpu, &again, NULL) == 1 &&
	       again.head != head;
}

static int check_head(const struct region *region, uint32_t cpu, struct meta *meta,
		      struct ring_counts *counts, struct tb_error *error)
{
	uint64_t head = counts->head;
	uint32_t end = 0;
	int32_t lead;
	int found;

	if (lead_at(region, cpu, head) < 0 && (!head || lead_at(region, cpu, head - 1) == 0))
		return 1;
	if (has_moved(region, cpu, head))
		return 1;

	found = scan(region, cpu, &end, error);
	if (found <= 0 || has_moved(region, cpu, head))
		return found < 0 ? found : 1;

	lead = (int32_t)(end - (uint32_t)head);
	if (lead > 0) {
		meta_warn(
			meta,
			"CPU %u: the ring's head is %" PRId32
			" behind its newest entry, so the entries' own numbers are used; a probe that bypasses the data cache is a likely cause",
			cpu, lead);
		counts->head += (uint32_t)lead;
	} else if (-(int64_t)lead >= region->header.slots) {
		meta_warn(
			meta,
			"CPU %u: the ring's head fits none of its entries, so their own numbers are used; it is damaged, or the data cache was bypassed",
			cpu);
		counts->head = end;
		return 0;
	}
	return 1;
}

int head_find(const struct region *region, uint32_t cpu, struct meta *meta,
	      struct ring_counts *counts, struct tb_error *error)
{
	int sure = region_read_counts(region, cpu, counts, error);
	uint32_t end = 0;

	if (sure > 0) {
		sure = check_head(region, cpu, meta, counts, error);
	} else if (!sure) {
		int found = scan(region, cpu, &end, error);

		meta_warn(meta, "CPU %u: the ring's head is missing, %s", cpu,
			  found > 0 ? "so the entries' own numbers are used"
				    : "and so are its entries");
		*counts = (struct ring_counts){ .head = end };
		sure = found < 0 ? found : 0;
	}

	if (sure >= 0 && counts->floor > counts->head) {
		meta_warn(meta, "CPU %u: the ring's floor is above its head, and is ignored", cpu);
		counts->floor = 0;
	}
	return sure;
}
