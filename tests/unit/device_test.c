/* Device memory, with files standing in for the devices. */
#include "reader/source/memory/device.h"

#include <sys/stat.h>

#include "captured.h"
#include "reader/os/mapping.h"
#include "reader/source/memory/device_memory.h"

#define PLACE 0x12340
#define DEVICE_BYTES 0x40000

static char source[64];

static int device_with_buffer(void)
{
	struct tb_config config = fake_config(2, 64);
	size_t size = TB_REGION_BYTES(2, 64, config.names, config.string_bytes);
	int fd = memfd_create("device", 0);

	capture_start(config, 0);
	capture_workload(3);
	assert_int_equal(ftruncate(fd, DEVICE_BYTES), 0);
	assert_int_equal(pwrite(fd, tb_buffer(), size, PLACE), size);
	snprintf(source, sizeof(source), "mem:/proc/self/fd/%d", fd);
	return fd;
}

static void read_device(const char *const *settings)
{
	reading_open(source, 0, settings);
	reading_process(NULL);
}

TEST(the_buffer_is_found_by_offset_by_range_and_by_a_whole_scan)
{
	int fd = device_with_buffer();

	read_device(SETTINGS("offset", "0x12340"));
	assert_all_delivered();
	read_device(SETTINGS("scan", "0x11001+8K"));
	assert_all_delivered();
	read_device(NULL);
	assert_all_delivered();
	close(fd);
}

TEST(memory_that_goes_away_while_it_is_read_is_reported)
{
	int fd = device_with_buffer();

	reading_open(source, 0, NULL);
	assert_int_equal(ftruncate(fd, 0), 0);
	reading_process(NULL);
	assert_says(tb_trace_warning(reading.trace, 0), "missing");
	close(fd);
}

TEST(a_wrong_place_gets_a_clear_message)
{
	int fd = device_with_buffer();

	read_device(SETTINGS("offset", "0x12300"));
	assert_says(reading.error.message, "at 0x12300");
	read_device(SETTINGS("offset", "0x40000"));
	assert_says(reading.error.message, "ends at 0x40000");
	read_device(SETTINGS("scan", "0x20000+1G"));
	assert_says(reading.error.message, "no trace buffer");
	read_device(SETTINGS("map", "1"));
	assert_says(reading.error.message, "not a UIO device");
	close(fd);
}

TEST(an_entry_is_hidden_in_the_device)
{
	struct tb_record record = { .cpu = 1, .number = 4, .slots = 1 };
	int fd = device_with_buffer();

	reading_open(source, TB_OPEN_WRITE, NULL);
	assert_int_equal(tb_trace_hide(reading.trace, &record, true, NULL), 0);
	capture.written[1][4].seal |= TB_SEAL_HIDDEN;
	read_device(NULL);
	assert_all_delivered();
	close(fd);
}

/* The sanitized build stops at any load that is not aligned to its size. */
TEST(any_bytes_can_be_read_from_a_uio_map)
{
	long page = sysconf(_SC_PAGESIZE);
	struct device device = { "uio", memfd_create("uio", 0), .size = 43, .is_uio = true,
				 .map_offset = (uint64_t)page };
	uint8_t bytes[43], got[32];
	struct memory *memory;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)(100 + i);
	assert_int_equal(pwrite(device.fd, bytes, sizeof(bytes), page), sizeof(bytes));
	assert_int_equal(device_map(&device, (struct address_range){ 3, 1000 }, &memory, NULL), 0);

	for (size_t at = 3; at < sizeof(bytes); at++) {
		for (size_t size = 0; size < sizeof(got); size++) {
			size_t there = size < sizeof(bytes) - at ? size : sizeof(bytes) - at;

			memset(got, 0, sizeof(got));
			assert_int_equal(memory->read(memory, at, got, size, NULL), there);
			assert_memory_equal(got, bytes + at, there);
			assert_int_equal(got[there], 0);
		}
	}
	memory->close(memory);
	close(device.fd);
}

TEST(a_uio_maps_size_comes_from_its_folder)
{
	static const char *const parts[] = { "", "/maps", "/maps/map1", "/maps/map1/size" };
	char paths[4][320];
	const char *base = fake_start(fake_config(1, 8));
	FILE *file;

	for (int i = 0; i < 4; i++) {
		snprintf(paths[i], sizeof(paths[i]), "%s.uio%s", base, parts[i]);
		if (i < 3)
			assert_int_equal(mkdir(paths[i], 0700), 0);
	}
	file = fopen(paths[3], "w");
	assert_non_null(file);
	fputs("0x0000000000012000\n", file);
	fclose(file);

	assert_int_equal(uio_map_size(paths[0], 1), 0x12000);
	assert_int_equal(uio_map_size(paths[0], 0), 0);
	for (int i = 4; i--;)
		assert_int_equal(remove(paths[i]), 0);
}

RUN_TESTS(cmocka_unit_test(the_buffer_is_found_by_offset_by_range_and_by_a_whole_scan),
	  cmocka_unit_test(memory_that_goes_away_while_it_is_read_is_reported),
	  cmocka_unit_test(a_wrong_place_gets_a_clear_message),
	  cmocka_unit_test(an_entry_is_hidden_in_the_device),
	  cmocka_unit_test(any_bytes_can_be_read_from_a_uio_map),
	  cmocka_unit_test(a_uio_maps_size_comes_from_its_folder))
