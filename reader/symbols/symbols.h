/*
 * Names for the addresses in a trace, from the ELF files that it names and those given with --elf.
 *
 * Answers are cached, are never NULL, and last until the trace is closed. Trouble with a file
 * becomes a warning of the trace.
 */
#ifndef READER_SYMBOLS_SYMBOLS_H
#define READER_SYMBOLS_SYMBOLS_H

#include "reader/base/text.h"
#include "reader/event/meta.h"

struct symbol {
	const char *function; /* demangled; NULL if unknown */
	const char *source;   /* NULL if unknown */
	const char *location; /* "file.c:12", without the folder; NULL if unknown */
	const char *image;    /* the path of the ELF file; NULL if unknown */
	const char *build_id; /* of that file, in hex; NULL or empty if unknown */
	uint32_t line;	      /* 0 if unknown */
	uint32_t image_index; /* counts files from 1, wherever they were loaded; 0 with no image */
	uint64_t address;     /* in that file; with no image, as it was traced */
	uint64_t offset;      /* from the start of the function */
};

/* Opens the files of --elf, so that a bad one is an error. Without it they become warnings. */
int symbols_open(struct meta *meta, struct tb_error *error);

/* For the address of an instruction, such as either end of a branch. */
const struct symbol *symbol_at(struct meta *meta, uint64_t address);

/* Likewise, in a branch's binary. A file with another build id gives the address no name. */
struct symbol symbol_in_binary(struct meta *meta, uint64_t address, uint32_t binary);

/* For an entry's IP, which is a return address: the function and line are those of the call. */
const struct symbol *symbol_of_ip(struct meta *meta, uint64_t ip);

/* For the function of a function event, with the line that declares it. Its given name wins. */
const struct symbol *symbol_of_function(struct meta *meta, uint64_t function);

/* The variable of an --elf that an object lies in, as in "forks+0x18". NULL if none. */
const char *symbols_variable_name(struct meta *meta, uint64_t object);

/* The name that the trace gives an object, or else its variable's. */
const char *symbols_object_name(struct meta *meta, uint64_t object);

/* Adds "name+0x1c", or with no name "libx.so+0x11c0", or else any build id and the address. */
void text_symbol(struct text *text, const struct symbol *symbol);

/* Adds "file.c:12", without the folder, or nothing if the source is unknown. */
void text_source_line(struct text *text, const struct symbol *symbol);

/* As meta_string(), and also for the formats of TB_LOG_IN_ELF. */
const struct meta_string *symbols_string(struct meta *meta, uint32_t id);

#endif
