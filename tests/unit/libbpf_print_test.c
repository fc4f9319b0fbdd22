/* Opening `linux:` leaves libbpf's one printer to the program that the library is part of. */
#include <tbuf/reader.h>

#include "unit.h"

#ifdef HAVE_BPF
#include <bpf/libbpf.h>

static int own_printer(enum libbpf_print_level level, const char *format, va_list arguments)
{
	(void)level, (void)format, (void)arguments;
	return 0;
}
#endif

/* The setting is refused after libbpf has counted the CPUs, and before anything is loaded. */
TEST(the_programs_own_printer_is_put_back)
{
	static const char *const settings[] = { "entries", "3", NULL };
	const struct tb_open_options options = { .size = sizeof(options), .settings = settings };
	struct tb_trace *trace;

#ifdef HAVE_BPF
	libbpf_set_print(own_printer);
	assert_int_equal(tb_trace_open("linux:", &options, &trace, NULL), TB_E_USAGE);
	assert_true(libbpf_set_print(NULL) == own_printer);
#else
	assert_int_equal(tb_trace_open("linux:", &options, &trace, NULL), TB_E_UNSUPPORTED);
#endif
}

RUN_TESTS(cmocka_unit_test(the_programs_own_printer_is_put_back))
