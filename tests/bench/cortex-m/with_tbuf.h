/* The hooks filled by tbuf. With -DARMED every event takes the general path. */
#include <tbuf/baremetal.h>

#ifndef FLAGS
#define FLAGS 0
#endif

#ifndef ENTRIES
#define ENTRIES 64
#endif

TB_DEFINE_BUFFER(storage, ENTRIES, 0, 0);

#ifdef ARMED
#define TRACE_START() (tb_start(&storage, FLAGS), tb_freeze_after(~0u, 0))
#else
#define TRACE_START() tb_start(&storage, FLAGS)
#endif
#define TRACE_SWITCH(prev, next) \
	tb_switch(prev, (prev)->priority, (prev)->state, next, (next)->priority)
#define TRACE_READY(task) tb_ready(task)
#define TRACE_IRQ_ENTER(irq) tb_irq_enter(irq)
#define TRACE_IRQ_EXIT(irq) tb_irq_exit(irq)
