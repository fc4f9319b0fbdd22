/* What the protocols of debug servers have in common. */
#include "reader/source/memory/probe.h"

#define PAGE_BYTES 4096u
#define DEFAULT_TIMEOUT_S 10u
#define LONGEST_TIMEOUT_S 600u

/*
 * A server refuses a whole request for one bad byte. After a refusal a single word is tried, and if
 * that is there, ever shorter requests find where the memory ends.
 */
ptrdiff_t probe_read(struct memory *memory, uint64_t address, void *bytes, size_t size,
		     struct tb_error *error)
{
	struct probe_memory *probe = (struct probe_memory *)memory;
	size_t most = probe->most_bytes / PROBE_WORD_BYTES * PROBE_WORD_BYTES;
	bool doubting = false;
	size_t done = 0;

	while (done < size) {
		size_t wanted = doubting ? PROBE_WORD_BYTES : most;
		ptrdiff_t got;

		if (wanted > size - done)
			wanted = size - done;
		got = probe->read_once(probe, address + done, (uint8_t *)bytes + done, wanted,
				       error);
		if (got < 0)
			return got;
		if (!got && wanted <= PROBE_WORD_BYTES)
			break;

		if (!got)
			most = (wanted / PROBE_WORD_BYTES + 1) / 2 * PROBE_WORD_BYTES;
		doubting = !got;
		done += (size_t)got;
	}
	return (ptrdiff_t)done;
}

/* Nothing says where memory starts again. A scan tries each page, and the reader each slot. */
uint64_t probe_skip(struct memory *memory, uint64_t address)
{
	uint64_t step = ((struct probe_memory *)memory)->scanning ? PAGE_BYTES : PROBE_WORD_BYTES;

	return address > UINT64_MAX - step ? UINT64_MAX : (address + step - 1) / step * step;
}

int probe_timeout(struct meta *meta, const char *scheme, int *timeout_ms, struct tb_error *error)
{
	uint64_t timeout_s = DEFAULT_TIMEOUT_S;
	int status = meta_setting_number(meta, "timeout", &timeout_s, error);

	if (status)
		return status;
	if (!timeout_s || timeout_s > LONGEST_TIMEOUT_S)
		return error_set(error, TB_E_USAGE, "for %s:, --timeout takes 1 to %u seconds",
				 scheme, LONGEST_TIMEOUT_S);
	*timeout_ms = (int)timeout_s * 1000;
	return TB_OK;
}
