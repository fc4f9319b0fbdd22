/*
 * The payload words of the built-in events, by name. These serve code that already knows an entry's
 * type, and cost one load. Code that handles any type reads the fields of its row: fields.h.
 */
#ifndef READER_EVENT_PAYLOAD_H
#define READER_EVENT_PAYLOAD_H

#include "reader/event/record.h"
#include "shared/mutes.h"

/* The thread that a scheduler event is about. For a switch it is the incoming one. */
static inline uint64_t record_thread(const struct tb_record *record)
{
	return record->words[0];
}

/* Of a thread's creation or change of priority. For a switch it is the outgoing thread's. */
static inline int32_t record_priority(const struct tb_record *record)
{
	return decode_priority(record->words[1]);
}

/* Whether a TB_EV_THREAD_CREATE comes from a source that gives priorities. */
static inline bool record_has_priority(const struct tb_record *record)
{
	return record->words[1] != RECORD_NO_PRIORITY;
}

static inline int32_t record_next_priority(const struct tb_record *record)
{
	return decode_priority(record->words[1] >> 16);
}

static inline uint64_t record_irq(const struct tb_record *record)
{
	return record->words[0];
}

/* The lock, the endpoint, or whatever else a thread blocks on. */
static inline uint64_t record_object(const struct tb_record *record)
{
	return record->words[0];
}

/* Only for the owner of the record's payload. */
static inline void record_set_object(struct tb_record *record, uint64_t object)
{
	*(uint64_t *)(uintptr_t)record->words = object;
}

/* Whether the context of a TB_EV_IPC_SEND is not its sender. */
static inline bool record_is_for_waiter(const struct tb_record *record)
{
	return record_type(record) == TB_EV_IPC_SEND &&
	       TB_KIND_DETAIL(record->kind) == TB_SEND_FOR_WAITER;
}

static inline uint64_t record_message(const struct tb_record *record)
{
	return record->words[1];
}

/* The string id of a span's, a frame's or a value's name. It is 0 if the string table was full. */
static inline uint64_t record_name_id(const struct tb_record *record)
{
	return record->words[0];
}

/* An address or an id. */
static inline uint64_t record_function(const struct tb_record *record)
{
	return record->words[0];
}

/* The TB_CALL_MARK() of a function event with no detail. function_mark() takes any. */
static inline uint64_t record_call_mark(const struct tb_record *record)
{
	return record->words[1];
}

/* The address at which a branch stack was sampled, or 0. */
static inline uint64_t record_sampled_ip(const struct tb_record *record)
{
	return record->words[0];
}

/* masked_section(), in masked.h, gives a TB_EV_MASKED as time. */
static inline uint64_t record_masked_cycles(const struct tb_record *record)
{
	return record->words[1];
}

/* TB_EV_QUEUE_DEPTH. The queue is the record_object(), as it is of a TB_EV_QUEUE_REFUSED. */

static inline bool record_resets_queue(const struct tb_record *record)
{
	return TB_KIND_DETAIL(record->kind) == TB_QUEUE_RESET;
}

static inline uint64_t record_queue_depth(const struct tb_record *record)
{
	return (uint32_t)record->words[1];
}

/* 0 if it is unknown. */
static inline uint64_t record_queue_capacity(const struct tb_record *record)
{
	return record->words[1] >> 32;
}

/* Heaps */

/* An object. */
static inline uint64_t record_heap(const struct tb_record *record)
{
	return record->words[0];
}

/* Of a TB_EV_ALLOC, where 0 is a failure, or a TB_EV_FREE. */
static inline uint64_t record_address(const struct tb_record *record)
{
	return record->words[1];
}

/* Unknown if the entry has lost its second slot. */
static inline uint64_t record_alloc_bytes(const struct tb_record *record)
{
	return record->word_count > 2 ? record->words[2] : TB_UNKNOWN;
}

static inline uint64_t record_heap_used(const struct tb_record *record)
{
	return record->words[1];
}

/* 0 if it is unknown. */
static inline uint64_t record_heap_capacity(const struct tb_record *record)
{
	return record_word(record, 2);
}

/* TB_EV_STACK_FREE. The stack is the record_thread()'s. */

static inline uint64_t record_stack_free(const struct tb_record *record)
{
	return (uint32_t)record->words[1];
}

/* 0 if it is unknown. */
static inline uint64_t record_stack_size(const struct tb_record *record)
{
	return record->words[1] >> 32;
}

/* The events of tbuf/kernel.h */

static inline uint64_t record_space(const struct tb_record *record)
{
	return record->words[1];
}

/* 0 ends the loan. */
static inline uint64_t record_lender(const struct tb_record *record)
{
	return record->words[1];
}

static inline uint64_t record_ipi_cpu(const struct tb_record *record)
{
	return record->words[0];
}

static inline uint64_t record_ipi_irq(const struct tb_record *record)
{
	return record->words[1];
}

static inline uint64_t record_fault_cause(const struct tb_record *record)
{
	return record->words[0];
}

static inline uint64_t record_fault_address(const struct tb_record *record)
{
	return record->words[1];
}

static inline uint64_t record_syscall(const struct tb_record *record)
{
	return record->words[0];
}

/* Of a system call's exit, or the error of a reply. */
static inline int64_t record_result(const struct tb_record *record)
{
	return (int64_t)record->words[1];
}

/* The endpoint of a TB_EV_IPC_CALL, or the server of a TB_EV_IPC_CALL_THREAD. */
static inline uint64_t record_callee(const struct tb_record *record)
{
	return record->words[0];
}

static inline uint64_t record_label(const struct tb_record *record)
{
	return record->words[1];
}

/* Of a delivery or a reply. */
static inline uint64_t record_client(const struct tb_record *record)
{
	return record->words[0];
}

/* Of a delivery. */
static inline uint64_t record_server(const struct tb_record *record)
{
	return record->words[1];
}

/* TB_EV_RESUME */

static inline uint32_t record_dropped(const struct tb_record *record)
{
	return (uint32_t)record->words[0];
}

static inline uint32_t record_control(const struct tb_record *record)
{
	return (uint32_t)record->words[1];
}

static inline uint32_t record_old_control(const struct tb_record *record)
{
	return (uint32_t)(record->words[1] >> 32);
}

/* TB_EV_FREEZE */

static inline uint64_t record_freeze_code(const struct tb_record *record)
{
	return record->words[0];
}

/* How many more entries were to be recorded before the buffer froze. */
static inline uint32_t record_freeze_delay(const struct tb_record *record)
{
	return (uint32_t)record->words[1];
}

/* Whether a trigger of tb_freeze_when_late() has fired, for the record_thread(). */
static inline bool record_is_late(const struct tb_record *record)
{
	return record_type(record) == TB_EV_FREEZE &&
	       TB_KIND_DETAIL(record->kind) == TB_FREEZE_LATE;
}

/* How long that thread had been ready, with a TSC of that rate; or unknown. */
static inline uint64_t record_late_ns(const struct tb_record *record, uint64_t hz)
{
	uint64_t cycles = record->words[1] >> 32;

	return cycles && hz ? cycles * 1000000000 / hz : TB_UNKNOWN;
}

/* TB_EV_MUTE and TB_EV_UNMUTE. Their detail says whether it is an interrupt or an object. */

static inline uint64_t record_muted_id(const struct tb_record *record)
{
	return record->words[0];
}

/* TB_EV_COUNTER */

static inline uint32_t record_counter_index(const struct tb_record *record)
{
	return (uint32_t)record->words[0];
}

static inline bool record_counter_has_name(const struct tb_record *record)
{
	return record->words[1];
}

/* TB_EV_CLOCK_CHANGE */

static inline uint64_t record_old_hz(const struct tb_record *record)
{
	return record->words[0];
}

static inline uint64_t record_new_hz(const struct tb_record *record)
{
	return record->words[1];
}

/* TB_EV_TEXT. The name and then the text follow the first TB_FIRST_WORDS words. */

static inline uint16_t record_name_length(const struct tb_record *record)
{
	return (uint16_t)record->words[0];
}

static inline uint64_t record_text_length(const struct tb_record *record)
{
	return record->words[1];
}

#endif
