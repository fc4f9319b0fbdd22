/* Runs the program's commands on a fuzzer's input, within the fuzzer's own process. */
#include "fuzz.h"
#include "reader/cli/command.h"

#define MAX_WORDS 12

/* A command costs several times what the model does, so only one input in so many gets one. */
#define INPUTS_A_COMMAND 4u

/* main(), renamed when it is compiled. */
int tbuf_main(int argc, char **argv);

/* The source follows each. The word after -o names a file in the fuzzer's folder. */
static const char *const lines[][MAX_WORDS] = {
	{ "info" },
	{ "info", "--format=json" },
	{ "list", "--all", "--columns=all" },
	{ "list", "--format=json", "--sort=text" },
	{ "switches", "--format=csv" },
	{ "ready", "--all" },
	{ "ready", "--histogram" },
	{ "threads", "--columns=all" },
	{ "threads", "--by=cpu" },
	{ "threads", "--by=irq" },
	{ "threads", "--by=cpu", "--every=1ms", "--limit=100" },
	{ "jobs", "--columns=all" },
	{ "jobs", "--each", "--deadline=*=1us" },
	{ "locks", "--columns=all" },
	{ "spans", "--histogram" },
	{ "queues", "--columns=all", "--since=1us" },
	{ "values", "--histogram" },
	{ "memory" },
	{ "why", "--of=job" },
	{ "why", "--of=lock-wait" },
	{ "check", "--max-missed=*=0", "--max-lock-wait=*=1us", "--max-queue-latency=*=1us",
	  "--max-heap=*=1", "--min-stack=*=99" },
	{ "why" },
	{ "why", "--with-wait", "--thread=*", "--format=json" },
	{ "check", "--strict", "--max-ready=*=p99:1us", "--max-response=*=1us",
	  "--max-jitter=*=1us", "--max-share=*=10%", "--max-irq=*=1us", "--max-span=*=1us",
	  "--max-function=*=1us" },
	{ "profile", "--by-thread", "--columns=all" },
	{ "profile", "--tree" },
	{ "profile", "--frames" },
	{ "branches" },
	{ "timeline" },
	{ "timeline", "--svg" },
	{ "export", "--to=perfetto" },
	{ "export", "--to=folded" },
	{ "export", "--to=xray-yaml" },
	{ "export", "--to=ctf", "-o", "ctf" },
	{ "record", "--no-io-uring", "-o", "recording" },
	{ "hide", "--where=cpu == 0" }, /* last, since it changes the file */
};

int fuzz_command(const char *const *words)
{
	int descriptor = fuzz_free_descriptor();
	int count = 0;
	int status;

	while (words[count])
		count++;
	status = tbuf_main(count, (char **)words);
	REQUIRE(status >= STATUS_FINE && status <= STATUS_INCONCLUSIVE);
	REQUIRE(descriptor == fuzz_free_descriptor());
	return status;
}

static void run_line(const char *const *line, const char *source)
{
	const char *words[MAX_WORDS + 2] = { "tbuf" };
	size_t count = 1;

	for (; *line; line++, count++)
		words[count] = strcmp(words[count - 1], "-o") ? *line : fuzz_output(*line);
	words[count] = source;
	fuzz_command(words);
}

uint32_t fuzz_digest(const uint8_t *bytes, size_t size)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += bytes[i];
	return sum;
}

void fuzz_save(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	REQUIRE(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

void fuzz_source(const void *bytes, size_t size)
{
	const char *source = fuzz_file(FILE_SOURCE, bytes, size);
	uint32_t choice = fuzz_digest(bytes, size) % (COUNT_OF(lines) * INPUTS_A_COMMAND);
	bool every = getenv("FUZZ_EVERY_COMMAND");
	const char *copy = getenv("FUZZ_SAVE");

	if (copy)
		fuzz_save(copy, bytes, size);
	if (fuzz_model(source, NULL, every || choice == COUNT_OF(lines)))
		return;

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		if (every || i == choice)
			run_line(lines[i], source);
}
