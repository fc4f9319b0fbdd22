/*
 * Writes an image of RAM with Fiasco's trace buffer in it, from a script on standard input.
 *
 *   fiasco_ram WORD_BYTES SLOTS FIRST_NUMBER SCALER >IMAGE
 *
 * Each line is an entry: TYPE CPU TSC CONTEXT IP PAYLOAD... A type of 0 takes a number and is
 * never committed. The counters are 1000 and 2000 plus the TSC, and the kernel clock is the line's
 * index in thousands. Page 1 is the status page. The pages of slots follow from page 3 in reverse
 * order, each with a page of other data behind it.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE ((size_t)4096)
#define ALIGNMENT ((size_t)64)

static size_t word;

static void put(uint8_t **at, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		*(*at)++ = (uint8_t)(value >> 8 * i);
}

static uint64_t next(char **text)
{
	return strtoull(*text, text, 0);
}

static void put_entry(uint8_t *at, uint64_t number, uint64_t index, char *line)
{
	const uint8_t *end = at + 16 * word;
	uint64_t type = next(&line), cpu = next(&line), tsc = next(&line), ctx = next(&line);

	put(&at, word, type ? number : 0);
	if (!type)
		return;
	put(&at, word, next(&line));
	put(&at, 8, tsc);
	put(&at, word, ctx);
	put(&at, 4, 1000 + tsc);
	put(&at, 4, 2000 + tsc);
	put(&at, 4, 1000 * index);
	put(&at, 4, type | cpu << 8);
	while (at < end)
		put(&at, word, next(&line));
}

static void put_status(uint8_t *page, uint64_t slots, uint64_t tail, uint64_t scaler)
{
	uint8_t *at = page + word;

	put(&at, word, ALIGNMENT);
	at = page + ALIGNMENT;
	put(&at, word, slots - 1);
	at = page + 2 * ALIGNMENT;
	put(&at, word, tail);
	put(&at, 4, scaler);
	put(&at, 4, scaler * 32 / 1000);
	put(&at, 4, scaler ? (UINT64_C(1) << 54) / scaler : 0);
}

int main(int argc, char **argv)
{
	uint64_t slots, first, count = 0;
	uint32_t noise = 1;
	size_t pages, size;
	uint8_t *ram;
	char line[512];

	if (argc != 5)
		errx(2, "usage: fiasco_ram WORD_BYTES SLOTS FIRST_NUMBER SCALER");
	word = next(&argv[1]);
	slots = next(&argv[2]);
	first = next(&argv[3]);
	pages = slots * 16 * word / PAGE;
	size = (3 + 2 * pages) * PAGE;
	ram = calloc(1, size);
	if (!ram)
		err(1, "calloc");

	for (size_t i = 0; i < size; i++) {
		noise = noise * 1664525 + 1013904223;
		ram[i] = i / PAGE % 2 ? 0 : (uint8_t)(noise >> 24);
	}
	for (; fgets(line, sizeof(line), stdin); count++) {
		size_t offset = (first + count) % slots * 16 * word;

		put_entry(ram + (1 + 2 * (pages - offset / PAGE)) * PAGE + offset % PAGE,
			  first + count, count, line);
	}
	put_status(ram + PAGE, slots, first + count - 1, next(&argv[4]));

	if (fwrite(ram, 1, size, stdout) != size)
		err(1, "write");
	free(ram);
	return 0;
}
