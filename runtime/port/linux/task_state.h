/* How a Linux task leaves its CPU, in tbuf's terms. The module and the BPF program share this. */
#ifndef TB_TASK_STATE_H
#define TB_TASK_STATE_H

#include <tbuf/format.h>

/* BPF cannot see the kernel's macros. The module checks these against them. */
#define TB_TASK_INTERRUPTIBLE 0x1u
#define TB_TASK_UNINTERRUPTIBLE 0x2u
#define TB_TASK_HALTED 0x4cu /* stopped, traced or parked */
#define TB_TASK_DEAD 0x80u
#define TB_TASK_NOLOAD 0x400u

TB_INLINE uint32_t tb_task_state(bool preempted, uint32_t state)
{
	/* A preempted task stays on its run queue, whatever state it had set for itself. */
	if (preempted || !state)
		return TB_PREEMPTED;
	if (state & TB_TASK_INTERRUPTIBLE)
		return TB_WAIT_SLEEP;
	/* An idle kernel worker is uninterruptible in name only. */
	if (state & TB_TASK_UNINTERRUPTIBLE)
		return state & TB_TASK_NOLOAD ? TB_WAIT : TB_WAIT_UNINTERRUPTIBLE;
	if (state & TB_TASK_DEAD)
		return TB_EXITED;
	return state & TB_TASK_HALTED ? TB_WAIT_SUSPENDED : TB_WAIT;
}

#endif
