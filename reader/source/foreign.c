/* The magic numbers of the forms that are not read, each with what to do instead. */
#include "reader/source/foreign.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "reader/base/array.h"
#include "reader/base/integer.h"
#include "reader/event/xray.h"
#include "reader/os/file.h"

#define MAGIC(text) .magic = (text), .magic_size = sizeof(text) - 1
#define ANY_BYTE '?'

#define TAR_MAGIC_OFFSET 257u
#define PERFETTO_PACKET_TAG 0x0a
#define VARINT_MORE 0x80u
#define VARINT_BITS 7u
#define XRAY_RATE_OFFSET 8u
#define XRAY_LAST_VERSION 5u
#define XRAY_LEAST_HZ 1000000ull
#define SYSTEMVIEW_SYNC "\0\0\0\0\0\0\0\0\0\0"
#define SYSTEMVIEW_INIT 24
#define SYSTEMVIEW_INIT_WITHIN 18u

#define FOR_PERF \
	"make text of it, with -F +brstack for branches: perf script --show-lost-events -i FILE"
#define FOR_CTF "read it with babeltrace2, or give the trace that it was exported from"
#define FOR_PERFETTO \
	"make text of it with `traceconv systrace FILE`, or give the trace that it was exported from"
#define FOR_ATRACE "run atrace without -z, or make a page of it with `systrace --from-file FILE`"
#define FOR_KDUMP "tbuf needs an ELF core: use `makedumpfile -E`, or dump-guest-memory without -z"
#define FOR_BASE64 "decode it with: base64 -di FILE | tbuf list -"
#define OPEN_IN(tool) "open it in " tool ", or record with tbuf's runtime"

/* Perfetto has no magic: a trace is a row of packets, each a tag, a varint length and a body. */
static bool is_row_of_packets(const uint8_t *bytes, size_t size)
{
	size_t at = 0, packets = 0;
	bool binary = false;

	for (; at < size && bytes[at] == PERFETTO_PACKET_TAG; packets++) {
		size_t length = 0;

		for (unsigned int shift = 0; ++at < size && shift < 4 * VARINT_BITS;
		     shift += VARINT_BITS) {
			length |= (size_t)(bytes[at] & ~VARINT_MORE) << shift;
			if (!(bytes[at] & VARINT_MORE))
				break;
		}
		at += 1 + length;
	}
	for (size_t i = 0; i < size; i++)
		binary |= bytes[i] < '\t';
	return binary && at >= size && (packets > 1 || at == size);
}

/* The header is a version and a type of 16 bits each, flags, and the TSC's rate. */
static bool is_xray_header(const uint8_t *bytes, size_t size)
{
	uint64_t hz;

	if (size < XRAY_RATE_OFFSET + sizeof(hz) || !bytes[0] || bytes[0] > XRAY_LAST_VERSION ||
	    bytes[2] > 1)
		return false;
	hz = integer_at(bytes + XRAY_RATE_OFFSET, sizeof(hz), false);
	return hz >= XRAY_LEAST_HZ && hz <= XRAY_MOST_HZ;
}

/* As it comes from RTT: synchronization, the start event with its timestamp, the init event. */
static bool has_systemview_init(const uint8_t *bytes, size_t size)
{
	return size >= SYSTEMVIEW_INIT_WITHIN &&
	       memchr(bytes, SYSTEMVIEW_INIT, SYSTEMVIEW_INIT_WITHIN);
}

/* atrace prints its progress, this line, and then a zlib stream. */
static bool has_deflated_trace(const uint8_t *bytes, size_t size)
{
	static const char *const openings[] = { "TRACE:\nx\x9c", "TRACE:\r\nx\x9c",
						"TRACE:\r\r\nx\x9c" };

	for (size_t i = 0; i < COUNT_OF(openings); i++)
		if (memmem(bytes, size, openings[i], strlen(openings[i])))
			return true;
	return false;
}

static const struct foreign_form forms[] = {
	{ "trace-cmd's trace.dat", "make text of it with: trace-cmd report -i FILE",
	  MAGIC("\x17\x08\x44tracing") },
	{ "a perf.data file", FOR_PERF, MAGIC("PERFILE2") },
	{ "a perf.data file", FOR_PERF, MAGIC("2ELIFREP") },
	{ "a perf.data file", FOR_PERF, MAGIC("PERFFILE") },
	{ "a CTF stream", FOR_CTF, MAGIC("\xc1\x1f\xfc\xc1") },
	{ "a CTF stream", FOR_CTF, MAGIC("\xc1\xfc\x1f\xc1") },
	{ "CTF metadata", FOR_CTF, MAGIC("\x57\x1d\xd1\x75") },
	{ "CTF metadata", FOR_CTF, MAGIC("\x75\xd1\x1d\x57") },
	{ "CTF metadata", FOR_CTF, MAGIC("/* CTF 1") },
	{ "a Perfetto trace", FOR_PERFETTO, MAGIC("\n"), .confirm = is_row_of_packets },
	{ "Chrome's trace JSON", OPEN_IN("Perfetto"), MAGIC("{\"traceEvents\"") },
	{ "a SystemView recording", OPEN_IN("SEGGER SystemView"), MAGIC(";\n; Version ") },
	{ "a SystemView recording", OPEN_IN("SEGGER SystemView"), MAGIC(";\r\n; Version ") },
	{ "a SystemView recording", OPEN_IN("SEGGER SystemView"), MAGIC(SYSTEMVIEW_SYNC "\n"),
	  .confirm = has_systemview_init },
	{ "a ThreadX event trace", OPEN_IN("TraceX"), MAGIC("BTXT") },
	{ "a ThreadX event trace", OPEN_IN("TraceX"), MAGIC("TXTB") },
	{ "a Percepio stream", OPEN_IN("Tracealyzer"), MAGIC("\0FSP") },
	{ "a Percepio stream", OPEN_IN("Tracealyzer"), MAGIC("PSF\0") },
	{ "a Percepio snapshot", OPEN_IN("Tracealyzer"), MAGIC("\1\2\3\4qrst\xf1\xf2\xf3\xf4") },
	{ "a Percepio snapshot", OPEN_IN("Tracealyzer"), MAGIC("\0\1\2\3pqrs\xf0\xf1\xf2\xf3") },
	{ "a flattened kdump", "rebuild it with `makedumpfile -R CORE <FILE`; " FOR_KDUMP,
	  MAGIC("makedumpfile"), .scatters = true },
	{ "a compressed kdump", FOR_KDUMP, MAGIC("KDUMP   "), .scatters = true },
	{ "a recording in base64", FOR_BASE64, MAGIC("iVRCUkVD") },
	{ "gzip data in base64", FOR_BASE64, MAGIC("H4sI") },
	{ "the compressed output of `atrace -z`", FOR_ATRACE, MAGIC(""),
	  .confirm = has_deflated_trace },
	{ "a binary XRay log",
	  "make YAML of it with: llvm-xray convert --symbolize --instr_map=PROGRAM "
	  "--output-format=yaml --output=trace.yaml FILE",
	  MAGIC("?\0?\0"), .confirm = is_xray_header },
};

static bool begins_as(const struct foreign_form *form, const uint8_t *bytes, size_t size)
{
	if (size < form->offset + form->magic_size)
		return false;
	for (size_t i = 0; i < form->magic_size; i++)
		if (form->magic[i] != ANY_BYTE &&
		    bytes[form->offset + i] != (uint8_t)form->magic[i])
			return false;
	return !form->confirm || form->confirm(bytes, size);
}

const struct foreign_form *foreign_form_of(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (begins_as(&forms[i], bytes, size))
			return &forms[i];
	return NULL;
}

const struct foreign_form *foreign_archive_of(const uint8_t *bytes, size_t size)
{
	static const struct foreign_form tar = {
		"a tar archive", "unpack it with `tar -xf FILE`, and give the trace in it",
		MAGIC("ustar"), .offset = TAR_MAGIC_OFFSET
	};

	return begins_as(&tar, bytes, size) ? &tar : NULL;
}

const struct foreign_form *foreign_form_of_folder(const char *path)
{
	static const struct foreign_form ctf = { .name = "a CTF trace", .advice = FOR_CTF };
	char metadata[PATH_MAX];

	snprintf(metadata, sizeof(metadata), "%s/metadata", path);
	return path_info(metadata).kind == FILE_PLAIN ? &ctf : NULL;
}

int foreign_refuse(const struct foreign_form *form, const char *path, struct tb_error *error)
{
	const char *file = strcmp(path, "-") ? strstr(form->advice, "FILE") : NULL;
	size_t before = file ? (size_t)(file - form->advice) : strlen(form->advice);

	return error_set(error, TB_E_UNSUPPORTED, "%s: is %s, which tbuf does not read; %.*s%s%s",
			 path, form->name, (int)before, form->advice, file ? path : "",
			 file ? file + strlen("FILE") : "");
}
