/* Loading a shared library when it is first needed. */
#ifndef READER_OS_LIBRARY_H
#define READER_OS_LIBRARY_H

#include "reader/base/error.h"

/* Fills in the address of each of `count` functions. The library stays loaded. */
int library_load(const char *file, const char *const *names, size_t count, void **functions,
		 struct tb_error *error);

#endif
