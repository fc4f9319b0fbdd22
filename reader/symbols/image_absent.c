/* image.h in a build without elfutils: no image ever opens. */
#include "reader/symbols/image.h"

#ifndef HAVE_ELFUTILS

#define UNUSED __attribute__((unused))

int image_open(const char *path, struct image **image, struct tb_error *error)
{
	*image = NULL;
	return error_set(
		error, TB_E_UNSUPPORTED,
		"%s: this tbuf was built without elfutils; install libdw-dev and rebuild it", path);
}

void image_close(struct image *image UNUSED)
{
}

size_t image_build_id(const struct image *image UNUSED, const uint8_t **bytes UNUSED)
{
	return 0;
}

bool image_holds(const struct image *image UNUSED, uint64_t address UNUSED)
{
	return false;
}

uint64_t image_code_address(const struct image *image UNUSED, uint64_t address)
{
	return address;
}

const struct image_symbol *image_function(const struct image *image UNUSED, uint64_t address UNUSED)
{
	return NULL;
}

void image_data(const struct image *image UNUSED,
		void (*visit)(void *user, uint64_t address, uint64_t size, const char *variable)
			UNUSED,
		void *user UNUSED)
{
}

uint64_t image_load_address(const struct image *image UNUSED, uint64_t address)
{
	return address;
}

uint64_t image_address_of(const struct image *image UNUSED, const char *name UNUSED)
{
	return 0;
}

const uint8_t *image_bytes(const struct image *image UNUSED, uint64_t address UNUSED, size_t *size)
{
	*size = 0;
	return NULL;
}

struct source_line image_line(struct image *image UNUSED, uint64_t address UNUSED,
			      bool declared UNUSED)
{
	return (struct source_line){ 0 };
}

bool image_section(const struct image *image UNUSED, const char *name UNUSED,
		   struct image_section *section UNUSED)
{
	return false;
}

#endif
