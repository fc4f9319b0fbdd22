/* Converting a source, as `tbuf record` does. */
#include "recorded.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "reader/source/recording/recorder.h"
#include "reader/trace/trace.h"

static enum tb_next add_entry(void *recorder, const struct tb_record *record)
{
	return recorder_add(recorder, record) ? TB_CONTINUE : TB_STOP;
}

static enum tb_next add_gap(void *recorder, const struct tb_gap *gap)
{
	return recorder_add_gap(recorder, gap) ? TB_CONTINUE : TB_STOP;
}

struct tb_trace *open_recording_of(const char *source)
{
	char path[] = "/tmp/tbuf-recorded-XXXXXX";
	int fd = mkstemp(path);
	struct sink *sink = plain_sink_new(fd);
	struct tb_trace *original, *copy;
	struct recorder *recorder;
	struct tb_error error;

	if (tb_trace_open(source, NULL, &original, &error) ||
	    recorder_new(trace_meta(original), sink, path, false, &recorder, &error) ||
	    tb_trace_on_entries(original, TB_FIRST_PASS, add_entry, recorder, &error) ||
	    tb_trace_on_gaps(original, TB_FIRST_PASS, add_gap, recorder, &error) ||
	    tb_trace_process(original, &error) || recorder_finish(recorder, &error) ||
	    tb_trace_open(path, NULL, &copy, &error)) {
		fprintf(stderr, "%s\n", error.message);
		abort();
	}

	recorder_free(recorder);
	sink->close(sink);
	tb_trace_close(original);
	close(fd);
	unlink(path);
	return copy;
}
