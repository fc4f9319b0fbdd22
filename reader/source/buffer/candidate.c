/* Samples are small, so that a huge ring or a slow probe costs little. */
#include "reader/source/buffer/candidate.h"

#include <string.h>

#define SAMPLE_SLOTS TB_MIN_SLOTS
#define SAMPLES_A_RING 4u
#define SAMPLED_RINGS 64u

struct slot_sample {
	struct tb_entry slots[SAMPLE_SLOTS];
	uint32_t sealed; /* a bit for each */
};

/*
 * Where sample `index` of a ring begins: at its newest slots, its first, and some between. The head
 * is a hint and no more, since it may be stale or missing.
 */
static uint64_t sample_place(const struct region *region, uint64_t head, uint32_t index)
{
	uint64_t slots = region->header.slots;
	uint64_t used = head && head < slots ? head : slots;
	uint64_t number = index ? used * (index - 1) / (SAMPLES_A_RING - 1) : head - 1;

	return number - number % SAMPLE_SLOTS;
}

static int take_sample(const struct region *region, uint32_t cpu, uint64_t number,
		       struct slot_sample *sample, struct tb_error *error)
{
	ptrdiff_t count = region_read_slots(region, region_slot_address(region, cpu, number),
					    sample->slots, SAMPLE_SLOTS, error);

	sample->sealed = 0;
	for (ptrdiff_t i = 0; i < count; i++)
		sample->sealed |= (uint32_t)region_sealed(region, cpu, &sample->slots[i]) << i;
	return count < 0 ? (int)count : TB_OK;
}

static int read_head(const struct region *region, uint32_t cpu, uint64_t *head,
		     struct tb_error *error)
{
	struct ring_counts counts;
	int there = region_read_counts(region, cpu, &counts, error);

	*head = there > 0 ? counts.head : 0;
	return there < 0 ? there : TB_OK;
}

/* The evidence in the ring's own header. */
static int weigh_salt(const struct region *region, uint32_t cpu, uint64_t head,
		      enum evidence *evidence, struct tb_error *error)
{
	uint64_t address = region_ring_address(region, cpu) + offsetof(struct tb_ring, salt);
	uint32_t salt;
	ptrdiff_t got = region->memory->read(region->memory, address, &salt, sizeof(salt), error);

	if (got < (ptrdiff_t)sizeof(salt))
		*evidence = EVIDENCE_WEAK;
	else if (region_word(region, salt) != tb_salt(region->header.boot, cpu))
		*evidence = EVIDENCE_STALE;
	else
		*evidence = head ? EVIDENCE_WEAK : EVIDENCE_EMPTY;
	return got < 0 ? (int)got : TB_OK;
}

static int weigh_ring(struct buffer_candidate *candidate, uint32_t cpu, struct tb_error *error)
{
	const struct region *region = &candidate->region;
	enum evidence evidence = EVIDENCE_STALE;
	struct slot_sample sample;
	uint64_t head;
	int status = read_head(region, cpu, &head, error);

	if (!status)
		status = weigh_salt(region, cpu, head, &evidence, error);
	if (evidence != EVIDENCE_STALE)
		candidate->written += head;
	if (evidence > candidate->evidence)
		candidate->evidence = evidence;

	for (uint32_t i = 0; !status && i < SAMPLES_A_RING; i++) {
		status = take_sample(region, cpu, sample_place(region, head, i), &sample, error);
		candidate->sealed += (uint64_t)__builtin_popcount(sample.sealed);
	}
	return status;
}

int candidate_weigh(struct buffer_candidate *candidate, struct tb_error *error)
{
	const struct region *region = &candidate->region;
	uint8_t last;
	ptrdiff_t got = region->memory->read(
		region->memory, region->address + region_bytes(region) - 1, &last, 1, error);
	int status = got < 0 ? (int)got : TB_OK;

	candidate->whole = got > 0;
	for (uint32_t cpu = 0; !status && cpu < region->header.cpus; cpu++)
		status = weigh_ring(candidate, cpu, error);

	if (candidate->sealed)
		candidate->evidence = EVIDENCE_ENTRIES;
	else if (candidate->written && candidate->evidence == EVIDENCE_EMPTY)
		candidate->evidence = EVIDENCE_WEAK;
	return status;
}

static bool samples_agree(const struct slot_sample *a, const struct slot_sample *b)
{
	for (uint32_t i = 0; i < SAMPLE_SLOTS; i++)
		if (((a->sealed & b->sealed) >> i & 1) &&
		    ((a->slots[i].seal ^ b->slots[i].seal) & ~TB_SEAL_HIDDEN))
			return false;
	return true;
}

static int rings_agree(const struct region *a, const struct region *b, uint32_t cpu,
		       struct tb_error *error)
{
	struct slot_sample of_a, of_b;
	uint64_t heads[2] = { 0, 0 };
	int status = read_head(a, cpu, &heads[0], error);

	if (!status)
		status = read_head(b, cpu, &heads[1], error);
	if (heads[0] && heads[1] && heads[0] != heads[1] && !a->memory->live)
		return status;

	for (uint32_t i = 0; !status && i < SAMPLES_A_RING; i++) {
		uint64_t place = sample_place(a, heads[0], i);

		status = take_sample(a, cpu, place, &of_a, error);
		if (!status)
			status = take_sample(b, cpu, place, &of_b, error);
		if (!status && !samples_agree(&of_a, &of_b))
			return 0;
	}
	return status ? status : 1;
}

/* Boards have no entropy, so two buffers can have one header: their entries must agree too. */
int candidate_same(const struct buffer_candidate *a, const struct buffer_candidate *b,
		   struct tb_error *error)
{
	const struct tb_header *header = &a->region.header;
	int same = a->region.swapped == b->region.swapped &&
		   !memcmp(header, &b->region.header, offsetof(struct tb_header, control));

	for (uint32_t cpu = 0; same > 0 && cpu < header->cpus && cpu < SAMPLED_RINGS; cpu++)
		same = rings_agree(&a->region, &b->region, cpu, error);
	return same;
}

bool candidate_better(const struct buffer_candidate *a, const struct buffer_candidate *b)
{
	if (a->sealed != b->sealed)
		return a->sealed > b->sealed;
	if (a->whole != b->whole)
		return a->whole;
	return a->written > b->written;
}
