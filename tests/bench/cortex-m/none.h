/* No tracer: the image that the others are measured against. */
#define TRACE_START() ((void)0)
#define TRACE_SWITCH(prev, next) ((void)(prev), (void)(next))
#define TRACE_READY(task) ((void)(task))
#define TRACE_IRQ_ENTER(irq) ((void)(irq))
#define TRACE_IRQ_EXIT(irq) ((void)(irq))
