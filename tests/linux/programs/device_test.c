/* What /dev/tbuf allows and refuses. It runs in the guest, as root, with the module loaded. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tbuf/format.h>

#include "shared/linux_ioctl.h"

#include "unit.h"

#define CONTROL offsetof(struct tb_header, control)

static int fd;
static size_t bytes;
static const char *region;
static const volatile struct tb_header *header;

static uint32_t word_at(uint64_t offset)
{
	return *(const volatile uint32_t *)(region + offset);
}

/* Returns 0 or an errno. */
static int swap(int device, uint64_t offset, uint32_t expected, uint32_t value)
{
	struct tb_swap request = { .offset = offset, .expected = expected, .value = value };

	return ioctl(device, TB_IOCTL_SWAP, &request) ? errno : 0;
}

static int flip(uint64_t offset, uint32_t bits)
{
	return swap(fd, offset, word_at(offset), word_at(offset) ^ bits);
}

static uint64_t ring_at(uint32_t cpu)
{
	return header->ring_offset + cpu * TB_RING_BYTES((uint64_t)header->slots);
}

static int map_frozen(void **state)
{
	(void)state;
	fd = open("/dev/tbuf", O_RDWR);
	bytes = (size_t)lseek(fd, 0, SEEK_END);
	region = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);
	header = (const void *)region;
	if (region == MAP_FAILED || flip(CONTROL, TB_CONTROL_FROZEN))
		return -1;
	return usleep(50000);
}

static int thaw(void **state)
{
	(void)state;
	return flip(CONTROL, TB_CONTROL_FROZEN);
}

TEST(no_mapping_can_write)
{
	assert_ptr_equal(mmap(NULL, bytes, PROT_WRITE, MAP_SHARED, fd, 0), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE, fd, 0), MAP_FAILED);
	assert_int_equal(mprotect((void *)region, bytes, PROT_READ | PROT_WRITE), -1);
	assert_int_equal(pwrite(fd, "x", 1, 0), -1);
}

TEST(no_mapping_reaches_past_the_end)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const char *last = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, (off_t)(bytes - page));

	assert_ptr_not_equal(last, MAP_FAILED);
	assert_memory_equal(last, region + bytes - page, page);
	assert_ptr_equal(mmap(NULL, bytes + page, PROT_READ, MAP_SHARED, fd, 0), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, page, PROT_READ, MAP_SHARED, fd, (off_t)bytes), MAP_FAILED);
}

TEST(reading_gives_the_mapped_bytes)
{
	char *copy = malloc(bytes + 1);

	assert_int_equal(pread(fd, copy, bytes + 1, 0), bytes);
	assert_memory_equal(copy + ring_at(0), region + ring_at(0), bytes - ring_at(0));
	free(copy);
}

/* A swap of a word for itself is allowed just where some change is. */
TEST(only_the_readers_words_can_be_swapped)
{
	uint32_t allowed = 0;

	for (uint64_t offset = 0; offset < sizeof(*header) + 256; offset++)
		allowed += swap(fd, offset, 0, 0) == 0;
	assert_int_equal(allowed, 5); /* control, the freeze's reason and code, and unlogged_hz */

	allowed = 0;
	for (uint64_t offset = ring_at(0) - 256; offset < bytes + 256; offset++)
		allowed += swap(fd, offset, 0, 0) == 0;
	assert_int_equal(allowed, header->cpus * (3 + header->slots)); /* tail, floor, seals */

	assert_int_equal(swap(fd, UINT64_MAX - 3, 0, 0), EPERM);
	assert_int_equal(swap(fd, (1ull << 32) + CONTROL, 0, 0), EPERM);
}

TEST(of_a_seal_only_the_hidden_bit_changes)
{
	uint64_t seal = ring_at(0) + sizeof(struct tb_ring) + offsetof(struct tb_entry, seal);
	uint32_t before = word_at(seal);

	assert_int_equal(flip(seal, 1), EPERM);
	assert_int_equal(flip(seal, TB_SEAL_HIDDEN), 0);
	assert_int_equal(word_at(seal), before ^ TB_SEAL_HIDDEN);
	assert_int_equal(flip(seal, TB_SEAL_HIDDEN), 0);
}

TEST(a_stale_swap_changes_nothing)
{
	uint32_t before = header->control;
	struct tb_swap request = { CONTROL, before ^ TB_CLASS_IRQ, before ^ TB_CLASS_LOG };

	assert_int_equal(ioctl(fd, TB_IOCTL_SWAP, &request), 0);
	assert_int_equal(request.found, before);
	assert_int_equal(header->control, before);
}

TEST(bad_requests_are_refused)
{
	int read_only = open("/dev/tbuf", O_RDONLY);

	assert_int_equal(swap(read_only, CONTROL, 0, 0), EBADF);
	assert_int_equal(flip(CONTROL, TB_CONTROL_DISCARD), EPERM);
	assert_int_equal(ioctl(fd, TB_IOCTL_SWAP, NULL) ? errno : 0, EFAULT);
	assert_int_equal(ioctl(fd, TB_IOCTL_SWAP + 1, NULL) ? errno : 0, ENOTTY);
	close(read_only);
}

static int zero(int device, uint64_t offset, uint64_t size)
{
	struct tb_zero request = { .offset = offset, .bytes = size };

	return ioctl(device, TB_IOCTL_ZERO, &request) ? errno : 0;
}

static void record_a_moment(void)
{
	assert_int_equal(flip(CONTROL, TB_CONTROL_FROZEN), 0);
	usleep(1000);
	assert_int_equal(flip(CONTROL, TB_CONTROL_FROZEN), 0);
}

/* The scene has cleared the buffer, so only a new entry is sure not to be zeros already. */
static uint64_t newly_written_slot(void)
{
	uint32_t heads[] = { word_at(ring_at(0)), word_at(ring_at(1)) };
	uint32_t cpu;

	record_a_moment();
	cpu = word_at(ring_at(0)) == heads[0];
	return ring_at(cpu) + sizeof(struct tb_ring) +
	       heads[cpu] % header->slots * sizeof(struct tb_entry);
}

TEST(only_slots_can_be_zeroed)
{
	static const struct tb_entry empty;
	uint64_t slot = ring_at(0) + sizeof(struct tb_ring);
	int read_only = open("/dev/tbuf", O_RDONLY);

	assert_int_equal(zero(read_only, slot, sizeof(empty)), EBADF);
	assert_int_equal(zero(fd, CONTROL, 4), EPERM);
	assert_int_equal(zero(fd, slot - 1, 2), EPERM);
	assert_int_equal(zero(fd, ring_at(1) - 1, 2), EPERM);
	assert_int_equal(zero(fd, ring_at(header->cpus) + sizeof(struct tb_ring), 1), EPERM);
	assert_int_equal(zero(fd, slot, UINT64_MAX), EPERM);

	slot = newly_written_slot();
	assert_memory_not_equal(region + slot, &empty, sizeof(empty));
	assert_int_equal(zero(fd, slot, sizeof(empty)), 0);
	assert_memory_equal(region + slot, &empty, sizeof(empty));
	close(read_only);
}

TEST(wild_values_leave_the_writer_writing)
{
	uint32_t before = word_at(ring_at(0)) + word_at(ring_at(1));

	for (uint32_t cpu = 0; cpu < header->cpus; cpu++)
		for (uint32_t i = 0; i < 3; i++)
			assert_int_equal(
				flip(ring_at(cpu) + offsetof(struct tb_ring, tail) + 4 * i, ~i), 0);

	record_a_moment();
	assert_true(word_at(ring_at(0)) + word_at(ring_at(1)) > before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_mapping_can_write),
		cmocka_unit_test(no_mapping_reaches_past_the_end),
		cmocka_unit_test(reading_gives_the_mapped_bytes),
		cmocka_unit_test(only_the_readers_words_can_be_swapped),
		cmocka_unit_test(of_a_seal_only_the_hidden_bit_changes),
		cmocka_unit_test(a_stale_swap_changes_nothing),
		cmocka_unit_test(bad_requests_are_refused),
		cmocka_unit_test(only_slots_can_be_zeroed),
		cmocka_unit_test(wild_values_leave_the_writer_writing),
	};

	return cmocka_run_group_tests(tests, map_frozen, thaw);
}
