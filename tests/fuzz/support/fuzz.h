/* What the fuzzers share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/array.h"
#include "reader/base/error.h"

/* What each fuzzer defines, and libFuzzer's own mutator. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Ends the run as a crash does, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Copies of just that size, so that ASan sees a step past the end. Free them. */
uint8_t *fuzz_copy(const void *bytes, size_t size);
char *fuzz_string(const void *bytes, size_t size);

/* sandbox.c: the only files that the reader can open under a fuzzer. It can reach no host. */

enum fuzz_file {
	FILE_SOURCE,
	FILE_SECOND,
	FUZZ_FILES,
};

/* Puts the bytes in a file in memory, and returns its path. */
const char *fuzz_file(enum fuzz_file file, const void *bytes, size_t size);

/* A path for a command's output, in a folder that goes when the fuzzer ends. */
const char *fuzz_output(const char *name);

/* From now on the reader gets the file `real` when it asks for `alias`. Both must last. */
void fuzz_alias(const char *alias, const char *real);

/* The lowest free descriptor, which a leaked one changes. */
int fuzz_free_descriptor(void);

/* reseal.c */

/* Seals the slots, names and strings of each buffer in the bytes, but those whose seal is 0. */
void fuzz_reseal(uint8_t *bytes, size_t size);

/* model.c */

/* Reads a source through every consumer, and requires what the model promises. */
int fuzz_model(const char *source, const char *const *settings, bool twice);

/* commands.c */

/* Runs the program on these words, which end with NULL, and returns its exit status. */
int fuzz_command(const char *const *words);

/* For choosing a command. That must follow from the input, or a crash could not be repeated. */
uint32_t fuzz_digest(const uint8_t *bytes, size_t size);

void fuzz_save(const char *path, const void *bytes, size_t size);

/*
 * Gives a file of these bytes to fuzz_model(), and now and then to a command; to every command if
 * FUZZ_EVERY_COMMAND is set. With FUZZ_SAVE=PATH it also saves the file, for tbuf itself to read.
 */
void fuzz_source(const void *bytes, size_t size);

/* story.c */

/* The path of a small buffer with every kind of entry, for the fuzzers whose input is no trace. */
const char *fuzz_story(void);

#endif
