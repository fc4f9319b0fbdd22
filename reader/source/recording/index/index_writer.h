/* Adding an index to a recording as it is written. */
#ifndef READER_SOURCE_RECORDING_INDEX_INDEX_WRITER_H
#define READER_SOURCE_RECORDING_INDEX_INDEX_WRITER_H

#include "reader/source/recording/index/directory.h"
#include "reader/source/recording/recorder.h"

/* No more than this many bytes of the directory go with a segment, unless it has many pieces. */
#define DIRECTORY_BYTES_EACH 1024u

/* Starts zeroed, apart from `recorder`. */
struct index_writer {
	struct recorder *recorder;
	struct index_directory page; /* the segments since the last whole page */
	struct piece_place newest;   /* of the directory */
	struct piece_place last_page;
};

/*
 * Writes one segment from its parcel: the segment's own figures, and then for each string its kind,
 * its size and its bytes. False if the parcel makes no sense, or on the recorder's failure.
 */
bool index_writer_add(struct index_writer *writer, struct byte_source parcel);

void index_writer_free(struct index_writer *writer);

#endif
