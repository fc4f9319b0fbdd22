/* A format for `tbuf export`. A new one is a file in export/, and a line in exporter.c. */
#ifndef READER_EXPORT_EXPORTER_H
#define READER_EXPORT_EXPORTER_H

#include "reader/analysis/selection.h"
#include "reader/os/folder.h"
#include "reader/os/writer.h"

struct export_request {
	struct tb_trace *trace;		   /* open, and not yet processed */
	struct writer *out;		   /* NULL for a format that is a folder */
	struct folder *folder;		   /* for such a format */
	const struct selection *selection; /* selects everything, unless the exporter `selects` */
	bool all;			   /* hidden entries too */
};

/* Not applied to the schedule, since a hidden switch, wake-up or interrupt still happened. */
static inline bool export_leaves_out(const struct export_request *request,
				     const struct tb_record *record)
{
	return (record->flags & TB_RECORD_HIDDEN) && !request->all;
}

struct exporter {
	const char *name;
	const char *summary;
	const struct folder_kind *folder; /* NULL for a format that is one file */
	bool binary;			  /* not for a terminal */
	bool selects;  /* it honours --cpu, --thread, --since and --until; else they are refused */
	bool of_calls; /* it holds calls alone, and cannot show where entries were lost */
	/* Registers its consumers, processes the trace, and writes. Returns a status. */
	int (*run)(const struct export_request *request, struct tb_error *error);
};

/* Ended by NULL. */
extern const struct exporter *const exporters[];

#endif
