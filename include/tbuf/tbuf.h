/*
 * The tracing calls.
 *
 * Unless its comment says otherwise, each may be made from a thread, an interrupt or an NMI, on any
 * CPU. None takes a lock, waits or allocates, and none records anything before a buffer is set up.
 *
 * Threads, objects and endpoints are ids: any integer or pointer no wider than uintptr_t. Thread 0
 * is idle. Priorities are from -32767 to 32767. A name is copied, and cut at TB_NAME_BYTES. A
 * priority or an event's id that is out of range does not compile if it is a constant, and else
 * reads as unknown.
 *
 * A call whose class is off evaluates no argument. Define TB_CLASSES as a mask of TB_CLASS_* to
 * compile all other classes away; with 0, the tracing macros need no runtime at all.
 *
 * In all of tbuf's headers, a name that ends in an underscore is internal: any release may change
 * it. So compile against the headers of the runtime that you link. A struct that you fill may gain
 * members at its end, for which 0 means what it does today: initialise it whole.
 */
#ifndef TBUF_TBUF_H
#define TBUF_TBUF_H

/* It has templates, and FreeRTOS.h includes its configuration with C linkage. */
#ifdef __cplusplus
extern "C++" {
#endif
#include "args.h"
#ifdef __cplusplus
}
#endif
#include "format.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TB_CLASSES
#define TB_CLASSES TB_CLASS_ALL
#endif

/* What a function that can fail returns in place of 0. Later releases may add more, below 0. */
enum tb_failure {
	TB_ERR_ARGUMENT = -1,
	TB_ERR_NO_BUFFER = -2,
	TB_ERR_NO_ROOM = -3,
	TB_ERR_UNSUPPORTED = -4, /* this machine lacks it, or forbids it */
	TB_ERR_NO_ENTRY = -5,	 /* not written yet, overwritten, cleared or torn */
	TB_ERR_SYSTEM = -6,	 /* the operating system refused; see errno */
	TB_ERR_NO_CLOCK = -7,	 /* reading the clock traps; on RISC-V, set mcounteren.TM */
};

/* The scheduler */

/*
 * `prev` leaves this CPU in `state`, a tb_thread_state, and `next` runs. Call it where the CPU
 * cannot be preempted. With the class off, `next` alone is evaluated, and still becomes the
 * context.
 */
#define tb_switch(prev, prev_priority, state, next, next_priority) \
	TB_SWITCH_(TB_EV_SWITCH, prev, prev_priority, state, next, next_priority)

/* Says what a CPU runs before its first switch, and records nothing. */
void tb_set_context(uintptr_t thread);

/* The present context has made `thread` ready to run. */
#define tb_ready(thread) TB_PUT_(TB_CLASS_SCHED, TB_EV_READY, thread, 0)

/* `thread`, which is not running, has been taken off the run queue until its next tb_ready(). */
#define tb_thread_suspend(thread) TB_PUT_(TB_CLASS_SCHED, TB_EV_THREAD_SUSPEND, thread, 0)

/*
 * A thread's life. A new thread is not ready until tb_ready() says so. Create, name and exit keep
 * the name table even while the class is off, so they always evaluate their arguments.
 */
#define tb_thread_create(thread, name, priority) \
	TB_THREAD_(TB_EV_THREAD_CREATE, thread, name, priority)
#define tb_thread_name(thread, name) TB_THREAD_(TB_EV_THREAD_NAME, thread, name, 0)
#define tb_thread_exit(thread) TB_THREAD_(TB_EV_THREAD_EXIT, thread, "", 0)
#define tb_thread_priority(thread, priority)                                                    \
	do {                                                                                    \
		TB_CHECK_PRIORITY_(priority);                                                   \
		TB_PUT_(TB_CLASS_SCHED, TB_EV_THREAD_PRIORITY, thread, TB_PRIORITY_(priority)); \
	} while (0)

/*
 * Interrupts, which may nest. With the class off `irq` is not evaluated, but the nesting is still
 * kept, so that a wake-up is known to come from an interrupt. A switch ends all that are open.
 */
#define tb_irq_enter(irq) TB_IRQ_(TB_EV_IRQ_ENTER, irq)
#define tb_irq_exit(irq) TB_IRQ_(TB_EV_IRQ_EXIT, irq)

/*
 * A section with interrupts masked: begin just after masking, and end just before unmasking. They
 * nest, on each CPU or in each thread of a process, and a switch ends the nesting. Only a section
 * that outlasts the threshold is logged, at its end. That is 100 us, until it is set for all CPUs.
 */
#define tb_masked_begin() tb_masked_begin_at(0)
#define tb_masked_end() TB_CALL_OR_(TB_CLASS_IRQ, tb_masked_end_(), (void)0)
#define tb_masked_threshold(us) (((TB_CLASSES)&TB_CLASS_IRQ) ? tb_masked_threshold_(us) : (void)0)

/* Logs the open section, if it is long already: for a watchdog's handler, before it freezes. */
#define tb_masked_so_far() TB_CALL_OR_(TB_CLASS_IRQ, tb_masked_so_far_(), (void)0)

/* Waiting, locks and messages */

/* The present thread is about to wait for `object`; `reason` is one of the TB_WAIT_* states. */
#define tb_block(object, reason)                                                            \
	do {                                                                                \
		TB_CHECK_STATE_(reason);                                                    \
		TB_PUT_(TB_CLASS_LOCK, TB_KIND(TB_EV_BLOCK, TB_STATE_(reason)), object, 0); \
	} while (0)

/* The present thread has got `lock`, or is giving it up. */
#define tb_lock_acquire(lock) TB_PUT_(TB_CLASS_LOCK, TB_EV_LOCK_ACQUIRE, lock, 0)
#define tb_lock_release(lock) TB_PUT_(TB_CLASS_LOCK, TB_EV_LOCK_RELEASE, lock, 0)

/*
 * A receive pairs with the oldest open send of the same endpoint and message; 0 suits a FIFO. A
 * message may have 64 bits on any target.
 */
#define tb_ipc_send(endpoint, message) TB_MESSAGE_(TB_EV_IPC_SEND, endpoint, message)
#define tb_ipc_receive(endpoint, message) TB_MESSAGE_(TB_EV_IPC_RECEIVE, endpoint, message)

/* A send has failed, because the endpoint `queue` was full. */
#define tb_queue_refused(queue) TB_PUT_(TB_CLASS_IPC, TB_EV_QUEUE_REFUSED, queue, 0)

/* All messages of `queue` have been thrown away, so none of them pairs with a later receive. */
#define tb_queue_reset(queue) \
	TB_PUT_(TB_CLASS_IPC, TB_KIND(TB_EV_QUEUE_DEPTH, TB_QUEUE_RESET), queue, 0)

/*
 * How many messages `queue` holds now, and can hold, or 0 if that is unknown. The reader follows
 * the sends and receives from here, so it need not be logged with each.
 */
#define tb_queue_depth(queue, depth, capacity) \
	TB_LEVEL_(TB_CLASS_IPC, tb_put_level_, TB_EV_QUEUE_DEPTH, queue, depth, capacity)

/*
 * For a hook inside a kernel's own function, whose entries would all have one IP. `ip` takes its
 * place: TB_RETURN_ADDRESS() gives the application's call. With 0 the IP is the usual one.
 */
#define TB_RETURN_ADDRESS() ((uintptr_t)__builtin_return_address(0))

#define tb_block_at(ip, object, reason)                                                            \
	do {                                                                                       \
		TB_CHECK_STATE_(reason);                                                           \
		TB_PUT_AT_(TB_CLASS_LOCK, TB_KIND(TB_EV_BLOCK, TB_STATE_(reason)), object, 0, ip); \
	} while (0)
#define tb_lock_acquire_at(ip, lock) TB_PUT_AT_(TB_CLASS_LOCK, TB_EV_LOCK_ACQUIRE, lock, 0, ip)
#define tb_lock_release_at(ip, lock) TB_PUT_AT_(TB_CLASS_LOCK, TB_EV_LOCK_RELEASE, lock, 0, ip)
#define tb_ipc_send_at(ip, endpoint, message) TB_MESSAGE_AT_(TB_EV_IPC_SEND, endpoint, message, ip)
#define tb_ipc_receive_at(ip, endpoint, message) \
	TB_MESSAGE_AT_(TB_EV_IPC_RECEIVE, endpoint, message, ip)
#define tb_queue_refused_at(ip, queue) TB_PUT_AT_(TB_CLASS_IPC, TB_EV_QUEUE_REFUSED, queue, 0, ip)
#define tb_masked_begin_at(ip) TB_CALL_OR_(TB_CLASS_IRQ, tb_masked_begin_((uintptr_t)(ip)), (void)0)

/* Your own events */

/* tb_event(id, field...): up to eight integers, pointers or reals. Two fit one slot. */
#define tb_event(...)                                                                         \
	do {                                                                                  \
		TB_CHECK_NOT_EMPTY_(__VA_ARGS__);                                             \
		TB_CHECK_EVENT_ID_(TB_FIRST_(__VA_ARGS__, ~));                                \
		if (tb_enabled(TB_CLASS_USER)) {                                              \
			uint32_t tb_kind_ =                                                   \
				TB_KIND(tb_user_type_((uint64_t)(TB_FIRST_(__VA_ARGS__, ~))), \
					TB_COUNT_(__VA_ARGS__));                              \
			TB_WORDS_(__VA_ARGS__)                                                \
			if (TB_COUNT_(__VA_ARGS__) <= 2)                                      \
				tb_put_values_(tb_kind_, tb_words_[0], tb_words_[1]);         \
			else                                                                  \
				tb_put_words_(tb_kind_, tb_words_, TB_COUNT_(__VA_ARGS__));   \
			TB_NO_TAIL_CALL_();                                                   \
		}                                                                             \
	} while (0)

/* A stretch of the present thread's work. `name` is a string literal. */
#define tb_span_begin(name) TB_NAMED_(TB_CLASS_SPAN, TB_EV_SPAN_BEGIN, name, 0)
#define tb_span_end(name) TB_NAMED_(TB_CLASS_SPAN, TB_EV_SPAN_END, name, 0)

/* The same, named at run time: by what tb_name_object() calls `id`, such as a timer. */
#define tb_object_span_begin(id) TB_PUT_(TB_CLASS_SPAN, TB_EV_OBJECT_SPAN_BEGIN, id, 0)
#define tb_object_span_end(id) TB_PUT_(TB_CLASS_SPAN, TB_EV_OBJECT_SPAN_END, id, 0)

/* Or by a function, such as a callback, which the ELF file or tb_name_function() names. */
#define tb_function_span_begin(function) \
	TB_PUT_(TB_CLASS_SPAN, TB_EV_FUNCTION_SPAN_BEGIN, function, 0)
#define tb_function_span_end(function) TB_PUT_(TB_CLASS_SPAN, TB_EV_FUNCTION_SPAN_END, function, 0)

/* A quantity over time: a signed or unsigned integer, a float or a double. `name` is a literal. */
#define tb_value(name, value)                                                                \
	do {                                                                                 \
		TB_CHECK_WORD_(value, 0)                                                     \
		TB_NAMED_(TB_CLASS_VALUE, TB_KIND(TB_EV_VALUE, TB_VALUE_TYPE_(value)), name, \
			  TB_VALUE_WORD_(value));                                            \
	} while (0)

/*
 * TB_LOG(format, argument...): like printf with a literal format and up to eight arguments, but the
 * reader does the formatting. Two numbers fit one slot. Of a `char *`, just the bytes that printf
 * would print are read and copied, up to TB_LOG_TEXT_BYTES for all of a call's strings.
 */
#define TB_LOG(...)                                                                           \
	do {                                                                                  \
		TB_CHECK_NOT_EMPTY_(__VA_ARGS__);                                             \
		(void)sizeof(tb_check_format_(__VA_ARGS__));                                  \
		if (tb_enabled(TB_CLASS_LOG)) {                                               \
			TB_WORDS_(__VA_ARGS__)                                                \
			TB_PUT_LOG_("" TB_FIRST_(__VA_ARGS__, ~), TB_SIGNATURE_(__VA_ARGS__), \
				    TB_COUNT_(__VA_ARGS__));                                  \
			TB_NO_TAIL_CALL_();                                                   \
		}                                                                             \
	} while (0)

#define TB_LOG_TEXT_BYTES 128u

/*
 * Functions. Code built with -finstrument-functions needs none of these calls. `function` is its
 * address, or an id of your own that tb_name_function() names.
 */
#define tb_function_enter(function) TB_PUT_(TB_CLASS_FUNCTION, TB_EV_FUNCTION_ENTER, function, 0)
#define tb_function_exit(function) TB_PUT_(TB_CLASS_FUNCTION, TB_EV_FUNCTION_EXIT, function, 0)

/* The function ends here by jumping to another, which will return to its caller. */
#define tb_function_tail_exit(function) \
	TB_PUT_(TB_CLASS_FUNCTION, TB_EV_FUNCTION_TAIL_EXIT, function, 0)

/* tb_function_enter_args(function, argument...): with up to seven arguments. One fits one slot. */
#define tb_function_enter_args(...)                                                               \
	do {                                                                                      \
		TB_CHECK_NOT_EMPTY_(__VA_ARGS__);                                                 \
		if (tb_enabled(TB_CLASS_FUNCTION)) {                                              \
			TB_WORDS_(~, __VA_ARGS__)                                                 \
			tb_put_words_(TB_KIND(TB_EV_FUNCTION_ENTER_ARGS, TB_COUNT_(__VA_ARGS__)), \
				      tb_words_, TB_COUNT_(~, __VA_ARGS__));                      \
			TB_NO_TAIL_CALL_();                                                       \
		}                                                                                 \
	} while (0)

/* A numbered stretch of time, over all threads, to profile by itself. `name` is a literal. */
#define tb_frame_begin(name) TB_NAMED_(TB_CLASS_FUNCTION, TB_EV_FRAME_BEGIN, name, 0)
#define tb_frame_end(name) TB_NAMED_(TB_CLASS_FUNCTION, TB_EV_FRAME_END, name, 0)

/* Names. Each returns 0, TB_ERR_NO_BUFFER, or TB_ERR_NO_ROOM, which the reader reports too. */

#define tb_name_irq(irq, name) TB_NAME_(TB_NAME_IRQ, irq, name)
#define tb_name_object(object, name) TB_NAME_(TB_NAME_OBJECT, object, name)
#define tb_name_function(function, name) TB_NAME_(TB_NAME_FUNCTION, function, name)

/*
 * After an object's last entry, and before its address can be used again. It frees the name's room,
 * and the entries so far keep that name.
 */
#define tb_object_delete(object) ((TB_CLASSES) ? tb_object_delete_((uintptr_t)(object)) : (void)0)

/*
 * Names event `id` (0 to TB_MAX_EVENT_ID) and its fields, as in "length:u offset:i flags:x gain:f":
 * unsigned, signed, hexadecimal and real. TB_ERR_ARGUMENT if `id` or `fields` is not of that form.
 */
int tb_name_event(uint32_t id, const char *name, const char *fields);

/* Control */

/* Whether any of `classes` is being recorded: a guard for work that only tracing needs. */
#define tb_enabled(classes) \
	(((TB_CLASSES) & (classes)) && __builtin_expect(!!(tb_control_word_() & (classes)), 1))

/* Switch a mask of TB_CLASS_* on or off, for all CPUs. Readers see a gap in those classes. */
void tb_enable(uint32_t classes);
void tb_disable(uint32_t classes);

/*
 * Leave out one interrupt's entries and exits, or all blocks, locks, messages, refusals and depths
 * of one object. Up to six can be muted at once. Muting returns 0, TB_ERR_NO_BUFFER,
 * TB_ERR_NO_ROOM, or TB_ERR_UNSUPPORTED if the TSC is narrow and there is no kernel clock.
 */
#define tb_mute_irq(irq) TB_RESULT_(tb_mute_(TB_NAME_IRQ, (uintptr_t)(irq)))
#define tb_mute_object(object) TB_RESULT_(tb_mute_(TB_NAME_OBJECT, (uintptr_t)(object)))
#define tb_unmute_irq(irq) TB_UNMUTE_(TB_NAME_IRQ, irq)
#define tb_unmute_object(object) TB_UNMUTE_(TB_NAME_OBJECT, object)

/* Stop all CPUs from recording: now, or after `events` more. `code` is yours, and is shown. */
void tb_freeze(uint32_t code);
void tb_freeze_after(uint32_t events, uint32_t code);

/*
 * Sets a trigger: freeze `events` after `thread` has been ready for more than `limit_us`. It counts
 * from the thread's next wake-up or preemption. A limit of 0 removes it. One call at a time.
 * Returns 0, TB_ERR_NO_BUFFER, TB_ERR_NO_ROOM, TB_ERR_UNSUPPORTED if the TSC's rate is not known,
 * or TB_ERR_ARGUMENT for idle, or a limit above TB_MAX_LATE_US or half a wrap of the TSC.
 */
#define tb_freeze_when_late(thread, limit_us, events) \
	TB_RESULT_(tb_freeze_when_late_((uintptr_t)(thread), limit_us, events))

#define TB_MAX_TRIGGERS 2u
#define TB_MAX_LATE_US 60000000u

/* tb_freeze() for a fault handler. The first reason given stands until tb_thaw(). */
void tb_freeze_fault(uint32_t code);

/* Records again, and disarms a trigger. Readers see a gap. */
void tb_thaw(void);

/* Wipes all entries, but no name. In discard mode that frees the rings. Readers see a gap. */
void tb_clear(void);

/* The TSC runs at `hz` from now on. */
void tb_clock_change(uint64_t hz);

/* Counters */

struct tb_counter {
	const char *name;
	/*
	 * Called in every write, in the writer's context. Below 0 is unknown. An entry keeps the
	 * low 32 bits, but return all that the counter has, so that a larger gain reads as unknown.
	 */
	int64_t (*read)(uintptr_t argument);
	/* Optional: sets the counter up, and returns 0, or an error where read() would not work. */
	int (*open)(uintptr_t argument);
	uintptr_t argument;
};

/*
 * Gives counter `index` (0 or 1) a reader, or with NULL none. `counter` must
 * outlive the buffer. Returns 0, or an error with nothing changed. One call at a time.
 */
int tb_set_counter(unsigned int index, const struct tb_counter *counter);

/* Branch records */

struct tb_branch_reader {
	/*
	 * Fills in this CPU's branch `index`, where 0 is the newest, or returns false past the
	 * oldest. Called in the context of tb_branches(), with `index` counting up from 0.
	 */
	bool (*read)(uintptr_t argument, unsigned int index, struct tb_branch *branch);
	uintptr_t argument;
};

/* `reader` must outlive its use; NULL removes it. Returns 0 or TB_ERR_ARGUMENT. */
int tb_set_branch_reader(const struct tb_branch_reader *reader);

/*
 * Logs the newest TB_MAX_BRANCHES branches, if there is a reader. `ip` is the address that was
 * sampled, or 0. Stop the hardware first, or it records this call. Takes about 900 bytes of stack.
 */
#define tb_branches(ip) TB_CALL_OR_(TB_CLASS_BRANCH, tb_put_branches_((uintptr_t)(ip)), (void)0)

/* Looking from inside, for a kernel's own debugger */

/*
 * Gives the numbers that `cpu`'s ring may hold: from `*first` up to, not including, `*end`. Returns
 * 0, TB_ERR_NO_BUFFER, or TB_ERR_ARGUMENT if there is no such ring.
 */
int tb_range(unsigned int cpu, uint32_t *first, uint32_t *end);

/* Copies a slot out, whole or not at all. Returns 0, TB_ERR_NO_ENTRY, or as tb_range(). */
int tb_read(unsigned int cpu, uint32_t number, struct tb_entry *entry);

/* Marks that entry, and never one that has overwritten it. They fail as tb_read() does. */
int tb_hide(unsigned int cpu, uint32_t number);
int tb_unhide(unsigned int cpu, uint32_t number);

/* Internal: what the macros above are made of. */

struct tb_call_site_ {
	uint32_t id;
	uint32_t generation;
};

extern const uint32_t *tb_control_;

void tb_put_(uint32_t kind, uintptr_t a, uintptr_t b);
void tb_put_values_(uint32_t kind, uint64_t a, uint64_t b);
void tb_put_at_(uint32_t kind, uintptr_t a, uintptr_t b, uintptr_t ip);
void tb_put_values_at_(uint32_t kind, uintptr_t a, uint64_t b, uintptr_t ip);
void tb_put_level_(uint32_t kind, uintptr_t id, size_t level, size_t limit);
void tb_put_words_(uint32_t kind, const uint64_t *words, uint32_t count);
void tb_put_switch_(uintptr_t prev, uintptr_t next, uint32_t priorities, uint32_t kind);
void tb_put_irq_(uint32_t type, uintptr_t irq);
void tb_put_thread_(uint32_t type, uintptr_t thread, const char *name, uint16_t priority);
void tb_put_named_(uint32_t kind, struct tb_call_site_ *site, const char *name, uint64_t value);
void tb_put_log_(struct tb_call_site_ *site, const char *format, uint32_t signature,
		 const uint64_t *args);
void tb_put_elf_log_(uintptr_t format, uint32_t signature, const uint64_t *args);
void tb_put_text_log_(struct tb_call_site_ *site, const char *format, uint32_t signature,
		      const uint64_t *args, bool all_whole);
void tb_put_elf_text_log_(uintptr_t format, const char *loaded_format, uint32_t signature,
			  const uint64_t *args);
int tb_put_name_(uint32_t kind, uintptr_t id, const char *name);
void tb_object_delete_(uintptr_t object);
void tb_put_branches_(uintptr_t ip);
void tb_masked_begin_(uintptr_t ip);
void tb_masked_end_(void);
void tb_masked_so_far_(void);
void tb_masked_threshold_(uint32_t us);
void tb_nest_(uint32_t type);
int tb_mute_(uint32_t kind, uintptr_t id);
void tb_unmute_(uint32_t kind, uintptr_t id);
int tb_freeze_when_late_(uintptr_t thread, uint32_t limit_us, uint32_t events);

/* Hiding the pointer forces a fresh load, which unlike a volatile one may fold into the test. */
TB_INLINE uint32_t tb_control_word_(void)
{
	const uint32_t *control = tb_control_;

	__asm__ __volatile__("" : "+r"(control));
	return *control;
}

TB_INLINE int tb_result_(int result)
{
	return result;
}

/* The IP is a return address, which a tail call would leave pointing into the caller's caller. */
#define TB_NO_TAIL_CALL_() __asm__ __volatile__("")

#define TB_CALL_OR_(class_, call, otherwise) \
	do {                                 \
		if (tb_enabled(class_)) {    \
			call;                \
			TB_NO_TAIL_CALL_();  \
		} else if (TB_CLASSES) {     \
			otherwise;           \
		}                            \
	} while (0)

#define TB_PRIORITY_(priority) tb_fit_priority_((int64_t)(priority))
#define TB_STATE_(state) tb_fit_state_((uint64_t)(state))

#define TB_PUT_(class_, kind, a, b)                                                          \
	do {                                                                                 \
		TB_CHECK_ID_(a);                                                             \
		TB_CALL_OR_(class_, tb_put_(kind, (uintptr_t)(a), (uintptr_t)(b)), (void)0); \
	} while (0)

#define TB_PUT_AT_(class_, kind, a, b, ip)                                                     \
	do {                                                                                   \
		TB_CHECK_ID_(a);                                                               \
		TB_CALL_OR_(class_,                                                            \
			    tb_put_at_(kind, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(ip)), \
			    (void)0);                                                          \
	} while (0)

#define TB_LEVEL_(class_, put, type, id, level, limit)                                            \
	do {                                                                                      \
		TB_CHECK_ID_(id);                                                                 \
		TB_CALL_OR_(class_, put(type, (uintptr_t)(id), (size_t)(level), (size_t)(limit)), \
			    (void)0);                                                             \
	} while (0)

#define TB_SWITCH_(type, prev, prev_priority, state, next, next_priority)                \
	do {                                                                             \
		TB_CHECK_ID_(prev);                                                      \
		TB_CHECK_ID_(next);                                                      \
		TB_CHECK_PRIORITY_(prev_priority);                                       \
		TB_CHECK_PRIORITY_(next_priority);                                       \
		TB_CHECK_STATE_(state);                                                  \
		TB_CALL_OR_(TB_CLASS_SCHED,                                              \
			    tb_put_switch_((uintptr_t)(prev), (uintptr_t)(next),         \
					   tb_fit_priorities_((int64_t)(prev_priority),  \
							      (int64_t)(next_priority)), \
					   TB_KIND(type, TB_STATE_(state))),             \
			    tb_set_context((uintptr_t)(next)));                          \
	} while (0)

#define TB_IRQ_(type, irq)                                                                      \
	do {                                                                                    \
		TB_CHECK_ID_(irq);                                                              \
		TB_CALL_OR_(TB_CLASS_IRQ, tb_put_irq_(type, (uintptr_t)(irq)), tb_nest_(type)); \
	} while (0)

#define TB_CHECK_MESSAGE_(message)                                                  \
	TB_REQUIRE_(!TB_IS_REAL_(message) && TB_SIZE_(message) <= sizeof(uint64_t), \
		    "tbuf: a message is a pointer, or an integer of up to 64 bits")

#define TB_MESSAGE_AT_(type, endpoint, message, ip)                                              \
	do {                                                                                     \
		TB_CHECK_MESSAGE_(message);                                                      \
		if (TB_SIZE_(message) <= sizeof(uintptr_t))                                      \
			TB_PUT_AT_(TB_CLASS_IPC, type, endpoint, message, ip);                   \
		else                                                                             \
			TB_CALL_OR_(TB_CLASS_IPC,                                                \
				    tb_put_values_at_(type, (uintptr_t)(endpoint),               \
						      TB_VALUE_WORD_(message), (uintptr_t)(ip)), \
				    (void)0);                                                    \
	} while (0)

#define TB_MESSAGE_(type, endpoint, message)                                    \
	do {                                                                    \
		TB_CHECK_MESSAGE_(message);                                     \
		if (TB_SIZE_(message) <= sizeof(uintptr_t))                     \
			TB_PUT_(TB_CLASS_IPC, type, endpoint, message);         \
		else                                                            \
			TB_CALL_OR_(TB_CLASS_IPC,                               \
				    tb_put_values_(type, (uintptr_t)(endpoint), \
						   TB_VALUE_WORD_(message)),    \
				    (void)0);                                   \
	} while (0)

#define TB_THREAD_(type, thread, name, priority)                                                 \
	do {                                                                                     \
		TB_CHECK_ID_(thread);                                                            \
		TB_CHECK_PRIORITY_(priority);                                                    \
		if ((TB_CLASSES)&TB_CLASS_SCHED) {                                               \
			tb_put_thread_(type, (uintptr_t)(thread), name, TB_PRIORITY_(priority)); \
			TB_NO_TAIL_CALL_();                                                      \
		}                                                                                \
	} while (0)

#define TB_NAMED_(class_, type, name, value)                            \
	do {                                                            \
		if (tb_enabled(class_)) {                               \
			static struct tb_call_site_ tb_site_;           \
			tb_put_named_(type, &tb_site_, "" name, value); \
			TB_NO_TAIL_CALL_();                             \
		}                                                       \
	} while (0)

/*
 * With TB_LOG_IN_ELF the target never reads that section, so it need not be loaded. A format that
 * may print less than a whole string has a second copy among the constants, for the target.
 */
#ifdef TB_LOG_IN_ELF
#define TB_PUT_LOG_(format, signature, count)                                                     \
	static const struct {                                                                     \
		uint32_t types;                                                                   \
		char text[sizeof(format)];                                                        \
	} tb_format_                                                                              \
		__attribute__((section(TB_FORMATS_SECTION), aligned(4))) = { signature, format }; \
	if ((signature)&TB_STRING_ARGS_)                                                          \
		tb_put_elf_text_log_((uintptr_t)&tb_format_,                                      \
				     TB_STRINGS_ARE_WHOLE_(format, signature, count)              \
					     ? (const char *)0                                    \
					     : (format),                                          \
				     signature, tb_words_);                                       \
	else                                                                                      \
		tb_put_elf_log_((uintptr_t)&tb_format_, signature, tb_words_)
#else
#define TB_PUT_LOG_(format, signature, count)                                      \
	static struct tb_call_site_ tb_site_;                                      \
	if ((signature)&TB_STRING_ARGS_)                                           \
		tb_put_text_log_(&tb_site_, format, signature, tb_words_,          \
				 TB_STRINGS_ARE_WHOLE_(format, signature, count)); \
	else                                                                       \
		tb_put_log_(&tb_site_, format, signature, tb_words_)
#endif

#define TB_RESULT_(call) tb_result_((TB_CLASSES) ? (call) : 0)
#define TB_NAME_(kind, id, name) TB_RESULT_(tb_put_name_(kind, (uintptr_t)(id), name))
#define TB_UNMUTE_(kind, id) ((TB_CLASSES) ? tb_unmute_(kind, (uintptr_t)(id)) : (void)0)

#ifdef __cplusplus
}
#endif

#include "kernel.h"
#include "memory.h"

#endif
