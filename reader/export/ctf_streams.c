/* Packets and metadata. All is little-endian, and aligned to a byte. */
#include "reader/export/ctf_streams.h"

#include <errno.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/base/text.h"
#include "reader/table/escape.h"
#include "reader/view/describe.h"

#define CTF_MAGIC 0xc1fc1fc1u
#define PACKET_BYTES (1u << 17)
#define PACKET_HEAD_BYTES (3 * sizeof(uint32_t) + 5 * sizeof(uint64_t))
#define EVENT_HEAD_BYTES (sizeof(uint16_t) + sizeof(uint64_t) + sizeof(int32_t) + sizeof(uint8_t))
#define EVENT_FIXED_BYTES 64u /* a header, numbers and terminators */
#define CLASS_TEXT_BYTES (CTF_FIELDS_BYTES + 256)

#define METADATA_FILE "metadata"
#define CPU_FILE_PREFIX "tbuf_cpu"
#define ALL_CPUS_FILE "tbuf_all"

TB_STATIC_ASSERT_(PACKET_HEAD_BYTES + EVENT_FIXED_BYTES +
			  (size_t)2 * ENTRY_TEXT_BYTES * ESCAPE_GROWTH <=
		  PACKET_BYTES);

/*
 * Trace Compass takes a trace for a kernel's by its domain, and chooses the names of the events
 * that it looks for by the tracer's name and version.
 */
static const char metadata_head[] =
	"/* CTF 1.8 */\n\n"
	"typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
	"typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
	"typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
	"typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
	"typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; base = 16; } := hex64_t;\n"
	"typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := double;\n\n"
	"trace {\n"
	"\tmajor = 1;\n"
	"\tminor = 8;\n"
	"\tbyte_order = le;\n"
	"\tpacket.header := struct { uint32_t magic; uint32_t stream_id; };\n"
	"};\n\n"
	"env {\n"
	"\tdomain = \"kernel\";\n"
	"\ttracer_name = \"lttng-modules\";\n"
	"\ttracer_major = 2;\n"
	"\ttracer_minor = 12;\n"
	"\ttracer_patchlevel = 0;\n"
	"\texported_by = \"tbuf " TB_VERSION "\";\n"
	"};\n\n"
	"clock {\n"
	"\tname = \"monotonic\";\n"
	"\tfreq = 1000000000;\n"
	"\toffset = 0;\n"
	"};\n\n"
	"typealias integer {\n"
	"\tsize = 64; align = 8; signed = false; map = clock.monotonic.value;\n"
	"} := uint64_clock_t;\n\n"
	"stream {\n"
	"\tid = 0;\n"
	"\tpacket.context := struct {\n"
	"\t\tuint64_clock_t timestamp_begin;\n"
	"\t\tuint64_clock_t timestamp_end;\n"
	"\t\tuint64_t content_size;\n"
	"\t\tuint64_t packet_size;\n"
	"\t\tuint64_t events_discarded;\n"
	"\t\tuint32_t cpu_id;\n"
	"\t};\n"
	"\tevent.header := struct { uint16_t id; uint64_clock_t timestamp; };\n"
	"\tevent.context := struct { int32_t _tid; uint8_t _inferred; };\n"
	"};\n";

struct ctf_stream {
	struct folder_file *file;
	uint32_t cpu;
	bool in_gap; /* the packet reports a loss, and ends with it */
	uint64_t begin_ns;
	uint64_t end_ns;
	uint64_t discarded; /* since the stream began */
	uint64_t written;   /* bytes, before this packet */
	char *at;
	char packet[PACKET_BYTES];
};

static bool owns(const char *name)
{
	const size_t prefix = strlen(CPU_FILE_PREFIX);

	if (!strncmp(name, CPU_FILE_PREFIX, prefix))
		return name[prefix] && !name[prefix + strspn(name + prefix, "0123456789")];
	return !strcmp(name, METADATA_FILE) || !strcmp(name, ALL_CPUS_FILE);
}

const struct folder_kind ctf_folder = { ALL_CPUS_FILE, owns };

/* Fields */

void ctf_number(struct ctf_stream *stream, uint64_t value, size_t size)
{
	char *at = stream->at;

	for (size_t i = 0; i < size; i++)
		at[i] = (char)(value >> 8 * i);
	stream->at = at + size;
}

void ctf_text(struct ctf_stream *stream, const char *text)
{
	stream->at =
		put_escaped(stream->at, text, strnlen(text, ENTRY_TEXT_BYTES), ESCAPE_TERMINAL);
	*stream->at++ = '\0';
}

uint64_t ctf_place(const struct ctf_stream *stream)
{
	return stream->written + (uint64_t)(stream->at - stream->packet);
}

void ctf_amend(struct ctf_streams *streams, uint32_t cpu, uint64_t place, char byte)
{
	struct ctf_stream *stream;

	if (streams->folder->failure)
		return;
	stream = streams->streams.items[(size_t)cpu + 1];
	if (place >= stream->written)
		stream->packet[place - stream->written] = byte;
	else
		folder_write(streams->folder, stream->file, &byte, 1, place);
}

/* Packets */

static void write_packet(struct ctf_streams *streams, struct ctf_stream *stream)
{
	size_t size = (size_t)(stream->at - stream->packet);

	stream->at = stream->packet;
	ctf_number(stream, CTF_MAGIC, sizeof(uint32_t));
	ctf_number(stream, 0, sizeof(uint32_t));
	ctf_number(stream, stream->begin_ns, sizeof(uint64_t));
	ctf_number(stream, stream->end_ns, sizeof(uint64_t));
	ctf_number(stream, (uint64_t)size * 8, sizeof(uint64_t));
	ctf_number(stream, (uint64_t)size * 8, sizeof(uint64_t));
	ctf_number(stream, stream->discarded, sizeof(uint64_t));
	ctf_number(stream, stream->cpu, sizeof(uint32_t));
	folder_write(streams->folder, stream->file, stream->packet, size, stream->written);

	stream->written += size;
	stream->begin_ns = stream->end_ns;
	stream->in_gap = false;
}

static struct ctf_stream *new_stream(struct ctf_streams *streams, uint32_t cpu, uint64_t time_ns)
{
	struct ctf_stream *stream = must(calloc(1, sizeof(*stream)));
	char buffer[sizeof(CPU_FILE_PREFIX "4294967295")];
	struct text name = text_in(buffer, sizeof(buffer));

	text_printf(&name, CPU_FILE_PREFIX "%u", cpu);
	stream->file = folder_add(streams->folder,
				  cpu == TB_ALL_CPUS ? ALL_CPUS_FILE : text_string(&name));
	stream->cpu = cpu == TB_ALL_CPUS ? 0 : cpu;
	stream->begin_ns = stream->end_ns = time_ns;
	stream->at = stream->packet + PACKET_HEAD_BYTES;
	return stream;
}

/* Moves the stream on to `time_ns`, which ends a gap. A stream never goes back in time. */
static struct ctf_stream *stream_at(struct ctf_streams *streams, uint32_t cpu, uint64_t time_ns)
{
	size_t index = cpu == TB_ALL_CPUS ? 0 : (size_t)cpu + 1;
	struct ctf_stream **place = must(array_at(&streams->streams, index));

	if (!*place)
		*place = new_stream(streams, cpu, time_ns);

	if (time_ns > (*place)->end_ns)
		(*place)->end_ns = time_ns;
	if ((*place)->in_gap)
		write_packet(streams, *place);
	return *place;
}

/* Events */

static size_t class_id(struct ctf_streams *streams, const struct ctf_class *class)
{

	/* Nearly always the address is enough. */
	for (size_t id = 0; id < streams->classes.count; id++)
		if (streams->classes.items[id].name == class->name &&
		    streams->classes.items[id].fields == class->fields)
			return id;
	for (size_t id = 0; id < streams->classes.count; id++)
		if (!strcmp(streams->classes.items[id].name, class->name) &&
		    !strcmp(streams->classes.items[id].fields, class->fields))
			return id;

	/* An event's header has 16 bits for its class. */
	if (streams->classes.count > UINT16_MAX) {
		streams->folder->failure = EOVERFLOW;
		return 0;
	}
	*must(array_push(&streams->classes)) = *class;
	return streams->classes.count - 1;
}

struct ctf_stream *ctf_event(struct ctf_streams *streams, const struct ctf_header *header,
			     size_t text_bytes)
{
	struct ctf_stream *stream = stream_at(streams, header->cpu, header->time_ns);

	if ((size_t)(stream->packet + PACKET_BYTES - stream->at) <
	    EVENT_FIXED_BYTES + text_bytes * ESCAPE_GROWTH)
		write_packet(streams, stream);

	ctf_number(stream, class_id(streams, &header->class), sizeof(uint16_t));
	ctf_number(stream, stream->end_ns, sizeof(uint64_t));
	ctf_number(stream, header->tid, sizeof(int32_t));
	ctf_number(stream, header->inferred, sizeof(uint8_t));
	return stream;
}

void ctf_change_class(struct ctf_streams *streams, uint32_t cpu, uint64_t place,
		      const struct ctf_class *class)
{
	size_t id = class_id(streams, class);

	for (size_t i = 0; i < sizeof(uint16_t); i++)
		ctf_amend(streams, cpu, place - EVENT_HEAD_BYTES + i, (char)(id >> 8 * i));
}

/*
 * Readers put a loss between the ends of two packets, and take its size from the difference of
 * their counts. So a packet ends here, even an empty first one, and the next ends with the gap.
 */
struct ctf_stream *ctf_loss(struct ctf_streams *streams, const struct ctf_header *header,
			    size_t text_bytes, uint64_t count)
{
	struct ctf_stream *stream = stream_at(streams, header->cpu, header->time_ns);

	if (count == TB_UNKNOWN)
		return ctf_event(streams, header, text_bytes);

	write_packet(streams, stream);
	ctf_event(streams, header, text_bytes);
	stream->discarded += count;
	stream->in_gap = true;
	return stream;
}

/* The whole */

static void write_metadata(struct ctf_streams *streams)
{
	struct folder_file *file = folder_add(streams->folder, METADATA_FILE);
	char buffer[CLASS_TEXT_BYTES];
	uint64_t written = strlen(metadata_head);

	folder_write(streams->folder, file, metadata_head, strlen(metadata_head), 0);
	for (size_t id = 0; id < streams->classes.count; id++) {
		const struct ctf_class *class = &streams->classes.items[id];
		struct text text = text_in(buffer, sizeof(buffer));

		text_printf(&text,
			    "\nevent {\n\tname = \"%s%s\";\n\tid = %zu;\n\tstream_id = 0;\n"
			    "\tfields := struct { %s };\n};\n",
			    class->prefix, class->name, id, class->fields);
		folder_write(streams->folder, file, buffer, strlen(text_string(&text)), written);
		written += strlen(buffer);
	}
}

void ctf_finish(struct ctf_streams *streams, uint64_t last_ns)
{
	/* That file is always there: it marks the folder as ours. */
	stream_at(streams, TB_ALL_CPUS, last_ns);

	for (size_t i = 0; i < streams->streams.count; i++) {
		struct ctf_stream *stream = streams->streams.items[i];

		if (stream && stream->in_gap && last_ns > stream->end_ns)
			stream->end_ns = last_ns;
		if (stream)
			write_packet(streams, stream);
	}
	write_metadata(streams);
}

void ctf_free(struct ctf_streams *streams)
{
	for (size_t i = 0; i < streams->streams.count; i++)
		free(streams->streams.items[i]);
	free(streams->streams.items);
	free(streams->classes.items);
}
