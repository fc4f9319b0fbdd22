/*
 * A file or a device, mapped.
 *
 * Touching a page that a file has lost raises SIGBUS, so every access is guarded. The handler is
 * the one thing that traces share. It passes on each fault that is not from one of these accesses.
 */
#include "reader/source/memory.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapped {
	struct memory memory;
	const char *path;
	uint8_t *map;
	size_t map_size;
	uint64_t map_start; /* the address of map[0] */
	uint64_t start;
	uint64_t end;
};

static _Thread_local sigjmp_buf *volatile guard;
static struct sigaction earlier;

static void on_bus_error(int signal, siginfo_t *info, void *context)
{
	/* The earlier handler may itself pass faults on to an earlier installation of this one. */
	static _Thread_local volatile bool passing_on;
	const struct sigaction fatal = { .sa_handler = SIG_DFL };

	if (guard)
		siglongjmp(*guard, 1);

	if (passing_on || earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
		sigaction(SIGBUS, &fatal, NULL);
		raise(SIGBUS);
		return;
	}

	passing_on = true;
	if (earlier.sa_flags & SA_SIGINFO)
		earlier.sa_sigaction(signal, info, context);
	else
		earlier.sa_handler(signal);
	passing_on = false;
}

/* At each opening, since the program may have set a handler of its own in between. */
static void install_handler(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	/* Not deferred, so that leaving it by a jump needs no system call to restore the mask. */
	struct sigaction ours = { .sa_sigaction = on_bus_error,
				  .sa_flags = SA_SIGINFO | SA_NODEFER };
	struct sigaction found;

	pthread_mutex_lock(&lock);
	if (!sigaction(SIGBUS, &ours, &found) && found.sa_sigaction != on_bus_error)
		earlier = found;
	pthread_mutex_unlock(&lock);
}

/*
 * Each copy is an acquire, so those of one reader keep their order: Q, then R, then the slots, in
 * the terms of runtime/ring.h. Inside a copy the bytes may come in any order; the seal judges them.
 */
static void copy_out(void *to, const uint8_t *from, size_t size)
{
	if (size == 8 && (uintptr_t)from % 8 == 0 && sizeof(uintptr_t) == 8) {
		uintptr_t word =
			__atomic_load_n((const uintptr_t *)(const void *)from, __ATOMIC_ACQUIRE);

		memcpy(to, &word, sizeof(word));
	} else {
		memcpy(to, from, size);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	}
}

static bool guarded_copy(void *to, const uint8_t *from, size_t size)
{
	sigjmp_buf escape;

	if (sigsetjmp(escape, 0)) {
		guard = NULL;
		return false;
	}
	guard = &escape;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	copy_out(to, from, size);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	guard = NULL;
	return true;
}

static ssize_t mapped_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
			   struct tb_error *error)
{
	struct mapped *mapped = (struct mapped *)memory;
	size_t page;
	size_t at;
	size_t done = 0;

	(void)error;
	if (address < mapped->start || address >= mapped->end)
		return 0;
	if (size > mapped->end - address)
		size = (size_t)(mapped->end - address);
	at = (size_t)(address - mapped->map_start);
	if (guarded_copy(bytes, mapped->map + at, size))
		return (ssize_t)size;

	/* The file has shrunk. Give the pages that are left. */
	page = (size_t)sysconf(_SC_PAGESIZE);
	while (done < size) {
		size_t step = page - (at + done) % page;

		step = step < size - done ? step : size - done;
		if (!guarded_copy((uint8_t *)bytes + done, mapped->map + at + done, step))
			break;
		done += step;
	}
	return (ssize_t)done;
}

/* It releases, so as T in runtime/ring.h it frees no slot that is still being copied. */
static int guarded_swap(uint32_t *word, uint32_t old, uint32_t value)
{
	sigjmp_buf escape;
	bool swapped;

	if (sigsetjmp(escape, 0)) {
		guard = NULL;
		return -1;
	}
	guard = &escape;
	swapped = __sync_bool_compare_and_swap(word, old, value);
	guard = NULL;
	return swapped;
}

static int mapped_swap(struct memory *memory, uint64_t address, uint32_t old, uint32_t value,
		       struct tb_error *error)
{
	struct mapped *mapped = (struct mapped *)memory;
	uint8_t *word;
	int swapped;

	if (address < mapped->start || address >= mapped->end || mapped->end - address < 4)
		return error_set(error, TB_E_INPUT,
				 "%s: that part of the buffer is not in the file", mapped->path);
	word = mapped->map + (address - mapped->map_start);

	/* A buffer at an odd place in a file is a dump, which nothing else is writing. */
	if (address % 4) {
		if (memcmp(word, &old, 4))
			return 0;
		memcpy(word, &value, 4);
		return 1;
	}

	swapped = guarded_swap((uint32_t *)(void *)word, old, value);
	if (swapped < 0)
		return error_set(error, TB_E_INPUT, "%s: the file has shrunk, or its disk is full",
				 mapped->path);
	return swapped;
}

static void mapped_close(struct memory *memory)
{
	struct mapped *mapped = (struct mapped *)memory;

	munmap(mapped->map, mapped->map_size);
	free(mapped);
}

int mapped_open(const char *path, int fd, uint64_t offset, uint64_t size, bool writable,
		struct memory **memory, struct tb_error *error)
{
	uint64_t slack = offset % (uint64_t)sysconf(_SC_PAGESIZE);
	struct mapped *mapped;
	void *map;

	if (size > SIZE_MAX / 2 || offset > INT64_MAX)
		return error_set(error, TB_E_INPUT, "%s: too large to map on this machine", path);

	map = mmap(NULL, (size_t)(size + slack), PROT_READ | (writable ? PROT_WRITE : 0),
		   MAP_SHARED, fd, (off_t)(offset - slack));
	if (map == MAP_FAILED)
		return error_errno(error, "%s: cannot map it", path);

	mapped = malloc(sizeof(*mapped));
	if (!mapped) {
		munmap(map, (size_t)(size + slack));
		return error_memory(error);
	}

	install_handler();
	*mapped = (struct mapped){
		.memory = { .read = mapped_read,
			    .swap = writable ? mapped_swap : NULL,
			    .close = mapped_close,
			    .live = true },
		.path = path,
		.map = map,
		.map_size = (size_t)(size + slack),
		.map_start = offset - slack,
		.start = offset,
		.end = offset + size,
	};
	*memory = &mapped->memory;
	return TB_OK;
}
