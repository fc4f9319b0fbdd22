/* The files of a CTF 1.8 trace: a stream of packets for each CPU, and their metadata. */
#ifndef READER_EXPORT_CTF_STREAMS_H
#define READER_EXPORT_CTF_STREAMS_H

#include "reader/base/array.h"
#include "reader/os/folder.h"

#define CTF_FIELDS_BYTES 1024 /* the most that a class's `fields` may have */

/* Events of one name and layout. */
struct ctf_class {
	const char *prefix;
	const char *name;
	const char *fields; /* in TSDL, of strings, doubles, and integers such as int32_t */
};

struct ctf_header {
	struct ctf_class class; /* its strings last */
	uint64_t time_ns;
	uint32_t cpu; /* or TB_ALL_CPUS */
	uint32_t tid;
	bool inferred;
};

struct ctf_stream;

/* Starts zeroed, but for the folder. Every failure becomes the folder's. */
struct ctf_streams {
	struct folder *folder;
	ARRAY(struct ctf_stream *) streams;
	ARRAY(struct ctf_class) classes;
};

extern const struct folder_kind ctf_folder;

/*
 * Begins an event, whose fields are then added in order. `text_bytes` counts its texts, of which
 * two may be long, and any numbers beyond the first few.
 */
struct ctf_stream *ctf_event(struct ctf_streams *streams, const struct ctf_header *header,
			     size_t text_bytes);

/*
 * Likewise, for the event that marks a gap. `count`, if known, is reported as discarded from then
 * until the stream's next event.
 */
struct ctf_stream *ctf_loss(struct ctf_streams *streams, const struct ctf_header *header,
			    size_t text_bytes, uint64_t count);

void ctf_number(struct ctf_stream *stream, uint64_t value, size_t size);

/* Raw text, escaped as for a terminal, which also makes it valid UTF-8. */
void ctf_text(struct ctf_stream *stream, const char *text);

/* Where the next field will lie in the stream's file. */
uint64_t ctf_place(const struct ctf_stream *stream);

/* Changes a byte that was added to that CPU's stream. */
void ctf_amend(struct ctf_streams *streams, uint32_t cpu, uint64_t place, char byte);

/* Gives the event whose fields begin at `place` another class, which has the same fields. */
void ctf_change_class(struct ctf_streams *streams, uint32_t cpu, uint64_t place,
		      const struct ctf_class *class);

/* Writes the last packets and the metadata. */
void ctf_finish(struct ctf_streams *streams, uint64_t last_ns);

void ctf_free(struct ctf_streams *streams);

#endif
