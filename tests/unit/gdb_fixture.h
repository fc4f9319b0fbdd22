/* What the tests of the source gdb: share: a target, and its server. */
#ifndef GDB_FIXTURE_H
#define GDB_FIXTURE_H

#include "captured.h"
#include "gdb_server.h"

#define ADDRESS 0x20004000u
#define PATIENT "timeout", "300"
#define AT_ADDRESS PATIENT, "address", "0x20004000"
#define SLOTS 256
#define SIGNAL_TRAP 5

static struct gdb_server server;

/* A running target, whose server halts it on connecting and says so. */
static inline void prepare(void)
{
	struct tb_config config = fake_config(2, SLOTS);

	capture_start(config, 0);
	capture_workload(8);
	tb_event(1, 0x7d7d7d7d2a24237dull, 0x5d5d5d5d5d5d5d7dull);
	capture_remember();
	server = (struct gdb_server){
		.memory = (uint8_t *)tb_buffer(),
		.address = ADDRESS,
		.size = TB_REGION_BYTES(2, SLOTS, config.names, config.string_bytes),
		.packet_size = 0x1000,
		.running = true,
		.announces = true,
		.signal = SIGNAL_TRAP,
	};
}

static inline void hang_up(void)
{
	tb_trace_close(reading.trace);
	reading.trace = NULL;
	gdb_server_end(&server);
	assert_int_equal(server.violations, 0);
}

static inline void read_target(const char *const *settings)
{
	gdb_server_start(&server);
	reading_open(server.source, 0, settings);
	reading_process(NULL);
	hang_up();
}

#endif
