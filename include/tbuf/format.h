/*
 * The bytes that writer and reader share.
 *
 * A region is a header, a name table, a string table and one ring for each CPU. It holds offsets
 * and no pointers, so it decodes anywhere. Every integer is in the writer's byte order, which the
 * magic reveals. Text inside entries and name records is packed into 64-bit words by value, first
 * character lowest, so it needs no byte order of its own. Readers skip what they do not know.
 */
#ifndef TBUF_FORMAT_H
#define TBUF_FORMAT_H

#include "types.h"

/* The runtime must not call the function hooks that it implements. */
#define TB_UNTRACED __attribute__((no_instrument_function))
#define TB_INLINE static inline __attribute__((always_inline, unused)) TB_UNTRACED

#ifdef __cplusplus
#define TB_STATIC_ASSERT_(condition) static_assert(condition, #condition)
#else
#define TB_STATIC_ASSERT_(condition) _Static_assert(condition, #condition)
#endif

#define TB_MAGIC_0 0x46554254u /* "TBUF" from a little-endian writer, "FUBT" from a big-endian */
#define TB_MAGIC_1 0x8e1a0a0du
#define TB_FORMAT_VERSION 1u

#define TB_MAX_CPUS 4096u
#define TB_MIN_SLOTS 8u
#define TB_MAX_SLOTS (1u << 28)
#define TB_MAX_NAMES (1u << 20)
#define TB_MAX_STRING_BYTES (1u << 23)

/* Entries */

struct tb_entry {
	uint32_t number; /* counts this CPU's slots, modulo 2^32 */
	uint32_t kind;	 /* TB_KIND(type, detail) | TB_ENTRY_* */
	uint64_t tsc;
	uint64_t ip; /* the return address of the tracing call */
	uint64_t ctx;
	uint32_t pmc[2];
	uint64_t payload[2];
	uint32_t kclock;
	uint32_t seal; /* tb_seal() | TB_SEAL_HIDDEN */
};

#define TB_KIND(type, detail) ((uint32_t)(type) | (uint32_t)(detail) << 24)
#define TB_KIND_TYPE(kind) (0xffffu & (kind))
#define TB_KIND_DETAIL(kind) ((kind) >> 24)

#define TB_ENTRY_IN_IRQ (1u << 16)
#define TB_ENTRY_MORE (1u << 17) /* the next slot continues this one */
#define TB_ENTRY_CONTINUES (1u << 18)
/* That counter's reader answered. A reading other than 0 without this bit follows a jump. */
#define TB_ENTRY_PMC(index) (1u << (19 + (index)))
#define TB_ENTRY_COUNTER_SET_SHIFT 21 /* tb_header.counter_set, modulo 8 */
#define TB_ENTRY_COUNTER_SET (7u << TB_ENTRY_COUNTER_SET_SHIFT)

#define TB_SEAL_HIDDEN 0x80000000u

/*
 * A first slot carries two payload words. Each continuation carries up to six more in tsc, ip, ctx,
 * pmc (pmc[0] is the low half) and payload, and its detail says how many.
 */
#define TB_FIRST_WORDS 2u
#define TB_MORE_WORDS 6u
#define TB_MAX_WORDS (TB_FIRST_WORDS + 16 * TB_MORE_WORDS)

/*
 * Entry types, with their payload words. Type 0 is never written, so a zeroed slot is never valid.
 */
enum tb_event_type {
	/*
	 * The first write after a drop or a change of tb_header.control, in front of that write.
	 * 0: tb_ring.dropped. 1: the control word now, and above it the one that this ring last
	 * saw.
	 */
	TB_EV_RESUME = 1,
	TB_EV_FREEZE = 2,  /* detail: tb_freeze_reason. 0: the caller's code. 1: entries to go */
	TB_EV_COUNTER = 3, /* 0: which counter got another reader. 1...: its name */
	/* detail: 0 or TB_CLOCK_RESTARTED. 0: TSC rate before, in Hz. 1: the rate from now on */
	TB_EV_CLOCK_CHANGE = 4,
	TB_EV_MUTE = 5, /* detail: TB_NAME_IRQ or TB_NAME_OBJECT. 0: its id */
	TB_EV_UNMUTE = 6,
	TB_EV_OBJECT_DELETE = 8, /* 0: an object, whose id another may now take */

	/* ctx: outgoing. detail: its tb_thread_state. 0: incoming. 1: TB_PRIORITIES() */
	TB_EV_SWITCH = 16,
	TB_EV_READY = 17, /* ctx: the readier. 0: the thread made ready */
	/* 0: thread. 1: priority, 16 bits, signed; a word of all ones if unknown. 2...: name */
	TB_EV_THREAD_CREATE = 18,
	TB_EV_THREAD_EXIT = 19,	    /* 0: thread */
	TB_EV_THREAD_NAME = 20,	    /* 0: thread. 2...: name */
	TB_EV_THREAD_PRIORITY = 21, /* 0: thread. 1: priority, 16 bits, signed */
	TB_EV_THREAD_SUSPEND = 22,  /* 0: a thread that is not running, and is now not ready */
	TB_EV_THREAD_SPACE = 23,    /* 0: thread. 1: its address space. 2...: that space's name */
	TB_EV_HANDOFF = 24,	    /* as TB_EV_SWITCH, and ctx makes the incoming thread ready */
	TB_EV_LEND_TIME = 25,	    /* 0: the borrower. 1: the lender, or 0 for none */

	TB_EV_IRQ_ENTER = 32, /* 0: interrupt */
	TB_EV_IRQ_EXIT = 33,  /* 0: interrupt */
	/*
	 * The end of a long section with interrupts masked. ip: of its begin, or 0. detail:
	 * TB_MASKED_*. 0: the TSC's rate in Hz, or 0. 1: its length in cycles of the TSC
	 */
	TB_EV_MASKED = 34,
	TB_EV_IPI_SEND = 35,	/* 0: the CPU that is to be interrupted. 1: interrupt */
	TB_EV_FAULT_ENTER = 36, /* 0: cause. 1: address */
	TB_EV_FAULT_EXIT = 37,

	TB_EV_BLOCK = 48,	    /* ctx is about to wait. detail: tb_thread_state. 0: object */
	TB_EV_LOCK_ACQUIRE = 49,    /* ctx now holds the lock. 0: lock */
	TB_EV_LOCK_RELEASE = 50,    /* 0: lock */
	TB_EV_IPC_SEND = 51,	    /* 0: endpoint. 1: message; the two pair it with its receive */
	TB_EV_IPC_RECEIVE = 52,	    /* 0: endpoint. 1: message */
	TB_EV_QUEUE_REFUSED = 53,   /* 0: the endpoint, which was full */
	TB_EV_QUEUE_DEPTH = 54,	    /* 0: endpoint. 1: TB_LEVEL(depth, capacity) */
	TB_EV_IPC_CALL = 55,	    /* ctx: the client. 0: endpoint. 1: label */
	TB_EV_IPC_CALL_THREAD = 56, /* ctx: the client. 0: the server. 1: label */
	TB_EV_IPC_DELIVER = 57,	    /* 0: the client. 1: the server */
	TB_EV_IPC_REPLY = 58,	    /* 0: the client. 1: the error, signed, or 0 */

	TB_EV_SYSCALL_ENTER = 59, /* detail: how many arguments. 0: its number. 1...: those */
	TB_EV_SYSCALL_EXIT = 60,  /* 1: the result, signed */

	TB_EV_SPAN_BEGIN = 64, /* 0: string id of the name */
	TB_EV_SPAN_END = 65,   /* 0: string id of the name */
	TB_EV_VALUE = 66,      /* detail: tb_value_type. 0: string id of the name. 1: the value */
	/*
	 * Another tracer's event. 0, 1: the lengths of its name and its text. 2...: both, in a row
	 */
	TB_EV_TEXT = 67,
	TB_EV_USER_NO_ID = 68,	      /* as TB_EV_USER, for an id above TB_MAX_EVENT_ID */
	TB_EV_OBJECT_SPAN_BEGIN = 69, /* 0: the object that names it */
	TB_EV_OBJECT_SPAN_END = 70,
	TB_EV_FUNCTION_SPAN_BEGIN = 71, /* 0: the function that names it */
	TB_EV_FUNCTION_SPAN_END = 72,

	/* 0: the function, an address or an id. 1: TB_CALL_MARK(), or 0 from an explicit call */
	TB_EV_FUNCTION_ENTER = 80,
	TB_EV_FUNCTION_EXIT = 81,
	TB_EV_FUNCTION_TAIL_EXIT = 82,
	TB_EV_FUNCTION_ENTER_ARGS =
		83,		/* detail: how many arguments. 0: the function. 1...: those */
	TB_EV_FRAME_BEGIN = 84, /* 0: string id of the name */
	TB_EV_FRAME_END = 85,	/* 0: string id of the name */
	/* Only from an import of LLVM XRay; reader/event/function.h has their payload. */
	TB_EV_XRAY_CUSTOM = 86,
	TB_EV_XRAY_TYPED = 87,

	/* 0: the sampled address, or 0. 1...: TB_BRANCH_WORDS for each branch, the newest first */
	TB_EV_BRANCHES = 96,

	TB_EV_ALLOC = 112,	/* 0: heap. 1: address, or 0 if it failed. 2: bytes */
	TB_EV_FREE = 113,	/* 0: heap. 1: address */
	TB_EV_HEAP_USAGE = 114, /* 0: heap. 1: bytes in use. 2: its capacity, or 0 */
	TB_EV_STACK_FREE = 115, /* 0: thread. 1: TB_LEVEL(free bytes, the stack's size) */

	TB_EV_FAULT = 128, /* as TB_EV_FAULT_ENTER, where no exit will be logged */

	TB_EV_USER = 0x4000, /* plus the event's id. detail: how many fields. 0...: the fields */
	/*
	 * Plus the low 15 bits of the format's string id; detail has the bits above them. A word
	 * for each argument, then the text of the string arguments, whose own words give their
	 * lengths.
	 */
	TB_EV_LOG = 0x8000,
};

/* The detail of a TB_EV_IPC_SEND whose context made room, and moved a waiting sender's message. */
#define TB_SEND_FOR_WAITER 1u

/* The detail of a TB_EV_QUEUE_DEPTH of 0 after the queue's messages were thrown away. */
#define TB_QUEUE_RESET 1u

/* Details of a TB_EV_SYSCALL_EXIT whose second word is not what the program got. */
#define TB_SYSCALL_INTERRUPTED 1u /* the kernel's own code: it may yet run the call again */
#define TB_SYSCALL_NO_RESULT 2u	  /* the call has none */

/* Whether a kind or a type is a switch or a handoff. The two differ in one bit. */
TB_INLINE bool tb_is_switch(uint32_t kind)
{
	return (TB_KIND_TYPE(kind) & ~(uint32_t)(TB_EV_SWITCH ^ TB_EV_HANDOFF)) == TB_EV_SWITCH;
}

/* How the word of a TB_EV_VALUE is read. */
enum tb_value_type {
	TB_VALUE_SIGNED = 0,
	TB_VALUE_UNSIGNED = 1,
	TB_VALUE_DOUBLE = 2, /* IEEE 754 binary64 */
	TB_VALUE_FLOAT = 3,  /* binary32, in the low half */
};

/* The port found the TSC stopped, and started it again. Its rate has not changed. */
#define TB_CLOCK_RESTARTED 1u

#define TB_MASKED_AT_LEAST 0x1u /* it may have been longer */
#define TB_MASKED_UNKNOWN 0x2u	/* it was long, but the clock cannot tell how long */
#define TB_MASKED_CARRIED 0x4u	/* it began before a switch. 2: the thread that began it */
#define TB_MASKED_OPEN 0x8u	/* it has not ended, and is logged again if it does */

/* A level saturates. A limit of 0 is unknown. */
#define TB_LEVEL(level, limit) ((uint32_t)(level) | (uint64_t)(uint32_t)(limit) << 32)

#define TB_MAX_EVENT_ID 0x3fffu
#define TB_LOG_KIND(id) TB_KIND(TB_EV_LOG | (0x7fffu & (id)), (id) >> 15)
#define TB_LOG_ID(kind) ((0x7fffu & (kind)) | TB_KIND_DETAIL(kind) << 15)

/*
 * With this bit, the rest of a format's id is its address in the ELF section TB_FORMATS_SECTION,
 * divided by four. There lie a 32-bit signature, as in struct tb_string, and the text with a zero.
 */
#define TB_LOG_ID_IN_ELF 0x400000u
#define TB_FORMATS_SECTION ".tb_formats"

/* The low halves of a call's stack pointer and return address, which show what longjmp skipped. */
#define TB_CALL_MARK(stack, site) ((uint32_t)(stack) | (uint64_t)(uint32_t)(site) << 32)

/* One branch of a branch stack. As words: from; to; cycles, with the flags in the high half. */
struct tb_branch {
	uint64_t from;
	uint64_t to;
	uint32_t cycles; /* since the branch before it; 0 if unknown */
	uint32_t flags;	 /* TB_BRANCH_*; with neither of the first two, the outcome is unknown */
};

#define TB_BRANCH_PREDICTED 0x1u
#define TB_BRANCH_MISPREDICTED 0x2u
#define TB_BRANCH_NOT_TAKEN 0x4u

#define TB_BRANCH_WORDS 3u
#define TB_MAX_BRANCHES ((TB_MAX_WORDS - 1) / TB_BRANCH_WORDS) /* in a ring's entry */

/* In place of a priority that 16 bits cannot hold. */
#define TB_PRIORITY_OUT_OF_RANGE (-0x8000)

#define TB_PRIORITIES(prev, next) ((uint32_t)(uint16_t)(prev) | (uint32_t)(uint16_t)(next) << 16)

/* How a thread leaves its CPU. TB_WAIT and all above it are waits. */
enum tb_thread_state {
	TB_PREEMPTED = 0,
	TB_YIELDED = 1,
	TB_EXITED = 2,
	/* The kernel does not say whether it can still run. */
	TB_STATE_NOT_LOGGED = 15,
	TB_WAIT = 16, /* for a reason not given */
	TB_WAIT_SLEEP = 17,
	TB_WAIT_LOCK = 18,
	TB_WAIT_SEMAPHORE = 19,
	TB_WAIT_SEND = 20,
	TB_WAIT_RECEIVE = 21,
	TB_WAIT_EVENT = 22,
	TB_WAIT_UNINTERRUPTIBLE = 23,
	TB_WAIT_SUSPENDED = 24,
	TB_WAIT_REPLY = 25, /* for the answer to a call */
};

enum tb_freeze_reason {
	TB_FREEZE_CALL = 1,	/* tb_freeze() */
	TB_FREEZE_TRIGGER = 2,	/* tb_freeze_after() */
	TB_FREEZE_FAULT = 3,	/* tb_freeze_fault() */
	TB_FREEZE_HOST = 4,	/* a reader with write access */
	TB_FREEZE_RESET = 5,	/* tb_recover() found it still recording */
	TB_FREEZE_NO_CLOCK = 7, /* it never started, since reading the clock traps */
	/* The entry's code is the thread, and word 1's high half the cycles that it was ready. */
	TB_FREEZE_LATE = 6, /* tb_freeze_when_late() */
};

/*
 * The seal. Test vectors, with the slot's first 60 bytes as a little-endian writer stores them:
 *
 *   bytes                   boot        CPU   tb_seal64()  tb_seal32()
 *   byte 4 is 16, others 0  0x00000001     0  0x00595e29   0x251bb7dc
 *   0, 1, 2 ... 59          0x12345678     3  0x706b68d2   0x1b86a280
 *   all 0xff                0xffffffff  4095  0x01c8d1bb   0x29533c9e
 */

#define TB_SEAL_K64_ 0x9e3779b97f4a7c15ull
#define TB_SEAL_K32_ 0x9e3779b1u
#define TB_SEAL_K32_HIGH_ 0x85ebca6bu

/* Names and strings are salted as though they lay on this CPU. */
#define TB_TABLE_CPU 0xffffu

TB_INLINE uint32_t tb_salt(uint32_t boot, uint32_t cpu)
{
	return boot * TB_SEAL_K32_HIGH_ + cpu;
}

/* A product carries a bit only upwards, so each step turns the high half down for the next. */
TB_INLINE uint64_t tb_seal_step64_(uint64_t hash, uint64_t word)
{
	return ((hash << 32 | hash >> 32) + word) * TB_SEAL_K64_;
}

/* The seal of a writer with 8-byte words. Two chains, which the CPU works on side by side. */
TB_INLINE uint32_t tb_seal64(uint32_t salt, const struct tb_entry *e)
{
	uint64_t what = tb_seal_step64_(0, e->ip);
	uint64_t when = tb_seal_step64_(0, e->number | (uint64_t)e->kind << 32);

	what = tb_seal_step64_(what, e->ctx);
	what = tb_seal_step64_(what, e->payload[0]);
	what = tb_seal_step64_(what, e->payload[1]);
	when = tb_seal_step64_(when, e->pmc[0] | (uint64_t)e->pmc[1] << 32);
	when = tb_seal_step64_(when, salt | (uint64_t)e->kclock << 32);
	when = tb_seal_step64_(when, e->tsc);
	return (uint32_t)(tb_seal_step64_(when, what) >> 33);
}

/* One multiply-accumulate, where the compiler knows that the high half is zero. */
TB_INLINE uint32_t tb_seal_step32_(uint32_t hash, uint64_t word)
{
	return hash * TB_SEAL_K32_ + (uint32_t)word + (uint32_t)(word >> 32) * TB_SEAL_K32_HIGH_;
}

TB_INLINE uint32_t tb_seal_fold32_(uint32_t hash)
{
	return hash ^ hash >> 15;
}

/* The seal of a writer with 4-byte words. */
TB_INLINE uint32_t tb_seal32(uint32_t salt, const struct tb_entry *e)
{
	uint32_t hash = tb_seal_step32_(salt, e->number);

	hash = tb_seal_step32_(hash, e->kind);
	hash = tb_seal_step32_(hash, e->tsc);
	hash = tb_seal_step32_(tb_seal_fold32_(hash), e->ip);
	hash = tb_seal_step32_(hash, e->payload[0]);
	hash = tb_seal_step32_(hash, e->pmc[0]);
	hash = tb_seal_step32_(tb_seal_fold32_(hash), e->ctx);
	hash = tb_seal_step32_(hash, e->payload[1]);
	hash = tb_seal_step32_(hash, e->pmc[1]);
	hash = tb_seal_step32_(tb_seal_fold32_(hash), e->kclock);
	return hash * TB_SEAL_K32_ >> 1;
}

TB_INLINE uint32_t tb_seal(uint32_t word_size, uint32_t salt, const struct tb_entry *e)
{
	return word_size == 8 ? tb_seal64(salt, e) : tb_seal32(salt, e);
}

/* Whether a private copy of a slot, in this machine's byte order, is whole. */
TB_INLINE bool tb_sealed(uint32_t word_size, uint32_t salt, const struct tb_entry *e)
{
	return TB_KIND_TYPE(e->kind) && tb_seal(word_size, salt, e) == (e->seal & ~TB_SEAL_HIDDEN);
}

/* Rings */

/* What a ring's writers remember of a counter; see shared/counter_jump.h. Readers ignore it. */
struct tb_last_reading_ {
	uint32_t low;
	uint32_t high;
	uint32_t set;
	uint32_t after_jump;
};

/* In front of each CPU's slots: a cache line for the writers, and one for those who free slots. */
struct tb_ring {
	union {
		uint64_t wide;	    /* 8-byte words: slots reserved so far */
		uint32_t narrow[2]; /* 4-byte words: its low half, then its high half */
	} head;
	uint32_t seen;	   /* the control word last noted in this ring, less TB_CONTROL_SLOW */
	uint32_t salt;	   /* tb_salt(), kept for the writers */
	uint32_t dropped;  /* slots refused in discard mode, modulo 2^32 */
	uint32_t reported; /* the value of dropped last noted in this ring */
	uint32_t reserved_writer[2];
	struct tb_last_reading_ last_reading_[2];

	uint32_t tail;	   /* discard mode: the drain is done with all slots before this number */
	uint32_t floor[2]; /* slots before this one were cleared: low half, then high half */
	uint32_t reserved_drain[13];
};

/* Names */

/*
 * A name record has the shape and the seal of an entry:
 *
 *   number   the claim: TB_CLAIM_*. It changes, so the seal takes the record's index in its place.
 *   kind     TB_NAME_KIND()
 *   tsc      from when the name holds
 *   kclock   with TB_NAME_LOGGED, the number of the entry that logged it, whose TSC that is. For
 *            an object, that of the first entry after the latest TB_EV_OBJECT_DELETE
 *   ip       the id that is named
 *   ctx, pmc, payload   TB_NAME_BYTES of text, padded with zeros
 */
enum tb_name_kind {
	TB_NAME_THREAD = 1,
	TB_NAME_IRQ = 2,
	TB_NAME_OBJECT = 3,
	TB_NAME_EVENT = 4,
	TB_NAME_FIELD = 5, /* id: TB_FIELD_ID(). Text: "name:type", the type one of u i x f */
	TB_NAME_FUNCTION = 6,
	TB_NAME_SYSCALL = 7,
	TB_NAME_FAULT = 8,
	TB_NAME_LABEL = 9,
	TB_NAME_SPACE =
		10, /* id: a thread. Text: the id of its space in 11 digits, then the name */
};

#define TB_NAME_BYTES 32u
#define TB_SPACE_NAME_BYTES 21u
#define TB_NAME_WORDS (TB_NAME_BYTES / 8)
#define TB_NAME_CREATED 0x80u /* with TB_NAME_THREAD: the thread began here */
#define TB_NAME_LOGGED 0x40u  /* it was logged too, in the ring of the CPU given */
#define TB_NAME_KIND_MASK 0x3fu
#define TB_NAME_KIND(kind, cpu) ((uint32_t)(kind) | (uint32_t)(cpu) << 16)
#define TB_FIELD_ID(event, index) ((uint32_t)(event) << 8 | (uint32_t)(index))

#define TB_CLAIM_FREE 0u
#define TB_CLAIM_BUSY 1u
#define TB_CLAIM_LIVE 2u
#define TB_CLAIM_RETIRED 0x80000000u /* plus tb_header.names_retired at the time */

/* Strings */

/* The table is a row of these, each followed by its bytes, padded to four. An info of 0 ends it. */
struct tb_string {
	uint32_t info;	    /* tb_string_kind | length << 16 */
	uint32_t signature; /* for a format: a TB_ARG_* for each argument, the first lowest */
	uint32_t seal;	    /* tb_string_seal() */
};

enum tb_string_kind {
	TB_STRING_TEXT = 1,	/* a format, or the name of a span or a value */
	TB_STRING_PROPERTY = 2, /* "key=value": a fact about the traced system */
};

#define TB_STRING_MAX 1024u
#define TB_STRING_SIZE(length) ((uint32_t)sizeof(struct tb_string) + (((length) + 3u) & ~3u))
#define TB_STRING_ID(offset) ((offset) / 4 + 1) /* id 0: the table was full */

#define TB_MAX_ARGS 8u
#define TB_ARG_BITS 4u
#define TB_ARG_INTEGER 1u /* widened to 64 bits as C would widen it */
#define TB_ARG_DOUBLE 2u
#define TB_ARG_STRING 8u /* its word is its length, perhaps with one of these: */
#define TB_ARG_CUT 0x10000u
#define TB_ARG_NULL 0x20000u

/* A `char *` that no %s prints has no text. Its word is its address, with this bit inverted. */
#define TB_ARG_ADDRESS (1ull << 62)

/* Never 0, which is what an unfinished record holds. */
TB_INLINE uint32_t tb_string_seal(uint32_t salt, uint32_t info, uint32_t signature,
				  const char *text)
{
	uint32_t hash = tb_seal_step32_(tb_seal_fold32_(tb_seal_step32_(salt, info)), signature);

	for (uint32_t i = 0; i < info >> 16; i++)
		hash = tb_seal_step32_(tb_seal_fold32_(hash), (uint8_t)text[i]);
	return hash * TB_SEAL_K32_ | 1;
}

/* The header */

/* Event classes: the low bits of the control word. */
#define TB_CLASS_SCHED 0x001u /* switches, ready events and the lives of threads */
#define TB_CLASS_IRQ 0x002u
#define TB_CLASS_LOCK 0x004u /* locks, and blocking on an object */
#define TB_CLASS_IPC 0x008u
#define TB_CLASS_USER 0x010u
#define TB_CLASS_SPAN 0x020u
#define TB_CLASS_VALUE 0x040u
#define TB_CLASS_LOG 0x080u
#define TB_CLASS_FUNCTION 0x100u
#define TB_CLASS_BRANCH 0x200u
#define TB_CLASS_SYSCALL 0x400u
#define TB_CLASS_MEMORY 0x800u /* heaps and stacks */
#define TB_CLASS_ALL 0xfffu

#define TB_CONTROL_FROZEN 0x1000u
#define TB_CONTROL_ARMED 0x2000u /* tb_header.countdown is running */
#define TB_CONTROL_DISCARD 0x4000u
#define TB_CONTROL_COUNTING 0x8000u /* a counter has been given a reader */
#define TB_CONTROL_SLOW 0xf000u	    /* these four, which no ring notes as seen */

/* Two wrapping counts, by which a silent ring still learns of what came and went. */
#define TB_CONTROL_MASKINGS 0x003f0000u /* times that any class was switched */
#define TB_CONTROL_BREAKS 0xffc00000u	/* thaws, clears, and switchings of TB_CLASS_SCHED */

/* The control word that follows `old` when the classes or flags become those of `wanted`. */
TB_INLINE uint32_t tb_control_next(uint32_t old, uint32_t wanted, bool cleared)
{
	uint32_t switched = (old ^ wanted) & TB_CLASS_ALL;
	uint32_t maskings = old + (switched ? 1u << 16 : 0);
	bool broke = cleared || (switched & TB_CLASS_SCHED) || (old & ~wanted & TB_CONTROL_FROZEN);
	uint32_t breaks = old + (broke ? 1u << 22 : 0);

	return (wanted & (TB_CLASS_ALL | TB_CONTROL_SLOW)) | (maskings & TB_CONTROL_MASKINGS) |
	       (breaks & TB_CONTROL_BREAKS);
}

#define TB_HEADER_LOW_IS_URGENT 0x1u /* a smaller priority number wins the CPU */
/* The TSC is 64 bits wide and never stops, so a kernel clock that jumps has only caught up. */
#define TB_HEADER_STEADY_TSC 0x2u
/* The flags' bits from here up: the longest time in ms that a CPU logs nothing; 0 if not stated. */
#define TB_HEADER_SILENCE_SHIFT 8

/* A TSC this wide does not wrap in any trace. */
#define TB_WIDE_TSC_BITS 56u

#define TB_BUILD_ID_MAX 32u

struct tb_header {
	/* Fixed from the moment that the magic is written. Offsets count from the header. */
	uint32_t magic[2];
	uint32_t version;
	uint32_t word_size; /* 4 or 8: chooses the seal and the form of a ring's head */
	uint32_t boot;	    /* tells this start of the system from others */
	uint32_t flags;	    /* TB_HEADER_* */
	uint32_t cpus;
	uint32_t slots; /* in each ring; a power of two */
	uint32_t name_offset;
	uint32_t name_count;
	uint32_t string_offset;
	uint32_t string_bytes;
	uint32_t ring_offset; /* the rings follow each other, TB_RING_BYTES() apart */
	uint32_t tsc_bits;
	uint32_t kclock_bits;
	uint32_t kclock_hz; /* 0: there is no kernel clock */

	/* Filled in where known. */
	uint64_t tsc_hz; /* the present rate; 0 if unknown */
	uint64_t load_address;
	uint32_t pid;
	uint32_t build_id_bytes;
	uint32_t reserved_image[2];
	uint8_t build_id[TB_BUILD_ID_MAX];

	/* Changing. */
	uint32_t control;   /* TB_CLASS_* | TB_CONTROL_*; changed only to tb_control_next() */
	uint32_t countdown; /* events until an armed buffer freezes */
	uint32_t freeze_reason;
	uint32_t freeze_code;
	uint32_t counter_set; /* times that a counter got another reader */
	uint32_t names_retired;
	uint32_t names_refused;	  /* the name table had no room */
	uint32_t strings_refused; /* the string table had no room */
	uint32_t strays;	  /* events from a CPU that has no ring */
	uint32_t names_stored;	  /* tells a follower when to read the name table again */
	/* The TSC's rate before the first change that no ring could take: low half, high half. */
	uint32_t unlogged_hz[2];
	uint32_t reserved_state[4];

	char counter_name[2][TB_NAME_BYTES]; /* padded with zeros; empty for the default reader */
};

#define TB_RING_BYTES(slots) (sizeof(struct tb_ring) + (slots) * sizeof(struct tb_entry))

TB_STATIC_ASSERT_(sizeof(struct tb_entry) == 64);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_entry, tsc) == 8);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_entry, pmc) == 32);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_entry, payload) == 40);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_entry, seal) == 60);
TB_STATIC_ASSERT_(sizeof(struct tb_ring) == 128);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_ring, tail) == 64);
TB_STATIC_ASSERT_(sizeof(struct tb_string) == 12);
TB_STATIC_ASSERT_(sizeof(struct tb_header) == 256);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_header, tsc_hz) == 64);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_header, control) == 128);
TB_STATIC_ASSERT_(__builtin_offsetof(struct tb_header, counter_name) == 192);

#endif
