/* Turns the arguments of a tracing macro into payload words. This whole file is internal. */
#ifndef TBUF_ARGS_H
#define TBUF_ARGS_H

#include "format.h"

#ifdef __cplusplus

TB_INLINE uint64_t tb_word_(uint64_t value)
{
	return value;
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

/* No overload takes a long double, since Clang rejects that where there are no float registers. */
template <typename T> struct tb_stored_as_ {
	using type = uint64_t;
};

template <> struct tb_stored_as_<long double> {
	using type = double;
};

template <typename T> TB_INLINE uint64_t tb_word_(T value)
{
	return tb_word_(static_cast<typename tb_stored_as_<T>::type>(value));
}

/* Never called: the size of the result is the TB_ARG_* of the argument. */
template <typename T> char (&tb_type_(T))[TB_ARG_INTEGER];
char (&tb_type_(float))[TB_ARG_DOUBLE];
char (&tb_type_(double))[TB_ARG_DOUBLE];
char (&tb_type_(long double))[TB_ARG_DOUBLE];
char (&tb_type_(char *))[TB_ARG_STRING];
char (&tb_type_(const char *))[TB_ARG_STRING];

TB_INLINE uint32_t tb_float_bits_(float value)
{
	uint32_t bits;

	__builtin_memcpy(&bits, &value, sizeof(bits));
	return bits;
}

template <typename T> TB_INLINE uint64_t tb_value_word_(T value)
{
	return tb_word_(value);
}

TB_INLINE uint64_t tb_value_word_(float value)
{
	return tb_float_bits_(value);
}

/* The type of a number or a pointer; for an enumeration, the integer under it. A class has none. */
template <typename T, int = __is_enum(T) + 2 * __is_class(T)> struct tb_scalar_ {
	using type = T;
};

template <typename T> struct tb_scalar_<T, 1> {
	using type = __underlying_type(T);
};

template <typename T> struct tb_scalar_<T, 2> {
	template <typename Converted> using converted = Converted;
};

/* Never called: the result is the scalar that the argument is, or converts to as an atomic does. */
template <typename T> typename tb_scalar_<T>::type tb_as_scalar_(T);
template <typename T>
auto tb_as_scalar_(const T &object) ->
	typename tb_scalar_<T>::template converted<decltype(+object)>;
int64_t tb_as_scalar_(...);

/* Never called: the size of the result is one more than the tb_value_type. */
template <typename T> char (&tb_value_type_(T))[TB_VALUE_SIGNED + 1];
template <typename T> char (&tb_value_type_(T *))[TB_VALUE_UNSIGNED + 1];
char (&tb_value_type_(unsigned long))[TB_VALUE_UNSIGNED + 1];
char (&tb_value_type_(unsigned long long))[TB_VALUE_UNSIGNED + 1];
char (&tb_value_type_(float))[TB_VALUE_FLOAT + 1];
char (&tb_value_type_(double))[TB_VALUE_DOUBLE + 1];
char (&tb_value_type_(long double))[TB_VALUE_DOUBLE + 1];

#define TB_WORD_(x) tb_word_(x)
#define TB_TYPE_(x) static_cast<uint32_t>(sizeof(tb_type_(x)))
#define TB_IS_REAL_(x) (TB_TYPE_(tb_as_scalar_(x)) == TB_ARG_DOUBLE)
#define TB_SIZE_(x) sizeof(decltype(tb_as_scalar_(x)))
#define TB_VALUE_WORD_(x) tb_value_word_(static_cast<decltype(tb_as_scalar_(x))>(x))
#define TB_VALUE_TYPE_(x) (sizeof(tb_value_type_(tb_as_scalar_(x))) - 1)
#define TB_CONSTANT_OR_(x, otherwise) (__builtin_constant_p(x) ? (int64_t)(x) : (otherwise))
#define TB_REQUIRE_(condition, message) static_assert(condition, message)

#else

union tb_real_ {
	double real;
	uint64_t word;
};

union tb_float_ {
	float real;
	uint32_t bits;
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
#define TB_VALUE_TYPE_(x) \
	_Generic(TB_NUMBER_(x), unsigned long: TB_VALUE_UNSIGNED, \
		 unsigned long long: TB_VALUE_UNSIGNED, float: TB_VALUE_FLOAT, \
		 default: TB_IS_REAL_(x) ? TB_VALUE_DOUBLE : TB_VALUE_SIGNED)

/* A float keeps its bits: with no FPU, a conversion to double would call a library. */
#define TB_VALUE_WORD_(x) \
	_Generic((x), float: (union tb_float_){ _Generic((x), float: (x), default: 0) }.bits, \
		 default: TB_WORD_(x))

/* Only an integer constant expression makes a null pointer constant, at any optimisation level. */
#define TB_IS_CONSTANT_(x) \
	_Generic(1 ? (void *)((uintptr_t)(x) * 0) : (int *)0, int *: 1, default: 0)
/* clang-format on */

/* The comma lets an array decay, and admits a bit-field. */
#define TB_SIZE_(x) sizeof(__typeof__(((void)0, (x))))
#define TB_CONSTANT_OR_(x, otherwise) \
	__builtin_choose_expr(TB_IS_CONSTANT_(x), (int64_t)TB_NUMBER_(x), (otherwise))
#define TB_REQUIRE_(condition, message) _Static_assert(condition, message)

#endif

/*
 * Arguments that their field cannot hold. The checks are declarations, and refuse what is known at
 * compile time. The functions put a mark in place of any other, and cost nothing where its type
 * fits.
 */

#define TB_CHECK_WORD_(x, i)                                           \
	TB_REQUIRE_(TB_SIZE_(x) <= sizeof(uint64_t) || TB_IS_REAL_(x), \
		    "tbuf: an integer has at most 64 bits");

#define TB_CHECK_ID_(x)                                                            \
	TB_REQUIRE_(!TB_IS_REAL_(x) && (TB_SIZE_(x) <= sizeof(uintptr_t) ||        \
					!((uint64_t)TB_CONSTANT_OR_(x, -1) >> 1 >> \
					  (8 * sizeof(uintptr_t) - 1))),           \
		    "tbuf: an id is an integer or a pointer, no wider than uintptr_t")

#define TB_CHECK_RANGE_(x, least, most, message)                                             \
	TB_REQUIRE_((uint64_t)TB_CONSTANT_OR_(x, 0) - (uint64_t)(least) <= (most) - (least), \
		    message)

#define TB_CHECK_PRIORITY_(x) \
	TB_CHECK_RANGE_(x, -0x8000, 0x7fff, "tbuf: a priority has 16 bits, and is signed")
#define TB_CHECK_STATE_(x) TB_CHECK_RANGE_(x, 0, 0xffu, "tbuf: a state is a tb_thread_state")
#define TB_CHECK_EVENT_ID_(x) \
	TB_CHECK_RANGE_(x, 0, TB_MAX_EVENT_ID, "tbuf: an event's id is from 0 to 16383")

/* Spelt so that a 32-bit CPU makes one comparison, for a signed or an unsigned argument. */
TB_INLINE uint16_t tb_fit_priority_(int64_t priority)
{
	int32_t low = (int32_t)priority;

	if (__builtin_constant_p(priority >= 0) && priority >= 0)
		return (uint16_t)(priority < 0x8000 ? priority : -TB_PRIORITY_OUT_OF_RANGE);
	return (uint16_t)(low == priority && low == (int16_t)low ? low : -TB_PRIORITY_OUT_OF_RANGE);
}

/*
 * Two that are known to fit 16 unsigned bits are marked at once: a top bit clears those below it.
 */
TB_INLINE uint32_t tb_fit_priorities_(int64_t prev, int64_t next)
{
	uint32_t both = TB_PRIORITIES(prev, next);
	uint32_t tops = both & 0x80008000u;
	bool fit = prev == (uint16_t)prev && next == (uint16_t)next;

	if (__builtin_constant_p(fit) && fit) {
		uint32_t spoilt = tops - (tops >> 15);

		/* Hidden, or GCC spends an instruction on the complement. */
		if (!__builtin_constant_p(spoilt))
			__asm__("" : "+r"(spoilt));
		return both & ~spoilt;
	}
	return TB_PRIORITIES(tb_fit_priority_(prev), tb_fit_priority_(next));
}

/* Every state from TB_WAIT up is a wait. */
TB_INLINE uint32_t tb_fit_state_(uint64_t state)
{
	return state <= 0xff ? (uint32_t)state : (uint32_t)TB_WAIT;
}

TB_INLINE uint32_t tb_user_type_(uint64_t id)
{
	return id <= TB_MAX_EVENT_ID ? TB_EV_USER + (uint32_t)id : (uint32_t)TB_EV_USER_NO_ID;
}

/* These take a leading argument and ignore it, since ISO C has no empty variadic list. */
#define TB_FIRST_(first, ...) first
#define TB_TENTH_(a, b, c, d, e, f, g, h, i, j, ...) j
#define TB_SECOND_(a, b, ...) b
#define TB_SECOND_OF_(...) TB_SECOND_(__VA_ARGS__)

/*
 * From 0 to 8, or 9 for any number above that. The tenth is then the caller's own argument, which
 * unlike TB_n_() does not expand to two.
 */
#define TB_COUNT_(...)                                                                       \
	TB_COUNT_OF_(TB_TENTH_(__VA_ARGS__, TB_8_, TB_7_, TB_6_, TB_5_, TB_4_, TB_3_, TB_2_, \
			       TB_1_, TB_0_, ~))
#define TB_COUNT_OF_(tenth) TB_SECOND_OF_(tenth(), 9, ~)
#define TB_0_() ~, 0
#define TB_1_() ~, 1
#define TB_2_() ~, 2
#define TB_3_() ~, 3
#define TB_4_() ~, 4
#define TB_5_() ~, 5
#define TB_6_() ~, 6
#define TB_7_() ~, 7
#define TB_8_() ~, 8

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
#define TB_EACH_9_(m, ...)

#define TB_CHECK_NOT_EMPTY_(...) \
	TB_REQUIRE_(sizeof(#__VA_ARGS__) > 1, "tbuf: this call needs at least one argument")

#define TB_STORE_WORD_(x, i) tb_words_[i] = TB_WORD_(x);
#define TB_OR_TYPE_(x, i) | TB_TYPE_(x) << (TB_ARG_BITS * (i))

/* Declares tb_words_, at least two long. It is filled by assignment, which never calls memset. */
#define TB_WORDS_(...)                                                                              \
	uint64_t tb_words_[TB_COUNT_(__VA_ARGS__) > 2 ? TB_COUNT_(__VA_ARGS__) + 0 : 2];            \
	TB_REQUIRE_(                                                                                \
		TB_COUNT_(__VA_ARGS__) <= 8,                                                        \
		"tbuf: too many arguments. An entry holds eight, besides a format or an event id"); \
	TB_EACH_(TB_CHECK_WORD_, __VA_ARGS__)                                                       \
	tb_words_[0] = tb_words_[1] = 0;                                                            \
	TB_EACH_(TB_STORE_WORD_, __VA_ARGS__)

#define TB_SIGNATURE_(...) (0u TB_EACH_(TB_OR_TYPE_, __VA_ARGS__))

#define TB_STRING_ARGS_ (TB_ARG_STRING * 0x11111111u)

/*
 * Whether the compiler can tell that each string argument is printed whole, by a bare %s. That is
 * so if each percent sign takes one argument, and those of the strings stand before an "s".
 * TB_SIGN_n_() finds sign n. The signs that are added end the search, and are known by their "!".
 */
#define TB_SIGN_0_(format) __builtin_strchr(format "%!%!%!%!%!%!%!%!%!", '%')
#define TB_SIGN_1_(format) __builtin_strchr(TB_SIGN_0_(format) + 1, '%')
#define TB_SIGN_2_(format) __builtin_strchr(TB_SIGN_1_(format) + 1, '%')
#define TB_SIGN_3_(format) __builtin_strchr(TB_SIGN_2_(format) + 1, '%')
#define TB_SIGN_4_(format) __builtin_strchr(TB_SIGN_3_(format) + 1, '%')
#define TB_SIGN_5_(format) __builtin_strchr(TB_SIGN_4_(format) + 1, '%')
#define TB_SIGN_6_(format) __builtin_strchr(TB_SIGN_5_(format) + 1, '%')
#define TB_SIGN_7_(format) __builtin_strchr(TB_SIGN_6_(format) + 1, '%')
#define TB_SIGN_8_(format) __builtin_strchr(TB_SIGN_7_(format) + 1, '%')
#define TB_SIGN_9_ TB_SIGN_8_
#define TB_BARE_AT_(format, signature, n) \
	(!((signature) >> TB_ARG_BITS * (n)&TB_ARG_STRING) || TB_SIGN_##n##_(format)[1] == 's')
#define TB_ALL_BARE_(format, signature, count)                                     \
	(!__builtin_strchr(format, '*') &&                                         \
	 TB_JOIN_(TB_JOIN_(TB_SIGN_, count), _)(format)[1] == '!' &&               \
	 TB_BARE_AT_(format, signature, 0) && TB_BARE_AT_(format, signature, 1) && \
	 TB_BARE_AT_(format, signature, 2) && TB_BARE_AT_(format, signature, 3) && \
	 TB_BARE_AT_(format, signature, 4) && TB_BARE_AT_(format, signature, 5) && \
	 TB_BARE_AT_(format, signature, 6) && TB_BARE_AT_(format, signature, 7))
#define TB_STRINGS_ARE_WHOLE_(format, signature, count)                  \
	(__builtin_constant_p(TB_ALL_BARE_(format, signature, count)) && \
	 TB_ALL_BARE_(format, signature, count))

/* Never called: it has the compiler check a format against its arguments. */
int tb_check_format_(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
