/* Files that other tracers and archivers write, which tbuf names but does not read. */
#ifndef READER_SOURCE_FOREIGN_H
#define READER_SOURCE_FOREIGN_H

#include "reader/base/error.h"

struct foreign_form {
	const char *name;
	const char *advice; /* FILE in it stands for the path */
	const char *magic;  /* '?' matches any byte */
	size_t magic_size;
	size_t offset;
	bool (*confirm)(const uint8_t *bytes, size_t size); /* for a magic that is too short */
	bool scatters; /* a container, in which a buffer may be split up or packed */
};

/* The form that begins with these bytes, or NULL. A memory image may begin so by chance. */
const struct foreign_form *foreign_form_of(const uint8_t *bytes, size_t size);

/* Likewise for an archive. It may hold several traces, so no source may read one out of it. */
const struct foreign_form *foreign_archive_of(const uint8_t *bytes, size_t size);

/* Likewise for a trace that is a directory. */
const struct foreign_form *foreign_form_of_folder(const char *path);

/* Sets the error that names the form and says what to do, and returns its status. */
int foreign_refuse(const struct foreign_form *form, const char *path, struct tb_error *error);

#endif
