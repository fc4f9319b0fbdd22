/*
 * Writes events with fields of each type. With an argument, it writes two types that have no row.
 */
#include <math.h>
#include <stdint.h>

#include <tbuf/tbuf.h>

/* The rows of these are in tests/system/new_rows.h. */
enum {
	EV_ALLOCATE = 250,
	EV_FREE
};

static void write_new_types(void)
{
	tb_put_values_(TB_KIND(EV_ALLOCATE, 0), 0x7000000, 48);
	tb_put_values_(TB_KIND(EV_ALLOCATE, 0), 0x7000100, 4096);
	tb_put_values_(TB_KIND(EV_FREE, 0), 0x7000000, (uint16_t)-22);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1) {
		write_new_types();
		return 0;
	}

	tb_name_event(1, "packet", "addr:x length:u offset:i gain:f");
	tb_name_event(2, "clash", "cpu:u text:u label:i state:u cpu:u");
	tb_event(1, 0x7000000, 1500, -4, 0.25);
	tb_event(1, 0x7000040, UINT64_MAX, 2000, -1e30);
	tb_event(2, 9000, 10, -11, 12, 13);
	tb_event(3, 77);

	tb_value("three", 3);
	tb_value("pi", 3.14f);
	tb_value("minus", -5);
	tb_value("most", UINT64_MAX);
	tb_value("least", INT64_MIN);
	tb_value("odd", 9007199254740993); /* 2^53 + 1, which no double holds */
	tb_value("even", 9007199254740992.0);
	tb_value("nan", NAN);
	tb_value("007", -INFINITY);
	tb_block(0x2000000, TB_WAIT_LOCK);
	return 0;
}
