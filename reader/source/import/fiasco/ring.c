/* Recognising the status page and the pages of slots, and putting the slots in order. */
#include "reader/source/import/fiasco/ring.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/integer.h"

#define LEAST_ALIGNMENT 64u
#define MOST_ALIGNMENT 256u
#define OPENING_BYTES 12u  /* they hold the alignment, for either word size */
#define STATUS_BYTES 1024u /* the fields, and enough of the zeros behind them */
#define SCALERS 3u
#define KERNEL_COUNTS 12u
#define MOST_SLOTS (1u << 22)

#define WORDS_A_SLOT 16u
#define HIDDEN_BIT 0x80u

/* With so many entries in their places, the rest of a page is damage and not other data. */
#define CONVINCING_ENTRIES 8u

struct slot_page {
	uint32_t entries;
	bool disputed; /* another page has as many, and other contents */
	uint8_t bytes[FIASCO_PAGE_BYTES];
};

static uint64_t take(const uint8_t **at, size_t size)
{
	*at += size;
	return integer_at(*at - size, size, false);
}

/* The status page */

static bool all_zero(const uint8_t *from, const uint8_t *until)
{
	while (from < until && !*from)
		from++;
	return from == until;
}

/* Those to and from nanoseconds are each other's inverse, to well within one part in 64. */
static bool scalers_agree(uint64_t to_ns, uint64_t to_us, uint64_t from_ns)
{
	const uint64_t one = UINT64_C(1) << 2 * FIASCO_SCALER_SHIFT;

	return !(to_ns | to_us | from_ns) || to_ns * from_ns - (one - one / 64) < one / 32;
}

static bool parse_status(const uint8_t *page, uint32_t word, struct fiasco_status *status)
{
	uint64_t alignment = integer_at(page + word, word, false);
	uint64_t scalers[SCALERS];
	const uint8_t *at;

	if (alignment < LEAST_ALIGNMENT || alignment > MOST_ALIGNMENT ||
	    (alignment & (alignment - 1)) || !all_zero(page, page + word) ||
	    !all_zero(page + word + word, page + alignment) ||
	    !all_zero(page + alignment + word, page + 2 * alignment))
		return false;

	status->word_bytes = word;
	status->mask = integer_at(page + alignment, word, false);
	at = page + 2 * alignment;
	status->tail = take(&at, word);
	for (size_t i = 0; i < SCALERS; i++)
		scalers[i] = take(&at, sizeof(uint32_t));
	status->scaler = (uint32_t)scalers[0];

	return !(status->mask & (status->mask + 1)) && status->mask < MOST_SLOTS &&
	       status->mask + 1 >= FIASCO_PAGE_BYTES / WORDS_A_SLOT / word &&
	       scalers_agree(scalers[0], scalers[1], scalers[2]) &&
	       all_zero(at + KERNEL_COUNTS * sizeof(uint32_t), page + STATUS_BYTES);
}

static void consider_status(struct fiasco_finds *finds, struct memory *memory, uint64_t address)
{
	struct fiasco_status status = { .address = address };
	uint8_t page[STATUS_BYTES];

	if (memory->read(memory, address, page, sizeof(page), NULL) != sizeof(page) ||
	    (!parse_status(page, sizeof(uint32_t), &status) &&
	     !parse_status(page, sizeof(uint64_t), &status)))
		return;

	/* Without scalers the form is weak evidence, so such a page needs entries and no rival. */
	if (!status.scaler && (!status.tail || (finds->count && finds->items[0].scaler)))
		return;
	if (status.scaler && !finds->items[0].scaler)
		finds->count = 0;

	for (size_t i = 0; i < finds->count; i++)
		if (finds->items[i].tail == status.tail && finds->items[i].mask == status.mask &&
		    finds->items[i].scaler == status.scaler)
			return; /* the same page at a second address */
	if (finds->count < FIASCO_MAX_BUFFERS)
		finds->items[finds->count++] = status;
}

void fiasco_look(struct fiasco_finds *finds, struct memory *memory, uint64_t address,
		 const uint8_t *bytes, size_t size)
{
	for (size_t at = -address % FIASCO_PAGE_BYTES; at + OPENING_BYTES <= size;
	     at += FIASCO_PAGE_BYTES) {
		const uint8_t *page = bytes + at;

		/* The alignment's only bit is in one of these four bytes. */
		if (!page[0] && (page[4] | page[5] | page[8] | page[9]) && !page[6] && !page[10])
			consider_status(finds, memory, address + at);
	}
}

/* Slots */

static uint32_t slot_bytes(const struct fiasco_ring *ring)
{
	return WORDS_A_SLOT * ring->status.word_bytes;
}

static uint32_t slots_a_page(const struct fiasco_ring *ring)
{
	return FIASCO_PAGE_BYTES / slot_bytes(ring);
}

/* How many entries came after that one. A number wraps at the size of a machine word. */
static uint64_t age_of(const struct fiasco_ring *ring, uint64_t number)
{
	uint64_t age = ring->status.tail - number;

	return ring->status.word_bytes == sizeof(uint32_t) ? (uint32_t)age : age;
}

/* False unless the slot holds a committed entry of the ring's last lap. */
static bool parse_slot(const struct fiasco_ring *ring, const uint8_t *at,
		       struct fiasco_entry *entry)
{
	uint32_t word = ring->status.word_bytes;

	entry->number = take(&at, word);
	if (!entry->number || age_of(ring, entry->number) > ring->status.mask)
		return false;

	entry->ip = take(&at, word);
	entry->tsc = take(&at, sizeof(entry->tsc));
	entry->ctx = take(&at, word);
	entry->pmc[0] = (uint32_t)take(&at, sizeof(uint32_t));
	entry->pmc[1] = (uint32_t)take(&at, sizeof(uint32_t));
	entry->kclock = (uint32_t)take(&at, sizeof(uint32_t));
	entry->type = (uint8_t)(at[0] & ~HIDDEN_BIT);
	entry->hidden = at[0] & HIDDEN_BIT;
	entry->cpu = at[1];
	entry->payload = at + sizeof(uint32_t);
	return entry->type && !(entry->ctx % FIASCO_CONTEXT_BYTES);
}

uint32_t fiasco_payload_words(const struct fiasco_ring *ring)
{
	return ring->status.word_bytes == sizeof(uint32_t) ? 7 : FIASCO_MAX_PAYLOAD_WORDS;
}

uint64_t fiasco_word(const struct fiasco_ring *ring, const struct fiasco_entry *entry,
		     uint32_t index)
{
	size_t word = ring->status.word_bytes;

	return integer_at(entry->payload + index * word, word, false);
}

/* Counts the entries that lie where their numbers say, and gives the index that most name. */
static uint32_t weigh_page(const struct fiasco_ring *ring, const uint8_t *bytes, uint64_t *index)
{
	uint32_t entries = 0, others = 0, lead = 0;

	for (uint32_t i = 0; i < slots_a_page(ring); i++, bytes += slot_bytes(ring)) {
		struct fiasco_entry entry;
		uint64_t named;

		/* The number's lowest byte tells its place in a page. */
		if (*bytes % slots_a_page(ring) != i) {
			others += *bytes != 0;
		} else if (parse_slot(ring, bytes, &entry) && entry.ctx) {
			named = (entry.number & ring->status.mask) / slots_a_page(ring);
			*index = lead ? *index : named;
			lead = *index == named ? lead + 1 : lead - 1;
			entries++;
		}
	}
	return entries > others || entries >= CONVINCING_ENTRIES ? lead : 0;
}

static bool offer_page(struct fiasco_ring *ring, const uint8_t *bytes)
{
	uint64_t index = 0;
	uint32_t entries = weigh_page(ring, bytes, &index);
	struct slot_page *page = entries ? map_obtain(&ring->pages, index, sizeof(*page)) : NULL;

	if (page && entries > page->entries) {
		page->entries = entries;
		page->disputed = false;
		memcpy(page->bytes, bytes, sizeof(page->bytes));
	} else if (page && entries == page->entries) {
		page->disputed |= memcmp(page->bytes, bytes, sizeof(page->bytes)) != 0;
	}
	return page || !entries;
}

/* A slot that the dump does not hold whole reads as one that was never committed. */
static int read_page(const struct fiasco_ring *ring, struct memory *memory, uint64_t address,
		     uint8_t *bytes, struct tb_error *error)
{
	size_t slot = slot_bytes(ring);

	for (size_t at = 0; at < FIASCO_PAGE_BYTES; at += slot) {
		ptrdiff_t got = memory->read(memory, address + at, bytes + at,
					     FIASCO_PAGE_BYTES - at, error);

		if (got < 0)
			return (int)got;
		at += (size_t)got - (size_t)got % slot;
		if (at < FIASCO_PAGE_BYTES)
			memset(bytes + at, 0, slot);
	}
	return TB_OK;
}

int fiasco_ring_search(struct fiasco_ring *ring, struct memory *memory, uint64_t start,
		       uint64_t end, struct tb_error *error)
{
	uint64_t page = start / FIASCO_PAGE_BYTES;
	uint8_t bytes[FIASCO_PAGE_BYTES];

	if (page < ring->searched_until)
		page = ring->searched_until;
	for (; start < end && page <= (end - 1) / FIASCO_PAGE_BYTES; page++) {
		int status = read_page(ring, memory, page * FIASCO_PAGE_BYTES, bytes, error);

		if (status)
			return status;
		if (!offer_page(ring, bytes))
			return error_memory(error);
	}
	ring->searched_until = page;
	return TB_OK;
}

static struct fiasco_entry entry_of(const struct fiasco_ring *ring, uint64_t number)
{
	uint64_t index = number & ring->status.mask;
	const struct slot_page *page = map_get(&ring->pages, index / slots_a_page(ring));
	struct fiasco_entry entry = { 0 };

	if (!page || page->disputed)
		entry.absent = true;
	else if (!parse_slot(ring, page->bytes + index % slots_a_page(ring) * slot_bytes(ring),
			     &entry) ||
		 age_of(ring, entry.number) != age_of(ring, number))
		entry = (struct fiasco_entry){ 0 };
	entry.number = number;
	return entry;
}

/* A 32-bit tail that has just wrapped has older entries behind it, with the highest numbers. */
static uint64_t widened_tail(const struct fiasco_ring *ring)
{
	const uint64_t lap = UINT64_C(1) << 32;
	uint64_t tail = ring->status.tail;

	if (ring->status.word_bytes == sizeof(uint32_t))
		for (uint64_t age = tail + 1; age <= ring->status.mask; age++)
			if (entry_of(ring, lap + tail - age).type)
				return lap + tail;
	return tail;
}

int fiasco_ring_decode(struct fiasco_ring *ring, struct tb_error *error)
{
	const struct slot_page *page;
	uint64_t tail, count, disputed = 0;

	if (!ring->pages.count)
		return TB_OK;
	for (size_t cursor = 0; (page = map_next(&ring->pages, &cursor));)
		disputed += page->disputed;
	if (disputed)
		meta_warn(ring->meta,
			  "%" PRIu64 " pages of Fiasco's buffer have a rival with other entries, "
			  "perhaps from an earlier boot, and count as lost",
			  disputed);

	/* What precedes the oldest entry is one loss, whatever its causes. */
	tail = widened_tail(ring);
	count = tail <= ring->status.mask ? tail : ring->status.mask + 1;
	while (count && !entry_of(ring, tail - count + 1).type)
		count--;

	if (!array_reserve(&ring->entries, (size_t)count))
		return error_memory(error);
	while (count)
		ring->entries.items[ring->entries.count++] = entry_of(ring, tail - --count);
	return TB_OK;
}

void fiasco_ring_free(struct fiasco_ring *ring)
{
	map_free(&ring->pages, free);
	free(ring->entries.items);
}
