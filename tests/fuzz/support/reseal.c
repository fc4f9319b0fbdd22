/* A mutation breaks a seal, and the reader would look no further. So the seals are made again. */
#include "fuzz.h"
#include "reader/source/buffer/region.h"

/* Mutation can fill an input with headers, and each may claim the whole of it. */
#define MAX_BUFFERS 4

struct image {
	struct memory memory;
	uint8_t *bytes;
	size_t size;
};

static ssize_t read_image(struct memory *memory, uint64_t address, void *bytes, size_t size,
			  struct tb_error *error)
{
	const struct image *image = (struct image *)memory;

	(void)error;
	if (address >= image->size)
		return 0;
	if (size > image->size - address)
		size = image->size - address;
	memcpy(bytes, image->bytes + address, size);
	return (ssize_t)size;
}

static uint32_t load(const struct region *region, uint64_t address)
{
	uint32_t word;

	memcpy(&word, ((struct image *)region->memory)->bytes + address, sizeof(word));
	return region_word(region, word);
}

static void store(const struct region *region, uint64_t address, uint32_t word)
{
	word = region_word(region, word);
	memcpy(((struct image *)region->memory)->bytes + address, &word, sizeof(word));
}

/* A ring's slots, or with TB_TABLE_CPU the name records. */
static void seal_slots(const struct region *region, uint64_t address, uint32_t count, uint32_t cpu)
{
	uint32_t salt = tb_salt(region->header.boot, cpu);
	struct tb_entry slot;

	for (uint32_t i = 0; i < count && region_read_slots(region, address, &slot, 1, NULL) == 1;
	     i++, address += sizeof(slot)) {
		if (cpu == TB_TABLE_CPU)
			slot.number = i;
		if (slot.seal)
			store(region, address + offsetof(struct tb_entry, seal),
			      tb_seal(region->header.word_size, salt, &slot) |
				      (slot.seal & TB_SEAL_HIDDEN));
	}
}

static void seal_strings(const struct region *region, const struct image *image)
{
	uint32_t salt = tb_salt(region->header.boot, TB_TABLE_CPU);
	uint64_t at = region->address + region->header.string_offset;
	uint64_t end = at + region->header.string_bytes;

	if (end > image->size)
		end = image->size;
	while (at + sizeof(struct tb_string) <= end) {
		uint32_t info = load(region, at);
		uint32_t signature = load(region, at + offsetof(struct tb_string, signature));
		uint64_t seal = at + offsetof(struct tb_string, seal);
		const char *text = (const char *)image->bytes + at + sizeof(struct tb_string);

		at += TB_STRING_SIZE(info >> 16);
		if (!info || at > end)
			break;
		if (load(region, seal))
			store(region, seal, tb_string_seal(salt, info, signature, text));
	}
}

static void seal_buffer(const struct region *region, const struct image *image)
{
	const struct tb_header *header = &region->header;

	seal_slots(region, region->address + header->name_offset, header->name_count, TB_TABLE_CPU);
	seal_strings(region, image);
	for (uint32_t cpu = 0; cpu < header->cpus; cpu++) {
		uint64_t first = region_slot_address(region, cpu, 0);

		if (first >= image->size)
			break;
		seal_slots(region, first, header->slots, cpu);
	}
}

void fuzz_reseal(uint8_t *bytes, size_t size)
{
	struct image image = { { .read = read_image }, bytes, size };
	struct region region;
	int found = 0;

	for (size_t at = 0; at + sizeof(struct tb_header) <= size && found < MAX_BUFFERS; at++) {
		if ((bytes[at] != 'T' && bytes[at] != 'F') || !region_magic(bytes + at) ||
		    region_open(&region, &image.memory, at, NULL))
			continue;
		seal_buffer(&region, &image);
		found++;
	}
}
