/* What the import and the export of LLVM XRay's YAML share. */
#ifndef READER_EVENT_XRAY_H
#define READER_EVENT_XRAY_H

#include "reader/event/function.h"
#include "reader/os/monotonic.h"

#define XRAY_MOST_HZ 18000000000ull /* times 10^9, it still fits 64 bits */

/* The properties that keep an imported header. */
#define XRAY_TYPE_PROPERTY "xray-type"
#define XRAY_CONSTANT_TSC_PROPERTY "xray-constant-tsc"
#define XRAY_NONSTOP_TSC_PROPERTY "xray-nonstop-tsc"

/* XRay's name for an entry type, or NULL. */
static inline const char *xray_kind_name(uint32_t type)
{
	switch (type) {
	case TB_EV_FUNCTION_ENTER:
		return "function-enter";
	case TB_EV_FUNCTION_EXIT:
		return "function-exit";
	case TB_EV_FUNCTION_TAIL_EXIT:
		return "function-tail-exit";
	case TB_EV_FUNCTION_ENTER_ARGS:
		return "function-enter-arg";
	case TB_EV_XRAY_CUSTOM:
		return "custom-event";
	case TB_EV_XRAY_TYPED:
		return "typed-event";
	default:
		return NULL;
	}
}

static inline bool is_xray_record(const struct tb_record *record)
{
	return is_from_xray(record) && xray_kind_name(record_type(record));
}

/* `hz` is at most XRAY_MOST_HZ. */
static inline uint64_t xray_time_ns(uint64_t tsc, uint64_t hz)
{
	return tsc / hz * NS_PER_S + tsc % hz * NS_PER_S / hz;
}

#endif
