/* Errors travel up as a status and one line. These return the status; `error` may be NULL. */
#ifndef READER_BASE_ERROR_H
#define READER_BASE_ERROR_H

#include <tbuf/reader.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* For the slow path of a hot function, so that the fast path need not save registers. */
#define NEVER_INLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))

void error_write(struct tb_error *error, int status, const char *format, ...) PRINTF_LIKE(3, 4);
void error_write_errno(struct tb_error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* These return the status. They are macros so that a static analyser sees that it is not 0. */
#define error_set(error, status, ...) (error_write(error, status, __VA_ARGS__), (int)(status))

/* Adds ": " and the text of errno. */
#define error_errno(error, ...) (error_write_errno(error, __VA_ARGS__), (int)TB_E_SYSTEM)

#define error_memory(error) error_set(error, TB_E_MEMORY, "out of memory")

#endif
