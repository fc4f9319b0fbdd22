/* Prints the ten worst wake-up latencies of a trace. It is C, and also C++. */
#include <stdio.h>

#include <tbuf/reader.h>

#define WORST 10

static struct tb_switch_data worst[WORST + 1];
static int count;

static enum tb_next keep_if_bad(void *user, const struct tb_switch_data *data)
{
	int at = count;

	(void)user;
	if (data->ready_ns == TB_UNKNOWN || data->wait_state < TB_WAIT)
		return TB_CONTINUE; /* not known, or it had only been preempted */
	for (; at > 0 && worst[at - 1].ready_ns < data->ready_ns; at--)
		worst[at] = worst[at - 1];
	worst[at] = *data;
	if (data->readied_in_irq)
		worst[at].readier_name = "an interrupt"; /* the thread was only interrupted */
	count += count < WORST;
	return TB_CONTINUE;
}

int main(int argc, char **argv)
{
	struct tb_trace *trace = NULL;
	struct tb_error error;
	int failed = tb_trace_open(argc > 1 ? argv[1] : "-", NULL, &trace, &error) ||
		     tb_trace_on_switch_data(trace, TB_FIRST_PASS, keep_if_bad, NULL, &error) ||
		     tb_trace_process(trace, &error);

	if (failed)
		fprintf(stderr, "%s\n", error.message);
	for (int i = 0; i < count; i++)
		printf("%12llu ns  %s, woken by %s\n", (unsigned long long)worst[i].ready_ns,
		       worst[i].next_name ? worst[i].next_name : "?",
		       worst[i].readier_name ? worst[i].readier_name : "?");
	tb_trace_close(trace);
	return failed;
}
