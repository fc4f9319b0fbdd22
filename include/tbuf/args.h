/* Turns the arguments of a tracing macro into payload words. This whole file is internal. */
#ifndef TBUF_ARGS_H
#define TBUF_ARGS_H

#include "format.h"

#ifdef __cplusplus

template <typename T> TB_INLINE uint64_t tb_word_(T value)
{
	return static_cast<uint64_t>(value);
}

template <typename T> TB_INLINE uint64_t tb_word_(T *pointer)
{
	return reinterpret_cast<uintptr_t>(pointer);
}

TB_INLINE uint64_t tb_word_(decltype(nullptr))
{
	return 0;
}

TB_INLINE uint64_t tb_word_(double value)
{
	uint64_t word;

	__builtin_memcpy(&word, &value, sizeof(word));
	return word;
}

TB_INLINE uint64_t tb_word_(float value)
{
	return tb_word_(static_cast<double>(value));
}

TB_INLINE uint64_t tb_word_(long double value)
{
	return tb_word_(static_cast<double>(value));
}

/* Never called: the size of the result is the TB_ARG_* of the argument. */
template <typename T> char (&tb_type_(T))[TB_ARG_INTEGER];
char (&tb_type_(float))[TB_ARG_DOUBLE];
char (&tb_type_(double))[TB_ARG_DOUBLE];
char (&tb_type_(long double))[TB_ARG_DOUBLE];
char (&tb_type_(char *))[TB_ARG_STRING];
char (&tb_type_(const char *))[TB_ARG_STRING];

#define TB_WORD_(x) tb_word_(x)
#define TB_TYPE_(x) static_cast<uint32_t>(sizeof(tb_type_(x)))

#else

union tb_real_ {
	double real;
	uint64_t word;
};

#define TB_IS_POINTER_(x) (__builtin_classify_type(x) == 5)
#define TB_IS_REAL_(x) (__builtin_classify_type(x) == 8)
#define TB_NUMBER_(x) __builtin_choose_expr(TB_IS_POINTER_(x), (uintptr_t)(x), (x))
#define TB_REAL_(x) ((union tb_real_){ (double)__builtin_choose_expr(TB_IS_REAL_(x), (x), 0) })
#define TB_WORD_(x) __builtin_choose_expr(TB_IS_REAL_(x), TB_REAL_(x).word, (uint64_t)TB_NUMBER_(x))

/* clang-format off */
#define TB_TYPE_(x) \
	_Generic((x), char *: TB_ARG_STRING, const char *: TB_ARG_STRING, \
		 default: TB_IS_REAL_(x) ? TB_ARG_DOUBLE : TB_ARG_INTEGER)
/* clang-format on */

#endif

/* These take a leading argument and ignore it, since ISO C has no empty variadic list. */
#define TB_FIRST_(first, ...) first
#define TB_TENTH_(a, b, c, d, e, f, g, h, i, j, ...) j
#define TB_COUNT_(...) TB_TENTH_(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define TB_PASTE_(a, b) a##b
#define TB_JOIN_(a, b) TB_PASTE_(a, b)
#define TB_EACH_(m, ...) TB_JOIN_(TB_JOIN_(TB_EACH_, TB_COUNT_(__VA_ARGS__)), _)(m, __VA_ARGS__)
#define TB_EACH_0_(m, _)
#define TB_EACH_1_(m, _, a) m(a, 0)
#define TB_EACH_2_(m, _, a, b) TB_EACH_1_(m, _, a) m(b, 1)
#define TB_EACH_3_(m, _, a, b, c) TB_EACH_2_(m, _, a, b) m(c, 2)
#define TB_EACH_4_(m, _, a, b, c, d) TB_EACH_3_(m, _, a, b, c) m(d, 3)
#define TB_EACH_5_(m, _, a, b, c, d, e) TB_EACH_4_(m, _, a, b, c, d) m(e, 4)
#define TB_EACH_6_(m, _, a, b, c, d, e, f) TB_EACH_5_(m, _, a, b, c, d, e) m(f, 5)
#define TB_EACH_7_(m, _, a, b, c, d, e, f, g) TB_EACH_6_(m, _, a, b, c, d, e, f) m(g, 6)
#define TB_EACH_8_(m, _, a, b, c, d, e, f, g, h) TB_EACH_7_(m, _, a, b, c, d, e, f, g) m(h, 7)

#define TB_STORE_WORD_(x, i) tb_words_[i] = TB_WORD_(x);
#define TB_OR_TYPE_(x, i) | TB_TYPE_(x) << (TB_ARG_BITS * (i))

/* Declares tb_words_, at least two long. It is filled by assignment, which never calls memset. */
#define TB_WORDS_(...)                                                                   \
	uint64_t tb_words_[TB_COUNT_(__VA_ARGS__) > 2 ? TB_COUNT_(__VA_ARGS__) + 0 : 2]; \
	tb_words_[0] = tb_words_[1] = 0;                                                 \
	TB_EACH_(TB_STORE_WORD_, __VA_ARGS__)

#define TB_SIGNATURE_(...) (0u TB_EACH_(TB_OR_TYPE_, __VA_ARGS__))

/* Never called: it has the compiler check a format against its arguments. */
int tb_check_format_(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
