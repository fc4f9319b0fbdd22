/*
 * The public structs and constants as they were promised. Nothing here may change. A struct that is
 * allowed to grow gets its new member at the end, here too. One that starts with its size must
 * then get larger: padding in an older caller's struct may hold anything.
 *
 * M(type, member, count), with any pointer as POINTER. format.h asserts a ring's layout.
 */
/* clang-format off */
#define MEMBERS_tb_error(M) \
	M(int, status, 1) M(char, message, 508)
#define MEMBERS_tb_thread(M) \
	M(uint64_t, id, 1) M(POINTER, name, 1) M(uint32_t, index, 1) M(int32_t, priority, 1)
#define MEMBERS_tb_record(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, number, 1) M(uint64_t, tsc, 1) M(uint64_t, ip, 1) \
	M(uint64_t, ctx, 1) M(POINTER, words, 1) M(uint32_t, word_count, 1) M(uint32_t, kind, 1) \
	M(uint32_t, pmc, 2) M(uint32_t, kclock, 1) M(uint32_t, cpu, 1) M(uint32_t, flags, 1) \
	M(uint32_t, slots, 1)
#define MEMBERS_tb_gap(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, from_ns, 1) M(uint64_t, until_ns, 1) \
	M(uint64_t, count, 1) M(uint32_t, cpu, 1) M(uint32_t, cause, 1) M(uint32_t, classes, 1)
#define MEMBERS_tb_switch_event(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, number, 1) M(uint32_t, cpu, 1) M(uint32_t, flags, 1) \
	M(POINTER, prev, 1) M(POINTER, next, 1) M(int32_t, prev_priority, 1) \
	M(int32_t, next_priority, 1) M(uint32_t, prev_state, 1)
#define MEMBERS_tb_compact_switch(M) \
	M(uint64_t, wait_ns, 1) M(uint32_t, offset_ns, 1) M(int16_t, priority, 1) \
	M(uint8_t, thread, 1) M(uint8_t, state, 1)
#define MEMBERS_tb_compact_batch(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, since_ns, 1) M(POINTER, switches, 1) \
	M(POINTER, threads, 1) M(POINTER, next, 1) M(uint32_t, count, 1) \
	M(uint32_t, thread_count, 1) M(uint32_t, cpu, 1)
#define MEMBERS_tb_switch_data(M) \
	M(uint64_t, index, 1) M(uint64_t, time_ns, 1) M(uint64_t, number, 1) M(uint32_t, cpu, 1) \
	M(uint32_t, flags, 1) M(POINTER, prev, 1) M(POINTER, next, 1) M(POINTER, readier, 1) \
	M(POINTER, prev_name, 1) M(POINTER, next_name, 1) M(POINTER, readier_name, 1) \
	M(int32_t, prev_priority, 1) M(int32_t, next_priority, 1) M(uint32_t, prev_state, 1) \
	M(uint32_t, wait_state, 1) M(uint32_t, end_state, 1) M(bool, readied_in_irq, 1) \
	M(uint64_t, readier_irq, 1) M(uint64_t, wait_ns, 1) M(uint64_t, ready_ns, 1) \
	M(uint64_t, run_ns, 1) M(uint64_t, irq_ns, 1) M(uint64_t, pmc, 2) \
	M(uint32_t, counter_set, 1)
#define MEMBERS_tb_ready_event(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, number, 1) M(uint32_t, cpu, 1) M(uint32_t, flags, 1) \
	M(POINTER, thread, 1) M(POINTER, readier, 1) M(uint64_t, irq, 1) M(bool, in_irq, 1)
#define MEMBERS_tb_ready_data(M) \
	M(uint64_t, index, 1) M(uint64_t, time_ns, 1) M(uint64_t, number, 1) M(uint32_t, cpu, 1) \
	M(uint32_t, flags, 1) M(POINTER, thread, 1) M(POINTER, readier, 1) M(POINTER, name, 1) \
	M(POINTER, readier_name, 1) M(uint32_t, effect, 1) M(bool, in_irq, 1) \
	M(uint64_t, irq, 1) M(uint64_t, latency_ns, 1)
#define MEMBERS_tb_irq_data(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, irq, 1) M(POINTER, thread, 1) M(uint32_t, cpu, 1) \
	M(uint32_t, depth, 1) M(uint64_t, total_ns, 1) M(uint64_t, self_ns, 1) \
	M(uint64_t, pmc, 2) M(uint32_t, counter_set, 1) M(bool, has_exit, 1)
#define MEMBERS_tb_branch_event(M) \
	M(uint64_t, time_ns, 1) M(uint64_t, number, 1) M(uint32_t, cpu, 1) M(uint32_t, flags, 1) \
	M(POINTER, thread, 1) M(uint64_t, ip, 1) M(POINTER, branches, 1) M(uint32_t, count, 1)
#define MEMBERS_tb_open_options(M) \
	M(size_t, size, 1) M(uint32_t, flags, 1) M(POINTER, settings, 1) M(POINTER, warn, 1) \
	M(POINTER, user, 1) M(POINTER, console, 1)
#define MEMBERS_tb_consumer(M) \
	M(size_t, size, 1) M(POINTER, user, 1) M(POINTER, begin, 1) M(POINTER, event, 1) \
	M(POINTER, gap, 1) M(POINTER, idle, 1) M(POINTER, end, 1) M(int, schedule, 1)
#define MEMBERS_tb_trace_info(M) \
	M(POINTER, form, 1) M(uint32_t, cpus, 1) M(bool, low_is_urgent, 1) \
	M(uint64_t, first_ns, 1) M(uint64_t, last_ns, 1) M(uint64_t, common_ns, 1) \
	M(uint64_t, common_until_ns, 1) M(POINTER, counter, 2)
#define MEMBERS_tb_cpu_info(M) \
	M(uint64_t, events, 1) M(uint64_t, delivered, 1) M(uint64_t, lost, 1) \
	M(uint64_t, gaps, 1) M(uint64_t, first_ns, 1) M(uint64_t, last_ns, 1) \
	M(POINTER, running, 1) M(uint32_t, irq_depth, 1) M(uint64_t, irq, 1)
#define MEMBERS_tb_profile_figures(M) \
	M(uint64_t, calls, 1) M(uint64_t, incomplete, 1) M(uint64_t, total_ns, 1) \
	M(uint64_t, self_ns, 1) M(uint64_t, total_ticks, 1) M(uint64_t, self_ticks, 1) \
	M(uint64_t, cpu_ns, 1) M(uint64_t, self_cpu_ns, 1) M(uint64_t, pmc, 2) \
	M(uint64_t, min_ns, 1) M(uint64_t, median_ns, 1) M(uint64_t, p99_ns, 1) \
	M(uint64_t, max_ns, 1) M(bool, max_unfinished, 1)
#define MEMBERS_tb_profile_caller(M) \
	M(uint32_t, id, 1) M(uint64_t, calls, 1) M(uint64_t, total_ns, 1) \
	M(uint64_t, self_ns, 1)
#define MEMBERS_tb_frame(M) \
	M(POINTER, name, 1) M(uint64_t, number, 1) M(uint64_t, time_ns, 1) \
	M(uint64_t, duration_ns, 1) M(uint64_t, calls, 1)
#define MEMBERS_tb_hosted_options(M) \
	M(size_t, size, 1) M(uint32_t, cpus, 1) M(uint32_t, slots, 1) M(uint32_t, flags, 1) \
	M(uint32_t, names, 1)
#define MEMBERS_tb_config(M) \
	M(uint32_t, cpus, 1) M(uint32_t, slots, 1) M(uint32_t, names, 1) \
	M(uint32_t, string_bytes, 1) M(uint32_t, flags, 1) M(uint32_t, disabled, 1) \
	M(uint32_t, boot, 1) M(uint32_t, tsc_bits, 1) M(uint32_t, kclock_bits, 1) \
	M(uint32_t, kclock_hz, 1) M(uint64_t, tsc_hz, 1)
#define MEMBERS_tb_counter(M) \
	M(POINTER, name, 1) M(POINTER, read, 1) M(POINTER, open, 1) M(uintptr_t, argument, 1)
#define MEMBERS_tb_branch_reader(M) \
	M(POINTER, read, 1) M(uintptr_t, argument, 1)
#define MEMBERS_tb_entry(M) \
	M(uint32_t, number, 1) M(uint32_t, kind, 1) M(uint64_t, tsc, 1) M(uint64_t, ip, 1) \
	M(uint64_t, ctx, 1) M(uint32_t, pmc, 2) M(uint64_t, payload, 2) M(uint32_t, kclock, 1) \
	M(uint32_t, seal, 1)
#define MEMBERS_tb_branch(M) \
	M(uint64_t, from, 1) M(uint64_t, to, 1) M(uint32_t, cycles, 1) M(uint32_t, flags, 1)
#define MEMBERS_tb_string(M) \
	M(uint32_t, info, 1) M(uint32_t, signature, 1) M(uint32_t, seal, 1)
#define MEMBERS_tb_header(M) \
	M(uint32_t, magic, 2) M(uint32_t, version, 1) M(uint32_t, word_size, 1) \
	M(uint32_t, boot, 1) M(uint32_t, flags, 1) M(uint32_t, cpus, 1) M(uint32_t, slots, 1) \
	M(uint32_t, name_offset, 1) M(uint32_t, name_count, 1) M(uint32_t, string_offset, 1) \
	M(uint32_t, string_bytes, 1) M(uint32_t, ring_offset, 1) M(uint32_t, tsc_bits, 1) \
	M(uint32_t, kclock_bits, 1) M(uint32_t, kclock_hz, 1) M(uint64_t, tsc_hz, 1) \
	M(uint64_t, load_address, 1) M(uint32_t, pid, 1) M(uint32_t, build_id_bytes, 1) \
	M(uint32_t, reserved_image, 2) M(uint8_t, build_id, 32) M(uint32_t, control, 1) \
	M(uint32_t, countdown, 1) M(uint32_t, freeze_reason, 1) M(uint32_t, freeze_code, 1) \
	M(uint32_t, counter_set, 1) M(uint32_t, names_retired, 1) M(uint32_t, names_refused, 1) \
	M(uint32_t, strings_refused, 1) M(uint32_t, strays, 1) M(uint32_t, names_stored, 1) \
	M(uint32_t, unlogged_hz, 2) M(uint32_t, reserved_state, 4) M(char, counter_name, 64)

#define EACH_STRUCT(S) \
	S(tb_error) S(tb_thread) S(tb_record) S(tb_gap) S(tb_switch_event) S(tb_compact_switch) \
	S(tb_compact_batch) S(tb_switch_data) S(tb_ready_event) S(tb_ready_data) S(tb_irq_data) \
	S(tb_branch_event) S(tb_open_options) S(tb_consumer) S(tb_trace_info) S(tb_cpu_info) \
	S(tb_profile_figures) S(tb_profile_caller) S(tb_frame) S(tb_hosted_options) S(tb_config) \
	S(tb_counter) S(tb_branch_reader) S(tb_entry) S(tb_branch) S(tb_string) S(tb_header)

#define EACH_CONSTANT(C) \
	C(TB_OK, 0) C(TB_E_USAGE, -1) C(TB_E_INPUT, -2) C(TB_E_SYSTEM, -3) C(TB_E_MEMORY, -4) \
	C(TB_E_UNSUPPORTED, -5) C(TB_E_NO_DATA, -6) C(TB_GAP_OVERWRITTEN, 0) \
	C(TB_GAP_DROPPED, 1) C(TB_GAP_TORN, 2) C(TB_GAP_MISSING, 3) C(TB_GAP_CLEARED, 4) \
	C(TB_GAP_PAUSED, 5) C(TB_READY_WOKE, 0) C(TB_READY_DEFERRED, 1) C(TB_READY_REDUNDANT, 2) \
	C(TB_READY_UNJUDGED, 3) C(TB_STREAM_ENTRIES, 0) C(TB_STREAM_SWITCH_DATA, 1) \
	C(TB_STREAM_READY_DATA, 2) C(TB_STREAM_IRQ_DATA, 3) C(TB_STREAM_SWITCH_EVENTS, 4) \
	C(TB_STREAM_COMPACT_SWITCHES, 5) C(TB_STREAM_READY_EVENTS, 6) \
	C(TB_STREAM_LEGACY_READY_DATA, 7) C(TB_STREAM_BRANCHES, 8) C(TB_FIRST_PASS, 0) \
	C(TB_SECOND_PASS, 1) C(TB_CONTINUE, 0) C(TB_CANCEL, 1) C(TB_STOP, 2) C(TB_UNKNOWN, -1) \
	C(TB_UNKNOWN_PRIORITY, -2147483648) C(TB_UNKNOWN_STATE, 4294967295) \
	C(TB_RECORD_HIDDEN, 1) C(TB_RECORD_LATE, 2) C(TB_RECORD_IMPLIED, 4) \
	C(TB_RECORD_NO_NUMBER, 16) C(TB_RECORD_NO_TSC, 32) C(TB_RECORD_NO_IP, 64) \
	C(TB_RECORD_NO_CTX, 128) C(TB_RECORD_NO_PMC, 256) C(TB_RECORD_NO_KCLOCK, 512) \
	C(TB_RECORD_NO_TIME, 1024) C(TB_RECORD_NO_CPU, 2048) C(TB_ALL_CPUS, 4294967295) \
	C(TB_OPEN_FOLLOW, 1) C(TB_OPEN_WRITE, 2) C(TB_OPEN_DRAIN, 4) C(TB_READY_DATA_LEGACY, 1) \
	C(TB_FRAME_TOTAL, 4294967295) C(TB_PROFILE_NO_ID, 4294967295) C(TB_PROFILE_BY_THREAD, 1) \
	C(TB_PROFILE_TOTAL_ONLY, 2) C(TB_ERR_ARGUMENT, -1) C(TB_ERR_NO_BUFFER, -2) \
	C(TB_ERR_NO_ROOM, -3) C(TB_ERR_UNSUPPORTED, -4) C(TB_ERR_NO_ENTRY, -5) \
	C(TB_ERR_SYSTEM, -6) C(TB_LOG_TEXT_BYTES, 128) C(TB_REGION_ALIGN, 64) \
	C(TB_CONFIG_LOW_IS_URGENT, 1) C(TB_CONFIG_STEADY_TSC, 2) C(TB_CONFIG_DISCARD, 16384) \
	C(TB_CONFIG_ZEROED, 65536) C(TB_HOSTED_ANY_CPU, 4294967295) C(TB_STREAM_TEXT, 1) \
	C(TB_EV_RESUME, 1) C(TB_EV_FREEZE, 2) C(TB_EV_COUNTER, 3) C(TB_EV_CLOCK_CHANGE, 4) \
	C(TB_EV_SWITCH, 16) C(TB_EV_READY, 17) C(TB_EV_THREAD_CREATE, 18) \
	C(TB_EV_THREAD_EXIT, 19) C(TB_EV_THREAD_NAME, 20) C(TB_EV_THREAD_PRIORITY, 21) \
	C(TB_EV_THREAD_SUSPEND, 22) C(TB_EV_IRQ_ENTER, 32) C(TB_EV_IRQ_EXIT, 33) \
	C(TB_EV_BLOCK, 48) C(TB_EV_LOCK_ACQUIRE, 49) C(TB_EV_LOCK_RELEASE, 50) \
	C(TB_EV_IPC_SEND, 51) C(TB_EV_IPC_RECEIVE, 52) C(TB_EV_SPAN_BEGIN, 64) \
	C(TB_EV_SPAN_END, 65) C(TB_EV_VALUE, 66) C(TB_EV_TEXT, 67) C(TB_EV_FUNCTION_ENTER, 80) \
	C(TB_EV_FUNCTION_EXIT, 81) C(TB_EV_FUNCTION_TAIL_EXIT, 82) \
	C(TB_EV_FUNCTION_ENTER_ARGS, 83) C(TB_EV_FRAME_BEGIN, 84) C(TB_EV_FRAME_END, 85) \
	C(TB_EV_XRAY_CUSTOM, 86) C(TB_EV_XRAY_TYPED, 87) C(TB_EV_BRANCHES, 96) \
	C(TB_EV_MUTE, 5) C(TB_EV_UNMUTE, 6) C(TB_FREEZE_LATE, 6) C(TB_EV_MASKED, 34) \
	C(TB_EV_QUEUE_REFUSED, 53) C(TB_EV_QUEUE_DEPTH, 54) C(TB_EV_OBJECT_SPAN_BEGIN, 69) \
	C(TB_EV_OBJECT_SPAN_END, 70) C(TB_EV_FUNCTION_SPAN_BEGIN, 71) \
	C(TB_EV_FUNCTION_SPAN_END, 72) C(TB_EV_ALLOC, 112) C(TB_EV_FREE, 113) \
	C(TB_EV_HEAP_USAGE, 114) C(TB_EV_STACK_FREE, 115) C(TB_MASKED_AT_LEAST, 1) \
	C(TB_MASKED_UNKNOWN, 2) C(TB_MASKED_CARRIED, 4) C(TB_MASKED_OPEN, 8) \
	C(TB_CLASS_SYSCALL, 1024) C(TB_CLASS_MEMORY, 2048) \
	C(TB_EV_USER, 16384) C(TB_EV_LOG, 32768) C(TB_PREEMPTED, 0) C(TB_YIELDED, 1) \
	C(TB_EXITED, 2) C(TB_WAIT, 16) C(TB_WAIT_SLEEP, 17) C(TB_WAIT_LOCK, 18) \
	C(TB_WAIT_SEMAPHORE, 19) C(TB_WAIT_SEND, 20) C(TB_WAIT_RECEIVE, 21) C(TB_WAIT_EVENT, 22) \
	C(TB_WAIT_UNINTERRUPTIBLE, 23) C(TB_WAIT_SUSPENDED, 24) C(TB_FREEZE_CALL, 1) \
	C(TB_FREEZE_TRIGGER, 2) C(TB_FREEZE_FAULT, 3) C(TB_FREEZE_HOST, 4) C(TB_FREEZE_RESET, 5) \
	C(TB_NAME_THREAD, 1) C(TB_NAME_IRQ, 2) C(TB_NAME_OBJECT, 3) C(TB_NAME_EVENT, 4) \
	C(TB_NAME_FIELD, 5) C(TB_NAME_FUNCTION, 6) C(TB_STRING_TEXT, 1) C(TB_STRING_PROPERTY, 2) \
	C(TB_MAGIC_0, 1179992660) C(TB_MAGIC_1, 2384071181) C(TB_FORMAT_VERSION, 1) \
	C(TB_MAX_CPUS, 4096) C(TB_MIN_SLOTS, 8) C(TB_MAX_SLOTS, 268435456) \
	C(TB_MAX_NAMES, 1048576) C(TB_MAX_STRING_BYTES, 8388608) C(TB_ENTRY_IN_IRQ, 65536) \
	C(TB_ENTRY_MORE, 131072) C(TB_ENTRY_CONTINUES, 262144) C(TB_ENTRY_COUNTER_SET_SHIFT, 21) \
	C(TB_ENTRY_COUNTER_SET, 14680064) C(TB_SEAL_HIDDEN, 2147483648) C(TB_FIRST_WORDS, 2) \
	C(TB_MORE_WORDS, 6) C(TB_MAX_WORDS, 98) C(TB_MAX_EVENT_ID, 16383) \
	C(TB_LOG_ID_IN_ELF, 4194304) C(TB_BRANCH_PREDICTED, 1) C(TB_BRANCH_MISPREDICTED, 2) \
	C(TB_BRANCH_NOT_TAKEN, 4) C(TB_BRANCH_WORDS, 3) C(TB_MAX_BRANCHES, 32) \
	C(TB_TABLE_CPU, 65535) C(TB_NAME_BYTES, 32) C(TB_NAME_WORDS, 4) C(TB_NAME_CREATED, 128) \
	C(TB_NAME_LOGGED, 64) C(TB_NAME_KIND_MASK, 63) C(TB_CLAIM_FREE, 0) C(TB_CLAIM_BUSY, 1) \
	C(TB_CLAIM_LIVE, 2) C(TB_CLAIM_RETIRED, 2147483648) C(TB_STRING_MAX, 1024) \
	C(TB_MAX_ARGS, 8) C(TB_ARG_BITS, 4) C(TB_ARG_INTEGER, 1) C(TB_ARG_DOUBLE, 2) \
	C(TB_ARG_STRING, 8) C(TB_ARG_CUT, 65536) C(TB_ARG_NULL, 131072) C(TB_CLASS_SCHED, 1) \
	C(TB_CLASS_IRQ, 2) C(TB_CLASS_LOCK, 4) C(TB_CLASS_IPC, 8) C(TB_CLASS_USER, 16) \
	C(TB_CLASS_SPAN, 32) C(TB_CLASS_VALUE, 64) C(TB_CLASS_LOG, 128) \
	C(TB_CLASS_FUNCTION, 256) C(TB_CLASS_BRANCH, 512) C(TB_CLASS_ALL, 4095) \
	C(TB_CONTROL_FROZEN, 4096) C(TB_CONTROL_ARMED, 8192) C(TB_CONTROL_DISCARD, 16384) \
	C(TB_CONTROL_COUNTING, 32768) C(TB_CONTROL_SLOW, 61440) C(TB_CONTROL_MASKINGS, 4128768) \
	C(TB_CONTROL_BREAKS, 4290772992) C(TB_HEADER_LOW_IS_URGENT, 1) \
	C(TB_HEADER_STEADY_TSC, 2) C(TB_BUILD_ID_MAX, 32)
/* clang-format on */
