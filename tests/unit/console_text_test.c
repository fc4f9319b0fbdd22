/* Showing a line that has no end yet costs no frame and no character. */
#include "captured.h"
#include "reader/source/stream/deframe.h"

static char shown[64];

static void show(void *user, const char *line)
{
	(void)user;
	snprintf(shown + strlen(shown), sizeof(shown) - strlen(shown), "%s", line);
}

/* Returns the number of frames. */
static size_t feed_bytewise(struct deframer *deframer, const void *bytes, size_t size, bool flush)
{
	size_t frames = 0;

	for (const uint8_t *at = bytes, *end = at + size; at < end;) {
		frames += deframe(deframer, &at, at + 1);
		if (flush)
			deframe_flush_text(deframer);
	}
	return frames;
}

TEST(a_pause_may_come_after_any_byte)
{
	static const char words[] = "panic {t} {tb: at {2";

	for (uint32_t flags = 0; flags <= TB_STREAM_TEXT; flags += TB_STREAM_TEXT) {
		struct deframer paused = { .text = show };
		struct deframer steady = { 0 };
		size_t frames;

		capture_start(fake_config(1, 64), flags);
		capture_workload(3);
		frames = feed_bytewise(&steady, capture.bytes, capture.size, false);
		assert_true(frames > 2);

		*shown = '\0';
		assert_int_equal(feed_bytewise(&paused, capture.bytes, capture.size, true), frames);
		assert_int_equal(paused.damaged, 0);
		feed_bytewise(&paused, words, strlen(words), true);
		assert_string_equal(shown, words);
	}
}

RUN_TESTS(cmocka_unit_test(a_pause_may_come_after_any_byte))
