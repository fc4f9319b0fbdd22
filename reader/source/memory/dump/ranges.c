/* Collecting ranges, resolving their overlaps, and reading through them. */
#include "reader/source/memory/dump/ranges.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader/os/file.h"
#include "reader/os/scratch.h"

#define WRITE_BYTES 65536u

size_t ranges_from(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->list.items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Reads some of `size` bytes that lie within the range. Returns as file_read_at() does. */
static ptrdiff_t read_range(int fd, const struct dump_range *range, uint64_t address,
			    uint8_t *bytes, size_t size)
{
	uint64_t into = address - range->origin;
	size_t period = range->period;

	if (!period)
		return file_read_at(fd, bytes, size, range->offset + into);

	into %= period;
	if (into || size < period)
		return file_read_at(fd, bytes, size < period - into ? size : period - (size_t)into,
				    range->offset + into);

	if (!read_at(fd, bytes, period, range->offset))
		return -1;
	for (size_t i = period; i < size; i++)
		bytes[i] = bytes[i - period];
	return (ptrdiff_t)size;
}

static ptrdiff_t ranges_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			     struct tb_error *error)
{
	struct ranges *ranges = (struct ranges *)memory;
	size_t index = ranges_from(ranges, address);
	size_t done = 0;

	while (done < size && index < ranges->list.count) {
		const struct dump_range *range = &ranges->list.items[index];
		uint64_t at = address + done;
		size_t wanted =
			range->end - at < size - done ? (size_t)(range->end - at) : size - done;
		ptrdiff_t got;

		if (range->address > at)
			break;
		got = read_range(ranges->fd, range, at, (uint8_t *)bytes + done, wanted);
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return error_errno(error, "%s: cannot read", ranges->path);
		if (!got)
			break;

		done += (size_t)got;
		index += address + done == range->end;
	}
	return (ptrdiff_t)done;
}

static uint64_t ranges_skip(struct memory *memory, uint64_t address)
{
	struct ranges *ranges = (struct ranges *)memory;
	size_t index = ranges_from(ranges, address);
	uint64_t start =
		index < ranges->list.count ? ranges->list.items[index].address : UINT64_MAX;

	return start > address ? start : address;
}

static void ranges_close(struct memory *memory)
{
	struct ranges *ranges = (struct ranges *)memory;

	if (ranges->owns_fd)
		file_close(ranges->fd);
	free(ranges->list.items);
	free(ranges->unwritten.items);
	free(ranges);
}

int ranges_open(const char *path, int fd, struct ranges **opened, struct tb_error *error)
{
	struct ranges *ranges = calloc(1, sizeof(*ranges));

	if (!ranges)
		return error_memory(error);
	ranges->memory =
		(struct memory){ .read = ranges_read, .skip = ranges_skip, .close = ranges_close };
	ranges->path = path;
	ranges->owns_fd = fd < 0;
	ranges->fd = fd = fd < 0 ? scratch_open(error) : fd;
	if (fd < 0) {
		free(ranges);
		return fd;
	}

	*opened = ranges;
	return TB_OK;
}

/* Lengthens the last range instead, if `next` follows it both in memory and in the file. */
static int add(struct ranges *ranges, const struct dump_range *next, struct tb_error *error)
{
	struct dump_range *last =
		ranges->list.count ? &ranges->list.items[ranges->list.count - 1] : NULL;

	if (next->end <= next->address)
		return TB_OK;
	if (last && !last->period && !next->period && last->end == next->address &&
	    last->offset - last->origin == next->offset - next->origin) {
		last->end = next->end;
		last->line = next->line;
		return TB_OK;
	}

	if (ranges->list.count == RANGES_MAX)
		return error_set(error, TB_E_INPUT,
				 "%s: has more than the limit of %u separate ranges; dump only the "
				 "memory around the buffer",
				 ranges->path, RANGES_MAX);
	last = array_push(&ranges->list);
	if (!last)
		return error_memory(error);
	*last = *next;
	return TB_OK;
}

static struct dump_range range_of(uint64_t address, uint64_t size, uint64_t offset, uint64_t line)
{
	uint64_t end = size > UINT64_MAX - address ? UINT64_MAX : address + size;

	return (struct dump_range){ address, end, address, offset, line, 0 };
}

int ranges_refer(struct ranges *ranges, uint64_t address, uint64_t size, uint64_t offset,
		 struct tb_error *error)
{
	struct dump_range range = range_of(address, size, offset, 0);

	return add(ranges, &range, error);
}

static int flush(struct ranges *ranges, struct tb_error *error)
{
	size_t size = ranges->unwritten.count;

	ranges->unwritten.count = 0;
	if (!write_at(ranges->fd, ranges->unwritten.items, size, ranges->stored - size))
		return error_errno(error, "%s: cannot write a temporary file (TMPDIR moves it)",
				   ranges->path);
	return TB_OK;
}

int ranges_store(struct ranges *ranges, uint64_t address, const uint8_t *bytes, size_t size,
		 uint64_t line, struct tb_error *error)
{
	struct dump_range range = range_of(address, size, ranges->stored, line);
	int status = add(ranges, &range, error);

	if (status || !size)
		return status;
	if (!array_reserve(&ranges->unwritten, ranges->unwritten.count + size))
		return error_memory(error);

	memcpy(ranges->unwritten.items + ranges->unwritten.count, bytes, size);
	ranges->unwritten.count += size;
	ranges->stored += size;
	return ranges->unwritten.count < WRITE_BYTES ? TB_OK : flush(ranges, error);
}

int ranges_repeat(struct ranges *ranges, uint32_t period, uint64_t end, uint64_t line,
		  struct tb_error *error)
{
	uint64_t start = ranges->list.count ? ranges->list.items[ranges->list.count - 1].end : end;
	struct dump_range range = { start, end, start, ranges->stored - period, line, period };

	return add(ranges, &range, error);
}

/* The ends of overlapping ranges cut memory into pieces. The last range to cover one owns it. */
struct piece {
	uint64_t address;
	uint32_t owner;	    /* the range's index plus one */
	uint32_t next_free; /* its own index, or one on the way to the next piece with no owner */
};

static int by_address(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static uint32_t cut(const struct ranges *ranges, struct piece *pieces)
{
	uint32_t count = 0;

	for (size_t i = 0; i < ranges->list.count; i++) {
		pieces[2 * i].address = ranges->list.items[i].address;
		pieces[2 * i + 1].address = ranges->list.items[i].end;
	}
	qsort(pieces, 2 * ranges->list.count, sizeof(*pieces), by_address);

	for (size_t i = 0; i < 2 * ranges->list.count; i++) {
		if (!count || pieces[count - 1].address != pieces[i].address) {
			pieces[count] = (struct piece){ pieces[i].address, 0, count };
			count++;
		}
	}
	return count;
}

static uint32_t first_free(struct piece *pieces, uint32_t at)
{
	while (pieces[at].next_free != at)
		at = pieces[at].next_free = pieces[pieces[at].next_free].next_free;
	return at;
}

static void claim(struct piece *pieces, uint32_t count, const struct dump_range *range,
		  uint32_t owner)
{
	const struct piece key = { .address = range->address };
	const struct piece *first = bsearch(&key, pieces, count, sizeof(key), by_address);

	for (uint32_t at = first_free(pieces, (uint32_t)(first - pieces));
	     pieces[at].address < range->end; at = first_free(pieces, at)) {
		pieces[at].owner = owner;
		pieces[at].next_free = at + 1;
	}
}

static int resolve_overlaps(struct ranges *ranges, struct tb_error *error)
{
	struct piece *pieces = calloc(2 * ranges->list.count, sizeof(*pieces));
	struct dump_range *given = ranges->list.items;
	int status = TB_OK;
	uint32_t count;

	if (!pieces)
		return error_memory(error);
	count = cut(ranges, pieces);
	for (uint32_t owner = (uint32_t)ranges->list.count; owner; owner--)
		claim(pieces, count, &given[owner - 1], owner);

	memset(&ranges->list, 0, sizeof(ranges->list));
	for (uint32_t i = 0; !status && i < count; i++) {
		struct dump_range part;

		if (!pieces[i].owner)
			continue;
		part = given[pieces[i].owner - 1];
		part.address = pieces[i].address;
		part.end = pieces[i + 1].address;
		status = add(ranges, &part, error);
	}

	free(given);
	free(pieces);
	return status;
}

int ranges_finish(struct ranges *ranges, struct tb_error *error)
{
	int status = flush(ranges, error);

	for (size_t i = 1; !status && i < ranges->list.count; i++)
		if (ranges->list.items[i].address < ranges->list.items[i - 1].end)
			return resolve_overlaps(ranges, error);
	return status;
}
