/*
 * A timeline as SVG. A column is one unit wide, and like columns join into one stroke of a path, so
 * the size follows from the lanes and never from the events. Text is monospaced, which lets us know
 * what fits.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/table/escape.h"
#include "reader/view/timeline/captions.h"
#include "reader/view/timeline/draw.h"

#define MARGIN 16
#define CHARACTER 6.7 /* the width of one, at the font's size of 11 */
#define LABEL_CHARACTERS 24u
#define FACTS_WIDTH 64
#define TOP 62
#define PITCH 28
#define BAR 16 /* a lane's height; a multiple of LEVELS */
#define LEVELS 4
#define THIN 3
#define GROUP_GAP 18
#define FOOT 74
#define CHIP 9	/* the side of a thread's swatch */
#define PLOT 22 /* a plot's height */
#define FAINT " fill=\"#66707c\""

/* In the order in which they are drawn. */
enum layer {
	LAYER_IDLE,
	LAYER_WAITING,
	LAYER_BLOCKED,
	LAYER_READY,
	LAYER_RUNNING,
	LAYER_IRQ,
	LAYER_MASKED,
	LAYER_SPAN,
	LAYER_HOLDING,
	LAYER_GAP,
	LAYERS,
};

/* The legend has them in this order. */
static const struct style {
	enum layer layer;
	int swatch; /* its height; 0 if its lanes' names say what it is */
	const char *meaning;
	const char *fill;
} styles[LAYERS] = {
	{ LAYER_RUNNING, BAR, "running", "#1f8a5b" },
	{ LAYER_READY, BAR, "ready", "#f5b83d" },
	{ LAYER_WAITING, BAR, "waiting", "#e3e9f0" },
	{ LAYER_BLOCKED, BAR, "waiting for a lock", "#cf3a3a" },
	{ LAYER_HOLDING, THIN, "holds a lock", "#2457c5" },
	{ LAYER_IRQ, THIN, "interrupt", "#9a4fd0" },
	{ LAYER_MASKED, 0, "masked", "#4a1d70" },
	{ LAYER_SPAN, 0, "span", "#2f8fa8" },
	{ LAYER_IDLE, 1, "idle", "#c5cbd3" },
	{ LAYER_GAP, BAR, "gap", "url(#gap)" },
};

/* The runs in a CPU's lane. The last is for the threads that have no lane. */
static const struct thread_style {
	const char *fill;
	bool dark;
} thread_styles[THREAD_COLOURS + 1] = {
	{ "#0077bb", true },  { "#ee7733", false }, { "#117733", true },  { "#aa4499", true },
	{ "#88ccee", false }, { "#999933", false }, { "#332288", true },  { "#cc6677", false },
	{ "#44aa99", false }, { "#882255", true },  { "#ddcc77", false }, { "#7a4b1e", true },
	{ "#8a929c", false },
};

struct picture {
	const struct raster *raster;
	struct writer *out;
	int left;  /* of the columns */
	int *tops; /* of the lanes */
	int bottom;
};

/* From the top of a lane. */
struct band {
	int top;
	int height;
};

/* Any share above 0 gets at least the lowest level, so that a short run stays visible. */
static int height_of(float share)
{
	int level = (int)(share * LEVELS + 0.5f);

	return share <= 0 ? 0 : BAR / LEVELS * (level < 1 ? 1 : level > LEVELS ? LEVELS : level);
}

/* The colours of a CPU's runs are stacked, and together have the height of all runs. */
static struct band band_of_runs(const struct pixel *pixel, unsigned int colour)
{
	float scale = (float)height_of(pixel->share[ACTIVITY_RUNNING]);
	float below = 0;
	int bottom;
	int top;

	if (pixel->runs[colour] <= 0)
		return (struct band){ 0, 0 };
	for (unsigned int i = 0; i < colour; i++)
		below += pixel->runs[i];
	bottom = (int)(below / pixel->share[ACTIVITY_RUNNING] * scale + 0.5f);
	top = (int)((below + pixel->runs[colour]) / pixel->share[ACTIVITY_RUNNING] * scale + 0.5f);
	return top > bottom ? (struct band){ BAR - top, top - bottom } : (struct band){ 0, 0 };
}

static struct band standing(float share)
{
	return (struct band){ BAR - height_of(share), height_of(share) };
}

/* The layers from LAYERS up are the threads' colours, in a CPU's lane. */
static struct band band_of(const struct raster_lane *lane, size_t column, unsigned int layer)
{
	const struct pixel *pixel = &lane->pixels[column];
	enum lane_kind kind = lane->lane->kind;
	const float *share = pixel->share;
	int running = height_of(share[ACTIVITY_RUNNING]);
	int ready = height_of(share[ACTIVITY_READY]);
	bool waits = share[ACTIVITY_WAITING] > 0;

	switch (layer) {
	case LAYER_IDLE:
		return (struct band){ BAR - 1, share[ACTIVITY_IDLE] > 0 };
	case LAYER_WAITING:
	case LAYER_BLOCKED:
		waits = waits && pixel_awaits_lock(pixel) == (layer == LAYER_BLOCKED);
		return (struct band){ 0, waits ? BAR : 0 };
	case LAYER_READY:
		ready = ready + running > BAR ? BAR - running : ready;
		return (struct band){ BAR - running - ready, ready };
	case LAYER_RUNNING:
		return standing(kind == LANE_THREAD ? share[ACTIVITY_RUNNING] : 0);
	case LAYER_IRQ:
		if (kind == LANE_IRQ)
			return standing(share[ACTIVITY_IRQ]);
		return (struct band){ -THIN - 1, share[ACTIVITY_IRQ] > 0 ? THIN : 0 };
	case LAYER_MASKED:
		return standing(share[ACTIVITY_MASKED]);
	case LAYER_SPAN:
		return standing(share[ACTIVITY_SPAN] + share[ACTIVITY_REQUEST]);
	case LAYER_HOLDING:
		return (struct band){ BAR + 1, share[ACTIVITY_HOLDING] > 0 ? THIN : 0 };
	case LAYER_GAP:
		return (struct band){ 0, share[ACTIVITY_GAP] > 0 ? BAR : 0 };
	default:
		return band_of_runs(pixel, layer - LAYERS);
	}
}

/* From a column's least level to its most. */
static struct band band_of_level(const struct raster_lane *lane, size_t column, unsigned int layer)
{
	const struct pixel *pixel = &lane->pixels[column];
	int top;

	(void)layer;
	if (!pixel->level.known)
		return standing(0);
	top = (int)((1 - raster_height(lane, pixel->level.most)) * (PLOT - 1));
	return (struct band){ BAR - PLOT + top,
			      (int)((1 - raster_height(lane, pixel->level.least)) * (PLOT - 1)) -
				      top + 1 };
}

static void draw_bands(const struct picture *picture, size_t index, unsigned int layer)
{
	const struct raster *raster = picture->raster;
	const struct raster_lane *lane = &raster->lanes[index];
	struct band (*find)(const struct raster_lane *lane, size_t column, unsigned int layer) =
		lane->lane->kind == LANE_PLOT ? band_of_level : band_of;

	for (size_t column = 0, end; column < raster->columns; column = end) {
		struct band band = find(lane, column, layer);

		for (end = column + 1; end < raster->columns; end++) {
			struct band next = find(lane, end, layer);

			if (next.top != band.top || next.height != band.height)
				break;
		}
		if (band.height)
			writer_printf(picture->out, "M%d %dh%zuv%dh-%zuz",
				      picture->left + (int)column, picture->tops[index] + band.top,
				      end - column, band.height, end - column);
	}
}

/* The plots are the one layer of their lanes. */
static void draw_layer(const struct picture *picture, unsigned int layer, bool plots,
		       const char *meaning, const char *fill)
{
	writer_text(picture->out, "<path aria-label=\"");
	write_escaped(picture->out, meaning, ESCAPE_XML);
	writer_printf(picture->out, "\" fill=\"%s\" d=\"", fill);
	for (size_t i = 0; i < picture->raster->lane_count; i++) {
		enum lane_kind kind = picture->raster->lanes[i].lane->kind;

		if (layer < LAYERS ? (kind == LANE_PLOT) == plots : kind == LANE_CPU)
			draw_bands(picture, i, layer);
	}
	writer_text(picture->out, "\"/>\n");
}

static void draw_layers(const struct picture *picture)
{
	for (unsigned int colour = 0; colour <= THREAD_COLOURS; colour++)
		draw_layer(picture, LAYERS + colour, false, "runs", thread_styles[colour].fill);
	for (enum layer layer = 0; layer < LAYERS; layer++) {
		const struct style *style = styles;

		while (style->layer != layer)
			style++;
		draw_layer(picture, layer, false, style->meaning, style->fill);
	}
	draw_layer(picture, 0, true, "levels", "#2457c5");
}

static void draw_text(struct writer *out, double x, int y, const char *attributes, const char *raw)
{
	writer_printf(out, "<text x=\"%.0f\" y=\"%d\"%s>", x, y, attributes);
	write_escaped(out, raw, ESCAPE_XML);
	writer_text(out, "</text>\n");
}

/* It ends at `x`. */
static void draw_number(struct writer *out, int x, int y, bool small, double number)
{
	writer_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\"" FAINT "%s>%.5g</text>\n",
		      x, y, small ? " font-size=\"9\"" : "", number);
}

static double width_of(const char *raw)
{
	char escaped[2 * LABEL_BYTES * ESCAPE_GROWTH];

	escape_into(escaped, sizeof(escaped), raw, ESCAPE_TERMINAL);
	return CHARACTER * (double)text_width(escaped, strlen(escaped));
}

/* The widest part of the columns that no arrow crosses in this lane. */
static void avoid_arrows(const struct raster *raster, size_t lane, size_t *from, size_t *end)
{
	size_t best_from = *from;
	size_t best_end = *from;

	for (size_t start = *from, stop; start < *end; start = stop + 1) {
		stop = *end;
		for (const struct arrow *a = raster->arrows;
		     a < raster->arrows + raster->arrow_count; a++)
			if (a->column >= start && a->column < stop &&
			    (a->from < lane) != (a->to < lane) && a->from != lane && a->to != lane)
				stop = a->column;
		if (stop - start > best_end - best_from) {
			best_from = start;
			best_end = stop;
		}
	}
	*from = best_from;
	*end = best_end;
}

static const char *ink_on(const struct raster *raster, const struct raster_lane *lane,
			  const struct pixel *pixel)
{
	if (lane->lane->kind == LANE_CPU)
		return thread_styles[raster_colour(raster, pixel->main->thread)].dark
			       ? " fill=\"#fff\""
			       : "";
	if (pixel->main->activity == ACTIVITY_RUNNING || pixel_awaits_lock(pixel))
		return " fill=\"#fff\"";
	return pixel->main->activity == ACTIVITY_WAITING ? FAINT : "";
}

/* The columns are plain, so the label hides no bar. */
static void label_stretch(const struct picture *picture, size_t index, size_t from, size_t end)
{
	const struct raster *raster = picture->raster;
	const struct raster_lane *lane = &raster->lanes[index];
	const struct pixel *pixel = &lane->pixels[from + (end - from) / 2];
	char buffer[2 * LABEL_BYTES];
	struct text words = text_in(buffer, sizeof(buffer));

	/* A wait that says no more than the legend needs no label. */
	if (pixel->main->activity == ACTIVITY_WAITING && !pixel_awaits_lock(pixel) &&
	    pixel->main->detail == TB_UNKNOWN)
		return;
	raster_describe(&words, raster, lane, pixel);
	if (words.at == buffer && pixel->share[ACTIVITY_HOLDING] >= 1 &&
	    pixel->lock->detail != TB_UNKNOWN) {
		text_add(&words,
			 pixel->main->activity == ACTIVITY_READY ? "ready, holds " : "holds ");
		caption_track(&words, raster->trace, pixel->lock);
	}

	avoid_arrows(raster, index, &from, &end);
	if (words.at > buffer && width_of(text_string(&words)) + CHARACTER <= (double)(end - from))
		draw_text(picture->out, picture->left + (double)(from + end) / 2,
			  picture->tops[index] + BAR - 4, ink_on(raster, lane, pixel), buffer);
}

static void draw_labels(const struct picture *picture, size_t index)
{
	const struct raster *raster = picture->raster;
	const struct raster_lane *lane = &raster->lanes[index];

	for (size_t column = 0, end; column < raster->columns; column = end) {
		end = raster_stretch_end(raster, lane, column);
		if ((double)(end - column) >= CHARACTER && pixel_is_plain(&lane->pixels[column]))
			label_stretch(picture, index, column, end);
	}
}

/* Between a lane's name and its columns: a thread's colour and priority, or a plot's range. */
static void draw_lane_facts(const struct picture *picture, size_t index)
{
	const struct raster_lane *lane = &picture->raster->lanes[index];
	int right = picture->left - MARGIN / 2;
	int top = picture->tops[index];

	if (lane->lane->kind == LANE_PLOT && lane->least <= lane->most) {
		draw_number(picture->out, right, top + 1, true, lane->most);
		draw_number(picture->out, right, top + BAR, true, raster_base(lane));
	}
	if (lane->lane->kind != LANE_THREAD)
		return;

	writer_printf(picture->out, "<path fill=\"%s\" d=\"M%d %dh%dv%dh-%dz\"/>\n",
		      thread_styles[lane->colour].fill, MARGIN - CHIP - 3, top + (BAR - CHIP) / 2,
		      CHIP, CHIP, CHIP);
	if (raster_begins_group(picture->raster, index))
		draw_text(picture->out, right, top + BAR - 4 - GROUP_GAP,
			  " text-anchor=\"end\"" FAINT, "priority");
	if (lane->lane->thread->priority != TB_UNKNOWN_PRIORITY)
		draw_number(picture->out, right, top + BAR - 4, false,
			    lane->lane->thread->priority);
}

static void draw_lane_names(const struct picture *picture)
{
	for (size_t i = 0; i < picture->raster->lane_count; i++) {
		char label[LABEL_BYTES * ESCAPE_GROWTH];

		lane_label(&picture->raster->lanes[i], LABEL_CHARACTERS, true, label,
			   sizeof(label));
		draw_text(picture->out, MARGIN, picture->tops[i] + BAR - 4, "", label);
		draw_lane_facts(picture, i);
	}
}

static void draw_axis(const struct picture *picture)
{
	const struct raster *raster = picture->raster;
	struct axis axis;

	for (axis_start(&axis, raster, CHARACTER); axis_valid(&axis, raster);
	     axis_next(&axis, raster)) {
		int x = picture->left + (int)axis.column;

		writer_printf(picture->out, "<path stroke=\"#e6e8eb\" d=\"M%d.5 %dV%d\"/>\n", x,
			      TOP - 12, picture->bottom);
		if (axis.column + width_of(axis.label.text) / 2 < (double)raster->columns + MARGIN)
			draw_text(picture->out, x, TOP - 16, " text-anchor=\"middle\"" FAINT,
				  axis.label.text);
	}
}

/* The head's point is at `to`. */
static void draw_arrow(struct writer *out, int x, int from, int to)
{
	int back = to > from ? -5 : 5;

	writer_printf(out, "<path d=\"M%d.5 %dV%dl-2.5 %dh5l-2.5 %d\"/>\n", x, from, to, back,
		      -back);
}

static void draw_arrows(const struct picture *picture)
{
	const struct raster *raster = picture->raster;

	writer_text(
		picture->out,
		"<g aria-label=\"wake-ups\" stroke=\"#222\" stroke-width=\"0.7\" opacity=\"0.75\">\n");
	for (const struct arrow *a = raster->arrows; a < raster->arrows + raster->arrow_count;
	     a++) {
		bool down = a->to > a->from;

		draw_arrow(picture->out, picture->left + (int)a->column,
			   picture->tops[a->from] + (down ? BAR : 0),
			   picture->tops[a->to] + (down ? 0 : BAR));
	}
	writer_text(picture->out, "</g>\n");
}

static void draw_legend(const struct picture *picture)
{
	const struct raster *raster = picture->raster;
	char buffer[2 * LABEL_BYTES];
	struct text note = text_in(buffer, sizeof(buffer));
	int y = picture->bottom + 12;
	int x = picture->left;

	for (const struct style *style = styles; style < styles + LAYERS; style++) {
		if (!style->swatch)
			continue;
		writer_printf(picture->out, "<path fill=\"%s\" d=\"M%d %dh%dv%dh-%dz\"/>\n",
			      style->fill, x, y + (BAR - style->swatch) / 2, BAR, style->swatch,
			      BAR);
		draw_text(picture->out, x + BAR + 6, y + BAR - 4, "", style->meaning);
		x += BAR + 6 + (int)width_of(style->meaning) + MARGIN;
	}
	writer_text(picture->out, "<g stroke=\"#222\" stroke-width=\"0.7\">");
	draw_arrow(picture->out, x + BAR / 2, y, y + BAR);
	writer_text(picture->out, "</g>\n");
	draw_text(picture->out, x + BAR + 6, y + BAR - 4, "", "wakes");

	text_add(&note, "A blank CPU or thread is unknown. A lower bar is a part of the time.");
	if (raster->timeline.shift != EXACT)
		text_add(&note, " Arrows: only slow ones.");
	else if (raster->wakes > raster->arrow_count)
		text_printf(&note, " Arrows: %zu of %" PRIu64 ", the slowest in each place.",
			    raster->arrow_count, raster->wakes);
	draw_text(picture->out, picture->left, y + 2 * BAR + 4, FAINT, text_string(&note));

	note.at = buffer;
	raster_tell_left_out(&note, raster);
	if (note.at > buffer)
		draw_text(picture->out, picture->left, y + 3 * BAR + 4, FAINT,
			  text_string(&note) + 1);
}

static int names_width(const struct raster *raster)
{
	double widest = 0;

	for (size_t i = 0; i < raster->lane_count; i++)
		if (width_of(raster->lanes[i].label) > widest)
			widest = width_of(raster->lanes[i].label);
	return (int)(widest < LABEL_CHARACTERS * CHARACTER ? widest : LABEL_CHARACTERS * CHARACTER);
}

static void place_lanes(struct picture *picture)
{
	const struct raster *raster = picture->raster;

	picture->left = MARGIN + names_width(raster) + FACTS_WIDTH;
	picture->tops = must(calloc(raster->lane_count + 1, sizeof(*picture->tops)));
	picture->bottom = TOP;
	for (size_t i = 0; i < raster->lane_count; i++) {
		picture->tops[i] =
			picture->bottom + (raster_begins_group(raster, i) ? GROUP_GAP : 0);
		picture->bottom =
			picture->tops[i] + PITCH + (raster->lanes[i].lane->kind == LANE_PLOT) * 4;
	}
}

void timeline_write_svg(const struct raster *raster, const char *title, struct writer *out)
{
	struct picture picture = { .raster = raster, .out = out };
	int height;
	int width;

	place_lanes(&picture);
	width = picture.left + (int)raster->columns + MARGIN;
	height = picture.bottom + FOOT;
	writer_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
		"font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"11\" fill=\"#222\">\n"
		"<defs><pattern id=\"gap\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">"
		"<path stroke=\"#8a929c\" d=\"M0 6L6 0\"/></pattern></defs>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		width, height, width, height);
	draw_text(out, MARGIN, 22, " font-size=\"13\" font-weight=\"bold\"", title);

	draw_axis(&picture);
	draw_lane_names(&picture);
	draw_layers(&picture);
	draw_arrows(&picture);
	writer_text(out, "<g text-anchor=\"middle\">\n");
	for (size_t lane = 0; lane < raster->lane_count; lane++)
		if (raster->lanes[lane].lane->kind == LANE_CPU || raster->lanes[lane].lane->thread)
			draw_labels(&picture, lane);
	writer_text(out, "</g>\n");
	draw_legend(&picture);
	writer_text(out, "</svg>\n");
	free(picture.tops);
}
