/* Drawing a raster: in characters, for the terminal and the browser, and as SVG. */
#ifndef READER_VIEW_TIMELINE_DRAW_H
#define READER_VIEW_TIMELINE_DRAW_H

#include "reader/os/writer.h"
#include "reader/view/timeline/raster.h"

#define LANE_LABEL_WIDTH 18u /* characters, with the space after it */
#define SVG_COLUMNS 960u

/* Each has a character of its own, so that colour is never needed. */
enum look {
	LOOK_RUNNING,
	LOOK_BRIEF,
	LOOK_READY,
	LOOK_WAITING,
	LOOK_BLOCKED,
	LOOK_IRQ,
	LOOK_IDLE,
	LOOK_GAP,
	LOOK_UNKNOWN,
	LOOK_LEVEL,
	LOOKS,
};

struct look_style {
	const char *meaning;
	const char *ascii;
	const char *unicode;
	int colour; /* one of the eight ANSI colours, or 0 for the default */
};

extern const struct look_style look_styles[LOOKS];

struct glyph {
	enum look look;
	int colour;
	char text[4]; /* one character: the look's, a level's, or a letter of a label */
	bool reverse; /* for a letter on a run, so that the bar stays whole */
};

/* Fills in a glyph for each column. */
void lane_glyphs(const struct raster *raster, const struct raster_lane *lane, bool unicode,
		 struct glyph *glyphs);

/* The ANSI colour of a thread's name and of its runs on a CPU; 0 for any other lane. */
int lane_colour(const struct raster_lane *lane);

/* Fills in a character for each column, and a terminator. */
void axis_line(const struct raster *raster, char *line);

/* Escaped, and cut in the middle to fit `width` columns, so that an id at its end stays. */
void lane_label(const struct raster_lane *lane, size_t width, bool unicode, char *label,
		size_t size);

/* Whether the locale's characters are UTF-8. */
bool locale_is_unicode(void);

void timeline_write_text(const struct raster *raster, struct writer *out);

/* The raster has SVG_COLUMNS. `title` is raw. */
void timeline_write_svg(const struct raster *raster, const char *title, struct writer *out);

#endif
