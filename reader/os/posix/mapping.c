/*
 * Mappings. Touching a page that a file has lost raises SIGBUS. One handler serves all traces in
 * the process, and passes on each fault that is not from a guarded access.
 */
#include "reader/os/mapping.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local sigjmp_buf *volatile guard;
static struct sigaction earlier;

size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

void *map_file(int fd, uint64_t offset, size_t size, bool writable)
{
	void *mapping = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd,
			     (off_t)offset);

	return mapping == MAP_FAILED ? NULL : mapping;
}

void unmap_file(void *mapping, size_t size)
{
	munmap(mapping, size);
}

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

void guard_install(void)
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
 * the terms of runtime/ring.h. Inside a copy the bytes may come in any order; the seal checks them.
 */
bool guarded(void (*access)(void *argument), void *argument)
{
	sigjmp_buf escape;

	if (sigsetjmp(escape, 0)) {
		guard = NULL;
		return false;
	}
	guard = &escape;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	access(argument);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	guard = NULL;
	return true;
}
