/* Recognising a stream among whatever else a console printed. */
#include "reader/source/stream/deframe.h"
#include "reader/source/stream/stream.h"

#define LEAST_HOLLOW_FRAMES 3

static size_t count_zeros(const uint8_t *bytes, size_t size)
{
	size_t zeros = 0;

	for (size_t i = 0; i < size; i++)
		zeros += !bytes[i];
	return zeros;
}

/* A RAM image may hold a frame too, in a transmit buffer; but it is full of zeros. */
static bool probe_capture(struct meta *meta, const uint8_t *bytes, size_t size)
{
	struct deframer deframer = { 0 };

	(void)meta;
	return count_zeros(bytes, size) <= size / 16 && deframe(&deframer, &bytes, bytes + size);
}

bool capture_may_begin(const struct source_request *request, const uint8_t *bytes, size_t size)
{
	return (request->flags & TB_OPEN_FOLLOW) && input_fd(request->input) < 0 &&
	       !input_has_ended(request->input) && size < INPUT_PEEK_BYTES &&
	       count_zeros(bytes, size) <= size / 16;
}

bool capture_lies_further_on(struct input *input)
{
	struct deframer deframer = { 0 };
	uint8_t bytes[INPUT_PEEK_BYTES];
	uint8_t bits_seen = 0;
	bool found = false;
	ptrdiff_t got;

	if (input_rewind(input, NULL))
		return false;

	while (!found && (got = input_read(input, bytes, sizeof(bytes), NULL)) > 0) {
		const uint8_t *at = bytes;

		if (count_zeros(bytes, (size_t)got) == sizeof(bytes))
			return false;
		for (ptrdiff_t i = 0; i < got; i++)
			bits_seen |= bytes[i];
		found = deframe(&deframer, &at, bytes + got);
	}

	found |= deframer.hollow >= LEAST_HOLLOW_FRAMES && !(bits_seen & TB_WIRE_SYMBOL);
	return found && !input_rewind(input, NULL);
}

const struct source_type capture_source = { .probe = probe_capture, .open = capture_open };
