/*
 * Symbols, looked up in this very program. tests/system/symbols_test.sh tries other kinds of file.
 */
#include <inttypes.h>
#include <link.h>
#include <string.h>

#include "reader/symbols/symbols.h"
#include "unit.h"

#define ELSEWHERE 0x7000000000ull

static struct meta meta;
static int call_line;

static const int probe_line = __LINE__ + 1;
static __attribute__((noinline)) uint64_t return_address(void)
{
	return (uintptr_t)__builtin_return_address(0);
}

static __attribute__((noinline)) uint64_t caller(void)
{
	volatile uint64_t ip;

	call_line = __LINE__ + 1;
	ip = return_address();
	return ip;
}

static int first_bias(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *bias)
{
	*(uint64_t *)bias = info->dlpi_addr;
	return 1;
}

static uint64_t own_bias(void)
{
	uint64_t bias = 0;

	dl_iterate_phdr(first_bias, &bias);
	return bias;
}

static void start(const char *elf)
{
	const char *settings[] = { elf ? "elf" : NULL, elf, NULL };

	assert_true(meta_init(&meta, "trace", settings));
	meta.header.load_address = own_bias();
}

static void describe(uint64_t bias, const char *build_id, const char *path)
{
	meta_add_property(&meta, "image=%" PRIx64 " %" PRIx64 " %" PRIx64 " %s %s", bias,
			  bias + (1u << 28), bias, build_id, path);
}

static void assert_warned(const char *part)
{
	assert_int_equal(meta.warnings.count, 1);
	assert_non_null(strstr(meta.warnings.items[0], part));
}

TEST(an_ip_has_the_function_and_line_of_its_call)
{
	const struct symbol *symbol;

	start("/proc/self/exe");
	symbol = symbol_of_ip(&meta, caller());
	assert_string_equal(symbol->function, "caller");
	assert_non_null(strstr(symbol->source, "symbols_test.c"));
	assert_int_equal(symbol->line, call_line);
	assert_int_equal(symbol->offset, caller() - (uintptr_t)caller);
	meta_free(&meta);
}

TEST(a_function_is_the_same_at_two_load_addresses)
{
	uint64_t address = (uintptr_t)return_address - own_bias();
	const struct symbol *here, *there;

	start(NULL);
	describe(own_bias(), "-", "/proc/self/exe");
	describe(ELSEWHERE, "-", "/proc/self/exe");
	here = symbol_of_function(&meta, own_bias() + address);
	there = symbol_of_function(&meta, ELSEWHERE + address);
	assert_string_equal(there->function, "return_address");
	assert_int_equal(there->line, probe_line);
	assert_int_equal(there->address, address);
	assert_int_equal(here->address, address);
	assert_int_equal(here->image_index, there->image_index);
	meta_free(&meta);
}

TEST(a_file_that_is_described_late_still_names_an_address)
{
	start(NULL);
	assert_null(symbol_at(&meta, (uintptr_t)caller)->function);
	describe(own_bias(), "-", "/proc/self/exe");
	assert_string_equal(symbol_at(&meta, (uintptr_t)caller)->function, "caller");
	meta_free(&meta);
}

TEST(another_build_gives_a_warning_and_no_name)
{
	start(NULL);
	describe(own_bias(), "0123", "/proc/self/exe");
	assert_null(symbol_at(&meta, (uintptr_t)caller)->function);
	assert_warned("rebuilt since the trace");
	meta_free(&meta);
}

TEST(another_build_is_used_with_a_warning_if_it_is_asked_for)
{
	start("/proc/self/exe");
	meta.header.build_id_bytes = 2;
	assert_string_equal(symbol_at(&meta, (uintptr_t)caller)->function, "caller");
	assert_warned("not the build that was traced");
	meta_free(&meta);
}

TEST(two_files_at_one_address_give_no_name)
{
	start(NULL);
	describe(own_bias(), "-", "/proc/self/exe");
	describe(own_bias(), "-", "/plugin.so");
	assert_null(symbol_at(&meta, (uintptr_t)caller)->function);
	assert_warned("both");
	meta_free(&meta);
}

TEST(a_trace_cannot_have_a_device_opened)
{
	start(NULL);
	describe(0, "-", "/dev/null");
	assert_null(symbol_at(&meta, 1)->function);
	assert_warned("not a plain file");
	meta_free(&meta);
}

TEST(a_given_file_that_is_no_elf_is_an_error)
{
	struct tb_error error;

	start("/proc/self/status");
	assert_int_equal(symbols_open(&meta, &error), TB_E_INPUT);
	assert_non_null(strstr(error.message, "/proc/self/status"));
	meta_free(&meta);
}

RUN_TESTS(cmocka_unit_test(an_ip_has_the_function_and_line_of_its_call),
	  cmocka_unit_test(a_function_is_the_same_at_two_load_addresses),
	  cmocka_unit_test(a_file_that_is_described_late_still_names_an_address),
	  cmocka_unit_test(another_build_gives_a_warning_and_no_name),
	  cmocka_unit_test(another_build_is_used_with_a_warning_if_it_is_asked_for),
	  cmocka_unit_test(two_files_at_one_address_give_no_name),
	  cmocka_unit_test(a_trace_cannot_have_a_device_opened),
	  cmocka_unit_test(a_given_file_that_is_no_elf_is_an_error))
