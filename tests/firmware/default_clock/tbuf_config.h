/* One CPU, and the architecture's own clock. */
#define TB_LONGEST_SILENCE_MS 10
