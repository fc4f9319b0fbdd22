/* Linked in place of directory.o, this makes a tbuf of another release, whose index differs. */
#define INDEX_VERSION 0u
#include "reader/source/recording/index/directory.c" /* NOLINT(bugprone-suspicious-include) */
