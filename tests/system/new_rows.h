/* Two rows that mk/new_rows.mk adds to a copy of reader/event/types.c. */
/* clang-format off */
[250] = { "allocate", TB_CLASS_USER, OPENS(251, PAIR_NESTED),
	FIELDS({ "block", FIELD_HEX, .word = 0 }, { "size", FIELD_UNSIGNED, .word = 1 }) },
[251] = { "free", TB_CLASS_USER, CLOSES(250, PAIR_NESTED),
	FIELDS({ "block", FIELD_HEX, .word = 0, .before = "" },
	       { "error", FIELD_SIGNED, .word = 1, .bits = 16, .before = " (", .after = ")" }) },
	/* clang-format on */
