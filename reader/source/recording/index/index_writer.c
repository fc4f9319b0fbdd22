/*
 * Each segment adds a piece to the directory, which points to the piece before. Now and then that
 * piece is a page, which repeats the segments since the last page and points to that. So a reader
 * follows few links, however long the recording.
 */
#include "reader/source/recording/index/index_writer.h"

#include <stdlib.h>

#define PAGE_SEGMENTS 64u

static bool put_string(struct index_writer *writer, uint32_t kind, struct byte_source bytes)
{
	while (bytes.at < bytes.end) {
		size_t left = (size_t)(bytes.end - bytes.at);
		size_t size = left < PIECE_MAX_BYTES ? left : PIECE_MAX_BYTES;
		struct index_piece *piece = array_push(&writer->page.pieces);

		if (!piece || !recorder_add_piece(writer->recorder, bytes.at, size, &piece->place))
			return false;
		piece->kind = kind;
		bytes.at += size;
	}
	return true;
}

/* False if it would be too long. */
static bool encode(struct index_writer *writer, bool whole_page, struct carrier *carrier)
{
	carrier->out.bytes.count = 0;
	carry_directory(carrier, &writer->page, whole_page ? 0 : writer->page.segments.count - 1,
			whole_page ? &writer->last_page : &writer->newest);
	return !carry_failed(carrier) && carrier->out.bytes.count <= PIECE_MAX_BYTES;
}

static bool put_directory(struct index_writer *writer)
{
	bool ends_page = writer->page.segments.count == PAGE_SEGMENTS;
	struct carrier carrier = { 0 };
	bool written = ((ends_page && encode(writer, true, &carrier)) ||
			encode(writer, false, &carrier)) &&
		       recorder_add_piece(writer->recorder, carrier.out.bytes.items,
					  carrier.out.bytes.count, &writer->newest) &&
		       recorder_link_index(writer->recorder, writer->newest);

	free(carrier.out.bytes.items);
	if (ends_page) {
		writer->last_page = writer->newest;
		directory_free(&writer->page);
	}
	return written;
}

bool index_writer_add(struct index_writer *writer, struct byte_source parcel)
{
	struct index_segment segment = { .first_piece = (uint32_t)writer->page.pieces.count };
	struct carrier carrier = { .loading = true, .in = parcel };
	struct index_segment *added;

	carry_segment(&carrier, &segment);
	while (carrier.in.at < carrier.in.end && !carry_failed(&carrier)) {
		uint32_t kind = (uint32_t)(bytes_get_number(&carrier.in) % PIECE_KINDS);
		uint64_t size = bytes_get_number(&carrier.in);

		carry_require(&carrier,
			      put_string(writer, kind, bytes_get_part(&carrier.in, size)));
	}

	segment.piece_count = (uint32_t)writer->page.pieces.count - segment.first_piece;
	added = carry_failed(&carrier) ? NULL : array_push(&writer->page.segments);
	if (added)
		*added = segment;
	if (added && put_directory(writer))
		return true;

	recorder_link_index(writer->recorder, writer->newest);
	return false;
}

void index_writer_free(struct index_writer *writer)
{
	directory_free(&writer->page);
}
