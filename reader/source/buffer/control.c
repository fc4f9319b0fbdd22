/* The host's side of runtime/control.c. */
#include "reader/source/buffer/control.h"

#include "reader/source/buffer/history.h"

/* Only a target that changes the same word continuously could use up these retries. */
#define MAX_TRIES 1000

#define WIPED_AT_ONCE 64u /* slots */

#define HEADER_MEMBER(region, member) ((region)->address + offsetof(struct tb_header, member))

static int keeps_changing(struct tb_error *error)
{
	return error_set(error, TB_E_INPUT, "the target keeps changing the buffer; try again");
}

static int not_there(struct tb_error *error)
{
	return error_set(error, TB_E_INPUT, "a part of the buffer is not in this source");
}

static int store(const struct region *region, uint64_t address, uint32_t value,
		 struct tb_error *error)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		uint32_t old;
		ptrdiff_t got =
			region->memory->read(region->memory, address, &old, sizeof(old), error);
		int result;

		if (got != sizeof(old))
			return got < 0 ? (int)got : not_there(error);
		result = region_swap(region, address, region_word(region, old), value, error);
		if (result)
			return result < 0 ? result : TB_OK;
	}
	return keeps_changing(error);
}

/* The target stores a freeze's reason before it sets the flag, so the reason outlives our store. */
static bool undid_freeze(const struct region *region, const struct tb_header *before)
{
	const struct tb_header *now = &region->header;

	return region->memory->racy && !(now->control & (TB_CONTROL_FROZEN | TB_CONTROL_ARMED)) &&
	       (now->freeze_reason != before->freeze_reason ||
		now->freeze_code != before->freeze_code);
}

static int change(struct region *region, uint32_t clear, uint32_t set, bool cleared,
		  struct tb_error *error)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		int result = region_refresh(region, error);
		struct tb_header before = region->header;
		uint32_t old = before.control;

		if (!result)
			result = region_swap(region, HEADER_MEMBER(region, control), old,
					     tb_control_next(old, (old & ~clear) | set, cleared),
					     error);
		if (!result)
			continue;

		result = result < 0 ? result : region_refresh(region, error);
		if (result || !undid_freeze(region, &before))
			return result;
		clear = 0;
		set = region->header.countdown ? TB_CONTROL_ARMED : TB_CONTROL_FROZEN;
		cleared = false;
	}
	return keeps_changing(error);
}

int control_classes(struct region *region, uint32_t classes, bool on, struct tb_error *error)
{
	return change(region, classes, on ? classes : 0, false, error);
}

int control_freeze(struct region *region, struct tb_error *error)
{
	int status = region_refresh(region, error);

	/* The first reason stands. */
	if (status || (region->header.control & TB_CONTROL_FROZEN))
		return status;

	status = store(region, HEADER_MEMBER(region, freeze_reason), TB_FREEZE_HOST, error);
	if (!status)
		status = store(region, HEADER_MEMBER(region, freeze_code), 0, error);
	return status ? status : change(region, TB_CONTROL_ARMED, TB_CONTROL_FROZEN, false, error);
}

int control_thaw(struct region *region, struct tb_error *error)
{
	return change(region, TB_CONTROL_FROZEN | TB_CONTROL_ARMED, 0, false, error);
}

static int read_head(const struct region *region, uint32_t cpu, uint64_t *head,
		     struct tb_error *error)
{
	struct ring_counts counts;
	int found = region_read_counts(region, cpu, &counts, error);

	if (found <= 0)
		return found ? found : not_there(error);
	*head = counts.head;
	return TB_OK;
}

static int set_floor(const struct region *region, uint32_t cpu, uint64_t floor,
		     struct tb_error *error)
{
	uint64_t ring = region_ring_address(region, cpu);
	int status =
		store(region, ring + offsetof(struct tb_ring, floor[0]), (uint32_t)floor, error);

	if (!status)
		status = store(region, ring + offsetof(struct tb_ring, floor[1]),
			       (uint32_t)(floor >> 32), error);
	if (!status)
		status = store(region, ring + offsetof(struct tb_ring, tail), (uint32_t)floor,
			       error);
	return status;
}

static int zero(const struct region *region, uint64_t address, size_t size, struct tb_error *error)
{
	int status = TB_OK;

	if (region->memory->zero)
		return region->memory->zero(region->memory, address, size, error);
	for (size_t at = 0; !status && at < size; at += sizeof(uint32_t))
		status = store(region, address + at, 0, error);
	return status;
}

int control_free_blocks(const struct region *region, uint32_t cpu, uint32_t number,
			struct tb_error *error)
{
	return store(region, history_address(region, cpu) + offsetof(struct tb_history, tail),
		     number, error);
}

/* As tb_history_clear() in runtime/history.c. */
static int clear_history(const struct region *region, uint32_t cpu, uint64_t floor,
			 struct tb_error *error)
{
	struct history_copy *copy;
	int status = history_open(region, cpu, floor, NULL, &copy, error);
	struct tb_history head;

	if (!copy)
		return status;

	head = *history_head(copy);
	status = zero(region, history_address(region, cpu) + tb_history_sites_offset(&head),
		      head.site_count * sizeof(struct tb_site), error);
	if (!status)
		status = history_refresh(copy, floor, error);

	head = *history_head(copy);
	for (uint32_t left = head.block_count;
	     !status && left > history_head(copy)->opened - head.opened; left--) {
		uint64_t address =
			history_block_address(copy, (head.newest + left) % head.block_count);

		status = store(region, address, (uint32_t)floor, error);
		if (!status)
			status = zero(region, address + sizeof(uint32_t),
				      head.block_bytes - sizeof(uint32_t), error);
		if (!status)
			status = history_refresh(copy, floor, error);
	}
	history_close(copy);
	return status;
}

/* As clear_ring() in runtime/control.c, which explains it, but several slots at a time. */
static int clear_ring(const struct region *region, uint32_t cpu, struct tb_error *error)
{
	uint64_t slots = region->header.slots;
	uint64_t run = slots < WIPED_AT_ONCE ? slots : WIPED_AT_ONCE;
	uint64_t head = 0;
	int status = read_head(region, cpu, &head, error);

	if (!status)
		status = set_floor(region, cpu, head, error);
	if (!status)
		status = clear_history(region, cpu, head, error);

	for (uint64_t end = head, first; !status && end && head - end < slots; end = first) {
		/* An aligned run never crosses the ring's end. */
		first = (end - 1) / run * run;
		if (head - first > slots)
			first = head - slots;

		status = zero(region, region_slot_address(region, cpu, first),
			      (size_t)(end - first) * sizeof(struct tb_entry), error);
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
		if (!status)
			status = read_head(region, cpu, &head, error);
		if (!status && head - first > slots)
			status = set_floor(region, cpu, head, error);
	}
	return status;
}

int control_clear(struct region *region, struct tb_error *error)
{
	int status = TB_OK;

	for (uint32_t cpu = 0; !status && cpu < region->header.cpus; cpu++)
		status = clear_ring(region, cpu, error);
	if (!status)
		status = store(region, HEADER_MEMBER(region, unlogged_hz[0]), 0, error);
	if (!status)
		status = store(region, HEADER_MEMBER(region, unlogged_hz[1]), 0, error);
	return status ? status : change(region, 0, 0, true, error);
}
