/* The host's side of runtime/mute.c. shared/mutes.h has the protocol. */
#include "reader/source/buffer/mute.h"

#define MAX_TRIES 1000

static int keeps_changing(struct tb_error *error)
{
	return error_set(error, TB_E_INPUT, "the target keeps changing what is muted; try again");
}

/* Refreshes the header, and gives the slots that mute `id`. */
static int read_mutes(struct region *region, uint32_t kind, uint64_t id, uint32_t *slots,
		      struct tb_error *error)
{
	uint32_t ids[2 * TB_MUTE_SLOTS];
	int status = region_refresh(region, error);
	int found;

	if (status)
		return status;
	found = region_read_muted(region, ids, error);
	if (found <= 0)
		return found ? found
			     : error_set(error, TB_E_INPUT,
					 "the table of mutes is not in this source");
	*slots = tb_mutes_matching(TB_MUTES(&region->header), ids, kind, id);
	return TB_OK;
}

/* Returns as region_swap(). The old word is the one in the header as last read. */
static int swap_mutes(const struct region *region, uint32_t mutes, struct tb_error *error)
{
	return region_swap(region, region->address + TB_MUTES_OFFSET, TB_MUTES(&region->header),
			   mutes, error);
}

/* After a swap_mutes(), as tell_rings() in runtime/mute.c. */
static int tell_rings(struct region *region, struct tb_error *error)
{
	bool told = tb_mutes_pending(TB_MUTES(&region->header));

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		int result = region_refresh(region, error);
		uint32_t old = region->header.control;

		if (result || told)
			return result;
		result = region_swap(region, region->address + offsetof(struct tb_header, control),
				     old, tb_control_after_muting(old), error);
		if (result < 0)
			return result;
		told = result;
	}
	return keeps_changing(error);
}

static int fill_slot(struct region *region, uint32_t slot, uint32_t kind, uint64_t id,
		     struct tb_error *error)
{
	uint64_t address = region_muted_address(region, slot);
	uint32_t ids[2 * TB_MUTE_SLOTS];
	int result = region_read_muted(region, ids, error);

	/* Nothing else changes a claimed slot, so each swap succeeds. */
	for (size_t half = 0; result > 0 && half < 2; half++)
		result = region_swap(region, address + half * sizeof(*ids),
				     ids[2 * (size_t)slot + half], (uint32_t)(id >> 32 * half),
				     error);
	if (result <= 0)
		return result ? result : keeps_changing(error);

	result = 0;
	for (int tries = 0; !result && tries < MAX_TRIES; tries++) {
		result = region_refresh(region, error);
		if (!result)
			result = swap_mutes(region,
					    tb_mutes_with(TB_MUTES(&region->header), slot, kind),
					    error);
	}
	if (result < 0)
		return result;
	return result ? tell_rings(region, error) : keeps_changing(error);
}

static int check_mutable(const struct tb_header *header, uint64_t id, struct tb_error *error)
{
	if (!(header->flags & TB_HEADER_MUTES))
		return error_set(
			error, TB_E_UNSUPPORTED,
			"its writer cannot mute: it is BPF's, older than this program, or built with TB_SMALL");
	if (tb_needs_regular_events(header))
		return error_set(
			error, TB_E_UNSUPPORTED,
			"its clock is narrow, and needs every event to show its wraps; give it a kernel clock");
	if (header->word_size == sizeof(uint32_t) && id > UINT32_MAX)
		return error_set(error, TB_E_INPUT, "its ids have only 32 bits");
	return TB_OK;
}

int control_mute(struct region *region, uint32_t kind, uint64_t id, struct tb_error *error)
{
	int result = check_mutable(&region->header, id, error);

	for (int tries = 0; !result && tries < MAX_TRIES; tries++) {
		uint32_t slots = 0;
		uint32_t slot;

		result = read_mutes(region, kind, id, &slots, error);
		if (result || slots)
			return result;

		slot = tb_mutes_free_slot(TB_MUTES(&region->header));
		if (slot == TB_MUTE_SLOTS)
			return error_set(
				error, TB_E_INPUT,
				"%u are muted already; unmute one, and let the target log an event",
				TB_MUTE_SLOTS);
		result = swap_mutes(region, TB_MUTES(&region->header) | TB_MUTE_CLAIMED(1u << slot),
				    error);
		if (result > 0)
			return fill_slot(region, slot, kind, id, error);
	}
	return result ? result : keeps_changing(error);
}

int control_unmute(struct region *region, uint32_t kind, uint64_t id, struct tb_error *error)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		uint32_t slots = 0;
		int result = read_mutes(region, kind, id, &slots, error);

		if (result || !slots)
			return result;
		result = swap_mutes(region, TB_MUTES(&region->header) & ~TB_MUTE_WANTED(slots),
				    error);
		if (result)
			return result < 0 ? result : tell_rings(region, error);
	}
	return keeps_changing(error);
}
