/*
 * Which ELF file lay where in the traced system: what the trace says, and what --elf adds.
 *
 * A trace tells of a file with the property "image=START END BIAS BUILD_ID PATH": three hex
 * numbers, then the build id in hex or "-". BIAS is what was added to the file's addresses.
 */
#ifndef READER_SYMBOLS_IMAGES_H
#define READER_SYMBOLS_IMAGES_H

#include "reader/event/meta.h"
#include "reader/symbols/image.h"

struct image_file;
struct mapping;

/* Starts zeroed, but for `meta`. */
struct images {
	struct meta *meta;
	ARRAY(struct image_file *) files;
	ARRAY(struct mapping) mappings;
	size_t properties_read;
};

struct placed_image {
	struct image *image; /* NULL if it cannot be read */
	const char *path;
	const char *build_id; /* in hex; empty if unknown */
	uint32_t index;	      /* the same for a file wherever it was loaded; counts from 0 */
	uint64_t bias;
};

/* Opens the files of the "elf" settings: PATH, or PATH@BIAS. */
int images_open_given(struct images *images, struct tb_error *error);
void images_free(struct images *images);

/* Finds the file that lay at `address`. Trouble with it becomes a warning. */
bool images_find(struct images *images, uint64_t address, struct placed_image *found);

/* The file of the `index`th --elf. False past the last. */
bool images_given(struct images *images, size_t index, struct placed_image *found);

/* Steps through the readable files, those of --elf first: start with `*cursor` 0. */
bool images_next(struct images *images, size_t *cursor, struct placed_image *found);

#endif
