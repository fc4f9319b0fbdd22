/* Compressing a block's body. */
#ifndef READER_SOURCE_RECORDING_PACK_H
#define READER_SOURCE_RECORDING_PACK_H

#include "reader/base/error.h"
#include "reader/source/recording/block.h"

struct packer;

/* TB_E_UNSUPPORTED in a build without zstd. Messages begin with `path`. */
int packer_new(const char *path, struct packer **packer, struct tb_error *error);
void packer_free(struct packer *packer);

/* Packs the body in place and says so in the head, unless that would not make it smaller. */
void pack_body(struct packer *packer, struct block_head *head, uint64_t *body);

/* Unpacks in place; `body` has room for body_words(). False if it is not what the head says. */
bool unpack_body(struct packer *packer, const struct block_head *head, uint64_t *body);

#endif
