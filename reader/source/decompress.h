/* gzip and zstd behind one interface, each only if its library was there at build time. */
#ifndef READER_SOURCE_DECOMPRESS_H
#define READER_SOURCE_DECOMPRESS_H

#include "reader/base/error.h"

/* A step advances both pointers and lessens both counts. */
struct decompress_io {
	const uint8_t *in;
	size_t in_size;
	uint8_t *out;
	size_t out_size;
};

struct decompressor {
	/* Returns NULL, or what is wrong with the data. */
	const char *(*step)(struct decompressor *decompressor, struct decompress_io *flow);
	void (*close)(struct decompressor *decompressor);

	const char *name;
	uint64_t declared_size; /* at least this much will come out */
	bool whole;		/* the data may end here */
	bool out_of_memory;	/* that is what was wrong */
};

/* Chooses by the data's first bytes. Gives NULL, and no error, if they are not compressed. */
int decompressor_open(const char *path, const uint8_t *bytes, size_t size,
		      struct decompressor **decompressor, struct tb_error *error);

#endif
