/* The allocator, for the libraries too: the program's own definitions come before any other. */
#include <locale.h>
#include <regex.h>
#include <stddef.h>

#include "inject.h"

/* The sanitizer calls these before it has set its own memory up. */
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);

bool allocator_is_armed;

static UNSANITIZED bool refuses(const char *caller)
{
	if (!allocator_is_armed)
		return false;
	if (inject_stage()->spares_libraries && !is_ours(caller))
		return false;
	return inject_refuses(FAULT_MEMORY);
}

UNSANITIZED void *malloc(size_t size)
{
	return refuses(__builtin_return_address(0)) ? NULL : REAL(malloc)(size);
}

UNSANITIZED void *calloc(size_t count, size_t size)
{
	return refuses(__builtin_return_address(0)) ? NULL : REAL(calloc)(count, size);
}

UNSANITIZED void *realloc(void *old, size_t size)
{
	return size && refuses(__builtin_return_address(0)) ? NULL : REAL(realloc)(old, size);
}

UNSANITIZED void *aligned_alloc(size_t alignment, size_t size)
{
	return refuses(__builtin_return_address(0)) ? NULL : REAL(memalign)(alignment, size);
}

/* Without its memory this one falls back to ASCII, and has no way to say so. */
char *__real_setlocale(int category, const char *name);
char *__wrap_setlocale(int category, const char *name)
{
	char *chosen;

	allocator_is_armed = false;
	chosen = __real_setlocale(category, name);
	allocator_is_armed = true;
	return chosen;
}

/* And in glibc 2.36 this one frees a block twice. */
int __real_regcomp(regex_t *regex, const char *pattern, int flags);
int __wrap_regcomp(regex_t *regex, const char *pattern, int flags)
{
	int fault;

	allocator_is_armed = false;
	fault = __real_regcomp(regex, pattern, flags);
	allocator_is_armed = true;
	return fault;
}
