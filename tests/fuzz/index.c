/*
 * Fuzzes a recording's index: its directory, checkpoints, logs and summaries.
 *
 * An input is the indexer's parcels, each after its size, a size of 0, PATCH_BYTES that are XORed
 * onto the directory's last piece, and then the recording. Its index is written afresh behind that,
 * with good checksums, which no mutation would otherwise get past.
 */
#include "reader/source/recording/index/index_writer.h"
#include "support/fuzz.h"

#define PATCH_BYTES 64u
#define MUTATED_BYTES 8u
#define MOST_CHANGES 24
#define MAX_WORDS 8
#define WINDOW "--since=6ms", "--until=7ms"

static const char *const lines[][MAX_WORDS] = {
	{ "list", WINDOW },
	{ "switches", WINDOW },
	{ "ready", WINDOW },
	{ "ready", "--histogram", WINDOW },
	{ "threads", "--columns=all", WINDOW },
	{ "threads", "--every=100us", "--limit=100", WINDOW },
	{ "jobs", WINDOW },
	{ "locks", WINDOW },
	{ "spans", WINDOW },
	{ "queues", WINDOW },
	{ "values", WINDOW },
	{ "memory", WINDOW },
	{ "syscalls", WINDOW },
	{ "ipc", WINDOW },
	{ "profile", "--tree", WINDOW },
	{ "branches", WINDOW },
	{ "export", "--to=folded", WINDOW },
	{ "why", WINDOW },
	{ "why", "--of=span", WINDOW },
	{ "timeline", "--svg" },
	{ "--ask", "lanes" },
	{ "--ask", "lanes", WINDOW },
};

static struct byte_sink file;
static struct piece_place newest;

static struct piece_place place_at(size_t offset, size_t size)
{
	static uint64_t words[WORDS_FOR(PIECE_MAX_BYTES)];

	memcpy(words, file.bytes.items + offset, WORDS_FOR(size) * WORD_BYTES);
	words_to_little_endian(words, WORDS_FOR(size));
	return (struct piece_place){ offset, words_sum(words, WORDS_FOR(size)), (uint32_t)size };
}

static void pad(void)
{
	bytes_put(&file, &(uint64_t){ 0 }, -file.bytes.count % WORD_BYTES);
	REQUIRE(!file.failed);
}

bool __wrap_recorder_add_piece(struct recorder *recorder, const void *bytes, size_t size,
			       struct piece_place *place)
{
	size_t offset = file.bytes.count;

	(void)recorder;
	bytes_put(&file, bytes, size);
	pad();
	*place = place_at(offset, size);
	return true;
}

bool __wrap_recorder_link_index(struct recorder *recorder, struct piece_place link)
{
	(void)recorder;
	newest = link;
	return true;
}

static void put_link(uint32_t identity, struct piece_place link)
{
	const struct block_head head = { .version = BLOCK_VERSION,
					 .flags = BLOCK_HAS_LINK,
					 .recording = identity,
					 .stored = LINK_NOTE_WORDS,
					 .notes = LINK_NOTE_WORDS };
	uint64_t words[] = { [HEAD_WORDS] = link.offset, link.bytes, link.sum };

	head_encode(&head, words);
	words_to_little_endian(words, COUNT_OF(words));
	bytes_put(&file, words, sizeof(words));
	REQUIRE(!file.failed);
}

/* It is empty after the last. */
static struct byte_source next_parcel(struct byte_source *input)
{
	struct byte_source word = bytes_get_part(input, WORD_BYTES);
	uint64_t size = 0;

	if (!word.failed)
		memcpy(&size, word.at, sizeof(size));
	return bytes_get_part(input, size);
}

static bool make_file(const struct byte_source input)
{
	struct byte_source rest = input, parcels = input, parcel, patch;
	struct index_writer writer = { 0 };
	struct block_head head;

	do
		parcel = next_parcel(&rest);
	while (parcel.at != parcel.end);
	patch = bytes_get_part(&rest, PATCH_BYTES);
	if (rest.failed || (size_t)(rest.end - rest.at) < HEAD_BYTES ||
	    !head_decode(rest.at, &head))
		return false;

	file.bytes.count = 0;
	newest.offset = 0;
	bytes_put(&file, rest.at, (size_t)(rest.end - rest.at));
	pad();
	do
		parcel = next_parcel(&parcels);
	while (parcel.at != parcel.end && index_writer_add(&writer, parcel));
	index_writer_free(&writer);
	if (!newest.offset)
		return false;

	for (size_t i = 0; i < PATCH_BYTES && i < newest.bytes; i++)
		file.bytes.items[newest.offset + i] ^= patch.at[i];
	put_link(head.recording, place_at(newest.offset, newest.bytes));
	return true;
}

static void run_line(const char *const *line, const char *source)
{
	const char *words[MAX_WORDS + 2] = { "tbuf" };
	size_t count = 1;

	while (*line)
		words[count++] = *line++;
	words[count] = source;
	fuzz_command(words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *copy = getenv("FUZZ_SAVE");
	bool every = getenv("FUZZ_EVERY_COMMAND");
	const char *source;

	if (!make_file((struct byte_source){ data, data + size, false })) {
		REQUIRE(!every || !size); /* a seed that is turned away here would test nothing */
		return 0;
	}
	source = fuzz_file(FILE_SOURCE, file.bytes.items, file.bytes.count);
	if (copy)
		fuzz_save(copy, file.bytes.items, file.bytes.count);

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		if (every || i == fuzz_digest(data, size) % COUNT_OF(lines))
			run_line(lines[i], source);
	return 0;
}

/* A few bytes of the parcels or of the patch change, and all sizes stay. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	struct byte_source rest = { data, data + size, false }, parcel;

	do
		parcel = next_parcel(&rest);
	while (parcel.at != parcel.end);
	bytes_get_part(&rest, PATCH_BYTES);
	if (rest.failed)
		return LLVMFuzzerMutate(data, size, room);

	/*
	 * Most changes keep the top bit, and so the length of a number and the place of the next.
	 */
	for (int count = 1 + rand_r(&seed) % MOST_CHANGES; count; count--) {
		uint8_t *at =
			data + (size_t)rand_r(&seed) % ((size_t)(rest.at - data) - MUTATED_BYTES);

		if (rand_r(&seed) % MOST_CHANGES)
			*at = (*at & 0x80) | (rand_r(&seed) & 0x7f) >> rand_r(&seed) % 8;
		else
			LLVMFuzzerMutate(at, MUTATED_BYTES, MUTATED_BYTES);
	}
	return size;
}
