/* Tells which boot of the target each frame belongs to. */
#ifndef READER_SOURCE_STREAM_BOOTS_H
#define READER_SOURCE_STREAM_BOOTS_H

#include "reader/base/text.h"
#include "reader/source/stream/decode.h"

#define BOOTS_LISTED 8

struct boot {
	uint64_t offset; /* where in the input its first frame ended */
	uint64_t frames;
};

/* Starts zeroed. */
struct boots {
	uint64_t count; /* so far, and so the number of the present one */
	struct boot listed[BOOTS_LISTED];

	struct boot_tag tag;
	uint64_t sequence; /* expected next */
	uint64_t missing;  /* frames of the present boot, after the first that arrived */
	uint32_t cpus;
	uint64_t numbers[TB_MAX_CPUS]; /* the reach of each CPU's last frame */
};

/* Takes the next frame in, which ended at `offset`. */
void boots_note(struct boots *boots, const struct stream_frame *frame, uint64_t offset);

/* "1 (20 frames, at byte 60), 2 (3 frames, at byte 4096)" */
void boots_list(const struct boots *boots, struct text *text);

#endif
