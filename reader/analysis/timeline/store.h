/* A trace's stretches, kept so that any window of it can be drawn at any scale. */
#ifndef READER_ANALYSIS_TIMELINE_STORE_H
#define READER_ANALYSIS_TIMELINE_STORE_H

#include "reader/analysis/selection.h"
#include "reader/analysis/timeline/summary.h"

/* A window with more stretches than this is drawn from cells: from half of MOST_CELLS up. */
#define MOST_EXACT_STRETCHES 32768u
#define MOST_CELLS 1024u

struct timeline_store;

/*
 * Registers consumers with the trace. What lies outside the times of `kept`, if given, is dropped.
 * Free it whether or not this fails.
 */
int timeline_store_new(struct tb_trace *trace, const struct selection *kept, bool detailed,
		       struct timeline_store **store, struct tb_error *error);
void timeline_store_free(struct timeline_store *store);

enum picture_grain {
	GRAIN_EXACT, /* every stretch */
	GRAIN_FINE,  /* the cells that the entries would give */
	GRAIN_ROUGH, /* or up to eight times as long, where those save reading entries */
};

/*
 * Before processing, for a store that was given a selection and whose whole window is to be drawn.
 * A recording's index may then stand in for entries.
 */
void timeline_store_use_index(struct timeline_store *store, enum picture_grain grain);

/* What, if anything, made it stop the trace. */
int timeline_store_status(const struct timeline_store *store, struct tb_error *error);

/*
 * The shift at which to draw a window that lies within the trace. If that is not EXACT, each end of
 * the window that is not the trace's moves in to the edge of a cell.
 */
unsigned int timeline_store_fit(const struct timeline_store *store, struct time_range *window);

/*
 * Gives `sink` what touches the window, in no order. What is still open lasts to the latest entry.
 */
void timeline_store_visit(const struct timeline_store *store, struct time_range window,
			  const struct track_sink *sink);

#endif
