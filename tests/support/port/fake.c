/* A buffer in a temporary file, written by the real runtime under the fake port. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct fake_machine fake;

static char path[256];
static struct tb_header *region;
static size_t region_bytes;

static void stop(void)
{
	tb_detach();
	munmap(region, region_bytes);
	unlink(path);
}

struct tb_config fake_config(uint32_t cpus, uint32_t slots)
{
	return (struct tb_config){ .cpus = cpus,
				   .slots = slots,
				   .names = 64,
				   .string_bytes = 4096,
				   .tsc_hz = 1000000000 };
}

static const char *start(struct tb_config config, struct tb_history_plan_ history)
{
	const char *folder = getenv("TMPDIR");
	int fd;

	if (region)
		stop();
	else
		atexit(stop);

	memset(&fake, 0, sizeof(fake));
	fake.history = history;
	snprintf(path, sizeof(path), "%s/tbuf-test-XXXXXX", folder ? folder : "/tmp");
	region_bytes =
		TB_REGION_BYTES(config.cpus, config.slots, config.names, config.string_bytes) +
		(size_t)config.cpus * history.bytes;
	fd = mkstemp(path);
	if (fd < 0 || ftruncate(fd, (off_t)region_bytes))
		abort();

	region = mmap(NULL, region_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (region == MAP_FAILED || tb_init(region, region_bytes, &config))
		abort();
	return path;
}

const char *fake_start(struct tb_config config)
{
	return start(config, (struct tb_history_plan_){ 0 });
}

const char *fake_start_history(struct tb_config config, uint32_t blocks, uint32_t sites)
{
	struct tb_history_plan_ plan = { .kept_bytes = TB_KEPT_BYTES_(config.names),
					 .site_count = sites,
					 .block_count = blocks,
					 .block_bytes = 248 };

	plan.bytes = (32 + plan.kept_bytes + sites * 16 + blocks * plan.block_bytes + 63) / 64 * 64;
	return start(config, plan);
}

void fake_at(unsigned int cpu, uint64_t tsc)
{
	fake.cpu = cpu;
	fake.tsc = tsc;
}

struct tb_ring *fake_ring(unsigned int cpu)
{
	return (struct tb_ring *)((char *)region + region->ring_offset +
				  cpu * TB_RING_BYTES(region->slots));
}

struct tb_entry *fake_slot(unsigned int cpu, uint32_t number)
{
	return (struct tb_entry *)(fake_ring(cpu) + 1) + number % region->slots;
}
