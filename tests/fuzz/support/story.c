/* A trace for the fuzzers whose input is something else. The build writes it as a list of bytes. */
#include "fuzz.h"

static const uint8_t story[] = {
#include "story.inc"
};

const char *fuzz_story(void)
{
	return fuzz_file(FILE_SECOND, story, sizeof(story));
}
