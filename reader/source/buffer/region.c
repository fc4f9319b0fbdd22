/* Reading a buffer's parts out of a target's memory, and checking its header. */
#include "reader/source/buffer/region.h"

#include <string.h>

#define LAST_VERSION 255u /* a greater number is damage */
#define MAX_CLOCK_HZ 1000000000000ull

static bool host_is_big_endian(void)
{
	return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
}

static void swap_words(void *words, size_t bytes)
{
	for (uint32_t *word = words; bytes; word++, bytes -= sizeof(*word))
		*word = __builtin_bswap32(*word);
}

static void swap_header(struct tb_header *header)
{
	swap_words(header, offsetof(struct tb_header, tsc_hz));
	header->tsc_hz = __builtin_bswap64(header->tsc_hz);
	header->load_address = __builtin_bswap64(header->load_address);
	swap_words((char *)header + offsetof(struct tb_header, pid),
		   offsetof(struct tb_header, build_id) - offsetof(struct tb_header, pid));
	swap_words((char *)header + offsetof(struct tb_header, control),
		   offsetof(struct tb_header, counter_name) - offsetof(struct tb_header, control));
}

static void swap_entry(struct tb_entry *entry)
{
	entry->number = __builtin_bswap32(entry->number);
	entry->kind = __builtin_bswap32(entry->kind);
	entry->tsc = __builtin_bswap64(entry->tsc);
	entry->ip = __builtin_bswap64(entry->ip);
	entry->ctx = __builtin_bswap64(entry->ctx);
	swap_words(entry->pmc, sizeof(entry->pmc));
	entry->payload[0] = __builtin_bswap64(entry->payload[0]);
	entry->payload[1] = __builtin_bswap64(entry->payload[1]);
	entry->kclock = __builtin_bswap32(entry->kclock);
	entry->seal = __builtin_bswap32(entry->seal);
}

bool region_magic(const void *bytes)
{
	uint32_t magic[2];

	memcpy(magic, bytes, sizeof(magic));
	if (magic[0] != TB_MAGIC_0)
		swap_words(magic, sizeof(magic));
	return magic[0] == TB_MAGIC_0 && magic[1] == TB_MAGIC_1;
}

const char *header_fault(const struct tb_header *h)
{
	uint64_t names_end = h->name_offset + (uint64_t)h->name_count * sizeof(struct tb_entry);

	if (h->version != TB_FORMAT_VERSION)
		return "its format version is not one that this tbuf knows";
	if (h->word_size != 4 && h->word_size != 8)
		return "its word size is neither 4 nor 8";
	if (!h->cpus || h->cpus > TB_MAX_CPUS)
		return "its number of CPUs is out of range";
	if (h->slots < TB_MIN_SLOTS || h->slots > TB_MAX_SLOTS || (h->slots & (h->slots - 1)))
		return "its ring size is out of range, or no power of two";
	if (h->name_count > TB_MAX_NAMES || h->string_bytes > TB_MAX_STRING_BYTES)
		return "its name or string table is over the limit";
	if (h->name_offset < sizeof(*h) || names_end > h->string_offset ||
	    (uint64_t)h->string_offset + h->string_bytes > h->ring_offset ||
	    (h->name_offset | h->string_offset | h->ring_offset) % sizeof(uint64_t))
		return "its parts overlap, or are not aligned";
	if (h->tsc_bits - 1 >= 64 || h->kclock_bits - 1 >= 32)
		return "the width of a clock is out of range";
	return NULL;
}

static int read_header(const struct region *region, struct tb_header *header, bool *swapped,
		       struct tb_error *error)
{
	ptrdiff_t got = region->memory->read(region->memory, region->address, header,
					     sizeof(*header), error);

	if (got < 0)
		return (int)got;
	if ((size_t)got < sizeof(header->magic) || !region_magic(header->magic))
		return error_set(error, TB_E_INPUT, "there is no buffer's header at that place");
	if ((size_t)got < sizeof(*header))
		return error_set(error, TB_E_INPUT,
				 "the buffer's header is cut short: %zd of %zu bytes are there",
				 got, sizeof(*header));

	*swapped = header->magic[0] != TB_MAGIC_0;
	if (*swapped)
		swap_header(header);

	/* These do not affect the layout, so a bad value is only treated as unknown. */
	if (header->build_id_bytes > TB_BUILD_ID_MAX)
		header->build_id_bytes = 0;
	if (header->tsc_hz > MAX_CLOCK_HZ)
		header->tsc_hz = 0;
	return TB_OK;
}

int region_open(struct region *region, struct memory *memory, uint64_t address,
		struct tb_error *error)
{
	const char *fault;
	int status;

	*region = (struct region){ .memory = memory, .address = address };
	status = read_header(region, &region->header, &region->swapped, error);
	if (status)
		return status;

	if (region->header.version > TB_FORMAT_VERSION && region->header.version <= LAST_VERSION)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"the buffer is of version %u, and this tbuf reads version %u; use a newer tbuf",
			region->header.version, TB_FORMAT_VERSION);

	region->big_endian = region->swapped != host_is_big_endian();
	fault = header_fault(&region->header);
	if (!fault && region_bytes(region) > UINT64_MAX - address)
		fault = "it reaches past the end of the address space";
	if (fault)
		return error_set(error, TB_E_INPUT, "the buffer's header cannot be used: %s",
				 fault);
	return TB_OK;
}

int region_refresh(struct region *region, struct tb_error *error)
{
	struct tb_header header;
	bool swapped;
	int status = read_header(region, &header, &swapped, error);

	if (status && status != TB_E_INPUT)
		return status;
	if (status || memcmp(&header, &region->header, offsetof(struct tb_header, tsc_hz)))
		return error_set(
			error, TB_E_INPUT,
			"the buffer was set up anew, cut short or overwritten while it was being read; open it again");
	region->header = header;
	return TB_OK;
}

uint64_t region_bytes(const struct region *region)
{
	return region_ring_address(region, region->header.cpus) - region->address;
}

uint64_t region_ring_address(const struct region *region, uint32_t cpu)
{
	return region->address + region->header.ring_offset +
	       cpu * TB_RING_BYTES((uint64_t)region->header.slots);
}

uint64_t region_slot_address(const struct region *region, uint32_t cpu, uint64_t number)
{
	return region_ring_address(region, cpu) + sizeof(struct tb_ring) +
	       (number & (region->header.slots - 1)) * sizeof(struct tb_entry);
}

static uint64_t join_halves(const struct region *region, const uint32_t halves[2])
{
	return region_word(region, halves[0]) | (uint64_t)region_word(region, halves[1]) << 32;
}

static uint64_t head_in(const struct region *region, const struct tb_ring *ring)
{
	if (region->header.word_size == 4)
		return join_halves(region, ring->head.narrow);
	return region->swapped ? __builtin_bswap64(ring->head.wide) : ring->head.wide;
}

uint64_t region_muted_address(const struct region *region, uint32_t slot)
{
	return region_ring_address(region, 0) + TB_MUTED_IDS_OFFSET + slot * sizeof(uint64_t);
}

int region_read_muted(const struct region *region, uint32_t ids[2 * TB_MUTE_SLOTS],
		      struct tb_error *error)
{
	size_t size = TB_MUTE_SLOTS * sizeof(uint64_t);
	ptrdiff_t got = region->memory->read(region->memory, region_muted_address(region, 0), ids,
					     size, error);

	if (got != (ptrdiff_t)size)
		return got < 0 ? (int)got : 0;
	for (size_t i = 0; i < size / sizeof(*ids); i++)
		ids[i] = region_word(region, ids[i]);
	return 1;
}

int region_read_counts(const struct region *region, uint32_t cpu, struct ring_counts *counts,
		       struct tb_error *error)
{
	uint64_t address = region_ring_address(region, cpu);
	struct memory *memory = region->memory;
	size_t wanted = offsetof(struct tb_ring, reserved_drain);
	struct tb_ring ring;
	ptrdiff_t got = memory->read(memory, address, &ring, wanted, error);

	/*
	 * That was Q, in runtime/ring.h. R is by itself and last, so that it is no older. Where it
	 * is read in halves a carry can put it 2^32 too high, so after a carry it is read once
	 * more.
	 */
	for (int look = 0; look < 2 && got == (ptrdiff_t)wanted && memory->live; look++) {
		uint64_t before = head_in(region, &ring);

		wanted = sizeof(ring.head);
		got = memory->read(memory, address, &ring.head, wanted, error);
		if (head_in(region, &ring) >> 32 == before >> 32)
			break;
	}
	if (got != (ptrdiff_t)wanted)
		return got < 0 ? (int)got : 0;

	counts->head = head_in(region, &ring);
	counts->floor = join_halves(region, ring.floor);
	counts->tail = region_word(region, ring.tail);
	counts->dropped = region_word(region, ring.dropped);
	return 1;
}

ptrdiff_t region_read_slots(const struct region *region, uint64_t address, struct tb_entry *slots,
			    size_t count, struct tb_error *error)
{
	ptrdiff_t got =
		region->memory->read(region->memory, address, slots, count * sizeof(*slots), error);

	if (got < 0)
		return got;

	got /= (ptrdiff_t)sizeof(*slots);
	for (ptrdiff_t i = 0; region->swapped && i < got; i++)
		swap_entry(&slots[i]);
	return got;
}

static inline size_t count_whole(uint32_t word_size, uint32_t salt, uint32_t number,
				 const struct tb_entry *slots, size_t count, const char *ahead)
{
	size_t whole = 0;

	for (; whole < count; whole++) {
		__builtin_prefetch(ahead + whole * sizeof(*slots), 0, 1);
		if (slots[whole].number != (uint32_t)(number + whole) ||
		    !tb_sealed(word_size, salt, &slots[whole]))
			break;
	}
	return whole;
}

size_t region_count_whole(const struct region *region, uint32_t cpu, uint64_t number,
			  const struct tb_entry *slots, size_t count, const void *ahead)
{
	uint32_t salt = tb_salt(region->header.boot, cpu);

	/* A loop for each seal, which then has the registers to itself. */
	if (region->header.word_size == 8)
		return count_whole(8, salt, (uint32_t)number, slots, count, ahead);
	return count_whole(4, salt, (uint32_t)number, slots, count, ahead);
}

uint64_t region_missing_slots(const struct region *region, uint64_t address, uint64_t limit)
{
	struct memory *memory = region->memory;
	uint64_t next = memory->skip ? memory->skip(memory, address) : UINT64_MAX;
	uint64_t missing = next > address ? (next - address - 1) / sizeof(struct tb_entry) + 1 : 1;

	return missing < limit ? missing : limit;
}

int region_swap(const struct region *region, uint64_t address, uint32_t old, uint32_t value,
		struct tb_error *error)
{
	struct memory *memory = region->memory;

	if (!memory->swap)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"this source cannot be written; `tbuf record` makes a copy that can");
	return memory->swap(memory, address, region_word(region, old), region_word(region, value),
			    error);
}

int region_hide(const struct region *region, uint32_t cpu, uint64_t number, bool hidden,
		struct tb_error *error)
{
	enum {
		TRIES = 8
	};
	uint64_t address = region_slot_address(region, cpu, number);

	for (int i = 0; i < TRIES; i++) {
		struct tb_entry slot;
		ptrdiff_t got = region_read_slots(region, address, &slot, 1, error);
		int swapped;

		if (got < 0)
			return (int)got;
		if (!got || slot.number != (uint32_t)number || !region_sealed(region, cpu, &slot))
			break;

		swapped = region_swap(region, address + offsetof(struct tb_entry, seal), slot.seal,
				      (slot.seal & ~TB_SEAL_HIDDEN) | (hidden ? TB_SEAL_HIDDEN : 0),
				      error);
		if (swapped)
			return swapped < 0 ? swapped : TB_OK;
	}
	return error_set(error, TB_E_INPUT, "the entry has been overwritten");
}
