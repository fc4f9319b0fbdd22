/* One ELF file and its debug information. Addresses are the file's own, before any loading. */
#ifndef READER_SYMBOLS_IMAGE_H
#define READER_SYMBOLS_IMAGE_H

#include "reader/base/error.h"

struct image;

/* Texts last until the image is closed. A module's addresses count from its .text. */
struct image_symbol {
	const char *name; /* as the linker knows it */
	uint64_t address;
	uint64_t size;
};

/* TB_E_UNSUPPORTED in a build without elfutils. Debug files are sought on this machine alone. */
int image_open(const char *path, struct image **image, struct tb_error *error);
void image_close(struct image *image);

/* Returns its length, or 0 if the file has none. */
size_t image_build_id(const struct image *image, const uint8_t **bytes);

/* Whether `address` lies within the span of the file's code. */
bool image_holds(const struct image *image, uint64_t address);

/* `address` without the bit that marks Thumb code. */
uint64_t image_code_address(const struct image *image, uint64_t address);

/* The function around `address`, or NULL. */
const struct image_symbol *image_function(const struct image *image, uint64_t address);

/*
 * Calls `visit` for each section that the program can write, with no name, and each variable in
 * one.
 */
void image_data(const struct image *image,
		void (*visit)(void *user, uint64_t address, uint64_t size, const char *variable),
		void *user);

/* The address of the symbol with that name, or 0. It walks the whole table. */
uint64_t image_address_of(const struct image *image, const char *name);

/* The file's bytes from `address` to the end of their section, or NULL. */
const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *size);

/* Where the loader puts what the program sees at `address`: its physical address, in a kernel. */
uint64_t image_load_address(const struct image *image, uint64_t address);

/* The source of the code at `address`, or with `declared` of the function that starts there. */
struct source_line {
	const char *file; /* NULL if unknown */
	uint32_t line;	  /* 0 if unknown */
};

struct source_line image_line(struct image *image, uint64_t address, bool declared);

struct image_section {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	bool loaded; /* it takes room on the target */
	bool big_endian;
};

/* False if there is none of that name, or the file does not hold its bytes. */
bool image_section(const struct image *image, const char *name, struct image_section *section);

#endif
