/*
 * Stretches, gathered by their key, at a chosen coarseness. Time is cut into cells of 2^shift ns. A
 * stretch that is shorter than a cell only adds its time to the cells that it touches, and a longer
 * one is kept as it is. So a track's size is bounded by its count of cells, and fine tracks can be
 * made coarser with the very result that their stretches would have given.
 */
#ifndef READER_ANALYSIS_TIMELINE_TRACKS_H
#define READER_ANALYSIS_TIMELINE_TRACKS_H

#include "reader/analysis/timeline/stretches.h"
#include "reader/base/array.h"
#include "reader/base/map.h"

/* In place of a shift: every stretch is kept as it is. */
#define EXACT 0u
#define MOST_SHIFT 62u

struct track_cell {
	uint64_t index;	    /* its time, shifted */
	uint64_t filled_ns; /* a stretch of no length counts as one */
	double least;	    /* of a level */
	double most;
};

static inline void track_cell_add(struct track_cell *sum, const struct track_cell *cell)
{
	sum->filled_ns += cell->filled_ns;
	sum->least = cell->least < sum->least ? cell->least : sum->least;
	sum->most = cell->most > sum->most ? cell->most : sum->most;
}

struct track {
	struct track_key key;
	ARRAY(struct stretch) stretches;
	ARRAY(struct track_cell) cells; /* in the order of time */
};

/* Gets stretches and cells, all of the one coarseness. */
struct track_sink {
	unsigned int shift;
	void *user;
	void (*stretch)(void *user, const struct stretch *stretch);
	/* At least one, in the order of time. */
	void (*cells)(void *user, const struct track_key *key, const struct track_cell *cells,
		      size_t count);
};

/* Gives `sink` a stretch, made as coarse as it asks. */
void coarsen_stretch(const struct track_sink *sink, const struct stretch *stretch);

/* Starts zeroed. */
struct track_set {
	ARRAY(struct track *) list;
	struct map by_key;
};

/* These suit a sink. */
void track_set_add_stretch(void *set, const struct stretch *stretch);
void track_set_add_cells(void *set, const struct track_key *key, const struct track_cell *cells,
			 size_t count);

/* Puts the tracks and their stretches in an order that does not depend on how they came. */
void track_set_sort(struct track_set *set);

void track_set_free(struct track_set *set);

#endif
