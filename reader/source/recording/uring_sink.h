/* Writing a recording's blocks through io_uring, several at a time. */
#ifndef READER_SOURCE_RECORDING_URING_SINK_H
#define READER_SOURCE_RECORDING_URING_SINK_H

#include "reader/source/recording/sink.h"

/*
 * For an empty regular file. The caller keeps `fd`. NULL with errno set if this build, this kernel
 * or its policy has no io_uring.
 */
struct sink *uring_sink_new(int fd);

#endif
