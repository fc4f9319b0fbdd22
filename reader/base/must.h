/*
 * The program's one answer to a failed allocation: it cleans up and ends. The public library
 * returns TB_E_MEMORY instead, and does not link this.
 */
#ifndef READER_BASE_MUST_H
#define READER_BASE_MUST_H

/*
 * Gives the value of a call that returns NULL or false only when memory has run out, as in
 * must(calloc(1, size)), must(array_push(&list)) or must(map_put(&map, key, value)).
 */
#define must(allocation)                            \
	({                                          \
		__auto_type result_ = (allocation); \
		if (__builtin_expect(!result_, 0))  \
			die_out_of_memory();        \
		result_;                            \
	})

_Noreturn void die_out_of_memory(void) __attribute__((cold));

/* `handler` ends the process, and must not call must(). Without one, a failure traps. */
void on_out_of_memory(void (*handler)(void *user), void *user);

#endif
