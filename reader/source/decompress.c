/* Recognising compressed data, and driving zlib and zstd. */
#include "reader/source/decompress.h"

#include <limits.h>
#include <stdlib.h>

#include "reader/base/array.h"

#ifdef HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WRAPPER 16 /* added to the window's bits */

struct gzip {
	struct decompressor base;
	z_stream stream;
};

static const char *gzip_step(struct decompressor *base, struct decompress_io *flow)
{
	z_stream *stream = &((struct gzip *)base)->stream;
	int result;

	/* Another member may follow, or the zeros with which a block device pads the last. */
	while (base->whole && flow->in_size && !*flow->in) {
		flow->in++;
		flow->in_size--;
	}
	if (base->whole && !flow->in_size)
		return NULL;
	if (base->whole)
		inflateReset(stream);

	stream->next_in = flow->in;
	stream->avail_in = (uInt)flow->in_size;
	stream->next_out = flow->out;
	stream->avail_out = flow->out_size < UINT_MAX ? (uInt)flow->out_size : UINT_MAX;
	result = inflate(stream, Z_NO_FLUSH);
	flow->in = stream->next_in;
	flow->in_size = stream->avail_in;
	flow->out_size -= (size_t)(stream->next_out - flow->out);
	flow->out = stream->next_out;

	base->whole = result == Z_STREAM_END;
	base->out_of_memory = result == Z_MEM_ERROR;
	if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
		return NULL;
	return stream->msg ? stream->msg : zError(result);
}

static void gzip_close(struct decompressor *base)
{
	inflateEnd(&((struct gzip *)base)->stream);
	free(base);
}

static struct decompressor *gzip_open(const uint8_t *bytes, size_t size)
{
	struct gzip *gzip = calloc(1, sizeof(*gzip));

	(void)bytes;
	(void)size;
	if (!gzip || inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
		free(gzip);
		return NULL;
	}

	gzip->base.step = gzip_step;
	gzip->base.close = gzip_close;
	return &gzip->base;
}
#else
#define gzip_open NULL
#endif

#ifdef HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

struct zstd {
	struct decompressor base;
	ZSTD_DStream *stream;
};

static const char *zstd_step(struct decompressor *base, struct decompress_io *flow)
{
	ZSTD_inBuffer in = { flow->in, flow->in_size, 0 };
	ZSTD_outBuffer out = { flow->out, flow->out_size, 0 };
	size_t result;

	if (base->whole && !flow->in_size)
		return NULL;

	result = ZSTD_decompressStream(((struct zstd *)base)->stream, &out, &in);
	flow->in += in.pos;
	flow->in_size -= in.pos;
	flow->out += out.pos;
	flow->out_size -= out.pos;
	base->whole = !result;
	base->out_of_memory = ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return "its window is over 128 MiB; if it is sound, `zstd -dc --long=31` reads it";
	return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static void zstd_close(struct decompressor *base)
{
	ZSTD_freeDStream(((struct zstd *)base)->stream);
	free(base);
}

static struct decompressor *zstd_open(const uint8_t *bytes, size_t size)
{
	unsigned long long declared = ZSTD_getFrameContentSize(bytes, size);
	struct zstd *zstd = calloc(1, sizeof(*zstd));

	if (!zstd)
		return NULL;
	zstd->stream = ZSTD_createDStream();
	if (!zstd->stream) {
		free(zstd);
		return NULL;
	}

	if (declared != ZSTD_CONTENTSIZE_UNKNOWN && declared != ZSTD_CONTENTSIZE_ERROR)
		zstd->base.declared_size = declared;
	zstd->base.step = zstd_step;
	zstd->base.close = zstd_close;
	return &zstd->base;
}
#else
#define zstd_open NULL
#endif

#define MAGIC(text) text, sizeof(text) - 1
#define ANY_BYTE '?'

static const struct compression {
	const char *name;
	const char *magic;
	size_t magic_size;
	const char *command; /* that unpacks it */
	struct decompressor *(*open)(const uint8_t *bytes, size_t size);
	const char *package; /* NULL: no build reads it */
} compressions[] = {
	{ "gzip", MAGIC("\x1f\x8b\x08"), "gzip -dc", gzip_open, "zlib1g-dev" },
	{ "zstd", MAGIC("\x28\xb5\x2f\xfd"), "zstd -dc", zstd_open, "libzstd-dev" },
	/* By pzstd. */
	{ "zstd", MAGIC("\x50\x2a\x4d\x18\x04\0\0\0"), "zstd -dc", zstd_open, "libzstd-dev" },
	{ "xz", MAGIC("\xfd\x37zXZ\0"), "xz -dc", NULL, NULL },
	{ "bzip2", MAGIC("BZh?1AY&SY"), "bzip2 -dc", NULL, NULL },
	{ "lz4", MAGIC("\x04\x22\x4d\x18"), "lz4 -dc", NULL, NULL },
	{ "zip", MAGIC("PK\x03\x04?\0"), "funzip", NULL, NULL },
};

static bool has_magic(const struct compression *kind, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < kind->magic_size; i++)
		if (i == size ||
		    (kind->magic[i] != ANY_BYTE && bytes[i] != (uint8_t)kind->magic[i]))
			return false;
	return true;
}

static int refuse(const char *path, const struct compression *kind, struct tb_error *error)
{
	if (kind->package)
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: this build cannot read %s data; pipe it through `%s`, or "
				 "install %s and build again",
				 path, kind->name, kind->command, kind->package);
	return error_set(error, TB_E_UNSUPPORTED, "%s: this is %s data; pipe it through `%s`", path,
			 kind->name, kind->command);
}

int decompressor_open(const char *path, const uint8_t *bytes, size_t size,
		      struct decompressor **decompressor, struct tb_error *error)
{
	*decompressor = NULL;
	for (size_t i = 0; i < COUNT_OF(compressions); i++) {
		const struct compression *kind = &compressions[i];

		if (!has_magic(kind, bytes, size))
			continue;
		if (!kind->open)
			return refuse(path, kind, error);

		*decompressor = kind->open(bytes, size);
		if (!*decompressor)
			return error_memory(error);
		(*decompressor)->name = kind->name;
		break;
	}
	return TB_OK;
}
