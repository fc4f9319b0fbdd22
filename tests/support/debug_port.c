/* From the pins inwards: the JTAG state machine, the ADIv5 debug port, a MEM-AP, and the bus. */
#include "debug_port.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The bus. */

#define PRIVATE_BUS 0xe0000000u
#define CPUID 0xe000ed00u
#define DFSR 0xe000ed30u
#define DHCSR 0xe000edf0u
#define DCRSR 0xe000edf4u
#define DCRDR 0xe000edf8u
#define DEMCR 0xe000edfcu

#define CORTEX_M3 0x412fc231u
#define DHCSR_KEY 0xa05fu
#define C_DEBUGEN 1u
#define C_HALT 2u
#define S_REGRDY (1u << 16)
#define S_HALT (1u << 17)
#define DFSR_HALTED 1u
#define DFSR_BKPT 2u
#define SELECT_XPSR 16u
#define XPSR_THUMB (1u << 24)
#define STICKYERR (1u << 5)

static void set_halted(struct debug_port *port, bool halted, uint32_t reason)
{
	if (halted == port->halted)
		return;
	port->halted = halted;
	port->dfsr |= halted ? reason : 0;
	port->dhcsr |= halted ? C_HALT : 0;
	if (port->on_change)
		port->on_change(port);
}

static uint32_t read_register(struct debug_port *port, uint32_t address)
{
	if (port->hits_breakpoint) {
		port->hits_breakpoint = 0;
		set_halted(port, true, DFSR_BKPT);
	}

	switch (address) {
	case CPUID:
		return CORTEX_M3;
	case DFSR:
		return port->dfsr;
	case DHCSR:
		return port->dhcsr | S_REGRDY | (port->halted ? S_HALT : 0);
	case DCRDR:
		return port->dcrdr;
	case DEMCR:
		return port->demcr;
	default:
		return 0;
	}
}

static void write_register(struct debug_port *port, uint32_t address, uint32_t value)
{
	if (address == DHCSR && value >> 16 == DHCSR_KEY) {
		port->dhcsr = value & 0xffff;
		set_halted(port, (value & C_DEBUGEN) && (value & C_HALT), DFSR_HALTED);
	} else if (address == DCRSR) {
		port->dcrdr = value == SELECT_XPSR ? XPSR_THUMB : 0;
	} else if (address == DFSR) {
		port->dfsr &= ~value;
	} else if (address == DEMCR) {
		port->demcr = value;
	}
}

/* A byte lies in the lane of `value` that its address chooses. */
static uint32_t transfer(struct debug_port *port, uint32_t address, uint32_t size, bool reads,
			 uint32_t value)
{
	uint32_t offset = address - port->ram_address;
	uint8_t *lane = (uint8_t *)&value + address % 4;

	if (address >= PRIVATE_BUS) {
		if (reads)
			return read_register(port, address & ~3u);
		write_register(port, address & ~3u, value);
	} else if (address % size || (uint64_t)offset + size > port->ram_bytes) {
		port->ctrl_stat |= STICKYERR;
	} else if (reads) {
		memcpy(lane, port->ram + offset, size);
	} else {
		memcpy(port->ram + offset, lane, size);
	}
	return value;
}

/* The access port and the debug port. */

enum {
	AP_CSW = 0,
	AP_TAR = 4,
	AP_DRW = 0xc,
	AP_BANKED = 0x10,
	AP_BASE = 0xf8,
	AP_IDR = 0xfc
};
enum {
	DP_IDR = 0,
	DP_CTRL_STAT = 4,
	DP_SELECT = 8
};

#define AHB_AP 0x24770011u
#define NO_ROM_TABLE 0xffffffffu
#define CSW_SIZE 3u
#define CSW_INCREMENT (1u << 4)
#define CSW_PACKED (1u << 5)
#define CSW_DEVICE_ENABLED (1u << 6)
#define POWER_REQUESTS 0x50000000u
#define JTAG_DP 0x4ba00477u

static uint32_t access_ap(struct debug_port *port, uint32_t index, bool reads, uint32_t value)
{
	uint32_t size = (port->csw & CSW_SIZE) < 2 ? 1u << (port->csw & CSW_SIZE) : 4;

	if (port->select >> 24)
		return 0;

	index |= port->select & 0xf0;
	if ((index & 0xf0) == AP_BANKED)
		return transfer(port, (port->tar & ~0xfu) | (index & 0xc), 4, reads, value);

	switch (index) {
	case AP_CSW:
		port->csw = reads ? port->csw : value & ~CSW_PACKED;
		return port->csw | CSW_DEVICE_ENABLED;
	case AP_TAR:
		port->tar = reads ? port->tar : value;
		return port->tar;
	case AP_DRW:
		value = transfer(port, port->tar, size, reads, value);
		port->tar += port->csw & CSW_INCREMENT ? size : 0;
		return value;
	case AP_BASE:
		return NO_ROM_TABLE;
	case AP_IDR:
		return AHB_AP;
	default:
		return 0;
	}
}

static uint32_t access_dp(struct debug_port *port, uint32_t index, bool reads, uint32_t value)
{
	if (!reads && index == DP_SELECT)
		port->select = value;
	if (!reads && index == DP_CTRL_STAT)
		port->ctrl_stat = (value & POWER_REQUESTS) | (port->ctrl_stat & STICKYERR & ~value);

	/* Each request for power is acknowledged in the bit above it. */
	if (index == DP_CTRL_STAT)
		return port->ctrl_stat | (port->ctrl_stat & POWER_REQUESTS) << 1;
	return index == DP_SELECT ? port->select : index == DP_IDR ? JTAG_DP : 0;
}

/* The test access port. */

/* clang-format off */
enum tap_state {
	RESET, IDLE,
	SELECT_DR, CAPTURE_DR, SHIFT_DR, EXIT1_DR, PAUSE_DR, EXIT2_DR, UPDATE_DR,
	SELECT_IR, CAPTURE_IR, SHIFT_IR, EXIT1_IR, PAUSE_IR, EXIT2_IR, UPDATE_IR,
};

/* By TMS. */
static const uint8_t next_state[][2] = {
	[RESET] = { IDLE, RESET },		[IDLE] = { IDLE, SELECT_DR },
	[SELECT_DR] = { CAPTURE_DR, SELECT_IR },[SELECT_IR] = { CAPTURE_IR, RESET },
	[CAPTURE_DR] = { SHIFT_DR, EXIT1_DR },	[CAPTURE_IR] = { SHIFT_IR, EXIT1_IR },
	[SHIFT_DR] = { SHIFT_DR, EXIT1_DR },	[SHIFT_IR] = { SHIFT_IR, EXIT1_IR },
	[EXIT1_DR] = { PAUSE_DR, UPDATE_DR },	[EXIT1_IR] = { PAUSE_IR, UPDATE_IR },
	[PAUSE_DR] = { PAUSE_DR, EXIT2_DR },	[PAUSE_IR] = { PAUSE_IR, EXIT2_IR },
	[EXIT2_DR] = { SHIFT_DR, UPDATE_DR },	[EXIT2_IR] = { SHIFT_IR, UPDATE_IR },
	[UPDATE_DR] = { IDLE, SELECT_DR },	[UPDATE_IR] = { IDLE, SELECT_DR },
};
/* clang-format on */

enum {
	IR_ABORT = 8,
	IR_DPACC = 0xa,
	IR_APACC = 0xb,
	IR_IDCODE = 0xe
};

#define IR_BITS 4
#define ACCESS_BITS 35
#define ACK_OK 2u

static void load(struct debug_port *port, uint64_t value, unsigned int bits)
{
	port->shifted = value;
	port->shift_bits = bits;
}

static void capture_data(struct debug_port *port)
{
	if (port->instruction == IR_IDCODE)
		load(port, JTAG_DP, 32);
	else if (port->instruction == IR_DPACC || port->instruction == IR_APACC ||
		 port->instruction == IR_ABORT)
		load(port, (uint64_t)port->last_read << 3 | ACK_OK, ACCESS_BITS);
	else
		load(port, 0, 1);
}

/* A read's result comes out in the next scan. */
static void update_data(struct debug_port *port)
{
	uint32_t index = (uint32_t)(port->shifted & 6) << 1;
	uint32_t value = (uint32_t)(port->shifted >> 3);
	bool reads = port->shifted & 1;

	if (port->instruction == IR_APACC)
		port->last_read = access_ap(port, index, reads, value);
	else if (port->instruction == IR_DPACC)
		port->last_read = access_dp(port, index, reads, value);
}

static void tick(struct debug_port *port, bool tms, bool tdi)
{
	if (port->tap_state == SHIFT_DR || port->tap_state == SHIFT_IR)
		port->shifted = port->shifted >> 1 | (uint64_t)tdi << (port->shift_bits - 1);

	port->tap_state = next_state[port->tap_state][tms];
	if (port->tap_state == RESET)
		port->instruction = IR_IDCODE;
	else if (port->tap_state == CAPTURE_IR)
		load(port, 1, IR_BITS);
	else if (port->tap_state == UPDATE_IR)
		port->instruction = (unsigned int)port->shifted;
	else if (port->tap_state == CAPTURE_DR)
		capture_data(port);
	else if (port->tap_state == UPDATE_DR)
		update_data(port);
}

/* A digit from 0 to 7 sets TCK, TMS and TDI, and "R" asks for TDO. */
void debug_port_serve(struct debug_port *port, int fd)
{
	char commands[16384], answers[sizeof(commands)];
	ssize_t got;

	while ((got = recv(fd, commands, sizeof(commands), 0)) > 0 || (got && errno == EINTR)) {
		size_t count = 0;

		for (ssize_t i = 0; i < got; i++) {
			unsigned int pins = (unsigned int)(commands[i] - '0');

			if (commands[i] == 'R')
				answers[count++] = port->shifted & 1 ? '1' : '0';
			if (pins > 7)
				continue;
			if ((pins & 4) && !port->clock)
				tick(port, pins & 2, pins & 1);
			port->clock = pins & 4;
		}
		if (count)
			send(fd, answers, count, MSG_NOSIGNAL);
	}
}

bool debug_port_map(struct debug_port *port, const char *path, uint32_t address)
{
	int fd = open(path, O_RDWR);
	struct stat facts;

	if (fd < 0)
		return false;
	port->ram_address = address;
	port->ram_bytes = fstat(fd, &facts) ? 0 : (size_t)facts.st_size;
	port->ram = mmap(NULL, port->ram_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return port->ram != MAP_FAILED;
}
