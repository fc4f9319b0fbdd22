/* Mutexes, with priority inheritance if the options ask for it. */
#include "scheduler.h"

/* The owner of the mutex that `thread` waits for, or NULL. */
static struct thread *blocker(const struct thread *thread)
{
	return thread->state == TB_WAIT_LOCK ? ((const struct mutex *)thread->object)->owner : NULL;
}

static void set_priority(struct thread *thread, int priority)
{
	if (priority == thread->priority)
		return;

	thread->priority = priority;
	tb_thread_priority(thread->id, priority);
	machine_reschedule(thread->cpu);
}

/* Down the chain, since the owner may itself be waiting for a mutex. */
static void lend_priority(struct thread *owner, int priority)
{
	for (; owner && owner->priority < priority; owner = blocker(owner))
		set_priority(owner, priority);
}

/* What the waiters for its other mutexes have lent, it keeps. */
static void return_priority(struct thread *owner)
{
	int priority = owner->own_priority;

	for_each_thread (thread) {
		if (blocker(thread) == owner && thread->priority > priority)
			priority = thread->priority;
	}
	set_priority(owner, priority);
}

void mutex_lock(struct mutex *mutex)
{
	uintptr_t saved = machine_lock();
	struct thread *self = current_thread();

	if (mutex->owner) {
		tb_block(mutex, TB_WAIT_LOCK);
		if (kernel.options.inherit)
			lend_priority(mutex->owner, self->priority);
		saved = wait_for(mutex, TB_WAIT_LOCK, saved);
	}
	mutex->owner = self;
	tb_lock_acquire(mutex);
	machine_unlock(saved);
}

/* The mutex goes straight to its first waiter, so that no other thread can slip in. */
void mutex_unlock(struct mutex *mutex)
{
	uintptr_t saved = machine_lock();

	tb_lock_release(mutex);
	mutex->owner = first_waiter(mutex, TB_WAIT_LOCK);
	if (mutex->owner)
		wake(mutex->owner);
	if (kernel.options.inherit)
		return_priority(current_thread());
	machine_unlock(saved);
}
